//! `nullable_optional`: wraps a field's type in a record, so that "set to null" differs from "not set".

use avrel_schema::json::{Json, Value};
use avrel_schema::link::DOC_SUFFIX_KEY;
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic, Name, primitive};
use foldhash::{HashMap, HashSet};

use crate::tree::{self, File, Part, defined_name, doc_text, object, text};

pub(crate) const OPTIONAL_KEY: &str = "nullable_optional";
/// Names a field's wrapper outright.
const NAME_KEY: &str = "optional-name";
const DOC_SUFFIX: &str = " (Optional Value)";

/// The wrappers that have been defined. Fields share one when its name and their types agree.
pub(crate) struct Wrappers {
    /// One output shares wrappers across namespaces and documents them itself, as avro-preprocessor does.
    is_one_output: bool,
    by_wanted_name: HashMap<String, Vec<Wrapper>>,
    taken: HashSet<Name>,
}

struct Wrapper {
    name: Name,
    wrapped: Json,
    first_use: Span,
}

impl Wrappers {
    pub(crate) fn for_project(files: &[File]) -> Wrappers {
        let taken = files.iter().flat_map(|file| &file.nodes).filter_map(|node| node.defines()).collect();
        Wrappers { is_one_output: false, by_wanted_name: HashMap::default(), taken }
    }

    pub(crate) fn for_output(taken: HashSet<Name>) -> Wrappers {
        Wrappers { is_one_output: true, by_wanted_name: HashMap::default(), taken }
    }

    pub(crate) fn wrap(&mut self, part: Part, root: &mut Json, found: &mut Vec<Diagnostic>) {
        tree::change(part, root, "", &mut |place, json| {
            let is_field = matches!(place.part, Part::Field | Part::Parameter);
            let Some(flag) = json.as_object_mut().and_then(|object| object.remove(OPTIONAL_KEY)) else {
                return;
            };
            match flag.value {
                Value::Boolean(false) => {}
                Value::Boolean(true) if is_field => _ = self.wrap_field(json, place.namespace, found),
                Value::Boolean(true) => found.push(
                    Diagnostic::error(
                        Code::MisplacedKey,
                        "`nullable_optional` belongs on a field, not on its type",
                    )
                    .at(flag.span)
                    .help("in IDL, it goes between the type and the field's name"),
                ),
                _ => found.push(
                    Diagnostic::error(Code::WrongValue, "`nullable_optional` must be true or false")
                        .at(flag.span),
                ),
            }
        });
    }

    fn wrap_field(&mut self, field: &mut Json, namespace: &str, found: &mut Vec<Diagnostic>) -> Option<()> {
        let chosen = field.as_object_mut()?.remove(NAME_KEY);
        let (field_name, span) = field.get("name").and_then(|name| Some((name.as_str()?, name.span)))?;
        let mut ty = field.get("type")?.clone();
        if !self.is_one_output {
            shorten_primitives(&mut ty, namespace);
        }
        let wanted = chosen
            .as_ref()
            .and_then(Json::as_str)
            .map_or_else(|| wrapper_name(field_name, &ty), str::to_owned);
        let mut branches = ty.as_array().map_or_else(|| vec![ty.clone()], <[Json]>::to_vec);
        if !branches.iter().any(|branch| branch.as_str() == Some("null") || branch.value == Value::Null) {
            branches.insert(0, text("null", span));
        }
        let value = Value::Array(branches).at(ty.span);
        let (plain, wrapped) = (Name::new(&wanted, namespace), by_name(&value, namespace));
        let key = if self.is_one_output { wanted.clone() } else { plain.to_string() };
        let others = self.by_wanted_name.entry(key).or_default();
        let wrapper = match others.iter().find(|other| other.wrapped == wrapped) {
            Some(other) => text(other.name.full(), span),
            None => {
                let numbered = (1..)
                    .map(|number| if number == 1 { wanted.clone() } else { format!("{wanted}{number}") });
                let written = numbered.into_iter().find(|it| self.taken.insert(Name::new(it, namespace)))?;
                let name = Name::new(&written, namespace);
                if name != plain || !others.is_empty() {
                    let message = format!(
                        "field `{field_name}` gets the wrapper `{name}`, because `{wanted}` stands for another type"
                    );
                    let changed = Diagnostic::warning(Code::Convention, message).at(span);
                    let changed = others
                        .iter()
                        .take(1)
                        .fold(changed, |it, other| it.label(other.first_use, "first used here"));
                    found.push(changed.help("choose its name with `optional-name`"));
                }
                others.push(Wrapper { name, wrapped, first_use: span });
                found.extend(kept_keys(field, field_name).filter(|_| self.is_one_output));
                self.definition(written, value, field, span)
            }
        };
        let field = field.as_object_mut()?;
        field.set("type", Value::Array(vec![text("null", span), wrapper]).at(span));
        field.set("default", Value::Null.at(span));
        Some(())
    }

