//! Finds the schemas of messages, and prints them as JSON.

use std::borrow::Cow;

use avrel_codec::binary::Decoder;
use avrel_codec::framing::{SchemaId, confluent_datum};
use avrel_codec::json::tokens::Scanner;
use avrel_codec::json::{Encoding, ToJson};
use avrel_codec::logical::write_temporal;
use avrel_codec::{DatumReader, ErrorKind};
use avrel_schema::{Limits, Logical, TimeUnit};
use foldhash::HashMap;

use super::{Error, Message, Result, headers};
use crate::registry::{Deserializer, Part, header_name};

/// Numbers the schemas of one part of a topic's messages as they appear.
#[doc(hidden)]
pub struct Decoding {
    deserializer: Deserializer,
    part: Part,
    numbers: HashMap<SchemaId, usize>,
    readers: Vec<(SchemaId, DatumReader)>,
}

impl Decoding {
    /// The deserializer says which registry to ask, and which schema to read as.
    pub fn new(deserializer: Deserializer, part: Part) -> Decoding {
        Decoding { deserializer, part, numbers: HashMap::default(), readers: Vec::new() }
    }

    /// Each schema so far, with how its datums are read.
    pub fn readers(&self) -> &[(SchemaId, DatumReader)] {
        &self.readers
    }

    /// The number of the schema, and the datum; none for a tombstone or a missing key.
    pub fn open<'m>(&mut self, message: &'m Message) -> Result<Option<(usize, Cow<'m, [u8]>)>> {
        let Some(bytes) = (if self.part == Part::Key { message.key() } else { message.value() }) else {
            return Ok(None);
        };
        let (id, payload) = SchemaId::split(id_header(message, self.part), bytes)
            .map_err(|error| self.unusable(message, error))?;
        let number = match self.numbers.get(&id) {
            Some(&number) => number,
            None => {
                self.readers.push((id, self.fetch(id, message)?));
                *self.numbers.entry(id).or_insert(self.readers.len() - 1)
            }
        };
        Ok(Some((number, confluent_datum(self.readers[number].1.plan().writer(), payload))))
    }

    /// Only the registry's own word that it lacks a schema is the message's fault.
    fn fetch(&self, id: SchemaId, message: &Message) -> Result<DatumReader> {
        self.deserializer.reader(id).map_err(|error| match error.code() {
            Some(40403) => self.unusable(
                message,
                avrel_codec::Error::new(ErrorKind::Incompatible, format!("the registry has no schema {id}")),
            ),
            _ => error.into(),
        })
    }

    fn unusable(&self, message: &Message, reason: avrel_codec::Error) -> Error {
        message.to_stored().unusable(if self.part == Part::Key { reason.in_field("key") } else { reason })
    }
}

fn id_header<'m>(message: &'m Message, part: Part) -> Option<&'m [u8]> {
    message.headers().filter(|(name, _)| *name == header_name(part)).last()?.1
}

/// What is printed beside the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[doc(hidden)]
pub enum Shown {
    Key,
    Headers,
    Partition,
    Offset,
    Time,
}

/// What keys are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum KeyFormat {
    /// Avro if it starts as a schema id does, and otherwise text.
    Auto,
    /// Text, or base64 if it is not UTF-8.
    Text,
    /// Always Avro.
    Avro,
}

/// Prints messages as lines of JSON.
#[doc(hidden)]
pub struct Printer {
    /// For keys and values. With none, they are text and JSON.
    avro: Option<[(Decoding, Vec<ToJson>); 2]>,
    /// With anything here, each line is an object with those members and `value`.
    pub shown: Vec<Shown>,
    /// What keys are.
    pub key_format: KeyFormat,
    /// Which JSON stands for Avro data.
    pub encoding: Encoding,
    /// The limits on each message.
    pub limits: Limits,
}

impl Printer {
    /// Takes the deserializers for keys and for values.
    pub fn new(deserializers: Option<[Deserializer; 2]>) -> Printer {
        let avro = deserializers.map(|[key, value]| {
            [Decoding::new(key, Part::Key), Decoding::new(value, Part::Value)].map(|it| (it, Vec::new()))
        });
        Printer {
            avro,
            shown: Vec::new(),
            key_format: KeyFormat::Auto,
            encoding: Encoding::Plain,
            limits: Limits::DEFAULT,
        }
    }

