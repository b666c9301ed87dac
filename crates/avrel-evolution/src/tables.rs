//! Changes to the tables that the flattener lays out.

use avrel_schema::Schema;
use avrel_schema::source::Span;
use avrel_tables::{Change, Dialect, Layout, LayoutOptions, Mapping, alter_sql, changes, create_sql};
use foldhash::HashMap;

use crate::Comparison;
use crate::comparison::{Draft, Group, Site};
use crate::rules::{COLUMN_CHANGED, TABLE_CHANGED};

fn layout(schema: &Schema, dialect: Dialect) -> Option<Layout> {
    Layout::new(
        &Mapping::of(std::slice::from_ref(schema), "data"),
        &LayoutOptions { dialect, ..Default::default() },
    )
    .ok()
}

pub(crate) fn create(schema: &Schema, dialect: Dialect) -> String {
    layout(schema, dialect).map(|layout| create_sql(layout.tables(), dialect)).unwrap_or_default()
}

/// A change to a shared type's field shows in the tables of all that hold it, and is one finding.
pub(crate) fn check(comparison: &mut Comparison, group: &Group) {
    let (dialect, mut found) = (comparison.options.dialect, Vec::<(Draft, Vec<usize>)>::new());
    let (fields, mut positions) = (group.schemas.map(fields_by_span), HashMap::default());
    for at in group.touched() {
        let (pair, (old_root, new_root)) = (group.pairs[at], group.roots[at]);
        if !pair.is_message || !pair.has_tables || pair.is_key {
            continue;
        }
        let laid_out = |schema: Schema| layout(&schema, dialect);
        let (Some(old), Some(new)) =
            (laid_out(group.schemas[0].at(old_root)), laid_out(group.schemas[1].at(new_root)))
        else {
            continue;
        };
        let changes = changes(old.tables(), new.tables());
        comparison.sql += &alter_sql(&changes, new.tables(), dialect);
        for change in changes.iter().filter(|change| !change.is_additive()) {
            let site = |side: usize, span: Span| fields[side].get(&span).copied();
            let (rule, sites) = match *change {
                Change::DropColumn(_, old) => (&COLUMN_CHANGED, [site(0, old.span), None]),
                Change::RenameColumn { old, new, .. }
                | Change::RetypeColumn { old, new, .. }
                | Change::ReuseColumn { old, new, .. } => {
                    (&COLUMN_CHANGED, [site(0, old.span), site(1, new.span)])
                }
                _ => (&TABLE_CHANGED, [None, None]),
            };
            let own = sites.iter().all(Option::is_none).then(|| change.to_string());
            let sites = if own.is_some() { [Some((old_root, None)), Some((new_root, None))] } else { sites };
            let position = *positions
                .entry((sites, matches!(change, Change::RetypeColumn { .. }), own))
                .or_insert_with(|| {
                    let fix =
                        Some("migrate the tables first, with the statements of `avrel diff --sql`".into());
                    found.push((Draft { rule, sites, message: change.to_string(), fix }, Vec::new()));
                    found.len() - 1
                });
            found[position].1.push(at);
        }
    }
    for (draft, reached) in found {
        comparison.report_in(group, draft, &reached);
    }
}

fn fields_by_span(schema: &Schema) -> HashMap<Span, Site> {
    let graph = schema.graph();
    let own = |id| graph[id].fields().iter().enumerate().filter(|(_, it)| it.inherited_from.is_none());
    graph.ids().flat_map(|id| own(id).map(move |(at, field)| (field.span, (id, Some(at))))).collect()
}
