//! Formats IDL token by token. A statement gets a line of its own; within one, the author's line breaks stay.

use std::ops::Range;

use avrel_schema::idl_doc_text;
use avrel_schema::source::SourceId;

use super::lex::{self, Kind};
use crate::format::slash_comments;

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    /// The body of a protocol or record.
    Statements,
    Symbols,
    Branches,
    /// Parentheses, angle brackets and those of JSON.
    Tight,
}

#[derive(Default)]
struct Layout<'t> {
    text: &'t str,
    /// Each with the indent of the line that opened it.
    open: Vec<(Bracket, usize)>,
    /// The last two tokens, newest first.
    previous: [&'t str; 2],
    /// The end of the last token or comment.
    at: usize,
    indent: usize,
    must_break: bool,
    after_comment: bool,
    out: String,
}

pub(crate) fn lay_out(text: &str) -> String {
    let mut layout = Layout { text, ..Layout::default() };
    let tokens = lex::tokens(text, SourceId::default(), &mut Vec::new());
    for (at, token) in tokens.iter().enumerate() {
        let range = token.span.range();
        slash_comments(text, layout.at..range.start).into_iter().for_each(|comment| layout.comment(comment));
        if token.kind != Kind::End {
            layout.token(range, &text[tokens[at + 1].span.range()]);
        }
    }
    let ignored = tokens.last().map_or("", |end| &text[end.span.range().start..]);
    let end = if layout.out.is_empty() { "" } else { "\n" };
    layout.out + end + ignored
}

impl<'t> Layout<'t> {
    fn token(&mut self, range: Range<usize>, next: &str) {
        let (word, previous) = (&self.text[range.clone()], self.previous[0]);
        let closed = if matches!(word, "}" | ")" | "]" | ">") { self.open.pop() } else { None };
        let inner = closed.or(self.open.last().copied()).map(|(bracket, _)| bracket);
        let opened = match word {
            "{" => Some(self.brace()),
            "(" | "[" | "<" => Some(Bracket::Tight),
            _ => None,
        };
        let is_empty = previous == "{" && word == "}" && !self.after_comment;
        let hugs = is_empty
            || matches!(word, ";" | "," | "?")
            || opened.is_some_and(|it| it != Bracket::Tight)
            || previous == "@";
        let breaks = self.breaks_before(range.start);
        let must_break =
            !is_empty && (self.must_break || closed.is_some_and(|it| it.0 == Bracket::Statements));
        if must_break || (breaks > 0 && (!hugs || self.after_comment)) {
            let goes_on = matches!(inner, None | Some(Bracket::Statements))
                && (matches!(previous, "=" | ",")
                    || word == "="
                    || (previous == ")" && matches!(word, "throws" | "oneway")));
            let indent = closed.map_or(self.inner_indent() + usize::from(goes_on), |(_, indent)| indent);
            self.break_line(indent, breaks > 1 && closed.is_none());
        } else {
            let is_padded = inner != Some(Bracket::Tight);
            let has_space = match (previous, word) {
                _ if self.after_comment => !matches!(word, ";" | ","),
                ("", _)
                | ("{", "}")
                | ("@" | "(" | "[" | "<", _)
                | (_, ";" | "," | ")" | "]" | ">" | "?" | ":" | "(" | "<") => false,
                ("{", _) | (_, "}") => is_padded,
                _ => true,
            };
            self.out.extend(has_space.then_some(' '));
        }
        self.out.push_str(word);
        // A bracket that follows a continued line is indented from its statement.
        let indent = if opened == Some(Bracket::Statements) { self.inner_indent() } else { self.indent };
        self.open.extend(opened.map(|bracket| (bracket, indent)));
        let ends_body = closed
            .is_some_and(|(it, _)| it == Bracket::Statements || (it == Bracket::Symbols && next != "="));
        self.must_break = word == ";" || ends_body || opened == Some(Bracket::Statements);
        (self.previous, self.at, self.after_comment) = ([word, previous], range.end, false);
    }

    fn brace(&self) -> Bracket {
        match self.previous {
            ["=" | ":" | "(" | "[" | ",", _] => Bracket::Tight,
            [_, "enum"] => Bracket::Symbols,
            [_, "record" | "error" | "protocol"] => Bracket::Statements,
            _ => Bracket::Branches,
        }
    }

    fn comment(&mut self, range: Range<usize>) {
        let (comment, breaks) = (&self.text[range.clone()], self.breaks_before(range.start));
        let is_doc = comment.starts_with("/**") && comment.len() > 4;
        if breaks > 0 || self.out.is_empty() || (is_doc && self.must_break) {
            self.break_line(self.inner_indent(), breaks > 1);
            self.must_break = false;
            let before = &self.text[self.text[..range.start].rfind('\n').map_or(0, |at| at + 1)..range.start];
            let moved = moved(comment, before, &"  ".repeat(self.indent));
            // The indent of a doc's lines can be a part of its text.
            let inside = |comment: &str| idl_doc_text(&comment[3..comment.len() - 2]);
            self.out.push_str(if !is_doc || inside(&moved) == inside(comment) { &moved } else { comment });
        } else {
            self.out.push(' ');
            self.out.push_str(comment);
        }
        (self.at, self.after_comment) = (range.end, true);
    }

    fn breaks_before(&self, start: usize) -> usize {
        let gap = &self.text[self.at..start];
        gap.matches('\n').count().max(gap.matches('\r').count())
    }

    fn inner_indent(&self) -> usize {
        self.open.last().map_or(0, |(_, indent)| indent + 1)
    }

    fn break_line(&mut self, indent: usize, has_blank: bool) {
        if !self.out.is_empty() {
            let follows_opening = !self.after_comment && matches!(self.previous[0], "{" | "(" | "[");
            self.out.push_str(if has_blank && !follows_opening { "\n\n" } else { "\n" });
        }
        self.indent = indent;
        self.out.push_str(&"  ".repeat(indent));
    }
}

/// Gives the later lines of a comment the indent that its first line got.
fn moved(comment: &str, old: &str, new: &str) -> String {
    let mut lines = comment.split('\n');
    let first = lines.next().unwrap_or_default().to_owned();
    let later = lines.map(|line| {
        if line.trim().is_empty() {
            Some(line.to_owned())
        } else {
            Some(format!("{new}{}", line.strip_prefix(old)?))
        }
    });
    std::iter::once(Some(first))
        .chain(later)
        .collect::<Option<Vec<_>>>()
        .map_or(comment.to_owned(), |lines| lines.join("\n"))
}
