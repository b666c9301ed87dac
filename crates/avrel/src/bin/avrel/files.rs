//! Opens the inputs and outputs of commands on data.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use avrel::Reader;
use avrel::codec::AtomicFile;
use avrel::compiler::Rewrite;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::data::LimitArgs;
use crate::failure::{Failure, Outcome, note};

pub type Input = Box<dyn Read + Send>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileFormat {
    /// An Avro container file
    Avro,
    /// One JSON value a line
    Jsonl,
    /// Written as one JSON array; read as that, or as values one after another
    Json,
    /// A Parquet file
    Parquet,
    /// An Arrow IPC file
    Arrow,
    /// CSV, for output only
    Csv,
}

impl FileFormat {
    /// Parses a flag that takes only some formats.
    pub fn among(names: &'static [&'static str]) -> impl TypedValueParser<Value = FileFormat> {
        PossibleValuesParser::new(names).try_map(|name| FileFormat::from_str(&name, true))
    }

    pub fn is_json(self) -> bool {
        matches!(self, FileFormat::Json | FileFormat::Jsonl)
    }

    /// That of an input, which may be compressed.
    pub fn of(path: &Path) -> Option<FileFormat> {
        FileFormat::of_output(&if is_gzip(path) { path.with_extension("") } else { path.into() })
    }

    pub fn of_output(path: &Path) -> Option<FileFormat> {
        match path.extension()?.to_str()? {
            extension if extension.eq_ignore_ascii_case("ndjson") => Some(FileFormat::Jsonl),
            extension => FileFormat::from_str(extension, true).ok(),
        }
    }

    /// The format that `flag` or else the extension gives. Standard input and output have `default`.
    pub fn choose(
        given: Option<FileFormat>,
        path: &Path,
        default: FileFormat,
        flag: &str,
    ) -> Outcome<FileFormat> {
        given.or(FileFormat::of_output(path)).or((path == "-").then_some(default)).ok_or_else(|| {
            Failure::Usage(format!(
                "cannot tell the format of {} from its extension; name it with {flag}",
                path.display()
            ))
        })
    }
}

/// What messages call an input.
pub fn name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

pub fn open(path: &Path) -> Outcome<Input> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    let file = File::open(path).map_err(|error| Failure::file("read", path, error))?;
    Ok(if is_gzip(path) { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) })
}

pub fn read_text(path: &Path) -> Outcome<String> {
    fs::read_to_string(path).map_err(|error| Failure::file("read", path, error))
}

pub fn is_gzip(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz"))
}

/// Opens an input that may take long. Progress shows on a terminal, unless the results are going there too.
pub fn open_with_progress(path: &Path, prints_records: bool) -> Outcome<Input> {
    let input = open(path)?;
    if !io::stderr().is_terminal() || (prints_records && io::stdout().is_terminal()) {
        return Ok(input);
    }
    let len = fs::metadata(path).ok().filter(|it| it.is_file() && !is_gzip(path)).map(|it| it.len());
    Ok(Box::new(Progress { input, name: name(path), len, read: 0, started: Instant::now(), bar: None }))
}

struct Progress {
    input: Input,
    name: String,
    len: Option<u64>,
    read: u64,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Read for Progress {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.input.read(buffer)?;
        self.read += read as u64;
        if self.started.elapsed() > Duration::from_millis(500) {
            let bar = self.bar.get_or_insert_with(|| {
                let (bar, template) = match self.len {
                    Some(len) => {
                        (ProgressBar::new(len), "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left")
                    }
                    None => (ProgressBar::no_length(), "{msg} {bytes}"),
                };
                let style =
                    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
                bar.with_style(style).with_message(self.name.clone()).with_finish(ProgressFinish::AndClear)
            });
            bar.set_position(self.read);
        }
        Ok(read)
    }
}

pub fn open_container(path: &Path, limits: &LimitArgs, prints_records: bool) -> Outcome<Reader<Input>> {
    Ok(Reader::with_limits(open_with_progress(path, prints_records)?, limits.get())
        .map_err(|error| error.in_file(name(path)))?)
}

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
        self.list_for(None)
    }

    /// Fails if a folder holds `output`, whose records would be added again on each run.
    pub fn list_for(&self, output: Option<&Path>) -> Outcome<Vec<PathBuf>> {
        let output = output.and_then(|output| fs::canonicalize(output).ok());
        let is_output = |file: &&PathBuf| output.is_some() && fs::canonicalize(file).ok() == output;
        let mut files = Vec::new();
        for path in &self.paths {
            let found = expand(std::slice::from_ref(path), &[FileFormat::Avro])?;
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
            files.push(entry.path());
        }
    }
    Ok(())
}

/// Standard output, or a file that appears only when it is committed.
pub struct Output {
    file: Option<AtomicFile>,
    path: PathBuf,
}

impl Output {
    pub fn create(path: &Path) -> Outcome<Output> {
        let file = (path != "-").then(|| AtomicFile::create(path)).transpose();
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
