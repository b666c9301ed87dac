//! Avro schemas and protocols as one checked graph.
//!
//! ```
//! use avrel_schema::Schema;
//!
//! let schema = Schema::parse(r#"{"type": "int", "logicalType": "date"}"#)?;
//! assert_eq!(schema.canonical_form(), r#""int""#);
//! assert_eq!(schema.fingerprint() as i64, 8247732601305521295);
//! # Ok::<(), avrel_schema::Report>(())
//! ```

mod default;
mod deprecation;
mod depths;
pub mod diagnostic;
pub mod diff;
mod equal;
mod fingerprint;
mod graph;
pub mod json;
pub mod limits;
#[doc(hidden)]
pub mod link;
mod logical;
mod logical_default;
mod name;
pub mod plan;
mod print;
mod projection;
mod protocol;
mod schema;
pub mod source;

pub use depths::Depths;
pub use diagnostic::{Code, Diagnostic, Report, Severity};
pub use graph::{Enum, Field, Fixed, Graph, Kind, Named, Order, Record, Type, TypeId, primitive};
pub use limits::Limits;
pub use logical::{Logical, TimeUnit};
pub use name::{Name, is_identifier};
pub use plan::Plan;
pub use print::{idl_doc_text, types_to_idl, types_to_json};
pub use projection::Reshape;
pub use protocol::{Message, Protocol};
pub use schema::Schema;
