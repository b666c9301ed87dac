//! Finds every definition of a named type, before anything is resolved.

use foldhash::HashMap;

use super::{Body, Document};
use crate::json::{Json, Object, Value};
use crate::source::Span;
use crate::{Name, TypeId};

pub(super) struct Definition<'a> {
    pub name: Name,
    pub json: &'a Json,
    /// Where its name is written.
    pub span: Span,
    pub document: usize,
    /// Which top-level schema of the document holds it.
    pub item: usize,
    /// Whether no other definition encloses it.
    pub is_outermost: bool,
    /// What its name stands for, once it is in use.
    pub id: Option<TypeId>,
}

#[derive(Default)]
pub(super) struct Definitions<'a> {
    /// By document, then in written order.
    pub all: Vec<Definition<'a>>,
    by_name: HashMap<String, Vec<usize>>,
    by_address: HashMap<*const Json, usize>,
    document: usize,
    item: usize,
}

pub(super) fn is_named_keyword(keyword: &str) -> bool {
    matches!(keyword, "record" | "error" | "enum" | "fixed")
}

/// The name that an object gives itself under `key`, from inside `namespace`.
pub(super) fn declared_name(object: &Object, key: &str, namespace: &str) -> Option<(Name, Span)> {
    let name = object.get(key)?;
    let namespace = object.get("namespace").and_then(Json::as_str).unwrap_or(namespace);
    Some((Name::new(name.as_str()?, namespace), name.span))
}

fn items(json: Option<&Json>) -> &[Json] {
    json.and_then(Json::as_array).unwrap_or_default()
}

impl<'a> Definitions<'a> {
    pub(super) fn find(documents: &'a [Document]) -> Self {
        let mut found = Self::default();
        for (index, document) in documents.iter().enumerate() {
            found.document = index;
            match &document.body {
                Body::Schema(json) => {
                    found.in_items(json.as_array().unwrap_or(std::slice::from_ref(json)), "")
                }
                Body::Types { types, .. } => found.in_items(types, ""),
                Body::Protocol(json) => found.in_protocol(json),
            }
        }
        found
    }

    pub(super) fn named(&self, full_name: &str) -> &[usize] {
        self.by_name.get(full_name).map_or(&[], Vec::as_slice)
    }

    pub(super) fn at(&self, json: &Json) -> Option<usize> {
        self.by_address.get(&std::ptr::from_ref(json)).copied()
    }

    pub(super) fn in_document(&self, document: usize) -> &[Definition<'a>] {
        let start = self.all.partition_point(|definition| definition.document < document);
        &self.all[start..self.all.partition_point(|definition| definition.document <= document)]
    }

    fn in_protocol(&mut self, json: &'a Json) {
        let Some(object) = json.as_object() else { return };
        let (name, _) = declared_name(object, "protocol", "").unwrap_or_default();
        self.in_items(items(object.get("types")), name.namespace());
        for message in object.get("messages").and_then(Json::as_object).into_iter().flat_map(Object::iter) {
            let message = &message.value;
            let parameters =
                items(message.get("request")).iter().filter_map(|parameter| parameter.get("type"));
            let types = parameters.chain(message.get("response")).chain(items(message.get("errors")));
            self.in_items(types, name.namespace());
        }
    }

    fn in_items(&mut self, items: impl IntoIterator<Item = &'a Json>, namespace: &str) {
        for json in items {
            self.item += 1;
            self.in_type(json, namespace, true);
        }
    }

    fn in_type(&mut self, json: &'a Json, namespace: &str, is_outermost: bool) {
        let object = match &json.value {
            Value::Array(branches) => {
                return branches.iter().for_each(|branch| self.in_type(branch, namespace, is_outermost));
            }
            Value::Object(object) => object,
            _ => return,
        };
        let inner = match object.get("type").and_then(Json::as_str) {
            Some("array") => object.get("items"),
            Some("map") => object.get("values"),
            Some(keyword) if is_named_keyword(keyword) => {
                let Some((name, span)) = declared_name(object, "name", namespace) else { return };
                let namespace = name.namespace().to_owned();
                self.add(name, span, json, is_outermost);
                let fields = items(object.get("fields").filter(|_| matches!(keyword, "record" | "error")));
                for ty in fields.iter().filter_map(|field| field.get("type")) {
                    self.in_type(ty, &namespace, false);
                }
                None
            }
            _ => object.get("type"),
        };
        if let Some(inner) = inner {
            self.in_type(inner, namespace, is_outermost);
        }
    }

    fn add(&mut self, name: Name, span: Span, json: &'a Json, is_outermost: bool) {
        self.by_name.entry(name.full().to_owned()).or_default().push(self.all.len());
        self.by_address.insert(json, self.all.len());
        let (document, item) = (self.document, self.item);
        self.all.push(Definition { name, json, span, document, item, is_outermost, id: None });
    }
}
