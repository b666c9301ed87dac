//! Self-contained JSON, with members in the order that Avro for Java gives them.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{alias, reference};
use crate::json::{Member, Writer};
use crate::{Field, Graph, Kind, Logical, Message, Order, Protocol, Schema, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// Byte for byte what Java prints.
    Java,
    /// The same, with attributes and aliases sorted.
    Normalized,
    /// Indented, and with the attributes that Java drops, such as the `doc` of an array.
    Pretty,
}

/// Java keeps none of these as an attribute of a type.
const RESERVED: [&str; 9] =
    ["doc", "fields", "items", "name", "namespace", "size", "symbols", "values", "aliases"];

pub(crate) fn schema_to_json(graph: &Graph, root: TypeId, known: &[TypeId], style: Style) -> String {
    let mut printer = Printer::new(graph, style);
    printer.defined.extend(known);
    printer.schema(root, "");
    printer.out.finish()
}

/// An indented list of the types, in which each name is defined once. As a schema, it is their union.
#[doc(hidden)]
pub fn types_to_json(types: &[Schema]) -> String {
    let Some(first) = types.first() else { return "[]\n".into() };
    let mut printer = Printer::new(first.graph(), Style::Pretty);
    let mut earlier: Vec<&str> = Vec::new();
    printer.out.begin_array();
    for ty in types {
        if !std::ptr::eq(ty.graph(), printer.graph) {
            let left = std::mem::replace(&mut printer.graph, ty.graph());
            earlier.extend(printer.defined.iter().map(|&id| left[id].label()));
            printer.defined = earlier.iter().filter_map(|name| ty.graph().find(name)).collect();
        }
        printer.schema(ty.id(), "");
    }
    printer.out.end_array();
    printer.out.finish()
}

pub(crate) fn protocol_to_json(protocol: &Protocol, style: Style) -> String {
    let mut printer = Printer::new(protocol.graph(), style);
    printer.protocol(protocol);
    printer.out.finish()
}

struct Printer<'a> {
    graph: &'a Graph,
    style: Style,
    defined: HashSet<TypeId>,
    /// The doc of the field whose type is being printed.
    field_doc: Option<&'a str>,
    out: Writer,
}

impl<'a> Printer<'a> {
    fn new(graph: &'a Graph, style: Style) -> Self {
        let out = if style == Style::Pretty { Writer::pretty() } else { Writer::compact() };
        Self { graph, style, defined: HashSet::default(), field_doc: None, out }
    }

    fn schema(&mut self, id: TypeId, enclosing: &str) {
        let ty = &self.graph[id];
        if let Kind::Union(branches) = &ty.kind {
            return self.union(branches, enclosing);
        }
        if self.is_bare(id) {
            let name = ty.named().map(|named| reference(self.graph, &named.name, enclosing));
            return self.out.string(name.as_deref().unwrap_or(ty.kind.keyword()));
        }
        self.out.begin_object();
        self.out.key("type").string(ty.kind.keyword());
        let namespace = ty.named().map_or(enclosing, |named| named.name.namespace());
        if let Some(named) = ty.named() {
            self.defined.insert(id);
            self.out.key("name").string(named.name.short());
            if namespace != enclosing {
                self.out.key("namespace").string(namespace);
            }
            if let Some(suffix) = ty.as_record().and_then(|record| record.doc_suffix.as_ref()) {
                self.doc(&self.field_doc.map(|doc| format!("{doc}{suffix}")));
            } else if self.style != Style::Normalized || named.doc.as_deref() != Some("") {
                self.doc(&named.doc);
            }
        }
        self.body(ty, namespace);
        self.attributes(kept_attributes(ty, self.style), ty.logical);
        self.aliases(
            ty.named()
                .iter()
                .flat_map(|named| &named.aliases)
                .map(|name| (name.full(), alias(name, namespace))),
        );
        self.out.end_object();
    }

    fn body(&mut self, ty: &'a Type, namespace: &str) {
        match &ty.kind {
            Kind::Array(item) => self.keyed("items", *item, namespace),
            Kind::Map(value) => self.keyed("values", *value, namespace),
            Kind::Record(record) => self.fields("fields", &record.fields, namespace),
            Kind::Fixed(fixed) => self.out.key("size").integer(fixed.size as i64),
            Kind::Enum(symbols) => {
                self.out.key("symbols").strings(&symbols.symbols);
                if let Some(default) = symbols.default {
                    self.out.key("default").string(&symbols.symbols[default]);
                }
            }
            _ => {}
        }
    }

