//! Reads and writes Avro data.
//!
//! ```
//! use avrel_codec::container::{Reader, Writer};
//! use avrel_codec::value::Record;
//! use avrel_schema::Schema;
//!
//! let schema = Schema::parse(
//!     r#"{"type": "record", "name": "User", "fields": [
//!         {"name": "id", "type": "long"},
//!         {"name": "plan", "type": "string", "default": "free"}]}"#,
//! )?;
//! let mut writer = Writer::new(Vec::new(), &schema)?;
//! writer.write(&Record::builder(&schema).set("id", 7).build()?.into())?;
//! let file = writer.finish()?;
//!
//! for user in Reader::new(file.as_slice())?.values() {
//!     assert_eq!(user?["plan"].as_str(), Some("free"));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Avro binary is the hub: every other form has one way into it and one way out, and every way
//! out follows the same [`Plan`](avrel_schema::Plan).

mod atomic;
pub mod binary;
pub mod container;
pub mod convert;
mod datum;
mod error;
pub mod framing;
pub mod json;
mod lock;
pub mod logical;
mod random;
mod serde;
pub mod typed;
pub mod value;

pub use atomic::AtomicFile;
pub use datum::{DatumReader, DatumWriter};
pub use error::{Error, ErrorKind, Result};
pub use lock::Lock;
pub use random::Random;
pub use typed::{Decode, Encode, Typed};
