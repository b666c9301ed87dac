//! The pages of a registry. They are all in one folder, and name subjects in their queries.

mod changes;
mod lists;
mod subject;

use avrel_schema::Schema;
pub use changes::{Verdict, check, diff};
pub use lists::{Entry, Listed, history, holders, subjects};
use maud::{Markup, html};
pub use subject::{Subject, subject};

use crate::encoded;
use crate::frame::Frame;
use crate::search::Index;

/// The name that pages ask for their index by.
pub const SEARCH_INDEX: &str = crate::search::FILE;

/// One version of a subject.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Version {
    pub subject: String,
    pub number: i32,
    pub id: i32,
    /// When it was registered, in milliseconds since 1970.
    pub time: i64,
    pub is_deleted: bool,
}

fn page(title: &str, body: Markup) -> String {
    let menu = [("Subjects", "./"), ("History", "history"), ("Check a schema", "check")];
    Frame { site: "Schema registry", root: "", menu: &menu, is_static: false }.page(title, body)
}

fn subject_href(subject: &str) -> String {
    format!("subject?name={}", encoded(subject))
}

fn version_href(subject: &str, number: i32) -> String {
    format!("{}&version={number}", subject_href(subject))
}

fn time(milliseconds: i64) -> Markup {
    let (mut text, logical) = (Vec::new(), avrel_schema::Logical::Timestamp(avrel_schema::TimeUnit::Millis));
    avrel_codec::logical::write_temporal(logical, milliseconds, &mut text);
    let text = String::from_utf8_lossy(&text);
    html! { time datetime=(text) { (text.get(..16).unwrap_or_default().replace('T', " ")) " UTC" } }
}

/// The page for a request that failed.
pub fn failure(status: u16, message: &str) -> String {
    let title = match status {
        401 | 403 => "Not allowed",
        404 => "Not found",
        _ => "That did not work",
    };
    page(title, html! { h1 { (title) } p { (message) } })
}

/// The index of some subjects, each with its latest schema if that may be shown.
pub fn search_index(subjects: impl Iterator<Item = (String, Option<Schema>)>) -> String {
    let (mut index, mut seen) = (Index::new(), foldhash::HashSet::default());
    for (subject, schema) in subjects {
        let href = subject_href(&subject);
        index.add([&subject, "subject", &href, ""], "", std::iter::empty());
        let Some(schema) = schema else { continue };
        // A shared type is found under the first subject that has it.
        for ty in schema.graph().named_types(&[schema.id()]).into_iter().map(|id| &schema.graph()[id]) {
            if seen
                .insert((ty.label().to_owned(), ty.fields().iter().map(|it| &*it.name).collect::<String>()))
            {
                index.add_type(ty, &format!("in {subject}"), &format!("{href}&type={}", encoded(ty.label())));
            }
        }
    }
    index.finish()
}
