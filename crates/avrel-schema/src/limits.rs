//! Every limit on input, in one place.

/// How deeply the JSON of a schema may nest. Java's JSON library stops at the same depth.
pub const MAX_SCHEMA_NESTING: usize = 1_000;

/// The size of one source file, in bytes.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// How many bytes the aliases of one YAML file may add to it.
pub const MAX_YAML_EXPANSION: usize = 32 << 20;

/// How many values one default may stand for, once the defaults of nested records are filled in.
pub const MAX_DEFAULT_VALUES: usize = 1_000_000;

/// How many syntax errors are reported for one file before the rest of it is given up.
pub const MAX_SYNTAX_ERRORS: usize = 50;

/// How many fields `extends` may copy in one project.
pub const MAX_INHERITED_FIELDS: usize = 2_000_000;
