//! The start of a file: its schema, codec, metadata and sync marker.

use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use avrel_schema::Schema;
use avrel_schema::limits::MAX_SOURCE_BYTES;

use super::Codec;
use super::blocks::Input;
use crate::binary::Encoder;
use crate::{Error, ErrorKind, Result};

/// The first four bytes of every container file.
#[doc(hidden)]
pub const MAGIC: [u8; 4] = *b"Obj\x01";

/// What a file says of itself.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Header {
    /// The writer's schema.
    pub schema: Schema,
    /// How the blocks are compressed.
    pub codec: Codec,
    /// Every entry but the schema and the codec, in written order.
    pub metadata: Vec<(String, Vec<u8>)>,
    /// The sixteen bytes that end the header and every block.
    pub sync: [u8; 16],
}

impl Header {
    /// For a new file with no compression, no metadata and a random sync marker.
    pub fn new(schema: &Schema) -> Header {
        let halves = [0, 1].map(|half| RandomState::new().hash_one(half).to_le_bytes());
        let sync = std::array::from_fn(|at| halves[at / 8][at % 8]);
        Header { schema: schema.clone(), codec: Codec::Null, metadata: Vec::new(), sync }
    }

    /// Sets the codec.
    pub fn with_codec(self, codec: Codec) -> Header {
        Header { codec, ..self }
    }

    /// Sets an entry. Keys that start with `avro.` belong to the specification, and are refused.
    pub fn with_metadata(mut self, key: &str, value: impl Into<Vec<u8>>) -> Result<Header> {
        if key.starts_with("avro.") {
            return Err(Error::invalid(format!("the metadata key `{key}` is reserved")));
        }
        self.metadata.retain(|(other, _)| other != key);
        self.metadata.push((key.to_owned(), value.into()));
        Ok(self)
    }

    /// The value of an entry.
    pub fn get(&self, key: &str) -> Option<&[u8]> {
        self.metadata.iter().rfind(|(other, _)| other == key).map(|(_, value)| value.as_slice())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let schema = self.schema.to_string();
        let mut out = Encoder::default();
        out.fixed(&MAGIC);
        out.index(2 + self.metadata.len());
        let own = [("avro.schema", schema.as_bytes()), ("avro.codec", self.codec.name().as_bytes())];
        for (key, value) in own.into_iter().chain(self.metadata.iter().map(|(key, value)| (&**key, &**value)))
        {
            out.string(key);
            out.bytes(value);
        }
        out.index(0);
        out.fixed(&self.sync);
        out.into_bytes()
    }

    pub(super) fn read(input: &mut Input<impl Read>, limit: usize) -> Result<Header> {
        let mut magic = Vec::new();
        match input.bytes(MAGIC.len(), &mut magic) {
            Ok(()) if magic == MAGIC => {}
            Err(error) if error.kind() != ErrorKind::Truncated => return Err(error),
            _ if input.offset == 0 => return Err(Error::new(ErrorKind::Truncated, "the file is empty")),
            _ => {
                return Err(Error::malformed(
                    "this is not an Avro container file: it does not start with `Obj`",
                ));
            }
        }
        let read =
            read_entries(input, limit.max(MAX_SOURCE_BYTES)).and_then(|entries| Ok((entries, input.sync()?)));
        let (mut metadata, sync) = read.map_err(|error| match error.kind() {
            ErrorKind::Truncated => {
                Error::new(ErrorKind::Truncated, "the file ends inside its header").at_offset(input.offset)
            }
            _ => error.at_offset(input.offset),
        })?;
        let mut take =
            |key: &str| metadata.extract_if(.., |(other, _)| other == key).last().map(|(_, value)| value);
        let codec =
            take("avro.codec").map_or(Ok(Codec::Null), |name| String::from_utf8_lossy(&name).parse())?;
        let text = take("avro.schema").ok_or_else(|| Error::malformed("the header has no schema"))?;
        let text =
            String::from_utf8(text).map_err(|_| Error::malformed("the schema in the header is not UTF-8"))?;
        Ok(Header { schema: Schema::parse_lenient(&text)?, codec, metadata, sync })
    }
}

fn read_entries(input: &mut Input<impl Read>, limit: usize) -> Result<Vec<(String, Vec<u8>)>> {
    let mut entries = Vec::new();
    loop {
        let count = input.long()?;
        if count == 0 {
            return Ok(entries);
        }
        if count < 0 {
            input.long()?;
        }
        for _ in 0..count.unsigned_abs() {
            let [mut key, mut value] = [Vec::new(), Vec::new()];
            for bytes in [&mut key, &mut value] {
                let len = input.size("a header entry", limit)?;
                input.bytes(len, bytes)?;
            }
            entries.push((
                String::from_utf8(key).map_err(|_| Error::malformed("a key in the header is not UTF-8"))?,
                value,
            ));
            if input.offset.saturating_add(64 * entries.len() as u64) > limit as u64 {
                return Err(Error::too_large("the header", limit));
            }
        }
    }
}
