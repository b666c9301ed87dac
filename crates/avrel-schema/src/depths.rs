//! Which types have values at all, and how shallow those can be.

use foldhash::HashMap;

use crate::{Graph, Kind, TypeId};

/// How many named types enclose the deepest part of each type's shallowest value.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Depths(HashMap<TypeId, u32>);

impl Depths {
    /// Covers the roots and all that they hold.
    pub fn of(graph: &Graph, roots: &[TypeId]) -> Depths {
        let (mut depths, named) = (Depths::default(), graph.named_types(roots));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &id in named.iter().rev() {
                let depth = match &graph[id].kind {
                    Kind::Enum(it) if it.symbols.is_empty() => None,
                    _ => graph[id]
                        .children()
                        .try_fold(0, |most, child| Some(depths.get(graph, child)?.max(most))),
                };
                if let Some(depth) = depth.map(|depth| depth + 1) {
                    has_changed |= depths.0.insert(id, depth) != Some(depth);
                }
            }
        }
        depths
    }

    /// `None` for a type with no values, such as a record that must hold itself.
    pub fn get(&self, graph: &Graph, id: TypeId) -> Option<u32> {
        match &graph[id].kind {
            Kind::Union(branches) => branches.iter().filter_map(|&branch| self.get(graph, branch)).min(),
            _ if graph[id].named().is_some() => self.0.get(&id).copied(),
            _ => Some(0),
        }
    }
}
