//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::lock::{Lock, real_path};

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
        let lock = Lock::take(path)?;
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

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
