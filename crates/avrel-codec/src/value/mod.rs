//! Data of any schema, without generated code.
//!
//! [`ValueRef`] borrows from the input and allocates nothing for each datum; [`Value`] owns its data
//! and can be changed and written. Neither has a union variant: a union cannot hold two unnamed types
//! of one kind, and named values carry their names, so the value itself says which branch it is.

mod borrowed;
mod builder;
mod encode;
mod owned;
mod tape;

pub use borrowed::{Entries, Items, RecordRef, TypeRef, ValueRef};
pub use builder::RecordBuilder;
pub(crate) use encode::encode;
pub use owned::{Fixed, Record, Symbol, Value};
pub(crate) use tape::Tape;
pub use tape::View;
