//! Compatibility levels: which pairs of versions must be able to read each other.

use std::fmt;
use std::str::FromStr;

use super::{Plan, Problem};
use crate::Schema;

/// What a new version of a schema must keep true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Level {
    /// It reads the data of the latest version.
    #[default]
    Backward,
    /// It reads the data of every version.
    BackwardTransitive,
    /// The latest version reads its data.
    Forward,
    /// Every version reads its data.
    ForwardTransitive,
    /// Both, with the latest version.
    Full,
    /// Both, with every version.
    FullTransitive,
    /// Nothing.
    None,
}

/// Who reads whose data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// The new version reads the old one's.
    Backward,
    /// The old version reads the new one's.
    Forward,
}

/// A pair of versions that breaks a level.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    /// The position of the old version in the history.
    pub earlier: usize,
    /// Who fails to read.
    pub direction: Direction,
    /// Why; never empty.
    pub problems: Vec<Problem>,
}

impl Level {
    /// Every level.
    pub const ALL: [Level; 7] = [
        Level::Backward,
        Level::BackwardTransitive,
        Level::Forward,
        Level::ForwardTransitive,
        Level::Full,
        Level::FullTransitive,
        Level::None,
    ];

    /// The name in capitals, as registries spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Level::Backward => "BACKWARD",
            Level::BackwardTransitive => "BACKWARD_TRANSITIVE",
            Level::Forward => "FORWARD",
            Level::ForwardTransitive => "FORWARD_TRANSITIVE",
            Level::Full => "FULL",
            Level::FullTransitive => "FULL_TRANSITIVE",
            Level::None => "NONE",
        }
    }

    /// Whether every earlier version counts, rather than only the latest.
    pub fn is_transitive(self) -> bool {
        matches!(self, Level::BackwardTransitive | Level::ForwardTransitive | Level::FullTransitive)
    }

    /// The directions that must work.
    pub fn directions(self) -> &'static [Direction] {
        match self {
            Level::Backward | Level::BackwardTransitive => &[Direction::Backward],
            Level::Forward | Level::ForwardTransitive => &[Direction::Forward],
            Level::Full | Level::FullTransitive => &[Direction::Backward, Direction::Forward],
            Level::None => &[],
        }
    }

    /// Checks `new` against a history that is oldest first. Violations come newest first.
    pub fn check(self, new: &Schema, history: &[Schema]) -> Vec<Violation> {
        let versions =
            history.iter().enumerate().rev().take(if self.is_transitive() { usize::MAX } else { 1 });
        let pairs = versions.flat_map(|(earlier, old)| {
            self.directions().iter().map(move |&direction| (earlier, old, direction))
        });
        pairs
            .map(|(earlier, old, direction)| Violation {
                earlier,
                direction,
                problems: direction.plan(new, old).problems(),
            })
            .filter(|violation| !violation.problems.is_empty())
            .collect()
    }
}

impl Direction {
    /// The plan by which one of the two versions reads the other's data.
    pub fn plan(self, new: &Schema, old: &Schema) -> Plan {
        match self {
            Direction::Backward => Plan::new(old, new),
            Direction::Forward => Plan::new(new, old),
        }
    }
}

impl FromStr for Level {
    type Err = String;

    /// Takes any case, and `-` for `_`.
    fn from_str(text: &str) -> Result<Level, String> {
        let level =
            Level::ALL.into_iter().find(|level| level.as_str().eq_ignore_ascii_case(&text.replace('-', "_")));
        level.ok_or_else(|| format!("the levels are {}", Level::ALL.map(Level::as_str).join(", ")))
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
