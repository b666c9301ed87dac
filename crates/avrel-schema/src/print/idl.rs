//! Self-contained IDL that reads back as the same schema.
//!
//! Where standard IDL cannot say something, such as a doc that holds `*/`, this prints the
//! extensions that `docs/schemas.md` lists rather than lose it.

use std::fmt::Write;

use super::idl_doc::doc_comment;
use super::{alias, reference};
use crate::json::{Json, Member, Value};
use crate::name::is_identifier;
use crate::source::Span;
use crate::{Field, Graph, Kind, Logical, Message, Order, Protocol, Schema, TimeUnit, Type, TypeId};

const KEYWORDS: &str = "protocol namespace import idl schema enum fixed error record array map union boolean int \
    long float double string bytes null true false decimal date time_ms timestamp_ms local_timestamp_ms uuid void \
    oneway throws NaN Infinity";

pub(crate) fn schema_to_idl(graph: &Graph, root: TypeId) -> String {
    file(graph, &graph.named_types(&[root]), Some(root))
}

pub(crate) fn declaration_to_idl(graph: &Graph, id: TypeId) -> String {
    if graph[id].named().is_some() { file(graph, &[id], None) } else { file(graph, &[], Some(id)) }
}

/// An IDL file with no main schema that declares these types and all that they hold.
///
/// The types must be of one graph.
#[doc(hidden)]
pub fn types_to_idl(types: &[Schema]) -> String {
    let ids: Vec<TypeId> = types.iter().map(Schema::id).collect();
    types.first().map(|first| file(first.graph(), &first.graph().named_types(&ids), None)).unwrap_or_default()
}

fn file(graph: &Graph, types: &[TypeId], main: Option<TypeId>) -> String {
    let namespace =
        types.first().and_then(|&id| graph[id].named()).map_or("", |named| named.name.namespace());
    let printer = Printer { graph, namespace, indent: "" };
    let mut sections = Vec::new();
    if !namespace.is_empty() {
        sections.push(format!("namespace {};\n", identifier(namespace)));
    }
    sections.extend(main.map(|root| format!("schema {};\n", printer.type_use(root, false))));
    sections.extend(types.iter().map(|&id| printer.declaration(&graph[id])));
    sections.join("\n")
}

pub(crate) fn protocol_to_idl(protocol: &Protocol) -> String {
    let (graph, namespace) = (protocol.graph(), protocol.name.namespace());
    let mut annotations =
        Vec::from_iter((!namespace.is_empty()).then(|| annotation("namespace", &quoted(namespace))));
    annotations.extend(attributes(&protocol.attributes.0));
    let heading = Printer { graph, namespace, indent: "" }.heading(&protocol.doc, annotations);
    let inner = Printer { graph, namespace, indent: "  " };
    let types = graph.named_types(&protocol.types).into_iter().map(|id| inner.declaration(&graph[id]));
    let sections: Vec<String> =
        types.chain(protocol.messages.iter().map(|message| inner.message(message))).collect();
    format!("{heading}protocol {} {{\n{}}}\n", identifier(protocol.name.short()), sections.join("\n"))
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    graph: &'a Graph,
    namespace: &'a str,
    indent: &'a str,
}

