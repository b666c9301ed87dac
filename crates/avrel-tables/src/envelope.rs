//! Messages that name their type beside their data.

use avrel_codec::json::tokens::Scanner;
use avrel_codec::{Error, Result};

/// Says that each message is an object with its type under one key, and its content under `data`.
#[derive(Clone, Debug, Default)]
pub struct Envelope {
    /// The key whose value names the message's record.
    pub type_key: String,
    /// Whether that value is cut at its first dash.
    pub trims_after_dash: bool,
}

/// The parts of one message. Each scanner stands at a value.
pub(crate) struct Opened<'a> {
    /// As it is spelt; never empty.
    pub record: String,
    pub data: Scanner<'a>,
    pub others: Vec<(String, Scanner<'a>)>,
}

impl Envelope {
    /// Moves past the message.
    pub(crate) fn open<'a>(&self, input: &mut Scanner<'a>, max_depth: u32) -> Result<Opened<'a>> {
        let (start, mut record, mut data, mut others, mut count) = (input.clone(), None, None, Vec::new(), 0);
        if !input.eat(b'{') {
            return Err(input.mismatch("a message, which is an object"));
        }
        while input.has_next(b'}', count)? {
            let (key, value) = (input.key()?, input.clone());
            let is_repeated = if *key == *self.type_key.as_bytes() {
                if input.peek() != b'"' {
                    return Err(input.mismatch("the message's type as a string").in_field(&self.type_key));
                }
                record.replace(input.string()?).is_some()
            } else if *key == *b"data" {
                input.skip(max_depth).map(|()| data.replace(value).is_some())?
            } else {
                others.push((String::from_utf8_lossy(&key).into_owned(), value));
                input.skip(max_depth).map(|()| false)?
            };
            if is_repeated {
                return Err(Error::invalid("the key is given twice").in_field(&String::from_utf8_lossy(&key)));
            }
            count += 1;
        }
        let missing = if record.is_none() { self.type_key.as_str() } else { "data" };
        let Some((record, data)) = record.zip(data) else {
            *input = start;
            return Err(Error::invalid(format!("the message has no `{missing}`")));
        };
        let record = String::from_utf8_lossy(&record);
        let record =
            record.split_once('-').filter(|_| self.trims_after_dash).map_or(&*record, |(first, _)| first);
        Ok(Opened { record: if record.is_empty() { "_" } else { record }.into(), data, others })
    }
}

impl<'a> Opened<'a> {
    /// Runs `read` on the data. After an error, `input` is at the fault.
    pub(crate) fn with_data(
        &self,
        input: &mut Scanner<'a>,
        read: impl FnOnce(&mut Scanner<'a>) -> Result<()>,
    ) -> Result<()> {
        let mut data = self.data.clone();
        read(&mut data).inspect_err(|_| *input = data)
    }
}
