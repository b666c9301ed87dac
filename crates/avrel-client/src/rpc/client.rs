//! Makes calls.

use std::sync::{Arc, PoisonError, RwLock};

use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::json::{Encoding, ToJson};
use avrel_codec::typed::message;
use avrel_codec::{DatumReader, Error, ErrorKind, Result};
use avrel_schema::diagnostic::abridge;
use avrel_schema::plan::{Action, Mismatch};
use avrel_schema::{Limits, Message, Protocol};
use ureq::http::Method;

use super::peer::Peer;
use super::wire::{self, Hash, Match, Offer, Reply};
use super::{CONTENT_TYPE, Fault, Options, Service, Thrown};
use crate::http::Endpoint;

/// A [`Service`] that asks a server, whose protocol may be another version. Threads may share it.
///
/// A call that fails is never sent again, since it may have been carried out.
pub struct Client {
    endpoint: Endpoint,
    protocol: Protocol,
    text: String,
    hash: Hash,
    /// Until the server says otherwise, it is taken to have our protocol.
    server: RwLock<Arc<Peer>>,
    limits: Limits,
}

fn failed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io(std::io::ErrorKind::Other), message)
}

impl Client {
    /// Nothing is sent yet.
    pub fn new(url: &str, protocol: &Protocol) -> Result<Client> {
        Self::with_options(url, protocol, &Options::default(), Limits::DEFAULT)
    }

    /// Like [`new`](Self::new), with credentials, certificates, a time-out or other limits.
    pub fn with_options(url: &str, protocol: &Protocol, options: &Options, limits: Limits) -> Result<Client> {
        let (endpoint, text) =
            (Endpoint::new(url, CONTENT_TYPE, options).map_err(failed)?, protocol.to_string());
        let hash = wire::hash(&text);
        let server = RwLock::new(Arc::new(Peer::new(protocol.clone(), hash, limits)));
        Ok(Client { endpoint, protocol: protocol.clone(), text, hash, server, limits })
    }

    fn post(&self, offer: &Offer, name: &str, request: &[u8]) -> Result<Vec<u8>> {
        let (mut out, url) = (Encoder::new(Vec::new(), &self.limits), &self.endpoint.url);
        offer.write(&mut out);
        wire::no_metadata(&mut out);
        out.string(name);
        out.fixed(request);
        match self.endpoint.send(
            Method::POST,
            self.endpoint.trailing_slash,
            &wire::frame(out.as_bytes()),
            self.limits.max_block_bytes as u64,
        ) {
            Ok((200, answer)) => wire::unframe(&answer).map_err(|error| error.in_file(url)),
            Ok((status, answer)) => Err(failed(format!(
                "{url} answered with HTTP status {status}: {}",
                abridge(String::from_utf8_lossy(&answer).trim())
            ))),
            Err(error) => Err(failed(format!("cannot reach {url}: {error}"))),
        }
    }

    fn outcome(&self, server: &Peer, ours: &Message, input: &mut Decoder) -> Result<Vec<u8>, Fault<Thrown>> {
        if ours.one_way && input.rest().is_empty() {
            return Ok(Vec::new());
        }
        wire::skip_metadata(input)?;
        let branch = input.boolean()?.then(|| input.long()).transpose()?;
        if branch == Some(0) {
            return Err(Fault::Undeclared(input.string()?.into()));
        }
        let theirs = message(&server.protocol, &ours.name)?;
        let Some(branch) = branch else {
            return Ok(if ours.one_way {
                Vec::new()
            } else {
                let response =
                    server.translate(input.rest(), theirs.response, &self.protocol.schema(ours.response));
                response.map_err(|error| {
                    let message =
                        format!("the server ran `{}`, but its response cannot be read: {error}", ours.name);
                    Error::new(error.kind(), message)
                })?
            });
        };
        let thrown = usize::try_from(branch.saturating_sub(1)).ok().and_then(|at| theirs.errors.get(at));
        let thrown = *thrown.ok_or_else(avrel_codec::typed::unknown_error)?;
        let is_same = |&id| {
            !matches!(
                server.reader(thrown, &self.protocol.schema(id)).plan().root().action,
                Action::Fail(Mismatch::Name(_))
            )
        };
        let exact = ours
            .errors
            .iter()
            .position(|&id| self.protocol.graph()[id].label() == server.protocol.graph()[thrown].label());
        let Some(index) = exact.or_else(|| ours.errors.iter().position(is_same)) else {
            let schema = server.protocol.schema(thrown);
            let json = ToJson::new(&DatumReader::new(&schema).with_limits(self.limits), Encoding::Plain)
                .decode(input.rest())?;
            return Err(Fault::Undeclared(format!("{} {json}", schema.root().label())));
        };
        let datum = server.translate(input.rest(), thrown, &self.protocol.schema(ours.errors[index]))?;
        Err(Fault::Declared(Thrown { index, datum }))
    }
}

impl Service for Client {
    fn protocol(&self) -> &Protocol {
        &self.protocol
    }

    fn call(&self, name: &str, request: &[u8]) -> Result<Vec<u8>, Fault<Thrown>> {
        let ours = message(&self.protocol, name)?;
        for client_protocol in [None, Some(self.text.as_str())] {
            let mut server = self.server.read().unwrap_or_else(PoisonError::into_inner).clone();
            let answer = self.post(
                &Offer { client_hash: self.hash, client_protocol, server_hash: server.hash },
                name,
                request,
            )?;
            let mut input = Decoder::new(&answer, &self.limits);
            let reply = Reply::read(&mut input)?;
            if let Some((text, hash)) = reply.server.filter(|(_, hash)| *hash != server.hash) {
                server = Arc::new(Peer::parse(text, hash, self.limits)?);
                *self.server.write().unwrap_or_else(PoisonError::into_inner) = server.clone();
            }
            if reply.matched != Match::None {
                return self.outcome(&server, ours, &mut input);
            }
        }
        Err(failed(format!("{} does not accept our protocol", self.endpoint.url)).into())
    }
}
