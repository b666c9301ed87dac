//! avro-preprocessor's modules, as a selection of the compiler's passes and rules.
//!
//! It differs from a [`Project`](crate::Project) in two ways that keep registry ids as they are: each output is
//! linked by itself, so two files may give one name two meanings, and it is printed with its keys as they were written.

mod bundle;
mod inputs;
mod options;
mod outputs;

use std::path::PathBuf;

use avrel_schema::json::Json;
use avrel_schema::link::{self, Rules};
use avrel_schema::{Code, Diagnostic, Name, Report, Severity};
use bundle::{Bundled, Bundler};
pub use options::{Format, Module, Options};
pub use outputs::Preprocessed;

use crate::conventions::{Catalog, Entry, EntryKind, is_under_any};
use crate::lint::{self, is_generated_key};
use crate::load::{Loader, map_all};
use crate::tree::{self, File, Part, keyword};
pub use crate::yaml::YamlIndent;

/// Runs the modules that need neither Java nor a registry, and writes nothing. Fails with every error and warning.
pub fn run(options: &Options) -> Result<Preprocessed, Report> {
    let (loader, conventions, mut found) = inputs::load(options);
    let files = File::all(&loader.units, &loader.documents, &loader.sources, &[]);
    let entry = |(at, file): (usize, &File)| {
        let (part, json) = tree::roots(file.document).pop()?;
        let may_be_event = part == Part::Type && !matches!(keyword(json), Some("enum" | "fixed"));
        let span = json.get("name").or(json.get("protocol")).map_or(json.span.opening(), |name| name.span);
        let mut entry = Entry::new(&conventions, file.path_name(), file.path_name(), may_be_event, at, span);
        match part {
            Part::Protocol => entry.kind = EntryKind::Protocol,
            _ if is_generated_key(file) => entry.kind = EntryKind::Key,
            _ => {}
        }
        Some(entry)
    };
    let mut catalog = Catalog::new(&conventions, files.iter().enumerate().filter_map(entry).collect());
    found.extend(inputs::clashes(&catalog, &files));
    found.extend(check(options, &files, &catalog));

    let bundler = Bundler::new(options, &conventions, &files, &loader.sources);
    let bundled = map_all(catalog.entries.iter().collect(), |entry| bundler.bundle_file(entry));
    let mut outputs = Vec::new();
    for (entry, Bundled { output, facts, found: mut mistakes }) in catalog.entries.iter_mut().zip(bundled) {
        entry.facts = facts;
        outputs.push(output);
        found.append(&mut mistakes);
    }
    suggest_names(&loader, &mut found);
    if !found.iter().any(|it| it.is_error() && !matches!(it.code, Code::Rule(_))) {
        let keys = catalog.add_keys(&files, &mut found);
        let keys = map_all(keys, |(event, key): (Name, Json)| {
            bundler.bundle_key(
                key,
                Name::new("Key", event.namespace()),
                is_under_any(&event, &conventions.schema_mapping_exclude),
            )
        });
        // Of a key that was read and one that was made, the sort keeps the later one first.
        outputs.splice(0..0, keys);
        outputs.sort_by(|a, b| a.name.cmp(&b.name));
        outputs.dedup_by(|a, b| a.name == b.name);
    }
    let case = options.runs(Module::NamesChecker).then(|| Some(lint::field_case(files.iter())?.0)).flatten();
    let inputs: Vec<PathBuf> = loader.units.iter().map(|unit| unit.file.path.clone()).collect();
    drop(bundler);
    drop(files);
    // A mistake in a shared type is found once for each schema that holds it.
    found.sort_by(|a, b| a.message.cmp(&b.message));
    let warnings = Report::new(loader.sources, found);
    if warnings.has_errors() {
        Err(warnings)
    } else {
        Ok(Preprocessed { inputs, outputs, catalog, field_case: case, warnings })
    }
}

/// The rules that the checker modules stand for fail the run. A few more only warn.
fn check(options: &Options, files: &[File], catalog: &Catalog) -> Vec<Diagnostic> {
    let is_fatal = |id: &str| options.modules.iter().any(|module| module.rules().contains(&id));
    let is_advice = |id: &str| id == "unknown-logical-type" && options.runs(Module::LogicalTypeChecker);
    let mut found = lint::run(files, None, catalog, |rule| is_fatal(rule.id) || is_advice(rule.id));
    found.iter_mut().filter(|it| is_fatal(it.code.id())).for_each(|it| it.severity = Severity::Error);
    found
}

/// Only a link of all the files knows every name that an unknown one may be a misspelling of.
fn suggest_names(loader: &Loader, found: &mut [Diagnostic]) {
    if found.iter().any(|it| it.code == Code::UnknownType) {
        let mut better = Vec::new();
        link::link(&loader.documents, Rules::Project, &[], &loader.sources, &mut better);
        for mistake in found.iter_mut().filter(|it| it.code == Code::UnknownType) {
            let same = better.iter().find(|it| {
                it.edit.is_some() && it.code == mistake.code && it.labels[0].span == mistake.labels[0].span
            });
            match same {
                Some(same) => mistake.clone_from(same),
                None if mistake.edit.is_none() => mistake.help = None,
                None => {}
            }
        }
    }
}
