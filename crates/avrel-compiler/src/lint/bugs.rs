//! Rules for what is almost never meant.

use avrel_schema::json::{Json, Value};
use avrel_schema::{Depths, Diagnostic, Kind, Name, TypeId};
use foldhash::{HashMap, HashSet};

use super::evolution::null_position;
use super::{Input, finding};
use crate::conventions::{EntryKind, OPTIONAL_KEY};
use crate::tree::Part;

pub(super) fn null_as_text(input: &Input) -> Vec<Diagnostic> {
    let found = input.nodes().filter(|node| node.part != Part::Type).filter_map(|node| {
        let default = node.json.get("default").filter(|default| default.as_str() == Some("null"))?;
        null_position(node.json)?;
        let message = format!("the default of {} is the text \"null\"", node.describe());
        Some(
            finding(message)
                .at(default.span)
                .help("for no value, write null without quotes, and put null first in the union"),
        )
    });
    found.collect()
}

pub(super) fn endless_record(input: &Input) -> Vec<Diagnostic> {
    let Some(graph) = input.graph else { return Vec::new() };
    let records: Vec<TypeId> = graph.ids().filter(|&id| graph.find(graph[id].label()) == Some(id)).collect();
    let depths = Depths::of(graph, &records);
    let holds_itself = |&id: &TypeId| graph.named_types(&graph.named_children(id)).contains(&id);
    let found = records.into_iter().filter(|&id| depths.get(graph, id).is_none()).filter(holds_itself);
    let report = |id: TypeId| {
        let help = "make a field on the way nullable, or an array";
        finding(format!("every `{}` must hold another one", graph[id].label())).at(graph[id].span).help(help)
    };
    found.map(report).collect()
}

pub(super) fn alias_clash(input: &Input) -> Vec<Diagnostic> {
    let Some(graph) = input.graph else { return Vec::new() };
    let mut found = Vec::new();
    for id in graph.ids() {
        let Kind::Record(record) = &graph[id].kind else { continue };
        let mut claimed = HashMap::default();
        for field in &record.fields {
            for alias in &field.aliases {
                if let Some(other) =
                    claimed.insert(alias, field).or(record.field(alias)).filter(|it| it.name != field.name)
                {
                    let message = format!(
                        "`{alias}` stands for both `{}` and `{}` in `{}`",
                        field.name, other.name, record.named.name
                    );
                    found.push(
                        finding(message)
                            .at(field.span)
                            .label(other.span, "the other field")
                            .help("remove the alias"),
                    );
                }
            }
        }
    }
    found
}

pub(super) fn unknown_symbol(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for node in input.nodes() {
        let Some(listed) = node.json.get("deprecated-symbols") else { continue };
        let symbols = node.json.get("symbols").and_then(Json::as_array).unwrap_or_default();
        let named: Vec<Json> = match &listed.value {
            Value::Array(items) => items.clone(),
            Value::Object(reasons) => {
                reasons.iter().map(|it| Value::String(it.key.clone()).at(it.key_span)).collect()
            }
            _ => vec![listed.clone()],
        };
        let unknown = named.iter().filter(|symbol| !symbols.contains(symbol));
        found.extend(
            unknown.map(|it| finding(format!("{it} is not a symbol of {}", node.describe())).at(it.span)),
        );
    }
    found
}

pub(super) fn optional_unused(input: &Input) -> Vec<Diagnostic> {
    let nodes = input.nodes().filter(|_| !input.catalog.conventions.nullable_optional);
    let found = nodes.filter_map(|node| {
        let member = node
            .json
            .as_object()?
            .member(OPTIONAL_KEY)
            .filter(|it| it.value.value != Value::Boolean(false))?;
        let help = "set `nullable-optional = true` under [conventions] in avrel.toml";
        Some(
            finding(format!("`nullable_optional` has no effect on {}", node.describe()))
                .at(member.key_span)
                .help(help),
        )
    });
    // One setting mends them all.
    found.take(1).collect()
}

pub(super) fn message_reused(input: &Input) -> Vec<Diagnostic> {
    let events = input.catalog.entries.iter().filter(|it| it.kind == EntryKind::Event && it.topic.is_some());
    let events: HashMap<&Name, _> = events.map(|it| (&it.name, it)).collect();
    let mut found = Vec::new();
    for file in input.own_files() {
        let own: HashSet<Name> = file.top_level().map(|(name, _)| name).collect();
        for (name, span, node) in file.uses().filter(|(name, ..)| !own.contains(name)) {
            let user = node.name().map_or(node.owner, |(name, _)| name);
            found.extend(events.get(&name).map(|event| {
                finding(format!("`{name}` is the message of a topic, but `{user}` uses it as a type"))
                    .at(span)
                    .label(event.span, "the message")
                    .help("move what they share into the folder of shared types")
            }));
        }
    }
    found
}
