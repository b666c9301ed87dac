//! Lint: one table of rules, the settings that choose among them, a baseline of known findings, and safe fixes.

mod baseline;
mod bugs;
mod config;
mod evolution;
mod fix;
mod portability;
mod rules;
mod style;

use avrel_schema::{Code, Diagnostic, Graph};
pub use baseline::Baseline;
pub use config::{Level, LintConfig};
pub use fix::fixes;
pub use rules::{Group, RULES, Rule};
pub(crate) use style::{field_case, sort_keys};

use crate::conventions::{Catalog, KEY_DOC};
use crate::load::map_all;
use crate::tree::{Definitions, File, Node, roots};

/// What rules look at.
pub(crate) struct Input<'a> {
    files: &'a [File<'a>],
    definitions: Definitions<'a>,
    graph: Option<&'a Graph>,
    catalog: &'a Catalog,
}

impl<'a> Input<'a> {
    /// The files that people wrote for this project.
    fn own_files(&self) -> impl Iterator<Item = &'a File<'a>> + use<'a> {
        self.files.iter().filter(|file| file.is_built() && !is_generated_key(file))
    }

    fn nodes(&self) -> impl Iterator<Item = &'a Node<'a>> + use<'a> {
        self.own_files().flat_map(|file| &file.nodes)
    }
}

pub(crate) fn is_generated_key(file: &File) -> bool {
    let docs = roots(file.document).into_iter().filter_map(|(_, json)| json.get("doc")?.as_str());
    file.stem == "Key" && docs.into_iter().any(|doc| doc.starts_with(KEY_DOC))
}

/// The table fills in the code.
fn finding(message: String) -> Diagnostic {
    Diagnostic::warning(Code::Rule(""), message)
}

/// The findings of the chosen rules, all as warnings. Without a graph, rules that need one find nothing.
pub(crate) fn run(
    files: &[File],
    graph: Option<&Graph>,
    catalog: &Catalog,
    is_chosen: impl Fn(&Rule) -> bool,
) -> Vec<Diagnostic> {
    let chosen: Vec<&Rule> = RULES.iter().filter(|rule| is_chosen(rule)).collect();
    let input = Input {
        files,
        definitions: Definitions::of(if chosen.is_empty() { &[] } else { files }),
        graph,
        catalog,
    };
    let apply = |rule: &Rule| {
        let mut found = (rule.check)(&input);
        found.retain(|it| files[it.labels[0].span.source.index()].is_built());
        found.iter_mut().for_each(|it| it.code = Code::Rule(rule.id));
        found
    };
    map_all(chosen, apply).concat()
}
