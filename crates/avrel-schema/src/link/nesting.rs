//! Refuses a type whose self-contained form would nest past the limit.
//!
//! Short files can chain into a schema of any depth. After this check, code may recurse over
//! a schema as long as it enters each named type once.

use crate::limits::{MAX_NESTING_STEPS, MAX_SCHEMA_NESTING};
use crate::{Code, Diagnostic, Graph, Kind, Type, TypeId};

pub(super) fn check(graph: &Graph, roots: &[TypeId]) -> Option<Diagnostic> {
    let count = graph.types.len();
    let mut walk =
        Walk { graph, heights: vec![Height::Unknown; count], entered_from: vec![None; count], steps: 0 };
    let named = graph.ids().filter(|&id| graph[id].named().is_some());
    let root = named.chain(roots.iter().copied()).find(|&root| {
        walk.height(root, 0).is_none_or(|height| height > MAX_SCHEMA_NESTING) && !walk.fits(root, root, 0)
    })?;
    let name = graph[root].label();
    let message = if walk.steps > MAX_NESTING_STEPS {
        format!(
            "`{name}` is one of too many types that all refer to each other: checking them takes over {MAX_NESTING_STEPS} steps"
        )
    } else {
        format!("written out whole, `{name}` nests deeper than {MAX_SCHEMA_NESTING} levels of JSON")
    };
    let help = "a record inside a record takes three levels; shorten the chain of types";
    Some(Diagnostic::error(Code::Limit, message).at(graph[root].span).help(help))
}

#[derive(Clone, Copy)]
enum Height {
    Unknown,
    /// Being measured, or in or above a cycle.
    Unbounded,
    AtMost(usize),
}

struct Walk<'a> {
    graph: &'a Graph,
    heights: Vec<Height>,
    entered_from: Vec<Option<TypeId>>,
    steps: usize,
}

impl Walk<'_> {
    /// A quick upper bound, shared between roots. `None` where only an exact walk can tell.
    fn height(&mut self, id: TypeId, depth: usize) -> Option<usize> {
        match self.heights[id.index()] {
            Height::AtMost(height) => return Some(height),
            Height::Unknown if depth <= MAX_SCHEMA_NESTING => self.heights[id.index()] = Height::Unbounded,
            _ => return None,
        }
        let ty = &self.graph[id];
        let mut height = own_height(ty);
        for child in ty.children() {
            height = height.max(step(ty) + self.height(child, depth + step(ty))?);
        }
        self.heights[id.index()] = Height::AtMost(height);
        Some(height)
    }

    /// Walks as the printer does.
    fn fits(&mut self, root: TypeId, id: TypeId, depth: usize) -> bool {
        let ty = &self.graph[id];
        self.steps += 1;
        let is_shallow = matches!(self.heights[id.index()], Height::AtMost(height) if depth + height <= MAX_SCHEMA_NESTING);
        if is_shallow || (ty.named().is_some() && self.entered_from[id.index()].replace(root) == Some(root)) {
            return true;
        }
        self.steps <= MAX_NESTING_STEPS
            && depth + own_height(ty) <= MAX_SCHEMA_NESTING
            && ty.children().all(|child| self.fits(root, child, depth + step(ty)))
    }
}

/// How many brackets lie between a type and its children.
fn step(ty: &Type) -> usize {
    if ty.as_record().is_some() { 3 } else { 1 }
}

fn own_height(ty: &Type) -> usize {
    let body = match &ty.kind {
        Kind::Record(record) => {
            let values = record.fields.iter().map(|field| {
                let default = field.default.as_ref().map_or(0, |default| default.nesting());
                3 + default.max(field.attributes.nesting()).max(usize::from(!field.aliases.is_empty()))
            });
            values.max().unwrap_or(2)
        }
        Kind::Enum(_) | Kind::Fixed(_) => 2,
        Kind::Array(_) | Kind::Map(_) | Kind::Union(_) => 1,
        _ => 0,
    };
    if ty.attributes.is_empty() { body } else { body.max(1 + ty.attributes.nesting()) }
}
