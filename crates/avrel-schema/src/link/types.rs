//! Lowers a type expression: a name, a union, or an object.

use foldhash::HashMap;

use super::declare::is_named_keyword;
use super::{Linker, Scope};
use crate::diagnostic::closest;
use crate::graph::primitive;
use crate::json::{Json, Object, Value};
use crate::source::Span;
use crate::{Code, Diagnostic, Kind, Logical, Type, TypeId};

const COMPLEX_KEYWORDS: [&str; 6] = ["record", "error", "enum", "array", "map", "fixed"];

impl Linker<'_> {
    pub(super) fn type_of(&mut self, json: &Json, scope: Scope) -> TypeId {
        match &json.value {
            Value::String(name) => self.try_reference(name, json.span, scope).unwrap_or_else(|| {
                match complex_example(name) {
                    Some(example) => {
                        self.report(bare_keyword(name, json.span).help(format!("write {example}")))
                    }
                    None => self.report_unknown(name, json.span, scope),
                }
                self.invalid
            }),
            Value::Array(branches) => {
                let branches = self.branches(branches, scope);
                self.graph.add(Type::new(Kind::Union(branches), json.span))
            }
            Value::Object(_) => self.object_type(json, scope).unwrap_or(self.invalid),
            Value::Null if json.span.range().is_empty() && self.documents[scope.document].null_is_type => {
                let mistake = Diagnostic::error(Code::WrongValue, "this type is left blank").at(json.span);
                self.report(mistake.help("write a type, or check the indentation of the next line"));
                self.invalid
            }
            Value::Null if self.documents[scope.document].null_is_type => TypeId::NULL,
            _ => {
                self.report(not_a_type(json));
                self.invalid
            }
        }
    }

    pub(super) fn branches(&mut self, branches: &[Json], scope: Scope) -> Vec<TypeId> {
        let ids: Vec<TypeId> = branches.iter().map(|branch| self.type_of(branch, scope)).collect();
        let mut seen: HashMap<&str, Span> = HashMap::default();
        for (&id, json) in ids.iter().zip(branches).filter(|&(&id, _)| id != self.invalid) {
            let ty = &self.graph[id];
            let mistake = if matches!(ty.kind, Kind::Union(_)) {
                let mistake = Diagnostic::error(Code::InvalidUnion, "a union cannot hold another union");
                mistake.at(json.span).help("list the inner branches in the outer union")
            } else if let Some(first) = seen.insert(ty.label(), json.span) {
                Diagnostic::error(Code::InvalidUnion, format!("this union has two branches of type `{}`", ty.label()))
                    .at(json.span)
                    .label(first, "the first one")
                    .help("remove one, or wrap each in a record; logical types and item types do not tell them apart")
            } else {
                continue;
            };
            self.diagnostics.push(mistake);
        }
        ids
    }

    fn object_type(&mut self, json: &Json, scope: Scope) -> Option<TypeId> {
        let inner = self.required(json, "type", "a schema")?;
        let (kind, known): (Kind, &[&str]) = match inner.as_str() {
            Some("array") => {
                (Kind::Array(self.element(json, "items", "an array", scope)), &["type", "items"])
            }
            Some("map") => (Kind::Map(self.element(json, "values", "a map", scope)), &["type", "values"]),
            Some(keyword) if is_named_keyword(keyword) => return self.definition_at(json, keyword),
            Some(keyword) if let Some(id) = primitive(keyword) => {
                if json.as_object().is_some_and(|object| object.0.len() == 1) {
                    return Some(id);
                }
                (self.graph[id].kind.clone(), &["type"])
            }
            _ => return self.wrapped_type(json, inner, scope),
        };
        let mut ty = Type::new(kind, json.span);
        self.set_attributes(&mut ty, json, known);
        Some(self.graph.add(ty))
    }

    fn element(&mut self, json: &Json, key: &str, owner: &str, scope: Scope) -> TypeId {
        self.required(json, key, owner).map_or(self.invalid, |inner| self.type_of(inner, scope))
    }

    fn definition_at(&mut self, json: &Json, keyword: &str) -> Option<TypeId> {
        let Some(definition) = self.definitions.at(json) else {
            self.required_text(json, "name", &format!("this {keyword}"));
            return None;
        };
        Some(self.activate(definition))
    }

    /// Lowers `{"type": X}`, where `X` is not a keyword.
    #[cold]
    fn wrapped_type(&mut self, json: &Json, inner: &Json, scope: Scope) -> Option<TypeId> {
        let Some(name) = inner.as_str() else {
            if !matches!(inner.value, Value::Array(_) | Value::Object(_)) {
                return Some(self.type_of(inner, scope));
            }
            let mistake = Diagnostic::error(Code::WrongValue, "the `type` of a schema must be a string");
            let help = "remove the enclosing {\"type\": ...}; only a field has a whole schema under `type`";
            self.report_if_strict(mistake.at(inner.span.opening()).help(help));
            return Some(self.type_of(inner, scope));
        };
        let Some(id) = self.try_reference(name, inner.span, scope) else {
            match closest(name, COMPLEX_KEYWORDS) {
                Some(meant) => {
                    let mistake =
                        Diagnostic::error(Code::UnknownType, format!("`{name}` is not a kind of type"));
                    let help = format!("did you mean `{meant}`?");
                    self.report(self.with_replacement(mistake.at(inner.span), help, inner.span, meant));
                }
                None => self.report_unknown(name, inner.span, scope),
            }
            return None;
        };
        if let Some(extra) = json.as_object()?.iter().find(|member| member.key != "type") {
            let message = format!("`{}` cannot be set on a reference to `{name}`", extra.key);
            let mistake = Diagnostic::error(Code::MisplacedKey, message).at(extra.key_span);
            self.report_if_strict(mistake.help("put it on the field, or on the definition of the type"));
        }
        Some(id)
    }

    pub(super) fn set_attributes(&mut self, ty: &mut Type, json: &Json, known: &[&str]) {
        ty.attributes = self.attributes(json, known);
        ty.logical = self.logical_type(&ty.kind, &ty.attributes);
    }

    fn logical_type(&mut self, kind: &Kind, attributes: &Object) -> Option<Logical> {
        let json = attributes.get("logicalType")?;
        let name = json.as_str()?;
        let ignored = |message| Diagnostic::warning(Code::InvalidLogicalType, message).at(json.span);
        let mistake = match Logical::of(name, kind, attributes) {
            Some(Ok(logical)) => return Some(logical),
            Some(Err(reason)) => {
                ignored(format!("`{name}` does not fit here, so this is a plain `{}`", kind.keyword()))
                    .help(reason)
            }
            None => {
                let meant = closest(name, Logical::names()).filter(|meant| {
                    strsim::osa_distance(name, meant) <= 2 || meant.eq_ignore_ascii_case(name)
                })?;
                let mistake = ignored(format!("`{name}` is not a logical type of Avro"));
                self.with_replacement(mistake, format!("did you mean `{meant}`?"), json.span, meant)
            }
        };
        self.report_if_strict(mistake);
        None
    }
}

fn complex_example(keyword: &str) -> Option<&'static str> {
    Some(match keyword {
        "record" => r#"{"type": "record", "name": "Example", "fields": [...]}"#,
        "enum" => r#"{"type": "enum", "name": "Example", "symbols": [...]}"#,
        "fixed" => r#"{"type": "fixed", "name": "Example", "size": 16}"#,
        "array" | "list" => r#"{"type": "array", "items": "string"}"#,
        "map" => r#"{"type": "map", "values": "string"}"#,
        "union" => r#"a union as a list: ["null", "string"]"#,
        _ => return None,
    })
}

pub(super) fn bare_keyword(keyword: &str, span: Span) -> Diagnostic {
    Diagnostic::error(Code::UnknownType, format!("`{keyword}` is not a type by itself")).at(span)
}

fn not_a_type(json: &Json) -> Diagnostic {
    let mistake = super::keys::wrong_value(json, "a type", "a name, an object or a list");
    match json.value {
        Value::Null => mistake.fix("the null type is written in quotes", json.span, "\"null\""),
        _ => mistake,
    }
}
