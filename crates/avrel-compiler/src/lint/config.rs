//! Which rules apply where, and how much they count.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use avrel_schema::diagnostic::closest;
use avrel_schema::{Code, Diagnostic, Severity};
use serde::{Deserialize, Deserializer};

use super::{Group, RULES, Rule};
use crate::Catalog;
use crate::tree::File;

/// How much a rule's findings count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Not at all.
    Off,
    /// They are shown.
    #[serde(alias = "warning")]
    Warn,
    /// They fail the run.
    Error,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["off", "warn", "error"][*self as usize])
    }
}

impl FromStr for Level {
    type Err = String;

    fn from_str(text: &str) -> Result<Level, String> {
        Level::deserialize(serde::de::value::StrDeserializer::<serde::de::value::Error>::new(text))
            .map_err(|_| format!("there is no level `{text}`; they are off, warn and error"))
    }
}

/// The id of a rule, of a group, or of a code whose warnings are meant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Id(&'static str);

impl FromStr for Id {
    type Err = String;

    fn from_str(id: &str) -> Result<Id, String> {
        let known = || {
            RULES
                .iter()
                .map(|rule| rule.id)
                .chain(Group::ALL.map(Group::id))
                .chain(Code::ALL.iter().map(|code| code.id()))
        };
        known().find(|&it| it == id).map(Id).ok_or_else(|| match closest(id, known()) {
            Some(meant) => format!("there is no rule `{id}`; did you mean `{meant}`?"),
            None => format!("there is no rule `{id}`; `avrel check --explain` lists them"),
        })
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Id, D::Error> {
        String::deserialize(input)?.parse().map_err(serde::de::Error::custom)
    }
}

type Levels = BTreeMap<Id, Level>;

/// The `[lint]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LintConfig {
    baseline: Option<PathBuf>,
    rules: Levels,
    /// Sorted, so a folder comes before what is in it.
    paths: BTreeMap<PathBuf, Levels>,
    #[serde(skip)]
    overrides: Levels,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(skip)]
    only_errors: bool,
}

impl LintConfig {
    pub(crate) fn anchor(&mut self, folder: &Path) {
        let real = |path: PathBuf| std::fs::canonicalize(folder.join(&path)).unwrap_or(path);
        self.paths =
            std::mem::take(&mut self.paths).into_iter().map(|(path, levels)| (real(path), levels)).collect();
        self.folder = folder.to_owned();
    }

    /// Sets the level of a rule or group everywhere.
    pub fn set(&mut self, id: &str, level: Level) -> Result<(), String> {
        self.overrides.insert(id.parse()?, level);
        Ok(())
    }

    /// Leaves out the rules that could not fail a run.
    #[doc(hidden)]
    pub fn only_errors(self) -> LintConfig {
        LintConfig { only_errors: true, ..self }
    }

    /// Where the [`Baseline`](super::Baseline) is kept.
    #[doc(hidden)]
    pub fn baseline_path(&self) -> PathBuf {
        self.folder.join(self.baseline.as_deref().unwrap_or(Path::new("avrel-baseline.txt")))
    }

    pub(crate) fn may_apply(&self, rule: &Rule, catalog: &Catalog) -> bool {
        if rule.id == "message-reused" && !catalog.conventions.topics {
            return false;
        }
        let least = if self.only_errors { Level::Error } else { Level::Warn };
        let places = self.paths.keys().map(PathBuf::as_path).chain([Path::new("")]);
        places.into_iter().any(|path| self.level(rule.id, Some(rule), path) >= least)
    }

    /// The nearest path decides. Within one table, a rule's own level beats its group's.
    fn level(&self, id: &'static str, rule: Option<&Rule>, file: &Path) -> Level {
        let by_path =
            self.paths.iter().rev().filter(|(path, _)| file.starts_with(path)).map(|(_, levels)| levels);
        let stated =
            |levels: &Levels| levels.get(&Id(id)).or_else(|| levels.get(&Id(rule?.group.id()))).copied();
        let mut tables = [&self.overrides].into_iter().chain(by_path).chain([&self.rules]);
        tables.find_map(stated).unwrap_or(rule.map_or(Level::Warn, |rule| rule.level))
    }

    /// Gives each warning its level, and drops those that are off. A path that cannot apply gets one too.
    pub(crate) fn graded(&self, mut found: Vec<Diagnostic>, files: &[File]) -> Vec<Diagnostic> {
        found.extend(self.paths.keys().filter(|path| !self.folder.join(path).exists()).map(|path| {
            Diagnostic::warning(Code::Config, format!("`{}` in [lint.paths] does not exist", path.display()))
                .help("name a file or folder from the one that holds avrel.toml, without wildcards")
        }));
        found.retain_mut(|it| {
            let file = it
                .labels
                .first()
                .map_or(Path::new(""), |label| &files[label.span.source.index()].unit.file.real);
            let level = self.level(it.code.id(), Rule::find(it.code.id()), file);
            it.severity = if level == Level::Error { Severity::Error } else { Severity::Warning };
            level != Level::Off
        });
        found
    }
}
