//! Writes a set of generated files into a folder, all or nothing.
//!
//! Files are written to a staging folder inside the output folder and then renamed into place. A
//! manifest lists them with their checksums, which is how a later run knows what it may replace or remove.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use avrel_schema::source::Sources;
use avrel_schema::{Code, Diagnostic, Report};
use foldhash::{HashMap, HashSet};

use crate::discover::file_error;
use crate::load::map_all;

/// Such a file lists outputs, which are not taken for sources.
pub(crate) const MANIFEST_PREFIX: &str = ".avrel-output-";
/// Except this one, which lists sources.
pub(crate) const PULL_MANIFEST: &str = ".avrel-output-pull";
const STAGING_PREFIX: &str = ".avrel-staging-";

/// The checksum of each file, by its path below the folder.
type Manifest = BTreeMap<PathBuf, u32>;

/// A folder to write generated files into.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct OutputFolder {
    path: PathBuf,
    overwrites: bool,
    keeps_edits: bool,
    has_manifest: bool,
}

/// What a run did to its folder.
#[derive(Debug, Default)]
#[non_exhaustive]
#[doc(hidden)]
pub struct Written {
    /// Files that are new or have new content.
    pub changed: usize,
    /// Files that already had the right content, and were not touched.
    pub unchanged: usize,
    /// Outputs of earlier runs that are no longer made.
    pub removed: usize,
    /// Problems that did not stop the run.
    pub warnings: Report,
}

