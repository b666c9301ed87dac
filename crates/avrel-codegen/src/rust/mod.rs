//! Rust: a module for each namespace, with types that implement the codec's traits.

mod calls;
mod defaults;
mod names;
mod shape;
mod types;

use avrel_schema::{Enum, Kind, Protocol, Record, Schema, TypeId};
use minijinja::{Value, context};
use names::{Names, Site};
use types::{Form, RustType};

use crate::datum::default_of;
use crate::templates::{Templates, load};
use crate::text::{Notes, Scope, is_invisible};
use crate::{Declaration, File, Member, Result};

pub(crate) fn generate(types: &[Schema], protocols: &[Protocol]) -> Result<Vec<File>> {
    let templates = load!(
        "rust/module",
        "rust/record",
        "rust/enum",
        "rust/fixed",
        "rust/union",
        "rust/typed",
        "rust/protocol"
    )?;
    let protocols: Vec<&Protocol> =
        crate::distinct(protocols).into_iter().filter(|it| !it.messages.is_empty()).collect();
    let Some(graph) = types.first().map(Schema::graph).or(protocols.first().map(|it| it.graph())) else {
        return Ok(vec![File { path: "mod.rs".into(), text: String::new() }]);
    };
    let mut names = Names::new(graph, types);
    let services = protocols.into_iter().map(|protocol| (protocol, names.add_service(protocol))).collect();
    let generator = Generator { names, templates, services };
    (0..generator.names.modules.all.len()).map(|at| generator.module(at)).collect()
}

pub(crate) fn declarations(types: &[Schema]) -> Vec<(TypeId, Declaration)> {
    let Some(graph) = types.first().map(Schema::graph) else { return Vec::new() };
    let names = Names::new(graph, types);
    let declare = |id: TypeId| {
        let site = Site { record: id, module: names.modules.home(id) };
        let member = |(name, field): (String, &avrel_schema::Field)| Member {
            variants: names.variants_within(field.ty),
            ..Member::new(name, names.field(site, field.ty).name(Form::Owned))
        };
        let members = match &graph[id].kind {
            Kind::Record(record) => {
                names::fields(record).into_iter().zip(&record.fields).map(member).collect()
            }
            _ => Member::symbols(names.variants(id)),
        };
        (id, Declaration { path: names.modules.path(id, "::"), members })
    };
    types.iter().map(Schema::id).map(declare).collect()
}

struct Generator<'g> {
    names: Names<'g>,
    templates: Templates,
    services: Vec<(&'g Protocol, names::Service)>,
}

