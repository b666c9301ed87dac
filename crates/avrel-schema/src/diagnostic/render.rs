//! Prints a report for a terminal, for a program, or for GitHub's workflow log.

use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Patch, Renderer, Snippet};

use super::{Diagnostic, Label, Report, Severity};
use crate::json::Writer;
use crate::source::{Source, Span};

/// Past this many bytes an excerpt shows only the text near its span, so that minified files stay cheap.
const LONGEST_EXCERPT: usize = 2_000;

impl Report {
    /// Messages with source excerpts, as rustc prints them.
    pub fn to_text(&self, colour: bool) -> String {
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        self.diagnostics.iter().map(|diagnostic| renderer.render(&self.groups(diagnostic)) + "\n\n").collect()
    }

    /// `{"errors", "warnings", "diagnostics": [...]}`.
    pub fn to_json(&self) -> String {
        let mut out = Writer::pretty();
        out.begin_object();
        out.key("errors").integer(self.count(Severity::Error) as i64);
        out.key("warnings").integer(self.count(Severity::Warning) as i64);
        out.key("diagnostics").begin_array();
        for diagnostic in &self.diagnostics {
            self.write_json(diagnostic, &mut out);
        }
        out.end_array();
        out.end_object();
        out.finish()
    }

    /// One workflow command a line, which GitHub shows on the pull request.
    pub fn to_github(&self) -> String {
        let mut out = String::new();
        for diagnostic in &self.diagnostics {
            let mut properties = Vec::new();
            if let Some(label) = diagnostic.labels.first() {
                let source = self.sources.get(label.span.source);
                let start = source.position(label.span.range().start);
                properties.push(("file", source.name().to_owned()));
                properties.push(("line", start.line.to_string()));
                properties.push(("col", start.column.to_string()));
            }
            properties.push(("title", diagnostic.code.id().to_owned()));
            let mut message = diagnostic.message.clone();
            for label in diagnostic.labels.iter().skip(1) {
                _ = write!(message, "\n{}: {}", self.place(label.span), label.text);
            }
            diagnostic.notes.iter().for_each(|note| _ = write!(message, "\n{note}"));
            if let Some(help) = &diagnostic.help {
                _ = write!(message, "\nhelp: {help}");
            }
            out += &github_command(diagnostic.severity, &properties, &message);
        }
        out
    }

