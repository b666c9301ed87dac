//! Finds the root for each message, and brings the message into that root's binary encoding.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::container::StoredBlock;
use avrel_codec::json::tokens::{Piece, Scanner};
use avrel_codec::json::{Encoding, FromJson, ToJson};
use avrel_codec::{DatumReader, Error, ErrorKind, Result};
use avrel_schema::{Kind, Limits, Reshape, Schema};

use super::Options;
use super::fit::Fit;
use super::shred::Shredder;
use crate::layout::Layout;
use crate::names::for_type;

/// A message that gave no rows.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reject {
    /// Why, and where.
    pub error: Error,
    /// JSON as it was written; Avro in the specification's JSON encoding.
    pub message: String,
}

/// What was passed over in some messages.
#[derive(Debug, Default)]
pub(super) struct Notes {
    pub rejects: Vec<Reject>,
    pub dropped: BTreeMap<String, u64>,
    pub envelope_keys: BTreeMap<String, u64>,
}

pub(super) struct Router<'l> {
    layout: &'l Layout,
    options: &'l Options,
    /// For each root.
    from_json: Vec<OnceLock<FromJson>>,
}

/// How the datums of one writer's schema are read.
pub(super) struct AvroRoute {
    pub writer: DatumReader,
    /// One, or one for each branch of the writer's union.
    branches: Vec<Result<Branch, String>>,
    is_union: bool,
}

struct Branch {
    root: usize,
    datums: DatumReader,
    /// The writer's fields that the mapping lacks.
    dropped: Vec<String>,
}

impl<'l> Router<'l> {
    pub(super) fn new(layout: &'l Layout, options: &'l Options) -> Self {
        Router { layout, options, from_json: layout.roots.iter().map(|_| OnceLock::new()).collect() }
    }

    fn root_named(&self, name: &str) -> Option<usize> {
        let roots = || self.layout.roots.iter();
        roots().position(|root| root.name == name).or_else(|| {
            let wanted = for_type(name);
            roots().position(|root| for_type(&root.name) == wanted)
        })
    }

    fn unknown_type(&self, name: &str) -> String {
        let names: Vec<&str> = self.layout.roots.iter().map(|root| root.name.as_str()).collect();
        format!(
            "the mapping has no type `{name}`, only {}",
            avrel_schema::diagnostic::abridge(&names.join(", "))
        )
    }

    pub(super) fn json_piece(&self, piece: &Piece, rows: &mut Shredder, notes: &mut Notes) -> Result<()> {
        let mut datum = Encoder::new(Vec::new(), &self.options.limits);
        if !self.options.keeps_rejects {
            return piece.for_each(|input| self.json(input, &mut datum, rows, notes));
        }
        // The depth is checked as a message is read, when the labels of its unions do not count.
        let depth = self.options.limits.max_depth.max(Limits::DEFAULT.max_depth).saturating_mul(2);
        let rejects = piece.for_each_tolerantly(depth, |input| {
            self.json(input.inspect_err(|_| rows.messages += 1)?, &mut datum, rows, notes)
        })?;
        notes.rejects.extend(
            rejects
                .into_iter()
                .map(|(error, text)| Reject { error, message: String::from_utf8_lossy(text).into_owned() }),
        );
        Ok(())
    }

    pub(super) fn json(
        &self,
        input: &mut Scanner,
        datum: &mut Encoder,
        rows: &mut Shredder,
        notes: &mut Notes,
    ) -> Result<()> {
        rows.messages += 1;
        let (start, limits, mut dropped) = (input.clone(), &self.options.limits, Vec::new());
        let mut encode = |root: usize, input: &mut Scanner| {
            let json = self.from_json[root].get_or_init(|| {
                let schema = self.layout.roots[root].reshaped(|_| true);
                FromJson::new(&schema, self.options.encoding)
                    .drop_unknown(self.options.drops_unknown)
                    .with_limits(*limits)
            });
            datum.clear();
            json.read(input, datum).map(|names| dropped = names)
        };
        let (mut extras, mut others) = (Vec::new(), Vec::new());
        let root = match &self.options.envelope {
            None => encode(0, input).map(|()| 0)?,
            Some(envelope) => {
                let message = envelope.open(input, limits.max_depth)?;
                let Some(root) = self.root_named(&message.record) else {
                    *input = start;
                    return Err(
                        Error::invalid(self.unknown_type(&message.record)).in_field(&envelope.type_key)
                    );
                };
                message.with_data(input, |data| encode(root, data))?;
                for (key, value) in message.others {
                    match self.layout.roots[root].envelope.iter().find(|(kept, _)| *kept == key) {
                        Some((_, column)) => {
                            extras.extend(as_text(value, limits.max_depth)?.map(|text| (*column, text)))
                        }
                        None => others.push(key),
                    }
                }
                root
            }
        };
        rows.message(&self.layout.roots[root], &mut Decoder::new(datum.as_bytes(), limits), true, &extras)
            .inspect_err(|_| *input = start)?;
        count(&mut notes.dropped, dropped);
        count(&mut notes.envelope_keys, others);
        Ok(())
    }

