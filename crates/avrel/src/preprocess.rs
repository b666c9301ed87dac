//! avro-preprocessor's last three modules, which join its schemas to the Java generator and to a registry.

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_client::registry::api::SchemaBody;
use avrel_client::registry::{Client, Result};
use avrel_codegen::{JavaOptions, Language};
pub use avrel_compiler::preprocess::*;
use avrel_compiler::{Compiler, Contents, EntryKind, OutputFolder};
use avrel_schema::source::Sources;
use avrel_schema::{Code, Diagnostic, Report};

/// The Java classes of a run, not yet written.
#[derive(Debug, Default)]
pub struct JavaClasses {
    files: BTreeMap<PathBuf, String>,
    warnings: Vec<Diagnostic>,
}

impl JavaClasses {
    /// Generates each event, key and protocol by itself, so that its class embeds the schema that is registered.
    pub fn new(run: &Preprocessed) -> Result<JavaClasses, Report> {
        let (mut classes, mut shapes) = (JavaClasses::default(), BTreeMap::new());
        for entry in run.catalog.entries().iter().filter(|entry| entry.kind != EntryKind::Type) {
            let compiled = Compiler::new()
                .compile_source(entry.name.full(), run.json(entry.name.full()).unwrap_or_default())?;
            let protocols = if let Contents::Protocol(protocol) = compiled.contents {
                vec![protocol]
            } else {
                Vec::new()
            };
            for ty in &compiled.types {
                let (name, shape) = (ty.root().label(), ty.fingerprint());
                let (first, first_shape) = *shapes.entry(name.to_owned()).or_insert((&entry.name, shape));
                if first_shape != shape {
                    let message = format!(
                        "`{name}` differs between `{first}` and `{}`, and Java has only one class for it",
                        entry.name
                    );
                    classes.warnings.push(
                        Diagnostic::warning(Code::Generate, message)
                            .help("rename it in one of them; for a wrapper, use `optional-name`"),
                    );
                }
            }
            let own = PathBuf::from(entry.name.full().replace('.', "/") + ".java");
            for file in
                avrel_codegen::generate(&Language::Java(JavaOptions::default()), &compiled.types, &protocols)?
            {
                if file.path == own || !classes.files.contains_key(&file.path) {
                    classes.files.insert(file.path, file.text);
                }
            }
        }
        Ok(classes)
    }

    /// Removes only what an earlier run wrote, and returns the warnings.
    pub fn write(self, folder: PathBuf) -> Result<Report, Report> {
        let (paths, texts): (Vec<_>, Vec<_>) = self.files.into_iter().unzip();
        let written =
            OutputFolder::new(folder).overwrite(true).write("java", &paths, |at| texts[at].clone())?;
        Ok(Report::new(Sources::default(), [&self.warnings, written.warnings.diagnostics()].concat()))
    }
}

fn requests(run: &Preprocessed) -> impl Iterator<Item = (String, SchemaBody)> {
    let subjects = run.catalog.subjects().into_iter();
    subjects.filter_map(|(subject, name)| Some((subject, SchemaBody::avro(run.json(&name)?, Vec::new()))))
}

/// Each subject whose latest version the new schema does not fit, with the registry's reasons.
pub fn incompatible(run: &Preprocessed, client: &Client) -> Result<Vec<(String, Vec<String>)>> {
    let check =
        |(subject, body): &(String, SchemaBody)| Ok((subject.clone(), client.check_latest(subject, body)?));
    let mut verdicts = client.for_each(&Vec::from_iter(requests(run)), check)?;
    verdicts.retain(|(_, reasons)| !reasons.is_empty());
    Ok(verdicts)
}

/// Registers every subject, and calls `done` with each one, its latest id before if `compares`, and its id now.
pub fn register(
    run: &Preprocessed,
    client: &Client,
    compares: bool,
    mut done: impl FnMut(&str, Option<i32>, i32),
) -> Result<()> {
    for (subject, body) in requests(run) {
        let before = match compares.then(|| client.latest(&subject)).transpose() {
            Err(error) if matches!(error.code(), Some(40401 | 40402)) => None,
            latest => latest?.and_then(|latest| latest.id),
        };
        let registered = client.register(&subject, &body);
        let named =
            |error| avrel_client::registry::Error::Invalid(format!("cannot register {subject}: {error}"));
        done(&subject, before, registered.map_err(named)?.id.unwrap_or_default());
    }
    Ok(())
}
