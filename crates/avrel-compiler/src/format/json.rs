//! Writes a tree as JSON in a chosen layout, with its comments.

use std::fmt::Write;

use avrel_schema::json::{Json, Member, Value};
use avrel_schema::source::Span;

use super::Comments;

/// How wide a line may be, for a value that could be split to stay on it.
const WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct JsonLayout<'t> {
    /// With none, everything is on one line.
    indent: Option<usize>,
    trailing_commas: bool,
    /// The text whose spelling of keys and values is kept. With it, short values stay on one line.
    source: Option<&'t str>,
}

impl<'t> JsonLayout<'t> {
    /// The style of `avrel fmt`, for a tree that was parsed from `text`.
    pub(crate) fn source(text: &'t str) -> Self {
        JsonLayout { indent: Some(2), trailing_commas: false, source: Some(text) }
    }

    /// What Python's `json.dumps` writes, and so avro-preprocessor.
    pub(crate) fn python(indent: Option<usize>, trailing_commas: bool) -> Self {
        JsonLayout { indent, trailing_commas, source: None }
    }

    pub(crate) fn write(self, json: &Json) -> String {
        self.write_with(json, Comments::default())
    }

    pub(crate) fn write_with(self, json: &Json, comments: Comments) -> String {
        let indent = self.indent.unwrap_or_default();
        let mut writer = Writer { layout: self, indent, comments, out: String::new(), line_start: 0 };
        let attached = writer.comments.take(None, json);
        attached.before.iter().for_each(|comment| _ = writeln!(writer.out, "{comment}"));
        match self.indent {
            None if attached.inside.is_empty() && !writer.comments.are_within(json) => {
                _ = self.one_line(json, usize::MAX, &mut writer.out)
            }
            _ => writer.split(json, &attached.inside, 0),
        }
        attached.beside.iter().for_each(|comment| _ = write!(writer.out, " {comment}"));
        writer.comments.last.iter().for_each(|comment| _ = write!(writer.out, "\n{comment}"));
        writer.out
    }

    /// Gives up once `out` is longer than `limit` bytes.
    fn one_line(self, json: &Json, limit: usize, out: &mut String) -> Option<()> {
        let Some((brackets, entries)) = container(json) else {
            self.scalar(json, out);
            return (out.len() <= limit).then_some(());
        };
        out.push(brackets[0]);
        for (at, (member, value)) in entries.enumerate() {
            out.push_str(if at == 0 { "" } else { ", " });
            self.key(member, out);
            self.one_line(value, limit, out)?;
        }
        out.push(brackets[1]);
        Some(())
    }

    fn key(self, member: Option<&Member>, out: &mut String) {
        if let Some(member) = member {
            self.string(&member.key, member.key_span, out);
            out.push_str(": ");
        }
    }

    fn scalar(self, json: &Json, out: &mut String) {
        match (&json.value, self.source) {
            (Value::String(text), _) => self.string(text, json.span, out),
            (_, Some(source)) => out.push_str(&source[json.span.range()]),
            (Value::Float(number), _) => out.push_str(&python_float(*number)),
            _ => _ = write!(out, "{json}"),
        }
    }

    fn string(self, text: &str, span: Span, out: &mut String) {
        if let Some(source) = self.source {
            return out.push_str(&source[span.range()]);
        }
        out.push('"');
        let mut rest = text;
        while let Some(at) =
            rest.bytes().position(|byte| !(b' '..=b'~').contains(&byte) || byte == b'"' || byte == b'\\')
        {
            out.push_str(&rest[..at]);
            let mut characters = rest[at..].chars();
            match characters.next().unwrap_or_default() {
                special @ ('"' | '\\') => out.extend(['\\', special]),
                special @ ('\n' | '\r' | '\t') => out.extend(special.escape_default()),
                '\u{8}' => out.push_str("\\b"),
                '\u{c}' => out.push_str("\\f"),
                other => {
                    other.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(out, "\\u{unit:04x}"))
                }
            }
            rest = characters.as_str();
        }
        out.push_str(rest);
        out.push('"');
    }
}

