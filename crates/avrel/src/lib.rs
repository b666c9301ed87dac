//! The whole Apache Avro workflow as one library.
//!
//! ```
//! # #[cfg(feature = "compiler")] {
//! let project = avrel::compile(["../../examples/shop/schemas"])?;
//! let order = project.schema("shop.orders.OrderPlaced").unwrap();
//! assert!(order.canonical_form().starts_with(r#"{"name":"shop.orders.OrderPlaced""#));
//! # }
//! # Ok::<(), avrel::Report>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `codecs` | The zstandard, bzip2 and xz codecs; null, deflate and snappy are always there |
//! | `compiler` | Projects of many files, YAML and IDL |
//! | `codegen` | Code generation, also from `build.rs` |
//! | `client` | A registry client, and serializers in Confluent's framing |
//! | `registry` | The registry server, and publishing a project |
//! | `pages` | A static site for browsing schemas |
//! | `tables` | Inference, flattening, Arrow, Parquet and CSV |
//! | `sql` | SQLite and PostgreSQL as targets of flattening |
//! | `kafka` | Producing and consuming; with `tables`, loading a topic |
//! | `rpc` | An Avro RPC client and server |
//! | `breaking` | Finding harmful changes, against a folder, git or a registry |
//! | `cli` (default) | The `avrel` binary, and all of the above |

#[cfg(feature = "breaking")]
pub mod breaking;
#[cfg(feature = "codegen")]
mod generate;
#[cfg(all(feature = "kafka", feature = "tables"))]
pub mod loading;
#[cfg(all(feature = "client", feature = "codegen"))]
pub mod preprocess;
#[cfg(feature = "registry")]
pub mod publishing;

#[cfg(feature = "kafka")]
pub use avrel_client::kafka;
#[cfg(feature = "client")]
pub use avrel_client::registry as client;
#[cfg(feature = "rpc")]
pub use avrel_client::rpc;
pub use avrel_codec::container::{Reader, Writer};
pub use avrel_codec::value::{Record, Value};
pub use avrel_codec::{self as codec, DatumReader, DatumWriter, Decode, Encode, Error, Typed};
#[cfg(feature = "codegen")]
pub use avrel_codegen as codegen;
#[cfg(feature = "compiler")]
pub use avrel_compiler::{self as compiler, Compiler, Project, compile};
#[cfg(feature = "breaking")]
pub use avrel_evolution as evolution;
#[cfg(feature = "pages")]
pub use avrel_pages as pages;
#[cfg(feature = "registry")]
pub use avrel_registry as registry;
pub use avrel_schema::{self as schema, Protocol, Report, Schema};
#[cfg(feature = "tables")]
pub use avrel_tables as tables;
#[cfg(feature = "codegen")]
pub use generate::{build_types, generate};

/// Declares the modules that `avrel::build_types` generated in `build.rs`.
#[macro_export]
macro_rules! include_types {
    () => {
        include!(concat!(env!("OUT_DIR"), "/avrel/mod.rs"));
    };
}

/// Runs the examples of the manual as tests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
