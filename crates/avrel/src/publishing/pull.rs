//! Writes the latest version of each subject as a project that publishes the same again.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::path::PathBuf;

use avrel_client::registry::{Client, Result};
use avrel_compiler::{Compiler, Config};
use avrel_schema::Schema;
use avrel_schema::json::Json;

/// The files of a pulled project.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Pulled {
    /// Each path, relative to the project's folder, with its text.
    pub files: Vec<(PathBuf, String)>,
    /// How many subjects the project has.
    pub subjects: usize,
    /// What could not be made a part of it, and why.
    pub notes: Vec<String>,
}

/// Each subject becomes a self-contained file. One that disagrees with an earlier one on a type goes
/// into `standalone/`, where it is published but not compiled with the rest.
pub fn pull(client: &Client) -> Result<Pulled> {
    let (mut pulled, mut table) = (Pulled::default(), String::new());
    let (mut types, mut taken) = (HashMap::new(), HashSet::new());
    let mut subjects = client.subjects(false)?;
    subjects.sort();
    let versions = client.for_each(&subjects, |subject| client.latest(subject))?;
    for (subject, latest) in subjects.into_iter().zip(versions) {
        if !latest.is_avro() {
            pulled.notes.push(format!("{subject} is not Avro, and is left out"));
            continue;
        }
        if latest.metadata.is_some() || latest.rule_set.is_some() {
            pulled.notes.push(format!(
                "the metadata and rules of {subject} stay in the registry, where new versions inherit them"
            ));
        }
        let text = client.resolve(&latest, &subject)?.to_json_pretty();
        let compiled = Compiler::new().compile_source("schema", &text);
        let is_shared = compiled.as_ref().is_ok_and(|compiled| agrees(&compiled.types, &mut types));
        let path = format!(
            "{}/{}.avsc",
            if is_shared { "schemas" } else { "standalone" },
            file_stem(&subject, &mut taken)
        );
        let quoted = Json::from(subject.as_str());
        match compiled {
            Ok(_) => pulled.subjects += 1,
            Err(report) => {
                pulled.notes.push(format!(
                    "{subject} is not valid as a source, so its line in avrel.toml is a comment: {}",
                    report.to_line()
                ));
                table += "# ";
            }
        }
        _ = writeln!(table, "{quoted} = \"{path}\"");
        pulled.files.push((path.into(), text));
    }
    let sources =
        if pulled.files.iter().any(|(path, _)| path.starts_with("schemas")) { "[\"schemas\"]" } else { "[]" };
    let url = Json::from(client.url());
    let config =
        format!("sources = {sources}\noutput = \"build\"\n\n[registry]\nurl = {url}\n\n[subjects]\n{table}");
    pulled.files.push((Config::FILE_NAME.into(), config));
    Ok(pulled)
}

/// Adds the types to those known, unless one of them is known as something else.
///
/// The types that each holds are among them, so each is compared without those.
fn agrees(new: &[Schema], known: &mut HashMap<String, String>) -> bool {
    let own = |it: &Schema| (it.root().label().to_owned(), it.to_normalized(&it.graph().held_by(it.id())));
    let new: Vec<_> = new.iter().map(own).collect();
    let agrees = new.iter().all(|(name, text)| known.get(name).is_none_or(|other| other == text));
    known.extend(new.into_iter().filter(|_| agrees));
    agrees
}

/// A subject may hold any character, and two may differ only in case.
fn file_stem(subject: &str, taken: &mut HashSet<String>) -> String {
    let safe = |character: char| {
        if character.is_ascii_alphanumeric() || "-.".contains(character) { character } else { '_' }
    };
    let stem: String = subject.trim_start_matches([':', '.']).chars().take(200).map(safe).collect();
    let mut candidates =
        (1..).map(
            |number| if number == 1 && !stem.is_empty() { stem.clone() } else { format!("{stem}_{number}") },
        );
    candidates.find(|candidate| taken.insert(candidate.to_ascii_lowercase())).unwrap_or(stem)
}