    /// Whether the type is written as a single string here.
    fn is_bare(&self, id: TypeId) -> bool {
        let ty = &self.graph[id];
        match ty.kind {
            Kind::Record(_) | Kind::Enum(_) | Kind::Fixed(_) => self.defined.contains(&id),
            Kind::Array(_) | Kind::Map(_) | Kind::Union(_) => false,
            _ => kept_attributes(ty, self.style).all(|member| self.graph.unprinted.contains(&member.key)),
        }
    }

    fn union(&mut self, branches: &[TypeId], namespace: &str) {
        if branches.len() <= 4 && branches.iter().all(|&branch| self.is_bare(branch)) {
            self.out.begin_short_array();
        } else {
            self.out.begin_array();
        }
        branches.iter().for_each(|&branch| self.schema(branch, namespace));
        self.out.end_array();
    }

    fn fields(&mut self, key: &str, fields: &'a [Field], namespace: &str) {
        self.out.key(key).begin_array();
        for field in fields {
            self.out.begin_object();
            self.out.key("name").string(&field.name);
            self.field_doc = field.doc.as_deref();
            self.keyed("type", field.ty, namespace);
            self.doc(&field.doc);
            if let Some(default) = &field.default {
                self.out.key("default").json(default);
            }
            if field.order != Order::Ascending {
                self.out.key("order").string(field.order.as_str());
            }
            self.aliases(field.aliases.iter().map(|alias| (alias.as_str(), alias.into())));
            self.attributes(field.attributes.iter(), None);
            self.out.end_object();
        }
        self.out.end_array();
    }

    fn protocol(&mut self, protocol: &Protocol) {
        let namespace = protocol.name.namespace();
        self.out.begin_object();
        self.out.key("protocol").string(protocol.name.short());
        if !namespace.is_empty() {
            self.out.key("namespace").string(namespace);
        }
        self.doc(&protocol.doc);
        self.attributes(protocol.attributes.iter(), None);
        self.out.key("types").begin_array();
        for &id in &protocol.types {
            if !self.defined.contains(&id) {
                self.schema(id, namespace);
            }
        }
        self.out.end_array();
        self.out.key("messages").begin_object();
        protocol.messages.iter().for_each(|message| self.message(message, namespace));
        self.out.end_object();
        self.out.end_object();
    }

    fn message(&mut self, message: &Message, namespace: &str) {
        self.out.key(&message.name).begin_object();
        self.doc(&message.doc);
        self.attributes(message.attributes.iter(), None);
        self.fields("request", self.graph[message.request].fields(), namespace);
        self.keyed("response", message.response, namespace);
        if !message.errors.is_empty() {
            self.out.key("errors");
            self.union(&message.errors, namespace);
        }
        if message.one_way {
            self.out.key("one-way").boolean(true);
        }
        self.out.end_object();
    }

    fn keyed(&mut self, key: &str, id: TypeId, namespace: &str) {
        self.out.key(key);
        self.schema(id, namespace);
    }

    fn doc(&mut self, doc: &Option<String>) {
        if let Some(doc) = doc {
            self.out.key("doc").string(doc);
        }
    }

    /// Each alias comes with the name that it is sorted by.
    fn aliases<'n>(&mut self, aliases: impl Iterator<Item = (&'n str, Cow<'n, str>)>) {
        let mut aliases: Vec<_> = aliases.collect();
        if self.style == Style::Normalized {
            aliases.sort();
        }
        if !aliases.is_empty() {
            self.out.key("aliases").strings(aliases.iter().map(|(_, written)| written));
        }
    }

    fn attributes<'m>(&mut self, members: impl Iterator<Item = &'m Member>, logical: Option<Logical>) {
        let members = members.filter(|member| !self.graph.unprinted.contains(&member.key));
        if self.style != Style::Normalized {
            return members.for_each(|member| self.out.key(&member.key).json(&member.value));
        }
        let leading: &[&str] = match logical {
            Some(Logical::Decimal { scale: 0, .. }) => &["logicalType", "precision"],
            Some(Logical::Decimal { .. }) => &["logicalType", "precision", "scale"],
            Some(_) => &["logicalType"],
            None => &[],
        };
        let mut members: Vec<&Member> = members.collect();
        members.sort_by_key(|member| (!leading.contains(&member.key.as_str()), &member.key));
        members.into_iter().for_each(|member| self.out.key(&member.key).json(&member.value));
    }
}

fn kept_attributes(ty: &Type, style: Style) -> impl Iterator<Item = &Member> {
    ty.attributes
        .iter()
        .filter(move |member| style == Style::Pretty || !RESERVED.contains(&member.key.as_str()))
}
