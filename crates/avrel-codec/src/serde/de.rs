//! Deserializes by following a plan.

use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use avrel_schema::plan::{Action, Step};
use avrel_schema::{Field, Kind, Logical, Plan, Type};
use serde::de::value::{BorrowedStrDeserializer, SeqDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Visitor};

use crate::binary::walk::{self, Fields, Located};
use crate::binary::{Check, Decoder};
use crate::logical::{Decimal, LogicalValue};
use crate::{Error, ErrorKind, Result};

/// A plan, and what has been learnt of the structs that are read with it.
///
/// A struct whose fields are the record's, in order, is filled by position, which spares it from
/// matching every name. A hand-written `Deserialize` may not support that, so the first failure turns it off.
#[derive(Debug)]
pub(crate) struct SerdePlan {
    pub plan: Plan,
    /// For each record, the address of a list of field names that is known to be its own.
    matched: Box<[AtomicUsize]>,
    is_by_name: AtomicBool,
}

impl SerdePlan {
    pub(crate) fn new(plan: Plan) -> SerdePlan {
        SerdePlan {
            matched: plan.records().iter().map(|_| AtomicUsize::new(0)).collect(),
            plan,
            is_by_name: AtomicBool::new(false),
        }
    }

    #[inline]
    pub(crate) fn deserialize<'de, T: Deserialize<'de>>(&'de self, input: &mut Decoder<'de>) -> Result<T> {
        let (rest, empty_items_left) = (input.rest, input.empty_items_left);
        loop {
            let was_by_name = self.is_by_name.load(Relaxed);
            let result = Value::at(self, self.plan.root(), input).and_then(T::deserialize);
            if was_by_name || !result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Incompatible) {
                return result;
            }
            self.is_by_name.store(true, Relaxed);
            (input.rest, input.empty_items_left) = (rest, empty_items_left);
        }
    }

    #[inline]
    fn is_by_position(&self, index: usize, ty: &Type, names: &'static [&'static str]) -> bool {
        let (matched, address) = (&self.matched[index], names.as_ptr().addr());
        let declared = ty.as_record().map_or(&[][..], |record| &record.fields);
        if declared.len() != names.len() || self.is_by_name.load(Relaxed) {
            return false;
        }
        matched.load(Relaxed) == address || {
            let is_same = declared.iter().map(|field| &field.name).eq(names);
            is_same.then(|| matched.store(address, Relaxed)).is_some()
        }
    }
}

impl Deref for SerdePlan {
    type Target = Plan;

    #[inline]
    fn deref(&self) -> &Plan {
        &self.plan
    }
}

/// The next value, with the writer's branch already read.
struct Value<'i, 'de> {
    plan: &'de SerdePlan,
    step: &'de Step,
    input: &'i mut Decoder<'de>,
}

impl<'i, 'de> Value<'i, 'de> {
    #[inline(always)]
    fn at(plan: &'de SerdePlan, step: &'de Step, input: &'i mut Decoder<'de>) -> Result<Self> {
        Ok(Value { plan, step: walk::written_branch(step, input)?, input })
    }

