//! The parser's view of the tokens: looking ahead, expecting, and recovering after a mistake.

use avrel_schema::diagnostic::abridge;
use avrel_schema::json::{Json, Value};
use avrel_schema::limits::{MAX_SCHEMA_NESTING, MAX_SYNTAX_ERRORS};
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic, idl_doc_text};

use super::Import;
use super::lex::{Kind, Token};

pub(super) struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    at: usize,
    errors: usize,
    pub diagnostics: &'a mut Vec<Diagnostic>,
    pub imports: Vec<Import>,
    /// Whether recovery skipped text that may have declared or imported types.
    pub lost_declarations: bool,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str, tokens: Vec<Token>, diagnostics: &'a mut Vec<Diagnostic>) -> Self {
        Parser { text, tokens, at: 0, errors: 0, diagnostics, imports: Vec::new(), lost_declarations: false }
    }

    pub(super) fn peek(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    pub(super) fn advance(&mut self) -> Span {
        let span = self.peek(0).span;
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        span
    }

    pub(super) fn previous(&self) -> Span {
        self.tokens[self.at.saturating_sub(1)].span
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.peek(0).kind == Kind::End
    }

    pub(super) fn written(&self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// The word at this distance as it is written, so one in backticks never equals a keyword.
    pub(super) fn word(&self, ahead: usize) -> &'a str {
        let token = self.peek(ahead);
        if token.kind == Kind::Word { self.written(token.span) } else { "" }
    }

    pub(super) fn is(&self, ahead: usize, punctuation: char) -> bool {
        self.peek(ahead).kind == Kind::Punctuation(punctuation)
    }

    pub(super) fn eat(&mut self, punctuation: char) -> bool {
        self.is(0, punctuation) && {
            self.advance();
            true
        }
    }

    pub(super) fn eat_word(&mut self, keyword: &str) -> bool {
        self.word(0) == keyword && {
            self.advance();
            true
        }
    }

    pub(super) fn expect(&mut self, punctuation: char) -> Option<()> {
        if self.eat(punctuation) { Some(()) } else { self.unexpected(&format!("`{punctuation}`")) }
    }

    /// Goes on as if a semicolon that is missing at the end of a line were there.
    pub(super) fn semicolon(&mut self) -> Option<()> {
        let end = self.previous().after();
        let ends_line =
            self.written(end.to(self.peek(0).span)).contains('\n') || self.is(0, '}') || self.is_at_end();
        if self.is(0, ';') || !ends_line {
            return self.expect(';');
        }
        self.report(
            Diagnostic::error(Code::Syntax, "a semicolon is missing").at(end).fix("add one", end, ";"),
        );
        Some(())
    }

    /// Reads items separated by commas, up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            let end = self.previous().after();
            if self.eat(',') {
                if self.is(0, close) {
                    let comma = self.previous();
                    let mistake = Diagnostic::error(Code::Syntax, "IDL allows no comma after the last item");
                    self.report(mistake.at(comma).fix("remove it", comma, ""));
                }
            } else if close == '}'
                && self.peek(0).kind == Kind::Word
                && (self.is(1, ',') || self.is(1, close))
            {
                self.report(
                    Diagnostic::error(Code::Syntax, "a comma is missing").at(end).fix("add one", end, ","),
                );
            } else if !self.is(0, close) {
                return self.unexpected(&format!("`,` or `{close}`"));
            }
        }
        Some(items)
    }

    /// Any word, keywords included, as a string without its backticks.
    pub(super) fn identifier(&mut self, what: &str) -> Option<Json> {
        match self.word(0) {
            "" => self.unexpected(what),
            word => Some(Value::String(word.replace('`', "")).at(self.advance())),
        }
    }

    /// Takes the doc comment before the next token.
    pub(super) fn doc(&mut self) -> Option<Json> {
        let span = self.tokens[self.at].docs.pop()?;
        let comment = self.written(span);
        Some(Value::String(idl_doc_text(&comment[3..comment.len() - 2])).at(span))
    }

    pub(super) fn report_stray_docs(&mut self) {
        // After a syntax error, the declaration that a comment belongs to may just have been skipped.
        let stray = self.tokens.iter().flat_map(|token| &token.docs).filter(|_| self.errors == 0);
        let mut openings =
            stray.map(|span| Span::new(span.source, span.range().start..span.range().start + 3));
        // Files that use `/**` for banners have many, so one warning lists them.
        if let Some(first) = openings.next() {
            let mistake = Diagnostic::warning(Code::StrayDoc, "this doc comment documents nothing").at(first);
            let mistake = openings.fold(mistake, |mistake, other| mistake.label(other, "nor does this one"));
            self.diagnostics
                .push(mistake.help("put it before a type, field or message, or start it with `/*`"));
        }
    }

    /// Skips the rest of a statement that began at `start`: through its `;` or its braces, but not the enclosing `}`.
    pub(super) fn recover(&mut self, start: usize) {
        let failed_at = self.at;
        let mut depth = 0_usize;
        self.at = start;
        while !self.is_at_end() {
            let is_past = self.at >= failed_at;
            if self.is(0, '}') && depth == 0 && is_past && self.at > start {
                return;
            }
            let kind = self.peek(0).kind.clone();
            self.advance();
            match kind {
                Kind::Punctuation('{') => depth += 1,
                Kind::Punctuation('}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            let goes_on =
                self.is(0, '=') || self.is(1, ';') || self.is(1, '=') || self.is(0, ';') || self.is(0, ')');
            let is_last = kind == Kind::Punctuation(';') || (kind == Kind::Punctuation('}') && !goes_on);
            if is_past && depth == 0 && is_last {
                return;
            }
        }
    }

    pub(super) fn position(&self) -> usize {
        self.at
    }

    pub(super) fn within_limit(&mut self, depth: usize) -> Option<()> {
        if depth < MAX_SCHEMA_NESTING {
            return Some(());
        }
        let message = format!("brackets nest deeper than {MAX_SCHEMA_NESTING} levels");
        self.fail(Diagnostic::error(Code::Limit, message).at(self.peek(0).span))
    }

    pub(super) fn unexpected<T>(&mut self, expected: &str) -> Option<T> {
        let token = self.peek(0);
        let found = match token.kind {
            Kind::End => "the end of the file".into(),
            Kind::Punctuation(other) if other.is_whitespace() || other.is_control() => {
                format!("U+{:04X}", u32::from(other))
            }
            _ => format!("`{}`", abridge(self.written(token.span))),
        };
        let mistake =
            Diagnostic::error(Code::Syntax, format!("expected {expected}, found {found}")).at(token.span);
        self.fail(match token.kind {
            Kind::Punctuation('[') => {
                mistake.help("an array is written `array<string>`, and a union `union { null, string }`")
            }
            Kind::Punctuation('/' | '.' | '-') => mistake.help("names hold only letters, digits and `_`"),
            Kind::Punctuation(':') => mistake.help("a field is written `string name;`"),
            Kind::Punctuation('#') => mistake.help("comments start with `//`"),
            _ => mistake,
        })
    }

    pub(super) fn fail<T>(&mut self, mistake: Diagnostic) -> Option<T> {
        self.report(mistake);
        None
    }

    pub(super) fn report(&mut self, mistake: Diagnostic) {
        self.errors += usize::from(mistake.is_error());
        if self.errors <= MAX_SYNTAX_ERRORS {
            let is_last = self.errors == MAX_SYNTAX_ERRORS && mistake.is_error();
            self.diagnostics.push(if is_last { mistake.given_up() } else { mistake });
        }
    }
}
