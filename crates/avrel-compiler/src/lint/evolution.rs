//! Rules for what makes later changes harder.

use std::ptr;

use avrel_schema::diagnostic::abridge;
use avrel_schema::json::{Json, Value};
use avrel_schema::source::Span;
use avrel_schema::{Diagnostic, Name};
use foldhash::HashSet;

use super::{Input, finding};
use crate::conventions::{EntryKind, OPTIONAL_KEY};
use crate::syntax::Syntax;
use crate::tree::{self, File, Node, Part, keyword};

/// Where null is among the branches of a field's type.
pub(super) fn null_position(field: &Json) -> Option<usize> {
    field
        .get("type")?
        .as_array()?
        .iter()
        .position(|it| it.as_str().or(keyword(it)) == Some("null") || it.value == Value::Null)
}

fn deprecation(json: &Json) -> Option<&str> {
    json.as_object()?.deprecation()
}

pub(super) fn deprecated_use(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in input.own_files() {
        // The tree is searched, since an IDL field's span does not cover its type.
        let mut deprecated: HashSet<*const Json> = HashSet::default();
        for outer in file.nodes.iter().filter(|it| deprecation(it.json).is_some()) {
            deprecated
                .extend(tree::nodes(outer.part, outer.json, "").iter().map(|it| ptr::from_ref(it.json)));
        }
        for (name, span, node) in file.uses().filter(|(.., it)| !deprecated.contains(&ptr::from_ref(it.json)))
        {
            if let Some(reason) = input.definitions.get(&name).iter().find_map(|(_, it)| deprecation(it.json))
            {
                let user = node.name().map_or(node.owner, |(name, _)| name);
                let used = finding(format!("`{user}` uses `{name}`, which is deprecated")).at(span);
                found.push(if reason.is_empty() { used } else { used.help(abridge(reason)) });
            }
        }
    }
    found
}

pub(super) fn nullable_no_default(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in input.own_files() {
        let heir = input.graph.filter(|_| file.nodes.iter().any(|it| it.json.get("extends").is_some()));
        // A default would also reach each field that merges this one, whatever its type.
        let has_merges = file.unit.syntax == Syntax::Yaml && file.source.text().contains("<<");
        for node in file.nodes.iter().filter(|it| it.part == Part::Field && it.json.get("default").is_none())
        {
            let (Some(position), Some((name, span))) = (null_position(node.json), node.name()) else {
                continue;
            };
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
            found.push(match null_default(file, node) {
                _ if position > 0 => lacking.help("put null first in the union, and make it the default"),
                Some((place, text)) if !has_merges => lacking.fix("give it null", place, text),
                _ => lacking.help("give it null"),
            });
        }
    }
    found
}

/// Where to insert what, to give a field the default null. Before `type` it is in order, and takes no other key's comment.
fn null_default(file: &File, field: &Node) -> Option<(Span, String)> {
    if file.is_idl() {
        return Some((field.name()?.1.after(), " = null".into()));
    }
    let (text, key) = (file.source.text(), field.json.as_object()?.member("type")?.key_span);
    let (start, is_yaml) = (key.range().start, file.unit.syntax == Syntax::Yaml);
    let above = text[..start].trim_end_matches([' ', '\t', '-']);
    let indent = above.ends_with('\n').then(|| text[above.len()..start].replace('-', " "));
    let separator = match indent {
        _ if is_yaml && !text[field.json.span.range()].starts_with('{') => format!("\n{}", indent?),
        Some(indent) => format!(",\n{indent}"),
        None => ", ".into(),
    };
    let quote = text.get(start..=start).filter(|first| matches!(*first, "\"" | "'")).unwrap_or_default();
    Some((Span::new(key.source, start..start), format!("{quote}default{quote}: null{separator}")))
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
