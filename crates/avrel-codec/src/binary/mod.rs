//! Avro's binary encoding.

mod assemble;
mod decoder;
mod encoder;
mod order;
mod sinks;
pub(crate) mod text;
pub(crate) mod walk;

pub(crate) use assemble::{OpenRecord, write_absent};
pub use decoder::Decoder;
pub use encoder::Encoder;
pub(crate) use encoder::write_long;
pub(crate) use order::compare;
pub(crate) use sinks::{Check, Rewrite, Skip};
