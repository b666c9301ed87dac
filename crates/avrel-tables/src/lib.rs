//! From JSON to schemas, and from JSON or Avro to tables.
//!
//! | To | Use |
//! |---|---|
//! | Find a schema for JSON | [`Inference`] |
//! | See which tables a schema or mapping file gives | [`Mapping`], [`Layout`] |
//! | Fill them | [`Load`], [`Target`] |
//! | Keep nested types, in Arrow or Parquet | [`arrow::Export`] |

pub mod arrow;
mod cells;
mod envelope;
mod flatten;
mod infer;
mod input;
mod layout;
mod leaf;
mod mapping;
mod names;
mod scalar;
mod target;
mod text;
mod versions;

pub use arrow_array::{self, RecordBatch};
#[cfg(feature = "sql")]
pub use avrel_client::postgres::is_url as is_postgres_url;
use avrel_codec::{Error, ErrorKind};
pub use envelope::Envelope;
pub use flatten::{AesGcm, Ciphertext, Decryptor, Load, Message, Options, Reject, Summary, Turn};
pub use infer::{Detect, Inference};
pub use input::Input;
pub use layout::{Change, Column, Dialect, Layout, LayoutOptions, Mode, Reference, Table, changes};
pub use mapping::Mapping;
pub use scalar::Scalar;
pub use target::{FileFormat, Target, alter_sql, create_sql};
pub use versions::fullest;

/// For the failures of Arrow, Parquet and databases.
fn failed(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io(std::io::ErrorKind::Other), error)
}
