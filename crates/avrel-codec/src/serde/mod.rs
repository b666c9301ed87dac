//! serde in both directions. `docs/library.md` has the table of types.

mod de;
mod ser;
mod ser_compound;

use std::fmt::Display;

use avrel_schema::Type;
pub(crate) use de::SerdePlan;
pub(crate) use ser::serialize;

use crate::Error;

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::new(crate::ErrorKind::Incompatible, message)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Error {
        Error::invalid(message)
    }
}

/// How well the name of a Rust type or variant fits a branch: by full name, by short name, or by keyword in any case.
fn name_fit(ty: &Type, name: &str) -> Option<u8> {
    match ty.named() {
        Some(named) if named.name.full() == name => Some(2),
        Some(named) => (named.name.short() == name).then_some(1),
        None => ty.kind.keyword().eq_ignore_ascii_case(name).then_some(0),
    }
}
