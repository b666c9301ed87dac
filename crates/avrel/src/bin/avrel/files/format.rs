//! The formats of files, by their extensions.

use std::path::Path;

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::is_gzip;
use crate::failure::{Failure, Outcome};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileFormat {
    /// An Avro container file
    Avro,
    /// One JSON value a line
    Jsonl,
    /// Written as one JSON array; read as that, or as values one after another
    Json,
    /// A Parquet file
    Parquet,
    /// An Arrow IPC file
    Arrow,
    /// CSV
    Csv,
}

impl FileFormat {
    pub const READABLE: &[&str] = &["avro", "jsonl", "json", "parquet", "arrow"];

    /// Parses a flag that takes only some formats.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = FileFormat> {
        PossibleValuesParser::new(names).try_map(|name| FileFormat::from_str(&name, true))
    }

    pub fn is_json(self) -> bool {
        matches!(self, FileFormat::Json | FileFormat::Jsonl)
    }

    /// That of an input, which may be compressed.
    pub fn of(path: &Path) -> Option<FileFormat> {
        FileFormat::of_output(&if is_gzip(path) { path.with_extension("") } else { path.into() })
    }

    pub fn of_output(path: &Path) -> Option<FileFormat> {
        match path.extension()?.to_str()? {
            extension if extension.eq_ignore_ascii_case("ndjson") => Some(FileFormat::Jsonl),
            extension => FileFormat::from_str(extension, true).ok(),
        }
    }

    /// The format that `flag` or else the extension gives. Standard input and output have `default`.
    pub fn choose(
        given: Option<FileFormat>,
        path: &Path,
        default: FileFormat,
        flag: &str,
    ) -> Outcome<FileFormat> {
        given.or(FileFormat::of_output(path)).or((path == "-").then_some(default)).ok_or_else(|| {
            Failure::Usage(format!(
                "cannot tell the format of {} from its extension; name it with {flag}",
                path.display()
            ))
        })
    }
}
