//! One module for each command.

pub mod build;
pub mod check;
pub mod completions;
pub mod idl;
pub mod init;
pub mod schema;
