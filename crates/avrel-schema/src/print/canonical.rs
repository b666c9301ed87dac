//! The specification's Parsing Canonical Form.

use foldhash::HashSet;

use crate::json::Writer;
use crate::{Graph, Kind, TypeId};

pub(crate) fn canonical_form(graph: &Graph, root: TypeId) -> String {
    let mut out = Writer::compact();
    write(graph, root, &mut HashSet::default(), &mut out);
    out.finish()
}

fn write(graph: &Graph, id: TypeId, defined: &mut HashSet<TypeId>, out: &mut Writer) {
    let ty = &graph[id];
    match &ty.kind {
        Kind::Union(branches) => {
            out.begin_array();
            branches.iter().for_each(|&branch| write(graph, branch, defined, out));
            return out.end_array();
        }
        Kind::Array(_) | Kind::Map(_) => out.begin_object(),
        _ if ty.named().is_some() && defined.insert(id) => {
            out.begin_object();
            out.key("name").string(ty.label());
        }
        _ => return out.string(ty.label()),
    }
    // As in Java, an error counts as a record.
    out.key("type").string(if ty.as_record().is_some() { "record" } else { ty.kind.keyword() });
    match &ty.kind {
        Kind::Array(item) => write(graph, *item, defined, out.key("items")),
        Kind::Map(value) => write(graph, *value, defined, out.key("values")),
        Kind::Enum(symbols) => out.key("symbols").strings(&symbols.symbols),
        Kind::Fixed(fixed) => out.key("size").integer(fixed.size as i64),
        Kind::Record(record) => {
            out.key("fields").begin_array();
            for field in &record.fields {
                out.begin_object();
                out.key("name").string(&field.name);
                write(graph, field.ty, defined, out.key("type"));
                out.end_object();
            }
            out.end_array();
        }
        _ => {}
    }
    out.end_object();
}
