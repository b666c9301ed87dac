//! Lowers the top level of each document, and joins protocols with what they import.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::declare::declared_name;
use super::keys::wrong_value;
use super::{Body, Linked, LinkedDocument, Linker, Scope};
use crate::equal::Comparison;
use crate::json::{Json, Member, Object, Value};
use crate::source::Span;
use crate::{Code, Diagnostic, Graph, Kind, Message, Name, Protocol, Record, Type, TypeId};

/// What a document says by itself, before its imports are added.
#[derive(Default)]
pub(super) struct Draft {
    pub root: Option<TypeId>,
    heading: Option<Heading>,
    messages: Vec<Message>,
}

struct Heading {
    name: Name,
    doc: Option<String>,
    attributes: Object,
}

/// The types and messages of a document and its imports, in written order.
#[derive(Default)]
struct Contents<'d> {
    types: Vec<TypeId>,
    messages: Vec<&'d Message>,
}

impl Linker<'_> {
    pub(super) fn document(&mut self, index: usize) -> Draft {
        let document = &self.documents[index];
        let scope = Scope { namespace: "", document: index, item: None };
        match &document.body {
            _ if document.is_library => Draft::default(),
            Body::Schema(json) => Draft { root: Some(self.type_of(json, scope)), ..Draft::default() },
            Body::Types { namespace, main, .. } => {
                let root = main.as_ref().map(|main| self.type_of(main, Scope { namespace, ..scope }));
                Draft { root, ..Draft::default() }
            }
            Body::Protocol(json) => self.protocol(json, scope).unwrap_or_default(),
        }
    }

    fn protocol(&mut self, json: &Json, scope: Scope) -> Option<Draft> {
        self.required_text(json, "protocol", "a protocol")?;
        self.check_declared_name(json, "protocol");
        let (name, _) = declared_name(json.as_object()?, "protocol", "")?;
        let scope = Scope { namespace: name.namespace(), ..scope };
        let types = json.get("types").and_then(|_| self.required_list(json, "types", "a protocol"));
        for declaration in types.unwrap_or_default() {
            let id = self.type_of(declaration, scope);
            if id != self.invalid && self.graph[id].named().is_none() {
                self.report(wrong_value(declaration, "an item of `types`", "a record, error, enum or fixed"));
            }
        }
        let messages = match json.get("messages") {
            Some(Json { value: Value::Object(messages), .. }) => {
                messages.iter().filter_map(|message| self.message(message, scope)).collect()
            }
            other => {
                self.diagnostics.extend(other.map(|json| wrong_value(json, "`messages`", "an object")));
                Vec::new()
            }
        };
        let attributes = self.attributes(json, &["protocol", "namespace", "doc", "types", "messages"]);
        Some(Draft { root: None, heading: Some(Heading { doc: self.doc(json), name, attributes }), messages })
    }

    fn message(&mut self, member: &Member, scope: Scope) -> Option<Message> {
        let (json, span) = (&member.value, member.key_span);
        let one_way = match json.get("one-way") {
            Some(Json { value: Value::Boolean(one_way), .. }) => *one_way,
            other => {
                self.diagnostics.extend(other.map(|json| wrong_value(json, "`one-way`", "true or false")));
                false
            }
        };
        let mut request = Record::default();
        request.named.name = Name::new(&member.key, "");
        let parameters = self.required_list(json, "request", "a message")?;
        request.set_fields(self.fields(parameters, scope));
        let response =
            if one_way { json.get("response") } else { self.required(json, "response", "a message") };
        let errors = json.get("errors").and_then(|_| self.required_list(json, "errors", "a message"));
        Some(Message {
            name: member.key.clone(),
            doc: self.doc(json),
            attributes: self.attributes(json, &["doc", "request", "response", "errors", "one-way"]),
            request: self.graph.add(Type::new(Kind::Record(Box::new(request)), span)),
            response: response.map_or(TypeId::NULL, |response| self.type_of(response, scope)),
            errors: self.branches(errors.unwrap_or_default(), scope),
            one_way,
            span,
        })
    }

    pub(super) fn check_messages(&mut self, drafts: &[Draft]) {
        for message in drafts.iter().flat_map(|draft| &draft.messages) {
            let invalid = |text: String| Diagnostic::error(Code::InvalidMessage, text).at(message.span);
            let answers =
                !matches!(self.graph[message.response].kind, Kind::Null) || !message.errors.is_empty();
            if message.one_way && answers {
                let mistake =
                    invalid(format!("`{}` is one-way, so it can have no response or errors", message.name));
                self.report(mistake.help("make the response null (`void` in IDL), or the message two-way"));
            }
            for &error in &message.errors {
                if !self.damaged.contains(&error) && self.graph[error].kind.keyword() != "error" {
                    let mistake = invalid(format!("`{}` is not an error type", self.graph[error].label()));
                    self.report(mistake.help("declare it as an `error` instead of a `record`"));
                }
            }
        }
    }

    pub(super) fn finish(mut self, drafts: &[Draft]) -> Linked {
        let contents: Vec<Contents> =
            (0..drafts.len()).map(|document| self.contents(document, drafts)).collect();
        let own: Vec<Vec<TypeId>> =
            (0..drafts.len()).map(|document| self.own_types(document).map(|(id, _)| id).collect()).collect();
        let graph = Arc::new(self.graph);
        let documents =
            drafts.iter().zip(contents).zip(own).map(|((draft, contents), types)| LinkedDocument {
                root: draft.root,
                types,
                protocol: draft.heading.as_ref().map(|heading| protocol(&graph, heading, &contents)),
                all_types: contents.types,
            });
        Linked { documents: documents.collect(), graph }
    }

    fn own_types(&self, document: usize) -> impl Iterator<Item = (TypeId, Span)> {
        let is_protocol = matches!(self.documents[document].body, Body::Protocol(_));
        let definitions = self.definitions.in_document(document).iter();
        let top_level = definitions.filter(move |definition| definition.is_outermost || is_protocol);
        top_level.filter_map(|definition| Some((definition.id?, definition.span)))
    }

    fn contents<'d>(&mut self, document: usize, drafts: &'d [Draft]) -> Contents<'d> {
        enum Entry<'d> {
            Import(usize),
            Type(TypeId),
            Message(&'d Message),
        }
        let mut contents = Contents::default();
        let (mut imported, mut by_name) = (HashSet::default(), HashMap::default());
        let mut pending = vec![(Span::default(), Entry::Import(document))];
        while let Some((_, entry)) = pending.pop() {
            match entry {
                Entry::Import(next) if imported.insert(next) => {
                    let start = pending.len();
                    pending.extend(
                        self.documents[next].imports.iter().map(|&(it, span)| (span, Entry::Import(it))),
                    );
                    pending.extend(self.own_types(next).map(|(id, span)| (span, Entry::Type(id))));
                    pending.extend(drafts[next].messages.iter().map(|it| (it.span, Entry::Message(it))));
                    pending[start..].sort_by_key(|&(span, _)| std::cmp::Reverse(span));
                }
                Entry::Import(_) => {}
                Entry::Type(id) => contents.types.push(id),
                Entry::Message(_) if drafts[document].heading.is_none() => {}
                Entry::Message(message) => match by_name.insert(&message.name, message) {
                    Some(first) => self.check_same_message(first, message),
                    None => contents.messages.push(message),
                },
            }
        }
        contents
    }

    fn check_same_message(&mut self, first: &Message, second: &Message) {
        let comparison = Comparison(&self.graph, &self.graph);
        let is_same = comparison.difference(first.request, second.request).is_none()
            && comparison.same_use(first.response, second.response)
            && (&first.errors, first.one_way) == (&second.errors, second.one_way);
        if !is_same {
            let mistake = Diagnostic::error(
                Code::DuplicateName,
                format!("there are two messages named `{}`", first.name),
            );
            self.report(
                mistake.at(second.span).label(first.span, "the first one").help("rename one of them"),
            );
        }
    }
}

fn protocol(graph: &Arc<Graph>, heading: &Heading, contents: &Contents) -> Protocol {
    let used: Vec<TypeId> = (contents.messages.iter())
        .flat_map(|it| graph[it.request].children().chain([it.response]).chain(it.errors.iter().copied()))
        .collect();
    let mut seen = HashSet::default();
    let types = contents.types.iter().copied().chain(graph.named_types(&used)).filter(|&id| seen.insert(id));
    Protocol {
        graph: graph.clone(),
        name: heading.name.clone(),
        doc: heading.doc.clone(),
        attributes: heading.attributes.clone(),
        types: types.collect(),
        messages: contents.messages.iter().map(|&message| message.clone()).collect(),
    }
}