impl Generator<'_> {
    fn module(&self, at: usize) -> Result<File> {
        let (modules, mut items) = (&self.names.modules, Vec::new());
        let module = &modules.all[at];
        for schema in &module.types {
            let site = Site { record: schema.id(), module: at };
            let (template, own) = match schema.kind() {
                Kind::Record(record) => ("rust/record", self.record(site, record)),
                Kind::Enum(symbols) => ("rust/enum", self.symbols(schema, symbols)),
                _ => ("rust/fixed", self.fixed(schema)),
            };
            items.push(self.item(
                template,
                schema,
                site,
                context! { notes => notes(&Notes::of_type(schema.root())), ..own },
            )?);
            for &union in self.names.unions.get(&schema.id()).into_iter().flatten() {
                items.push(self.item("rust/union", &schema.at(union), site, self.union(site, union))?);
            }
        }
        for (protocol, service) in self.services.iter().filter(|(_, service)| service.module == at) {
            items.push(self.service(protocol, service)?);
        }
        // Rust looks for a module's file by itself only if its name is ASCII.
        let children = module.children.iter().map(|name| context! { name, needs_path => !name.is_ascii() });
        let unnamed = modules.reexported_by(at).map(|it| &it.path[0]);
        let context = context! { is_root => at == 0, children => Value::from_iter(children), unnamed, items };
        self.templates.file(module.file("mod.rs"), "rust/module", context)
    }

    fn item(&self, template: &str, schema: &Schema, site: Site, own: Value) -> Result<String> {
        let declared = self.names.declared(site, schema.id());
        let derives =
            if self.names.shapes.is_exact(schema.id()) { "PartialEq, Eq, Hash" } else { "PartialEq" };
        let schema = string_literal(&schema.to_string());
        self.templates.render(
            template,
            context! { name => declared.path, borrowed => declared.borrowed, derives, schema, ..own },
        )
    }

    /// A context for the owned form of a type, and one for the borrowed form if it has one.
    fn forms(&self, site: Site, id: TypeId, members: impl Fn(Form) -> Value) -> Value {
        let declared = self.names.declared(site, id);
        let owned = context! { ty => declared.path, lifetime => "", is_borrowed => false, members => members(Form::Owned) };
        let borrowed = declared.borrowed.map(
            |ty| context! { ty, lifetime => "<'a>", is_borrowed => true, members => members(Form::Borrowed) },
        );
        [owned].into_iter().chain(borrowed).collect()
    }

    fn record(&self, site: Site, record: &Record) -> Value {
        let types = record.fields.iter().map(|field| self.names.field(site, field.ty));
        let fields: Vec<_> = record.fields.iter().zip(names::fields(record)).zip(types).collect();
        let members = |form| {
            Value::from_iter(fields.iter().map(|((field, name), ty)| {
                let place = format!("self.{name}");
                context! { name, wire => format!("{:?}", field.name), notes => notes(&Notes::of_field(field)), ..member(ty, form, &place) }
            }))
        };
        let (mut setters, mut has_defaults) = (Scope::without(&["build default"]), true);
        let settable = Value::from_iter(fields.iter().map(|((field, name), ty)| {
            let default =
                default_of(self.names.graph, field).and_then(|datum| self.names.literal(site, ty, &datum));
            has_defaults &= default.is_some();
            let converts =
                matches!(ty, RustType::Text | RustType::Bytes | RustType::Optional(..) | RustType::Boxed(_));
            context! {
                name, default, converts,
                setter => setters.claim(name.clone()),
                ty => ty.name(Form::Owned),
                wire => format!("{:?}", field.name),
                notes => notes(&Notes::of_field(field))
            }
        }));
        context! {
            settable, has_defaults,
            builder => &self.names.builders[&site.record],
            forms => self.forms(site, site.record, members),
            is_recursive => self.names.shapes.is_recursive(site.record),
            is_blank => fields.iter().all(|(_, ty)| matches!(ty, RustType::Null))
        }
    }

    fn union(&self, site: Site, union: TypeId) -> Value {
        let members = |form| {
            let branches = self.names.graph[union].children().zip(self.names.variants(union));
            Value::from_iter(branches.map(
                |(id, name)| context! { name, ..member(&self.names.branch(site, union, id), form, "value") },
            ))
        };
        context! { forms => self.forms(site, union, members), owner => self.names.modules.name(site.record) }
    }

    fn symbols(&self, schema: &Schema, symbols: &Enum) -> Value {
        let variants = symbols.symbols.iter().zip(self.names.variants(schema.id())).map(|(symbol, name)| {
            context! { name, wire => format!("{symbol:?}"), notes => notes(&Notes::of_symbol(schema.root(), symbol)) }
        });
        context! { variants => Value::from_iter(variants), default => symbols.default }
    }

    fn fixed(&self, schema: &Schema) -> Value {
        let inner = RustType::scalar(schema.root());
        context! { is_copy => !inner.can_fail(), ..member(&inner, Form::Owned, "self.0") }
    }
}

fn member(ty: &RustType, form: Form, place: &str) -> Value {
    context! {
        ty => ty.name(form),
        read => ty.read(form),
        reader => ty.reader(form),
        write => ty.write(form, place),
        can_fail => ty.can_fail(),
        is_null => matches!(ty, RustType::Null),
        owned => ty.owning(place).unwrap_or_else(|| place.to_owned())
    }
}

/// Doc comments and attributes.
fn notes(notes: &Notes) -> Vec<String> {
    let mut lines: Vec<String> =
        notes.doc.iter().map(|line| format!("/// {}", markdown(line)).trim_end().to_owned()).collect();
    lines.extend(notes.deprecated.as_deref().map(|reason| match reason {
        "" => "#[deprecated]".into(),
        reason => format!("#[deprecated(note = {reason:?})]"),
    }));
    lines
}

/// Rustdoc would run a fenced block as a test, and take brackets for links and tags.
fn markdown(line: &str) -> String {
    line.replace('\\', "\\\\")
        .replace("```", "\\`\\`\\`")
        .replace("~~~", "\\~\\~\\~")
        .replace('<', "\\<")
        .replace('[', "\\[")
}

fn string_literal(text: &str) -> String {
    if text.contains("\"##") || text.contains(is_invisible) {
        return format!("{text:?}");
    }
    let hashes = if text.contains("\"#") { "##" } else { "#" };
    format!("r{hashes}\"{text}\"{hashes}")
}
