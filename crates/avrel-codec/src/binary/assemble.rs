//! Encodes a record whose fields arrive in any order, or not at all.
//!
//! Fields are encoded as they come. While they are in order that is all; from the first that is
//! not, their places are noted and they are moved into order at the end.

use avrel_schema::diagnostic::{abridge, closest};
use avrel_schema::{Field, Graph, Kind, Record};

use super::Encoder;
use crate::{Error, Result};

pub(crate) struct OpenRecord {
    /// How many leading fields came in order.
    in_order: usize,
    /// Where the later fields start in the output, and where their spans do.
    shuffled: Option<(usize, usize)>,
}

impl OpenRecord {
    #[inline(always)]
    pub(crate) fn new(in_order: usize) -> OpenRecord {
        OpenRecord { in_order, shuffled: None }
    }

    /// The position of the field with this name. The one that would come in order is tried first.
    #[inline(always)]
    pub(crate) fn find(&self, record: &Record, name: &str) -> Option<usize> {
        match record.fields.get(self.in_order) {
            Some(expected) if expected.name == name => Some(self.in_order),
            _ => record.position(name),
        }
    }

    /// Runs `write` for the field at `position`.
    #[inline(always)]
    pub(crate) fn field(
        &mut self,
        record: &Record,
        position: usize,
        out: &mut Encoder,
        write: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        let start = out.out.len();
        let slot = if position == self.in_order && self.shuffled.is_none() {
            self.in_order += 1;
            None
        } else {
            Some(self.slot(record, position, out)?)
        };
        write(out).map_err(|error| error.in_field(&record.fields[position].name))?;
        if let Some(slot) = slot {
            out.spans[slot] = Some(start..out.out.len());
        }
        Ok(())
    }

    #[inline]
    fn slot(&mut self, record: &Record, position: usize, out: &mut Encoder) -> Result<usize> {
        let (_, base) = *self.shuffled.get_or_insert_with(|| {
            let base = out.spans.len();
            out.spans.resize(base + record.fields.len(), None);
            (out.out.len(), base)
        });
        if position < self.in_order || out.spans[base + position].is_some() {
            return Err(Error::invalid("the field is given twice").in_field(&record.fields[position].name));
        }
        Ok(base + position)
    }

    /// Puts the fields in order. `absent` writes one that did not come, or says that it cannot.
    #[inline(always)]
    pub(crate) fn finish(
        self,
        record: &Record,
        out: &mut Encoder,
        absent: impl Fn(&Field, &mut Encoder) -> bool,
    ) -> Result<()> {
        if self.in_order == record.fields.len() { Ok(()) } else { self.arrange(record, out, &absent) }
    }

    fn arrange(
        self,
        record: &Record,
        out: &mut Encoder,
        absent: &dyn Fn(&Field, &mut Encoder) -> bool,
    ) -> Result<()> {
        let (start, base) = self.shuffled.unwrap_or((out.out.len(), out.spans.len()));
        out.scratch.clear();
        out.scratch.extend_from_slice(&out.out[start..]);
        out.scratch.extend_from_slice(&[0; 32]);
        out.out.truncate(start);
        for (position, field) in record.fields.iter().enumerate().skip(self.in_order) {
            match out.spans.get(base + position).cloned().flatten() {
                Some(span) => {
                    super::text::append_leading(&mut out.out, &out.scratch[span.start - start..], span.len())
                }
                None if absent(field, out) => {}
                None if field.has_mistaken_default => {
                    let message = "the field is missing, and its default is not used, since a decimal's is bytes rather than digits";
                    return Err(Error::invalid(message).in_field(&field.name));
                }
                None => return Err(Error::invalid("the field is missing").in_field(&field.name)),
            }
        }
        out.spans.truncate(base);
        Ok(())
    }

    #[cold]
    pub(crate) fn unknown_field(record: &Record, name: &str) -> Error {
        let meant = closest(name, record.fields.iter().map(|field| field.name.as_str()));
        let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
        Error::invalid(format!("`{}` has no field `{}`{hint}", record.named.name, abridge(name)))
    }
}

/// Writes a field that was not given: its default, or else null if its type allows.
pub(crate) fn write_absent(graph: &Graph, field: &Field, out: &mut Encoder) -> bool {
    match (&field.encoded_default, &graph[field.ty].kind) {
        (Some(_), _) if field.has_mistaken_default => return false,
        (Some(bytes), _) => out.fixed(bytes),
        (None, Kind::Null) => {}
        (None, Kind::Union(branches))
            if let Some(at) = branches.iter().position(|&id| matches!(graph[id].kind, Kind::Null)) =>
        {
            out.index(at)
        }
        _ => return false,
    }
    true
}
