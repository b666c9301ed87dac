//! One version of a subject.

use avrel_schema::plan::Level;
use avrel_schema::{Schema, TypeId};
use maud::{Markup, html};

use super::{Version, page, time, version_href};
use crate::encoded;
use crate::types::{Types, short_name, source, users};

/// What the page of a subject shows.
#[derive(Clone, Debug)]
pub struct Subject {
    /// All its versions, oldest first.
    pub versions: Vec<Version>,
    /// The one that is shown.
    pub shown: Version,
    /// The level in force.
    pub level: Level,
    /// That version's schema, self-contained.
    pub schema: Schema,
    /// The subjects and versions that it refers to.
    pub references: Vec<(String, i32)>,
}

/// The most versions that get a link of their own. The list for comparing has them all.
const MOST_LINKS: usize = 20;

/// Shows the type `ty` of the schema.
pub fn subject(Subject { versions, shown, level, schema, references }: &Subject, ty: TypeId) -> String {
    let (graph, name, own) = (schema.graph(), &shown.subject, version_href(&shown.subject, shown.number));
    let href = |id: TypeId| format!("{own}&type={}", encoded(graph[id].label()));
    let types = Types { any: schema, users: &users(graph, &graph.named_types(&[schema.id()])), href: &href };
    let at = versions.iter().position(|it| it.number == shown.number).unwrap_or(0);
    let is_linked = |&(position, _): &(usize, &Version)| {
        position.abs_diff(at) <= MOST_LINKS / 2 || position == 0 || position + 1 == versions.len()
    };
    let body = html! {
        p.above { a href="./" { "Subjects" } }
        h1 { (name) }
        @if *level == Level::None {
            p.warning role="note" { b { "Nothing is checked here." } " The level of this subject is NONE, so a new version may be unable to read the old data, and may break its consumers." }
        }
        nav.versions aria-label="Versions" { @for (_, it) in versions.iter().enumerate().filter(is_linked) {
            a.gone[it.is_deleted] href=(version_href(name, it.number)) aria-current=[(it.number == shown.number).then_some("page")] { "v" (it.number) }
        } }
        p.faint {
            @if shown.is_deleted { span.tag.risky { "deleted" } " " }
            "Id " (shown.id) " · " (time(shown.time)) " · " (level.as_str()) " · "
            a href={ "history?name=" (encoded(name)) } { "History" } " · " a href={ "check?name=" (encoded(name)) } { "Check a new version" }
        }
        @if versions.len() > 1 { (compare(versions, versions[at.saturating_sub(1)].number, versions[at.max(1)].number)) }
        @if !references.is_empty() {
            p { "Refers to " @for (at, (subject, number)) in references.iter().enumerate() { @if at > 0 { ", " } a href=(version_href(subject, *number)) { (subject) " v" (number) } } }
        }
        div.type {
            p.above {
                @if ty != schema.id() { a href=(own) { "↑ " (short_name(graph, schema.id())) } " · " }
                (graph[ty].named().map_or("", |named| named.name.namespace()))
            }
            h2.title { (short_name(graph, ty)) " " span.tag { (graph[ty].kind.keyword()) } }
            (types.body(ty))
            (source("The whole schema", &schema.to_json_pretty(), false))
        }
    };
    page(name, body)
}

/// The form that leads to a diff.
pub(super) fn compare(versions: &[Version], from: i32, to: i32) -> Markup {
    let choices = |chosen: i32| html! { @for it in versions { option value=(it.number) selected[it.number == chosen] { "v" (it.number) } } };
    html! {
        form action="diff" {
            input type="hidden" name="name" value=(versions[0].subject);
            select name="from" aria-label="From version" { (choices(from)) } " to "
            select name="to" aria-label="To version" { (choices(to)) }
            button { "Compare" }
        }
    }
}