impl OutputFolder {
    /// The folder need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), overwrites: false, keeps_edits: false, has_manifest: true }
    }

    /// Whether to replace a file that avrel did not write, rather than fail.
    pub fn overwrite(self, overwrites: bool) -> Self {
        Self { overwrites, ..self }
    }

    /// Treats an output that was edited as a file that avrel did not write. This is for outputs that are meant to be edited.
    pub fn keep_edits(self) -> Self {
        Self { keeps_edits: true, ..self }
    }

    /// Leaves nothing but the outputs in the folder. Any file in their way is replaced, and none is removed.
    pub(crate) fn without_manifest(self) -> Self {
        Self { has_manifest: false, overwrites: true, ..self }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `content(i)` to `paths[i]`, and removes what earlier runs of the same `job` wrote and this one does not.
    pub fn write(
        &self,
        job: &str,
        paths: &[PathBuf],
        content: impl Fn(usize) -> String + Sync,
    ) -> Result<Written, Report> {
        let (clashes, mut warnings) =
            check_paths(paths).into_iter().partition::<Vec<_>, _>(Diagnostic::is_error);
        fail_on(clashes)?;
        fs::create_dir_all(&self.path).map_err(|error| file_error("create", &self.path, &error))?;
        // Runs take turns, so any staging folder that is found belongs to one that was killed.
        let lock = File::open(&self.path).and_then(|folder| folder.lock().map(|()| folder));
        if lock.is_ok() {
            self.remove_leftovers();
        }
        let manifest_name = PathBuf::from(format!("{MANIFEST_PREFIX}{job}"));
        let earlier = self.read_manifest(&manifest_name)?;
        let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&self.path);
        let staging = staging.map_err(|error| file_error("write to", &self.path, &error))?;
        let existing = self.existing_folders(paths)?;
        let claimed: HashSet<String> = earlier.keys().map(|path| folded(path)).collect();

        let stage = |(at, path): (usize, &PathBuf)| {
            let is_ours = claimed.contains(&folded(path));
            // Where case is ignored, the file at such a path is the stale output that it was renamed from.
            let is_renamed = is_ours && !earlier.contains_key(path);
            let may_exist = !is_renamed && path.parent().is_none_or(|parent| existing.contains(parent));
            let is_intact = || {
                fs::read(self.path.join(path)).is_ok_and(|bytes| earlier.get(path) == Some(&checksum(&bytes)))
            };
            self.stage(
                staging.path(),
                path,
                &content(at),
                may_exist,
                is_ours && (!self.keeps_edits || is_intact()),
            )
        };
        let staged = map_all(paths.iter().enumerate().collect(), stage);
        fail_on(staged.iter().filter_map(|it| it.as_ref().err().map(|error| (**error).clone())).collect())?;
        let staged: Vec<(u32, bool)> = staged.into_iter().flatten().collect();
        let manifest: Manifest =
            paths.iter().cloned().zip(staged.iter().map(|&(checksum, _)| checksum)).collect();
        let changed = staged.iter().filter(|&&(_, is_changed)| is_changed).count();

        // Both generations are listed while files move, so a run that is killed here leaves none unclaimed.
        let both: Manifest = earlier.clone().into_iter().chain(manifest.clone()).collect();
        let write_error = |error| file_error("write to", &self.path, &error);
        self.write_manifest(staging.path(), &manifest_name, &both).map_err(write_error)?;
        // Removal comes first: where case is ignored, a stale path may be a new output's too.
        let stale = earlier.iter().filter(|(path, _)| !manifest.contains_key(*path));
        let removed = self.remove_stale(stale, &mut warnings);
        move_into(staging.path(), &self.path).map_err(write_error)?;
        if both.len() > manifest.len() {
            self.write_manifest(staging.path(), &manifest_name, &manifest).map_err(write_error)?;
        }
        let warnings = Report::new(Sources::default(), warnings);
        Ok(Written { changed, unchanged: paths.len() - changed, removed, warnings })
    }

    /// Returns the checksum, and whether the file differs from the one in place.
    fn stage(
        &self,
        staging: &Path,
        path: &Path,
        text: &str,
        may_exist: bool,
        is_ours: bool,
    ) -> Result<(u32, bool), Box<Diagnostic>> {
        let (target, checksum) = (self.path.join(path), checksum(text.as_bytes()));
        if let Some(present) = may_exist.then(|| fs::symlink_metadata(&target).ok()).flatten() {
            if present.is_file() && fs::read(&target).is_ok_and(|bytes| same_lines(&bytes, text.as_bytes())) {
                return Ok((checksum, false));
            }
            if present.is_dir() || !(is_ours || self.overwrites) {
                let message = format!("{} is in the way, and avrel did not write it", target.display());
                let help = if present.is_dir() {
                    "move it away"
                } else {
                    "move it away, or replace it with --force"
                };
                return Err(Diagnostic::error(Code::OutputClash, message).help(help).into());
            }
        }
        let staged = staging.join(path);
        let file = File::create_new(&staged).or_else(|error| match staged.parent() {
            Some(parent) if error.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(parent).and_then(|()| File::create_new(&staged))
            }
            _ => Err(error),
        });
        match file.and_then(|mut file| file.write_all(text.as_bytes())) {
            Ok(()) => Ok((checksum, true)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let message =
                    format!("on this file system, {} would replace another output", target.display());
                Err(Diagnostic::error(Code::OutputClash, message).help("rename one of them").into())
            }
            Err(error) => Err(file_error("write", &target, &error).into()),
        }
    }

    /// The folders above `paths` that are there already. A link among them could lead outside, and is refused.
    fn existing_folders<'p>(&self, paths: &'p [PathBuf]) -> Result<HashSet<&'p Path>, Report> {
        let wanted: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
        let mut existing = HashSet::default();
        for folder in wanted {
            let target = self.path.join(folder);
            match folder
                .parent()
                .map(|parent| existing.contains(parent).then(|| fs::symlink_metadata(&target)))
            {
                None => _ = existing.insert(folder),
                Some(Some(Ok(metadata))) if metadata.is_dir() => _ = existing.insert(folder),
                Some(Some(Ok(_))) => {
                    let message =
                        format!("{} is a file or a link, where a folder is needed", target.display());
                    return Err(Diagnostic::error(Code::OutputClash, message).help("move it away").into());
                }
                Some(_) => {}
            }
        }
        Ok(existing)
    }

    fn remove_stale<'m>(
        &self,
        stale: impl Iterator<Item = (&'m PathBuf, &'m u32)>,
        warnings: &mut Vec<Diagnostic>,
    ) -> usize {
        let Ok(root) = fs::canonicalize(&self.path) else { return 0 };
        let mut removed = 0;
        for (path, &written) in stale {
            let target = root.join(path);
            // A link could lead outside the folder.
            if !fs::canonicalize(&target).is_ok_and(|real| real == target) {
                continue;
            }
            if !fs::read(&target).is_ok_and(|bytes| checksum(&bytes) == written) {
                let message = format!(
                    "{} is no longer made, but was edited, so it stays",
                    self.path.join(path).display()
                );
                warnings.push(Diagnostic::warning(Code::OutputClash, message));
            } else if fs::remove_file(&target).is_ok() {
                removed += 1;
                let emptied = target.ancestors().skip(1).take_while(|folder| *folder != root);
                _ = emptied.into_iter().try_for_each(fs::remove_dir);
            }
        }
        removed
    }

    fn remove_leftovers(&self) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }

    fn read_manifest(&self, name: &Path) -> Result<Manifest, Report> {
        let path = self.path.join(name);
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            other => other.map_err(|error| file_error("read", &path, &error))?,
        };
        Ok(manifest_entries(&text).collect())
    }

    fn write_manifest(&self, staging: &Path, name: &Path, manifest: &Manifest) -> io::Result<()> {
        if !self.has_manifest {
            return Ok(());
        }
        let mut text = String::from("# The files that avrel wrote here, and may replace or remove.\n");
        for (path, checksum) in manifest {
            let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
            text += &format!("{checksum:08x} {}\n", parts.join("/"));
        }
        fs::write(staging.join(name), text)?;
        fs::rename(staging.join(name), self.path.join(name))
    }
}

