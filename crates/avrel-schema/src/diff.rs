//! What differs between two versions of a schema. Types and fields are paired as a new reader pairs them with old data.
//!
//! ```
//! use avrel_schema::{Schema, diff::Diff};
//!
//! let old = Schema::parse(r#"{"type": "enum", "name": "Size", "symbols": ["S"]}"#)?;
//! let new = Schema::parse(r#"{"type": "enum", "name": "Size", "symbols": ["S", "M"]}"#)?;
//! assert_eq!(Diff::of(&old, &new).types[0].changes[0].text, "the symbol M is added");
//! # Ok::<(), avrel_schema::Report>(())
//! ```

mod changes;

use foldhash::HashMap;

use crate::plan::matching::{self, Branches};
use crate::{Graph, Kind, Schema, TypeId};

/// The types of two versions, pair by pair.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// Each pair of named types once, changed or not, and each pair of roots.
    pub types: Vec<Counterparts>,
    /// The position there of each pair of roots.
    pub roots: Vec<usize>,
}

/// One type in both versions.
#[derive(Debug)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Counterparts {
    /// Its id in the old graph.
    pub old: TypeId,
    /// Its id in the new graph.
    pub new: TypeId,
    /// How it differs, the named types that it holds aside.
    pub changes: Vec<Change>,
    /// The positions of those.
    pub held: Vec<usize>,
    /// Whether it is a branch of some union in both versions.
    pub is_branch: bool,
}

/// One difference.
#[derive(Debug)]
#[non_exhaustive]
pub struct Change {
    /// What differs.
    pub kind: ChangeKind,
    /// The position of the field in the old type, if it is about one that was there.
    pub old_field: Option<usize>,
    /// The same in the new type.
    pub new_field: Option<usize>,
    /// In words, without the name of the type or field.
    pub text: String,
}

/// The kinds of [`Change`].
#[derive(Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ChangeKind {
    Renamed,
    Retyped,
    Reordered,
    FieldAdded,
    FieldRemoved,
    FieldRenamed,
    SymbolAdded(String),
    SymbolRemoved(String),
    Size,
    Default,
    Doc,
    Aliases,
    Attribute(String),
}

/// An old type and the new one that reads it. Neither is a union.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
#[doc(hidden)]
pub struct Matched {
    pub old: TypeId,
    pub new: TypeId,
    /// Whether each is a branch of a union.
    pub are_branches: [bool; 2],
}

/// The types that go together in two uses, down to named ones.
#[doc(hidden)]
pub fn matched_types(old: &Graph, from: TypeId, new: &Graph, to: TypeId) -> Vec<Matched> {
    let mut found = Vec::new();
    match_up([old, new], from, to, &mut |matched| found.push(matched));
    found
}

fn match_up(graphs @ [olds, news]: [&Graph; 2], from: TypeId, to: TypeId, take: &mut impl FnMut(Matched)) {
    let written =
        if let Kind::Union(branches) = &olds[from].kind { branches } else { std::slice::from_ref(&from) };
    let choices =
        if let Kind::Union(branches) = &news[to].kind { Some(Branches::new(news, branches)) } else { None };
    for &old in written {
        let chosen = choices.as_ref().map_or(Some(to), |choices| Some(choices.choose(&olds[old])?.1));
        let Some(new) = chosen.filter(|&new| {
            matching::same_kind(&olds[old], &news[new])
                || matching::primitive(&olds[old].kind, &news[new].kind).is_some()
        }) else {
            continue;
        };
        take(Matched { old, new, are_branches: [old != from, choices.is_some()] });
        if let (Kind::Array(from) | Kind::Map(from), Kind::Array(to) | Kind::Map(to)) =
            (&olds[old].kind, &news[new].kind)
        {
            match_up(graphs, *from, *to, take);
        }
    }
}

/// Whether two named types are one, perhaps renamed, rather than one that a field has in place of the other.
fn is_one_type([olds, news]: [&Graph; 2], old: TypeId, new: TypeId) -> bool {
    let (before, after) = (&olds[old], &news[new]);
    let is_renamed = || news.find(before.label()).is_none() && olds.find(after.label()).is_none();
    before.named().is_some()
        && matching::same_kind(before, after)
        && (before.label() == after.label() || is_renamed())
}

impl Diff {
    /// Compares two schemas.
    pub fn of(old: &Schema, new: &Schema) -> Diff {
        Diff::of_pairs(old.graph(), new.graph(), &[(old.id(), new.id())])
    }

    /// Compares many pairs of two graphs at once, so that what they share is compared once.
    #[doc(hidden)]
    pub fn of_pairs(olds: &Graph, news: &Graph, roots: &[(TypeId, TypeId)]) -> Diff {
        let (graphs, mut types, mut positions) = ([olds, news], Vec::new(), HashMap::default());
        let mut position = |types: &mut Vec<Counterparts>, old, new| {
            *positions.entry((old, new)).or_insert_with(|| {
                types.push(Counterparts {
                    old,
                    new,
                    changes: Vec::new(),
                    held: Vec::new(),
                    is_branch: false,
                });
                types.len() - 1
            })
        };
        let roots = roots.iter().map(|&(old, new)| position(&mut types, old, new)).collect();
        let mut next = 0;
        while let Some(&Counterparts { old, new, .. }) = types.get(next) {
            let (changes, uses) = changes::between(graphs, old, new);
            types[next].changes = changes;
            for (from, to) in uses {
                match_up(graphs, from, to, &mut |it| {
                    let (before, after) = (&olds[it.old], &news[it.new]);
                    if is_one_type(graphs, it.old, it.new)
                        || (before.named().is_some() && matching::names_match(before, after))
                    {
                        let at = position(&mut types, it.old, it.new);
                        types[at].is_branch |= it.are_branches == [true; 2];
                        types[next].held.push(at);
                    }
                });
            }
            next += 1;
        }
        Diff { types, roots }
    }
}
