//! Changes that decode, but make data stand for something else.

use std::collections::BTreeSet;

use avrel_codec::DatumReader;
use avrel_schema::diagnostic::abridge;
use avrel_schema::diff::{Change, ChangeKind, Counterparts, matched_types};
use avrel_schema::json::Object;
use avrel_schema::plan::Direction;
use avrel_schema::{Field, Graph, Kind, Logical, Type, TypeId};

use crate::Comparison;
use crate::comparison::{Draft, Group};
use crate::rules::*;

pub(crate) fn of_change(group: &Group, types: &Counterparts, change: &Change) -> Vec<Draft> {
    let [old_graph, new_graph] = group.graphs();
    let (old, new) = (&old_graph[types.old], &new_graph[types.new]);
    let fields =
        change.old_field.zip(change.new_field).map(|(from, to)| (&old.fields()[from], &new.fields()[to]));
    let draft = |rule, message| Draft::of(rule, types, change, message);
    let attribute = |key: &str, rule, old: &Object, new: &Object| {
        // Once it is gone, a later change could give it any value.
        let (old, new) = Some((old.get(key)?, new.get(key))).filter(|&(old, new)| Some(old) != new)?;
        let new = new.map_or("removed".into(), ToString::to_string);
        Some(
            draft(rule, format!("`{key}` was {old}, and is {new}"))
                .fix("keep it, and use a new field for the other"),
        )
    };
    // The plan speaks for the logical types that Avro knows.
    let of_types = |old: &Type, new: &Type| {
        if let (
            Kind::String,
            Some(logical @ (Logical::Uuid | Logical::Decimal { .. } | Logical::BigDecimal)),
            None,
        ) = (&old.kind, new.logical, old.logical)
        {
            let message = match logical {
                Logical::Uuid => {
                    "a `string` becomes a UUID, and Java's classes refuse old text that is not one"
                }
                _ => "a `string` becomes a decimal, which takes its bytes for a binary number",
            };
            return Some(
                draft(&LOGICAL_TYPE_CHANGED, message.into())
                    .fix("keep it, and use a new field for the other"),
            );
        }
        let is_unknown = old.logical.is_none() || new.logical.is_none();
        let logical = attribute("logicalType", &LOGICAL_TYPE_CHANGED, &old.attributes, &new.attributes);
        attribute("unit", &UNIT_CHANGED, &old.attributes, &new.attributes).or(logical.filter(|_| is_unknown))
    };
    let found = match (&change.kind, fields) {
        (ChangeKind::Attribute(key), Some((old, new))) if key == "unit" => {
            attribute(key, &UNIT_CHANGED, &old.attributes, &new.attributes)
        }
        (ChangeKind::Attribute(_), None) => of_types(old, new),
        (ChangeKind::Retyped, _) => {
            let (from, to) = fields.map_or((types.old, types.new), |(old, new)| (old.ty, new.ty));
            let matched = matched_types(old_graph, from, new_graph, to).into_iter();
            let unnamed = matched.filter(|it| old_graph[it.old].named().is_none());
            return unnamed.filter_map(|it| of_types(&old_graph[it.old], &new_graph[it.new])).collect();
        }
        (ChangeKind::Default, Some((old, new))) if has_other_default(group, old, new) => {
            let message = format!("{}, so data without the field means something else", change.text);
            old.default
                .as_ref()
                .map(|it| draft(&DEFAULT_CHANGED, message).fix(format!("keep {}", abridge(&it.to_string()))))
        }
        (ChangeKind::Default, None) => default_symbol(old).zip(default_symbol(new)).map(|(old, _)| {
            draft(&DEFAULT_CHANGED, format!("{}, so unknown symbols mean something else", change.text))
                .fix(format!("keep {old}"))
        }),
        (ChangeKind::FieldAdded, _) => change.new_field.and_then(|at| {
            let is_removed = |it: &Change| it.kind == ChangeKind::FieldRemoved && it.old_field == Some(at);
            let (before, after) = (old.fields().get(at)?, &new.fields()[at]);
            let is_alike =
                after.default.is_some() && old_graph.describe(before.ty) == new_graph.describe(after.ty);
            (is_alike && types.changes.iter().any(is_removed)).then(|| {
                let (was, is) = (&before.name, &after.name);
                draft(
                    &ALIAS_MISSING,
                    format!("`{is}` takes the place of `{was}`, whose values are read as the default"),
                )
                .fix(format!("if it is `{was}` renamed, add `\"aliases\": [\"{was}\"]`; otherwise move it"))
            })
        }),
        (ChangeKind::FieldRemoved, _) => change.old_field.and_then(|at| {
            let was = &old.fields()[at].name;
            let is_old = |field: &Field| old.fields().iter().any(|it| it.name == field.name);
            let is = &new.fields().iter().find(|it| it.aliases.contains(was) && is_old(it))?.name;
            let message = format!(
                "old data has both `{is}` and its alias `{was}`, and readers disagree on which to take"
            );
            Some(draft(&ALIAS_AMBIGUOUS, message).fix("remove the alias"))
        }),
        _ => None,
    };
    Vec::from_iter(found)
}

