//! Identifiers, docs and quoted text, as every language needs them.

use std::fmt::Write;

use avrel_schema::json::Object;
use avrel_schema::{Field, Kind, Schema, Type};
use foldhash::HashSet;

/// The identifiers of one place, such as the fields of a struct.
#[derive(Clone, Default)]
pub(crate) struct Scope(HashSet<String>);

impl Scope {
    /// Starts with these words taken, which have spaces between them.
    pub(crate) fn without(reserved: &[&str]) -> Scope {
        Scope(reserved.iter().flat_map(|words| words.split_whitespace()).map(String::from).collect())
    }

    /// The name itself if it is free, and otherwise with underscores after it.
    pub(crate) fn claim(&mut self, name: String) -> String {
        self.claim_with(name, '_')
    }

    pub(crate) fn claim_with(&mut self, mut name: String, suffix: char) -> String {
        while !self.0.insert(name.clone()) {
            name.push(suffix);
        }
        name
    }
}

pub(crate) fn is_one_of(words: &str, name: &str) -> bool {
    words.split_whitespace().any(|word| word == name)
}

/// A change of case drops underscores, and so can leave nothing, or a digit first.
pub(crate) fn starting_with_letter(name: String, letter: char) -> String {
    if name.starts_with(char::is_alphabetic) { name } else { format!("{letter}{name}") }
}

/// The parts of a type's own name, and its fields or symbols.
pub(crate) fn names_in(schema: &Schema) -> Vec<&str> {
    let mut names: Vec<&str> = schema.root().label().split('.').collect();
    match schema.kind() {
        Kind::Record(record) => names.extend(record.fields.iter().map(|field| field.name.as_str())),
        Kind::Enum(symbols) => names.extend(symbols.symbols.iter().map(String::as_str)),
        _ => {}
    }
    names
}

/// Control characters, line breaks of any script, and the marks that reorder text on the screen.
pub(crate) fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// What the schema says to people about a type, field or symbol.
#[derive(Default)]
pub(crate) struct Notes {
    /// With no indentation and nothing invisible. The marks of a language's comments are not yet escaped.
    pub doc: Vec<String>,
    /// One line, which is empty if no reason is given.
    pub deprecated: Option<String>,
}

impl Notes {
    pub(crate) fn new(doc: Option<&str>, attributes: &Object) -> Notes {
        let doc = doc.unwrap_or_default().trim().lines().map(one_line).collect();
        Notes { doc, deprecated: attributes.deprecation().map(one_line) }
    }

    pub(crate) fn of_type(ty: &Type) -> Notes {
        Notes::new(ty.named().and_then(|named| named.doc.as_deref()), &ty.attributes)
    }

    pub(crate) fn of_field(field: &Field) -> Notes {
        Notes::new(field.doc.as_deref(), &field.attributes)
    }

    pub(crate) fn of_symbol(ty: &Type, symbol: &str) -> Notes {
        Notes { doc: Vec::new(), deprecated: ty.symbol_deprecation(symbol).map(one_line) }
    }

    /// The lines of the doc, and then the deprecation after `tag`.
    pub(crate) fn lines(&self, tag: &str, escape: impl Fn(&str) -> String) -> Vec<String> {
        let mut lines: Vec<String> = self.doc.iter().map(|line| escape(line)).collect();
        if let Some(reason) = &self.deprecated {
            lines.extend((!lines.is_empty()).then(String::new));
            lines.push(format!("{tag} {}", escape(reason)).trim_end().to_owned());
        }
        lines
    }

    /// As the lines of a `/** */` comment. `escape` must break up any `*/`.
    pub(crate) fn block_comment(&self, escape: impl Fn(&str) -> String) -> Vec<String> {
        match &self.lines("@deprecated", escape)[..] {
            [] => Vec::new(),
            [line] => vec![format!("/** {line} */")],
            lines => {
                let inner = lines.iter().map(|line| format!(" * {line}").trim_end().to_owned());
                ["/**".into()].into_iter().chain(inner).chain([" */".into()]).collect()
            }
        }
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|character: char| character.is_whitespace() || is_invisible(character));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// A string literal for Java, Python or TypeScript, which agree on these escapes.
pub(crate) fn quoted(text: &str, quote: char) -> String {
    let mut out = String::from(quote);
    for character in text.chars() {
        match character {
            // Java reads a line break that is written by its number as a real one.
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            _ if character == quote || character == '\\' => out.extend(['\\', character]),
            _ if is_invisible(character) => _ = write!(out, "\\u{:04x}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push(quote);
    out
}

pub(crate) fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    parts.into_iter().collect::<Vec<_>>().join(separator)
}
