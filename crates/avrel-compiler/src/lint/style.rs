//! Rules of house style.

use avrel_schema::json::{Json, Object, Value};
use avrel_schema::source::Span;
use avrel_schema::{Diagnostic, Name};
use foldhash::HashMap;

use super::{Input, finding};
use crate::format::{Comments, JsonLayout};
use crate::syntax::Syntax;
use crate::tree::{self, File, Node, Part, doc_text, keyword};

const KEY_ORDER: [&str; 25] = [
    "namespace",
    "protocol",
    "name",
    "doc",
    "deprecated",
    "aliases",
    "partition-field",
    "nullable_optional",
    "default",
    "type",
    "order",
    "fields",
    "symbols",
    "deprecated-symbols",
    "items",
    "values",
    "size",
    "logicalType",
    "precision",
    "scale",
    "types",
    "messages",
    "request",
    "response",
    "errors",
];

/// Other keys come last, and `one-way` just before them.
fn rank(key: &str) -> usize {
    KEY_ORDER
        .iter()
        .position(|&known| known == key)
        .unwrap_or(KEY_ORDER.len() + usize::from(key != "one-way"))
}

pub(crate) fn sort_keys(part: Part, root: &mut Json) {
    tree::change(part, root, "", &mut |_, json| {
        json.as_object_mut().into_iter().for_each(|object| object.0.sort_by_key(|member| rank(&member.key)))
    });
}

pub(super) fn key_order(input: &Input) -> Vec<Diagnostic> {
    let check = |file: &File| {
        let misplaced =
            |object: &Object| object.0.windows(2).position(|pair| rank(&pair[0].key) > rank(&pair[1].key));
        let (node, object, at) = file
            .nodes
            .iter()
            .find_map(|it| Some((it, it.json.as_object()?, misplaced(it.json.as_object()?)?)))?;
        let (late, early) = (&object.0[at], &object.0[at + 1]);
        let found = finding(format!("in {}, `{}` belongs before `{}`", node.describe(), early.key, late.key))
            .at(early.key_span);
        let (part, mut sorted) = tree::roots(file.document).pop().map(|(part, json)| (part, json.clone()))?;
        let mut keys: Vec<&str> = object.iter().map(|member| member.key.as_str()).collect();
        keys.sort_by_key(|key| rank(key));
        let help = format!("the order is {}", keys.join(", "));
        if file.unit.syntax == Syntax::Yaml {
            return Some(found.help(help));
        }
        let (text, id) = (file.source.text(), sorted.span.source);
        let comments = Comments::of(text, file.unit.syntax, &sorted, id);
        sort_keys(part, &mut sorted);
        Some(found.fix(
            help,
            Span::new(id, 0..text.len()),
            JsonLayout::source(text).write_with(&sorted, comments) + "\n",
        ))
    };
    input.own_files().filter(|file| !file.is_idl()).filter_map(check).collect()
}

pub(super) fn doc_missing(input: &Input) -> Vec<Diagnostic> {
    let found = input.nodes().filter_map(|node| match (node.name(), node.json.as_object()?.member("doc")) {
        (Some((_, span)), None) => Some(finding(format!("{} has no doc", node.describe())).at(span)),
        (None, Some(doc)) => Some(
            finding(format!("{} has a doc, but no name", node.describe()))
                .at(doc.key_span)
                .help("put the doc on the field"),
        ),
        _ => None,
    });
    found.collect()
}

pub(super) fn doc_repeated(input: &Input) -> Vec<Diagnostic> {
    let mut first: HashMap<String, (&Node, Span)> = HashMap::default();
    let found = input.nodes().filter_map(|node| {
        let doc = node.json.get("doc")?;
        let (other, span) =
            *first.entry(doc_text(doc).filter(|text| !text.is_empty())?).or_insert((node, doc.span));
        (other.name()?.0 != node.name()?.0 && span != doc.span).then(|| {
            finding(format!("{} has the doc of {}", node.describe(), other.describe()))
                .at(doc.span)
                .label(span, "first used here")
        })
    });
    found.collect()
}

