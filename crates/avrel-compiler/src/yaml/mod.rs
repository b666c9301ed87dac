//! YAML 1.2, read into the same tree as JSON and written back from it.

mod parse;
mod write;

pub(crate) use parse::parse;
pub(crate) use write::from_json;
