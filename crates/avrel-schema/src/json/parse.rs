//! Parses JSON and JSON5, going on after the slips that people make by hand.

use super::{Escapes, Json, Member, Object, Value, parse_string};
use crate::diagnostic::abridge;
use crate::limits::{MAX_SCHEMA_NESTING, MAX_SOURCE_BYTES, MAX_SYNTAX_ERRORS};
use crate::source::{SourceId, Span};
use crate::{Code, Diagnostic};

/// Which JSON a text is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Dialect {
    /// RFC 8259, with the comments that Java allows before and inside a schema.
    Json,
    /// JSON5.
    Json5,
}

/// Parses one value. There may be a tree as well as errors; with `None` there is always an error.
#[doc(hidden)]
pub fn parse(
    text: &str,
    dialect: Dialect,
    source: SourceId,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Json> {
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!("the text is longer than {} MiB", MAX_SOURCE_BYTES >> 20);
        diagnostics.push(Diagnostic::error(Code::Limit, message).at(Span::new(source, 0..0)));
        return None;
    }
    let give_up_at = diagnostics.len() + MAX_SYNTAX_ERRORS;
    let mut parser =
        Parser { text, at: 0, is_json5: dialect == Dialect::Json5, source, diagnostics, give_up_at };
    let json = parser.value(0)?;
    parser.end()?;
    Some(json)
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    is_json5: bool,
    source: SourceId,
    diagnostics: &'a mut Vec<Diagnostic>,
    give_up_at: usize,
}

fn syntax(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::Syntax, message)
}