pub(crate) fn manifest_entries(text: &str) -> impl Iterator<Item = (PathBuf, u32)> {
    let entries = text.lines().filter_map(|line| {
        let (checksum, path) = line.split_once(' ')?;
        Some((PathBuf::from(path), u32::from_str_radix(checksum, 16).ok()?))
    });
    entries.filter(|(path, _)| stays_inside(path))
}

fn check_paths(paths: &[PathBuf]) -> Vec<Diagnostic> {
    let mut seen: HashMap<String, &Path> = HashMap::default();
    let mut diagnostics = Vec::new();
    for path in paths {
        let shown = path.display();
        if !stays_inside(path) || path.to_string_lossy().contains(['\n', '\r']) {
            diagnostics.push(Diagnostic::error(
                Code::OutputClash,
                format!("{path:?} is not a path inside the output folder"),
            ));
        } else if let Some(other) = seen.insert(folded(path), path) {
            diagnostics.push(if other == path {
                let mistake = Diagnostic::error(Code::OutputClash, format!("two outputs are both {shown}"));
                mistake.help("rename one of their sources")
            } else {
                let message = format!("{} and {shown} differ only in case", other.display());
                Diagnostic::warning(Code::OutputClash, message)
                    .help("on macOS and Windows they are one file; rename one")
            });
        }
    }
    diagnostics
}

fn fail_on(errors: Vec<Diagnostic>) -> Result<(), Report> {
    if errors.is_empty() { Ok(()) } else { Err(Report::new(Sources::default(), errors)) }
}

/// Moves whole folders where it can, so that a first build takes few renames.
fn move_into(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()? {
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() && target.is_dir() {
            move_into(&entry.path(), &target)?;
        } else {
            fs::rename(entry.path(), target)?;
        }
    }
    Ok(())
}

fn stays_inside(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_)))
}

fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// Carriage returns do not count, since git may add them to outputs that are committed.
fn checksum(bytes: &[u8]) -> u32 {
    if !bytes.contains(&b'\r') {
        return crc32fast::hash(bytes);
    }
    crc32fast::hash(&bytes.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>())
}

fn same_lines(present: &[u8], wanted: &[u8]) -> bool {
    present == wanted
        || (present.len() > wanted.len() && present.iter().filter(|&&byte| byte != b'\r').eq(wanted))
}
