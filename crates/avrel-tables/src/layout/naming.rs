//! Gives drafts their keys and final names.

use avrel_schema::{Code, Diagnostic};

use super::draft::{Draft, Origin};
use super::{Column, Dialect, Layout, LayoutOptions, Mode, ROW, Reference, Table};
use crate::Scalar;
use crate::mapping::mistake;
use crate::names::Names;

pub(super) const ROW_SOURCE: &str = "(number of the message)";
pub(super) const INDEX_SOURCE: &str = "(position in the array)";
pub(super) const KEY_SOURCE: &str = "(key in the map)";

/// PostgreSQL has these in every table.
const SYSTEM_COLUMNS: [&str; 6] = ["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"];

fn names(dialect: Dialect) -> Names {
    Names::for_sql(match dialect {
        Dialect::Postgres => 63,
        // A table's name is that of a file.
        Dialect::Files => 240,
        Dialect::Sqlite => usize::MAX,
    })
}

/// SQLite refuses such a table, and PostgreSQL looks for it in its catalog first.
fn is_reserved(table: &str, dialect: Dialect) -> bool {
    let prefixes: &[&str] = match dialect {
        Dialect::Postgres => &["pg_", "_avrel_"],
        Dialect::Sqlite => &["sqlite_", "_avrel_"],
        Dialect::Files => &[],
    };
    prefixes.iter().any(|prefix| table.to_lowercase().starts_with(prefix))
}

pub(super) fn name_all(layout: &mut Layout, options: &LayoutOptions) -> Result<(), Vec<Diagnostic>> {
    let (mut found, mut tables) = (Vec::new(), Vec::<Table>::new());
    let table_names = table_names(layout, options.dialect, &mut found);
    for (at, name) in table_names.iter().enumerate() {
        set_key(&mut layout.drafts, at, options);
        let draft = &layout.drafts[at];
        let holder = draft.holder().map(|holder| &tables[holder]);
        let columns = columns(draft, holder, options, name, &mut layout.warnings);
        let is_unique =
            layout.mode == Mode::Merge || draft.key.first().is_some_and(|(_, column)| column.is_none());
        let (source, holder) = (draft.source.clone(), holder.map(|holder| holder.name.clone()));
        tables.push(Table {
            name: name.clone(),
            source,
            former_sources: draft.former_sources.clone(),
            holder,
            columns,
            is_unique,
            parents: Vec::new(),
        });
    }
    for at in 0..tables.len() {
        let (draft, table) = (&layout.drafts[at], &tables[at]);
        let reference = |(parent, copies): &(usize, Vec<usize>)| {
            let own = &table.columns[table.columns.len() - draft.columns.len()..];
            let (name, is_certain) = (&tables[*parent].name, layout.drafts[*parent].is_written);
            let target = (0..tables.len())
                .find(|&it| layout.drafts[it].is_written && tables[it].name == *name)
                .map(|it| &tables[it]);
            if target.is_some_and(|target| {
                !target.key().map(|(_, it)| it.scalar).eq(copies.iter().map(|&it| own[it].scalar))
            }) {
                let unequal = Diagnostic::error(
                    Code::Mapping,
                    format!(
                        "the key of `{}` does not have the types of that of `{name}`",
                        tables[*parent].source
                    ),
                );
                found.push(layout.drafts[*parent].explicit_name.into_iter().fold(unequal, Diagnostic::at));
            }
            Reference {
                columns: copies.iter().map(|&it| own[it].name.clone()).collect(),
                table: name.clone(),
                is_certain,
            }
        };
        tables[at].parents = draft.parents.iter().map(reference).collect();
    }
    for (draft, table) in layout.drafts.iter_mut().zip(tables).filter(|(draft, _)| draft.is_written) {
        draft.table = Some(layout.tables.len());
        layout.tables.push(table);
    }
    if found.is_empty() { Ok(()) } else { Err(found) }
}

