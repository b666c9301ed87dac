//! The specification's framing and handshake.

use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::{Error, ErrorKind, Result};
use md5::Digest;

pub(super) type Hash = [u8; 16];

/// Java refuses a buffer that is much larger.
const BUFFER_BYTES: usize = 1 << 20;

pub(super) fn hash(protocol: &str) -> Hash {
    md5::Md5::digest(protocol).into()
}

pub(super) fn frame(message: &[u8]) -> Vec<u8> {
    let mut framed = Vec::with_capacity(message.len() + 8);
    for buffer in message.chunks(BUFFER_BYTES).chain([&[][..]]) {
        framed.extend((buffer.len() as u32).to_be_bytes());
        framed.extend_from_slice(buffer);
    }
    framed
}

pub(super) fn unframe(mut framed: &[u8]) -> Result<Vec<u8>> {
    let mut message = Vec::with_capacity(framed.len());
    loop {
        let next = framed
            .split_first_chunk()
            .and_then(|(len, rest)| rest.split_at_checked(u32::from_be_bytes(*len) as usize));
        let (buffer, rest) =
            next.ok_or_else(|| Error::new(ErrorKind::Truncated, "the body is not a whole Avro RPC message"))?;
        if buffer.is_empty() {
            return Ok(message);
        }
        message.extend_from_slice(buffer);
        framed = rest;
    }
}

pub(super) struct Offer<'a> {
    pub client_hash: Hash,
    pub client_protocol: Option<&'a str>,
    pub server_hash: Hash,
}

/// The three values of `HandshakeMatch`, in their order.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Match {
    Both,
    Client,
    None,
}

pub(super) struct Reply<'a> {
    pub matched: Match,
    pub server: Option<(&'a str, Hash)>,
}

fn optional<'a, T>(
    input: &mut Decoder<'a>,
    read: impl FnOnce(&mut Decoder<'a>) -> Result<T>,
) -> Result<Option<T>> {
    (input.index(2)? == 1).then(|| read(input)).transpose()
}

fn write_optional<T>(out: &mut Encoder, value: Option<T>, write: impl FnOnce(&mut Encoder, T)) {
    out.index(value.is_some().into());
    if let Some(value) = value {
        write(out, value);
    }
}

/// Passes over a map of bytes. The specification gives metadata no meaning.
pub(super) fn skip_metadata(input: &mut Decoder) -> Result<()> {
    loop {
        match input.block_len(false)? {
            0 => return Ok(()),
            count => (0..2 * count).try_for_each(|_| input.bytes().map(drop))?,
        }
    }
}

pub(super) fn no_metadata(out: &mut Encoder) {
    out.long(0);
}

impl<'a> Offer<'a> {
    pub(super) fn read(input: &mut Decoder<'a>) -> Result<Self> {
        let offer = Offer {
            client_hash: input.fixed()?,
            client_protocol: optional(input, Decoder::string)?,
            server_hash: input.fixed()?,
        };
        optional(input, skip_metadata).map(|_| offer)
    }

    pub(super) fn write(&self, out: &mut Encoder) {
        out.fixed(&self.client_hash);
        write_optional(out, self.client_protocol, Encoder::string);
        out.fixed(&self.server_hash);
        out.index(0);
    }
}

impl<'a> Reply<'a> {
    pub(super) fn read(input: &mut Decoder<'a>) -> Result<Self> {
        let matched = [Match::Both, Match::Client, Match::None][input.index(3)?];
        let server = optional(input, Decoder::string)?.zip(optional(input, Decoder::fixed)?);
        optional(input, skip_metadata).map(|_| Reply { matched, server })
    }

    pub(super) fn write(&self, out: &mut Encoder) {
        out.index(self.matched as usize);
        write_optional(out, self.server, |out, (protocol, _)| out.string(protocol));
        write_optional(out, self.server, |out, (_, hash)| out.fixed(&hash));
        out.index(0);
    }
}
