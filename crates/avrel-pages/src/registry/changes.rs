//! What differs between two versions, and whether a new one would be accepted.

use avrel_schema::Schema;
use avrel_schema::diff::{ChangeKind, Diff};
use avrel_schema::plan::{Direction, Problem};
use maud::{Markup, html};

use super::subject::compare;
use super::{Version, page, subject_href};

/// The answer to a pasted schema.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Why it cannot be registered, apart from the problems.
    pub refusals: Vec<String>,
    /// Who cannot read the other's data, and why.
    pub problems: Vec<(Direction, Problem)>,
    /// The number and schema of the version that it fails against, or else of the latest, and its own schema.
    pub compared: Option<(i32, Schema, Schema)>,
}

/// The changes from one version of a subject to another, field by field.
pub fn diff(versions: &[Version], (from, old): (i32, &Schema), (to, new): (i32, &Schema)) -> String {
    let name = &versions[0].subject;
    let body = html! {
        p.above { a href=(subject_href(name)) { (name) } }
        h1 { "From v" (from) " to v" (to) }
        (compare(versions, from, to))
        @for (direction, reader, writer) in [(Direction::Backward, to, from), (Direction::Forward, from, to)] {
            @let problems = direction.plan(new, old).problems();
            @if problems.is_empty() { p.fine { "v" (reader) " reads all data of v" (writer) "." } } @else {
                div.warning { b { "v" (reader) " cannot read all data of v" (writer) "." } ul { @for it in problems.iter().take(100) { (problem(it)) } } }
            }
        }
        (changes(old, new))
    };
    page(&format!("{name}: v{from} to v{to}"), body)
}

/// The form for a schema, with the answer to it if one was sent.
pub fn check(subject: &str, text: &str, verdict: Option<&Verdict>) -> String {
    let body = html! {
        h1 { "Check a schema" }
        @if let Some(Verdict { refusals, problems, compared }) = verdict {
            @if refusals.is_empty() && problems.is_empty() { p.fine #verdict role="status" { b { "It would be accepted." } " Nothing has been registered." } } @else {
                div.warning #verdict role="alert" {
                    b { "It would be refused." }
                    @for refusal in refusals { p { (refusal) } }
                    @for same in problems.chunk_by(|a, b| a.0 == b.0) {
                        @let version = compared.as_ref().map_or(0, |it| it.0);
                        p { @if same[0].0 == Direction::Backward { "It cannot read all data of v" (version) ":" } @else { "v" (version) " cannot read all its data:" } }
                        ul { @for (_, it) in same.iter().take(100) { (problem(it)) } }
                    }
                }
            }
            @if let Some((version, old, new)) = compared { h2 { "Changes from v" (version) } (changes(old, new)) }
        }
        form.stacked method="post" action="check" {
            label { "Subject" input name="name" value=(subject) required; }
            // A browser drops the first line break of a text area.
            label { "Schema, as JSON" textarea name="schema" rows="18" spellcheck="false" required { "\n" (text) } }
            button { "Check" }
        }
    };
    page("Check a schema", body)
}

/// Messages put names between backticks.
fn with_code(text: &str) -> Markup {
    html! { @for (at, part) in text.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
}

fn problem(problem: &Problem) -> Markup {
    html! { li { @if !problem.field.is_empty() { code { (problem.field) } ": " } (with_code(&problem.message)) ". " span.faint { "In the reader, " (with_code(&problem.fix)) "." } } }
}

fn changes(old: &Schema, new: &Schema) -> Markup {
    let diff = Diff::of(old, new);
    let changed = || diff.types.iter().filter(|types| !types.changes.is_empty());
    html! {
        @if changed().next().is_none() { p.faint { "The schemas are the same." } }
        @for types in changed() {
            @let (before, after) = (&old.graph()[types.old], &new.graph()[types.new]);
            h3 { (after.label()) }
            div.listing.changes { @for change in &types.changes {
                @let (was, is) = (change.old_field.map(|at| &before.fields()[at]), change.new_field.map(|at| &after.fields()[at]));
                @let (class, sign) = match change.kind {
                    ChangeKind::FieldAdded | ChangeKind::SymbolAdded(_) => ("added", "+"),
                    ChangeKind::FieldRemoved | ChangeKind::SymbolRemoved(_) => ("removed", "−"),
                    _ => ("changed", "~"),
                };
                div class=(class) {
                    div { span.name { (sign) " " (is.or(was).map_or("(the type)", |field| &field.name)) } }
                    div {
                        (with_code(&change.text))
                        @if change.kind == ChangeKind::Doc {
                            @let [was, is] = [(was, before), (is, after)].map(|(field, ty)| field.map_or(ty.named().and_then(|it| it.doc.as_deref()), |it| it.doc.as_deref()));
                            @if let Some(doc) = was { p { del { (doc) } } }
                            @if let Some(doc) = is { p { ins { (doc) } } }
                        }
                    }
                }
            } }
        }
    }
}
