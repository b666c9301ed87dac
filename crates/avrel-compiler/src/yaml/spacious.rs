//! Writes a tree as the all-block YAML 1.2 that avro-preprocessor writes, with its comments.

use std::fmt::Write;

use avrel_schema::json::{Json, Value};

use super::parse::plain_value;
use super::write::double_quoted;
use crate::format::{Comments, container, python_float};

/// Text is folded to stay within this many columns.
const WIDTH: usize = 80;

/// How far YAML is indented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct YamlIndent {
    /// A nested mapping.
    pub mapping: usize,
    /// The content of a list's items.
    pub sequence: usize,
    /// Their dashes.
    pub offset: usize,
}

impl YamlIndent {
    pub(crate) fn write(self, json: &Json, comments: Comments) -> String {
        let indent =
            YamlIndent { mapping: self.mapping.max(1), sequence: self.sequence.max(self.offset + 2), ..self };
        let mut writer = Writer { indent, comments, out: String::new() };
        let attached = writer.comments.take(None, json);
        writer.comment_lines(&attached.before, 0);
        if !writer.block(json, 0, true) {
            writer.scalar(json, 2);
        }
        let last = [attached.beside, std::mem::take(&mut writer.comments.last)].concat();
        writer.comment_lines(&last, 0);
        writer.out.trim_start_matches('\n').to_owned() + "\n"
    }
}

struct Writer<'c> {
    indent: YamlIndent,
    comments: Comments<'c>,
    out: String,
}

impl Writer<'_> {
    /// Writes a list or mapping that has entries. Without `starts_line`, the first one follows a dash.
    fn block(&mut self, json: &Json, column: usize, mut starts_line: bool) -> bool {
        let YamlIndent { mapping, sequence, offset } = self.indent;
        let entries: Vec<_> = container(json).into_iter().flat_map(|(_, entries)| entries).collect();
        for &(member, value) in &entries {
            let key = member.map(|member| member.key.as_str());
            let (attached, start) =
                (self.comments.take(member, value), if key.is_some() { column } else { column + offset });
            self.comment_lines(&attached.before, start);
            if starts_line || !attached.before.is_empty() {
                self.out.push('\n');
            }
            starts_line = true;
            self.pad_to(start);
            let is_block = match key {
                Some(key) => {
                    _ = write!(self.out, "{}:", string(key));
                    self.block(
                        value,
                        if value.as_array().is_some() { column } else { column + mapping },
                        true,
                    )
                }
                None => {
                    self.out.push('-');
                    self.block(value, column + sequence, false)
                }
            };
            if !is_block && value.value != Value::Null {
                self.out.push(' ');
                self.pad_to(if key.is_some() { 0 } else { column + sequence });
                self.scalar(value, column + if key.is_some() { mapping } else { sequence });
            }
            attached.beside.iter().for_each(|comment| _ = write!(self.out, " {comment}"));
        }
        !entries.is_empty()
    }

    fn scalar(&mut self, json: &Json, indent: usize) {
        let text = match &json.value {
            Value::String(text) => string(text),
            Value::Float(number) => python_float(*number),
            _ => json.to_string(),
        };
        // A line break reads back as one space, so only a single space between words may become one.
        let mut words = text.split(' ');
        let mut previous = words.next().unwrap_or_default();
        self.out.push_str(previous);
        for word in words {
            let may_fold = !previous.is_empty() && word.starts_with(char::is_alphanumeric);
            self.out.push(' ');
            if may_fold && self.column() + word.chars().count() > WIDTH {
                self.out.pop();
                _ = write!(self.out, "\n{:indent$}", "");
            }
            self.out.push_str(word);
            previous = word;
        }
    }

    fn comment_lines(&mut self, comments: &[&str], column: usize) {
        for comment in comments {
            _ = write!(self.out, "\n{:1$}{comment}", "", if comment.is_empty() { 0 } else { column });
        }
    }

    fn column(&self) -> usize {
        self.out.rsplit('\n').next().unwrap_or_default().chars().count()
    }

    fn pad_to(&mut self, column: usize) {
        self.out.extend(std::iter::repeat_n(' ', column.saturating_sub(self.column())));
    }
}

fn string(text: &str) -> String {
    let is_indicator =
        |first| text.strip_prefix(first).is_some_and(|rest: &str| rest.is_empty() || rest.starts_with(' '));
    let is_date = text.len() >= 10
        && text
            .bytes()
            .zip(*b"0000-00-00")
            .all(|(it, shape)| if shape == b'-' { it == shape } else { it.is_ascii_digit() });
    let is_plain = plain_value(text).is_none()
        && !is_date
        && !text.starts_with(|first| " #,[]{}&*!|>'\"%@`".contains(first))
        && !['-', '?', ':'].into_iter().any(is_indicator)
        && !["---", "..."].iter().any(|marker| text.starts_with(marker))
        && !["<<", "="].contains(&text)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #");
    let quoted = double_quoted(text);
    let needs_escape = quoted.len() > text.len() + 2 + text.matches(['"', '\\']).count();
    match is_plain {
        true if !needs_escape => text.to_owned(),
        false if !needs_escape && !text.contains('\'') => format!("'{text}'"),
        _ => quoted,
    }
}
