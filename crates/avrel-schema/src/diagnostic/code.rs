//! The table of diagnostic codes.

macro_rules! codes {
    ($($variant:ident $id:literal $meaning:literal,)*) => {
        /// The kind of a [`Diagnostic`](super::Diagnostic).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
            /// A lint rule or a rule on changes, by its id. Those have tables of their own.
            Rule(&'static str),
        }

        impl Code {
            /// Every code that is not a rule.
            pub const ALL: &[Code] = &[$(Code::$variant),*];

            /// The stable id that messages show, such as `unknown-type`.
            pub fn id(self) -> &'static str {
                match self {
                    $(Code::$variant => $id,)*
                    Code::Rule(id) => id,
                }
            }

            /// One sentence on what the code means.
            pub fn meaning(self) -> &'static str {
                match self {
                    $(Code::$variant => $meaning,)*
                    Code::Rule(_) => "A rule found something.",
                }
            }
        }
    };
}

codes! {
    Syntax "syntax" "The text is not valid JSON, JSON5, YAML or IDL.",
    LoneSurrogate "lone-surrogate" "A string holds half of a UTF-16 surrogate pair.",
    DuplicateKey "duplicate-key" "An object has the same key twice.",
    MissingKey "missing-key" "A required key is absent.",
    MisspeltKey "misspelt-key" "A key is almost one that Avro knows.",
    MisplacedKey "misplaced-key" "A key or annotation stands where it has no effect.",
    WrongValue "wrong-value" "A key holds the wrong kind of value.",
    InvalidName "invalid-name" "A name, namespace or symbol breaks Avro's naming rule.",
    NotPortable "not-portable" "Avro for Java accepts this, but other implementations do not.",
    UnknownType "unknown-type" "No type of this name is defined.",
    UsedBeforeDefined "used-before-defined" "A type is named before its definition in the same schema.",
    DuplicateType "duplicate-type" "One schema defines a type twice.",
    ConflictingTypes "conflicting-types" "Two files define a type differently.",
    DuplicateName "duplicate-name" "Two fields, symbols or messages share a name.",
    UselessAlias "useless-alias" "A type has its own name as an alias.",
    InvalidUnion "invalid-union" "A union holds a union, or two branches of one type.",
    InvalidDefault "invalid-default" "A default does not fit its type.",
    InvalidLogicalType "invalid-logical-type" "A logical type is misspelt or does not fit, so readers ignore it.",
    InvalidMessage "invalid-message" "A protocol's message breaks the rules for errors or one-way calls.",
    InvalidExtends "invalid-extends" "`extends` names something that is not a record, or forms a cycle.",
    FieldClash "field-clash" "An inherited field disagrees with another of the same name.",
    Convention "convention" "A schema does not fit the project's conventions, such as a topic's key.",
    Mapping "mapping" "A mapping file's annotation is unknown, matches nothing or contradicts another.",
    StrayDoc "stray-doc" "An IDL doc comment belongs to no declaration.",
    Import "import" "An IDL import is missing, or forms a cycle.",
    Limit "limit" "The input is past one of the stated limits.",
    File "file" "A file or folder cannot be found, read or written.",
    Config "config" "`avrel.toml` is not valid.",
    Generate "generate" "A schema cannot be expressed in the language that was asked for.",
    OutputClash "output-clash" "Two outputs, or an output and another file, want the same path.",
}
