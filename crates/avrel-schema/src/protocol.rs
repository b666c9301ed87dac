//! Protocols: named types, and the messages that carry them.

use std::fmt;
use std::sync::Arc;

use crate::json::{self, Dialect, Object};
use crate::link::{self, Body, Document, Rules};
use crate::source::{Source, Sources, Span};
use crate::{Graph, Name, Report, Schema, TypeId, print};

/// A valid protocol. `Display` prints what Java's `Protocol.toString()` does.
#[derive(Clone)]
#[non_exhaustive]
pub struct Protocol {
    pub(crate) graph: Arc<Graph>,
    /// The full name.
    pub name: Name,
    /// The documentation.
    pub doc: Option<String>,
    /// Every other member, in written order.
    pub attributes: Object,
    /// The types that it declares or imports, then any others that its messages use.
    pub types: Vec<TypeId>,
    /// Its own messages and imported ones.
    pub messages: Vec<Message>,
}

/// One call of a protocol.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Message {
    /// The name.
    pub name: String,
    /// The documentation.
    pub doc: Option<String>,
    /// Every other member, in written order.
    pub attributes: Object,
    /// A record of the parameters. It carries the message's name, but cannot be found by it.
    pub request: TypeId,
    /// The type of the answer.
    pub response: TypeId,
    /// The declared errors. Every call may also fail with a string.
    pub errors: Vec<TypeId>,
    /// Whether the caller expects no answer.
    pub one_way: bool,
    /// Where the name was written.
    pub span: Span,
}

impl Protocol {
    /// Parses a self-contained JSON protocol as leniently as one that a peer sends must be.
    pub fn parse(text: &str) -> Result<Protocol, Report> {
        let (mut sources, mut found) = (Sources::default(), Vec::new());
        let id = sources.add(Source::new("protocol", text));
        let linked = json::parse(sources.get(id).text(), Dialect::Json5, id, &mut found).map(|json| {
            link::link(&[Document::new(Body::Protocol(json))], Rules::Lenient, &[], &sources, &mut found)
        });
        let report = Report::new(sources, found);
        linked
            .and_then(|mut linked| linked.documents.pop()?.protocol)
            .filter(|_| !report.has_errors())
            .ok_or(report)
    }

    /// The graph that the ids refer to.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The schema of one of its types, requests or responses.
    pub fn schema(&self, id: TypeId) -> Schema {
        Schema::new(self.graph.clone(), id)
    }

    /// The message with this name.
    pub fn message(&self, name: &str) -> Option<&Message> {
        self.messages.iter().find(|message| message.name == name)
    }

    /// Self-contained, indented JSON.
    pub fn to_json_pretty(&self) -> String {
        print::protocol_to_json(self, print::Style::Pretty)
    }

    /// A self-contained IDL file.
    pub fn to_idl(&self) -> String {
        print::protocol_to_idl(self)
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print::protocol_to_json(self, print::Style::Java))
    }
}

impl fmt::Debug for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