    #[inline]
    fn ty(&self) -> &'de Type {
        &self.plan.reader().graph()[self.step.reader]
    }

    #[inline]
    fn symbol(self, symbols: &[Option<u32>]) -> Result<&'de str> {
        let index = walk::symbol(self.plan, self.step, symbols, self.input)? as usize;
        Ok(if let Kind::Enum(it) = &self.ty().kind { &it.symbols[index] } else { "" })
    }

    /// Reads `bytes` or a `fixed`, if that is what this is.
    #[inline]
    fn binary(&mut self) -> Result<Option<&'de [u8]>> {
        match self.step.action {
            Action::Bytes => self.input.bytes().map(Some),
            Action::Fixed(size) => self.input.take(size).map(Some),
            _ => Ok(None),
        }
    }

    /// Reads a value of a logical type, unless it is a string already.
    fn logical(&mut self) -> Result<Option<LogicalValue>> {
        let Some(logical) = self.ty().logical else { return Ok(None) };
        match self.step.action {
            Action::Int | Action::Long | Action::IntAsLong => {
                Ok(LogicalValue::from_number(logical, self.input.long()?))
            }
            _ => self.binary()?.map(|bytes| LogicalValue::from_bytes(logical, bytes)).transpose(),
        }
    }

    fn decimal(&mut self) -> Result<Option<Decimal>> {
        let is_decimal = matches!(self.ty().logical, Some(Logical::Decimal { .. } | Logical::BigDecimal));
        Ok(if is_decimal && let Some(LogicalValue::Decimal(decimal)) = self.logical()? {
            Some(decimal)
        } else {
            None
        })
    }

    #[inline]
    fn items<T>(
        self,
        item: &'de Step,
        is_map: bool,
        visit: impl FnOnce(&mut Items<'_, 'de>) -> Result<T>,
    ) -> Result<T> {
        self.input.nested(|input| {
            let is_empty = item.is_empty && !is_map;
            let left = input.block_len(is_empty)?;
            let mut items =
                Items { plan: self.plan, item, input, left, is_empty, has_ended: left == 0, index: 0 };
            let value = visit(&mut items)?;
            if items.advance()? { Err(too_many("items")) } else { Ok(value) }
        })
    }

    #[inline]
    fn record<T>(self, index: usize, visit: impl FnOnce(&mut Record<'_, 'de>) -> Result<T>) -> Result<T> {
        let (plan, step) = (self.plan, self.step);
        let declared = self.ty().as_record().map_or(&[][..], |record| &record.fields);
        let fields = Fields::new(step, &plan.records()[index], self.input)?;
        self.input.nested(|input| {
            let mut record = Record { plan, step, declared, fields, input, current: None };
            let value = visit(&mut record)?;
            if record.advance()?.is_some() { Err(too_many("fields")) } else { Ok(value) }
        })
    }

    #[inline(never)]
    fn any<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        match &self.step.action {
            Action::Null => visitor.visit_unit(),
            Action::Boolean => visitor.visit_bool(self.input.boolean()?),
            Action::Int => visitor.visit_i32(self.input.int()?),
            Action::Long => visitor.visit_i64(self.input.long()?),
            Action::IntAsLong => visitor.visit_i64(self.input.int()?.into()),
            Action::Float => visitor.visit_f32(self.input.float()?),
            Action::Double => visitor.visit_f64(self.input.double()?),
            action @ (Action::IntAsFloat | Action::LongAsFloat) => {
                visitor.visit_f32(walk::promoted_float(action, self.input)?)
            }
            action @ (Action::IntAsDouble | Action::LongAsDouble | Action::FloatAsDouble) => {
                visitor.visit_f64(walk::promoted_double(action, self.input)?)
            }
            Action::String => visitor.visit_borrowed_str(self.input.string()?),
            Action::Bytes | Action::Fixed(_) => match self.logical()? {
                Some(logical) => visitor.visit_string(logical.to_text()),
                None => visitor.visit_borrowed_bytes(self.binary()?.unwrap_or_default()),
            },
            Action::Enum(symbols) => visitor.visit_borrowed_str(self.symbol(symbols)?),
            Action::Array(item) => self.items(item, false, |items| visitor.visit_seq(items)),
            Action::Map(entry) => self.items(entry, true, |entries| visitor.visit_map(entries)),
            Action::Record(index) => self.record(*index, |record| visitor.visit_map(record)),
            Action::Union(_) => Err(Error::malformed("a union holds a union")),
            Action::Fail(mismatch) => Err(walk::failure(self.plan, self.step, mismatch)),
        }
    }
}

#[cold]
fn too_many(what: &str) -> Error {
    Error::new(ErrorKind::Incompatible, format!("the data has more {what} than the Rust type"))
}

