//! Splits IDL into tokens. Doc comments ride on the token that follows them.

use avrel_schema::json::{Escapes, Value, parse_string};
use avrel_schema::limits::MAX_SYNTAX_ERRORS;
use avrel_schema::source::{SourceId, Span};
use avrel_schema::{Code, Diagnostic};
use unicode_ident::{is_xid_continue, is_xid_start};

use super::number;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// An identifier or keyword; which one depends on where it stands.
    Word,
    Literal(Value),
    Punctuation(char),
    End,
}

pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
    /// The doc comments just before it that no declaration has taken yet.
    pub docs: Vec<Span>,
}

/// The last token is always `End`.
pub(super) fn tokens(text: &str, source: SourceId, diagnostics: &mut Vec<Diagnostic>) -> Vec<Token> {
    let mut lexer = Lexer { text, at: 0, source, diagnostics };
    let mut tokens = Vec::new();
    loop {
        let docs = lexer.skip_space();
        let start = lexer.at;
        let kind = if lexer.diagnostics.len() < MAX_SYNTAX_ERRORS { lexer.token() } else { Kind::End };
        let is_last = kind == Kind::End;
        tokens.push(Token { kind, span: lexer.since(start), docs });
        if is_last {
            return tokens;
        }
    }
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    source: SourceId,
    diagnostics: &'a mut Vec<Diagnostic>,
}

impl<'a> Lexer<'a> {
    fn skip_space(&mut self) -> Vec<Span> {
        let mut docs = Vec::new();
        loop {
            self.skip_while(|character| character.is_ascii_whitespace());
            let (start, rest) = (self.at, self.rest());
            if rest.starts_with("//") {
                self.skip_while(|character| character != '\n' && character != '\r');
            } else if let Some(inside) = rest.strip_prefix("/*") {
                let Some(len) = inside.find("*/") else {
                    let mistake = Diagnostic::error(Code::Syntax, "this comment is not closed");
                    self.diagnostics
                        .push(mistake.at(Span::new(self.source, start..start + 2)).help("add `*/`"));
                    self.at = self.text.len();
                    return docs;
                };
                self.at += len + 4;
                docs.extend(inside[..len].starts_with('*').then(|| self.since(start)));
            } else {
                return docs;
            }
        }
    }

    fn token(&mut self) -> Kind {
        let rest = self.rest();
        let unsigned = rest.strip_prefix(['-', '+']).unwrap_or(rest);
        let is_number =
            unsigned.strip_prefix('.').unwrap_or(unsigned).starts_with(|it: char| it.is_ascii_digit())
                || (unsigned.len() < rest.len()
                    && (unsigned.starts_with("Infinity") || unsigned.starts_with("NaN")));
        match rest.chars().next() {
            // The grammar ends a file at the substitute character, as old systems did.
            None | Some('\u{1a}') => Kind::End,
            Some('"' | '\'') => self.string(),
            _ if is_number => self.number(),
            Some(_) if self.word_part() => {
                while self.rest().starts_with(['.', '-']) {
                    self.at += 1;
                    if !self.word_part() {
                        self.at -= 1;
                        break;
                    }
                }
                Kind::Word
            }
            Some(other) => {
                self.at += other.len_utf8();
                Kind::Punctuation(other)
            }
        }
    }

    /// Skips one part of a dotted word, if one starts here.
    fn word_part(&mut self) -> bool {
        let (start, rest) = (self.at, self.rest());
        if let Some(quoted) = rest.strip_prefix('`') {
            let end = quoted.find(['`', '\n']).filter(|&end| end > 0 && quoted[end..].starts_with('`'));
            self.at += end.map_or(0, |end| end + 2);
        } else if rest.starts_with(|first| first == '_' || is_xid_start(first)) {
            self.skip_while(is_xid_continue);
        }
        self.at > start
    }

    fn string(&mut self) -> Kind {
        let (start, is_single) = (self.at, self.rest().starts_with('\''));
        let Some((text, end)) = parse_string(self.text, start, Escapes::Idl, self.source, self.diagnostics)
        else {
            self.skip_while(|character| character != '\n' && character != ';');
            return Kind::Literal(Value::String(String::new()));
        };
        self.at = end;
        let literal = Value::String(text).at(self.since(start));
        if is_single {
            let mistake = Diagnostic::error(Code::Syntax, "a string needs double quotes").at(literal.span);
            self.diagnostics.push(mistake.fix("use double quotes", literal.span, literal.to_string()));
        }
        Kind::Literal(literal.value)
    }

    fn number(&mut self) -> Kind {
        let start = self.at;
        let mut previous = 'e';
        self.skip_while(|character| {
            let is_sign = matches!(character, '+' | '-') && matches!(previous, 'e' | 'E' | 'p' | 'P');
            previous = character;
            is_sign || character == '.' || is_xid_continue(character)
        });
        let written = &self.text[start..self.at];
        if let Some(value) = number::parse(written) {
            return Kind::Literal(value);
        }
        // Something like `2fa`. As a name it gets the error that says what a name may hold.
        Kind::Word
    }

    fn skip_while(&mut self, mut is_part: impl FnMut(char) -> bool) {
        let rest = self.rest();
        self.at += rest.find(|character| !is_part(character)).unwrap_or(rest.len());
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.source, start..self.at)
    }
}
