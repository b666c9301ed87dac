//! The traits of Rust types that stand for one schema, as generated code does.

use avrel_schema::Schema;

use crate::Result;
use crate::binary::{Decoder, Encoder};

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
