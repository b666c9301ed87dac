//! Single datums, with no container around them.

use std::cmp::Ordering;
use std::sync::Arc;

use avrel_schema::{Limits, Plan, Schema};
use serde::{Deserialize, Serialize};

use crate::binary::{self, Check, Decoder, Encoder, Rewrite, walk};
use crate::serde::SerdePlan;
use crate::value::{self, Value, View};
use crate::{Decode, Encode, Error, ErrorKind, Result, Typed};

/// Reads the datums of one writer's schema. Make it once; cloning is cheap, and threads may share it.
///
/// ```
/// use avrel_codec::{DatumReader, value::Value};
///
/// let reader = DatumReader::resolving(&r#""int""#.parse()?, &r#"["null", "long"]"#.parse()?);
/// assert_eq!(reader.value(&[6])?, Value::Long(3));
/// assert_eq!(reader.deserialize::<Option<i64>>(&[6])?, Some(3));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct DatumReader {
    pub(crate) plan: Arc<SerdePlan>,
    limits: Limits,
}

impl DatumReader {
    /// Gives values of the schema that they were written with.
    pub fn new(schema: &Schema) -> DatumReader {
        Self::resolving(schema, schema)
    }

    /// Gives values of the reader's schema. If the two are not compatible, only the datums that show it fail.
    pub fn resolving(writer: &Schema, reader: &Schema) -> DatumReader {
        DatumReader { plan: Arc::new(SerdePlan::new(Plan::new(writer, reader))), limits: Limits::DEFAULT }
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> DatumReader {
        DatumReader { limits, ..self }
    }

    /// The plan that it follows.
    #[inline]
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The limits in force.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The datum as an owned value. Here and below, it must fill `bytes`.
    pub fn value(&self, bytes: &[u8]) -> Result<Value> {
        Ok(self.view(bytes)?.value().to_value())
    }

    /// The datum as a value that borrows from `bytes`.
    #[inline]
    pub fn view<'a>(&'a self, bytes: &'a [u8]) -> Result<View<'a>> {
        self.whole(bytes, |input| View::read(&self.plan, input))
    }

    /// The datum as a serde type, which may borrow from `bytes`.
    #[inline]
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self, bytes: &'a [u8]) -> Result<T> {
        self.whole(bytes, |input| self.plan.deserialize(input))
    }

    /// The datum as a generated type, whose schema must be the reader's.
    ///
    /// Data of another version is first rewritten into `scratch`, which the result may then borrow from.
    #[inline]
    pub fn decode<'a, T: Decode<'a>>(&self, mut bytes: &'a [u8], scratch: &'a mut Vec<u8>) -> Result<T> {
        same_schema::<T>(self.plan.reader())?;
        if !self.plan.is_identity() {
            scratch.clear();
            self.resolve(bytes, scratch)?;
            bytes = scratch;
        }
        self.whole(bytes, T::decode)
    }

    /// Appends the datum in the binary encoding of the reader's schema.
    pub fn resolve(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<()> {
        appending(out, &self.limits, |out| self.whole(bytes, |input| self.rewrite(input, out)))
    }

    /// Checks that the datum can be read.
    pub fn validate(&self, bytes: &[u8]) -> Result<()> {
        self.whole(bytes, |input| self.check(input))
    }

    /// Compares two datums in the specification's sort order, without decoding more than it must.
    pub fn compare(&self, left: &[u8], right: &[u8]) -> Result<Ordering> {
        if !self.plan.is_identity() {
            return Err(Error::invalid("data is sorted by the schema that it was written with"));
        }
        let [mut left, mut right] = [left, right].map(|bytes| Decoder::new(bytes, &self.limits));
        binary::compare(&self.plan, self.plan.root(), &mut left, &mut right)
    }

    /// Checks the next datum of a longer input, and moves past it.
    #[inline]
    pub fn check<'a>(&'a self, input: &mut Decoder<'a>) -> Result<()> {
        walk::datum(&self.plan, input, &mut Check)
    }

