//! YAML 1.2, read into the same tree as JSON and written back from it.

mod layout;
mod outline;
mod parse;
mod spacious;
mod write;

pub(crate) use layout::lay_out;
pub(crate) use outline::comments;
pub(crate) use parse::parse;
pub use spacious::YamlIndent;
pub(crate) use write::from_json;