/// Each method tests for the one kind that its type almost always has, so that it stays small enough to inline.
macro_rules! expecting {
    ($($method:ident: $action:ident => $visit:ident($read:ident);)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            if let Action::$action = self.step.action { visitor.$visit(self.input.$read()?) } else { self.any(visitor) }
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Value<'_, 'de> {
    type Error = Error;

    expecting! {
        deserialize_bool: Boolean => visit_bool(boolean);
        deserialize_i32: Int => visit_i32(int);
        deserialize_i64: Long => visit_i64(long);
        deserialize_u64: Long => visit_i64(long);
        deserialize_f32: Float => visit_f32(float);
    }

    serde::forward_to_deserialize_any! { i8 i16 u8 u16 u32 char unit map identifier }

    fn deserialize_i128<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        let Some(decimal) = self.decimal()? else { return self.any(visitor) };
        match decimal.unscaled().filter(|_| decimal.scale() == 0) {
            Some(number) => visitor.visit_i128(number),
            None => visitor.visit_string(decimal.to_string()),
        }
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_i128(visitor)
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.any(visitor)
    }

    #[inline(always)]
    fn deserialize_f64<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        if let Action::Double = self.step.action {
            return visitor.visit_f64(self.input.double()?);
        }
        match self.decimal()? {
            Some(decimal) => visitor.visit_f64(decimal.to_f64()),
            None => self.any(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_str<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        if let Action::String = self.step.action {
            return visitor.visit_borrowed_str(self.input.string()?);
        }
        match self.logical()? {
            Some(logical) => visitor.visit_string(logical.to_text()),
            None => self.any(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        match self.binary()? {
            Some(bytes) => visitor.visit_borrowed_bytes(bytes),
            None => self.any(visitor),
        }
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline(always)]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if let Action::Null = self.step.action { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        match self.step.action {
            Action::Record(index) => self.record(index, |_| visitor.visit_unit()),
            _ => self.any(visitor),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(mut self, visitor: V) -> Result<V::Value> {
        match &self.step.action {
            Action::Array(item) => self.items(item, false, |items| visitor.visit_seq(items)),
            Action::Record(index) => self.record(*index, |record| visitor.visit_seq(record)),
            _ => match self.binary()? {
                Some(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
                None => self.any(visitor),
            },
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match &self.step.action {
            Action::Record(index) if self.plan.is_by_position(*index, self.ty(), names) => {
                self.record(*index, |record| visitor.visit_seq(record))
            }
            Action::Record(index) => self.record(*index, |record| visitor.visit_map(record)),
            // As a sequence, an array would fill the fields by position.
            Action::Array(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor)),
            _ => self.any(visitor),
        }
    }

    /// A Rust enum is a union if one of its variants is named for the branch, and otherwise a symbol.
    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let ty = self.ty();
        let is_branch =
            self.step.branch.is_some() || !matches!(self.step.action, Action::Enum(_) | Action::String);
        let fits = variants.iter().filter_map(|&name| Some((super::name_fit(ty, name)?, name)));
        match (is_branch.then(|| fits.max()).flatten(), &self.step.action) {
            (_, Action::Fail(_)) => self.any(visitor),
            (Some((_, name)), _) => visitor.visit_enum(Variant { name, value: self }),
            (None, Action::Enum(symbols)) => {
                visitor.visit_enum(BorrowedStrDeserializer::new(self.symbol(symbols)?))
            }
            (None, Action::String) => visitor.visit_enum(BorrowedStrDeserializer::new(self.input.string()?)),
            (None, _) => visitor.visit_enum(Variant { name: ty.label(), value: self }),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        walk::any_value(self.plan, self.step, self.input, &mut Check)?;
        visitor.visit_unit()
    }
}

struct Items<'i, 'de> {
    plan: &'de SerdePlan,
    item: &'de Step,
    input: &'i mut Decoder<'de>,
    /// In the current block.
    left: usize,
    is_empty: bool,
    has_ended: bool,
    index: usize,
}

impl<'de> Items<'_, 'de> {
    #[inline(always)]
    fn advance(&mut self) -> Result<bool> {
        if self.left == 0 {
            self.left = if self.has_ended { 0 } else { self.input.block_len(self.is_empty)? };
            self.has_ended = self.left == 0;
            if self.has_ended {
                return Ok(false);
            }
        }
        (self.left, self.index) = (self.left - 1, self.index + 1);
        Ok(true)
    }

    #[inline(always)]
    fn value<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        Value::at(self.plan, self.item, self.input)
            .and_then(|value| seed.deserialize(value))
            .map_err(|error| error.in_item(self.index - 1))
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.advance()? { self.value(seed).map(Some) } else { Ok(None) }
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Error;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.advance()? { seed.deserialize(Key(self.input.string()?)).map(Some) } else { Ok(None) }
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        self.value(seed)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

/// A map's key, which may be a newtype or a unit variant.
struct Key<'de>(&'de str);

impl<'de> de::Deserializer<'de> for Key<'de> {
    type Error = Error;

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option unit unit_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_borrowed_str(self.0)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        visitor.visit_enum(BorrowedStrDeserializer::new(self.0))
    }
}

struct Record<'i, 'de> {
    plan: &'de SerdePlan,
    step: &'de Step,
    declared: &'de [Field],
    fields: Fields<'de, 'de>,
    input: &'i mut Decoder<'de>,
    current: Option<Located<'de>>,
}

impl<'de> Record<'_, 'de> {
    /// Moves to the next field, and returns its position.
    #[inline(always)]
    fn advance(&mut self) -> Result<Option<usize>> {
        self.current = self.fields.next(self.plan, self.input)?;
        Ok(self.current.map(|(field, _)| field.position))
    }
}

impl<'de> de::MapAccess<'de> for Record<'_, 'de> {
    type Error = Error;

    #[inline(always)]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(position) = self.advance()? else { return Ok(None) };
        seed.deserialize(Key(self.declared.get(position).map_or("", |field| &field.name))).map(Some)
    }

    #[inline(always)]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        let (field, elsewhere) =
            self.current.ok_or_else(|| Error::invalid("a value was asked for before its key"))?;
        let resume = elsewhere.map(|bytes| std::mem::replace(&mut self.input.rest, bytes));
        let value = Value::at(self.plan, &field.step, self.input).and_then(|value| seed.deserialize(value));
        if let Some(resume) = resume {
            self.input.rest = resume;
        }
        value.map_err(|error| walk::in_field(error, self.plan, self.step, field, false))
    }
}

impl<'de> de::SeqAccess<'de> for Record<'_, 'de> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.advance()?.is_some() {
            de::MapAccess::next_value_seed(self, seed).map(Some)
        } else {
            Ok(None)
        }
    }
}

/// The branch of a union, as the variant of a Rust enum.
struct Variant<'i, 'de> {
    name: &'de str,
    value: Value<'i, 'de>,
}

impl<'i, 'de> de::EnumAccess<'de> for Variant<'i, 'de> {
    type Error = Error;
    type Variant = Value<'i, 'de>;

    #[inline]
    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self::Variant)> {
        Ok((seed.deserialize(Key(self.name))?, self.value))
    }
}

impl<'de> de::VariantAccess<'de> for Value<'_, 'de> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        match self.step.action {
            Action::Record(index) => self.record(index, |_| Ok(())),
            _ => Deserialize::deserialize(self),
        }
    }

    #[inline]
    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_seq(self, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        de::Deserializer::deserialize_struct(self, "", fields, visitor)
    }
}