/// Python's `repr`, which differs from Rust's only in the exponent.
pub(crate) fn python_float(number: f64) -> String {
    let text = format!("{number:?}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

type Entry<'j> = (Option<&'j Member>, &'j Json);

pub(crate) fn container(json: &Json) -> Option<([char; 2], impl Iterator<Item = Entry<'_>> + Clone)> {
    let (brackets, items, members): (_, &[Json], &[Member]) = match &json.value {
        Value::Array(items) => (['[', ']'], items, &[]),
        Value::Object(object) => (['{', '}'], &[], &object.0),
        _ => return None,
    };
    Some((
        brackets,
        items.iter().map(|item| (None, item)).chain(members.iter().map(|it| (Some(it), &it.value))),
    ))
}

/// A record's fields are easier to read and to diff with a line each.
fn has_fields(json: &Json) -> bool {
    container(json).is_some_and(|(_, mut entries)| {
        entries.any(|(member, value)| is_field_list(member, value) || has_fields(value))
    })
}

fn is_field_list(member: Option<&Member>, value: &Json) -> bool {
    member.is_some_and(|member| member.key == "fields")
        && value.as_array().is_some_and(|items| !items.is_empty())
}

struct Writer<'t, 'c> {
    layout: JsonLayout<'t>,
    indent: usize,
    comments: Comments<'c>,
    out: String,
    line_start: usize,
}

impl Writer<'_, '_> {
    /// Writes a container with a line for each entry.
    fn split(&mut self, json: &Json, inside: &[&str], depth: usize) {
        let Some((brackets, entries)) = container(json) else {
            return self.layout.scalar(json, &mut self.out);
        };
        let count = entries.clone().count();
        self.out.push(brackets[0]);
        for (at, (member, value)) in entries.enumerate() {
            let attached = self.comments.take(member, value);
            self.comment_lines(&attached.before, depth + 1);
            self.break_line(depth + 1);
            self.layout.key(member, &mut self.out);
            if !attached.inside.is_empty() || is_field_list(member, value) || !self.fits(value) {
                self.split(value, &attached.inside, depth + 1);
            }
            self.out.extend((at + 1 < count || self.layout.trailing_commas).then_some(','));
            attached.beside.iter().for_each(|comment| _ = write!(self.out, " {comment}"));
        }
        self.comment_lines(inside, depth + 1);
        if count > 0 || !inside.is_empty() {
            self.break_line(depth);
        }
        self.out.push(brackets[1]);
    }

    /// Writes the value if it can stay on the line, with room for a comma.
    fn fits(&mut self, json: &Json) -> bool {
        let start = self.out.len();
        let fits = self.layout.source.is_some()
            && self.layout.one_line(json, self.line_start + 4 * WIDTH, &mut self.out).is_some()
            && self.out[self.line_start..].chars().count() < WIDTH
            && !has_fields(json)
            && !self.comments.are_within(json);
        if !fits {
            self.out.truncate(start);
        }
        fits
    }

    fn comment_lines(&mut self, comments: &[&str], depth: usize) {
        for comment in comments {
            self.break_line(if comment.is_empty() { 0 } else { depth });
            let (first, later) = comment.split_once('\n').unwrap_or((comment, ""));
            // A column of stars moves with its first line. Other lines may be laid out by hand.
            if later.lines().all(|line| line.trim_start().starts_with('*')) {
                self.out.push_str(first.trim_end());
                for line in later.lines() {
                    self.break_line(depth);
                    self.out.extend([" ", line.trim_start()]);
                }
            } else {
                self.out.push_str(comment);
            }
        }
    }

    fn break_line(&mut self, depth: usize) {
        const SPACES: &str = "                                ";
        self.out.push('\n');
        self.line_start = self.out.len();
        let width = depth * self.indent;
        (0..width / SPACES.len()).for_each(|_| self.out.push_str(SPACES));
        self.out.push_str(&SPACES[..width % SPACES.len()]);
    }
}
