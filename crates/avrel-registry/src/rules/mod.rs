//! What the registry does, apart from HTTP and storage.
//!
//! A rule that writes only reads the state, and lists the changes to make. Every subject here has
//! its context spelt out, and every rule checks the actor's rights itself.

mod compatibility;
mod delete;
mod parse;
mod query;
mod register;
mod settings;

pub(crate) use compatibility::Verdict;
pub(crate) use parse::ParseCache;
pub(crate) use query::{Deleted, Found, Which};
pub(crate) use register::Flags;
pub(crate) use settings::check_subject;

use crate::access::Actor;
use crate::state::State;

/// One actor's view of one moment.
#[derive(Clone, Copy)]
pub(crate) struct Session<'a> {
    pub state: &'a State,
    pub actor: &'a Actor,
    /// The time that a write is stored with, in milliseconds.
    pub now: i64,
    pub cache: &'a ParseCache,
    pub allows_changed_meaning: bool,
}
