//! Lists of subjects, of an id's versions, and of changes.

use avrel_schema::plan::Level;
use maud::html;

use super::{Version, page, subject_href, time, version_href};
use crate::encoded;

/// A subject in a list.
#[derive(Clone, Debug)]
pub struct Listed {
    /// Its newest version.
    pub latest: Version,
    /// The level in force.
    pub level: Level,
}

/// One thing that was done.
#[derive(Clone, Debug)]
pub struct Entry {
    /// In milliseconds since 1970.
    pub time: i64,
    /// Who did it.
    pub actor: String,
    /// The subject or scope; empty for the whole registry.
    pub scope: String,
    /// Whether that is a subject that still has a page.
    pub has_page: bool,
    /// What was done, in words.
    pub action: String,
}

/// One page of the subjects that hold `filter`, which starts after `skipped` of all `total`.
pub fn subjects(listed: &[Listed], filter: &str, skipped: usize, total: usize, per_page: usize) -> String {
    let from = |skip: usize| format!("?filter={}&skip={skip}", encoded(filter));
    let body = html! {
        h1 { "Subjects" }
        div.forms {
            form action="./" { input type="search" name="filter" value=(filter) aria-label="Part of a subject's name" placeholder="Part of a name"; button { "Filter" } }
            form action="id" { input name="id" required aria-label="A schema's id or guid" placeholder="Id or guid"; button { "Look up" } }
        }
        @if listed.is_empty() { p.faint { "There are no subjects to show." } } @else {
            div.scroll { table {
                thead { tr { th { "Subject" } th { "Latest" } th.wide { "Id" } th { "Level" } th.wide { "Registered" } } }
                tbody { @for Listed { latest, level } in listed {
                    tr {
                        td.long { a href=(subject_href(&latest.subject)) { (latest.subject) } }
                        td { "v" (latest.number) }
                        td.wide { (latest.id) }
                        td { span.tag.risky[*level == Level::None] { (level.as_str().replace('_', " ")) } }
                        td.wide.faint { (time(latest.time)) }
                    }
                } }
            } }
            nav.pager aria-label="Pages" {
                span.faint { (skipped + 1) " to " (skipped + listed.len()) " of " (total) }
                @if skipped > 0 { a rel="prev" href=(from(skipped.saturating_sub(per_page))) { "Previous" } }
                @if skipped + listed.len() < total { a rel="next" href=(from(skipped + per_page)) { "Next" } }
            }
        }
    };
    page("Subjects", body)
}

/// The versions that hold an id or guid.
pub fn holders(id: &str, versions: &[Version]) -> String {
    let title = format!("Schema {id}");
    let body = html! {
        h1 { (title) }
        ul.plain { @for it in versions {
            li { a href=(version_href(&it.subject, it.number)) { (it.subject) ", version " (it.number) } @if it.is_deleted { " " span.tag.risky { "deleted" } } }
        } }
    };
    page(&title, body)
}

/// Changes, newest first. `older` is what the next page's `before` must be, if there may be one.
pub fn history(entries: &[Entry], subject: Option<&str>, older: Option<i64>) -> String {
    let body = html! {
        @if let Some(subject) = subject { p.above { a href=(subject_href(subject)) { (subject) } } }
        h1 { "History" }
        @if entries.is_empty() { p.faint { "No changes are recorded." } }
        div.listing { @for entry in entries {
            div {
                div { @if entry.has_page { a.name href=(subject_href(&entry.scope)) { (entry.scope) } } @else if entry.scope.is_empty() { "The whole registry" } @else { span.name { (entry.scope) } } }
                div { (entry.action) " " span.faint { "by " (entry.actor) ", " (time(entry.time)) } }
            }
        } }
        @if let Some(before) = older {
            nav.pager aria-label="Pages" { a rel="next" href={ "?before=" (before) @if let Some(subject) = subject { "&name=" (encoded(subject)) } } { "Older" } }
        }
    };
    page("History", body)
}
