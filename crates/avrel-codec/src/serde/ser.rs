//! Serializes with a schema, choosing the branches of unions.

use avrel_schema::{Graph, Kind, Logical, Schema, Type, TypeId};
use serde::ser::{self, Serialize};

use super::name_fit;
use super::ser_compound::{Members, Sequence};
use crate::binary::{Encoder, OpenRecord, write_absent};
use crate::logical::encode_text;
use crate::value::{self, Value};
use crate::{Error, Result};

#[inline]
pub(crate) fn serialize<T: Serialize + ?Sized>(schema: &Schema, value: &T, out: &mut Encoder) -> Result<()> {
    value.serialize(Slot { graph: schema.graph(), id: schema.id(), out })
}

/// The place for one value.
pub(super) struct Slot<'s> {
    pub graph: &'s Graph,
    pub id: TypeId,
    pub out: &'s mut Encoder,
}

impl<'s> Slot<'s> {
    #[inline(always)]
    fn ty(&self) -> &'s Type {
        &self.graph[self.id]
    }

    /// Whether the type passes the test. In a union, the first branch that does is written.
    #[inline(always)]
    fn select(&mut self, test: impl Fn(&Type) -> bool) -> bool {
        let ty = self.ty();
        if test(ty) {
            return true;
        }
        let Kind::Union(branches) = &ty.kind else { return false };
        branches.iter().position(|&id| test(&self.graph[id])).map(|at| self.choose(branches, at)).is_some()
    }

    #[inline(always)]
    fn choose(&mut self, branches: &[TypeId], at: usize) {
        self.out.index(at);
        self.id = branches[at];
    }

    /// In a union, writes the branch that this name of a Rust type or variant stands for.
    fn select_named(&mut self, name: &str) -> Result<bool> {
        let Kind::Union(branches) = &self.ty().kind else { return Ok(false) };
        let mut best: Option<(u8, usize)> = None;
        for (at, fit) in
            branches.iter().enumerate().filter_map(|(at, &id)| Some((at, name_fit(&self.graph[id], name)?)))
        {
            if best.is_some_and(|(other, _)| other == fit) {
                return Err(Error::invalid(format!(
                    "two branches are named `{name}`; rename it to the full name with serde"
                )));
            }
            best = best.max(Some((fit, at)));
        }
        Ok(best.map(|(_, at)| self.choose(branches, at)).is_some())
    }

    #[inline]
    fn select_variant(&mut self, variant: &str) -> Result<()> {
        if self.select_named(variant)? || name_fit(self.ty(), variant).is_some() {
            return Ok(());
        }
        Err(self.mismatch(&format!("the variant `{variant}`")))
    }

    /// In a union, writes the only branch that passes the test. Guessing among several could pick the wrong one.
    #[inline]
    fn select_only(&mut self, test: impl Fn(&Type) -> bool) -> bool {
        let Kind::Union(branches) = &self.ty().kind else { return test(self.ty()) };
        branches.iter().filter(|&&id| test(&self.graph[id])).count() == 1 && self.select(test)
    }

    /// For a value whose type is not exactly the schema's. The rules are those of generic values.
    #[inline(never)]
    fn converted(self, value: Value) -> Result<()> {
        value::encode(self.graph, self.id, &value, self.out)
    }

    fn real(mut self, value: Value, text: &str) -> Result<()> {
        let is_real = |ty: &Type| matches!(ty.kind, Kind::Float | Kind::Double);
        let is_decimal =
            |ty: &Type| matches!(ty.logical, Some(Logical::Decimal { .. } | Logical::BigDecimal));
        match (!self.select(is_real) && self.select(is_decimal), self.ty().logical) {
            (true, Some(logical)) => encode_text(self.ty(), logical, text.as_bytes(), self.out),
            _ => self.converted(value),
        }
    }

    fn sequence(mut self) -> Result<Sequence<'s>> {
        let is_found = self.select(|ty| matches!(ty.kind, Kind::Array(_)))
            || self.select_only(|ty| matches!(ty.kind, Kind::Bytes | Kind::Fixed(_)))
            || self.select_only(|ty| ty.as_record().is_some());
        if is_found { Sequence::new(self) } else { Err(self.mismatch("a sequence")) }
    }

    #[inline]
    fn members(mut self, name: &str) -> Result<Members<'s>> {
        let is_object = |ty: &Type| matches!(ty.kind, Kind::Record(_) | Kind::Map(_));
        let is_named = |ty: &Type| ty.as_record().is_some() && name_fit(ty, name).is_some();
        if is_object(self.ty()) || self.select_only(is_object) || self.select_only(is_named) {
            return Members::new(self);
        }
        Err(self.mismatch(&format!("the struct `{name}`")))
    }

    /// Writes null, or a record that needs no fields.
    fn empty(self) -> Result<()> {
        match &self.ty().kind {
            Kind::Record(record) => {
                OpenRecord::new(0).finish(record, self.out, |field, out| write_absent(self.graph, field, out))
            }
            _ => self.converted(Value::Null),
        }
    }

    #[cold]
    pub(super) fn mismatch(&self, found: &str) -> Error {
        Error::invalid(format!("expected `{}`, found {found}", self.graph.describe(self.id)))
    }
}

macro_rules! exactly {
    ($($method:ident($rust:ty): $kind:ident => $write:ident, else $other:expr;)*) => {$(
        #[inline(always)]
        fn $method(mut self, value: $rust) -> Result<()> {
            if !self.select(|ty| matches!(ty.kind, Kind::$kind)) {
                return $other(self, value);
            }
            self.out.$write(value);
            Ok(())
        }
    )*};
}

