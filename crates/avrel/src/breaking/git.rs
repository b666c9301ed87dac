//! Commits as trees of files, read through the `git` command. The work tree and the index are not touched.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

use avrel_compiler::{Config, Disk, FileKind, Files, SOURCE_ENDINGS, is_source_file};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// A git repository with a work tree.
#[derive(Debug)]
pub struct Repository {
    root: PathBuf,
    /// By id. Most files are the same in many commits.
    blobs: Mutex<HashMap<String, Vec<u8>>>,
}

/// The files of one commit, at the paths that they would have in the work tree. What is outside that is read from the disk.
#[derive(Debug)]
pub struct Commit {
    repository: Arc<Repository>,
    current_folder: PathBuf,
    folders: HashMap<PathBuf, Vec<(OsString, FileKind)>>,
    /// Files and links, with their blobs.
    files: HashMap<PathBuf, (FileKind, String)>,
    /// What the commit cannot speak for, such as submodules.
    on_disk: Vec<PathBuf>,
}

fn git(folder: &Path, arguments: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
    let mut command = Command::new("git");
    // A hook sets only this one, which makes git take any folder for the top of the work tree.
    if std::env::var_os("GIT_WORK_TREE").is_none() {
        command.env_remove("GIT_DIR");
    }
    command
        .arg("-C")
        .arg(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim()))),
    }
}

fn text(bytes: io::Result<Vec<u8>>) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes?).trim_end_matches(['\r', '\n']).to_owned())
}

impl Repository {
    /// The repository that holds a folder.
    pub fn find(folder: &Path) -> io::Result<Arc<Repository>> {
        let root = Disk.real_path(text(git(folder, &["rev-parse", "--show-toplevel"], b""))?.as_ref())?;
        Ok(Arc::new(Repository { root, blobs: Mutex::default() }))
    }

    fn resolve(&self, reference: &str) -> io::Result<String> {
        let arguments =
            ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{commit}}")];
        text(git(&self.root, &arguments, b"")).map_err(|_| {
            io::Error::other(format!("git has no commit `{reference}`; in CI, it may need to be fetched"))
        })
    }

    /// The commits before a reference that changed any schema, newest first. Side branches were never released, and are left out.
    pub fn history(&self, reference: &str) -> io::Result<Vec<String>> {
        if text(git(&self.root, &["rev-parse", "--is-shallow-repository"], b""))? == "true" {
            return Err(io::Error::other(
                "a transitive level needs the whole history; run `git fetch --unshallow`",
            ));
        }
        let endings = SOURCE_ENDINGS.iter().chain([&Config::FILE_NAME]);
        let (commit, patterns) =
            (self.resolve(reference)?, endings.map(|it| format!(":(icase)*{it}")).collect::<Vec<_>>());
        let arguments = ["rev-list", "--first-parent", "--abbrev-commit", &commit, "--"]
            .into_iter()
            .chain(patterns.iter().map(|it| &**it));
        Ok(text(git(&self.root, &arguments.collect::<Vec<_>>(), b""))?
            .lines()
            .skip(1)
            .map(Into::into)
            .collect())
    }

    /// Where a file or folder of the work tree was in a commit, if git sees that it has moved since.
    pub fn former_path(&self, reference: &str, path: &Path) -> io::Result<Option<PathBuf>> {
        let (real, commit) = (Disk.real_path(path)?, self.resolve(reference)?);
        let arguments = ["diff-index", "-z", "--name-status", "--diff-filter=R", "-M10%", &commit];
        let renames = text(git(&self.root, &arguments, b""))?;
        Ok(renames.split('\0').collect::<Vec<_>>().as_chunks().0.iter().find_map(|[_status, from, to]| {
            let (from, to) = (self.root.join(from), self.root.join(to));
            let depth =
                to.strip_prefix(&real).ok().filter(|below| from.ends_with(below))?.components().count();
            from.ancestors().nth(depth).map(Into::into)
        }))
    }

    /// Of the `libraries`, those that the commit lacks are read from the disk, as folders that git ignores must be.
    pub fn commit(self: &Arc<Self>, reference: &str, libraries: &[PathBuf]) -> io::Result<Commit> {
        let listing = git(&self.root, &["ls-tree", "-r", "-t", "-z", &self.resolve(reference)?], b"")?;
        let (mut folders, mut files, mut on_disk, mut wanted) =
            (HashMap::<_, Vec<_>>::new(), HashMap::new(), vec![], vec![]);
        folders.insert(self.root.clone(), Vec::new());
        for (facts, name) in
            String::from_utf8_lossy(&listing).split('\0').filter_map(|line| line.split_once('\t'))
        {
            let (path, id) = (self.root.join(name), facts.rsplit(' ').next().unwrap_or_default().to_owned());
            let kind = match facts.split(' ').next() {
                Some("040000" | "160000") => FileKind::Folder,
                Some("120000") => FileKind::Link,
                _ => FileKind::File,
            };
            let siblings = path.parent().and_then(|parent| folders.get_mut(parent));
            siblings
                .zip(path.file_name())
                .into_iter()
                .for_each(|(it, name)| it.push((name.to_owned(), kind)));
            match kind {
                FileKind::Folder if facts.starts_with("160000") => on_disk.push(path),
                FileKind::Folder => _ = folders.insert(path, Vec::new()),
                _ => {
                    wanted.extend((kind == FileKind::Link || is_source_file(name)).then(|| id.clone()));
                    files.insert(path, (kind, id));
                }
            }
        }
        on_disk.extend(
            libraries.iter().filter_map(|it| Disk.real_path(it).ok()).filter(|it| !folders.contains_key(it)),
        );
        self.fetch(wanted)?;
        Ok(Commit {
            repository: self.clone(),
            current_folder: Disk.real_path("".as_ref())?,
            folders,
            files,
            on_disk,
        })
    }

    fn fetch(&self, mut ids: Vec<String>) -> io::Result<()> {
        let mut blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        ids.retain(|id| !blobs.contains_key(id));
        if ids.is_empty() {
            return Ok(());
        }
        let output =
            git(&self.root, &["cat-file", "--batch", "--buffer"], (ids.join("\n") + "\n").as_bytes())?;
        let mut rest = &output[..];
        for id in ids {
            let mut head = String::new();
            rest.read_line(&mut head)?;
            let size = head.trim_end().rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
            let (blob, after) = size
                .and_then(|size| rest.split_at_checked(size + 1))
                .ok_or_else(|| io::Error::other(format!("git: {}", head.trim())))?;
            blobs.insert(id, blob[..blob.len() - 1].to_vec());
            rest = after;
        }
        Ok(())
    }
}

