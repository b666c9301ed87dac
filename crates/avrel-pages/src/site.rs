//! The static site of a project. Each page holds its own type alone, so the site grows in step with the project.

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_schema::{Graph, Protocol, Schema, TypeId};
use foldhash::{HashMap, HashSet};
use maud::{Markup, html};

use crate::frame::{ASSETS, Frame};
use crate::search::{self, Index};
use crate::types::{Types, Users, short_name, users};
use crate::{Table, encoded, markdown, protocols, tables};

/// A Kafka topic, with the full names of its types.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Topic {
    pub name: String,
    pub key: Option<String>,
    pub values: Vec<String>,
}

/// The pages of one project, which can be rendered on any number of threads.
pub struct Site {
    title: String,
    /// Any schema of the graph.
    any: Option<Schema>,
    protocols: Vec<Protocol>,
    topics: Vec<Topic>,
    tables: Vec<Table>,
    namespaces: BTreeMap<String, Vec<Page>>,
    users: Users,
    topics_of: HashMap<TypeId, Vec<usize>>,
    pages: Vec<(Page, PathBuf)>,
    hrefs: HashMap<Page, String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Page {
    Home,
    Topics,
    Tables,
    Index,
    Asset(usize),
    Namespace(String),
    Type(TypeId),
    Protocol(usize),
}

const NO_NAMESPACE: &str = "(no namespace)";

impl Site {
    /// Every named type that the schemas and protocols hold gets a page. They must be of one project.
    pub fn new(
        title: &str,
        schemas: &[Schema],
        protocols: &[Protocol],
        topics: Vec<Topic>,
        tables: Vec<Table>,
    ) -> Site {
        let any = schemas
            .first()
            .cloned()
            .or(protocols.first().and_then(|it| Some(it.schema(avrel_schema::primitive("null")?))));
        let (namespaces, users_of, topics_of, pages, hrefs) = Default::default();
        let mut site = Site {
            title: title.into(),
            any: any.clone(),
            protocols: protocols.into(),
            topics,
            tables,
            namespaces,
            users: users_of,
            topics_of,
            pages,
            hrefs,
        };
        let mut taken = HashSet::default();
        let mut add = |site: &mut Site, page: Page, name: &str, ending: &str| {
            let path = free_path(name, ending, &mut taken);
            site.hrefs.insert(
                page.clone(),
                path.split('/').map(|part| encoded(part).to_string()).collect::<Vec<_>>().join("/"),
            );
            site.pages.push((page, path.into()));
        };
        let optional = [
            (!site.topics.is_empty()).then_some((Page::Topics, "topics")),
            (!site.tables.is_empty()).then_some((Page::Tables, "tables")),
        ];
        [(Page::Home, "index")]
            .into_iter()
            .chain(optional.into_iter().flatten())
            .for_each(|(page, name)| add(&mut site, page, name, ".html"));
        add(&mut site, Page::Index, search::FILE, "");
        ASSETS.iter().enumerate().for_each(|(at, asset)| add(&mut site, Page::Asset(at), asset.name, ""));
        let Some(graph) = any.as_ref().map(Schema::graph) else { return site };

        let types = all_types(
            graph,
            schemas
                .iter()
                .map(Schema::id)
                .chain(protocols.iter().flat_map(|it| it.types.iter().copied()))
                .collect(),
        );
        let named = types.iter().filter_map(|&id| Some((Page::Type(id), "types", &graph[id].named()?.name)));
        for (page, folder, name) in named
            .chain(protocols.iter().enumerate().map(|(at, it)| (Page::Protocol(at), "protocols", &it.name)))
        {
            add(&mut site, page.clone(), &format!("{folder}/{name}"), ".html");
            if !site.namespaces.contains_key(name.namespace()) {
                let file = if name.namespace().is_empty() { "-" } else { name.namespace() };
                add(
                    &mut site,
                    Page::Namespace(name.namespace().into()),
                    &format!("namespaces/{file}"),
                    ".html",
                );
            }
            site.namespaces.entry(name.namespace().into()).or_default().push(page);
        }
        for (at, topic) in site.topics.iter().enumerate() {
            topic
                .key
                .iter()
                .chain(&topic.values)
                .filter_map(|name| graph.find(name))
                .for_each(|id| site.topics_of.entry(id).or_default().push(at));
        }
        Site { users: users(graph, &types), ..site }
    }

    /// Where each file goes, below the site's folder.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.pages.iter().map(|(_, path)| path.clone()).collect()
    }

    /// The text of the file at this position among the paths.
    pub fn render(&self, at: usize) -> String {
        let (page, path) = &self.pages[at];
        let root = if path.components().count() > 1 { "../" } else { "" };
        let href = |id| [root, self.hrefs.get(&Page::Type(id)).map_or("index.html", String::as_str)].concat();
        let types = self.any.as_ref().map(|any| Types { any, users: &self.users, href: &href });
        let (title, body) = match (page, &types) {
            (Page::Asset(at), _) => return ASSETS[*at].text.into(),
            (Page::Index, _) => return self.index(),
            (Page::Tables, _) => ("Tables", tables::body(&self.tables)),
            (Page::Topics, Some(types)) => ("Topics", self.topics(types)),
            (Page::Namespace(name), _) => (shown(name), self.namespace(name)),
            (Page::Type(id), Some(types)) => {
                (types.any.graph()[*id].label(), html! { (self.heading(page)) (types.body(*id)) })
            }
            (Page::Protocol(at), Some(types)) => (
                self.protocols[*at].name.full(),
                html! { (self.heading(page)) (protocols::body(&self.protocols[*at], types)) },
            ),
            _ => (&*self.title, self.home()),
        };
        let menu = [("Namespaces", Page::Home), ("Topics", Page::Topics), ("Tables", Page::Tables)];
        let menu: Vec<(&str, &str)> =
            menu.iter().filter_map(|(name, page)| Some((*name, &**self.hrefs.get(page)?))).collect();
        Frame { site: &self.title, root, menu: &menu, is_static: true }.page(title, body)
    }

