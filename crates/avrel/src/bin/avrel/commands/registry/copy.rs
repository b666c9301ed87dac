use std::io::{BufReader, BufWriter};
use std::path::PathBuf;

use avrel::client::api::Mode;
use avrel::compiler::OutputFolder;
use avrel::registry::publish::Snapshot;

use crate::connect::RegistryArgs;
use crate::failure::{Failure, Outcome, note};
use crate::files::{self, Output};
use crate::findings::{counted, show_text};

/// Write the latest version of every subject as a project
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel registry pull --url http://localhost:8081 -o events")]
pub struct Pull {
    /// The project's folder
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Replace files that were edited, or that avrel did not write
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    registry: RegistryArgs,
}

/// Save every version, id and setting of a registry to a file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel registry export --url http://localhost:8081 -o backup.jsonl")]
pub struct Export {
    /// The file, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    registry: RegistryArgs,
}

/// Load an export into a registry, keeping its ids and versions
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel registry import backup.jsonl --url http://localhost:8081")]
pub struct Import {
    /// The file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    registry: RegistryArgs,
}

pub fn pull(args: Pull) -> Outcome {
    let pulled = avrel::publishing::pull(&args.registry.client()?)?;
    let paths: Vec<PathBuf> = pulled.files.iter().map(|(path, _)| path.clone()).collect();
    let folder = OutputFolder::new(&args.output).overwrite(args.force).keep_edits();
    show_text(&folder.write("pull", &paths, |at| pulled.files[at].1.clone())?.warnings);
    pulled.notes.iter().for_each(|text| note(&format!("warning: {text}")));
    note(&format!("Pulled {} into {}", counted(pulled.subjects, "subject"), args.output.display()));
    Ok(())
}

pub fn export(args: Export) -> Outcome {
    let (snapshot, mut output) = (Snapshot::fetch(&args.registry.client()?)?, Output::create(&args.output)?);
    snapshot.write(BufWriter::new(&mut output))?;
    output.commit()?;
    note(&format!("Exported {}", counted(snapshot.versions.len(), "version")));
    Ok(())
}

pub fn import(args: Import) -> Outcome {
    let snapshot = Snapshot::read(BufReader::new(files::open(&args.file)?));
    let snapshot =
        snapshot.map_err(|error| Failure::Message(format!("{}: {error}", files::name(&args.file))))?;
    let imported = snapshot.restore(&args.registry.client()?)?;
    note(&format!("Imported {}; {} there already", counted(imported.added, "version"), imported.present));
    if let Some(mode) = snapshot.modes.get("").filter(|&&mode| mode != Mode::ReadWrite) {
        note(&format!(
            "warning: the exported registry was in the mode {mode:?}; new schemas need PUT /mode with READWRITE"
        ));
    }
    Ok(())
}
