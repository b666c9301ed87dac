//! One module for each command.

pub mod breaking;
pub mod build;
pub mod cat;
pub mod check;
pub mod compat;
pub mod completions;
pub mod concat;
pub mod convert;
pub mod count;
pub mod decode;
pub mod encode;
pub mod extract;
pub mod flatten;
pub mod fmt;
pub mod generate;
pub mod idl;
pub mod infer;
pub mod info;
pub mod init;
pub mod preprocess;
pub mod random;
pub mod registry;
pub mod repair;
pub mod schema;
pub mod validate;
