//! `avrel.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use avrel_schema::source::{Source, Sources, Span};
use avrel_schema::{Code, Diagnostic, Report};
use serde::{Deserialize, Deserializer};

use crate::discover::file_error;
use crate::files::{Disk, FileKind, Files};
use crate::load::tidy;
use crate::{Conventions, lint::LintConfig};

/// A project's settings. In the file, paths are relative to its folder; here they are ready to use.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct Config {
    /// The files and folders to build. The default is the folder of `avrel.toml`.
    #[serde(default = "this_folder")]
    pub sources: Vec<PathBuf>,
    /// Folders that supply types and imports without being built.
    #[serde(default)]
    pub include: Vec<PathBuf>,
    /// Files and folders to leave out.
    #[serde(default)]
    pub exclude: Vec<PathBuf>,
    /// Where `avrel build` writes.
    pub output: Option<PathBuf>,
    /// How the project is published.
    #[serde(default)]
    pub registry: RegistryConfig,
    /// The types that each Kafka topic carries.
    #[serde(default)]
    pub topics: BTreeMap<String, Topic>,
    /// Subjects that are named outright, each with the full name of a type or the path of a schema's file.
    #[serde(default)]
    pub subjects: BTreeMap<String, String>,
    /// What is added to the schemas, and derived from them.
    #[serde(default)]
    pub conventions: Conventions,
    /// Which lint rules apply where.
    #[serde(default)]
    pub lint: LintConfig,
    /// Which changes `avrel breaking` stops.
    #[serde(default)]
    pub breaking: BreakingConfig,
    /// The folder that holds the file.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The `[registry]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RegistryConfig {
    /// The registry to use when no other is named.
    pub url: Option<String>,
    /// How subjects are named: `topic`, `record` or `topic-record`.
    pub strategy: Option<String>,
    /// Whether shared types get subjects of their own, which the others refer to.
    #[serde(default)]
    pub references: bool,
    /// A level that every schema must pass, besides its subject's own.
    pub compatibility: Option<String>,
}

/// The `[breaking]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BreakingConfig {
    /// The level of all that has no other.
    pub level: Option<String>,
    /// Levels by file or folder. The nearest path decides.
    pub paths: BTreeMap<PathBuf, String>,
    /// Levels by subject, which come before those by path.
    pub subjects: BTreeMap<String, String>,
    /// The grades that fail.
    pub grades: Option<Vec<String>>,
    /// The languages that the grade `code` is about.
    pub languages: Option<Vec<String>>,
    /// The breaks that are meant.
    pub accept: Vec<Accepted>,
}

/// One `[[breaking.accept]]` table.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Accepted {
    /// The finding's id.
    pub id: String,
    /// Why it is accepted.
    pub reason: String,
}

/// One `[topics.NAME]` table.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Topic {
    /// The full name of the type of the keys, if they are Avro.
    pub key: Option<String>,
    /// The full names of the types of the values.
    #[serde(deserialize_with = "one_or_many")]
    pub value: Vec<String>,
}

fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected the full name of a type, or a list of them")]
    enum Names {
        One(String),
        Many(Vec<String>),
    }
    Names::deserialize(input).map(|names| match names {
        Names::One(name) => vec![name],
        Names::Many(names) => names,
    })
}

fn this_folder() -> Vec<PathBuf> {
    vec![".".into()]
}

impl Config {
    /// The name of the file.
    pub const FILE_NAME: &str = "avrel.toml";

    /// Loads the `avrel.toml` in `folder`, or the nearest one above it.
    pub fn find(folder: &Path) -> Result<Option<Config>, Report> {
        Self::find_in(&Disk, folder)
    }

    /// Like [`find`](Self::find), in any tree of files.
    #[doc(hidden)]
    pub fn find_in(files: &dyn Files, folder: &Path) -> Result<Option<Config>, Report> {
        let Ok(real) = files.real_path(folder) else { return Ok(None) };
        let Some((steps, home)) = real
            .ancestors()
            .enumerate()
            .find(|(_, it)| files.kind_at(&it.join(Self::FILE_NAME)) == Some(FileKind::File))
        else {
            return Ok(None);
        };
        // Messages show paths as the user wrote them, unless a link makes that lead elsewhere.
        let short = tidy(&folder.join("../".repeat(steps)));
        let leads_home = files.real_path(&short).is_ok_and(|it| it == home);
        Self::load_from(files, &if leads_home { &short } else { home }.join(Self::FILE_NAME)).map(Some)
    }

    /// Loads one file.
    pub fn load(path: &Path) -> Result<Config, Report> {
        Self::load_from(&Disk, path)
    }

    fn load_from(files: &dyn Files, path: &Path) -> Result<Config, Report> {
        let text = files
            .real_path(path)
            .and_then(|real| files.read(&real))
            .map_err(|error| file_error("read", path, &error))?;
        let mut sources = Sources::default();
        let id = sources.add(Source::new(path.display().to_string(), text));
        let mut config: Config = match toml::from_str(sources.get(id).text()) {
            Ok(config) => config,
            Err(error) => {
                let span = Span::new(id, error.span().unwrap_or_default());
                return Err(Report::new(
                    sources,
                    vec![Diagnostic::error(Code::Config, error.message()).at(span)],
                ));
            }
        };
        config.folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let lists = config.sources.iter_mut().chain(&mut config.include).chain(&mut config.exclude);
        for path in lists.chain(&mut config.output) {
            let joined: PathBuf = config.folder.join(&path).components().collect();
            *path = joined;
        }
        config.lint.anchor(&config.folder);
        Ok(config)
    }
}