    fn definition(&self, name: String, value: Json, field: &Json, span: Span) -> Json {
        let value = object(
            [("name", text("value", span)), ("doc", text("The optional value", span)), ("type", value)],
            span,
        );
        let doc = match field.get("doc").and_then(doc_text) {
            _ if !self.is_one_output => Some((DOC_SUFFIX_KEY, text(DOC_SUFFIX, span))),
            doc => doc.map(|doc| ("doc", text(doc + DOC_SUFFIX, span))),
        };
        let fields = Value::Array(vec![value]).at(span);
        object(
            [("name", text(name, span)), ("type", text("record", span)), ("fields", fields)]
                .into_iter()
                .chain(doc),
            span,
        )
    }
}

/// IDL spells `string` as `{"type": "string"}`, which must get the same wrapper.
fn shorten_primitives(ty: &mut Json, namespace: &str) {
    tree::change(Part::Type, ty, namespace, &mut |_, json| {
        let only = json.as_object().filter(|it| it.iter().count() == 1).and_then(|it| it.get("type"));
        if let Some(name) = only.filter(|it| it.as_str().and_then(primitive).is_some()) {
            *json = name.clone();
        }
    });
}

fn wrapper_name(field_name: &str, ty: &Json) -> String {
    let member = |key| ty.get(key).and_then(Json::as_str);
    let named = match (ty.as_str(), member("name"), member("namespace")) {
        (Some(name), ..) => Name::new(name, ""),
        (_, Some(name), Some(namespace)) => Name::new(name, namespace),
        _ => Name::new(field_name, ""),
    };
    let mut rest = named.short().chars();
    let first: String = rest.next().into_iter().flat_map(char::to_uppercase).collect();
    Name::new(&format!("Optional{first}{}", rest.as_str()), named.namespace()).to_string()
}

/// The type with a full name in place of each named one, so that equal types compare equal.
fn by_name(ty: &Json, namespace: &str) -> Json {
    let mut ty = ty.clone();
    tree::change(Part::Type, &mut ty, namespace, &mut |_, json| {
        let used =
            json.as_str().filter(|name| primitive(name).is_none()).map(|name| Name::new(name, namespace));
        if let Some(name) = used.or_else(|| defined_name(Part::Type, json, namespace)) {
            *json = text(name.full(), json.span);
        }
    });
    ty
}

/// avro-preprocessor moves a field's other keys to the wrapper that it defines, so its schema differs from this one.
fn kept_keys(field: &Json, name: &str) -> Option<Diagnostic> {
    let kept = field
        .as_object()?
        .iter()
        .find(|it| !matches!(it.key.as_str(), "name" | "doc" | "type" | "default"))?;
    let message = format!(
        "`{}` stays on the optional field `{name}`; avro-preprocessor moves it to the wrapper",
        kept.key
    );
    Some(Diagnostic::warning(Code::Convention, message).at(kept.key_span))
}
