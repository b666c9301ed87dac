//! Which syntax a file is in, and the one entry to all the parsers.

use std::path::Path;

use avrel_schema::Diagnostic;
use avrel_schema::json::{self, Dialect, Json};
use avrel_schema::link::{Body, Document};
use avrel_schema::source::SourceId;

use crate::idl::{self, Import};
use crate::yaml;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Json,
    Json5,
    Yaml,
    Idl,
}

/// The endings that folders are searched for.
/// How the names of source files end.
#[doc(hidden)]
pub const SOURCE_ENDINGS: [&str; 7] =
    [".avsc", ".avpr", ".avdl", ".exavsc", ".yexavsc", ".avsc.yaml", ".avsc.yml"];

/// The file name without its ending, if that is a source's. Case is ignored.
pub(crate) fn source_stem(file_name: &str) -> Option<&str> {
    SOURCE_ENDINGS.iter().find_map(|ending| {
        let (stem, end) = file_name.split_at_checked(file_name.len().checked_sub(ending.len())?)?;
        end.eq_ignore_ascii_case(ending).then_some(stem)
    })
}

/// Whether a name has one of the endings that folders are searched for.
#[doc(hidden)]
pub fn is_source_file(name: &str) -> bool {
    source_stem(name).is_some()
}

impl Syntax {
    /// A file that is named directly may have any extension; an unknown one means JSON.
    pub(crate) fn of(path: &Path) -> Syntax {
        match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "avdl" => Syntax::Idl,
            "exavsc" | "json5" => Syntax::Json5,
            "yexavsc" | "yaml" | "yml" => Syntax::Yaml,
            _ => Syntax::Json,
        }
    }

    pub(crate) fn parse(self, text: &str, source: SourceId) -> Parsed {
        let mut diagnostics = Vec::new();
        let tree = match self {
            Syntax::Json => json::parse(text, Dialect::Json, source, &mut diagnostics),
            Syntax::Json5 => json::parse(text, Dialect::Json5, source, &mut diagnostics),
            Syntax::Yaml => yaml::parse(text, source, &mut diagnostics),
            Syntax::Idl => {
                let (document, imports) = idl::parse(text, source, &mut diagnostics);
                return Parsed { document, imports, diagnostics };
            }
        };
        let mut document = tree.map_or(Document::broken(source), |json| Document::new(body(json)));
        document.null_is_type = self == Syntax::Yaml;
        Parsed { document, imports: Vec::new(), diagnostics }
    }
}

pub(crate) struct Parsed {
    pub document: Document,
    pub imports: Vec<Import>,
    pub diagnostics: Vec<Diagnostic>,
}

fn body(json: Json) -> Body {
    let is_protocol =
        json.get("type").is_none() && ["protocol", "messages"].iter().any(|key| json.get(key).is_some());
    if is_protocol { Body::Protocol(json) } else { Body::Schema(json) }
}
