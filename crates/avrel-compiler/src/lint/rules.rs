//! The table of rules. The manual's list and `avrel check --explain` both come from it.

use avrel_schema::Diagnostic;

use super::{Input, Level, bugs, evolution, portability, style};

/// A set of rules that can be given a level together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Almost never what was meant.
    Bugs,
    /// What makes later changes harder.
    Evolution,
    /// What some implementation refuses or misreads.
    Portability,
    /// House style.
    Style,
}

impl Group {
    /// Every group.
    pub const ALL: [Group; 4] = [Group::Bugs, Group::Evolution, Group::Portability, Group::Style];

    /// Its name in settings.
    pub fn id(self) -> &'static str {
        match self {
            Group::Bugs => "bugs",
            Group::Evolution => "evolution",
            Group::Portability => "portability",
            Group::Style => "style",
        }
    }
}

/// One check.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// The stable name that findings and settings use.
    pub id: &'static str,
    /// The set that it is in.
    pub group: Group,
    /// Its level unless another is set.
    pub level: Level,
    /// Whether `--fix` mends what it finds.
    pub has_fix: bool,
    /// One sentence on what it asks for.
    pub purpose: &'static str,
    /// Why that matters.
    pub reason: &'static str,
    pub(super) check: fn(&Input) -> Vec<Diagnostic>,
}

macro_rules! rules {
    ($($id:literal $group:ident $level:ident $has_fix:literal $check:path, $purpose:literal $reason:literal)*) => {
        /// Every rule.
        pub const RULES: &[Rule] = &[$(Rule {
            id: $id,
            group: Group::$group,
            level: Level::$level,
            has_fix: $has_fix,
            purpose: $purpose,
            reason: $reason,
            check: $check,
        }),*];
    };
}

rules! {
    "null-as-text" Bugs Warn false bugs::null_as_text,
        "A nullable field's default is not the text `\"null\"`."
        "Readers get four letters where null was meant."
    "endless-record" Bugs Warn false bugs::endless_record,
        "A record does not hold itself without a way out."
        "No value of it can be written."
    "alias-clash" Bugs Warn false bugs::alias_clash,
        "A field's alias is not the name or alias of another field."
        "Implementations disagree on which field gets the value."
    "unknown-symbol" Bugs Warn false bugs::unknown_symbol,
        "`deprecated-symbols` names only the enum's own symbols."
        "A misspelt one deprecates nothing."
    "optional-unused" Bugs Warn false bugs::optional_unused,
        "`nullable_optional` appears only where the convention is on."
        "Otherwise it is a plain attribute, and the field is required."
    "message-reused" Bugs Error false bugs::message_reused,
        "Where folders are topics, a topic's message is not used as a type."
        "A change for one topic would change the other, and its metadata and key come along."
    "deprecated-use" Evolution Warn false evolution::deprecated_use,
        "A deprecated type is used only by what is deprecated too."
        "Each use keeps it from being removed."
    "nullable-no-default" Evolution Off true evolution::nullable_no_default,
        "A nullable field has a default."
        "Without one, it cannot be added or removed compatibly."
    "enum-no-default" Evolution Off false evolution::enum_no_default,
        "An enum has a default symbol."
        "Without one, old readers fail on every symbol that is added later."
    "unused-type" Evolution Off false evolution::unused_type,
        "Every enum, fixed and shared type is used."
        "An unused one is still published and generated."
    "default-not-first" Portability Warn false portability::default_not_first,
        "A union's default fits its first branch."
        "Java 1.11 and avsc refuse the schema otherwise."
    "avsc-refuses" Portability Warn false portability::avsc_refuses,
        "There is no empty enum or union, no field `__proto__`, and no default of NaN, infinity or over 53 bits."
        "avsc, the JavaScript library, refuses the schema or fails on its data."
    "new-logical-type" Portability Off false portability::new_logical_type,
        "Timestamps in nanoseconds and `big-decimal` are not used."
        "fastavro reads both as their plain types, and Java 1.11 the timestamps."
    "unknown-logical-type" Portability Off false portability::unknown_logical_type,
        "Every logical type is one of Avro's, or `user_id`."
        "Readers ignore any other."
    "doc-missing" Style Off false style::doc_missing,
        "Every type, field, protocol and message has a doc, and nothing else does."
        "Consumers have only the schema to go by, and Java drops the doc of an unnamed type."
    "doc-repeated" Style Off false style::doc_repeated,
        "Things with different names have different docs."
        "A repeated doc was usually pasted and not edited."
    "default-not-null" Style Off false style::default_not_null,
        "A field's default is null."
        "Any other default cannot be told from a value that was written."
    "type-case" Style Off false style::type_case,
        "Records, enums and protocols start with a capital and have no `_`."
        "Their names become those of classes."
    "field-case" Style Off false style::mixed_field_case,
        "All fields are in snake_case, or all in camelCase; the majority decides."
        "Names can then be guessed."
    "namespace-path" Style Off false style::namespace_path,
        "A file's folder is its namespace, and a file of one JSON or YAML type has that type's name."
        "Types can then be found, and topics match namespaces."
    "key-order" Style Off true style::key_order,
        "Keys in JSON and YAML are in avro-preprocessor's order."
        "Diffs stay small. The fix is for JSON."
    "file-cycle" Style Off false style::file_cycle,
        "Files do not refer to each other in a cycle."
        "Tools that read one file after another cannot order them."
}

impl Rule {
    /// The rule with this id.
    pub fn find(id: &str) -> Option<&'static Rule> {
        RULES.iter().find(|rule| rule.id == id)
    }

    /// Its row in the manual.
    #[doc(hidden)]
    pub fn to_markdown(&self) -> String {
        let fix = if self.has_fix { ", fixable" } else { "" };
        format!(
            "| `{}` | {} | {}{fix} | {} {} |",
            self.id,
            self.group.id(),
            self.level,
            self.purpose,
            self.reason
        )
    }
}
