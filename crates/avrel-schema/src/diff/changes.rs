//! The changes within one pair of types.

use super::{Change, ChangeKind, is_one_type};
use crate::diagnostic::abridge;
use crate::json::{Json, Object};
use crate::plan::matching;
use crate::{Enum, Field, Graph, Kind, Type, TypeId};

struct Changes<'g> {
    graphs: [&'g Graph; 2],
    found: Vec<Change>,
    /// The fields that the next changes are about.
    fields: (Option<usize>, Option<usize>),
}

/// Also returns the uses of types to go on with.
pub(super) fn between(graphs: [&Graph; 2], from: TypeId, to: TypeId) -> (Vec<Change>, Vec<(TypeId, TypeId)>) {
    let (old, new) = (&graphs[0][from], &graphs[1][to]);
    let mut changes = Changes { graphs, found: Vec::new(), fields: (None, None) };
    let Some((before, after)) = old.named().zip(new.named()).filter(|_| matching::same_kind(old, new)) else {
        changes.of_use(from, to);
        return (changes.found, vec![(from, to)]);
    };
    if before.name != after.name {
        changes.add(ChangeKind::Renamed, format!("renamed from `{}`", before.name));
    }
    changes.of_notes(
        [&before.doc, &after.doc],
        before.aliases == after.aliases,
        [&old.attributes, &new.attributes],
    );
    match (&old.kind, &new.kind) {
        (Kind::Enum(old), Kind::Enum(new)) => changes.of_enum(old, new),
        (Kind::Fixed(old), Kind::Fixed(new)) => {
            changes.of_value(ChangeKind::Size, "the size", Some(old.size), Some(new.size))
        }
        _ => {}
    }
    let uses = changes.of_fields(old, new);
    (changes.found, uses)
}

impl Changes<'_> {
    fn add(&mut self, kind: ChangeKind, text: String) {
        self.found.push(Change { kind, old_field: self.fields.0, new_field: self.fields.1, text });
    }

    fn of_value<T: PartialEq + ToString>(
        &mut self,
        kind: ChangeKind,
        what: &str,
        old: Option<T>,
        new: Option<T>,
    ) {
        if old != new {
            let text = match [old, new].map(|value| value.map(|it| abridge(&it.to_string()))) {
                [Some(old), Some(new)] => format!("{what} was {old}, and is {new}"),
                [None, new] => format!("{what} is set to {}", new.unwrap_or_default()),
                [old, None] => format!("{what} is removed; it was {}", old.unwrap_or_default()),
            };
            self.add(kind, text);
        }
    }

    fn of_notes(&mut self, docs: [&Option<String>; 2], has_same_aliases: bool, [old, new]: [&Object; 2]) {
        if docs[0] != docs[1] {
            self.add(ChangeKind::Doc, "the doc changes".into());
        }
        if !has_same_aliases {
            self.add(ChangeKind::Aliases, "the aliases change".into());
        }
        let added = new.iter().filter(|it| old.get(&it.key).is_none());
        for key in old.iter().chain(added).map(|it| &it.key).filter(|key| old.get(key) != new.get(key)) {
            self.of_value(
                ChangeKind::Attribute(key.clone()),
                &format!("`{key}`"),
                old.get(key),
                new.get(key),
            );
        }
    }

    fn of_enum(&mut self, old: &Enum, new: &Enum) {
        for symbol in old.symbols.iter().filter(|it| new.position(it).is_none()) {
            self.add(ChangeKind::SymbolRemoved(symbol.clone()), format!("the symbol {symbol} is removed"));
        }
        for symbol in new.symbols.iter().filter(|it| old.position(it).is_none()) {
            self.add(ChangeKind::SymbolAdded(symbol.clone()), format!("the symbol {symbol} is added"));
        }
        if !new.symbols.iter().filter_map(|it| old.position(it)).is_sorted() {
            self.add(ChangeKind::Reordered, "the symbols are in another order".into());
        }
        let [old, new] = [old, new].map(|it| it.default.and_then(|at| it.symbols.get(at)));
        self.of_value(ChangeKind::Default, "the default", old, new);
    }

    fn of_fields(&mut self, old: &Type, new: &Type) -> Vec<(TypeId, TypeId)> {
        let (sources, mut is_kept, mut uses) =
            (new.fields_from(old), vec![false; old.fields().len()], Vec::new());
        if !sources.iter().flatten().is_sorted() {
            self.add(ChangeKind::Reordered, "the fields are in another order".into());
        }
        for (to, (field, from)) in new.fields().iter().zip(sources).enumerate() {
            self.fields = (from, Some(to));
            if let Some(from) = from {
                is_kept[from] = true;
                self.of_field(&old.fields()[from], field);
                uses.push((old.fields()[from].ty, field.ty));
            } else {
                let default = field
                    .default
                    .as_ref()
                    .map(|it| format!(", with the default {}", abridge(&it.to_string())));
                let ty = self.graphs[1].describe(field.ty);
                self.add(ChangeKind::FieldAdded, format!("added as `{ty}`{}", default.unwrap_or_default()));
            }
        }
        for (from, field) in old.fields().iter().enumerate().filter(|&(at, _)| !is_kept[at]) {
            self.fields = (Some(from), None);
            self.add(
                ChangeKind::FieldRemoved,
                format!("removed; it was `{}`", self.graphs[0].describe(field.ty)),
            );
        }
        uses
    }

    fn of_field(&mut self, old: &Field, new: &Field) {
        if old.name != new.name {
            self.add(ChangeKind::FieldRenamed, format!("renamed from `{}`", old.name));
        }
        self.of_use(old.ty, new.ty);
        self.of_value::<&Json>(
            ChangeKind::Default,
            "the default",
            old.default.as_ref(),
            new.default.as_ref(),
        );
        self.of_value(ChangeKind::Reordered, "`order`", Some(old.order.as_str()), Some(new.order.as_str()));
        self.of_notes([&old.doc, &new.doc], old.aliases == new.aliases, [&old.attributes, &new.attributes]);
    }

    fn of_use(&mut self, from: TypeId, to: TypeId) {
        if !self.is_same_use(from, to) {
            let (old, new) = (self.graphs[0].describe(from), self.graphs[1].describe(to));
            let text = if old == new {
                format!("`{new}` changes within")
            } else {
                format!("was `{old}`, and is `{new}`")
            };
            self.add(ChangeKind::Retyped, text);
        }
    }

    fn is_same_use(&self, from: TypeId, to: TypeId) -> bool {
        let (old, new) = (&self.graphs[0][from], &self.graphs[1][to]);
        if old.named().is_some() || new.named().is_some() {
            return is_one_type(self.graphs, from, to) && matching::names_match(old, new);
        }
        old.label() == new.label()
            && old.attributes == new.attributes
            && old.children().count() == new.children().count()
            && old.children().zip(new.children()).all(|(from, to)| self.is_same_use(from, to))
    }
}
