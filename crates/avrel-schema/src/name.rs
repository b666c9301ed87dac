//! Full names, and the rule for what a name may hold.

use std::fmt;

/// The full name of a record, enum, fixed or protocol.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    full: String,
    short_start: usize,
}

impl Name {
    /// A name with a dot is already full; any other is taken in `namespace`, which may be empty.
    ///
    /// ```
    /// use avrel_schema::Name;
    ///
    /// assert_eq!(Name::new("Order", "shop").full(), "shop.Order");
    /// assert_eq!(Name::new("geo.Point", "shop").namespace(), "geo");
    /// assert_eq!(Name::new(".Id", "shop").full(), "Id");
    /// ```
    pub fn new(name: &str, namespace: &str) -> Name {
        let (namespace, short) = name.rsplit_once('.').unwrap_or((namespace, name));
        let full = if namespace.is_empty() { short.to_owned() } else { [namespace, short].join(".") };
        Name { short_start: full.len() - short.len(), full }
    }

    /// The namespace and the short name, joined by a dot.
    pub fn full(&self) -> &str {
        &self.full
    }

    /// The part after the last dot.
    pub fn short(&self) -> &str {
        &self.full[self.short_start..]
    }

    /// The part before the last dot; empty for the null namespace.
    pub fn namespace(&self) -> &str {
        &self.full[..self.short_start.saturating_sub(1)]
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.full)
    }
}

/// Whether one part of a name is valid. Letters beyond ASCII count, as they do in Java.
#[doc(hidden)]
pub fn is_identifier(part: &str) -> bool {
    let mut characters = part.chars();
    characters.next().is_some_and(|first| first == '_' || unicode_ident::is_xid_start(first))
        && characters.all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && unicode_ident::is_xid_continue(character))
}

/// The nearest valid identifier, to offer as a fix.
pub(crate) fn to_identifier(part: &str) -> String {
    let replaced = part.trim().replace(|character| !is_name_character(character), "_");
    if is_identifier(&replaced) { replaced } else { format!("_{replaced}") }
}
