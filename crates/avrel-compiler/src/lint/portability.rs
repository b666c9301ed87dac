//! Rules for what Java 1.11, fastavro or avsc refuse or misread.

use avrel_schema::json::{Json, Value};
use avrel_schema::{Diagnostic, Graph, Kind, Logical, TypeId};

use super::{Input, finding};
use crate::tree::{Part, keyword};

/// Calls `each` with every value in a default and its type. Before Avro 1.12, a union stood for its first branch.
fn visit(graph: &Graph, id: TypeId, value: &Json, each: &mut impl FnMut(TypeId, &Json)) {
    each(id, value);
    match (&graph[id].kind, &value.value) {
        (Kind::Union(branches), _) => {
            branches.iter().take(1).for_each(|&first| visit(graph, first, value, each))
        }
        (Kind::Array(inner), Value::Array(items)) => {
            items.iter().for_each(|item| visit(graph, *inner, item, each))
        }
        (Kind::Map(inner), Value::Object(map)) => {
            map.iter().for_each(|it| visit(graph, *inner, &it.value, each))
        }
        (Kind::Record(record), _) => record.fields.iter().for_each(|it| {
            value.get(&it.name).into_iter().for_each(|value| visit(graph, it.ty, value, each))
        }),
        _ => {}
    }
}

/// One finding for each field with a value in its default that `fault` objects to.
fn in_defaults(
    input: &Input,
    fault: impl Fn(&Graph, TypeId, &Json) -> Option<&'static str>,
    help: &str,
) -> Vec<Diagnostic> {
    let Some(graph) = input.graph else { return Vec::new() };
    let mut found = Vec::new();
    for owner in graph.ids().map(|id| &graph[id]) {
        for field in owner.fields().iter().filter(|field| field.inherited_from.is_none()) {
            let (Some(default), mut first) = (&field.default, None) else { continue };
            visit(graph, field.ty, default, &mut |id, value| {
                first = first.or(fault(graph, id, value).map(|it| (it, value.span)))
            });
            found.extend(first.map(|(what, span)| {
                finding(format!("the default of field `{}` of `{}` {what}", field.name, owner.label()))
                    .at(span)
                    .help(help)
            }));
        }
    }
    found
}

pub(super) fn default_not_first(input: &Input) -> Vec<Diagnostic> {
    let fault = |graph: &Graph, id: TypeId, value: &Json| match &graph[id].kind {
        Kind::Union(branches) => (!graph.is_default_of(*branches.first()?, value))
            .then_some("does not fit the union's first branch"),
        _ => None,
    };
    in_defaults(input, fault, "Java 1.11 and avsc refuse this; put the default's branch first")
}

pub(super) fn avsc_refuses(input: &Input) -> Vec<Diagnostic> {
    const HELP: &str = "avsc, the JavaScript library, refuses this";
    let fault = |graph: &Graph, id: TypeId, value: &Json| match (&graph[id].kind, &value.value) {
        (Kind::Float | Kind::Double, Value::String(_)) if graph.is_default_of(id, value) => {
            Some("is not a finite number")
        }
        (Kind::Long, Value::Integer(number)) if number.unsigned_abs() >= (1 << 53) - 1 => {
            Some("needs over 53 bits")
        }
        _ => None,
    };
    let mut found = in_defaults(input, fault, HELP);
    for ty in input.graph.iter().flat_map(|graph| graph.ids().map(|id| &graph[id])) {
        let empty = match &ty.kind {
            Kind::Enum(it) if it.symbols.is_empty() => {
                Some(format!("the enum `{}` has no symbols", it.named.name))
            }
            Kind::Union(branches) if branches.is_empty() => Some("this union has no branches".into()),
            _ => None,
        };
        found.extend(empty.map(|message| finding(message).at(ty.span).help(HELP)));
        let hidden = ty.as_record().and_then(|record| record.field("__proto__"));
        found.extend(hidden.map(|field| {
            finding(format!("`{}` has a field `__proto__`", ty.label())).at(field.span).help(HELP)
        }));
    }
    found
}

/// Findings on the logical types that `is_flagged` picks by name.
fn logical_types(input: &Input, is_flagged: impl Fn(&str) -> bool, fault: &str) -> Vec<Diagnostic> {
    let found = input
        .nodes()
        .filter(|node| node.part == Part::Type && keyword(node.json).is_some())
        .filter_map(|node| {
            let logical = node.json.get("logicalType").filter(|it| it.as_str().is_some_and(&is_flagged))?;
            Some(
                finding(format!("the logical type {logical} of {} {fault}", node.describe()))
                    .at(logical.span),
            )
        });
    found.collect()
}

pub(super) fn new_logical_type(input: &Input) -> Vec<Diagnostic> {
    let is_new = |name: &str| matches!(name, "timestamp-nanos" | "local-timestamp-nanos" | "big-decimal");
    logical_types(input, is_new, "is unknown to older readers")
}

pub(super) fn unknown_logical_type(input: &Input) -> Vec<Diagnostic> {
    logical_types(
        input,
        |name| name != "user_id" && Logical::names().all(|known| known != name),
        "is not one of Avro's",
    )
}
