//! The prefixes that say which schema a single message was written with.

use std::borrow::Cow;
use std::fmt;

use avrel_schema::{Kind, Schema};

use crate::binary::{Decoder, write_long};
use crate::logical::Uuid;
use crate::{Error, ErrorKind, Result};

/// The specification's single-object prefix: `c3 01` and the CRC-64-AVRO of the schema.
pub fn single_object_prefix(fingerprint: u64) -> [u8; 10] {
    let mut prefix = [0xc3, 0x01, 0, 0, 0, 0, 0, 0, 0, 0];
    prefix[2..].copy_from_slice(&fingerprint.to_le_bytes());
    prefix
}

/// The fingerprint and the datum of a single-object message.
pub fn split_single_object(message: &[u8]) -> Result<(u64, &[u8])> {
    let parts = message.strip_prefix(&[0xc3, 0x01]).and_then(<[u8]>::split_first_chunk);
    let (fingerprint, datum) = parts.ok_or_else(|| {
        wrong_prefix(
            "c3 01 and a fingerprint",
            message,
            b"\xc3\x01".starts_with(&message[..message.len().min(2)]),
        )
    })?;
    Ok((u64::from_le_bytes(*fingerprint), datum))
}

/// How a Confluent message names its schema in a registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SchemaId {
    /// The id, which is unique within one context of one registry. Written as `00` and four bytes.
    Id(u32),
    /// The guid, which is the same in every registry. Written as `01` and sixteen bytes.
    Guid([u8; 16]),
}

impl SchemaId {
    /// Appends the prefix of a message, which is also the value of its Kafka header.
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            SchemaId::Id(id) => out.extend([0].into_iter().chain(id.to_be_bytes())),
            SchemaId::Guid(guid) => out.extend([1].into_iter().chain(guid)),
        }
    }

    /// The id and the payload of a message. The value of a schema id header is tried before the prefix.
    pub fn split<'a>(header: Option<&[u8]>, message: &'a [u8]) -> Result<(SchemaId, &'a [u8])> {
        match header {
            Some(header) => Ok((Self::read(header)?.0, message)),
            None => Self::read(message),
        }
    }

    fn read(bytes: &[u8]) -> Result<(SchemaId, &[u8])> {
        match bytes {
            [0, rest @ ..] if let Some((id, rest)) = rest.split_first_chunk() => {
                Ok((SchemaId::Id(u32::from_be_bytes(*id)), rest))
            }
            [1, rest @ ..] if let Some((guid, rest)) = rest.split_first_chunk() => {
                Ok((SchemaId::Guid(*guid), rest))
            }
            _ => Err(wrong_prefix(
                "00 and a schema id, or 01 and a guid",
                bytes,
                matches!(bytes, [] | [0 | 1, ..]),
            )),
        }
    }
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SchemaId::Id(id) => id.fmt(f),
            SchemaId::Guid(guid) => Uuid(*guid).fmt(f),
        }
    }
}

/// What follows the id for a datum. Confluent drops the length when the whole schema is `bytes`.
pub fn confluent_payload<'a>(schema: &Schema, datum: &'a [u8]) -> Result<&'a [u8]> {
    if let Kind::Bytes = schema.kind() { Decoder::new(datum, &Default::default()).bytes() } else { Ok(datum) }
}

/// The datum for what follows the id: the reverse of [`confluent_payload`].
pub fn confluent_datum<'a>(schema: &Schema, payload: &'a [u8]) -> Cow<'a, [u8]> {
    if !matches!(schema.kind(), Kind::Bytes) {
        return payload.into();
    }
    let mut datum = Vec::with_capacity(payload.len() + 10);
    write_long(&mut datum, payload.len() as i64);
    datum.extend_from_slice(payload);
    datum.into()
}

#[cold]
fn wrong_prefix(expected: &str, message: &[u8], is_cut: bool) -> Error {
    let kind = if is_cut { ErrorKind::Truncated } else { ErrorKind::Malformed };
    let start: Vec<String> = message.iter().take(5).map(|byte| format!("{byte:02x}")).collect();
    Error::new(kind, format!("expected a message that starts with {expected}, found [{}]", start.join(" ")))
}
