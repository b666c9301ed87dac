//! The tables of a mapping.

use maud::{Markup, html};

use crate::diagram::{Diagram, Node};
use crate::encoded;

const MOST_LINES: usize = 12;

/// One table. Those that it belongs to come before it in a list, unless they are its parents.
#[derive(Clone, Debug)]
pub struct Table {
    /// Its name.
    pub name: String,
    /// The table whose key it starts with.
    pub holder: Option<String>,
    /// The tables whose keys it holds.
    pub parents: Vec<String>,
    /// Its columns.
    pub columns: Vec<Column>,
}

/// One column.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Column {
    pub name: String,
    pub ty: String,
    pub source: String,
    pub is_key: bool,
}

pub(crate) fn body(tables: &[Table]) -> Markup {
    let (mut diagram, position) =
        (Diagram::default(), |name: &String| tables.iter().position(|it| it.name == *name));
    for (at, table) in tables.iter().enumerate() {
        let holder = table.holder.as_ref().and_then(position).filter(|&holder| holder < at);
        let is_parent =
            tables.iter().any(|other| other.parents.contains(&table.name) && other.name != table.name);
        let line = |it: &Column| format!("{} {}", if it.is_key { "●" } else { "○" }, it.name);
        let mut lines: Vec<String> = table.columns.iter().take(MOST_LINES).map(line).collect();
        if table.columns.len() > MOST_LINES {
            lines.push(format!("and {} more", table.columns.len() - MOST_LINES));
        }
        let column = holder.map_or(usize::from(!is_parent), |holder| diagram.nodes[holder].column + 1);
        let href = Some(format!("#table-{}", encoded(&table.name)));
        diagram.add(Node { title: table.name.clone(), href, lines, column, is_current: holder.is_none() });
        diagram.edges.extend(
            holder.into_iter().chain(table.parents.iter().filter_map(position)).map(|from| (from, at)),
        );
    }
    diagram.edges.retain(|&(from, to)| diagram.nodes[from].column < diagram.nodes[to].column);
    html! {
        h1 { "Tables" }
        p.faint { "An arrow leads from a table to one that holds its key. ● marks the columns of a key." }
        (diagram.render("The tables and how they are related"))
        @for table in tables {
            h2 id={ "table-" (table.name) } { (table.name) }
            div.scroll { table {
                thead { tr { th { "Column" } th { "Type" } th { "Source" } } }
                tbody { @for column in &table.columns {
                    tr { td { code { (column.name) } @if column.is_key { " " span.tag { "key" } } } td { code { (column.ty) } } td { (column.source) } }
                } }
            } }
        }
    }
}
