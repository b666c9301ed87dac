//! The grades, and the table of rules.

use std::fmt;
use std::str::FromStr;

/// Whom a change hurts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Grade {
    /// Data cannot be decoded.
    Wire,
    /// Data would stand for something else.
    Meaning,
    /// Keys or values change in JSON.
    Json,
    /// Code that uses generated types stops compiling.
    Code,
    /// A flattened table cannot take the new data.
    Table,
}

impl Grade {
    /// Every grade.
    pub const ALL: [Grade; 5] = [Grade::Wire, Grade::Meaning, Grade::Json, Grade::Code, Grade::Table];

    /// Its name in lower case.
    pub fn as_str(self) -> &'static str {
        ["wire", "meaning", "json", "code", "table"][self as usize]
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for Grade {
    type Err = String;

    fn from_str(text: &str) -> Result<Grade, String> {
        let grade = Grade::ALL.into_iter().find(|grade| grade.as_str().eq_ignore_ascii_case(text));
        grade.ok_or_else(|| format!("the grades are {}", Grade::ALL.map(Grade::as_str).join(", ")))
    }
}

/// One kind of finding.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rule {
    /// The stable id that messages show.
    pub id: &'static str,
    /// None for a change that is only listed.
    pub grade: Option<Grade>,
    /// What it finds.
    pub purpose: &'static str,
}

macro_rules! rules {
    ($($name:ident $grade:ident $id:literal $purpose:literal,)*) => {
        $(pub(crate) static $name: Rule = Rule { id: $id, grade: Some(Grade::$grade), purpose: $purpose };)*

        /// Every rule with a grade.
        pub static RULES: &[&Rule] = &[$(&$name),*];
    };
}

pub(crate) static CHANGE: Rule = Rule { id: "change", grade: None, purpose: "Any change." };

rules! {
    FIELD_WITHOUT_DEFAULT Wire "field-without-default" "The reader has a field with no default that the writer lacks.",
    TYPE_CHANGED Wire "type-changed" "A value's type cannot be read as the other's.",
    BRANCH_MISSING Wire "branch-missing" "The reader's union lacks a type that the writer has.",
    SYMBOL_MISSING Wire "symbol-missing" "The reader's enum lacks a symbol, and has no default.",
    NAME_CHANGED Wire "name-changed" "A type has another name, and the reader has no alias for it.",
    SIZE_CHANGED Wire "size-changed" "A fixed type has another size.",
    MESSAGE_REMOVED Wire "message-removed" "A message, a subject or a protocol's call is gone.",
    TOO_COMPLEX Wire "too-complex" "The schemas are past the limit on a plan's steps.",
    LOGICAL_TYPE_CHANGED Meaning "logical-type-changed" "A logical type is removed or becomes another, a scale or time unit changes, a precision shrinks, or text becomes a decimal or UUID.",
    UNIT_CHANGED Meaning "unit-changed" "The attribute `unit` changes or is removed.",
    DEFAULT_CHANGED Meaning "default-changed" "Data that lacks a field or a symbol is read as another value than before.",
    ALIAS_MISSING Meaning "alias-missing" "A field with a default takes the place and type of a removed one, with no alias for it.",
    ALIAS_AMBIGUOUS Meaning "alias-ambiguous" "Old data has both a field and its new alias, and readers disagree on which to take.",
    SYMBOL_DEFAULTED Meaning "symbol-defaulted" "A removed symbol is read as the enum's default.",
    LOSSY_PROMOTION Meaning "lossy-promotion" "An integer is read as a type that rounds it, or bytes as text.",
    KEY_CHANGED Meaning "key-changed" "A topic's key or its `partition-field` fields change, so messages go to other partitions.",
    JSON_KEY Json "json-key" "A field's key is renamed or removed.",
    JSON_VALUE Json "json-value" "A value is spelt otherwise, or the label of its branch is.",
    CODE_TYPE Code "code-type" "A generated type is renamed, moved or removed.",
    CODE_MEMBER Code "code-member" "A generated member is renamed, retyped or removed, or must now be set.",
    TABLE_CHANGED Table "table-changed" "A table is renamed or dropped, or gets another key.",
    COLUMN_CHANGED Table "column-changed" "A column is renamed, retyped or dropped, or its name goes to another.",
}
