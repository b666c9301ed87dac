//! A protocol: a trait, a struct for each request, and the two adapters between that trait and a service.

use avrel_schema::{Message, Protocol};
use minijinja::{Value, context};

use super::names::{Service, Site, snake};
use super::types::Form;
use super::{Generator, member, notes, string_literal};
use crate::Result;
use crate::text::{Notes, Scope};

impl Generator<'_> {
    pub(super) fn service(&self, protocol: &Protocol, service: &Service) -> Result<String> {
        let mut methods = Scope::without(&["crate self super"]);
        let call = |(message, error): (&Message, &String)| {
            let site = Site { record: message.request, module: service.module };
            let (response, mut variants) = (self.names.field(site, message.response), Scope::without(&[]));
            let errors = message.errors.iter().map(|&id| {
                context! { name => variants.claim(self.names.modules.name(id).into()), ty => self.names.declared(site, id).path }
            });
            let fault =
                if message.errors.is_empty() { "rt::Fault".into() } else { format!("rt::Fault<{error}>") };
            context! {
                error,
                name => methods.claim(snake(&message.name)),
                wire => format!("{:?}", message.name),
                notes => notes(&Notes::new(message.doc.as_deref(), &message.attributes)),
                request => self.names.modules.name(message.request),
                result => format!("rt::Result<{}, {fault}>", response.name(Form::Owned)),
                response => member(&response, Form::Owned, "response"),
                errors => Value::from_iter(errors)
            }
        };
        let [name, client, server] = service.names.each_ref();
        let context = context! {
            name, client, server,
            notes => notes(&Notes::new(protocol.doc.as_deref(), &protocol.attributes)),
            text => string_literal(&protocol.to_string()),
            calls => Value::from_iter(protocol.messages.iter().zip(&service.errors).map(call))
        };
        self.templates.render("rust/protocol", context)
    }
}
