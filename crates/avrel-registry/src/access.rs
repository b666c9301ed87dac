//! Who may do what.

use crate::errors::{ApiError, Result};

/// The subjects that a user may work on, by prefix. The empty prefix is all of them, in every context.
///
/// Each right includes those before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    /// Read schemas and settings, look up and test.
    pub read: Vec<String>,
    /// Register new versions.
    pub write: Vec<String>,
    /// Delete, import, skip checks, and change settings and modes.
    pub admin: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Right {
    Read,
    Write,
    Admin,
}

/// Whoever sent a request.
#[derive(Debug)]
pub(crate) struct Actor {
    pub name: String,
    pub rights: Rights,
}

impl Actor {
    /// Everyone, when the registry has no credentials.
    pub(crate) fn anonymous() -> Actor {
        Actor { name: "anonymous".into(), rights: Rights { admin: vec![String::new()], ..Rights::default() } }
    }

    pub(crate) fn has(&self, right: Right, subject: &str) -> bool {
        let Rights { read, write, admin } = &self.rights;
        let mut granted = [read, write, admin].into_iter().skip(right as usize).flatten();
        // Every context starts with a colon, so only a prefix that does too, or none at all, reaches into one.
        granted.any(|prefix| subject.starts_with(prefix))
    }

    pub(crate) fn reads(&self, subject: &str) -> bool {
        self.has(Right::Read, subject)
    }

    pub(crate) fn needs(&self, right: Right, subject: &str) -> Result<()> {
        if self.has(right, subject) {
            return Ok(());
        }
        let right = ["read", "write", "admin"][right as usize];
        let scope = if subject.is_empty() { "the whole registry".into() } else { format!("'{subject}'") };
        Err(ApiError::new(40301, format!("User '{}' lacks the {right} right on {scope}.", self.name)))
    }
}
