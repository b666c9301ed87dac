//! Rules for what makes later changes harder.

use avrel_schema::diagnostic::abridge;
use avrel_schema::json::{Json, Value};
use avrel_schema::{Diagnostic, Name};
use foldhash::HashSet;

use super::{Input, finding};
use crate::conventions::{EntryKind, OPTIONAL_KEY};
use crate::syntax::Syntax;
use crate::tree::{File, Node, Part, keyword};

/// Where null is among the branches of a field's type.
pub(super) fn null_position(field: &Json) -> Option<usize> {
    field
        .get("type")?
        .as_array()?
        .iter()
        .position(|it| it.as_str().or(keyword(it)) == Some("null") || it.value == Value::Null)
}

fn deprecation(json: &Json) -> Option<&Json> {
    json.get("deprecated").filter(|it| !matches!(it.value, Value::Null | Value::Boolean(false)))
}

pub(super) fn deprecated_use(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in input.own_files() {
        for (name, span, node) in file.uses() {
            let Some(reason) = input.definitions.get(&name).iter().find_map(|(_, it)| deprecation(it.json))
            else {
                continue;
            };
            // The tree is searched, since an IDL field's span does not cover its type.
            let holds_use = |outer: &Node| {
                crate::tree::nodes(outer.part, outer.json, "")
                    .iter()
                    .any(|it| std::ptr::eq(it.json, node.json))
            };
            if !file.nodes.iter().any(|outer| deprecation(outer.json).is_some() && holds_use(outer)) {
                let user = node.name().map_or(node.owner, |(name, _)| name);
                let used = finding(format!("`{user}` uses `{name}`, which is deprecated")).at(span);
                found.push(reason.as_str().into_iter().fold(used, |it, reason| it.help(abridge(reason))));
            }
        }
    }
    found
}

pub(super) fn nullable_no_default(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in input.own_files() {
        for node in file.nodes.iter().filter(|it| it.part == Part::Field && it.json.get("default").is_none())
        {
            let (Some(position), Some((name, span))) = (null_position(node.json), node.name()) else {
                continue;
            };
            let heir = input.graph.filter(|_| file.nodes.iter().any(|it| it.json.get("extends").is_some()));
            let inherits_default = heir.and_then(|graph| {
                graph[graph.find(Name::new(node.owner, node.namespace).full())?]
                    .as_record()?
                    .field(name)?
                    .default
                    .as_ref()
            });
            if inherits_default.is_some()
                || node.json.get(OPTIONAL_KEY).is_some_and(|it| it.value == Value::Boolean(true))
            {
                continue;
            }
            let lacking = finding(format!("{} is nullable, but has no default", node.describe())).at(span);
            found.push(match null_default(file, node).filter(|_| position == 0) {
                Some(text) => lacking.fix("give it null", span.after(), text),
                None => lacking.help("put null first in the union, and make it the default"),
            });
        }
    }
    found
}

/// What to insert after a field's name to give it the default null.
fn null_default(file: &File, field: &Node) -> Option<String> {
    let (text, name) = (file.source.text(), field.json.as_object()?.member("name")?);
    let (key, after) = (name.key_span.range().start, &text[name.value.span.range().end..]);
    let line = &text[text[..key].rfind('\n').map_or(0, |at| at + 1)..key];
    let is_in_braces = text[field.json.span.range()].starts_with('{');
    match file.unit.syntax {
        Syntax::Idl => Some(" = null".into()),
        // A name that came through an alias is shared with other fields.
        Syntax::Yaml if !field.json.span.range().contains(&key) => None,
        Syntax::Yaml if is_in_braces => Some(", default: null".into()),
        Syntax::Yaml => {
            after.starts_with(['\n', '\r']).then(|| format!("\n{}default: null", " ".repeat(line.len())))
        }
        _ if line.trim().is_empty() => Some(format!(",\n{line}\"default\": null")),
        _ => Some(", \"default\": null".into()),
    }
}

pub(super) fn enum_no_default(input: &Input) -> Vec<Diagnostic> {
    let enums = input.nodes().filter(|node| node.part == Part::Type && keyword(node.json) == Some("enum"));
    let found = enums
        .filter(|node| node.json.get("default").is_none_or(|it| it.value == Value::Null))
        .filter_map(|node| {
            let help = "add a symbol such as UNKNOWN, and make it the default";
            Some(
                finding(format!("the enum {} has no default", node.describe())).at(node.name()?.1).help(help),
            )
        });
    found.collect()
}

pub(super) fn unused_type(input: &Input) -> Vec<Diagnostic> {
    let conventions = &input.catalog.conventions;
    let mut used: HashSet<Name> = input.files.iter().flat_map(File::uses).map(|(name, ..)| name).collect();
    used.extend(conventions.metadata.iter().chain(&conventions.shared_key).map(|name| Name::new(name, "")));
    let shared: HashSet<&Name> =
        input.catalog.entries.iter().filter(|it| it.kind == EntryKind::Type).map(|it| &it.name).collect();
    let found = input.own_files().flat_map(File::top_level).filter_map(|(name, node)| {
        let is_part = matches!(keyword(node.json), Some("enum" | "fixed")) || shared.contains(&name);
        let is_nested_elsewhere = input.definitions.get(&name).iter().any(|(_, copy)| !copy.owner.is_empty());
        let span = node.name()?.1;
        (is_part && !used.contains(&name) && !is_nested_elsewhere)
            .then(|| finding(format!("nothing uses `{name}`")).at(span))
    });
    found.collect()
}