    pub(super) fn avro_route(&self, writer: &Schema) -> AvroRoute {
        let (roots, limits) = (&self.layout.roots, self.options.limits);
        let is_union = matches!(writer.kind(), Kind::Union(_))
            && roots.iter().all(|root| root.schema.root().as_record().is_some());
        let written = if is_union {
            writer.root().children().map(|id| writer.at(id)).collect()
        } else {
            vec![writer.clone()]
        };
        let branch = |written: &Schema| {
            let name = written.root().named().map_or(written.root().label(), |named| named.name.short());
            let by_full_name =
                roots.iter().position(|root| root.schema.root().label() == written.root().label());
            let root = by_full_name
                .or_else(|| self.root_named(name))
                .or((roots.len() == 1 && !is_union).then_some(0));
            let root = root.ok_or_else(|| self.unknown_type(name))?;
            let reader = roots[root].reshaped(|reshape| *reshape == Reshape::Drop);
            let datums = DatumReader::resolving(written, &reader).with_limits(limits);
            let Fit { unmapped, mistaken } = Fit::of(datums.plan());
            mistaken.map_or(Ok(()), Err)?;
            if let Some(field) = unmapped.first().filter(|_| !self.options.drops_unknown) {
                return Err(format!("the mapping neither has nor ignores the field `{field}`"));
            }
            Ok(Branch { root, datums, dropped: unmapped })
        };
        let branches = written.iter().map(branch).collect();
        AvroRoute { writer: DatumReader::new(writer).with_limits(limits), branches, is_union }
    }

    pub(super) fn avro_block(
        &self,
        route: &AvroRoute,
        block: &StoredBlock,
        rows: &mut Shredder,
        notes: &mut Notes,
    ) -> Result<()> {
        let mut scratch = Encoder::new(Vec::new(), &self.options.limits);
        let mut rejects = Vec::new();
        block.for_each(&route.writer, |input, number| {
            let start = input.clone();
            match self.avro(route, input, &mut scratch, rows, notes) {
                Err(error) if self.options.keeps_rejects => {
                    // Damage ends the run, since the next record cannot be found.
                    let (mut message, json) = (Vec::new(), ToJson::new(&route.writer, Encoding::Avro));
                    let mut again = start.clone();
                    json.write(&mut again, &mut message)?;
                    *input = start;
                    input.take(input.rest().len() - again.rest().len())?;
                    rejects.push(Reject {
                        error: error.in_record(number),
                        message: String::from_utf8_lossy_owned(message),
                    });
                    Ok(())
                }
                other => other,
            }
        })?;
        notes.rejects.append(&mut rejects);
        Ok(())
    }

    pub(super) fn avro(
        &self,
        route: &AvroRoute,
        input: &mut Decoder,
        scratch: &mut Encoder,
        rows: &mut Shredder,
        notes: &mut Notes,
    ) -> Result<()> {
        rows.messages += 1;
        let branch = if route.is_union { input.index(route.branches.len())? } else { 0 };
        let Branch { root, datums, dropped } =
            route.branches[branch].as_ref().map_err(|why| Error::new(ErrorKind::Incompatible, why))?;
        let root = &self.layout.roots[*root];
        input.scoped(|input| {
            if datums.plan().is_identity() {
                return rows.message(root, input, false, &[]);
            }
            scratch.clear();
            datums.rewrite(input, scratch)?;
            rows.message(root, &mut Decoder::new(scratch.as_bytes(), &self.options.limits), false, &[])
        })?;
        count(&mut notes.dropped, dropped.clone());
        Ok(())
    }
}

/// So many different names would only be noise in a summary.
const MOST_NAMES: usize = 100;

fn count(counts: &mut BTreeMap<String, u64>, names: Vec<String>) {
    if !names.is_empty() {
        add_counts(counts, names.into_iter().map(|name| (name, 1)));
    }
}

pub(super) fn add_counts(counts: &mut BTreeMap<String, u64>, more: impl IntoIterator<Item = (String, u64)>) {
    for (name, count) in more {
        let name =
            if counts.len() < MOST_NAMES || counts.contains_key(&name) { name } else { "(others)".into() };
        *counts.entry(name).or_default() += count;
    }
}

/// A string's text, or any other value's JSON.
fn as_text(mut value: Scanner, max_depth: u32) -> Result<Option<Vec<u8>>> {
    match value.peek() {
        b'n' => Ok(None),
        b'"' => Ok(Some(value.string()?.into_owned())),
        _ => {
            let start = value.rest();
            value.skip(max_depth).map(|()| Some(start[..start.len() - value.rest().len()].to_vec()))
        }
    }
}
