//! The flags that say which tables there are, and where they go.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel::tables::{AesGcm, Decryptor, Dialect, FileFormat, Layout, Mapping, Mode, Target};
use clap::ValueEnum;

use crate::failure::{Failure, Outcome, note};
use crate::files::read_text;

pub fn read_mapping(path: &Path) -> Outcome<Mapping> {
    let text = read_text(path)?;
    Ok(Mapping::parse(&path.display().to_string(), &text)?)
}

pub fn show_warnings(layout: &Layout) {
    layout.warnings().iter().for_each(|warning| note(&format!("warning: {warning}")));
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ModeArg {
    /// Add every row
    Append,
    /// Keep the last row of each key, with its children
    Merge,
}

impl From<ModeArg> for Mode {
    fn from(mode: ModeArg) -> Mode {
        if let ModeArg::Merge = mode { Mode::Merge } else { Mode::Append }
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum DialectArg {
    #[default]
    Postgres,
    Sqlite,
}

impl From<DialectArg> for Dialect {
    fn from(dialect: DialectArg) -> Dialect {
        if let DialectArg::Sqlite = dialect { Dialect::Sqlite } else { Dialect::Postgres }
    }
}

#[derive(clap::Args)]
pub struct TargetArgs {
    /// A folder, a .sqlite file or a postgres:// URL
    #[arg(short, long, value_name = "TARGET")]
    output: Option<String>,
    /// The format of a folder's files [default: parquet]
    #[arg(long, alias = "format", value_name = "FORMAT", value_parser = ["parquet", "csv"])]
    to: Option<String>,
    /// Write CSV cells as they are, even if a spreadsheet would run them
    #[arg(long)]
    raw_csv: bool,
    /// Take a database's tables as they are, after altering them as `avrel diff --sql` says
    #[arg(long)]
    pub migrated: bool,
}

fn names_a_file(path: &str) -> bool {
    !Path::new(path).exists()
        && [".duckdb", ".jsonl", ".json", ".avro", ".csv", ".parquet"]
            .iter()
            .any(|it| path.to_lowercase().ends_with(it))
}

impl TargetArgs {
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().map(Path::new)
    }

    pub fn dialect(&self) -> Dialect {
        let extension =
            |path: &str| Path::new(path).extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match self.output.as_deref() {
            Some(url) if avrel::tables::is_postgres_url(url) => Dialect::Postgres,
            Some(path) if ["sqlite", "sqlite3", "db"].contains(&extension(path).as_str()) => Dialect::Sqlite,
            _ => Dialect::Files,
        }
    }

    pub fn open(&self) -> Outcome<Target<'static>> {
        let usage = |message: &str| Err(Failure::Usage(message.into()));
        let Some(output) = self.output.as_deref() else { return usage("name the target with -o") };
        Ok(match (self.dialect(), self.to.as_deref(), self.raw_csv) {
            (Dialect::Files, ..) if self.migrated => return usage("--migrated is for a database"),
            (Dialect::Files, ..) if output.contains("://") || output == "-" || names_a_file(output) => {
                return usage("a target is a folder, a .sqlite file or a postgres:// URL");
            }
            (Dialect::Files, None | Some("parquet"), false) => Target::folder(output, FileFormat::Parquet),
            (Dialect::Files, None | Some("csv"), is_raw) => {
                Target::folder(output, if is_raw { FileFormat::RawCsv } else { FileFormat::Csv })
            }
            (Dialect::Sqlite, None, false) => Target::sqlite(output),
            (Dialect::Postgres, None, false) => Target::postgres(output)?,
            _ => return usage("--to is for a folder, and --raw-csv for one of CSV"),
        })
    }
}

#[derive(clap::Args)]
pub struct KeyArgs {
    /// A file of AES-256 keys, each a line NAME=BASE64 [also: AVREL_KEY_<NAME> in the environment]
    #[arg(long, value_name = "FILE")]
    keys: Option<PathBuf>,
    /// Load an encrypted field that has no key as it is
    #[arg(long)]
    pub keep_ciphertext: bool,
}

impl KeyArgs {
    pub fn decryptors(&self, layout: &Layout) -> Outcome<HashMap<String, Arc<dyn Decryptor>>> {
        let text = self.keys.as_deref().map(read_text).transpose()?.unwrap_or_default();
        let in_file = |name: &str| {
            text.trim_start_matches('\u{feff}')
                .lines()
                .filter_map(|line| line.split_once('='))
                .find(|it| it.0.trim() == name)
                .map(|it| it.1.to_owned())
        };
        let decryptor = |name: &String| {
            let variable = format!(
                "AVREL_KEY_{}",
                name.to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")
            );
            match in_file(name).or_else(|| std::env::var(&variable).ok()).map(|key| AesGcm::new(&key)) {
                Some(Ok(cipher)) => Some(Ok((name.clone(), Arc::new(cipher) as _))),
                Some(Err(error)) => {
                    Some(Err(Failure::Message(format!("the key `{name}` is not valid: {error}"))))
                }
                None if self.keep_ciphertext => None,
                None => Some(Err(Failure::Message(format!(
                    "there is no key `{name}`; set {variable}, or give --keys or --keep-ciphertext"
                )))),
            }
        };
        layout.decryptor_names().iter().filter_map(decryptor).collect()
    }
}