impl<'a> Parser<'a> {
    fn end(&mut self) -> Option<()> {
        let tail = self.text[self.at..].trim_start();
        if self.skip_space()?.is_some() {
            let mistake = syntax("there is more text after the end of the schema").at(self.here());
            self.diagnostics
                .push(mistake.help("check the brackets; several types go in a list: `[{...}, {...}]`"));
        } else if !tail.is_empty() && !self.is_json5 {
            let start = self.text.len() - tail.len();
            let mistake = syntax("Java refuses a comment after the end of the schema");
            let span = Span::new(self.source, start..start + 2);
            self.diagnostics.push(mistake.at(span).help("move the comment above the schema, or inside it"));
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<Json> {
        let next = self.skip_space()?;
        let start = self.at;
        let value = match next {
            Some(b'{' | b'[') if depth == MAX_SCHEMA_NESTING => return self.too_deep(),
            Some(b'{') => self.object(depth + 1)?,
            Some(b'[') => self.array(depth + 1)?,
            Some(b'"' | b'\'') => Value::String(self.string()?),
            _ => self.scalar()?,
        };
        Some(value.at(self.since(start)))
    }

    fn array(&mut self, depth: usize) -> Option<Value> {
        let (open, mut items) = (self.here(), Vec::new());
        self.at += 1;
        while self.has_item(open, b']', items.is_empty())? {
            items.push(self.value(depth)?);
        }
        Some(Value::Array(items))
    }

    fn object(&mut self, depth: usize) -> Option<Value> {
        let (open, mut members) = (self.here(), Vec::new());
        self.at += 1;
        while self.has_item(open, b'}', members.is_empty())? {
            let (key, key_span) = self.key()?;
            members.push(Member { key, key_span, value: self.value(depth)? });
        }
        Some(Value::Object(Object::from_members(members, self.diagnostics)))
    }

    /// Moves past a comma or the closing bracket, and says whether another item follows.
    fn has_item(&mut self, open: Span, close: u8, is_first: bool) -> Option<bool> {
        if self.diagnostics.len() >= self.give_up_at {
            let last = self.diagnostics.pop()?;
            self.diagnostics.push(last.given_up());
            return None;
        }
        let previous_end = self.since(self.at);
        let mut next = self.skip_space()?;
        let comma = (next == Some(b',') && !is_first).then(|| self.here());
        if comma.is_some() {
            self.at += 1;
            next = self.skip_space()?;
        }
        match next {
            Some(byte) if byte == close => {
                if let Some(comma) = comma.filter(|_| !self.is_json5) {
                    let mistake = syntax("JSON allows no comma after the last item").at(comma);
                    self.diagnostics.push(mistake.fix("remove it", comma, ""));
                }
                self.at += 1;
                Some(false)
            }
            None | Some(b']' | b'}' | b':') => {
                let close = char::from(close);
                let mistake = syntax(format!("expected `{close}`, found {}", self.found())).at(self.here());
                self.fail(mistake.label(open, "opened here").help(format!("add the missing `{close}`")))
            }
            Some(byte) => {
                if comma.is_none() && !is_first {
                    if !byte.is_ascii_alphanumeric() && !b"\"'{[-".contains(&byte) {
                        return self.unexpected(&format!("`,` or `{}`", char::from(close)));
                    }
                    let mistake = syntax("a comma is missing").at(previous_end);
                    self.diagnostics.push(mistake.fix("add one", previous_end, ","));
                }
                Some(true)
            }
        }
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Option<(String, Span)> {
        let start = self.at;
        let key = if let Some(b'"' | b'\'') = self.text.as_bytes().get(start) {
            self.string()?
        } else {
            let word = self.word();
            if word.is_empty() {
                return self.unexpected("a key in double quotes");
            }
            if !self.is_json5 || word.contains(['-', '.', '+']) {
                self.needs_quotes("key", word, start);
            }
            word.to_owned()
        };
        let span = self.since(start);
        if self.skip_space()? != Some(b':') {
            return self.unexpected("`:` after the key");
        }
        self.at += 1;
        Some((key, span))
    }

    fn string(&mut self) -> Option<String> {
        let start = self.at;
        let is_single = self.text.as_bytes()[start] == b'\'';
        let escapes = if self.is_json5 || is_single { Escapes::Json5 } else { Escapes::Json };
        let (text, end) = parse_string(self.text, start, escapes, self.source, self.diagnostics)?;
        self.at = end;
        if is_single && !self.is_json5 {
            self.needs_quotes("string", &text, start);
        }
        Some(text)
    }

    fn scalar(&mut self) -> Option<Value> {
        let start = self.at;
        let word = self.word();
        let value = match word {
            "" => return self.unexpected("a value"),
            "null" => Value::Null,
            "true" => Value::Boolean(true),
            "false" => Value::Boolean(false),
            _ if let Some(number) = number(word, self.is_json5) => number,
            _ => return Some(self.stray_word(word, start)),
        };
        Some(value)
    }

    #[cold]
    fn stray_word(&mut self, word: &str, start: usize) -> Value {
        let span = self.since(start);
        let (meant, value) = match word {
            "None" | "NULL" | "Null" => ("null", Value::Null),
            "True" | "TRUE" => ("true", Value::Boolean(true)),
            "False" | "FALSE" => ("false", Value::Boolean(false)),
            _ if word.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
                && word != "-Infinity" =>
            {
                let mistake = syntax(format!("`{}` is not a valid number", abridge(word))).at(span);
                self.diagnostics
                    .push(mistake.help("numbers look like `7`, `-0.5` and `1e6`; text needs quotes"));
                return Value::Integer(0);
            }
            _ => {
                self.needs_quotes("string", word, start);
                return Value::String(word.into());
            }
        };
        let mistake = syntax(format!("`{word}` is not a JSON value")).at(span);
        self.diagnostics.push(mistake.fix(format!("write `{meant}`"), span, meant));
        value
    }

    fn word(&mut self) -> &'a str {
        let rest = &self.text[self.at..];
        let is_part = |c: char| unicode_ident::is_xid_continue(c) || "$+-.".contains(c);
        let word = &rest[..rest.find(|c| !is_part(c)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    /// Skips space and comments, and returns the next byte.
    fn skip_space(&mut self) -> Option<Option<u8>> {
        let bytes = self.text.as_bytes();
        loop {
            match bytes.get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/') if bytes.get(self.at + 1) == Some(&b'/') => {
                    self.at +=
                        memchr::memchr2(b'\n', b'\r', &bytes[self.at..]).unwrap_or(bytes.len() - self.at);
                }
                Some(b'/') if bytes.get(self.at + 1) == Some(&b'*') => {
                    match self.text[self.at + 2..].find("*/") {
                        Some(len) => self.at += len + 4,
                        None => {
                            return self
                                .fail(syntax("this comment is not closed").at(self.here()).help("add `*/`"));
                        }
                    }
                }
                Some(0x0b | 0x0c | 0x80..)
                    if self.is_json5
                        && let Some(space) = self.next_char().filter(|c| c.is_whitespace()) =>
                {
                    self.at += space.len_utf8();
                }
                next => return Some(next.copied()),
            }
        }
    }

    #[cold]
    fn needs_quotes(&mut self, what: &str, text: &str, start: usize) {
        let span = self.since(start);
        let quoted = Value::String(text.into()).at(span).to_string();
        let mistake = syntax(format!("a {what} needs double quotes")).at(span);
        self.diagnostics.push(mistake.fix("quote it", span, quoted));
    }

    #[cold]
    fn too_deep<T>(&mut self) -> Option<T> {
        let message = format!("brackets nest deeper than {MAX_SCHEMA_NESTING} levels");
        self.fail(Diagnostic::error(Code::Limit, message).at(self.here()))
    }

    #[cold]
    fn unexpected<T>(&mut self, expected: &str) -> Option<T> {
        let mistake = syntax(format!("expected {expected}, found {}", self.found())).at(self.here());
        self.fail(match self.next_char() {
            Some('“' | '”' | '‘' | '’') => mistake.help("replace typographic quotes with `\"`"),
            Some('\u{a0}') => mistake.help("this is a no-break space; replace it with a plain one"),
            Some('#') => mistake.help("comments start with `//`"),
            _ => mistake,
        })
    }

    fn fail<T>(&mut self, mistake: Diagnostic) -> Option<T> {
        self.diagnostics.push(mistake);
        None
    }

    fn found(&self) -> String {
        match self.next_char() {
            None => "the end of the text".into(),
            Some(c) if c.is_whitespace() || c.is_control() => format!("U+{:04X}", u32::from(c)),
            Some(c) => format!("`{c}`"),
        }
    }

    fn next_char(&self) -> Option<char> {
        self.text[self.at..].chars().next()
    }

    fn here(&self) -> Span {
        Span::new(self.source, self.at..self.at + self.next_char().map_or(0, char::len_utf8))
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.source, start..self.at)
    }
}

fn number(word: &str, is_json5: bool) -> Option<Value> {
    let negative = word.starts_with('-');
    let unsigned = word.strip_prefix(|sign| sign == '-' || (sign == '+' && is_json5)).unwrap_or(word);
    if is_json5 {
        if let Some(digits) = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")) {
            return Value::integer(negative, digits, 16);
        }
        if matches!(unsigned, "NaN" | "Infinity") {
            return word.parse().ok().map(Value::float);
        }
    }
    let (whole, rest) = unsigned.split_at(unsigned.bytes().take_while(u8::is_ascii_digit).count());
    if whole.len() > 1 && whole.starts_with('0') {
        return None;
    }
    if rest.is_empty() {
        return Value::integer(negative, whole, 10);
    }
    let has_bare_point = rest
        .strip_prefix('.')
        .is_some_and(|after| whole.is_empty() || !after.starts_with(|digit: char| digit.is_ascii_digit()));
    let is_valid = if has_bare_point { is_json5 } else { !whole.is_empty() };
    word.parse().ok().filter(|_| is_valid).map(Value::float)
}