    /// The name, kind and doc of a type or protocol.
    fn describe(
        &self,
        page: &Page,
    ) -> Option<(&avrel_schema::Name, &str, Option<&str>, &avrel_schema::json::Object)> {
        match *page {
            Page::Protocol(at) => {
                self.protocols.get(at).map(|it| (&it.name, "protocol", it.doc.as_deref(), &it.attributes))
            }
            Page::Type(id) => {
                let ty = &self.any.as_ref()?.graph()[id];
                ty.named().map(|named| (&named.name, ty.kind.keyword(), named.doc.as_deref(), &ty.attributes))
            }
            _ => None,
        }
    }

    fn heading(&self, page: &Page) -> Markup {
        let Some((name, kind, ..)) = self.describe(page) else { return html! {} };
        let topics = if let Page::Type(id) = page { self.topics_of.get(id) } else { None };
        html! {
            p.above { a href={ "../" (self.hrefs[&Page::Namespace(name.namespace().into())]) } { (shown(name.namespace())) } }
            h1 { (name.short()) " " span.tag { (kind) } }
            @if let Some(topics) = topics {
                p { "On the topic" @if topics.len() > 1 { "s" } @for &at in topics {
                    " " a href={ "../topics.html#topic-" (encoded(&self.topics[at].name)) } { code { (self.topics[at].name) } }
                } }
            }
        }
    }

    fn home(&self) -> Markup {
        let names = |pages: &[Page]| {
            pages
                .iter()
                .take(4)
                .filter_map(|it| Some(self.describe(it)?.0.short()))
                .collect::<Vec<_>>()
                .join(", ")
        };
        html! {
            h1 { (self.title) }
            div.listing { @for (name, pages) in &self.namespaces {
                div {
                    div { a.name href=(self.hrefs[&Page::Namespace(name.clone())]) { (shown(name)) } }
                    div.faint { (names(pages)) @if pages.len() > 4 { " and " (pages.len() - 4) " more" } }
                }
            } }
        }
    }

    fn namespace(&self, name: &str) -> Markup {
        html! {
            p.above { a href="../index.html" { "Namespaces" } }
            h1 { (shown(name)) }
            div.listing { @for page in &self.namespaces[name] { @if let Some((name, kind, doc, attributes)) = self.describe(page) {
                div {
                    div { a.name href={ "../" (self.hrefs[page]) } { (name.short()) } span.tag { (kind) } }
                    div { @if attributes.deprecation().is_some() { b.deprecated { "Deprecated. " } } (markdown::summary(doc)) }
                }
            } } }
        }
    }

    fn topics(&self, types: &Types) -> Markup {
        let graph = types.any.graph();
        let mention = |name: &String| match graph.find(name) {
            Some(id) => html! { a href=((types.href)(id)) { (short_name(graph, id)) } },
            None => html! { (name) },
        };
        html! {
            h1 { "Topics" }
            div.scroll { table {
                thead { tr { th { "Topic" } th { "Values" } th { "Key" } } }
                tbody { @for topic in &self.topics {
                    tr id={ "topic-" (topic.name) } {
                        td { code { (topic.name) } }
                        td { @for (at, value) in topic.values.iter().enumerate() { @if at > 0 { ", " } (mention(value)) } }
                        td { @if let Some(key) = &topic.key { (mention(key)) } }
                    }
                } }
            } }
        }
    }

    fn index(&self) -> String {
        let mut index = Index::new();
        for (page, _) in &self.pages {
            match (page, &self.any, self.describe(page)) {
                (Page::Type(id), Some(any), Some((_, kind, ..))) => {
                    index.add_type(&any.graph()[*id], kind, &self.hrefs[page])
                }
                (Page::Protocol(at), _, Some((name, kind, doc, _))) => {
                    let messages =
                        self.protocols[*at].messages.iter().map(|it| (&*it.name, it.doc.as_deref()));
                    index.add(
                        [name.full(), kind, &self.hrefs[page], doc.unwrap_or_default()],
                        "message-",
                        messages,
                    );
                }
                _ => {}
            }
        }
        for topic in &self.topics {
            index.add(
                [&topic.name, "topic", &format!("topics.html#topic-{}", encoded(&topic.name)), ""],
                "",
                std::iter::empty(),
            );
        }
        index.finish()
    }
}

fn shown(namespace: &str) -> &str {
    if namespace.is_empty() { NO_NAMESPACE } else { namespace }
}

/// With the records that they extend, sorted by name.
fn all_types(graph: &Graph, mut roots: Vec<TypeId>) -> Vec<TypeId> {
    loop {
        let mut types = graph.named_types(&roots);
        let known: HashSet<TypeId> = types.iter().copied().collect();
        let bases = types.iter().filter_map(|&id| graph[id].as_record()).flat_map(|record| &record.bases);
        let count = roots.len();
        roots.extend(bases.filter(|base| !known.contains(base)));
        if roots.len() == count {
            types.sort_by_key(|&id| graph[id].label());
            return types;
        }
    }
}

/// A name that is too long for a file, or that differs from another only in case, gets a number.
fn free_path(name: &str, ending: &str, taken: &mut HashSet<String>) -> String {
    let stem = &name[..name.floor_char_boundary(200)];
    let mut candidates =
        (1..).map(
            |number| if number == 1 { format!("{stem}{ending}") } else { format!("{stem}-{number}{ending}") },
        );
    candidates.find(|path| taken.insert(path.to_lowercase())).unwrap_or_default()
}
