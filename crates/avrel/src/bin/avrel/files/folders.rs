//! Puts the files of a folder in its place.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::ValueEnum;

use super::{FileFormat, is_gzip};
use crate::failure::{Failure, Outcome, note};

#[derive(clap::Args)]
pub struct Files {
    /// Container files, folders of .avro files, or - for standard input
    #[arg(value_name = "FILE", required = true)]
    paths: Vec<PathBuf>,
    /// Pass over files of no bytes, rather than fail
    #[arg(long)]
    skip_empty: bool,
}

impl Files {
    /// A folder stands for the `.avro` files at any depth in it, in order of name, as engines write them.
    pub fn list(&self) -> Outcome<Vec<PathBuf>> {
        self.list_for(&[FileFormat::Avro], None)
    }

    /// Fails if a folder holds `output`, whose records would be added again on each run.
    pub fn list_for(&self, formats: &[FileFormat], output: Option<&Path>) -> Outcome<Vec<PathBuf>> {
        let output = output.and_then(|output| fs::canonicalize(output).ok());
        let is_output = |file: &&PathBuf| output.is_some() && fs::canonicalize(file).ok() == output;
        let mut files = Vec::new();
        for path in &self.paths {
            let found = expand(std::slice::from_ref(path), formats)?;
            if let Some(file) = found.iter().find(is_output).filter(|_| path.is_dir()) {
                return Err(Failure::Usage(format!(
                    "the output {} is also an input, through the folder {}; write it elsewhere, or name each input",
                    file.display(),
                    path.display()
                )));
            }
            files.extend(found);
        }
        files.retain(|path| {
            let is_skipped =
                self.skip_empty && fs::metadata(path).is_ok_and(|it| it.is_file() && it.len() == 0);
            if is_skipped {
                note(&format!("Skipped {}, which is empty", path.display()));
            }
            !is_skipped
        });
        Ok(files)
    }
}

/// Puts the files of these formats at any depth in a folder in its place.
pub fn expand(paths: &[PathBuf], formats: &[FileFormat]) -> Outcome<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        if path.is_dir() {
            find_files(path, formats, &mut HashSet::new(), &mut files)?
        } else {
            files.push(path.clone())
        }
        if files.len() == before {
            let extensions: Vec<String> = formats
                .iter()
                .filter_map(ValueEnum::to_possible_value)
                .map(|it| format!(".{}", it.get_name()))
                .collect();
            return Err(Failure::Message(format!(
                "there are no {} files in {}",
                extensions.join(" or "),
                path.display()
            )));
        }
    }
    Ok(files)
}

/// Names that start with `.` or `_` are what engines call their unfinished and auxiliary files.
fn find_files(
    folder: &Path,
    formats: &[FileFormat],
    seen: &mut HashSet<PathBuf>,
    files: &mut Vec<PathBuf>,
) -> Outcome {
    let unreadable = |error| Failure::file("read", folder, error);
    // Links may lead to a folder twice, or in a loop.
    if !seen.insert(fs::canonicalize(folder).map_err(unreadable)?) {
        return Ok(());
    }
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(unreadable)?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with(['.', '_'])) {
        if entry.path().is_dir() {
            find_files(&entry.path(), formats, seen, files)?;
        } else if FileFormat::of(&entry.path()).is_some_and(|format| formats.contains(&format)) {
            let plain = entry.path().with_extension("");
            if is_gzip(&entry.path()) && plain.is_file() {
                return Err(Failure::Message(format!(
                    "{} is there both with .gz and without, and would be read twice; move one, or name each input",
                    plain.display()
                )));
            }
            files.push(entry.path());
        }
    }
    Ok(())
}
