//! Writes JSON text, spelling strings and numbers as Avro for Java does.

use std::fmt::{NumBuffer, Write};

use super::{Json, Value};

/// Builds JSON text piece by piece. The caller keeps the calls balanced.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Writer {
    out: String,
    is_pretty: bool,
    depth: usize,
    /// The depth of the outermost open array that is kept on one line.
    one_line_from: Option<usize>,
    has_items: bool,
    after_key: bool,
}

impl Writer {
    /// No white space at all.
    pub fn compact() -> Self {
        Self::default()
    }

    /// Indented by two spaces, with a final line break.
    pub fn pretty() -> Self {
        Self { is_pretty: true, ..Self::default() }
    }

    /// The text.
    pub fn finish(mut self) -> String {
        if self.is_pretty {
            self.out.push('\n');
        }
        self.out
    }

    /// Writes `{`.
    pub fn begin_object(&mut self) {
        self.open('{');
    }

    /// Writes `}`.
    pub fn end_object(&mut self) {
        self.close('}');
    }

    /// Writes `[`.
    pub fn begin_array(&mut self) {
        self.open('[');
    }

    /// Writes `[`, and keeps the items on its line.
    pub fn begin_short_array(&mut self) {
        self.open('[');
        self.one_line_from.get_or_insert(self.depth);
    }

    /// Writes `]`.
    pub fn end_array(&mut self) {
        self.close(']');
    }

    /// Writes a key; its value must follow.
    pub fn key(&mut self, key: &str) -> &mut Self {
        self.string(key);
        self.out.push_str(if self.is_pretty { ": " } else { ":" });
        self.after_key = true;
        self
    }

    /// Writes a string.
    pub fn string(&mut self, text: &str) {
        self.separate();
        self.out.push('"');
        let is_special = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        // A fold with no early exit is vectorized, and most text needs no escape.
        if text.bytes().fold(false, |any, byte| any | is_special(byte)) {
            text.chars().for_each(|character| self.escape(character));
        } else {
            self.out.push_str(text);
        }
        self.out.push('"');
    }

    /// Writes an array of strings, on one line if it is short.
    pub fn strings<S: AsRef<str>>(&mut self, items: impl IntoIterator<Item = S> + Clone) {
        let width: usize = items.clone().into_iter().map(|item| item.as_ref().len() + 4).sum();
        if width <= 80 {
            self.begin_short_array()
        } else {
            self.begin_array()
        }
        items.into_iter().for_each(|item| self.string(item.as_ref()));
        self.end_array();
    }

    /// Writes an integer.
    pub fn integer(&mut self, number: i64) {
        self.raw(number.format_into(&mut NumBuffer::new()));
    }

    /// Writes `true` or `false`.
    pub fn boolean(&mut self, value: bool) {
        self.raw(if value { "true" } else { "false" });
    }

    /// Writes a whole tree.
    pub fn json(&mut self, json: &Json) {
        match &json.value {
            Value::Null => self.raw("null"),
            Value::Boolean(value) => self.boolean(*value),
            Value::Integer(number) => self.integer(*number),
            Value::BigInteger(digits) => self.raw(digits),
            Value::Float(number) => self.raw(&java_double(*number)),
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                self.begin_array();
                items.iter().for_each(|item| self.json(item));
                self.end_array();
            }
            Value::Object(object) => {
                self.begin_object();
                object.iter().for_each(|member| self.key(&member.key).json(&member.value));
                self.end_object();
            }
        }
    }

    fn escape(&mut self, character: char) {
        match character {
            '"' | '\\' => self.out.extend(['\\', character]),
            '\n' => self.out.push_str("\\n"),
            '\r' => self.out.push_str("\\r"),
            '\t' => self.out.push_str("\\t"),
            '\u{8}' => self.out.push_str("\\b"),
            '\u{c}' => self.out.push_str("\\f"),
            ..' ' => _ = write!(self.out, "\\u{:04X}", u32::from(character)),
            _ => self.out.push(character),
        }
    }

    /// Writes a value that is JSON text already.
    pub fn raw(&mut self, text: &str) {
        self.separate();
        self.out.push_str(text);
    }

    fn open(&mut self, bracket: char) {
        self.separate();
        self.out.push(bracket);
        self.depth += 1;
        self.has_items = false;
    }

    fn close(&mut self, bracket: char) {
        self.depth -= 1;
        if self.has_items && self.one_line_from.is_none() {
            self.break_line();
        }
        self.one_line_from.take_if(|depth| *depth > self.depth);
        self.out.push(bracket);
        self.has_items = true;
    }

    fn separate(&mut self) {
        if std::mem::take(&mut self.after_key) {
            return;
        }
        if self.has_items {
            self.out.push_str(if self.is_pretty && self.one_line_from.is_some() { ", " } else { "," });
        }
        if self.depth > 0 && self.one_line_from.is_none() {
            self.break_line();
        }
        self.has_items = true;
    }

    fn break_line(&mut self) {
        const SPACES: &str = "                                                                ";
        if self.is_pretty {
            self.out.push('\n');
            let mut missing = 2 * self.depth;
            while missing > 0 {
                let run = missing.min(SPACES.len());
                self.out.push_str(&SPACES[..run]);
                missing -= run;
            }
        }
    }
}

/// Java's `Double.toString`. Registry ids hash the printed schema, so the spelling matters.
fn java_double(number: f64) -> String {
    if number == 0.0 || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let text = format!("{number:E}");
    if text.contains('.') { text } else { text.replace('E', ".0E") }
}
