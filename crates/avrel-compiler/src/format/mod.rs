//! Lays sources out in one style. Comments and the spelling of values are kept, and the result is checked against the original.

mod comments;
mod json;

use std::path::{Path, PathBuf};

use avrel_schema::link::Body;
use avrel_schema::source::{Source, SourceId, Sources, Span};
use avrel_schema::{Code, Diagnostic, Report};
pub(crate) use comments::{Comments, slash_comments};
pub(crate) use json::{JsonLayout, container, python_float};

use crate::discover::file_error;
use crate::load::{self, Pending, map_all};
use crate::syntax::{Parsed, Syntax};
use crate::{idl, tree, yaml};

/// New text for a source.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// The file, as it was named.
    pub path: PathBuf,
    /// What it should hold.
    pub text: String,
}

/// Formats one source. The extension of `name` says which syntax it is in.
///
/// ```
/// let text = avrel_compiler::format_text("a.avdl", "record A{int  a ; // why\n}")?;
/// assert_eq!(text, "record A {\n  int a; // why\n}\n");
/// # Ok::<(), avrel_schema::Report>(())
/// ```
pub fn format_text(name: impl AsRef<Path>, text: &str) -> Result<String, Report> {
    let (mut sources, name) = (Sources::default(), name.as_ref());
    let id = sources.add(Source::new(name.display().to_string(), text));
    format(Syntax::of(name), text, id).map_err(|mistakes| Report::new(sources, mistakes))
}

pub(crate) fn files(mut inputs: Vec<Pending>, mut diagnostics: Vec<Diagnostic>) -> (Vec<Rewrite>, Report) {
    inputs.dedup_by(|a, b| a.file.real == b.file.real);
    let outcomes = map_all(inputs.into_iter().enumerate().collect(), |(at, Pending { file, text })| {
        let (text, outcome) = match text
            .map_or_else(|| crate::Files::read(&crate::Disk, &file.path), Ok)
            .and_then(load::within_limit)
        {
            Ok(text) => {
                let outcome = format(Syntax::of(&file.path), &text, SourceId::new(at));
                (text, outcome)
            }
            Err(error) => (String::new(), Err(vec![file_error("read", &file.path, &error)])),
        };
        (file.path, text, outcome)
    });
    let (mut sources, mut rewrites) = (Sources::default(), Vec::new());
    for (path, old, outcome) in outcomes {
        let name = path.display().to_string();
        match outcome {
            Ok(text) => rewrites.extend((text != old).then_some(Rewrite { path, text })),
            Err(mistakes) => diagnostics.extend(mistakes),
        }
        sources.add(Source::new(name, old));
    }
    (rewrites, Report::new(sources, diagnostics))
}

fn format(syntax: Syntax, original: &str, id: SourceId) -> Result<String, Vec<Diagnostic>> {
    let text = original.trim_start_matches('\u{feff}');
    let parsed = syntax.parse(text, id);
    if parsed.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(parsed.diagnostics);
    }
    let laid_out = match (syntax, tree::roots(&parsed.document).first()) {
        (Syntax::Yaml, _) => yaml::lay_out(&text.replace("\r\n", "\n")),
        (Syntax::Json | Syntax::Json5, Some((_, json))) => {
            JsonLayout::source(text).write_with(json, Comments::of(text, syntax, json, id)) + "\n"
        }
        _ => idl::lay_out(&text.replace("\r\n", "\n")),
    };
    let formatted = saved_like(original, &laid_out);
    let body = formatted.trim_start_matches('\u{feff}');
    if meaning(&syntax.parse(body, id)) != meaning(&parsed) {
        let mistake = Diagnostic::error(
            Code::Syntax,
            "this file cannot be formatted without changing its meaning, so it stays as it is",
        );
        return Err(vec![mistake.at(Span::new(id, 0..0))]);
    }
    Ok(formatted)
}

/// Gives a text the byte order mark and line ends of another.
pub(crate) fn saved_like(original: &str, text: &str) -> String {
    let mark = if original.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let has_crlf = original.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
    let text = text.replace("\r\n", "\n");
    mark.to_owned() + &if has_crlf { text.replace('\n', "\r\n") } else { text }
}

/// All that a source says, in its order.
fn meaning(parsed: &Parsed) -> Vec<String> {
    let mut parts: Vec<String> =
        tree::roots(&parsed.document).iter().map(|(_, json)| json.to_string()).collect();
    if let Body::Types { namespace, main, .. } = &parsed.document.body {
        parts.extend(main.iter().map(|main| main.to_string()).chain([namespace.clone()]));
    }
    parts.extend(parsed.imports.iter().map(|import| import.path.clone()));
    parts.extend(parsed.diagnostics.iter().map(|it| it.message.clone()));
    parts
}
