//! Serializes the contents of sequences, maps and structs.

use std::sync::LazyLock;

use avrel_schema::{Kind, Record, Schema, TypeId};
use serde::ser::{self, Serialize};

use super::ser::Slot;
use crate::binary::{Decoder, OpenRecord, write_absent};
use crate::{Error, Result};

/// The schemas through which a byte of `Vec<u8>` and a key of a map are serialized.
static INT: LazyLock<Schema> = LazyLock::new(|| Schema::parse("\"int\"").expect("a primitive is a schema"));
static STRING: LazyLock<Schema> =
    LazyLock::new(|| Schema::parse("\"string\"").expect("a primitive is a schema"));

/// An array, bytes one at a time, or a record by position.
pub(super) struct Sequence<'s> {
    slot: Slot<'s>,
    kind: &'s Kind,
    start: usize,
    count: usize,
}

impl<'s> Sequence<'s> {
    #[inline]
    pub(super) fn new(slot: Slot<'s>) -> Result<Self> {
        let kind = &slot.graph[slot.id].kind;
        slot.out.enter()?;
        let start = if let Kind::Array(_) | Kind::Bytes = kind { slot.out.begin_count() } else { 0 };
        Ok(Sequence { slot, kind, start, count: 0 })
    }

    #[inline(always)]
    fn element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let index = self.count;
        self.count += 1;
        let id = match self.kind {
            Kind::Array(item) => *item,
            Kind::Record(record) => {
                record.fields.get(index).ok_or_else(|| self.slot.mismatch("a longer tuple"))?.ty
            }
            _ => return self.byte(value),
        };
        value
            .serialize(Slot { graph: self.slot.graph, id, out: self.slot.out })
            .map_err(|error| error.in_item(index))
    }

    #[inline(never)]
    fn byte<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        let start = self.slot.out.out.len();
        let written = super::serialize(&INT, value, self.slot.out);
        let number =
            written.and_then(|()| Decoder::new(&self.slot.out.out[start..], &Default::default()).int());
        let byte = number.ok().and_then(|number| u8::try_from(number).ok());
        self.slot.out.out.truncate(start);
        let byte = byte.ok_or_else(|| self.slot.mismatch("a sequence of more than bytes"))?;
        self.slot.out.fixed(&[byte]);
        Ok(())
    }

    #[inline]
    fn finish(self) -> Result<()> {
        let Sequence { slot, kind, start, count } = self;
        match kind {
            Kind::Array(_) => slot.out.end_items(start, count),
            Kind::Bytes => slot.out.set_count(start, count),
            Kind::Fixed(fixed) if fixed.size == count => {}
            Kind::Record(record) if record.fields.len() == count => {}
            _ => return Err(slot.mismatch(&format!("a sequence of {count}"))),
        }
        slot.out.leave();
        Ok(())
    }
}

/// A record by name, or a map.
pub(super) struct Members<'s> {
    slot: Slot<'s>,
    target: Target<'s>,
}

enum Target<'s> {
    Record { record: &'s Record, open: OpenRecord, next: usize },
    Map { value: TypeId, start: usize, count: usize },
}

impl<'s> Members<'s> {
    #[inline]
    pub(super) fn new(slot: Slot<'s>) -> Result<Self> {
        slot.out.enter()?;
        let target = match &slot.graph[slot.id].kind {
            Kind::Record(record) => Target::Record { record, open: OpenRecord::new(0), next: 0 },
            Kind::Map(value) => Target::Map { value: *value, start: slot.out.begin_count(), count: 0 },
            _ => return Err(slot.mismatch("a map or struct")),
        };
        Ok(Members { slot, target })
    }

    #[inline(always)]
    fn name(&mut self, name: &str) -> Result<()> {
        match &mut self.target {
            Target::Record { record, open, next } => {
                *next = open.find(record, name).ok_or_else(|| OpenRecord::unknown_field(record, name))?;
            }
            Target::Map { .. } => self.slot.out.string(name),
        }
        Ok(())
    }

    #[inline(always)]
    fn value<T: Serialize + ?Sized>(&mut self, content: &T) -> Result<()> {
        let graph = self.slot.graph;
        match &mut self.target {
            Target::Record { record, open, next } => {
                let id =
                    record.fields.get(*next).ok_or_else(|| Error::invalid("a value came before its key"))?.ty;
                open.field(record, *next, self.slot.out, |out| content.serialize(Slot { graph, id, out }))
            }
            Target::Map { value, count, .. } => {
                *count += 1;
                content
                    .serialize(Slot { graph, id: *value, out: self.slot.out })
                    .map_err(|error| error.in_item(*count - 1))
            }
        }
    }

    #[inline]
    fn finish(self) -> Result<()> {
        let Slot { graph, out, .. } = self.slot;
        match self.target {
            Target::Record { record, open, .. } => {
                open.finish(record, out, |field, out| write_absent(graph, field, out))?
            }
            Target::Map { start, count, .. } => out.end_items(start, count),
        }
        out.leave();
        Ok(())
    }
}

impl ser::SerializeMap for Members<'_> {
    type Ok = ();
    type Error = Error;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        let start = self.slot.out.out.len();
        super::serialize(&STRING, key, self.slot.out)
            .map_err(|_| Error::invalid("the key of a map must be a string"))?;
        if let Target::Map { .. } = self.target {
            return Ok(());
        }
        let encoded = self.slot.out.out.split_off(start);
        self.name(Decoder::new(&encoded, &Default::default()).string()?)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.value(value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        self.finish()
    }
}

macro_rules! by_position {
    ($($serde:ident::$method:ident),*) => {$(
        impl ser::$serde for Sequence<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                self.element(value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

by_position!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field,
    SerializeTupleVariant::serialize_field
);

macro_rules! by_name {
    ($($serde:ident),*) => {$(
        impl ser::$serde for Members<'_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<()> {
                self.name(name)?;
                self.value(value)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.finish()
            }
        }
    )*};
}

by_name!(SerializeStruct, SerializeStructVariant);
