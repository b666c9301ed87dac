//! What a type holds at any depth: this decides on boxes, lifetimes and limits.

use std::cell::RefCell;

use avrel_schema::{Graph, Kind, Type, TypeId};
use foldhash::{HashMap, HashSet};

/// Which types count as held.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Through {
    Anything,
    /// Not arrays or maps, which keep their items on the heap.
    RecordsAndUnions,
    Records,
}

pub(super) struct Shapes<'g> {
    graph: &'g Graph,
    held: RefCell<HashMap<(TypeId, Through), HashSet<TypeId>>>,
}

impl<'g> Shapes<'g> {
    pub(super) fn new(graph: &'g Graph) -> Self {
        Shapes { graph, held: RefCell::default() }
    }

    /// Whether it has text or bytes to borrow.
    pub(super) fn borrows(&self, id: TypeId) -> bool {
        let is_borrowed = |ty: &Type| match ty.kind {
            Kind::String | Kind::Bytes => ty.logical.is_none(),
            _ => matches!(ty.kind, Kind::Map(_)),
        };
        self.with_held(id, Through::Anything, |held| held.iter().any(|&id| is_borrowed(&self.graph[id])))
    }

    /// Whether it can be `Eq` and `Hash`.
    pub(super) fn is_exact(&self, id: TypeId) -> bool {
        let is_real = |id: &TypeId| matches!(self.graph[*id].kind, Kind::Float | Kind::Double);
        self.with_held(id, Through::Anything, |held| !held.iter().any(is_real))
    }

    pub(super) fn is_recursive(&self, record: TypeId) -> bool {
        self.graph[record].children().any(|child| self.holds(child, record, Through::Anything))
    }

    pub(super) fn holds(&self, outer: TypeId, inner: TypeId, through: Through) -> bool {
        self.with_held(outer, through, |held| held.contains(&inner))
    }

    /// `look` gets the type itself and those that it holds.
    fn with_held(&self, id: TypeId, through: Through, look: impl FnOnce(&HashSet<TypeId>) -> bool) -> bool {
        look(self.held.borrow_mut().entry((id, through)).or_insert_with(|| {
            let (mut held, mut pending) = (HashSet::default(), vec![id]);
            while let Some(id) = pending.pop() {
                let is_entered = match self.graph[id].kind {
                    Kind::Record(_) => true,
                    Kind::Union(_) => through != Through::Records,
                    _ => through == Through::Anything,
                };
                if held.insert(id) && is_entered {
                    pending.extend(self.graph[id].children());
                }
            }
            held
        }))
    }
}
