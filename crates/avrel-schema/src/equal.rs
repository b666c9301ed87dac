//! Compares types in all that they say, docs and attributes included.
//!
//! The order of attributes and aliases does not count, nor where a type was written.

use crate::{Field, Graph, Kind, TypeId};

/// Compares types of the left graph with types of the right one. They may be the same graph.
#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a>(pub &'a Graph, pub &'a Graph);

impl Comparison<'_> {
    /// Whether the roots and every type that they hold are equal.
    pub(crate) fn same_schema(self, left: TypeId, right: TypeId) -> bool {
        self.same_use(left, right)
            && self.0.named_types(&[left]).into_iter().all(|id| {
                self.1.find(self.0[id].label()).is_some_and(|other| self.difference(id, other).is_none())
            })
    }

    /// Whether two places use the same type. Named types are compared by name alone.
    pub(crate) fn same_use(self, left: TypeId, right: TypeId) -> bool {
        let (a, b) = (&self.0[left], &self.1[right]);
        if a.named().is_some() || b.named().is_some() {
            return a.named().map(|named| &named.name) == b.named().map(|named| &named.name);
        }
        a.label() == b.label()
            && a.attributes == b.attributes
            && a.children().count() == b.children().count()
            && a.children().zip(b.children()).all(|(left, right)| self.same_use(left, right))
    }

    /// The first thing in which two definitions of a named type differ, as in "they differ in ...".
    pub(crate) fn difference(self, left: TypeId, right: TypeId) -> Option<String> {
        let (a, b) = (&self.0[left], &self.1[right]);
        let in_body = match (&a.kind, &b.kind) {
            (Kind::Record(a), Kind::Record(b)) if a.is_error == b.is_error => {
                self.in_fields(&a.fields, &b.fields)
            }
            (Kind::Enum(a), Kind::Enum(b)) if a.symbols != b.symbols => Some("their symbols".into()),
            (Kind::Enum(a), Kind::Enum(b)) => (a.default != b.default).then(|| "their default".into()),
            (Kind::Fixed(a), Kind::Fixed(b)) => (a.size != b.size).then(|| "their size".into()),
            _ => Some("their kind".into()),
        };
        in_body.or_else(|| {
            let (first, second) = (a.named()?, b.named()?);
            let what = if first.doc != second.doc {
                "their doc"
            } else if sorted(&first.aliases) != sorted(&second.aliases) {
                "their aliases"
            } else if a.attributes != b.attributes {
                "their attributes"
            } else {
                return None;
            };
            Some(what.into())
        })
    }

    pub(crate) fn in_fields(self, left: &[Field], right: &[Field]) -> Option<String> {
        if !left.iter().map(|field| &field.name).eq(right.iter().map(|field| &field.name)) {
            return Some("their field names".into());
        }
        let describe =
            |(a, b): (&Field, _)| Some(format!("the {} of field `{}`", self.in_field(a, b)?, a.name));
        left.iter().zip(right).find_map(describe)
    }

    /// The doc is tested last, so `"doc"` means that nothing else differs.
    pub(crate) fn in_field(self, a: &Field, b: &Field) -> Option<&'static str> {
        [
            ("type", self.same_use(a.ty, b.ty)),
            ("default", a.default == b.default),
            ("order", a.order == b.order),
            ("aliases", sorted(&a.aliases) == sorted(&b.aliases)),
            ("attributes", a.attributes == b.attributes),
            ("doc", a.doc == b.doc),
        ]
        .into_iter()
        .find_map(|(what, is_same)| (!is_same).then_some(what))
    }
}

fn sorted<T: Ord>(items: &[T]) -> Vec<&T> {
    let mut items: Vec<&T> = items.iter().collect();
    items.sort();
    items
}