macro_rules! widened {
    ($($method:ident($rust:ty) => $wider:ident;)*) => {$(
        #[inline]
        fn $method(self, value: $rust) -> Result<()> {
            self.$wider(value.into())
        }
    )*};
}

#[cold]
fn convert(slot: Slot, value: impl Into<Value>) -> Result<()> {
    slot.converted(value.into())
}

#[cold]
fn convert_real(slot: Slot, value: impl Into<Value> + zmij::Float) -> Result<()> {
    slot.real(value.into(), zmij::Buffer::new().format(value))
}

#[inline(never)]
fn convert_text(slot: Slot, text: &str) -> Result<()> {
    match (&slot.ty().kind, slot.ty().logical) {
        (_, Some(logical)) => encode_text(slot.ty(), logical, text.as_bytes(), slot.out),
        (Kind::Enum(it), _) if let Some(position) = it.position(text) => {
            slot.out.index(position);
            Ok(())
        }
        _ => convert(slot, text),
    }
}

impl<'s> ser::Serializer for Slot<'s> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Sequence<'s>;
    type SerializeTuple = Sequence<'s>;
    type SerializeTupleStruct = Sequence<'s>;
    type SerializeTupleVariant = Sequence<'s>;
    type SerializeMap = Members<'s>;
    type SerializeStruct = Members<'s>;
    type SerializeStructVariant = Members<'s>;

    exactly! {
        serialize_bool(bool): Boolean => boolean, else convert;
        serialize_i32(i32): Int => int, else convert;
        serialize_i64(i64): Long => long, else convert;
        serialize_f32(f32): Float => float, else convert_real;
        serialize_f64(f64): Double => double, else convert_real;
        serialize_str(&str): String => string, else convert_text;
        serialize_bytes(&[u8]): Bytes => bytes, else convert;
    }

    widened! {
        serialize_i8(i8) => serialize_i32;
        serialize_i16(i16) => serialize_i32;
        serialize_u8(u8) => serialize_i32;
        serialize_u16(u16) => serialize_i32;
        serialize_u32(u32) => serialize_i64;
        serialize_u64(u64) => serialize_i128;
    }

    #[inline]
    fn serialize_i128(self, value: i128) -> Result<()> {
        match i64::try_from(value) {
            Ok(value) => self.serialize_i64(value),
            Err(_) => self.serialize_wide(value),
        }
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        match i64::try_from(value) {
            Ok(value) => self.serialize_i64(value),
            Err(_) => self.serialize_wide(value),
        }
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_none(mut self) -> Result<()> {
        if self.select(|ty| matches!(ty.kind, Kind::Null)) { Ok(()) } else { Err(self.mismatch("null")) }
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<()> {
        self.serialize_none()
    }

    fn serialize_unit_struct(mut self, name: &'static str) -> Result<()> {
        self.select_named(name)?;
        self.empty()
    }

    #[inline]
    fn serialize_unit_variant(mut self, name: &'static str, index: u32, variant: &'static str) -> Result<()> {
        if let Kind::Enum(it) = &self.ty().kind
            && it.symbols.get(index as usize).is_some_and(|symbol| symbol == variant)
        {
            self.out.index(index as usize);
            return Ok(());
        }
        let has_symbol = |ty: &Type| matches!(&ty.kind, Kind::Enum(it) if it.position(variant).is_some());
        let is_empty_branch =
            |ty: &Type| matches!(ty.kind, Kind::Null | Kind::Record(_)) && name_fit(ty, variant).is_some();
        if self.select(|ty| has_symbol(ty) && name_fit(ty, name).is_some())
            || !self.select_only(is_empty_branch)
        {
            self.select_only(has_symbol);
            return self.serialize_str(variant);
        }
        self.empty()
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        mut self,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        self.select_only(|ty| ty.named().is_some() && name_fit(ty, name).is_some());
        value.serialize(self)
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        mut self,
        _: &str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        self.select_variant(variant)?;
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Sequence<'s>> {
        self.sequence()
    }

    fn serialize_tuple(self, _: usize) -> Result<Sequence<'s>> {
        self.sequence()
    }

    fn serialize_tuple_struct(mut self, name: &'static str, _: usize) -> Result<Sequence<'s>> {
        self.select_named(name)?;
        self.sequence()
    }

    fn serialize_tuple_variant(
        mut self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Sequence<'s>> {
        self.select_variant(variant)?;
        self.sequence()
    }

    #[inline]
    fn serialize_map(mut self, _: Option<usize>) -> Result<Members<'s>> {
        if self.select(|ty| matches!(ty.kind, Kind::Map(_)))
            || self.select_only(|ty| ty.as_record().is_some())
        {
            return Members::new(self);
        }
        Err(self.mismatch("a map"))
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Members<'s>> {
        self.members(name)
    }

    fn serialize_struct_variant(
        mut self,
        _: &str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'s>> {
        self.select_variant(variant)?;
        self.members(variant)
    }
}

impl Slot<'_> {
    /// Only a decimal can hold an integer of more than 64 bits.
    #[cold]
    fn serialize_wide(mut self, value: impl std::fmt::Display) -> Result<()> {
        if self.select(|ty| matches!(ty.logical, Some(Logical::Decimal { .. } | Logical::BigDecimal))) {
            return convert_text(self, &value.to_string());
        }
        Err(self.mismatch(&format!("{value}, which is too large for a `long`")))
    }
}