/// Explicit names and roots choose first, and then the children of each level in turn.
fn table_names(layout: &mut Layout, dialect: Dialect, found: &mut Vec<Diagnostic>) -> Vec<String> {
    let (drafts, mut taken) = (&layout.drafts, names(dialect));
    let (mut named, mut levels) = (vec![String::new(); drafts.len()], Vec::new());
    for draft in drafts {
        levels.push(match draft.origin {
            _ if draft.explicit_name.is_some() => 0,
            Origin::Root => 1,
            Origin::Parent => 2,
            Origin::Child(holder) => levels[holder] + 2,
        });
    }
    for level in 0..=levels.iter().copied().max().unwrap_or(0) {
        let mut whole = |draft: &Draft| {
            let name = match draft.holder().filter(|_| level > 0) {
                Some(holder) => format!("{}_{}", named[holder], draft.wanted_name),
                None => draft.wanted_name.clone(),
            };
            if !is_reserved(&name, dialect) {
                return name;
            }
            layout
                .warnings
                .push(format!("the table for `{}` is `_{name}`, since `{name}` is reserved", draft.source));
            format!("_{name}")
        };
        let members = (0..drafts.len())
            .filter(|&at| levels[at] == level)
            .map(|at| (at, (whole(&drafts[at]), drafts[at].distance)));
        let (written, unwritten): (Vec<_>, Vec<_>) = members.partition(|(at, _)| drafts[*at].is_written);
        unwritten.into_iter().for_each(|(at, (name, _))| named[at] = taken.fitted(&name));
        let (positions, wanted): (Vec<usize>, Vec<_>) = written.into_iter().unzip();
        for ((at, (wanted, _)), name) in positions.into_iter().zip(&wanted).zip(taken.assign(&wanted)) {
            match drafts[at].explicit_name {
                _ if name == taken.fitted(wanted) => {}
                Some(span) => found.push(
                    mistake(format!("two tables are named `{wanted}`"), span)
                        .help("only parent and root tables can share a name"),
                ),
                None => layout.warnings.push(format!(
                    "the table for `{}` is `{name}`, since `{wanted}` is taken",
                    drafts[at].source
                )),
            }
            named[at] = name;
        }
    }
    named
}

fn set_key(drafts: &mut [Draft], at: usize, options: &LayoutOptions) {
    let mut key = drafts[at].holder().map(|holder| drafts[holder].key.clone()).unwrap_or_default();
    let draft = &mut drafts[at];
    if draft.own_key.is_empty() && draft.is_indexed() {
        draft.own_key.push(0);
    }
    draft.own_key.sort_unstable();
    key.extend(draft.own_key.iter().map(|&column| (at, Some(column))));
    key.extend((key.is_empty() && !options.is_one_table).then_some((at, None)));
    draft.key = key;
}

fn columns(
    draft: &Draft,
    holder: Option<&Table>,
    options: &LayoutOptions,
    table: &str,
    warnings: &mut Vec<String>,
) -> Vec<Column> {
    let mut columns = Vec::new();
    if let Some(holder) = holder {
        columns.extend(
            holder.key().map(|(_, column)| inherited(holder, column)).map(|column| (column, (0, false))),
        );
    } else if draft.key.first().is_some_and(|(_, column)| column.is_none()) {
        let (span, former_sources, keys) = Default::default();
        let row = Column {
            name: ROW.into(),
            source: ROW_SOURCE.into(),
            scalar: Scalar::Long,
            is_key: true,
            is_nullable: false,
            span,
            former_sources,
            keys,
        };
        columns.push((row, (0, false)));
    }
    for (at, own) in draft.columns.iter().enumerate() {
        let is_key = draft.own_key.contains(&at);
        columns.push((
            Column { is_key, is_nullable: own.column.is_nullable && !is_key, ..own.column.clone() },
            own.rank,
        ));
    }
    let mut taken = if options.is_one_table { Names::exact() } else { names(options.dialect) };
    SYSTEM_COLUMNS
        .iter()
        .filter(|_| options.dialect == Dialect::Postgres)
        .for_each(|name| _ = taken.take(name));
    let wanted: Vec<_> = columns.iter().map(|(column, rank)| (column.name.clone(), *rank)).collect();
    let assigned = taken.assign(&wanted);
    let named = |((column, _), name): ((Column, _), String)| {
        if name != taken.fitted(&column.name) && draft.is_written {
            warnings.push(format!(
                "in `{table}`, the column for `{}` is `{name}`, since `{}` is taken",
                column.source, column.name
            ));
        }
        Column { name, ..column }
    };
    columns.into_iter().zip(assigned).map(named).collect()
}

fn inherited(holder: &Table, column: &Column) -> Column {
    if column.source.starts_with("(key of ") {
        return column.clone();
    }
    let is_generated = [ROW_SOURCE, INDEX_SOURCE, KEY_SOURCE].contains(&column.source.as_str());
    let name = format!("{}{}{}", holder.name, if is_generated { "" } else { "_" }, column.name);
    Column {
        name,
        source: format!("(key of {}: {})", holder.name, column.name),
        former_sources: Vec::new(),
        ..column.clone()
    }
}
