//! Turns JSON into messages.

use std::io::Read;

use avrel_codec::Error;
use avrel_codec::binary::Encoder;
use avrel_codec::json::FromJson;
use avrel_codec::json::tokens::{Piece, Scanner, Splitter};
use avrel_codec::logical::parse_temporal;
use avrel_schema::{Logical, TimeUnit};

use super::headers::{self, Header};
use super::{Keys, Outgoing, Producer, Result};
use crate::registry::{Part, Serializer, header_name};

/// How JSON values become the messages of a topic.
#[doc(hidden)]
pub struct Lines {
    /// Frames the values.
    pub serializer: Serializer,
    /// Reads them, in the serializer's schema.
    pub json: FromJson,
    /// Makes the keys.
    pub keys: Keys,
    /// Whether each is an object with the `value`, and perhaps a `key`, `headers` and a `time`.
    pub has_envelope: bool,
    /// Headers for every message.
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

#[derive(Default)]
struct Parts {
    key: Option<Vec<u8>>,
    /// Empty for a tombstone, which is told by `has_value`.
    value: Vec<u8>,
    has_value: bool,
    headers: Vec<Header>,
    time: Option<i64>,
}

impl Lines {
    /// Sends each value as soon as it is read. After an error, those before it are still queued.
    pub fn send(&self, input: impl Read, producer: &Producer) -> Result<()> {
        let limits = self.json.limits();
        let mut splitter =
            Splitter::new(input, self.has_envelope || !self.json.accepts_arrays(), limits.max_block_bytes);
        let (mut piece, mut datum, mut parts, mut sent) =
            (Piece::default(), Encoder::new(Vec::new(), limits), Parts::default(), Ok(()));
        while splitter.next(&mut piece)? {
            let read = piece.for_each(|input| {
                self.read(input, &mut datum, &mut parts)?;
                let (key, value) = (parts.key.as_deref(), parts.has_value.then_some(&parts.value[..]));
                sent = producer.send(Outgoing {
                    key,
                    value,
                    headers: &parts.headers,
                    partition: None,
                    time: parts.time,
                });
                sent.as_ref().map_err(|_| Error::invalid("not sent")).copied()
            });
            std::mem::replace(&mut sent, Ok(()))?;
            read?;
        }
        Ok(())
    }

    fn read(&self, input: &mut Scanner, datum: &mut Encoder, parts: &mut Parts) -> avrel_codec::Result<()> {
        let (limits, start) = (self.json.limits(), input.clone());
        datum.clear();
        parts.headers.clone_from(&self.headers);
        let own_key = match self.has_envelope {
            true => self.open(input, datum, parts).inspect_err(|_| *input = start.clone())?,
            false => self.json.read(input, datum).map(|_| None).inspect(|_| parts.has_value = true)?,
        };
        let value = parts.has_value.then(|| datum.as_bytes());
        parts.key = self
            .keys
            .make(own_key, value, limits)
            .map_err(|error| error.in_field("key"))
            .inspect_err(|_| *input = start)?;
        parts.value.clear();
        value
            .map(|datum| self.serializer.frame(datum))
            .transpose()?
            .into_iter()
            .flatten()
            .for_each(|part| parts.value.extend_from_slice(part));
        let ids = [
            (Part::Key, parts.key.as_ref().and(self.keys.header())),
            (Part::Value, value.and(self.serializer.header())),
        ];
        parts.headers.extend(
            ids.into_iter().filter_map(|(part, id)| Some((header_name(part).to_owned(), Some(id?.to_vec())))),
        );
        Ok(())
    }

    /// Returns the key. `partition` and `offset` are passed over, so that what `consume` prints can be sent again.
    fn open<'a>(
        &self,
        input: &mut Scanner<'a>,
        datum: &mut Encoder,
        parts: &mut Parts,
    ) -> avrel_codec::Result<Option<Scanner<'a>>> {
        let depth = self.json.limits().max_depth.saturating_add(2);
        let [key, value, headers, time, ..] =
            input.members(["key", "value", "headers", "time", "partition", "offset"], depth)?;
        let mut value =
            value.ok_or_else(|| Error::invalid("the line has no `value`; a tombstone's is null"))?;
        parts.has_value = value.peek() != b'n';
        if parts.has_value {
            self.json.read(&mut value, datum).map_err(|error| error.in_field("value"))?;
        }
        headers
            .into_iter()
            .try_for_each(|mut it| headers::read(&mut it, depth, &mut parts.headers))
            .map_err(|error| error.in_field("headers"))?;
        parts.time = time.map(read_time).transpose().map_err(|error| error.in_field("time"))?.flatten();
        // librdkafka takes 0 for now, and brokers refuse earlier times.
        if parts.time.is_some_and(|time| time <= 0) {
            return Err(Error::invalid("a message's time must be after the start of 1970").in_field("time"));
        }
        Ok(key)
    }
}

fn read_time(mut input: Scanner) -> avrel_codec::Result<Option<i64>> {
    match input.peek() {
        b'n' => Ok(None),
        b'"' => parse_temporal(Logical::Timestamp(TimeUnit::Millis), &input.string()?).map(Some),
        _ => input
            .clone()
            .number()
            .and_then(|it| it.to_i64())
            .map(Some)
            .ok_or_else(|| input.mismatch("a time")),
    }
}
