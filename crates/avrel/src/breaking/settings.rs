//! The `[breaking]` table of `avrel.toml`, checked and ready to use.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use avrel_codegen::Language;
use avrel_compiler::Config;
use avrel_evolution::Options;
use avrel_schema::plan::Level;
use avrel_schema::{Code, Diagnostic, Report};

fn mistake(message: String) -> Report {
    Diagnostic::error(Code::Config, format!("in [breaking] of {}: {message}", Config::FILE_NAME)).into()
}

fn parsed<T: FromStr<Err = String>>(text: &String) -> Result<T, Report> {
    text.parse().map_err(|advice| mistake(format!("there is no `{text}`; {advice}")))
}

/// Which level applies to what. The default is `BACKWARD` for everything.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    default: Level,
    subjects: BTreeMap<String, Level>,
    /// Real paths, so a folder comes before what is in it.
    paths: BTreeMap<PathBuf, Level>,
}

impl From<Level> for Levels {
    fn from(default: Level) -> Levels {
        Levels { default, ..Levels::default() }
    }
}

impl Levels {
    /// With no level of its own, a project has the one that it publishes under.
    pub fn of(config: &Config) -> Result<Levels, Report> {
        let table = &config.breaking;
        let default =
            table.level.as_ref().or(config.registry.compatibility.as_ref()).map(parsed).transpose()?;
        let mut levels = Levels::from(default.unwrap_or(Level::Backward));
        for (subject, level) in &table.subjects {
            levels.subjects.insert(subject.clone(), parsed(level)?);
        }
        for (path, level) in &table.paths {
            let real = config.folder.join(path).canonicalize();
            let real = real.map_err(|error| mistake(format!("cannot find {}: {error}", path.display())))?;
            levels.paths.insert(real, parsed(level)?);
        }
        Ok(levels)
    }

    /// Whether anything must be checked against every earlier version.
    pub fn has_transitive(&self) -> bool {
        [&self.default]
            .into_iter()
            .chain(self.subjects.values())
            .chain(self.paths.values())
            .any(|it| it.is_transitive())
    }

    /// The subjects that have a level of their own.
    pub fn subjects(&self) -> impl Iterator<Item = &String> {
        self.subjects.keys()
    }

    /// A type under several subjects must satisfy them all.
    pub fn level(&self, subjects: &[String], file: Option<&Path>) -> Level {
        let by_path =
            self.paths.iter().rev().find(|(path, _)| file.is_some_and(|file| file.starts_with(path)));
        let otherwise = by_path.map_or(self.default, |(_, level)| *level);
        let each = subjects.iter().map(|subject| self.subjects.get(subject).copied().unwrap_or(otherwise));
        each.reduce(both).unwrap_or(otherwise)
    }
}

fn both(a: Level, b: Level) -> Level {
    let covers = |level: &Level, other: Level| {
        other.directions().iter().all(|it| level.directions().contains(it))
            && level.is_transitive() >= other.is_transitive()
    };
    [a, b]
        .into_iter()
        .chain(Level::ALL)
        .find(|level| covers(level, a) && covers(level, b))
        .unwrap_or(Level::FullTransitive)
}

/// The grades, languages and accepted findings of a project.
pub fn options(config: &Config) -> Result<Options, Report> {
    let (mut options, table) = (Options::default(), &config.breaking);
    if let Some(grades) = &table.grades {
        options.grades = grades.iter().map(parsed).collect::<Result<_, _>>()?;
    }
    let language = |name: &String| {
        let found = Language::all().into_iter().find(|language| language.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            mistake(format!("there is no `{name}`; the languages are rust, java, python, typescript"))
        })
    };
    if let Some(languages) = &table.languages {
        options.languages = languages.iter().map(language).collect::<Result<_, _>>()?;
    }
    if let Some(bare) = table.accept.iter().find(|accepted| accepted.reason.trim().is_empty()) {
        return Err(mistake(format!("`{}` is accepted with no reason", bare.id)));
    }
    options.accepted = table.accept.iter().map(|it| (it.id.clone(), it.reason.clone())).collect();
    Ok(options)
}
