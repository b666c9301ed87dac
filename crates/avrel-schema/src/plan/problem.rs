//! Lists the places where a plan fails.

use std::fmt::{self, NumBuffer};

use foldhash::HashSet;

use super::{Action, Mismatch, Plan, Source, Step};
use crate::diagnostic::abridge;
use crate::limits::MAX_SCHEMA_NESTING;
use crate::{Kind, Logical, TypeId};

/// The kinds of [`Problem`]. All but the last two are those of Avro for Java.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum ProblemKind {
    NameMismatch,
    FixedSizeMismatch,
    MissingEnumSymbols,
    ReaderFieldMissingDefaultValue,
    TypeMismatch,
    MissingUnionBranch,
    LogicalTypeMismatch,
    TooComplex,
}

impl ProblemKind {
    /// The name in capitals, as in Java.
    pub fn as_str(self) -> &'static str {
        match self {
            ProblemKind::NameMismatch => "NAME_MISMATCH",
            ProblemKind::FixedSizeMismatch => "FIXED_SIZE_MISMATCH",
            ProblemKind::MissingEnumSymbols => "MISSING_ENUM_SYMBOLS",
            ProblemKind::ReaderFieldMissingDefaultValue => "READER_FIELD_MISSING_DEFAULT_VALUE",
            ProblemKind::TypeMismatch => "TYPE_MISMATCH",
            ProblemKind::MissingUnionBranch => "MISSING_UNION_BRANCH",
            ProblemKind::LogicalTypeMismatch => "LOGICAL_TYPE_MISMATCH",
            ProblemKind::TooComplex => "TOO_COMPLEX",
        }
    }
}

/// One reason why some data of the writer's cannot be read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    /// As Java reports it: inside a reader's union, any of its kinds is a missing branch.
    pub kind: ProblemKind,
    /// The kind, whether or not it is inside a union.
    pub cause: ProblemKind,
    /// The place in the reader's schema, such as `/fields/0/type`.
    pub path: String,
    /// The same place in the data, such as `lines[].price`; empty at the top level.
    pub field: String,
    /// What is wrong.
    pub message: String,
    /// The smallest change to the reader that solves it.
    pub fix: String,
    /// The writer's type at that place.
    pub writer: TypeId,
    /// The reader's type at that place.
    pub reader: TypeId,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.field.is_empty() {
            write!(f, "{}: ", self.field)?;
        }
        write!(f, "{}; {}", self.message, self.fix)
    }
}

impl Plan {
    /// Every problem, in the order of the reader's fields. None means that the pair is compatible.
    pub fn problems(&self) -> Vec<Problem> {
        let mut search = Search {
            plan: self,
            found: Vec::new(),
            path: String::new(),
            field: String::new(),
            open: Vec::new(),
            visited: HashSet::default(),
        };
        search.step(&self.root, false, 0);
        search.found
    }

    /// What is wrong at a step that fails, and how to fix it.
    pub fn explain(&self, step: &Step, mismatch: &Mismatch) -> (ProblemKind, String, String) {
        if let Mismatch::TooComplex = mismatch {
            return (
                ProblemKind::TooComplex,
                format!("the schemas are too complex to compare in {} steps", crate::limits::MAX_PLAN_STEPS),
                "split them".into(),
            );
        }
        let (writer, reader) = (&self.writer.graph()[step.writer], &self.reader.graph()[step.reader]);
        let (written, read) =
            (self.writer.graph().describe(step.writer), self.reader.graph().describe(step.reader));
        match (mismatch, &writer.kind, &reader.kind) {
            (Mismatch::Branch, ..) => (
                ProblemKind::MissingUnionBranch,
                format!("the reader's union `{read}` has no branch for `{written}`"),
                format!("add `{written}` to the union"),
            ),
            (Mismatch::Name(_), ..) => (
                ProblemKind::NameMismatch,
                format!("the writer's `{}` is named `{}` in the reader", writer.label(), reader.label()),
                format!("add \"{}\" to the aliases of `{}`", writer.label(), reader.label()),
            ),
            (Mismatch::Size, Kind::Fixed(from), Kind::Fixed(to)) => (
                ProblemKind::FixedSizeMismatch,
                format!("`{}` is written with {} bytes but read with {}", reader.label(), from.size, to.size),
                format!("keep the size at {}, and use a new field for the other", from.size),
            ),
            (Mismatch::Logical, ..) => (
                ProblemKind::LogicalTypeMismatch,
                format!("`{written}` does not keep its value when read as `{read}`"),
                match writer.logical {
                    Some(Logical::Decimal { precision, scale }) => {
                        format!("keep scale {scale} and a precision of at least {precision}")
                    }
                    _ => format!("keep `{written}`, and use a new field for the other"),
                },
            ),
            (&Mismatch::Field(position), _, Kind::Record(record)) => (
                ProblemKind::ReaderFieldMissingDefaultValue,
                format!(
                    "field `{}` of `{read}` is not in the writer's schema, and has no default",
                    record.fields[position].name
                ),
                "give it a default, or an alias if it was renamed".into(),
            ),
            _ => (
                ProblemKind::TypeMismatch,
                format!("`{written}` cannot be read as `{read}`"),
                match writer.kind {
                    Kind::Null => "keep null in the reader's type".into(),
                    _ => format!("keep `{written}`, or make the reader's type a union that holds it"),
                },
            ),
        }
    }
}

