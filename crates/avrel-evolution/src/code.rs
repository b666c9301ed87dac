//! Changes to what the generators declare. Adding to a type is harmless to code that uses builders and has catch-all arms.

use std::collections::BTreeMap;

use avrel_codegen::{Declaration, declarations};
use avrel_schema::diff::{ChangeKind, Counterparts, matched_types};
use avrel_schema::{Kind, Schema};

use crate::Comparison;
use crate::comparison::{Draft, Group};
use crate::rules::{CODE_MEMBER, CODE_TYPE};

pub(crate) fn check(comparison: &mut Comparison, group: &Group) {
    let touched = group.touched();
    if touched.is_empty() {
        return;
    }
    // Names depend on their neighbours, so every type is declared.
    let roots = |side: usize| -> Vec<Schema> {
        group.roots.iter().map(|&ids| group.schemas[side].at(<[_; 2]>::from(ids)[side])).collect()
    };
    let (roots, mut found) = ([roots(0), roots(1)], BTreeMap::<_, BTreeMap<_, Vec<String>>>::new());
    for language in &comparison.options.languages {
        let [old, new] = roots.each_ref().map(|roots| declarations(language, roots));
        for (node, types) in group.diff.types.iter().enumerate() {
            let (Some(old), Some(new)) = (old.get(&types.old), new.get(&types.new)) else { continue };
            for (fields, what) in differences(group, types, old, new) {
                found
                    .entry(node)
                    .or_default()
                    .entry(fields)
                    .or_default()
                    .push(format!("in {}, {what}", language.title()));
            }
        }
    }
    for (node, places) in found {
        let types = &group.diff.types[node];
        let drafts = places.into_iter().map(|((is_type, old, new), whats): (Place, Vec<String>)| Draft {
            rule: if is_type { &CODE_TYPE } else { &CODE_MEMBER },
            sites: [Some((types.old, old)), Some((types.new, new))],
            message: whats.join("; "),
            fix: Some(match (old, new) {
                (None, Some(_)) => "give it a default".into(),
                _ => "keep it and mark it deprecated, or release its users with it".into(),
            }),
        });
        comparison.report_all(group, node, drafts.collect());
    }
}

/// Whether it is the type's own name, and the old and new field.
type Place = (bool, Option<usize>, Option<usize>);

fn differences(
    group: &Group,
    types: &Counterparts,
    old: &Declaration,
    new: &Declaration,
) -> Vec<(Place, String)> {
    let [old_graph, new_graph] = group.graphs();
    let (before, after) = (&old_graph[types.old], &new_graph[types.new]);
    let renamed = |old: &str, new: &str| (old != new).then(|| format!("`{old}` becomes `{new}`"));
    let mut found = Vec::from_iter(renamed(&old.path, &new.path).map(|what| ((true, None, None), what)));
    if let Kind::Enum(_) = before.kind {
        let gone = old
            .members
            .iter()
            .filter(|it| !types.changes.is_empty() && new.members.iter().all(|other| other.name != it.name));
        found.extend(gone.map(|it| ((false, None, None), format!("`{}` is gone", it.name))));
        return found;
    }
    let sources = after.fields_from(before);
    for (to, (from, member)) in sources.into_iter().zip(&new.members).enumerate() {
        let (field, former) = (&after.fields()[to], from.map(|at| (&before.fields()[at], &old.members[at])));
        let must_be_set = field.default.is_none() && former.is_none_or(|(field, _)| field.default.is_some());
        let what = former.and_then(|(old_field, was)| {
            // A type's own renaming is reported once, and not at each use.
            let is_renamed_within = || {
                let mut matched = matched_types(old_graph, old_field.ty, new_graph, field.ty).into_iter();
                old.path != new.path
                    || matched.any(|it| {
                        old_graph[it.old].named().is_some()
                            && old_graph[it.old].label() != new_graph[it.new].label()
                    })
            };
            let is_retyped =
                types.changes.iter().any(|it| it.kind == ChangeKind::Retyped && it.new_field == Some(to));
            let lost = was.variants.iter().find(|it| !member.variants.contains(it));
            renamed(&was.name, &member.name).or_else(|| match lost {
                _ if (was.ty == member.ty && lost.is_none()) || (!is_retyped && is_renamed_within()) => None,
                Some(variant) if was.ty == member.ty => Some(format!("`{}` loses `{variant}`", member.name)),
                _ => Some(format!("`{}` was `{}`, and is `{}`", member.name, was.ty, member.ty)),
            })
        });
        let what = what.or_else(|| must_be_set.then(|| format!("`{}` must be set", member.name)));
        found.extend(what.map(|what| ((false, from, Some(to)), what)));
    }
    for change in types.changes.iter().filter(|change| change.kind == ChangeKind::FieldRemoved) {
        let gone = change.old_field.and_then(|at| old.members.get(at));
        found.extend(gone.map(|it| ((false, change.old_field, None), format!("`{}` is gone", it.name))));
    }
    found
}
