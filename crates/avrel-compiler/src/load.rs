//! Reads and parses sources, and follows IDL imports.

use std::io;
use std::path::{Component, Path, PathBuf};

use avrel_schema::limits::MAX_SOURCE_BYTES;
use avrel_schema::link::Document;
use avrel_schema::source::{Source, SourceId, Sources};
use avrel_schema::{Code, Diagnostic};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::discover::{Found, file_error};
use crate::files::{FileKind, Files, SharedFiles};
use crate::idl::Import;
use crate::syntax::{Parsed, Syntax};

/// Does the work for each file, in order. Starting threads costs more than they save on a few.
pub(crate) fn map_all<T: Send, R: Send>(files: Vec<T>, work: impl Fn(T) -> R + Sync + Send) -> Vec<R> {
    if files.len() < 64 {
        files.into_iter().map(work).collect()
    } else {
        files.into_par_iter().map(work).collect()
    }
}

/// Why a source is in the compilation, from the weakest reason to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Supplies types on demand.
    Library,
    /// Imported from an include folder: checked whole, but not built.
    Supplied,
    /// Imported from beside an input: its types are built.
    Imported,
    /// Asked for.
    Input,
}

/// What is known of a source besides its document. Units, documents and sources share their positions.
#[derive(Debug)]
pub(crate) struct Unit {
    pub file: Found,
    pub syntax: Syntax,
    pub role: Role,
    pub diagnostics: Vec<Diagnostic>,
    is_in_memory: bool,
    imports: Vec<Import>,
}

/// A source to be added. One in memory comes with its text.
pub(crate) struct Pending {
    pub file: Found,
    pub text: Option<String>,
}

#[derive(Default)]
pub(crate) struct Loader {
    pub files: SharedFiles,
    /// The syntax of a file, where its extension is not to decide.
    pub syntax_of: Option<fn(&Path) -> Syntax>,
    pub sources: Sources,
    pub units: Vec<Unit>,
    pub documents: Vec<Document>,
    by_real_path: HashMap<PathBuf, usize>,
}

impl Loader {
    /// Adds the sources that are not there yet.
    pub(crate) fn add(&mut self, mut pending: Vec<Pending>, role: Role) {
        pending.retain(|it| {
            let next = self.by_real_path.len();
            *self.by_real_path.entry(it.file.real.clone()).or_insert(next) == next
        });
        let first = self.units.len();
        let syntax_of = self.syntax_of.unwrap_or(Syntax::of);
        let load = |(at, it): (usize, Pending)| {
            load(&*self.files, syntax_of(&it.file.path), it, role, SourceId::new(first + at))
        };
        for (source, unit, document) in map_all(pending.into_iter().enumerate().collect(), load) {
            self.sources.add(source);
            self.units.push(unit);
            self.documents.push(document);
        }
    }

    /// Loads all that the inputs import, depth first, leaving out any import that closes a cycle.
    pub(crate) fn follow_imports(&mut self, include: &[PathBuf]) {
        for input in 0..self.units.len() {
            let mut path = vec![(input, std::mem::take(&mut self.units[input].imports).into_iter())];
            while let Some((importer, imports)) = path.last_mut() {
                let (importer, Some(import)) = (*importer, imports.next()) else {
                    path.pop();
                    continue;
                };
                let Some(imported) = self.import(importer, &import, include) else { continue };
                if let Some(start) = path.iter().position(|(unit, _)| *unit == imported) {
                    let cycle = path[start..].iter().map(|(unit, _)| *unit).chain([imported]);
                    let names: Vec<&str> =
                        cycle.map(|unit| self.sources.get(SourceId::new(unit)).name()).collect();
                    let mistake = Diagnostic::error(Code::Import, "these imports form a cycle")
                        .label(import.span, names.join(" -> "))
                        .help("remove one of them; the files of a project see each other's types without imports");
                    self.units[importer].diagnostics.push(mistake);
                } else {
                    self.documents[importer].imports.push((imported, import.span));
                    path.push((imported, std::mem::take(&mut self.units[imported].imports).into_iter()));
                }
            }
        }
    }

    /// Looks beside the importer, then in the include folders.
    fn import(&mut self, importer: usize, import: &Import, include: &[PathBuf]) -> Option<usize> {
        let unit = &self.units[importer];
        let beside = unit.file.path.parent().unwrap_or(Path::new("")).join(&import.path);
        if unit.is_in_memory
            && let Some(&known) = self.by_real_path.get(&tidy(&beside))
        {
            return Some(known);
        }
        // A source in memory has no folder, so it reaches the disk only through the include folders.
        let stays_inside =
            Path::new(&import.path).components().all(|part| matches!(part, Component::Normal(_)));
        let included =
            include.iter().filter(|_| stays_inside || !unit.is_in_memory).map(|it| it.join(&import.path));
        let mut candidates = (!unit.is_in_memory).then_some(beside.clone()).into_iter().chain(included);
        let Some((path, real)) = candidates
            .find_map(|it| Some((it.clone(), self.files.real_path(&it).ok()?)))
            .filter(|it| self.files.kind(&it.1).is_ok_and(|kind| kind == FileKind::File))
        else {
            let mistake = Diagnostic::error(Code::Import, format!("cannot find `{}`", import.path))
                .label(import.span, format!("looked for {}", tidy(&beside).display()))
                .help("the path is relative to this file; name other folders to look in with -I");
            self.units[importer].diagnostics.push(mistake);
            self.documents[importer].broken = Some(SourceId::new(importer));
            return None;
        };
        let is_included =
            include.iter().filter_map(|it| self.files.real_path(it).ok()).any(|it| real.starts_with(it));
        let role = if is_included { Role::Supplied } else { unit.role.min(Role::Imported) };
        let shown = Some(tidy(&path)).filter(|short| self.files.real_path(short).is_ok_and(|it| it == real));
        let file = Found { path: shown.unwrap_or(path), real: real.clone(), relative: PathBuf::new() };
        self.add(vec![Pending { file, text: None }], role);
        self.by_real_path.get(&real).copied()
    }
}

fn load(
    files: &dyn Files,
    syntax: Syntax,
    pending: Pending,
    role: Role,
    id: SourceId,
) -> (Source, Unit, Document) {
    let Pending { file, text } = pending;
    let (name, is_in_memory) = (file.path.display().to_string(), text.is_some());
    let (source, parsed) = match text
        .map_or_else(|| files.read(if file.real.is_absolute() { &file.real } else { &file.path }), Ok)
        .and_then(within_limit)
    {
        Ok(text) => {
            let source = Source::new(name, text);
            let parsed = syntax.parse(source.text(), id);
            (source, parsed)
        }
        Err(error) => {
            let mut mistake = file_error("read", &file.path, &error);
            if error.kind() == io::ErrorKind::InvalidData {
                mistake = mistake.help("save the file as UTF-8");
            }
            let parsed =
                Parsed { document: Document::broken(id), imports: Vec::new(), diagnostics: vec![mistake] };
            (Source::new(name, ""), parsed)
        }
    };
    let Parsed { mut document, imports, diagnostics } = parsed;
    document.is_library = role == Role::Library;
    (source, Unit { file, syntax, role, diagnostics, is_in_memory, imports }, document)
}

pub(crate) fn within_limit(text: String) -> io::Result<String> {
    if text.len() > MAX_SOURCE_BYTES {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_SOURCE_BYTES >> 20
        )));
    }
    Ok(text)
}

/// Resolves `.` and `..` without looking at the disk.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => _ = tidied.pop(),
            _ => tidied.push(part),
        }
    }
    tidied
}
