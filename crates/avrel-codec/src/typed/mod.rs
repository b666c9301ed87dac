//! Rust types that stand for one schema: their traits, and all else that generated code names.

mod calls;
mod read;
mod times;
mod write;

pub use std::collections::BTreeMap;
pub use std::sync::LazyLock;

pub use avrel_schema::{Protocol, Schema};
pub use calls::*;
pub use times::*;
pub use write::Written;

use crate::Error;
pub use crate::Result;
pub use crate::binary::{Decoder, Encoder};
pub use crate::logical::{Decimal, Duration, Uuid};

/// A Rust type with one Avro schema.
pub trait Typed {
    /// The schema that [`Encode`] writes and [`Decode`] reads.
    fn schema() -> &'static Schema;
}

/// Writes a value in the binary encoding of its own schema.
pub trait Encode: Typed {
    /// Fails only for a value that the schema cannot hold, such as a decimal with too many digits.
    fn encode(&self, out: &mut Encoder) -> Result<()>;
}

/// Reads a value from the binary encoding of its own schema.
///
/// An implementation knows nothing of other versions. Readers first rewrite the data of another
/// writer through the plan.
pub trait Decode<'a>: Typed + Sized {
    /// May borrow from the input.
    fn decode(input: &mut Decoder<'a>) -> Result<Self>;
}

/// Parses the schema that a generated type carries.
///
/// # Panics
///
/// If the text was edited into something else than a schema.
#[doc(hidden)]
pub fn embedded(text: &str) -> Schema {
    Schema::parse_lenient(text).unwrap_or_else(|report| panic!("generated code was edited: {report}"))
}

/// The value that a builder was given for a field with no default.
#[doc(hidden)]
pub fn required<T>(value: Option<T>, field: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid("no value was set, and there is no default").in_field(field))
}