impl Commit {
    fn is_on_disk(&self, path: &Path) -> bool {
        !path.starts_with(&self.repository.root) || self.on_disk.iter().any(|folder| path.starts_with(folder))
    }

    fn resolve(&self, mut real: PathBuf, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        for part in path.components().filter(|part| *part != Component::CurDir) {
            if part == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(part);
            if self.is_on_disk(&real) {
                real = Disk.real_path(&real)?;
            } else if self.files.get(&real).is_some_and(|it| it.0 == FileKind::Link) {
                *links = links.checked_sub(1).ok_or_else(|| io::Error::other("too many levels of links"))?;
                let target = self.read(&real)?;
                real.pop();
                real = self.resolve(real, target.as_ref(), links)?;
            }
        }
        Ok(real)
    }
}

fn absent() -> io::Error {
    io::Error::new(io::ErrorKind::NotFound, "it is not in that commit")
}

impl Files for Commit {
    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.resolve(self.current_folder.clone(), path, &mut { MOST_LINKS })?;
        self.kind(&real).map(|_| real)
    }

    fn kind(&self, real: &Path) -> io::Result<FileKind> {
        match self.files.get(real) {
            _ if self.is_on_disk(real) => Disk.kind(real),
            Some((kind, _)) => Ok(*kind),
            None => self.folders.get(real).map(|_| FileKind::Folder).ok_or_else(absent),
        }
    }

    fn entries(&self, real: &Path) -> io::Result<Vec<(OsString, FileKind)>> {
        if self.is_on_disk(real) {
            Disk.entries(real)
        } else {
            self.folders.get(real).cloned().ok_or_else(absent)
        }
    }

    fn read(&self, real: &Path) -> io::Result<String> {
        if self.is_on_disk(real) {
            return Disk.read(real);
        }
        let (_, id) = self.files.get(real).ok_or_else(absent)?;
        self.repository.fetch(vec![id.clone()])?;
        io::read_to_string(&self.repository.blobs.lock().unwrap_or_else(PoisonError::into_inner)[id][..])
    }
}