pub(super) fn default_not_null(input: &Input) -> Vec<Diagnostic> {
    let found = input.nodes().filter(|node| node.part != Part::Type).filter_map(|node| {
        let default = node.json.get("default").filter(|default| default.value != Value::Null)?;
        Some(finding(format!("the default of {} is not null", node.describe())).at(default.span))
    });
    found.collect()
}

pub(super) fn type_case(input: &Input) -> Vec<Diagnostic> {
    let found = input.nodes().filter(|node| keyword(node.json) != Some("fixed")).filter_map(|node| {
        let name = node
            .defines()
            .filter(|it| !it.short().starts_with(char::is_uppercase) || it.short().contains('_'))?;
        Some(
            finding(format!("`{}` does not start with a capital, or has a `_`", name.short()))
                .at(node.name()?.1),
        )
    });
    found.collect()
}

type Case = (&'static str, fn(&str) -> bool);

/// The style that most fields have, if any has one.
pub(crate) fn field_case<'a>(files: impl Iterator<Item = &'a File<'a>>) -> Option<Case> {
    let snake: Case = ("snake_case", |name| !name.contains(char::is_uppercase));
    let camel: Case = ("camelCase", |name| !name.contains('_') && name.starts_with(char::is_lowercase));
    let fields =
        files.flat_map(|file| &file.nodes).filter(|node| node.part == Part::Field).filter_map(Node::name);
    let (snakes, camels) = fields
        .fold((0, 0), |(a, b), (name, _)| (a + usize::from(snake.1(name)), b + usize::from(camel.1(name))));
    (snakes + camels > 0).then_some(if camels > snakes { camel } else { snake })
}

pub(super) fn mixed_field_case(input: &Input) -> Vec<Diagnostic> {
    let Some((case, has_case)) = field_case(input.own_files()) else { return Vec::new() };
    let found = input.nodes().filter(|node| node.part == Part::Field).filter_map(|node| {
        let (_, span) = node.name().filter(|(name, _)| !has_case(name))?;
        let help = "rename it, and keep the old name in `aliases`";
        Some(finding(format!("{} is not in {case}, as most fields are", node.describe())).at(span).help(help))
    });
    found.collect()
}

pub(super) fn namespace_path(input: &Input) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in input.own_files() {
        let is_named =
            !file.is_idl() && tree::roots(file.document).iter().all(|(_, json)| json.as_array().is_none());
        for (name, node) in file.top_level() {
            let expected = if is_named { file.path_name() } else { Name::new(name.short(), &file.folder) };
            if name != expected {
                let message = format!("`{name}` is in a file whose path says `{expected}`");
                found.push(
                    finding(message)
                        .at(node.name().unwrap_or_default().1)
                        .help("move the file, or change the name"),
                );
            }
        }
    }
    found
}

pub(super) fn file_cycle(input: &Input) -> Vec<Diagnostic> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Done,
    }
    let uses = |at: usize| {
        let used = input.files[at].uses().filter_map(move |(name, span, _)| {
            let definitions = input.definitions.get(&name);
            definitions
                .first()
                .filter(|_| definitions.iter().all(|(file, _)| *file != at))
                .map(|(file, _)| (*file, span))
        });
        (at, used.collect::<Vec<_>>().into_iter())
    };
    let (mut states, mut found) = (vec![State::New; input.files.len()], Vec::new());
    for start in 0..states.len() {
        let mut path = Vec::from_iter((states[start] == State::New).then(|| uses(start)));
        while let Some((file, next)) = path.last_mut() {
            states[*file] = State::Open;
            match next.next() {
                Some((used, _)) if states[used] == State::New => path.push(uses(used)),
                Some((used, span)) if states[used] == State::Open => {
                    let cycle =
                        path.iter().map(|(file, _)| *file).skip_while(|&file| file != used).chain([used]);
                    let names: Vec<String> =
                        cycle.map(|file| input.files[file].path_name().to_string()).collect();
                    found
                        .push(finding(format!("files refer to each other: {}", names.join(" -> "))).at(span));
                }
                Some(_) => {}
                None => {
                    states[*file] = State::Done;
                    path.pop();
                }
            }
        }
    }
    found
}
