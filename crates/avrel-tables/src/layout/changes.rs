//! How tables differ between two layouts, and which differences a load can make by itself.

use std::fmt;

use super::{Column, Table};
use crate::Scalar;

/// One difference. The table is the new one, where there is one.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Change<'a> {
    AddTable(&'a Table),
    DropTable(&'a Table),
    RenameTable {
        old: &'a Table,
        new: &'a Table,
    },
    /// Its rows would come from something else, or have another key or mode.
    RedefineTable {
        old: &'a Table,
        new: &'a Table,
    },
    AddColumn(&'a Table, &'a Column),
    DropColumn(&'a Table, &'a Column),
    RenameColumn {
        table: &'a Table,
        old: &'a Column,
        new: &'a Column,
    },
    RetypeColumn {
        table: &'a Table,
        old: &'a Column,
        new: &'a Column,
    },
    /// Its name would go to a column with another source.
    ReuseColumn {
        table: &'a Table,
        old: &'a Column,
        new: &'a Column,
    },
}

impl Change<'_> {
    /// Whether queries on the old tables go on giving the same answers.
    pub fn is_additive(&self) -> bool {
        match self {
            Change::AddTable(_) | Change::AddColumn(..) => true,
            Change::RetypeColumn { old, .. } => old.scalar == Scalar::Null,
            _ => false,
        }
    }
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = |table: &Table| table.key().map(|(_, it)| it.name.clone()).collect::<Vec<_>>().join(", ");
        match self {
            Change::AddTable(table) => write!(f, "the table `{}` is new", table.name),
            Change::DropTable(table) => write!(f, "the table `{}` is dropped", table.name),
            Change::RenameTable { old, new } => write!(f, "the table `{}` becomes `{}`", old.name, new.name),
            Change::RedefineTable { old, new } if key(old) != key(new) => {
                write!(f, "the key of `{}` was ({}), and would be ({})", old.name, key(old), key(new))
            }
            Change::RedefineTable { old, new } if old.is_unique != new.is_unique => {
                write!(
                    f,
                    "`{}` was loaded in {} mode",
                    old.name,
                    if old.is_unique { "merge" } else { "append" }
                )
            }
            Change::RedefineTable { old, new } => {
                write!(f, "`{}` holds `{}`, and would hold `{}`", old.name, old.source, new.source)
            }
            Change::AddColumn(table, column) => {
                write!(f, "the column `{}.{}` is new", table.name, column.name)
            }
            Change::DropColumn(table, old) if is_split(old, table) => {
                write!(
                    f,
                    "the column `{}.{}` was {}, and would become a column for each of several types",
                    table.name, old.name, old.scalar
                )
            }
            Change::DropColumn(table, column) => {
                write!(f, "the column `{}.{}` is dropped", table.name, column.name)
            }
            Change::RenameColumn { table, old, new } => {
                write!(f, "the column `{}.{}` becomes `{}`", table.name, old.name, new.name)
            }
            Change::RetypeColumn { table, old, new } => write!(
                f,
                "the column `{}.{}` was {}, and would be {}",
                table.name, old.name, old.scalar, new.scalar
            ),
            Change::ReuseColumn { table, old, new } => {
                write!(
                    f,
                    "the column `{}.{}` holds `{}`, and would hold `{}`",
                    table.name, old.name, old.source, new.source
                )
            }
        }
    }
}

/// Whether a column's values would go to one column for each type.
fn is_split(old: &Column, new: &Table) -> bool {
    new.columns.iter().any(|it| it.source.strip_suffix(super::BRANCH) == Some(&old.source))
}

/// The other way round.
fn is_joined(old: &Column, new: &Table) -> bool {
    old.source
        .strip_suffix(super::BRANCH)
        .is_some_and(|source| new.columns.iter().any(|it| it.source == source && it.scalar != Scalar::Null))
}

fn same_name(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
}

/// Every difference, table by table.
pub fn changes<'a>(old: &'a [Table], new: &'a [Table]) -> Vec<Change<'a>> {
    let (mut found, mut kept) = (Vec::new(), vec![false; old.len()]);
    for table in new {
        let has_source_of =
            |it: &Table| it.source == table.source || table.former_sources.contains(&it.source);
        let by_source = || {
            old.iter()
                .position(|it| has_source_of(it) && !new.iter().any(|other| same_name(&other.name, &it.name)))
        };
        let Some(at) = old.iter().position(|it| same_name(&it.name, &table.name)).or_else(by_source) else {
            found.push(Change::AddTable(table));
            continue;
        };
        let before = &old[at];
        kept[at] = true;
        found.extend((before.name != table.name).then_some(Change::RenameTable { old: before, new: table }));
        // A root or parent table is known by its name, and several paths may fill it.
        let is_moved = before.holder != table.holder || (table.holder.is_some() && !has_source_of(before));
        let is_rekeyed = !before.key().map(|(_, it)| &it.source).eq(table.key().map(|(_, it)| &it.source));
        if is_moved || is_rekeyed || before.is_unique != table.is_unique {
            found.push(Change::RedefineTable { old: before, new: table });
        } else {
            column_changes(before, table, &mut found);
        }
    }
    found.extend(
        old.iter().zip(kept).filter(|(_, is_kept)| !is_kept).map(|(table, _)| Change::DropTable(table)),
    );
    found
}