    /// The errors on one line with no excerpts, for a log or the answer to a request.
    pub fn to_line(&self) -> String {
        let describe = |mistake: &Diagnostic| {
            let place = mistake.labels.first().map(|label| format!(" at {}", self.place(label.span)));
            let help = mistake.help.as_ref().map(|help| format!(" ({help})"));
            format!("{}{}{}", mistake.message, place.unwrap_or_default(), help.unwrap_or_default())
        };
        self.diagnostics
            .iter()
            .filter(|it| it.is_error())
            .take(10)
            .map(describe)
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// `file:line:column`.
    #[doc(hidden)]
    pub fn place(&self, span: Span) -> String {
        let source = self.sources.get(span.source);
        let start = source.position(span.range().start);
        format!("{}:{}:{}", source.name(), start.line, start.column)
    }

    fn write_json(&self, diagnostic: &Diagnostic, out: &mut Writer) {
        out.begin_object();
        out.key("severity").string(diagnostic.severity.as_str());
        out.key("code").string(diagnostic.code.id());
        out.key("message").string(&diagnostic.message);
        if let Some((main, related)) = diagnostic.labels.split_first() {
            self.write_place(main.span, out);
            out.key("related").begin_array();
            for label in related {
                out.begin_object();
                out.key("message").string(&label.text);
                self.write_place(label.span, out);
                out.end_object();
            }
            out.end_array();
        }
        if let Some(help) = &diagnostic.help {
            out.key("help").string(help);
        }
        if let Some(edit) = &diagnostic.edit {
            out.key("edit").begin_object();
            out.key("text").string(&edit.text);
            self.write_place(edit.span, out);
            out.end_object();
        }
        out.end_object();
    }

    fn write_place(&self, span: Span, out: &mut Writer) {
        let source = self.sources.get(span.source);
        let (start, end) = (source.position(span.range().start), source.position(span.range().end));
        out.key("file").string(source.name());
        out.key("line").integer(start.line as i64);
        out.key("column").integer(start.column as i64);
        out.key("end_line").integer(end.line as i64);
        out.key("end_column").integer(end.column as i64);
    }

    fn groups<'a>(&'a self, diagnostic: &'a Diagnostic) -> Vec<Group<'a>> {
        let level = if diagnostic.is_error() { Level::ERROR } else { Level::WARNING };
        let mut main = Group::with_title(level.primary_title(&diagnostic.message).id(diagnostic.code.id()));
        let mut kind = AnnotationKind::Primary;
        for labels in diagnostic.labels.chunk_by(|a, b| self.share_excerpt(a.span, b.span)) {
            main = self.with_excerpt(main, labels, kind);
            kind = AnnotationKind::Context;
        }
        // Unlike titles, messages reach the terminal as they are.
        let printable = |text: &String| text.replace(char::is_control, " ");
        main =
            main.elements(diagnostic.notes.iter().map(|note| Level::NOTE.no_name().message(printable(note))));
        let Some(help) = &diagnostic.help else { return vec![main] };
        if let Some(edit) = &diagnostic.edit {
            let excerpt = Excerpt::new(self.sources.get(edit.span.source), edit.span.range());
            if !excerpt.is_cut {
                let patch = Patch::new(excerpt.relative(edit.span), &edit.text);
                let snippet = excerpt.snippet().path(excerpt.source.name()).patch(patch);
                return vec![main, Level::HELP.primary_title(help).element(snippet)];
            }
        }
        vec![main.element(Level::HELP.message(printable(help)))]
    }

    fn share_excerpt(&self, a: Span, b: Span) -> bool {
        let range = a.min(b).to(a.max(b)).range();
        a.source == b.source && !Excerpt::new(self.sources.get(a.source), range).is_cut
    }

    fn with_excerpt<'a>(&'a self, group: Group<'a>, labels: &'a [Label], first: AnnotationKind) -> Group<'a> {
        let source = self.sources.get(labels[0].span.source);
        let start = labels.iter().map(|label| label.span.range().start).min().unwrap_or(0);
        let end = labels.iter().map(|label| label.span.range().end).max().unwrap_or(0);
        let excerpt = Excerpt::new(source, start..end);
        let kinds = std::iter::once(first).chain(std::iter::repeat(AnnotationKind::Context));
        let snippet = excerpt.snippet().annotations(labels.iter().zip(kinds).map(|(label, kind)| {
            let text = Some(label.text.as_str()).filter(|text| !text.is_empty());
            kind.span(excerpt.relative(label.span)).label(text)
        }));
        if excerpt.is_cut {
            let start = source.position(start);
            let origin = Origin::path(source.name()).line(start.line).char_column(start.column);
            group.element(origin).element(snippet)
        } else {
            group.element(snippet.path(source.name()))
        }
    }
}

/// Formats one of GitHub's workflow commands, escaped so that no text can start another.
#[doc(hidden)]
pub fn github_command(severity: Severity, properties: &[(&str, String)], message: &str) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let properties: Vec<String> = properties
        .iter()
        .map(|(key, value)| {
            (key, (*key == "file").then(|| in_workspace(value)).flatten().unwrap_or(value.clone()))
        })
        .map(|(key, value)| format!("{key}={}", escape(&value).replace(':', "%3A").replace(',', "%2C")))
        .collect();
    format!("::{} {}::{}\n", severity.as_str(), properties.join(","), escape(message))
}

/// GitHub takes a file's path from the top of the repository, whichever folder a step runs in.
fn in_workspace(file: &str) -> Option<String> {
    let top = std::fs::canonicalize(std::env::var_os("GITHUB_WORKSPACE")?).ok()?;
    Some(std::fs::canonicalize(file).ok()?.strip_prefix(top).ok()?.to_str()?.replace('\\', "/"))
}

struct Excerpt<'a> {
    source: &'a Source,
    shown: Range<usize>,
    is_cut: bool,
}

impl<'a> Excerpt<'a> {
    fn new(source: &'a Source, range: Range<usize>) -> Self {
        let lines = source.lines_around(range.clone());
        if lines.len() <= LONGEST_EXCERPT {
            return Self { source, shown: lines, is_cut: false };
        }
        let start = source.text().floor_char_boundary(range.start.saturating_sub(40).max(lines.start));
        let end = source.text().floor_char_boundary((range.start + 60).min(lines.end));
        Self { source, shown: start..end, is_cut: true }
    }

    fn snippet<T: Clone>(&self) -> Snippet<'a, T> {
        Snippet::source(&self.source.text()[self.shown.clone()])
            .line_start(self.source.position(self.shown.start).line)
    }

    fn relative(&self, span: Span) -> Range<usize> {
        let inside = |offset: usize| {
            self.source.text().ceil_char_boundary(offset).clamp(self.shown.start, self.shown.end)
                - self.shown.start
        };
        inside(span.range().start)..inside(span.range().end)
    }
}
