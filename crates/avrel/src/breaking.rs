//! Joins a project to its earlier versions in a folder, in git or in a registry, for [`evolution`](crate::evolution).
//!
//! ```
//! use avrel::breaking::{Levels, Version};
//! use avrel::evolution::{Comparison, Options};
//!
//! let version = |label, text| Version::of(label, &avrel::Compiler::new().source("a.avdl", text).compile()?, &Default::default());
//! let (old, new) = (version("old", "record A { long n; }")?, version("new", "record A { int n; }")?);
//! let mut comparison = Comparison::new(Options::default());
//! comparison.add(&old.origin, &new.origin, &new.pairs(&old, &Levels::default()));
//! assert!(comparison.fails());
//! # Ok::<(), avrel::Report>(())
//! ```

mod git;
mod settings;
mod version;

pub use git::{Commit, Repository};
pub use settings::{Levels, options};
pub use version::Version;
