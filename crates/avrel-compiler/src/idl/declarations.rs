//! Files, imports, named types, fields and messages.

use avrel_schema::diagnostic::closest;
use avrel_schema::json::{Json, Member, Object, Value};
use avrel_schema::link::Body;
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic};

use super::Import;
use super::lex::Kind;
use super::tokens::Parser;
use super::types::{TypeUse, text};

const DECLARATION_KEYWORDS: [&str; 4] = ["record", "error", "enum", "fixed"];

/// What comes before a declaration's keyword.
struct Heading {
    start: Span,
    doc: Option<Json>,
    annotations: Vec<Member>,
}

/// The statements of a file or a protocol, as they are read.
#[derive(Default)]
struct Statements {
    /// From `namespace a.b;`. The types of a protocol take its namespace without being told.
    namespace: Option<Json>,
    main: Option<Json>,
    protocol: Option<Json>,
    types: Vec<Json>,
    messages: Vec<Member>,
}

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Body {
        let mut file = Statements::default();
        while !self.is_at_end() {
            self.or_recover(|parser| parser.file_statement(&mut file));
        }
        match file.protocol {
            Some(protocol) => Body::Protocol(protocol),
            None => {
                let namespace = file.namespace.as_ref().and_then(Json::as_str).unwrap_or_default().to_owned();
                Body::Types { namespace, main: file.main, types: file.types }
            }
        }
    }

    fn or_recover(&mut self, statement: impl FnOnce(&mut Self) -> Option<()>) {
        let start = self.position();
        if statement(self).is_none() {
            self.lost_declarations = true;
            self.recover(start);
        }
    }

    fn file_statement(&mut self, file: &mut Statements) -> Option<()> {
        if file.protocol.is_some() {
            return self.unexpected("the end of the file after the protocol");
        }
        let is_first = self.position() == 0;
        let keyword = self.peek(0).span;
        if self.eat_word("namespace") {
            if !is_first {
                let mistake =
                    Diagnostic::error(Code::Syntax, "`namespace` must come first, and once").at(keyword);
                self.report(mistake.help("give one type another namespace with `@namespace(\"a.b\")`"));
            }
            file.namespace = Some(self.identifier("a namespace, without quotes")?);
            return self.semicolon();
        }
        if self.eat_word("schema") {
            if file.main.replace(self.full_type(0)?.into_json(None)).is_some() {
                self.report(Diagnostic::error(Code::Syntax, "a file has only one main schema").at(keyword));
            }
            return self.semicolon();
        }
        if self.word(0) == "import" {
            return self.import();
        }
        let heading = self.heading()?;
        if self.word(0) != "protocol" {
            file.types.push(self.declaration(heading, file.namespace.as_ref())?);
        } else if is_first {
            file.protocol = Some(self.protocol(heading)?);
        } else {
            let mistake =
                Diagnostic::error(Code::Syntax, "a protocol must be alone in its file").at(self.peek(0).span);
            return self.fail(
                mistake.help("move imports and types inside it, and write `@namespace(\"a.b\")` before it"),
            );
        }
        Some(())
    }

    fn protocol(&mut self, heading: Heading) -> Option<Json> {
        self.advance();
        let mut members = Object::default();
        members.push("protocol", self.identifier("the protocol's name")?);
        self.expect('{')?;
        let mut body = Statements::default();
        while !self.is(0, '}') && !self.is_at_end() {
            self.or_recover(|parser| parser.protocol_statement(&mut body));
        }
        _ = self.expect('}');
        members.push("types", Value::Array(body.types).at(heading.start));
        let messages = Object::from_members(body.messages, self.diagnostics);
        members.push("messages", Value::Object(messages).at(heading.start));
        Some(self.with_heading(members, heading))
    }

    fn protocol_statement(&mut self, body: &mut Statements) -> Option<()> {
        if self.word(0) == "import" && !self.is(2, '(') {
            return self.import();
        }
        let heading = self.heading()?;
        let is_keyword = DECLARATION_KEYWORDS.contains(&self.word(0));
        let is_fixed = self.word(0) == "fixed" && matches!(self.peek(3).kind, Kind::Literal(_));
        if is_fixed || (is_keyword && !self.is(2, '(')) || (self.is(2, '{') && self.word(0) != "union") {
            body.types.push(self.declaration(heading, None)?);
        } else {
            body.messages.push(self.message(heading)?);
        }
        Some(())
    }

    fn import(&mut self) -> Option<()> {
        let start = self.advance();
        if matches!(self.word(0), "idl" | "protocol" | "schema")
            && let Kind::Literal(Value::String(path)) = self.peek(1).kind.clone()
        {
            self.advance();
            let span = self.advance();
            self.imports.push(Import { path, span });
            return self.semicolon();
        }
        let is_on_line = |parser: &Self| !parser.written(start.to(parser.peek(0).span)).contains('\n');
        let has_kind = matches!(self.word(0), "idl" | "protocol" | "schema") && self.eat_word(self.word(0));
        let first = if has_kind { self.previous() } else { start }.after();
        while !self.is(0, ';') && !self.is_at_end() && is_on_line(self) {
            self.advance();
        }
        let path = self.written(first.to(self.previous())).trim().trim_matches('"');
        let kind = match path.rsplit_once('.') {
            Some((_, "avsc")) => "schema",
            Some((_, "avpr")) => "protocol",
            _ => "idl",
        };
        self.eat(';');
        let span = start.to(self.previous());
        let mistake =
            Diagnostic::error(Code::Syntax, "an import needs a kind, and a path in double quotes").at(span);
        self.report(mistake.fix(
            "the kinds are `idl`, `protocol` and `schema`",
            span,
            format!("import {kind} \"{path}\";"),
        ));
        self.lost_declarations = true;
        Some(())
    }

    fn heading(&mut self) -> Option<Heading> {
        let (start, doc) = (self.peek(0).span, self.doc());
        Some(Heading { start, doc, annotations: self.annotations()? })
    }

    fn with_heading(&mut self, mut members: Object, heading: Heading) -> Json {
        if let Some(doc) = heading.doc {
            members.push("doc", doc);
        }
        self.annotated(members, heading.annotations, heading.start.to(self.previous()))
    }

    fn declaration(&mut self, heading: Heading, namespace: Option<&Json>) -> Option<Json> {
        let (keyword, span) = (self.word(0), self.peek(0).span);
        if !DECLARATION_KEYWORDS.contains(&keyword) {
            let known = DECLARATION_KEYWORDS.into_iter().chain(["protocol", "namespace", "import", "schema"]);
            let Some(meant) = closest(keyword, known).filter(|&meant| meant != keyword) else {
                return self.unexpected("`record`, `enum`, `fixed` or `error`");
            };
            let mistake =
                Diagnostic::error(Code::Syntax, format!("`{keyword}` does not start a declaration")).at(span);
            return self.fail(mistake.fix(format!("did you mean `{meant}`?"), span, meant));
        }
        let mut members = Object::default();
        members.push("type", text(keyword, self.advance()));
        members.push("name", self.identifier("a name")?);
        if let Some(namespace) =
            namespace.filter(|_| heading.annotations.iter().all(|it| it.key != "namespace"))
        {
            members.push("namespace", namespace.clone());
        }
        match keyword {
            "fixed" => {
                self.expect('(')?;
                members.push("size", self.integer()?);
                self.expect(')')?;
                self.semicolon()?;
            }
            "enum" => self.enum_body(&mut members)?,
            _ => members.push("fields", self.record_body()?),
        }
        let json = self.with_heading(members, heading);
        if self.eat(';') {
            let extra = self.previous();
            let mistake = Diagnostic::error(Code::Syntax, "no semicolon goes here").at(extra);
            self.report(mistake.fix("remove it", extra, ""));
        }
        Some(json)
    }

    fn enum_body(&mut self, members: &mut Object) -> Option<()> {
        let start = self.peek(0).span;
        self.expect('{')?;
        // The grammar lets a symbol have a doc and annotations, but a schema has no place for them.
        let symbols =
            self.list('}', |parser| parser.heading().and_then(|_| parser.identifier("a symbol")))?;
        members.push("symbols", Value::Array(symbols).at(start.to(self.previous())));
        if self.eat('=') {
            members.push("default", self.identifier("the default symbol, without quotes")?);
            self.semicolon()?;
        }
        Some(())
    }

    fn record_body(&mut self) -> Option<Json> {
        let start = self.peek(0).span;
        if self.word(0) == "extends" {
            let mistake = Diagnostic::error(Code::Syntax, "`extends` is an annotation").at(start);
            return self
                .fail(mistake.help(format!("write `@extends(\"{}\")` before `record`", self.word(1))));
        }
        self.expect('{')?;
        let mut fields = Vec::new();
        while !self.is(0, '}') && !self.is_at_end() {
            let statement = self.position();
            if self.fields(&mut fields).is_none() {
                self.recover(statement);
            }
        }
        self.expect('}')?;
        Some(Value::Array(fields).at(start.to(self.previous())))
    }

    /// One statement, which may declare several fields of one type.
    fn fields(&mut self, fields: &mut Vec<Json>) -> Option<()> {
        if DECLARATION_KEYWORDS.contains(&self.word(0)) && self.is(2, '{') {
            self.lost_declarations = true;
            let mistake = Diagnostic::error(Code::Syntax, "a type cannot be declared inside a record")
                .at(self.peek(0).span);
            return self.fail(mistake.help("declare it beside the record, or add the record's missing `}`"));
        }
        let (doc, ty) = (self.doc(), self.full_type(0)?);
        fields.push(self.variable(&ty, doc.clone())?);
        while self.eat(',') {
            fields.push(self.variable(&ty, doc.clone())?);
        }
        self.semicolon()
    }

    fn variable(&mut self, ty: &TypeUse, shared_doc: Option<Json>) -> Option<Json> {
        let mut heading = self.heading()?;
        heading.doc = heading.doc.or(shared_doc);
        // Java takes an order in any case here.
        for order in heading.annotations.iter_mut().filter(|annotation| annotation.key == "order") {
            if let Value::String(order) = &mut order.value.value {
                order.make_ascii_lowercase();
            }
        }
        let mut members = Object::default();
        members.push("name", self.identifier("a name")?);
        let default = if self.eat('=') { Some(self.value(0)?) } else { None };
        members.push("type", ty.to_json(default.as_ref()));
        if let Some(default) = default {
            members.push("default", default);
        }
        Some(self.with_heading(members, heading))
    }

    fn message(&mut self, heading: Heading) -> Option<Member> {
        let mut members = Object::default();
        let response = if self.eat_word("void") {
            text("null", self.previous())
        } else if self.eat('(') {
            let response = self.full_type(0)?.into_json(None);
            self.expect(')').map(|()| response)?
        } else {
            self.plain_type(Vec::new(), 0)?.into_json(None)
        };
        members.push("response", response);
        let name = self.identifier("a message's name")?;
        self.expect('(')?;
        let parameters = self.list(')', |parser| {
            let (doc, ty) = (parser.doc(), parser.full_type(0)?);
            parser.variable(&ty, doc)
        })?;
        members.push("request", Value::Array(parameters).at(name.span));
        if self.eat_word("oneway") {
            members.push("one-way", Value::Boolean(true).at(self.previous()));
        } else if self.eat_word("throws") {
            let mut errors = vec![self.identifier("an error type")?];
            while self.eat(',') {
                errors.push(self.identifier("an error type")?);
            }
            members.push("errors", Value::Array(errors).at(name.span));
        }
        self.semicolon()?;
        Some(Member {
            key: name.as_str()?.to_owned(),
            key_span: name.span,
            value: self.with_heading(members, heading),
        })
    }
}