fn default_symbol(ty: &Type) -> Option<&String> {
    if let Kind::Enum(it) = &ty.kind { it.symbols.get(it.default?) } else { None }
}

/// Defaults are compared as values, so `1` and `1.0` are the same.
fn has_other_default(group: &Group, old: &Field, new: &Field) -> bool {
    let (Some(before), Some(after)) = (&old.encoded_default, &new.encoded_default) else { return false };
    let (reader, mut read) =
        (DatumReader::resolving(&group.schemas[0].at(old.ty), &group.schemas[1].at(new.ty)), vec![]);
    reader.resolve(before, &mut read).is_err() || *read != **after
}

/// At any depth and sorted, as a key holds them.
fn partition_fields(graph: &Graph, holder: TypeId) -> Vec<String> {
    let described = |it: &Field| format!("{} {}", graph.describe(it.ty), it.name);
    let marked: BTreeSet<String> = graph.partition_fields(&[holder]).map(described).collect();
    Vec::from_iter(marked)
}

/// The rules that depend on what a pair is used as.
pub(crate) fn check_keys(comparison: &mut Comparison, group: &Group) {
    let [old_graph, new_graph] = group.graphs();
    for (node, types) in group.changed() {
        let (new, sites) = (&new_graph[types.new], [Some((types.old, None)), Some((types.new, None))]);
        let (before, after) =
            (partition_fields(old_graph, types.old), partition_fields(new_graph, types.new));
        if before != after {
            let message =
                format!("the partition fields were ({}), and are ({})", before.join(", "), after.join(", "));
            let fix = Some("keep them, or use a new topic".into());
            comparison.report_all(group, node, vec![Draft { rule: &KEY_CHANGED, sites, message, fix }]);
        }
        let Some(default) = default_symbol(new) else { continue };
        for change in &types.changes {
            let ChangeKind::SymbolRemoved(symbol) = &change.kind else { continue };
            let mut reached = group.reach.pairs_over([node]);
            reached.retain(|&at| group.pairs[at].level.directions().contains(&Direction::Backward));
            let draft = Draft::of(
                &SYMBOL_DEFAULTED,
                types,
                change,
                format!("{symbol} in old data is read as {default}"),
            );
            comparison.report_in(group, draft.fix(format!("keep {symbol}")), &reached);
        }
    }
    for at in group.touched().into_iter().filter(|&at| group.pairs[at].is_key) {
        let ((old, new), topics) = (group.roots[at], group.pairs[at].topics.join(", "));
        let draft = Draft {
            rule: &KEY_CHANGED,
            sites: [Some((old, None)), Some((new, None))],
            message: format!(
                "the key of {topics} changes, and its schema's id is hashed with it, so keys go to other partitions"
            ),
            fix: Some("keep the key's schema as it is, docs included, or use a new topic".into()),
        };
        comparison.report_in(group, draft, &[at]);
    }
}
