//! The SQL that creates and changes tables. Every name is quoted.

use crate::layout::Change;
use crate::{Column, Dialect, Scalar, Table};

pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

pub(super) fn list<'c>(columns: impl IntoIterator<Item = &'c Column>) -> String {
    columns.into_iter().map(|column| quoted(&column.name)).collect::<Vec<_>>().join(", ")
}

pub(super) fn key_list(table: &Table, len: usize) -> String {
    list(table.key().take(len).map(|(_, column)| column))
}

pub(super) fn sql_type(scalar: Scalar, dialect: Dialect) -> String {
    let (postgres, sqlite) = match scalar {
        // With no type, SQLite stores whatever a later load brings as it is.
        Scalar::Null => ("text", ""),
        Scalar::Boolean => ("boolean", "BOOLEAN"),
        Scalar::Int => ("integer", "INTEGER"),
        Scalar::Long => ("bigint", "BIGINT"),
        Scalar::Float => ("real", "REAL"),
        Scalar::Double => ("double precision", "DOUBLE"),
        Scalar::Text => ("text", "TEXT"),
        Scalar::Bytes => ("bytea", "BLOB"),
        Scalar::Uuid => ("uuid", "UUID"),
        // SQLite rounds what it takes for a number, unless the type's name holds TEXT.
        Scalar::Decimal(precision, scale) => {
            return format!(
                "{}({precision}, {scale})",
                if dialect == Dialect::Sqlite { "DECIMAL_TEXT" } else { "numeric" }
            );
        }
        Scalar::Number => ("numeric", "DECIMAL_TEXT"),
        Scalar::Date => ("date", "DATE"),
        Scalar::Time(_) => ("time", "TIME"),
        // PostgreSQL would round these to microseconds.
        Scalar::Timestamp(9) | Scalar::LocalTimestamp(9) => ("bigint", "TIMESTAMP"),
        Scalar::Timestamp(_) => ("timestamptz", "TIMESTAMP"),
        Scalar::LocalTimestamp(_) => ("timestamp", "TIMESTAMP"),
        Scalar::Duration => ("interval", "TEXT"),
        Scalar::Json => ("json", "TEXT"),
    };
    if dialect == Dialect::Sqlite { sqlite } else { postgres }.to_owned()
}

/// Only keys are `NOT NULL`, since a later schema may make any other field optional.
fn definition(column: &Column, dialect: Dialect) -> String {
    format!(
        "{} {}{}",
        quoted(&column.name),
        sql_type(column.scalar, dialect),
        if column.is_key { " NOT NULL" } else { "" }
    )
    .trim_end()
    .to_owned()
}

/// The primary key and the foreign keys that always hold.
fn constraints(table: &Table, all: &[Table]) -> Vec<String> {
    let unique = |name: &String| all.iter().find(|it| it.name == *name && it.is_unique);
    let refer = |columns: String, other: &Table| {
        format!(
            "FOREIGN KEY ({columns}) REFERENCES {} ({})",
            quoted(&other.name),
            key_list(other, usize::MAX)
        )
    };
    let primary = table.is_unique.then(|| format!("PRIMARY KEY ({})", key_list(table, usize::MAX)));
    let to_holder = table
        .holder
        .as_ref()
        .and_then(unique)
        .map(|holder| refer(key_list(table, holder.key().count()), holder));
    let to_parents = table.parents.iter().filter(|parent| parent.is_certain).filter_map(|parent| {
        let columns = parent.columns.iter().map(|name| quoted(name)).collect::<Vec<_>>().join(", ");
        Some(refer(columns, unique(&parent.table)?) + " DEFERRABLE INITIALLY DEFERRED")
    });
    primary.into_iter().chain(to_holder).chain(to_parents).collect()
}

