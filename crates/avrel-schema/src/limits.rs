//! Every limit on input, in one place.

/// How deeply the JSON of a schema may nest. Java's JSON library stops at the same depth.
pub const MAX_SCHEMA_NESTING: usize = 1_000;

/// How many steps it may take to measure the nesting of types in cycles, where each needs a walk of its own.
pub const MAX_NESTING_STEPS: usize = 200_000_000;

/// How deeply `[` and `{` may nest in YAML. The parser counts them in one byte.
pub const MAX_YAML_BRACKETS: usize = 255;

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

/// How many steps the plan for one pair of schemas may have.
pub const MAX_PLAN_STEPS: usize = 5_000_000;

/// How many different keys an object may show before inference takes it for a map.
pub const MAX_INFERRED_KEYS: usize = 1_000;

/// How many different fields inference keeps track of.
pub const MAX_INFERRED_FIELDS: usize = 500_000;

/// How many values a schema may have once each use of a type is written out, to be given columns.
pub const MAX_COLUMNS: usize = 100_000;

/// How deeply the columns that are written to Arrow or Parquet nest. Readers stop near 64 levels, or 100 of Parquet's.
pub const MAX_ARROW_NESTING: usize = 48;

/// The limits on data. They are far above real use, and can be raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The size of one record or block, in bytes, before and after decompression.
    pub max_block_bytes: usize,
    /// How deeply records, arrays and maps may nest. Each level takes some stack.
    pub max_depth: u32,
    /// How many values that take no bytes, such as the nulls of an array, one block or datum may hold.
    pub max_empty_items: u64,
}

impl Limits {
    /// What applies unless something else is asked for.
    pub const DEFAULT: Limits =
        Limits { max_block_bytes: 256 << 20, max_depth: 500, max_empty_items: 10_000_000 };

    /// How much stack a thread needs to reach [`max_depth`](Self::max_depth), with room to spare.
    pub fn stack_bytes(&self) -> usize {
        (self.max_depth as usize).saturating_mul(4 << 10).max(2 << 20)
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// How many digits a decimal may have when it is turned into text or back, which takes quadratic time.
pub const MAX_DECIMAL_DIGITS: usize = 10_000;

/// How many references a schema in a registry may have, directly and through others.
pub const MAX_REFERENCES: usize = 10_000;

/// The size of the body of a request to the registry, in bytes, unless another is asked for.
pub const MAX_REQUEST_BYTES: usize = 8 << 20;

/// The longest text in a key that is loaded into PostgreSQL, whose index entries hold 2,704 bytes.
pub const MAX_POSTGRES_KEY_BYTES: usize = 2_600;
