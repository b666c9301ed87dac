//! Outputs that appear whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use avrel::codec::AtomicFile;
use avrel::compiler::Rewrite;

use super::{FileFormat, is_gzip};
use crate::failure::{Failure, Outcome};

/// Standard output, or a file that appears only when it is committed.
pub struct Output {
    file: Option<AtomicFile>,
    path: PathBuf,
}

impl Output {
    pub fn create(path: &Path) -> Outcome<Output> {
        Output::open(path, AtomicFile::create)
    }

    /// For a command that writes nothing but Avro.
    pub fn container(path: &Path) -> Outcome<Output> {
        if FileFormat::of_output(path).is_some_and(|it| it != FileFormat::Avro) {
            let message = "this command writes Avro; for another format, pipe the output `-` into `convert`";
            return Err(Failure::Usage(message.into()));
        }
        Output::create(path)
    }

    /// Starts with what the file has.
    pub fn extend(path: &Path) -> Outcome<Output> {
        Output::open(
            path,
            |path| if path.is_file() { AtomicFile::append(path) } else { AtomicFile::create(path) },
        )
    }

    fn open(path: &Path, open: impl Fn(&Path) -> io::Result<AtomicFile>) -> Outcome<Output> {
        if is_gzip(path) {
            let message = format!(
                "{} would not be gzipped; use --codec, or pipe the output `-` into gzip",
                path.display()
            );
            return Err(Failure::Usage(message));
        }
        let file = (path != "-").then(|| open(path)).transpose();
        Ok(Output { file: file.map_err(|error| Failure::file("write", path, error))?, path: path.to_owned() })
    }

    pub fn of(file: AtomicFile, path: &Path) -> Output {
        Output { file: Some(file), path: path.to_owned() }
    }

    pub fn commit(self) -> Outcome {
        self.file
            .map_or(Ok(()), AtomicFile::commit)
            .map_err(|error| Failure::file("write", &self.path, error))
    }

    fn named(&self, error: io::Error) -> io::Error {
        let name = if self.file.is_some() { self.path.to_string_lossy() } else { "standard output".into() };
        io::Error::new(error.kind(), format!("cannot write {name}: {error}"))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.as_mut().map_or_else(|| io::stdout().write(bytes), |file| file.write(bytes));
        written.map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file
            .as_mut()
            .map_or_else(|| io::stdout().flush(), AtomicFile::flush)
            .map_err(|error| self.named(error))
    }
}

/// Writes a whole file or leaves the old one, making its folder if need be.
pub fn replace(path: &Path, text: &str) -> Outcome {
    let write = || {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = AtomicFile::create(path)?;
        file.file().write_all(text.as_bytes())?;
        file.commit()
    };
    write().map_err(|error| Failure::file("write", path, error))
}

/// Each write waits for the disk, so several are made at once.
pub fn replace_all(rewrites: &[Rewrite]) -> Outcome {
    let write = |part: &[Rewrite]| part.iter().try_for_each(|it| replace(&it.path, &it.text));
    std::thread::scope(|scope| {
        let parts = rewrites.chunks(rewrites.len().div_ceil(16).max(1));
        let threads: Vec<_> = parts.map(|part| scope.spawn(move || write(part))).collect();
        threads
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Refuses an output that would replace one of the other files of the same run.
pub fn check_apart<'p>(flag: &str, output: &Path, others: impl IntoIterator<Item = &'p Path>) -> Outcome {
    let real = |path: &Path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
    let own = real(output).filter(|_| output != "-");
    match others.into_iter().find(|other| own.is_some() && real(other) == own) {
        Some(other) => {
            Err(Failure::Usage(format!("{flag} would replace {}, which this run needs", other.display())))
        }
        None => Ok(()),
    }
}
