//! Finds the source files under a path, in an order that does not depend on the file system.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use avrel_schema::{Code, Diagnostic};
use foldhash::HashSet;

use crate::files::{FileKind, Files};
use crate::output::{MANIFEST_PREFIX, PULL_MANIFEST, manifest_entries};
use crate::syntax::is_source_file;

#[derive(Debug)]
pub(crate) struct Found {
    /// As the user would write it.
    pub path: PathBuf,
    /// With links resolved, to tell when two paths are one file.
    pub real: PathBuf,
    /// Below the folder that was searched.
    pub relative: PathBuf,
}

pub(crate) struct Search<'a> {
    files: &'a dyn Files,
    /// Real paths that are never entered.
    excluded: &'a [PathBuf],
    is_recursive: bool,
    is_wanted: &'a dyn Fn(&str) -> bool,
    /// The real paths of the folders being read, outermost first.
    ancestors: Vec<PathBuf>,
    visited: HashSet<PathBuf>,
    pub found: Vec<Found>,
    pub diagnostics: Vec<Diagnostic>,
}

pub(crate) fn file_error(action: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::File, format!("cannot {action} {}: {error}", path.display()))
}

pub(crate) fn is_passed_over(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

impl<'a> Search<'a> {
    pub(crate) fn run(
        files: &'a dyn Files,
        root: &Path,
        is_recursive: bool,
        excluded: &'a [PathBuf],
    ) -> Self {
        Self::for_names(files, root, is_recursive, excluded, &is_source_file)
    }

    pub(crate) fn for_names(
        files: &'a dyn Files,
        root: &Path,
        is_recursive: bool,
        excluded: &'a [PathBuf],
        is_wanted: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let (ancestors, visited, found, diagnostics) = Default::default();
        let mut search =
            Search { files, excluded, is_recursive, is_wanted, ancestors, visited, found, diagnostics };
        // The empty path is the current folder, and keeps `./` out of messages.
        let root = if root == Path::new(".") { Path::new("") } else { root };
        // A pipe has no real path, but can still be read.
        let real = files.real_path(root).unwrap_or_else(|_| root.to_owned());
        match files.kind(&real) {
            Ok(FileKind::Folder) => search.folder(Found { path: root.into(), real, relative: "".into() }),
            Ok(_) => {
                let relative = root.file_name().unwrap_or_default().into();
                search.found.push(Found { path: root.into(), real, relative });
            }
            Err(error) => search.diagnostics.push(file_error("read", root, &error)),
        }
        search
    }

    fn folder(&mut self, folder: Found) {
        if self.ancestors.iter().any(|ancestor| ancestor.starts_with(&folder.real)) {
            let message =
                format!("{} is a symbolic link back to a folder that holds it", folder.path.display());
            return self.diagnostics.push(Diagnostic::error(Code::File, message).help("remove the link"));
        }
        if !self.visited.insert(folder.real.clone()) {
            return;
        }
        let mut entries = match self.files.entries(&folder.real) {
            Ok(entries) => entries,
            Err(error) => return self.diagnostics.push(file_error("read", &folder.path, &error)),
        };
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        self.ancestors.push(folder.real.clone());
        let (first, mut manifests) = (self.found.len(), Vec::new());
        for (name, kind) in entries {
            let text = name.to_string_lossy();
            if text.starts_with(MANIFEST_PREFIX) && text != PULL_MANIFEST {
                manifests.push(name);
            } else if !is_passed_over(&text) {
                let (path, real, relative) =
                    (folder.path.join(&name), folder.real.join(&name), folder.relative.join(&name));
                self.entry(Found { path, real, relative }, kind, (self.is_wanted)(&text));
            }
        }
        self.ancestors.pop();
        if !self.ancestors.is_empty() && self.found.len() > first {
            manifests.iter().for_each(|name| self.leave_out_outputs(&folder, name));
        }
    }

    fn leave_out_outputs(&mut self, folder: &Found, manifest: &OsStr) {
        match self.files.read(&folder.real.join(manifest)) {
            Ok(text) => {
                let outputs: HashSet<_> =
                    manifest_entries(&text).map(|(path, _)| folder.real.join(path)).collect();
                self.found.retain(|it| !outputs.contains(&it.real));
            }
            Err(error) => self.diagnostics.push(file_error("read", &folder.path.join(manifest), &error)),
        }
    }

    fn entry(&mut self, mut entry: Found, mut kind: FileKind, is_source: bool) {
        if kind == FileKind::Link && !self.excluded.contains(&entry.real) {
            match self.files.real_path(&entry.real).and_then(|real| Ok((self.files.kind(&real)?, real))) {
                Ok(target) => (kind, entry.real) = target,
                Err(error) if is_source || error.kind() != io::ErrorKind::NotFound => {
                    return self.diagnostics.push(file_error("follow the link", &entry.path, &error));
                }
                Err(_) => return,
            }
        }
        if self.excluded.contains(&entry.real) {
            return;
        }
        if kind == FileKind::Folder && self.is_recursive {
            self.folder(entry);
        } else if kind == FileKind::File && is_source {
            self.found.push(entry);
        }
    }
}
