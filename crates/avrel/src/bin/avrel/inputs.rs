//! The inputs of commands that make schemas and tables, which may be read twice.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use avrel::codec::container::MAGIC;
use avrel::schema::{Kind, Limits};
use avrel::tables::arrow::ArrowFile;
use avrel::tables::{Detect, Inference, Input};
use avrel::{Reader, Schema};
use clap::ValueEnum;
use tempfile::NamedTempFile;

use crate::failure::{Failure, Outcome, note};
use crate::files::{self, FileFormat};

pub struct Source {
    pub path: PathBuf,
    format: Option<FileFormat>,
    /// The content of a pipe, which can itself be read only once.
    copy: Option<NamedTempFile>,
    prints_records: bool,
    /// That of the record, for a file that has none.
    record_name: String,
    /// Those between the folder that was named and the file.
    folders: PathBuf,
}

impl Source {
    /// With neither `format` nor a known extension, it is Avro if it starts as that does, and otherwise JSON.
    pub fn new(path: &Path, format: Option<FileFormat>, is_read_twice: bool) -> Outcome<Source> {
        let format = format.or(FileFormat::of(path));
        let is_columnar = matches!(format, Some(FileFormat::Parquet | FileFormat::Arrow));
        let needs_copy =
            if path.is_file() { is_columnar && files::is_gzip(path) } else { is_columnar || is_read_twice };
        let mut copy = needs_copy.then(NamedTempFile::new).transpose()?;
        if let Some(copy) = &mut copy {
            io::copy(&mut files::open(path)?, copy).map_err(|error| Failure::file("read", path, error))?;
        }
        Ok(Source {
            path: path.to_owned(),
            format,
            copy,
            prints_records: false,
            record_name: Inference::name_for(path),
            folders: PathBuf::new(),
        })
    }

    pub fn with_record_name(self, record_name: String) -> Source {
        Source { record_name, ..self }
    }

    pub fn found_in(self, folder: &Path) -> Source {
        let folders = self.path.strip_prefix(folder).ok().and_then(Path::parent).map(Path::to_owned);
        Source { folders: folders.unwrap_or_default(), ..self }
    }

    /// Says whether its records go to standard output, where progress would get in their way.
    pub fn printing(self, prints_records: bool) -> Source {
        Source { prints_records, ..self }
    }

    /// `schema` is that of JSON, if it is known.
    pub fn open(&self, schema: Option<&Schema>, limits: Limits) -> Outcome<Input<'static>> {
        let path = self.copy.as_ref().map_or(self.path.as_path(), NamedTempFile::path);
        let unreadable = |error| Failure::file("read", &self.path, error);
        if let Some(FileFormat::Parquet | FileFormat::Arrow) = self.format {
            let file =
                ArrowFile::open_part(File::open(path).map_err(unreadable)?, &self.record_name, &self.folders);
            return Ok(Input::Arrow(Box::new(self.named(file)?)));
        }
        let (mut rest, mut start) = (files::open_with_progress(path, self.prints_records)?, Vec::new());
        (&mut rest).take(MAGIC.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
        let is_avro = self.format.map_or(start == MAGIC, |format| format == FileFormat::Avro);
        let whole: files::Input = Box::new(io::Cursor::new(start).chain(rest));
        let is_array = |schema: &Schema| matches!(schema.kind(), Kind::Array(_));
        let may_be_array = |schema: &Schema| {
            is_array(schema)
                || (schema.root().named().is_none()
                    && schema.root().children().any(|id| is_array(&schema.at(id))))
        };
        match self.format {
            _ if is_avro => Ok(Input::Avro(Box::new(self.named(Reader::with_limits(whole, limits))?))),
            Some(FileFormat::Csv) => Err(Failure::Usage("CSV can be written, but not read".into())),
            Some(FileFormat::Jsonl) if schema.is_none_or(may_be_array) => Ok(Input::JsonLines(whole)),
            _ => Ok(Input::Json(whole)),
        }
    }

    /// Names this input in an error.
    pub fn named<T>(&self, result: avrel::codec::Result<T>) -> Outcome<T> {
        Ok(result.map_err(|error| error.in_file(files::name(&self.path)))?)
    }

    pub fn add_to(&self, inference: &mut Inference) -> Outcome {
        let input = self.open(None, inference.limits)?;
        self.named(inference.add(input))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Detected {
    Timestamps,
    Dates,
    Uuids,
    Enums,
    All,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Inferring a schema from JSON")]
pub struct InferArgs {
    /// The name of the top-level record [default: that of the first file]
    #[arg(long, value_name = "FULL_NAME")]
    name: Option<String>,
    /// Give these types to strings that all fit them
    #[arg(long, value_enum, value_name = "TYPES", value_delimiter = ',')]
    detect: Vec<Detected>,
    /// Take the object at this path, such as user.scores, for a map; may be repeated
    #[arg(long, value_name = "PATH")]
    map: Vec<String>,
    /// Read only this many messages, rather than all
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    sample: Option<u64>,
}

impl InferArgs {
    pub fn is_tuned(&self) -> bool {
        !self.detect.is_empty() || !self.map.is_empty() || self.sample.is_some()
    }

    pub fn name(&self, first: &Path) -> String {
        self.name.clone().unwrap_or_else(|| Inference::name_for(first))
    }

    pub fn inference(&self, first: &Path, threads: usize, limits: Limits) -> Inference {
        let mut inference = Inference::new(&self.name(first));
        let has = |kind| self.detect.contains(&kind) || self.detect.contains(&Detected::All);
        let [timestamps, dates, uuids, enums] =
            [Detected::Timestamps, Detected::Dates, Detected::Uuids, Detected::Enums].map(has);
        inference.detect = Detect { timestamps, dates, uuids, enums };
        (inference.maps, inference.sample, inference.threads, inference.limits) =
            (self.map.clone(), self.sample, threads, limits);
        inference
    }
}

pub fn warn_of_unknown_types(inference: &Inference) {
    let paths = inference.unknown_types();
    if !paths.is_empty() {
        note(&format!(
            "warning: these held only nulls or nothing, so their type is null: {}",
            avrel::schema::diagnostic::abridge(&paths.join(", "))
        ));
    }
}
