//! A layout as text for people.

use std::fmt::{self, Write};

use super::{Layout, Mode};

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "Mode: {}. A * marks the key.",
            if self.mode == Mode::Merge { "merge" } else { "append" }
        )?;
        for table in &self.tables {
            let holder =
                table.holder.as_ref().map(|holder| format!(", a child of {holder}")).unwrap_or_default();
            writeln!(f, "\n{} (from {}{holder})", table.name, table.source)?;
            let width = table.columns.iter().map(|column| column.name.len()).max().unwrap_or(0);
            for column in &table.columns {
                let ty = format!("{}{}", column.scalar, if column.is_nullable { "?" } else { "" });
                let mut source = if column.source.is_empty() {
                    "(the value itself)".into()
                } else {
                    column.source.clone()
                };
                for parent in table.parents.iter().filter(|parent| parent.columns.contains(&column.name)) {
                    write!(source, " -> {}", parent.table)?;
                }
                writeln!(
                    f,
                    "  {} {:width$}  {ty:18} {source}",
                    if column.is_key { '*' } else { ' ' },
                    column.name
                )?;
            }
        }
        Ok(())
    }
}
