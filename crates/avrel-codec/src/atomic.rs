//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Writes beside the target, and takes its place only on [`commit`](Self::commit).
///
/// A device or a named pipe cannot be replaced, and is written directly.
#[derive(Debug)]
#[doc(hidden)]
pub struct AtomicFile {
    file: File,
    rename: Option<(TempPath, PathBuf)>,
    lock: Option<Lock>,
}

impl AtomicFile {
    /// Starts an empty file. A file that it replaces passes on its permissions, and a link is followed.
    pub fn create(path: &Path) -> io::Result<AtomicFile> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return Ok(AtomicFile {
                file: File::options().write(true).open(path)?,
                rename: None,
                lock: None,
            });
        }
        if existing.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        let target = real_path(path)?;
        let open = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let staged = tempfile::Builder::new()
            .prefix(".avrel-")
            .suffix(".tmp")
            .make_in(target.parent().unwrap_or(&target), open)?;
        if let Some(metadata) = existing {
            staged.as_file().set_permissions(metadata.permissions())?;
        }
        let (file, staged) = staged.into_parts();
        Ok(AtomicFile { file, rename: Some((staged, target)), lock: None })
    }

    /// Starts with a copy of the file, or empty if there is none, and waits for any other such append to end.
    pub fn append(path: &Path) -> io::Result<AtomicFile> {
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not a regular file"));
        }
        let lock = Lock::take(&real_path(path)?)?;
        let mut copy = AtomicFile::create(path)?;
        if path.try_exists()? {
            io::copy(&mut File::open(path)?, &mut copy.file)?;
        }
        Ok(AtomicFile { lock: Some(lock), ..copy })
    }

    /// The file being written.
    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Puts the file in place.
    pub fn commit(self) -> io::Result<()> {
        let Some((staged, target)) = self.rename else { return Ok(()) };
        // Otherwise a power cut could keep the rename and lose both the old content and the new.
        if target.exists() {
            self.file.sync_all()?;
        }
        staged.persist(target)?;
        drop(self.lock);
        Ok(())
    }
}

fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

/// Makes appends take turns. It is a file of its own, since the target may not exist yet.
#[derive(Debug)]
struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    fn take(target: &Path) -> io::Result<Lock> {
        let name = crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
        let path = target.with_file_name(format!(".avrel-{name:08x}.lock"));
        loop {
            let file = File::options().write(true).create(true).truncate(false).open(&path)?;
            file.lock()?;
            if file.metadata()?.len() == 0 && path.exists() {
                return Ok(Lock { file, path });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // The byte tells those who wait on this file that it is gone, and they must open another.
        _ = fs::remove_file(&self.path).and_then(|()| self.file.set_len(1));
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
