//! JSON, to and from Avro binary, with no values built in between.
//!
//! ```
//! use avrel_codec::json::{Encoding, FromJson, ToJson};
//! use avrel_codec::DatumReader;
//!
//! let schema = r#"["null", {"type": "int", "logicalType": "date"}]"#.parse()?;
//! let bytes = FromJson::new(&schema, Encoding::Plain).encode(r#""1970-01-04""#)?;
//! assert_eq!(bytes, [2, 6]);
//! let text = ToJson::new(&DatumReader::new(&schema), Encoding::Avro).decode(&bytes)?;
//! assert_eq!(text, r#"{"int":3}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod nodes;
mod number;
mod pretty;
mod read;
mod read_union;
mod scan;
pub(crate) mod split;
mod unions;
mod write;

pub use pretty::indent;
pub(crate) use read::unknown_symbol;
pub use read::{FromJson, Stream};
use scan::Scanner;
pub use write::ToJson;

/// JSON below the level of values, for programs that read it without a schema or in parallel.
#[doc(hidden)]
pub mod tokens {
    pub use super::number::Number;
    pub use super::scan::Scanner;
    pub use super::split::{Piece, Splitter};
}

/// Which JSON stands for Avro data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Encoding {
    /// JSON as people write it: bare unions, text for dates, numbers for decimals, base64 for bytes.
    #[default]
    Plain,
    /// The specification's encoding. Logical types are not applied.
    Avro,
}

impl Encoding {
    fn key(self, field: &avrel_schema::Field) -> &str {
        if self == Encoding::Plain { field.json_name() } else { &field.name }
    }
}