    /// Like [`resolve`](Self::resolve), for the next datum of a longer input.
    #[inline]
    pub fn rewrite<'a>(&'a self, input: &mut Decoder<'a>, out: &mut Encoder) -> Result<()> {
        let start = out.checkpoint();
        let mut sink = Rewrite::new(out, self.limits.max_block_bytes);
        walk::datum(&self.plan, input, &mut sink).inspect_err(|_| out.roll_back(start))
    }

    /// Runs `read` on a datum that must fill `bytes`.
    #[inline(always)]
    pub(crate) fn whole<'a, T>(
        &self,
        bytes: &'a [u8],
        read: impl FnOnce(&mut Decoder<'a>) -> Result<T>,
    ) -> Result<T> {
        if bytes.len() > self.limits.max_block_bytes {
            return Err(Error::too_large("the datum", self.limits.max_block_bytes));
        }
        let mut input = Decoder::new(bytes, &self.limits);
        match read(&mut input) {
            Ok(value) if input.rest().is_empty() => Ok(value),
            Ok(_) => Err(left_over(&input)),
            Err(error) => Err(error.at_offset(input.position() as u64)),
        }
    }
}

#[cold]
fn left_over(input: &Decoder) -> Error {
    let message =
        format!("{} bytes are left after the datum; is this the schema that wrote it?", input.rest().len());
    Error::malformed(message).at_offset(input.position() as u64)
}

/// Writes datums of one schema. Each method appends to `out`, and leaves it as it was after an error.
#[derive(Clone, Debug)]
pub struct DatumWriter {
    schema: Schema,
    limits: Limits,
}

impl DatumWriter {
    /// With the default limits.
    pub fn new(schema: &Schema) -> DatumWriter {
        DatumWriter { schema: schema.clone(), limits: Limits::DEFAULT }
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> DatumWriter {
        DatumWriter { limits, ..self }
    }

    /// The schema of the datums.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// Writes a generic value, with the conversions of [`RecordBuilder::set`](value::RecordBuilder::set).
    #[inline]
    pub fn write(&self, value: &Value, out: &mut Vec<u8>) -> Result<()> {
        appending(out, &self.limits, |out| value::encode(self.schema.graph(), self.schema.id(), value, out))
    }

    /// Writes a serde type.
    #[inline]
    pub fn serialize<T: Serialize + ?Sized>(&self, value: &T, out: &mut Vec<u8>) -> Result<()> {
        appending(out, &self.limits, |out| crate::serde::serialize(&self.schema, value, out))
    }

    /// Writes a generated type, whose schema must be this one.
    #[inline]
    pub fn encode<T: Encode>(&self, value: &T, out: &mut Vec<u8>) -> Result<()> {
        same_schema::<T>(&self.schema)?;
        appending(out, &self.limits, |out| value.encode(out))
    }
}

#[inline(always)]
pub(crate) fn appending(
    out: &mut Vec<u8>,
    limits: &Limits,
    write: impl FnOnce(&mut Encoder) -> Result<()>,
) -> Result<()> {
    let start = out.len();
    let mut encoder = Encoder::new(std::mem::take(out), limits);
    let written = write(&mut encoder);
    *out = encoder.into_bytes();
    match written {
        Ok(()) if out.len() - start <= limits.max_block_bytes => Ok(()),
        failed => {
            out.truncate(start);
            failed.and(Err(Error::too_large("the record", limits.max_block_bytes)))
        }
    }
}

/// Quick when `schema` came from `T::schema()`.
#[inline]
pub(crate) fn same_schema<T: Typed>(schema: &Schema) -> Result<()> {
    if T::schema() == schema {
        return Ok(());
    }
    let message =
        format!("the schema in use is not that of `{}`; pass its `schema()`", std::any::type_name::<T>());
    Err(Error::new(ErrorKind::Incompatible, message))
}
