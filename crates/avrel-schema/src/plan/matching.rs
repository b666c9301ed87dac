//! The specification's rules for which types, branches and fields go together.

use foldhash::HashMap;

use super::Action;
use crate::{Graph, Kind, Logical, Record, Type, TypeId};

/// How to read one primitive as another, if that is allowed.
pub(crate) fn primitive(writer: &Kind, reader: &Kind) -> Option<Action> {
    Some(match (writer, reader) {
        (Kind::Null, Kind::Null) => Action::Null,
        (Kind::Boolean, Kind::Boolean) => Action::Boolean,
        (Kind::Int, Kind::Int) => Action::Int,
        (Kind::Long, Kind::Long) => Action::Long,
        (Kind::Float, Kind::Float) => Action::Float,
        (Kind::Double, Kind::Double) => Action::Double,
        (Kind::Bytes | Kind::String, Kind::Bytes) => Action::Bytes,
        (Kind::Bytes | Kind::String, Kind::String) => Action::String,
        (Kind::Int, Kind::Long) => Action::IntAsLong,
        (Kind::Int, Kind::Float) => Action::IntAsFloat,
        (Kind::Int, Kind::Double) => Action::IntAsDouble,
        (Kind::Long, Kind::Float) => Action::LongAsFloat,
        (Kind::Long, Kind::Double) => Action::LongAsDouble,
        (Kind::Float, Kind::Double) => Action::FloatAsDouble,
        _ => return None,
    })
}

pub(crate) fn same_kind(writer: &Type, reader: &Type) -> bool {
    std::mem::discriminant(&writer.kind) == std::mem::discriminant(&reader.kind)
}

/// Namespaces do not count, but an alias must be the writer's full name.
pub(crate) fn names_match(writer: &Type, reader: &Type) -> bool {
    writer.named().zip(reader.named()).is_none_or(|(writer, reader)| {
        writer.name.short() == reader.name.short() || reader.aliases.contains(&writer.name)
    })
}

/// Adding or removing a logical type keeps the stored value; exchanging one for another does not.
pub(crate) fn keeps_meaning(writer: &Type, reader: &Type) -> bool {
    match (writer.logical, reader.logical) {
        (
            Some(Logical::Decimal { precision, scale }),
            Some(Logical::Decimal { precision: room, scale: same }),
        ) => precision <= room && scale == same,
        (Some(writer), Some(reader)) => writer == reader,
        _ => true,
    }
}

/// Chooses among the branches of a reader's union.
pub(crate) struct Branches<'a> {
    graph: &'a Graph,
    branches: &'a [TypeId],
    /// Only for a union so long that searching it for every writer's branch would be slow.
    by_label: HashMap<&'a str, usize>,
}

impl<'a> Branches<'a> {
    pub(crate) fn new(graph: &'a Graph, branches: &'a [TypeId]) -> Self {
        let long = if branches.len() > 16 { branches } else { &[] };
        Self {
            graph,
            branches,
            by_label: long.iter().enumerate().map(|(at, &id)| (graph[id].label(), at)).collect(),
        }
    }

    /// The exact type first, as Java does; then the first that matches.
    pub(crate) fn choose(&self, writer: &Type) -> Option<(usize, TypeId)> {
        let find = |test: &dyn Fn(&Type) -> bool| self.branches.iter().position(|&id| test(&self.graph[id]));
        let matches = |reader: &Type| match (&writer.kind, &reader.kind) {
            (Kind::Fixed(a), Kind::Fixed(b)) if a.size != b.size => false,
            (a, b) => (same_kind(writer, reader) && names_match(writer, reader)) || primitive(a, b).is_some(),
        };
        let labelled = match self.by_label.is_empty() {
            true => find(&|reader| reader.label() == writer.label()),
            false => self.by_label.get(writer.label()).copied(),
        };
        let exact = labelled.filter(|&at| matches(&self.graph[self.branches[at]]));
        // A branch with the right label that does not match gives the most useful problem.
        exact.or_else(|| find(&matches)).or(labelled).map(|at| (at, self.branches[at]))
    }
}

/// The position of the writer's field for each of the reader's. No field is read twice.
pub(crate) fn fields(writer: &Record, reader: &Record) -> Vec<Option<usize>> {
    let mut sources: Vec<Option<usize>> =
        reader.fields.iter().map(|field| writer.position(&field.name)).collect();
    let mut renamed = Vec::new();
    for (source, field) in sources.iter_mut().zip(&reader.fields).filter(|(source, _)| source.is_none()) {
        let mut aliased = field.aliases.iter().filter_map(|alias| writer.position(alias));
        *source = aliased.find(|position| !renamed.contains(position));
        renamed.extend(*source);
    }
    // An alias renames the writer's field, so a reader's field with the old name is a new one.
    for position in renamed {
        if let Some(namesake) = reader.position(&writer.fields[position].name) {
            sources[namesake] = None;
        }
    }
    sources
}
