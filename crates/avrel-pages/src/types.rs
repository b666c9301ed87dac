//! The body of a type's page, which the site and the registry share.

use avrel_codec::json::{Encoding, ToJson, indent};
use avrel_codec::{DatumReader, Random};
use avrel_schema::json::Object;
use avrel_schema::{Field, Graph, Kind, Schema, TypeId};
use foldhash::{HashMap, HashSet};
use maud::{Markup, html};

use crate::diagram::{Diagram, Node};
use crate::{encoded, markdown};

/// An example costs as much as all the types that it could hold.
const MOST_EXAMPLE_TYPES: usize = 5_000;
const MOST_IN_A_COLUMN: usize = 12;
/// Attributes that have a place of their own.
const SHOWN_ELSEWHERE: [&str; 5] = ["deprecated", "deprecated-symbols", "logicalType", "precision", "scale"];

/// The records that use each named type, with the field that does. One that extends it has none.
pub(crate) type Users = HashMap<TypeId, Vec<(TypeId, Option<usize>)>>;

pub(crate) fn users(graph: &Graph, types: &[TypeId]) -> Users {
    let mut users = Users::default();
    for &id in types {
        for &base in graph[id].as_record().iter().flat_map(|record| &record.bases) {
            users.entry(base).or_default().push((id, None));
        }
        for (at, field) in graph[id].fields().iter().enumerate() {
            named_in(graph, field.ty)
                .into_iter()
                .for_each(|used| users.entry(used).or_default().push((id, Some(at))));
        }
    }
    users
}

pub(crate) fn named_in(graph: &Graph, id: TypeId) -> Vec<TypeId> {
    if graph[id].named().is_some() { vec![id] } else { graph.named_children(id) }
}

pub(crate) fn short_name(graph: &Graph, id: TypeId) -> &str {
    graph[id].named().map_or(graph[id].label(), |named| named.name.short())
}

/// The types of one graph, as one page sees them.
pub(crate) struct Types<'a> {
    /// Any schema of the graph.
    pub any: &'a Schema,
    pub users: &'a Users,
    /// The address of a named type's page.
    pub href: &'a dyn Fn(TypeId) -> String,
}

