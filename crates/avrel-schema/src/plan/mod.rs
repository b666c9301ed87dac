//! Plans how data written with one schema is read with another.
//!
//! A [`Plan`] is built once for a writer and a reader, so decoding never compares names. Its
//! [problems](Plan::problems) are read off the same steps that decoders follow, which keeps
//! "is compatible" and "decodes" from disagreeing.

mod build;
mod level;
pub(crate) mod matching;
mod problem;

use std::sync::Arc;

pub use level::{Direction, Level, Violation};
pub use problem::{Problem, ProblemKind};

use crate::{Schema, TypeId};

/// How to read a writer's data as a reader's.
///
/// ```
/// use avrel_schema::{Plan, Schema};
///
/// let (int, long) = (Schema::parse(r#""int""#)?, Schema::parse(r#""long""#)?);
/// assert!(Plan::new(&int, &long).problems().is_empty());
/// assert_eq!(Plan::new(&long, &int).problems()[0].kind.as_str(), "TYPE_MISMATCH");
/// # Ok::<(), avrel_schema::Report>(())
/// ```
#[derive(Debug)]
pub struct Plan {
    writer: Schema,
    reader: Schema,
    root: Step,
    records: Vec<RecordPlan>,
    step_count: usize,
    is_identity: bool,
    keeps_logical_types: bool,
}

/// How to read one value.
#[derive(Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Step {
    /// What to do.
    pub action: Action,
    /// The writer's type.
    pub writer: TypeId,
    /// The type of the result. In a reader's union, that of the chosen branch.
    pub reader: TypeId,
    /// Which branch of the reader's union the result is, if the reader has one here.
    pub branch: Option<Branch>,
    /// A number below [`Plan::step_count`], for tables that decoders keep beside the plan.
    pub index: u32,
    /// Whether the writer's value takes no bytes, so that the input's size does not bound their number.
    pub is_empty: bool,
}

/// A branch of a reader's union.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Branch {
    /// The union.
    pub union: TypeId,
    /// The position in it.
    pub index: u32,
}

/// What a [`Step`] does. A variant named for a type gives a value of that type.
#[derive(Debug)]
#[allow(missing_docs)]
#[repr(u8)]
#[doc(hidden)]
pub enum Action {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    IntAsLong,
    IntAsFloat,
    IntAsDouble,
    LongAsFloat,
    LongAsDouble,
    FloatAsDouble,
    Fixed(usize),
    /// The reader's symbol for each of the writer's, where there is one.
    Enum(Arc<[Option<u32>]>),
    Array(Box<Step>),
    Map(Box<Step>),
    /// Reads the writer's branch index, and goes on with that step.
    Union(Box<[Step]>),
    /// A position in [`Plan::records`].
    Record(usize),
    /// This value cannot be read.
    Fail(Mismatch),
}

/// Why a value cannot be read.
#[derive(Debug)]
#[doc(hidden)]
pub enum Mismatch {
    /// The types differ, and the writer's cannot be promoted.
    Type,
    /// No branch of the reader's union matches.
    Branch,
    /// The names differ. Holds the step that would apply if they did not, for its further problems.
    Name(Box<Step>),
    /// Two fixed types differ in size.
    Size,
    /// The bytes would be read, but with another meaning.
    Logical,
    /// The reader's field at this position is not written and has no default.
    Field(usize),
    /// The pair of schemas is past [`MAX_PLAN_STEPS`](crate::limits::MAX_PLAN_STEPS).
    TooComplex,
}

/// How to read one record as another.
#[derive(Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct RecordPlan {
    /// What to do, in order. Those that give a value do so in the order of the reader's fields.
    pub fields: Vec<FieldStep>,
    /// Whether every step is a [`Source::Next`].
    pub is_in_order: bool,
    /// The writer's record and the reader's, unless it only passes over a value or reads a default.
    pub resolves: Option<(TypeId, TypeId)>,
}

/// One step in reading a record.
#[derive(Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct FieldStep {
    /// Where the bytes are.
    pub source: Source,
    /// How to read them. For a field that gives no value, its ids are all of the writer's graph.
    pub step: Step,
    /// The field's position: in the reader's record if it gives a value, otherwise in the writer's.
    pub position: usize,
}

/// Where the bytes of a field are.
#[derive(Debug)]
#[doc(hidden)]
pub enum Source {
    /// Next in the input.
    Next,
    /// Next in the input, but the reader has no use for them. Gives no value.
    Drop,
    /// Next in the input, but wanted later. Gives no value; the place is marked.
    Mark,
    /// At this mark, counting from the record's first.
    Marked(usize),
    /// Not in the input: these are the bytes of the reader's default, padded so that decoders can read ahead.
    Default(Box<[u8]>),
}

impl Plan {
    /// Plans any pair. One that is not compatible still reads every datum that avoids its problems.
    pub fn new(writer: &Schema, reader: &Schema) -> Plan {
        build::plan(writer, reader, None)
    }

    /// Plans many pairs of types from the graphs of two schemas, and what they share only once.
    /// The root is an [`Action::Union`] with a step for each pair.
    #[doc(hidden)]
    pub fn of_pairs(writer: &Schema, reader: &Schema, pairs: &[(TypeId, TypeId)]) -> Plan {
        build::plan(writer, reader, Some(pairs))
    }

    /// The schema that the data was written with.
    pub fn writer(&self) -> &Schema {
        &self.writer
    }

    /// The schema of the results.
    #[inline]
    pub fn reader(&self) -> &Schema {
        &self.reader
    }

    /// The step for a whole datum.
    #[inline]
    #[doc(hidden)]
    pub fn root(&self) -> &Step {
        &self.root
    }

    /// The plans of all records that [`Action::Record`] refers to.
    #[inline]
    #[doc(hidden)]
    pub fn records(&self) -> &[RecordPlan] {
        &self.records
    }

    /// How many steps there are in all.
    #[doc(hidden)]
    pub fn step_count(&self) -> usize {
        self.step_count
    }

    /// Whether the writer's bytes are already the reader's.
    pub fn is_identity(&self) -> bool {
        self.is_identity
    }

    /// Whether no value gains, loses or changes a logical type, be it one that Avro does not know.
    #[doc(hidden)]
    pub fn keeps_logical_types(&self) -> bool {
        self.keeps_logical_types
    }
}
