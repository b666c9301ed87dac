//! Mistakes in sources: what is wrong, where, and how to fix it.

mod code;
mod render;

use std::fmt;
use std::sync::Arc;

pub use code::Code;
pub use render::github_command;

use crate::source::{Sources, Span};

/// Whether a diagnostic stops the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The result is valid, but perhaps not what was meant.
    Warning,
    /// There is no result.
    Error,
}

impl Severity {
    /// `error` or `warning`.
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

/// A place that a diagnostic points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The place.
    pub span: Span,
    /// What to notice there; may be empty.
    pub text: String,
}

/// A replacement of source text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// What to replace; empty for an insertion.
    pub span: Span,
    /// The new text.
    pub text: String,
}

/// One mistake.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Error or warning.
    pub severity: Severity,
    /// The kind of mistake.
    pub code: Code,
    /// One sentence that says what is wrong.
    pub message: String,
    /// The main place first. Empty when there is no text to point at, as for a missing file.
    pub labels: Vec<Label>,
    /// Further facts, a line each.
    pub notes: Vec<String>,
    /// How to fix it.
    pub help: Option<String>,
    /// The fix that `help` describes, where one edit does it.
    pub edit: Option<Box<Edit>>,
}

impl Diagnostic {
    /// Marks it as the last syntax error that is shown for its file.
    #[doc(hidden)]
    pub fn given_up(mut self) -> Self {
        let limit = crate::limits::MAX_SYNTAX_ERRORS;
        self.notes.push(format!("a file is given up after {limit} syntax errors, so there may be more"));
        self
    }

    /// An error with no place yet.
    #[doc(hidden)]
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self {
            severity: Severity::Error,
            code,
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            edit: None,
        }
    }

    /// A warning with no place yet.
    #[doc(hidden)]
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// Adds a place.
    #[doc(hidden)]
    pub fn at(self, span: Span) -> Self {
        self.label(span, "")
    }

    /// Adds a place with a remark.
    #[doc(hidden)]
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push(Label { span, text: text.into() });
        self
    }

    /// Says how to fix it.
    #[doc(hidden)]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Says how to fix it, and gives the edit.
    #[doc(hidden)]
    pub fn fix(mut self, help: impl Into<String>, span: Span, text: impl Into<String>) -> Self {
        self.edit = Some(Box::new(Edit { span, text: text.into() }));
        self.help(help)
    }

    /// Whether this stops the job.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Diagnostics in source order, with the texts that they point into.
///
/// `Display` and `Debug` both print the excerpts, so `?` in `main` and `unwrap` show a readable message.
#[derive(Clone, Default)]
pub struct Report {
    sources: Arc<Sources>,
    diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Sorts the diagnostics by place and drops repeats.
    pub fn new(sources: impl Into<Arc<Sources>>, mut diagnostics: Vec<Diagnostic>) -> Self {
        diagnostics.sort_by_key(|diagnostic| diagnostic.labels.first().map(|label| label.span));
        diagnostics.dedup();
        Self { sources: sources.into(), diagnostics }
    }

    /// The errors and warnings.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The texts that the spans refer to.
    pub fn sources(&self) -> &Arc<Sources> {
        &self.sources
    }

    /// How many diagnostics have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

impl From<Diagnostic> for Report {
    /// For a diagnostic with no place.
    fn from(mut diagnostic: Diagnostic) -> Self {
        diagnostic.labels.clear();
        diagnostic.edit = None;
        Self::new(Sources::default(), vec![diagnostic])
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_text(false).trim_end())
    }
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Report {}

/// The candidate that `word` is most likely a misspelling of, if any is close. Case is ignored.
#[doc(hidden)]
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing costs the product of the lengths, and nobody mistypes a name this long.
    if word.len() > 200 {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = (word.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed && distance < word.len())
        .min()
        .map(|(_, candidate)| candidate)
}

/// Shortens users' text for use inside a message.
#[doc(hidden)]
pub fn abridge(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}