    /// Appends one line. After an error, `out` is as it was.
    pub fn print(&mut self, message: &Message, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        self.line(message, out).map(|()| out.push(b'\n')).inspect_err(|_| out.truncate(start))
    }

    fn line(&mut self, message: &Message, out: &mut Vec<u8>) -> Result<()> {
        if self.shown.is_empty() {
            return self.value(message, out);
        }
        out.push(b'{');
        for at in 0..self.shown.len() {
            let shown = self.shown[at];
            out.extend(
                ["\"", ["key", "headers", "partition", "offset", "time"][shown as usize], "\":"]
                    .into_iter()
                    .flat_map(str::bytes),
            );
            match shown {
                Shown::Key => self.key(message, out)?,
                Shown::Headers => headers::write(
                    message.headers().filter(|it| ![Part::Key, Part::Value].map(header_name).contains(&it.0)),
                    out,
                ),
                Shown::Partition => _ = serde_json::to_writer(&mut *out, &message.partition()),
                Shown::Offset => _ = serde_json::to_writer(&mut *out, &message.offset()),
                Shown::Time => write_time(message.time(), out),
            }
            out.push(b',');
        }
        out.extend(b"\"value\":");
        self.value(message, out).map(|()| out.push(b'}'))
    }

    /// Appends the key alone, as a line would show it.
    pub fn key(&mut self, message: &Message, out: &mut Vec<u8>) -> Result<()> {
        // No schema has the id 0, which is how a number from Java's LongSerializer starts.
        let is_framed = || {
            message.key().is_some_and(|key| {
                SchemaId::split(id_header(message, Part::Key), key).is_ok_and(|(id, _)| id != SchemaId::Id(0))
            })
        };
        if self.avro.is_some()
            && (self.key_format == KeyFormat::Avro || (self.key_format == KeyFormat::Auto && is_framed()))
        {
            let start = out.len();
            match self.datum(Part::Key, message, out) {
                // It only looked like Avro.
                Err(super::Error::Unusable(_)) if self.key_format == KeyFormat::Auto => out.truncate(start),
                printed => return printed,
            }
        }
        headers::write_bytes(message.key(), out);
        Ok(())
    }

    fn value(&mut self, message: &Message, out: &mut Vec<u8>) -> Result<()> {
        if self.avro.is_some() {
            return self.datum(Part::Value, message, out);
        }
        let text = message.json(self.limits.max_depth)?.unwrap_or(b"null");
        out.extend(text.iter().filter(|byte| !matches!(byte, b'\n' | b'\r')));
        Ok(())
    }

    fn datum(&mut self, part: Part, message: &Message, out: &mut Vec<u8>) -> Result<()> {
        let Some((decoding, printers)) = self.avro.as_mut().map(|parts| &mut parts[part as usize]) else {
            return Ok(());
        };
        let Some((number, datum)) = decoding.open(message)? else {
            out.extend(b"null");
            return Ok(());
        };
        if number == printers.len() {
            printers.push(ToJson::new(&decoding.readers[number].1, self.encoding));
        }
        let mut input = Decoder::new(&datum, &self.limits);
        let written = printers[number].write(&mut input, out).and_then(|()| match input.rest().len() {
            0 => Ok(()),
            left => Err(avrel_codec::Error::malformed(format!("{left} bytes are left after the datum"))),
        });
        written.map_err(|error| decoding.unusable(message, error))
    }
}

impl Message<'_> {
    /// Its value, checked to be one JSON value.
    #[doc(hidden)]
    pub fn json(&self, max_depth: u32) -> Result<Option<&[u8]>> {
        let check = |text| match Scanner::whole(text, max_depth) {
            Ok(_) => Ok(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii()),
            Err(_) if SchemaId::split(id_header(self, Part::Value), text).is_ok() => Err(
                avrel_codec::Error::malformed("this is Avro rather than JSON, so a registry must be named"),
            ),
            Err(error) => Err(error),
        };
        self.value().map(check).transpose().map_err(|error| self.to_stored().unusable(error))
    }
}

fn write_time(time: Option<i64>, out: &mut Vec<u8>) {
    let start = out.len();
    out.push(b'"');
    if time.and_then(|time| write_temporal(Logical::Timestamp(TimeUnit::Millis), time, out)).is_some() {
        return out.push(b'"');
    }
    out.truncate(start);
    _ = serde_json::to_writer(out, &time);
}
