//! Soft and permanent deletion.

use super::{Session, Which};
use crate::access::Right;
use crate::change::Change;
use crate::errors::{ApiError, Result, no_subject, no_version};

impl Session<'_> {
    /// Returns the numbers of the versions that went.
    pub(crate) fn delete_subject(
        self,
        subject: &str,
        is_permanent: bool,
        changes: &mut Vec<Change>,
    ) -> Result<Vec<i32>> {
        self.may_delete(subject)?;
        let live: Vec<i32> = self.state.live(subject).map(|version| version.number).collect();
        let numbers = match (is_permanent, live.is_empty()) {
            (false, false) => live,
            (true, true) => self.state.versions(subject).iter().map(|version| version.number).collect(),
            (false, true) => {
                return Err(ApiError::new(
                    40404,
                    format!("Subject '{subject}' was soft deleted. Set permanent=true to delete permanently"),
                ));
            }
            (true, false) => {
                return Err(ApiError::new(
                    40405,
                    format!("Subject '{subject}' was not deleted first before being permanently deleted"),
                ));
            }
        };
        self.delete(subject, numbers.clone(), is_permanent, changes).map(|()| numbers)
    }

    pub(crate) fn delete_version(
        self,
        subject: &str,
        which: Which,
        is_permanent: bool,
        changes: &mut Vec<Change>,
    ) -> Result<i32> {
        self.may_delete(subject)?;
        let version = match which {
            Which::Latest => self.state.live(subject).next_back().ok_or_else(|| no_subject(subject))?,
            Which::Number(number) => self.state.version(subject, number).ok_or_else(|| no_version(number))?,
        };
        let named = format!("Subject '{subject}' Version {}", version.number);
        match (is_permanent, version.is_deleted) {
            (false, true) => Err(ApiError::new(
                40406,
                format!("{named} was soft deleted. Set permanent=true to delete permanently"),
            )),
            (true, false) => Err(ApiError::new(
                40407,
                format!("{named} was not deleted first before being permanently deleted"),
            )),
            _ => self.delete(subject, vec![version.number], is_permanent, changes).map(|()| version.number),
        }
    }

    fn may_delete(self, subject: &str) -> Result<()> {
        self.actor.needs(Right::Admin, subject)?;
        self.writable_mode(subject)?;
        if self.state.versions(subject).is_empty() { Err(no_subject(subject)) } else { Ok(()) }
    }

    fn delete(
        self,
        subject: &str,
        versions: Vec<i32>,
        is_permanent: bool,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let goes = |number| versions.binary_search(&number).is_ok();
        let mut referrers = self.state.referrers(subject, goes).into_iter();
        if referrers.any(|(other, version)| {
            (is_permanent || !version.is_deleted) && !(other == subject && goes(version.number))
        }) {
            return Err(ApiError::new(
                42206,
                format!("One or more references exist to a version of '{subject}'"),
            ));
        }
        let (is_last, subject) =
            (is_permanent && versions.len() == self.state.versions(subject).len(), subject.to_owned());
        let scope = subject.clone();
        changes.push(if is_permanent {
            Change::PermanentDelete { subject, versions }
        } else {
            Change::SoftDelete { subject, versions }
        });
        if is_last {
            changes.extend(
                self.state
                    .configs
                    .contains_key(&scope)
                    .then(|| Change::Config { scope: scope.clone(), config: None }),
            );
            changes
                .extend(self.state.modes.contains_key(&scope).then_some(Change::Mode { scope, mode: None }));
        }
        Ok(())
    }
}