impl Types<'_> {
    fn graph(&self) -> &Graph {
        self.any.graph()
    }

    /// A use of a type, with links.
    pub(crate) fn mention(&self, id: TypeId) -> Markup {
        let ty = &self.graph()[id];
        html! {
            @match &ty.kind {
                Kind::Array(inner) | Kind::Map(inner) => { (ty.label()) "<" (self.mention(*inner)) ">" }
                Kind::Union(branches) => @for (at, &branch) in branches.iter().enumerate() { @if at > 0 { " | " } (self.mention(branch)) }
                _ if ty.named().is_some() => a href=((self.href)(id)) { (short_name(self.graph(), id)) }
                _ => (self.graph().describe(id))
            }
        }
    }

    pub(crate) fn body(&self, id: TypeId) -> Markup {
        let (ty, schema) = (&self.graph()[id], self.any.at(id));
        let bases = ty.as_record().map_or(&[][..], |record| &record.bases);
        html! {
            (deprecation(ty.attributes.deprecation()))
            div.doc { (markdown::render(ty.named().and_then(|named| named.doc.as_deref()))) }
            @if !bases.is_empty() {
                p { "Extends " @for (at, &base) in bases.iter().enumerate() { @if at > 0 { ", " } code { (self.mention(base)) } } }
            }
            (facts(ty.named().iter().flat_map(|named| &named.aliases).map(|it| it.full()), &ty.attributes))
            @match &ty.kind {
                Kind::Record(record) => { h2 #fields { "Fields" } (self.fields(&record.fields, "field")) }
                Kind::Enum(it) => {
                    h2 #symbols { "Symbols" }
                    ul.symbols { @for (at, symbol) in it.symbols.iter().enumerate() {
                        li { code { (symbol) } @if it.default == Some(at) { " " span.tag { "default" } } (deprecation(ty.symbol_deprecation(symbol))) }
                    } }
                }
                Kind::Fixed(it) => p { (it.size) " bytes" @if let Some(logical) = ty.logical { ", as " code { (logical.to_string()) } } }
                _ => p { code { (self.mention(id)) } }
            }
            (self.dependencies(id))
            (self.used_by(id))
            h2 #source { "Example and source" }
            @if let Some(example) = example(&schema) { (source("Example", &example, true)) }
            (source("JSON", &schema.to_json_alone(), false))
            (source("IDL", &schema.to_idl_alone(), false))
        }
    }

    /// `anchor` starts the id of each row.
    pub(crate) fn fields(&self, fields: &[Field], anchor: &str) -> Markup {
        html! {
            @if fields.is_empty() { p.faint { "None." } }
            div.fields { @for field in fields {
                div id={ (anchor) "-" (field.name) } {
                    div {
                        a.name href={ "#" (anchor) "-" (encoded(&field.name)) } { (field.name) }
                        code { (self.mention(field.ty)) }
                        @if let Some(default) = &field.default { code.faint { "= " (default.to_string()) } }
                    }
                    div.doc {
                        (deprecation(field.attributes.deprecation()))
                        (markdown::render(field.doc.as_deref()))
                        @if let Some(base) = field.inherited_from { p.faint { "Inherited from " (self.mention(base)) } }
                        (facts(field.aliases.iter().map(String::as_str), &field.attributes))
                    }
                }
            } }
        }
    }

    fn used_by(&self, id: TypeId) -> Markup {
        let Some(users) = self.users.get(&id) else { return html! {} };
        html! {
            h2 #users { "Used by" }
            details open[users.len() <= 30] {
                summary { (users.len()) @if users.len() == 1 { " place" } @else { " places" } }
                ul.plain { @for &(user, field) in users {
                    @let (user, href) = (&self.graph()[user], (self.href)(user));
                    @match field.map(|at| &user.fields()[at].name) {
                        Some(name) => li { a href={ (href) "#field-" (encoded(name)) } { (user.label()) "." b { (name) } } }
                        None => li { a href=(href) { (user.label()) } ", which extends it" }
                    }
                } }
            }
        }
    }

    /// What uses it, itself, and two levels of what it uses.
    fn dependencies(&self, id: TypeId) -> Markup {
        let (graph, mut diagram, mut seen) = (self.graph(), Diagram::default(), HashSet::from_iter([id]));
        let node = |id, column| Node {
            title: short_name(graph, id).into(),
            href: Some((self.href)(id)),
            column,
            ..Node::default()
        };
        let own = diagram.add(Node { href: None, is_current: true, ..node(id, 1) });
        // Takes types with the node that each is joined to, and returns those that it drew.
        let mut fill = |column: usize, joined: Vec<(usize, TypeId)>| {
            let (mut drawn, mut more) = (Vec::<(usize, TypeId)>::new(), 0);
            for (other, id) in joined {
                match seen.insert(id) {
                    true if drawn.len() < MOST_IN_A_COLUMN => drawn.push((diagram.add(node(id, column)), id)),
                    is_new => more += usize::from(is_new),
                }
                let edge = drawn
                    .iter()
                    .find(|it| it.1 == id)
                    .map(|it| if column == 0 { (it.0, other) } else { (other, it.0) });
                diagram.edges.extend(edge.filter(|edge| !diagram.edges.contains(edge)));
            }
            if more > 0 {
                diagram.add(Node { title: format!("and {more} more"), column, ..Node::default() });
            }
            drawn
        };
        let held =
            |(at, id): (usize, TypeId)| graph.named_children(id).into_iter().map(move |child| (at, child));
        let near = fill(2, held((own, id)).collect());
        fill(0, self.users.get(&id).into_iter().flatten().map(|user| (own, user.0)).collect());
        fill(3, near.into_iter().flat_map(held).collect());
        html! { @if diagram.nodes.len() > 1 { h2 #dependencies { "Dependencies" } (diagram.render("Types that use it, and types that it uses")) } }
    }
}

pub(crate) fn deprecation(reason: Option<&str>) -> Markup {
    html! { @if let Some(reason) = reason { p.deprecated { b { "Deprecated" } @if !reason.is_empty() { ": " (reason) } } } }
}

pub(crate) fn facts<'n>(aliases: impl Iterator<Item = &'n str>, attributes: &Object) -> Markup {
    let others = attributes.iter().filter(|it| !SHOWN_ELSEWHERE.contains(&&*it.key));
    let tags: Vec<String> = aliases
        .map(|alias| format!("alias: {alias}"))
        .chain(others.map(|it| format!("{}: {}", it.key, it.value)))
        .collect();
    html! { @if !tags.is_empty() { p { @for tag in tags { span.tag { (tag) } " " } } } }
}

pub(crate) fn source(title: &str, text: &str, is_open: bool) -> Markup {
    html! { details.source open[is_open] { summary { (title) } pre tabindex="0" { (text.trim_end()) } } }
}

fn example(schema: &Schema) -> Option<String> {
    let (mut pending, mut seen) = (vec![schema.id()], HashSet::default());
    while let Some(id) = pending.pop().filter(|_| seen.len() <= MOST_EXAMPLE_TYPES) {
        pending.extend(schema.graph()[id].children().filter(|&child| seen.insert(child)));
    }
    let (mut datum, mut text) = (Vec::new(), Vec::new());
    Random::example((seen.len() <= MOST_EXAMPLE_TYPES).then_some(schema)?).ok()?.write(&mut datum).ok()?;
    indent(
        ToJson::new(&DatumReader::new(schema), Encoding::Plain).decode(&datum).ok()?.as_bytes(),
        0,
        &mut text,
    );
    String::from_utf8(text).ok().filter(|text| text.len() < 64 << 10)
}
