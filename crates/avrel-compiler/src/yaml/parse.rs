//! Builds the syntax tree from YAML events.

use avrel_schema::json::{Json, Member, Object, Value};
use avrel_schema::limits::{MAX_SCHEMA_NESTING, MAX_YAML_BRACKETS, MAX_YAML_EXPANSION};
use avrel_schema::source::{SourceId, Span};
use avrel_schema::{Code, Diagnostic};
use foldhash::{HashMap, HashSet};
use saphyr_parser::{Event, Marker, ParseOptions, Parser, ScalarStyle, StrInput, Tag};

/// Several documents in one file are a list of types.
pub(crate) fn parse(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Option<Json> {
    let mut reader = Reader::new(text, source, diagnostics);
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd, _) => break,
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, span) => documents.push(reader.value(event, span, 0)?),
        }
    }
    documents.retain(|document| document.value != Value::Null);
    match documents.len() {
        0 => reader.fail(Code::Syntax, "the file holds no schema".into(), Span::new(source, 0..0)),
        1 => documents.pop(),
        _ => Some(Value::Array(documents).at(Span::new(source, 0..text.len()))),
    }
}

pub(super) struct Reader<'a> {
    text: &'a str,
    /// The byte offset of each character, since the parser counts characters. Empty for ASCII.
    offsets: Vec<usize>,
    source: SourceId,
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Json>,
    /// Roughly how many bytes anchors and aliases have copied.
    copied: usize,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(text: &'a str, source: SourceId, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        let offsets =
            if text.is_ascii() { Vec::new() } else { text.char_indices().map(|(at, _)| at).collect() };
        // The reader has a limit of its own.
        let events =
            Parser::new_from_str_with_options(text, ParseOptions::default().max_block_depth(usize::MAX));
        Reader { text, offsets, source, events, anchors: HashMap::default(), copied: 0, diagnostics }
    }

    fn value(&mut self, event: Event, span: Span, depth: usize) -> Option<Json> {
        let (json, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                // The linker tells a blank from a written null by its empty span.
                let is_blank = text.is_empty() && style == ScalarStyle::Plain;
                let start = span.range().start;
                let span = if is_blank { Span::new(self.source, start..start) } else { span };
                (scalar(&text, style, tag.as_deref()).at(span), anchor)
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if depth == MAX_SCHEMA_NESTING => {
                return self.too_deep(span);
            }
            Event::SequenceStart(anchor, _) => (self.sequence(span, depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.mapping(span, depth + 1)?, anchor),
            Event::Alias(anchor) => return self.alias(anchor, span, depth),
            _ => return self.fail(Code::Syntax, "expected a value".into(), span),
        };
        if anchor != 0 {
            self.charge(size(&json), span)?;
            self.anchors.insert(anchor, json.clone());
        }
        Some(json)
    }

    fn alias(&mut self, anchor: usize, span: Span, depth: usize) -> Option<Json> {
        let Some(json) = self.anchors.get(&anchor) else {
            return self.fail(Code::Syntax, "this alias is inside the value that it names".into(), span);
        };
        if depth + json.nesting() > MAX_SCHEMA_NESTING {
            return self.too_deep(span);
        }
        self.charge(size(json), span)?;
        self.anchors.get(&anchor).cloned()
    }

    fn sequence(&mut self, start: Span, depth: usize) -> Option<Json> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd, end) => return Some(Value::Array(items).at(start.to(end))),
                (event, span) => items.push(self.value(event, span, depth)?),
            }
        }
    }

    fn mapping(&mut self, start: Span, depth: usize) -> Option<Json> {
        let (mut members, mut merged) = (Vec::new(), Vec::new());
        let end = loop {
            let (key, style, key_span) = match self.next()? {
                (Event::MappingEnd, end) => break end,
                (Event::Scalar(key, style, ..), span) => (key.into_owned(), style, span),
                (_, span) => return self.fail(Code::Syntax, "a key must be plain text".into(), span),
            };
            let (event, span) = self.next()?;
            let value = self.value(event, span, depth)?;
            if key == "<<" && style == ScalarStyle::Plain {
                merged.push((members.len(), value));
            } else {
                members.push(Member { key, key_span, value });
            }
        };
        let mut object = Object::from_members(members, self.diagnostics);
        if !merged.is_empty() {
            self.merge(&mut object, &merged)?;
        }
        Some(Value::Object(object).at(start.to(end)))
    }

    /// Adds what `<<` brings where it stands. The mapping's own keys win, and then earlier ones.
    fn merge(&mut self, object: &mut Object, merged: &[(usize, Json)]) -> Option<()> {
        let mut keys: HashSet<String> = object.iter().map(|member| member.key.clone()).collect();
        let mut added = 0;
        for (position, value) in merged {
            for base in value.as_array().unwrap_or(std::slice::from_ref(value)) {
                let Some(base) = base.as_object() else {
                    return self.fail(Code::Syntax, "`<<` merges only mappings".into(), value.span);
                };
                let new: Vec<Member> =
                    base.iter().filter(|member| keys.insert(member.key.clone())).cloned().collect();
                let at = object.0.len().min(position + added);
                added += new.len();
                object.0.splice(at..at, new);
            }
        }
        Some(())
    }

    pub(super) fn next(&mut self) -> Option<(Event<'a>, Span)> {
        match self.events.next_event()? {
            Ok((event, span)) => {
                let start = self.offset(span.start);
                let mut end = self.offset(span.end).max(start);
                if let Event::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..) = event {
                    end = quoted_len(&self.text[start..end]).map_or(end, |len| start + len);
                }
                Some((event, Span::new(self.source, start..end)))
            }
            Err(error) => {
                let at = self.offset(*error.marker());
                let (code, message) = match error.info() {
                    "recursion limit exceeded" => {
                        (Code::Limit, format!("brackets nest deeper than {MAX_YAML_BRACKETS} levels"))
                    }
                    other => (Code::Syntax, other.to_owned()),
                };
                self.fail(code, message, Span::new(self.source, at..at))
            }
        }
    }

    fn offset(&self, marker: Marker) -> usize {
        let offset = if self.offsets.is_empty() {
            Some(marker.index())
        } else {
            self.offsets.get(marker.index()).copied()
        };
        offset.unwrap_or(usize::MAX).min(self.text.len())
    }

    fn charge(&mut self, bytes: usize, span: Span) -> Option<()> {
        self.copied += bytes;
        if self.copied > MAX_YAML_EXPANSION {
            return self.fail(
                Code::Limit,
                format!("aliases expand to over {} MiB", MAX_YAML_EXPANSION >> 20),
                span,
            );
        }
        Some(())
    }

    fn too_deep<T>(&mut self, span: Span) -> Option<T> {
        self.fail(Code::Limit, format!("values nest deeper than {MAX_SCHEMA_NESTING} levels"), span)
    }

    fn fail<T>(&mut self, code: Code, message: String, span: Span) -> Option<T> {
        self.diagnostics.push(Diagnostic::error(code, message).at(span));
        None
    }
}