struct Search<'a> {
    plan: &'a Plan,
    found: Vec<Problem>,
    path: String,
    field: String,
    /// The records being searched. Meeting one again adds nothing.
    open: Vec<usize>,
    visited: HashSet<(usize, bool)>,
}

impl Search<'_> {
    fn step(&mut self, step: &Step, is_in_union: bool, depth: usize) {
        if depth > 2 * MAX_SCHEMA_NESTING {
            return self.fail(step, &Mismatch::TooComplex, false);
        }
        let lengths = (self.path.len(), self.field.len());
        let is_in_union = is_in_union || step.branch.is_some();
        if let Some(branch) = step.branch {
            self.path += &format!("/{}", branch.index);
        }
        match &step.action {
            Action::Array(inner) | Action::Map(inner) => {
                let is_array = matches!(step.action, Action::Array(_));
                self.path += if is_array { "/items" } else { "/values" };
                self.field += if is_array { "[]" } else { "{}" };
                self.step(inner, is_in_union, depth + 1);
            }
            Action::Union(branches) => {
                branches.iter().for_each(|branch| self.step(branch, is_in_union, depth + 1))
            }
            &Action::Record(index)
                if !self.open.contains(&index) && self.visited.insert((index, is_in_union)) =>
            {
                self.record(step, index, is_in_union, depth);
            }
            Action::Enum(symbols) if symbols.contains(&None) => {
                self.missing_symbols(step, symbols, is_in_union)
            }
            Action::Fail(mismatch) => {
                self.fail(step, mismatch, is_in_union);
                if let Mismatch::Name(inner) = mismatch {
                    self.step(inner, is_in_union, depth + 1);
                }
            }
            _ => {}
        }
        self.path.truncate(lengths.0);
        self.field.truncate(lengths.1);
    }

    fn record(&mut self, step: &Step, index: usize, is_in_union: bool, depth: usize) {
        let plan = self.plan;
        let declared = plan.reader.graph()[step.reader].as_record().map_or(&[][..], |record| &record.fields);
        let lengths = (self.path.len(), self.field.len());
        self.open.push(index);
        // Only fields that are read from the input can have problems.
        for field in plan.records[index]
            .fields
            .iter()
            .filter(|it| matches!(it.source, Source::Next | Source::Marked(_)))
        {
            self.path.extend(["/fields/", field.position.format_into(&mut NumBuffer::new())]);
            self.path +=
                if matches!(field.step.action, Action::Fail(Mismatch::Field(_))) { "" } else { "/type" };
            self.field += if self.field.is_empty() { "" } else { "." };
            self.field += declared.get(field.position).map_or("", |field| &field.name);
            self.step(&field.step, is_in_union, depth + 1);
            self.path.truncate(lengths.0);
            self.field.truncate(lengths.1);
        }
        self.open.pop();
    }

    fn missing_symbols(&mut self, step: &Step, symbols: &[Option<u32>], is_in_union: bool) {
        let Kind::Enum(writer) = &self.plan.writer.graph()[step.writer].kind else { return };
        let missing: Vec<&str> = (writer.symbols.iter().zip(symbols))
            .filter(|(_, at)| at.is_none())
            .map(|(it, _)| &**it)
            .collect();
        let message = format!(
            "the reader's `{}` lacks {}",
            self.plan.reader.graph()[step.reader].label(),
            abridge(&missing.join(", "))
        );
        let fix = "keep the symbols, or give the enum a default symbol".into();
        self.add(step, (ProblemKind::MissingEnumSymbols, message, fix), is_in_union);
    }

    fn fail(&mut self, step: &Step, mismatch: &Mismatch, is_in_union: bool) {
        self.add(step, self.plan.explain(step, mismatch), is_in_union);
    }

    fn add(&mut self, step: &Step, (cause, message, fix): (ProblemKind, String, String), is_in_union: bool) {
        let member = match cause {
            ProblemKind::NameMismatch => "/name",
            ProblemKind::FixedSizeMismatch => "/size",
            ProblemKind::MissingEnumSymbols => "/symbols",
            _ if self.path.is_empty() => "/",
            _ => "",
        };
        let is_javas = cause < ProblemKind::LogicalTypeMismatch;
        let kind = if is_in_union && is_javas { ProblemKind::MissingUnionBranch } else { cause };
        let (path, field) = ([&self.path, member].concat(), self.field.clone());
        self.found.push(Problem {
            kind,
            cause,
            path,
            field,
            message,
            fix,
            writer: step.writer,
            reader: step.reader,
        });
    }
}
