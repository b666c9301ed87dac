//! Makes the writers of one path take turns.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// It is a file of its own beside the target, since that may not exist yet.
#[derive(Debug)]
#[doc(hidden)]
pub struct Lock {
    file: File,
    path: PathBuf,
}

impl Lock {
    /// Waits until nobody else holds it.
    pub fn take(target: &Path) -> io::Result<Lock> {
        let target = real_path(target)?;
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

pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}
