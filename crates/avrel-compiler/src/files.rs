//! Where the compiler finds its files.

use std::ffi::OsString;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel_schema::limits::MAX_SOURCE_BYTES;

/// A tree of files, such as the disk or a commit.
pub trait Files: Debug + Send + Sync {
    /// The absolute path with no links in it.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;
    /// What is at a real path.
    fn kind(&self, real: &Path) -> io::Result<FileKind>;
    /// What is in a folder, in any order.
    fn entries(&self, real: &Path) -> io::Result<Vec<(OsString, FileKind)>>;
    /// A file's text. It need not be whole if it is past the limit on sources.
    fn read(&self, real: &Path) -> io::Result<String>;
}

/// The kinds of entry in a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FileKind {
    File,
    Folder,
    Link,
    Other,
}

/// The files as they are now.
#[derive(Debug)]
pub struct Disk;

impl From<fs::FileType> for FileKind {
    fn from(kind: fs::FileType) -> FileKind {
        match () {
            () if kind.is_dir() => FileKind::Folder,
            () if kind.is_file() => FileKind::File,
            () if kind.is_symlink() => FileKind::Link,
            () => FileKind::Other,
        }
    }
}

impl Files for Disk {
    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(Path::new(".").join(path))
    }

    fn kind(&self, real: &Path) -> io::Result<FileKind> {
        Ok(fs::metadata(real)?.file_type().into())
    }

    fn entries(&self, real: &Path) -> io::Result<Vec<(OsString, FileKind)>> {
        fs::read_dir(real)?
            .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?.into()))))
            .collect()
    }

    fn read(&self, real: &Path) -> io::Result<String> {
        let mut text = String::with_capacity(4096);
        File::open(real)?.take(MAX_SOURCE_BYTES as u64 + 1).read_to_string(&mut text)?;
        Ok(text)
    }
}

impl dyn Files + '_ {
    /// What a path leads to, if anything.
    pub fn kind_at(&self, path: &Path) -> Option<FileKind> {
        self.kind(&self.real_path(path).ok()?).ok()
    }
}

/// The disk, unless it is set.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedFiles(pub Option<Arc<dyn Files>>);

impl Deref for SharedFiles {
    type Target = dyn Files;

    fn deref(&self) -> &Self::Target {
        self.0.as_deref().unwrap_or(&Disk)
    }
}