/// The parser's span of a quoted scalar runs on over the spaces and comment after it.
fn quoted_len(text: &str) -> Option<usize> {
    let (bytes, mut at) = (text.as_bytes(), 1);
    loop {
        match (*bytes.first()?, bytes.get(at..)?) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (quote, [byte, ..]) if quote == *byte => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn size(json: &Json) -> usize {
    size_of::<Json>()
        + match &json.value {
            Value::String(text) | Value::BigInteger(text) => text.len(),
            Value::Array(items) => items.iter().map(size).sum(),
            Value::Object(object) => object.iter().map(|member| member.key.len() + size(&member.value)).sum(),
            _ => 0,
        }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let is_text = match tag {
        Some(tag) if tag.is_yaml_core_schema() => {
            !matches!(tag.suffix.as_str(), "null" | "bool" | "int" | "float")
        }
        _ => style != ScalarStyle::Plain,
    };
    if is_text { None } else { plain_value(text) }.unwrap_or_else(|| Value::String(text.into()))
}

/// What a scalar without quotes means, unless it is text.
pub(super) fn plain_value(text: &str) -> Option<Value> {
    let negative = text.starts_with('-');
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    match (text, unsigned) {
        ("" | "~" | "null" | "Null" | "NULL", _) => Some(Value::Null),
        ("true" | "True" | "TRUE", _) => Some(Value::Boolean(true)),
        ("false" | "False" | "FALSE", _) => Some(Value::Boolean(false)),
        (".nan" | ".NaN" | ".NAN", _) => Some(Value::float(f64::NAN)),
        (_, ".inf" | ".Inf" | ".INF") => {
            Some(Value::float(if negative { f64::NEG_INFINITY } else { f64::INFINITY }))
        }
        _ if unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
            let digits = unsigned.replace('_', "");
            match digits.split_at_checked(2) {
                Some(("0x", digits)) => Value::integer(negative, digits, 16),
                Some(("0o", digits)) => Value::integer(negative, digits, 8),
                _ => Value::integer(negative, &digits, 10).or_else(|| text.parse().ok().map(Value::float)),
            }
        }
        _ => None,
    }
}
