//! The body of a protocol's page.

use avrel_schema::Protocol;
use maud::{Markup, html};

use crate::types::{Types, deprecation, facts, source};
use crate::{encoded, markdown};

pub(crate) fn body(protocol: &Protocol, types: &Types) -> Markup {
    html! {
        (deprecation(protocol.attributes.deprecation()))
        div.doc { (markdown::render(protocol.doc.as_deref())) }
        (facts(std::iter::empty(), &protocol.attributes))
        @if !protocol.messages.is_empty() { h2 #messages { "Messages" } }
        @for message in &protocol.messages {
            h3 id={ "message-" (message.name) } {
                a href={ "#message-" (encoded(&message.name)) } { (message.name) }
                @if message.one_way { " " span.tag { "one-way" } } @else { " → " code { (types.mention(message.response)) } }
            }
            (deprecation(message.attributes.deprecation()))
            div.doc { (markdown::render(message.doc.as_deref())) }
            @if !message.errors.is_empty() { p { "Throws " @for &error in &message.errors { code { (types.mention(error)) } " " } } }
            @let parameters = protocol.graph()[message.request].fields();
            @if !parameters.is_empty() { (types.fields(parameters, &format!("parameter-{}", encoded(&message.name).to_string().replace('%', "")))) }
        }
        @if !protocol.types.is_empty() {
            h2 #types { "Types" }
            ul.symbols { @for &id in &protocol.types { li { code { (types.mention(id)) } } } }
        }
        h2 #source { "Source" }
        (source("JSON", &protocol.to_json_pretty(), false))
        (source("IDL", &protocol.to_idl(), false))
    }
}