fn column_changes<'a>(before: &'a Table, table: &'a Table, found: &mut Vec<Change<'a>>) {
    let mut unmatched: foldhash::HashMap<&str, &Column> =
        before.columns.iter().map(|it| (it.source.as_str(), it)).collect();
    let mut matches: Vec<Option<&Column>> =
        table.columns.iter().map(|new| unmatched.remove(new.source.as_str())).collect();
    for (new, old) in table.columns.iter().zip(&mut matches).filter(|(_, old)| old.is_none()) {
        *old = new.former_sources.iter().find_map(|source| unmatched.remove(source.as_str()));
    }
    for (new, old) in table.columns.iter().zip(matches) {
        match old.ok_or_else(|| before.columns.iter().find(|old| same_name(&old.name, &new.name))) {
            Ok(old) => {
                found.extend((old.name != new.name).then_some(Change::RenameColumn { table, old, new }));
                found.extend((old.scalar != new.scalar).then_some(Change::RetypeColumn { table, old, new }));
            }
            Err(Some(old)) => {
                unmatched.remove(old.source.as_str());
                found.push(Change::ReuseColumn { table, old, new });
            }
            Err(None) => found.push(Change::AddColumn(table, new)),
        }
    }
    found.extend(
        before
            .columns
            .iter()
            .filter(|old| unmatched.contains_key(old.source.as_str()))
            .map(|old| Change::DropColumn(table, old)),
    );
}

/// The columns that would get the values of another key, which cleans to the same name.
fn other_keys(stored: &Table, new: &Table) -> Vec<String> {
    let has =
        |table: &Table, keys: &[String]| !keys.is_empty() && table.columns.iter().any(|it| it.keys == keys);
    let shown = |it: &Column| if it.keys.is_empty() { it.source.clone() } else { it.keys.join(".") };
    let by_source: foldhash::HashMap<_, _> = stored.columns.iter().map(|it| (&it.source, it)).collect();
    let pairs = new.columns.iter().filter_map(|it| Some((*by_source.get(&it.source)?, it)));
    pairs
        .filter(|(old, it)| {
            let are_both_cleaned = !old.keys.is_empty() && !it.keys.is_empty();
            old.keys != it.keys && (are_both_cleaned || has(stored, &it.keys) || has(new, &old.keys))
        })
        .map(|(old, it)| {
            format!(
                "the column `{}.{}` holds `{}`, and would hold `{}`",
                new.name,
                old.name,
                shown(old),
                shown(it)
            )
        })
        .collect()
}

/// The stored tables with what a new layout adds, or else the differences that keep it from being loaded into them.
///
/// What the layout lacks stays as it is, and a nullable column that it lacks gets nulls.
pub fn evolve(stored: &[Table], new: &[Table]) -> Result<Vec<Table>, Vec<String>> {
    let is_harmless = |change: &Change| match change {
        Change::DropTable(_) => true,
        Change::DropColumn(table, old) if is_joined(old, table) => false,
        Change::DropColumn(table, old) if is_split(old, table) => old.scalar == Scalar::Null,
        Change::DropColumn(_, column) => column.is_nullable || column.source.ends_with(super::PRESENCE),
        Change::RetypeColumn { old, new, .. } if new.scalar == Scalar::Null => !old.is_key,
        other => other.is_additive(),
    };
    let mut refused: Vec<String> =
        changes(stored, new).iter().filter(|change| !is_harmless(change)).map(Change::to_string).collect();
    for table in new {
        refused.extend(stored.iter().filter(|it| it.name == table.name).flat_map(|it| other_keys(it, table)));
    }
    if !refused.is_empty() {
        return Err(refused);
    }
    let mut tables = stored.to_vec();
    for table in new {
        let Some(known) = tables.iter_mut().find(|known| known.name == table.name) else {
            tables.push(table.clone());
            continue;
        };
        for lacking in known.columns.iter_mut().filter(|it| it.source.ends_with(super::PRESENCE)) {
            lacking.is_nullable |= table.columns.iter().all(|it| it.name != lacking.name);
        }
        for column in &table.columns {
            match known.columns.iter_mut().find(|known| known.name == column.name) {
                Some(known) => {
                    known.is_nullable |= column.is_nullable;
                    if known.scalar == Scalar::Null {
                        known.scalar = column.scalar;
                    }
                    if known.keys.is_empty() {
                        known.keys.clone_from(&column.keys);
                    }
                }
                None => known.columns.push(Column { is_nullable: true, ..column.clone() }),
            }
        }
    }
    Ok(tables)
}
