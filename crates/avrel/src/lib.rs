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
//! | `compiler` | Projects of many files, YAML and IDL |
//! | `cli` (default) | The `avrel` binary, and all of the above |

#[cfg(feature = "compiler")]
pub use avrel_compiler::{self as compiler, Compiler, Project, compile};
pub use avrel_schema::{self as schema, Protocol, Report, Schema};

/// Runs the examples of the manual as tests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