/// The statements that create some of `all` the tables, and those to run once they have their first rows.
///
/// PostgreSQL checks keys far faster in bulk, and SQLite cannot add them later.
pub(super) fn create(new: &[&Table], all: &[Table], dialect: Dialect) -> (String, String) {
    let (mut before, mut primary, mut foreign) = (String::new(), String::new(), String::new());
    for table in new {
        let mut lines: Vec<String> = table.columns.iter().map(|column| definition(column, dialect)).collect();
        for constraint in constraints(table, all) {
            if dialect == Dialect::Sqlite {
                lines.push(constraint);
            } else {
                *if constraint.starts_with("PRIMARY") { &mut primary } else { &mut foreign } +=
                    &format!("ALTER TABLE {} ADD {constraint};\n", quoted(&table.name));
            }
        }
        before += &format!("CREATE TABLE {} (\n  {}\n);\n", quoted(&table.name), lines.join(",\n  "));
    }
    (before, primary + &foreign)
}

/// The statements that create tables, with their keys.
pub fn create_sql(tables: &[Table], dialect: Dialect) -> String {
    let (before, after) = create(&tables.iter().collect::<Vec<_>>(), tables, dialect);
    before + &after
}

/// The `USING` clause, which may be empty, with which PostgreSQL keeps every value or else fails.
fn exact_cast(old: Scalar, new: &Column) -> Option<String> {
    use Scalar::*;
    let name = quoted(&new.name);
    Some(match (old, new.scalar) {
        (Null, _) => " USING NULL".into(),
        (Text, Bytes) => format!(" USING convert_to({name}, 'UTF8')"),
        (Bytes, Text) => format!(" USING convert_from({name}, 'UTF8')"),
        (Text, Uuid) => format!(" USING {name}::uuid"),
        (Decimal(_, from), Decimal(_, to)) if from <= to => String::new(),
        (Int | Long, Int | Long | Decimal(..) | Number)
        | (Int | Float, Double)
        | (Decimal(..), Number)
        | (Uuid | Json, Text) => String::new(),
        _ => return None,
    })
}

/// The statements that make these changes, which lead to the tables `all`. What would drop data, or SQL cannot do, is a comment.
pub fn alter_sql(changes: &[Change], all: &[Table], dialect: Dialect) -> String {
    let alter = |table: &Table, action: String| format!("ALTER TABLE {} {action};\n", quoted(&table.name));
    let comment = |text: &str| format!("-- {}\n", text.trim_end().replace(['\r', '\n'], " "));
    let statement = |change: &Change| match *change {
        Change::AddTable(_) => String::new(),
        Change::DropTable(table) => comment(&format!("DROP TABLE {};", quoted(&table.name))),
        Change::RenameTable { old, new } => alter(old, format!("RENAME TO {}", quoted(&new.name))),
        Change::AddColumn(table, column) => {
            alter(table, format!("ADD COLUMN {}", definition(column, dialect)))
        }
        Change::DropColumn(table, column) => {
            comment(&alter(table, format!("DROP COLUMN {}", quoted(&column.name))))
        }
        Change::RenameColumn { table, old, new } => {
            alter(table, format!("RENAME COLUMN {} TO {}", quoted(&old.name), quoted(&new.name)))
        }
        Change::RetypeColumn { old, new, .. }
            if sql_type(old.scalar, dialect) == sql_type(new.scalar, dialect) =>
        {
            String::new()
        }
        Change::RetypeColumn { old, new, .. }
            if dialect == Dialect::Sqlite
                && matches!(
                    (old.scalar, new.scalar),
                    (Scalar::Null, _) | (Scalar::Int, Scalar::Long) | (Scalar::Float, Scalar::Double)
                ) =>
        {
            String::new()
        }
        Change::RetypeColumn { table, old, new }
            if dialect != Dialect::Sqlite
                && let Some(using) = exact_cast(old.scalar, new) =>
        {
            alter(
                table,
                format!("ALTER COLUMN {} TYPE {}{using}", quoted(&new.name), sql_type(new.scalar, dialect)),
            )
        }
        _ => comment(&format!("Load it anew: {change}.")),
    };
    let added: Vec<&Table> = changes
        .iter()
        .filter_map(|change| if let Change::AddTable(table) = change { Some(*table) } else { None })
        .collect();
    // Children are dropped before their holders.
    let (drops, others): (Vec<&Change>, Vec<_>) =
        changes.iter().partition(|change| matches!(change, Change::DropTable(_)));
    let (before, after) = create(&added, all, dialect);
    others.into_iter().chain(drops.into_iter().rev()).map(statement).collect::<String>() + &before + &after
}
