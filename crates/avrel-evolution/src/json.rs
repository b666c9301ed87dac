//! Changes that show when data is written as JSON, plain or in the specification's encoding.

use avrel_schema::diff::{Change, ChangeKind, Counterparts, Matched, matched_types};
use avrel_schema::{Kind, Logical, Type};

use crate::comparison::{Draft, Group};
use crate::rules::{JSON_KEY, JSON_VALUE};

pub(crate) fn of_change(group: &Group, types: &Counterparts, change: &Change) -> Option<Draft> {
    let [old_graph, new_graph] = group.graphs();
    let (old, new) = (&old_graph[types.old], &new_graph[types.new]);
    let (before, after) =
        (change.old_field.map(|at| &old.fields()[at]), change.new_field.map(|at| &new.fields()[at]));
    let draft = |rule, message| Draft::of(rule, types, change, message);
    let relabelled = |old: &Type, new: &Type| {
        format!("the branch's label \"{}\" becomes \"{}\"", old.label(), new.label())
    };
    Some(match (&change.kind, before, after) {
        (ChangeKind::FieldRemoved, Some(old), _) => {
            draft(&JSON_KEY, format!("the key \"{}\" is gone", old.json_name())).fix("keep the field")
        }
        (ChangeKind::FieldRenamed | ChangeKind::Attribute(_), Some(old), Some(new))
            if old.json_name() != new.json_name() =>
        {
            draft(&JSON_KEY, format!("the key \"{}\" becomes \"{}\"", old.json_name(), new.json_name()))
                .fix(format!("for plain JSON, add `\"json-name\": \"{}\"`", old.json_name()))
        }
        (ChangeKind::Renamed, ..) if types.is_branch => {
            draft(&JSON_VALUE, relabelled(old, new)).fix("keep the full name")
        }
        (ChangeKind::SymbolRemoved(symbol), ..) => {
            draft(&JSON_VALUE, format!("\"{symbol}\" is no longer taken")).fix(format!("keep {symbol}"))
        }
        (ChangeKind::Attribute(_), None, None) if is_respelt(old, new) => {
            draft(&JSON_VALUE, format!("the values of `{}` are spelt otherwise", new.label()))
                .fix("keep its logical type")
        }
        (ChangeKind::Retyped, ..) => {
            let (from, to) = before.zip(after).map_or((types.old, types.new), |(old, new)| (old.ty, new.ty));
            let difference = |it: Matched| {
                let (old, new) = (&old_graph[it.old], &new_graph[it.new]);
                let (was, is) = (old_graph.describe(it.old), new_graph.describe(it.new));
                match it.are_branches {
                    _ if old.named().is_none() && is_respelt(old, new) => {
                        Some(format!("`{was}` is spelt otherwise as `{is}`"))
                    }
                    [true, true] if old.named().is_none() && old.label() != new.label() => {
                        Some(relabelled(old, new))
                    }
                    [was_branch, is_branch] if was_branch != is_branch && !matches!(old.kind, Kind::Null) => {
                        let verb = if is_branch { "now wraps" } else { "no longer wraps" };
                        Some(format!("the specification's encoding {verb} `{is}` in a label"))
                    }
                    _ => None,
                }
            };
            let message = matched_types(old_graph, from, new_graph, to).into_iter().find_map(difference)?;
            draft(&JSON_VALUE, message).fix("keep the type, and use a new field for the other")
        }
        _ => return None,
    })
}

fn is_respelt(old: &Type, new: &Type) -> bool {
    let spelling = |ty: &Type| match (ty.logical, &ty.kind) {
        (Some(Logical::Decimal { .. } | Logical::BigDecimal), _) => "number",
        (Some(Logical::Uuid), _) => "string",
        (Some(logical), _) => logical.name(),
        (None, Kind::Int | Kind::Long | Kind::Float | Kind::Double) => "number",
        (None, kind) => kind.keyword(),
    };
    spelling(old) != spelling(new)
}
