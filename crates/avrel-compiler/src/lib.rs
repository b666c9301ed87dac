//! Compiles Avro schemas from any number of files, in any order and any syntax.
//!
//! ```
//! use avrel_compiler::Compiler;
//!
//! let project = Compiler::new()
//!     .source("order.avdl", "namespace shop; record Order { geo.Point to; }")
//!     .source("point.avsc.yaml", "{type: fixed, name: geo.Point, size: 8}")
//!     .compile()?;
//! let order = project.schema("shop.Order").unwrap();
//! assert!(order.to_string().contains(r#""size":8"#));
//! # Ok::<(), avrel_schema::Report>(())
//! ```
//!
//! For folders and files on disk, see [`compile`].

mod compiler;
mod config;
mod conventions;
mod discover;
mod files;
mod format;
mod idl;
pub mod lint;
mod load;
mod output;
pub mod preprocess;
mod project;
mod syntax;
mod tree;
mod yaml;

use std::path::PathBuf;

use avrel_schema::Report;
pub use compiler::Compiler;
pub use config::{Accepted, BreakingConfig, Config, RegistryConfig, Topic};
pub use conventions::{Catalog, Conventions, Entry, EntryKind};
pub use files::{Disk, FileKind, Files};
pub use format::{Rewrite, format_text};
pub use output::{OutputFolder, Written};
pub use project::{Compiled, Contents, Project};
pub use syntax::{SOURCE_ENDINGS, is_source_file};

/// Compiles files and folders as one project. Use a [`Compiler`] for more control.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # std::fs::write(folder.path().join("id.avdl"), "namespace shop; fixed Id(16);")?;
/// # let schemas = folder.path();
/// let project = avrel_compiler::compile([schemas])?;
/// assert!(project.schema("shop.Id").is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compile(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Result<Project, Report> {
    paths.into_iter().fold(Compiler::new(), Compiler::path).compile()
}
