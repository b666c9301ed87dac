//! One finding.

use std::collections::BTreeSet;

use avrel_schema::plan::Direction;
use sha2::Digest;

use crate::{Location, Proof, Rule};

/// One change, with all that it reaches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind and grade.
    pub rule: &'static Rule,
    /// The full name of a type, and perhaps of a field after it.
    pub place: String,
    /// What is wrong.
    pub message: String,
    /// The smallest change to the new version that solves it.
    pub fix: Option<String>,
    /// Who fails to read, for a rule on reading.
    pub direction: Option<Direction>,
    /// The label of the newest version that it was found against.
    pub against: String,
    /// The place in that version.
    pub old: Option<Location>,
    /// The place in the new one.
    pub new: Option<Location>,
    /// The messages that hold the place.
    pub messages: BTreeSet<String>,
    /// Their topics.
    pub topics: BTreeSet<String>,
    /// For data that cannot be decoded: a record that shows it, or why there is none.
    pub proof: Option<Result<Proof, String>>,
    /// The reason for which the project accepts it.
    pub accepted: Option<String>,
    /// What the place has become, which the message may not say.
    pub(crate) shape: String,
}

impl Finding {
    /// Names it in a list of accepted ones. It outlasts other edits, but another change to the same place gets another.
    pub fn id(&self) -> String {
        let digest = sha2::Sha256::digest([self.message.as_str(), &self.shape].concat());
        format!("{}/{}/{:02x}{:02x}{:02x}", self.rule.id, self.place, digest[0], digest[1], digest[2])
    }

    /// Whether it should stop the change.
    pub fn fails(&self) -> bool {
        self.rule.grade.is_some() && self.accepted.is_none()
    }
}
