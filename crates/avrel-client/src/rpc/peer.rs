//! The other side's protocol, and how to read its datums as ours.

use std::sync::{Mutex, PoisonError};

use avrel_codec::{DatumReader, Error, Result};
use avrel_schema::{Limits, Protocol, Schema, TypeId};
use foldhash::HashMap;

use super::wire::Hash;

pub(super) struct Peer {
    pub protocol: Protocol,
    pub hash: Hash,
    limits: Limits,
    readers: Mutex<HashMap<(TypeId, TypeId), DatumReader>>,
}

impl Peer {
    pub(super) fn new(protocol: Protocol, hash: Hash, limits: Limits) -> Peer {
        Peer { protocol, hash, limits, readers: Mutex::default() }
    }

    pub(super) fn parse(text: &str, hash: Hash, limits: Limits) -> Result<Peer> {
        let invalid = |report: avrel_schema::Report| {
            Error::malformed(format!("the other side's protocol is not valid: {}", report.to_line()))
        };
        Ok(Peer::new(Protocol::parse(text).map_err(invalid)?, hash, limits))
    }

    /// `ours` must always be of one protocol.
    pub(super) fn reader(&self, theirs: TypeId, ours: &Schema) -> DatumReader {
        let plan = || DatumReader::resolving(&self.protocol.schema(theirs), ours).with_limits(self.limits);
        self.readers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry((theirs, ours.id()))
            .or_insert_with(plan)
            .clone()
    }

    pub(super) fn translate(&self, datum: &[u8], theirs: TypeId, ours: &Schema) -> Result<Vec<u8>> {
        let mut translated = Vec::with_capacity(datum.len());
        self.reader(theirs, ours).resolve(datum, &mut translated).map(|()| translated)
    }
}
