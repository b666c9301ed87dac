//! Opens inputs, and shows how much of one has been read.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use avrel::Reader;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::data::LimitArgs;
use crate::failure::{Failure, Outcome};

pub type Input = Box<dyn Read + Send>;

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
