//! Type expressions, annotations and JSON values.

use avrel_schema::json::{Json, Member, Object, Value};
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic};

use super::lex::Kind;
use super::tokens::Parser;

pub(super) struct TypeUse {
    json: Json,
    is_optional: bool,
}

impl TypeUse {
    /// `T?` puts null first, unless the default is of `T`.
    pub(super) fn to_json(&self, default: Option<&Json>) -> Json {
        Self { json: self.json.clone(), ..*self }.into_json(default)
    }

    pub(super) fn into_json(self, default: Option<&Json>) -> Json {
        if !self.is_optional {
            return self.json;
        }
        let span = self.json.span;
        let mut branches = vec![text("null", span), self.json];
        if default.is_some_and(|default| default.value != Value::Null) {
            branches.reverse();
        }
        Value::Array(branches).at(span)
    }
}

pub(super) fn text(text: &str, span: Span) -> Json {
    Value::String(text.into()).at(span)
}

impl Parser<'_> {
    pub(super) fn annotations(&mut self) -> Option<Vec<Member>> {
        let mut annotations = Vec::new();
        while self.eat('@') {
            let key = match &self.peek(0).kind {
                Kind::Literal(key @ Value::String(_)) => key.clone().at(self.advance()),
                _ => self.identifier("the name of an annotation")?,
            };
            self.expect('(')?;
            let value = self.value(0)?;
            self.expect(')')?;
            annotations.push(Member { key: key.as_str()?.to_owned(), key_span: key.span, value });
        }
        Some(annotations)
    }

    /// An object of `members` followed by the annotations, none of which may repeat a key.
    pub(super) fn annotated(&mut self, mut members: Object, annotations: Vec<Member>, span: Span) -> Json {
        members.0.extend(annotations);
        Value::Object(Object::from_members(members.0, self.diagnostics)).at(span)
    }

    pub(super) fn full_type(&mut self, depth: usize) -> Option<TypeUse> {
        let annotations = self.annotations()?;
        self.plain_type(annotations, depth)
    }

    pub(super) fn plain_type(&mut self, annotations: Vec<Member>, depth: usize) -> Option<TypeUse> {
        self.within_limit(depth)?;
        let start = self.peek(0).span;
        let json = match self.word(0) {
            "union" if self.is(1, '{') => {
                self.advance();
                self.advance();
                let branches = self.list('}', |parser| Some(parser.full_type(depth + 1)?.into_json(None)))?;
                self.ignore(
                    &annotations,
                    Diagnostic::warning(Code::MisplacedKey, "a union cannot carry annotations"),
                );
                Value::Array(branches).at(start.to(self.previous()))
            }
            _ if let Some(members) = self.built_in_type(depth)? => {
                self.with_annotations(members, annotations, start)
            }
            _ => {
                self.ignore(
                    &annotations,
                    Diagnostic::error(Code::MisplacedKey, "a reference to a type cannot be annotated"),
                );
                self.identifier("a type")?
            }
        };
        Some(TypeUse { json, is_optional: self.eat('?') })
    }

    /// The members of the type's JSON object, if a keyword starts it.
    fn built_in_type(&mut self, depth: usize) -> Option<Option<Object>> {
        let (keyword, span) = (self.word(0), self.peek(0).span);
        let (base, logical) = match keyword {
            "null" | "boolean" | "int" | "long" | "float" | "double" | "bytes" | "string" => (keyword, None),
            "array" | "map" if self.is(1, '<') => (keyword, None),
            "decimal" if self.is(1, '(') => ("bytes", Some("decimal")),
            "date" => ("int", Some("date")),
            "time_ms" => ("int", Some("time-millis")),
            "timestamp_ms" => ("long", Some("timestamp-millis")),
            "local_timestamp_ms" => ("long", Some("local-timestamp-millis")),
            "uuid" => ("string", Some("uuid")),
            _ => return Some(None),
        };
        self.advance();
        let mut members = Object::default();
        members.push("type", text(base, span));
        if let Some(logical) = logical {
            members.push("logicalType", text(logical, span));
        }
        if matches!(keyword, "array" | "map") {
            self.advance();
            let inner = self.full_type(depth + 1)?.into_json(None);
            members.push(if keyword == "array" { "items" } else { "values" }, inner);
            if keyword == "map" && self.is(0, ',') {
                let mistake = Diagnostic::error(Code::Syntax, "a map has only a type for its values");
                return self
                    .fail(mistake.at(self.peek(0).span).help("keys are always strings; write `map<long>`"));
            }
            self.expect('>')?;
        } else if keyword == "decimal" {
            self.advance();
            members.push("precision", self.integer()?);
            members.push("scale", if self.eat(',') { self.integer()? } else { Value::Integer(0).at(span) });
            self.expect(')')?;
        }
        Some(Some(members))
    }

    fn with_annotations(&mut self, members: Object, annotations: Vec<Member>, start: Span) -> Json {
        for annotation in annotations.iter().filter(|it| matches!(it.key.as_str(), "aliases" | "order")) {
            let mistake = Diagnostic::warning(
                Code::MisplacedKey,
                format!("`@{}` has no effect on a type", annotation.key),
            );
            self.ignore(std::slice::from_ref(annotation), mistake);
        }
        self.annotated(members, annotations, start.to(self.previous()))
    }

    fn ignore(&mut self, annotations: &[Member], mistake: Diagnostic) {
        if let Some(first) = annotations.first() {
            self.report(
                mistake
                    .at(first.key_span)
                    .help("to annotate the field, put this between its type and its name"),
            );
        }
    }

    pub(super) fn integer(&mut self) -> Option<Json> {
        match self.peek(0).kind {
            Kind::Literal(Value::Integer(number)) => Some(Value::Integer(number).at(self.advance())),
            _ => self.unexpected("a whole number"),
        }
    }

    pub(super) fn value(&mut self, depth: usize) -> Option<Json> {
        self.within_limit(depth)?;
        let (start, word) = (self.peek(0).span, self.word(0));
        let kind = self.peek(0).kind.clone();
        if !matches!(kind, Kind::Literal(_) | Kind::Word | Kind::Punctuation('[' | '{')) {
            return self.unexpected("a value");
        }
        self.advance();
        let value = match (kind, word) {
            (Kind::Literal(value), _) => value,
            (Kind::Punctuation('['), _) => Value::Array(self.list(']', |parser| parser.value(depth + 1))?),
            (Kind::Punctuation(_), _) => {
                let members = self.list('}', |parser| parser.member(depth + 1))?;
                Value::Object(Object::from_members(members, self.diagnostics))
            }
            (_, "null") => Value::Null,
            (_, "true" | "false") => Value::Boolean(word == "true"),
            (_, "NaN" | "Infinity") => Value::String(word.into()),
            _ => {
                let mistake = Diagnostic::error(Code::Syntax, format!("`{word}` is not a value")).at(start);
                self.report(mistake.fix(
                    "text and enum symbols go in double quotes",
                    start,
                    format!("\"{word}\""),
                ));
                Value::String(word.into())
            }
        };
        Some(value.at(start.to(self.previous())))
    }

    fn member(&mut self, depth: usize) -> Option<Member> {
        let Kind::Literal(Value::String(key)) = self.peek(0).kind.clone() else {
            return self.unexpected("a key in double quotes");
        };
        let key_span = self.advance();
        self.expect(':')?;
        Some(Member { key, key_span, value: self.value(depth)? })
    }
}