impl Printer<'_> {
    fn declaration(self, ty: &Type) -> String {
        let Some(named) = ty.named() else { return String::new() };
        let namespace = named.name.namespace();
        let mut annotations = Vec::new();
        if namespace != self.namespace {
            annotations.push(annotation("namespace", &quoted(namespace)));
        }
        annotations.extend(aliases(named.aliases.iter().map(|name| alias(name, namespace))));
        annotations.extend(attributes(&ty.attributes.0));
        let mut out = self.heading(&named.doc, annotations);
        let (indent, inner) = (self.indent, format!("{}  ", self.indent));
        _ = write!(out, "{indent}{} {}", ty.kind.keyword(), identifier(named.name.short()));
        _ = match &ty.kind {
            Kind::Fixed(fixed) => writeln!(out, "({});", fixed.size),
            Kind::Enum(symbols) => {
                let lines: Vec<String> =
                    symbols.symbols.iter().map(|s| format!("\n{inner}{}", identifier(s))).collect();
                let default = symbols.default.map(|at| format!(" = {};", identifier(&symbols.symbols[at])));
                writeln!(out, " {{{}\n{indent}}}{}", lines.join(","), default.unwrap_or_default())
            }
            Kind::Record(record) => {
                let printer = Printer { namespace, indent: &inner, ..self };
                let lines: String = record.fields.iter().map(|field| printer.field(field) + ";\n").collect();
                writeln!(out, " {{\n{lines}{indent}}}")
            }
            _ => Ok(()),
        };
        out
    }

    fn message(self, message: &Message) -> String {
        let mut out = self.heading(&message.doc, attributes(&message.attributes.0).collect());
        let response = match self.type_use(message.response, false) {
            text if text == "null" => "void".into(),
            // Annotations before a message are the message's own, so those of its response need brackets.
            text if text.starts_with('@') => format!("({text})"),
            text => text,
        };
        let inner = format!("{}  ", self.indent);
        let parameters = self.graph[message.request].fields();
        let parameters: Vec<String> =
            parameters.iter().map(|f| Printer { indent: &inner, ..self }.field(f)).collect();
        let parameters = if parameters.iter().any(|parameter| parameter.contains('\n')) {
            format!("\n{}\n{}", parameters.join(",\n"), self.indent)
        } else {
            parameters.iter().map(|parameter| parameter.trim_start()).collect::<Vec<_>>().join(", ")
        };
        _ = write!(out, "{}{response} {}({parameters})", self.indent, identifier(&message.name));
        if message.one_way {
            out += " oneway";
        } else if !message.errors.is_empty() {
            let errors: Vec<String> = message.errors.iter().map(|&id| self.type_use(id, false)).collect();
            _ = write!(out, " throws {}", errors.join(", "));
        }
        out + ";\n"
    }

    fn field(self, field: &Field) -> String {
        let comment = field.doc.as_deref().and_then(|doc| doc_comment(doc, self.indent));
        let has_value = field.default.as_ref().is_some_and(|default| default.value != Value::Null);
        let mut words = vec![self.type_use(field.ty, has_value)];
        words.extend(
            field.doc.as_deref().filter(|_| comment.is_none()).map(|doc| annotation("doc", &quoted(doc))),
        );
        if field.order != Order::Ascending {
            words.push(annotation("order", &quoted(field.order.as_str())));
        }
        words.extend(aliases(field.aliases.iter()));
        words.extend(attributes(&field.attributes.0));
        words.push(identifier(&field.name));
        words.extend(field.default.as_ref().map(|default| format!("= {}", self.default(field.ty, default))));
        let comment = comment.map(|comment| format!("{}{comment}\n", self.indent));
        format!("{}{}{}", comment.unwrap_or_default(), self.indent, words.join(" "))
    }

    fn default(self, ty: TypeId, default: &Json) -> String {
        match (&self.graph[ty].kind, default.as_str()) {
            (Kind::Float | Kind::Double, Some(word @ ("NaN" | "Infinity" | "-Infinity"))) => word.into(),
            _ => default.to_string(),
        }
    }

    /// `T?` puts null last when the field has a default other than null, and first otherwise.
    fn type_use(self, id: TypeId, null_last: bool) -> String {
        let ty = &self.graph[id];
        if let Some(named) = ty.named() {
            return identifier(&reference(self.graph, &named.name, self.namespace));
        }
        let (keyword, covered) = logical_keyword(ty).unwrap_or_else(|| (ty.kind.keyword().into(), 0));
        let text = match &ty.kind {
            Kind::Array(inner) | Kind::Map(inner) => format!("{keyword}<{}>", self.type_use(*inner, false)),
            Kind::Union(branches) => match (branches.as_slice(), null_last) {
                (&[TypeId::NULL, other], false) | (&[other, TypeId::NULL], true)
                    if !matches!(self.graph[other].kind, Kind::Array(_) | Kind::Map(_)) =>
                {
                    self.type_use(other, false) + "?"
                }
                _ => {
                    let branches: Vec<String> = branches.iter().map(|&id| self.type_use(id, false)).collect();
                    format!("union {{ {} }}", branches.join(", "))
                }
            },
            _ => keyword,
        };
        attributes(&ty.attributes.0[covered..]).chain([text]).collect::<Vec<_>>().join(" ")
    }

    /// The lines above a declaration.
    fn heading(self, doc: &Option<String>, annotations: Vec<String>) -> String {
        let doc = doc
            .as_deref()
            .map(|doc| doc_comment(doc, self.indent).unwrap_or_else(|| annotation("doc", &quoted(doc))));
        doc.into_iter().chain(annotations).map(|line| format!("{}{line}\n", self.indent)).collect()
    }
}

/// The keyword for a logical type, and how many leading attributes it stands for.
fn logical_keyword(ty: &Type) -> Option<(String, usize)> {
    let (keyword, keys): (String, &[&str]) = match ty.logical? {
        Logical::Decimal { precision, scale } => {
            (format!("decimal({precision}, {scale})"), &["logicalType", "precision", "scale"])
        }
        Logical::Date => ("date".into(), &["logicalType"]),
        Logical::Uuid => ("uuid".into(), &["logicalType"]),
        Logical::Time(TimeUnit::Millis) => ("time_ms".into(), &["logicalType"]),
        Logical::Timestamp(TimeUnit::Millis) => ("timestamp_ms".into(), &["logicalType"]),
        Logical::LocalTimestamp(TimeUnit::Millis) => ("local_timestamp_ms".into(), &["logicalType"]),
        _ => return None,
    };
    let leading = ty.attributes.iter().take(keys.len()).map(|member| member.key.as_str());
    leading.eq(keys.iter().copied()).then_some((keyword, keys.len()))
}

fn attributes(members: &[Member]) -> impl Iterator<Item = String> {
    members.iter().map(|member| annotation(&member.key, &member.value.to_string()))
}

fn aliases(names: impl Iterator<Item = impl AsRef<str>>) -> Option<String> {
    let names: Vec<String> = names.map(|name| quoted(name.as_ref())).collect();
    (!names.is_empty()).then(|| annotation("aliases", &format!("[{}]", names.join(", "))))
}

fn annotation(key: &str, value: &str) -> String {
    let key = if key.split(['.', '-']).all(is_identifier) { key.to_owned() } else { quoted(key) };
    format!("@{key}({value})")
}

fn quoted(text: &str) -> String {
    Value::String(text.into()).at(Span::default()).to_string()
}

fn identifier(name: &str) -> String {
    let is_plain = name.split('.').all(is_identifier) && !KEYWORDS.split(' ').any(|keyword| keyword == name);
    if is_plain { name.to_owned() } else { format!("`{name}`") }
}
