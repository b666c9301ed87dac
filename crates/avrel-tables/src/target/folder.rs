//! A folder with one Parquet or CSV file for each table. A load writes each of its files anew, with the earlier rows.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Seek};
use std::path::{Path, PathBuf};

use arrow_array::{BooleanArray, RecordBatch, new_null_array};
use avrel_codec::{Error, ErrorKind, Lock, Result};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::basic::Compression;
use rayon::prelude::*;

use super::csv::{self, CsvWriter};
use super::parquet::{BUFFER_BYTES, ParquetWriter};
use super::{Plan, Round, State, Store};
use crate::flatten::ledger::{Entry, Ledger, Replaced};
use crate::{Mode, Scalar, Table, failed};

const STATE_FILE: &str = ".avrel-tables.json";
/// Holds the files of a load that is committed, while they are moved into place.
const COMMITTED: &str = ".avrel-committed";
const STAGING: &str = ".avrel-staging-";
const FORMAT_NOTE: &str = "file format";

/// What the files of a folder are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// With Snappy compression.
    Parquet,
    /// With text that no spreadsheet would run.
    Csv,
    /// With text as it is, for a loader.
    RawCsv,
}

pub(super) struct Folder {
    path: PathBuf,
    format: FileFormat,
    /// The folder itself, if it was there when the load began.
    lock: Option<File>,
    /// Other loads wait for the one that makes the folder.
    creation: Option<Lock>,
    load: Option<Load>,
}

struct Load {
    plan: Plan,
    /// For each table that is written anew. The files have no names, so a load that is killed leaves nothing.
    files: Vec<Option<TableFile>>,
    /// The keys of this load, if they may replace earlier rows.
    ledger: Option<Ledger>,
}

enum TableFile {
    Parquet(Box<ParquetWriter<File>>),
    Csv(CsvWriter<BufWriter<File>>),
}

impl Folder {
    pub(super) fn new(path: PathBuf, format: FileFormat) -> Folder {
        Folder { path: Path::new(".").join(path), format, lock: None, creation: None, load: None }
    }

    /// Where a load's files wait for its commit.
    fn work_folder(&self) -> &Path {
        self.path.parent().filter(|_| self.lock.is_none()).unwrap_or(&self.path)
    }

    fn refusal(&self, why: String) -> Error {
        Error::new(
            ErrorKind::Incompatible,
            format!(
                "{} {why}, so nothing was written",
                self.path.strip_prefix(".").unwrap_or(&self.path).display()
            ),
        )
    }

    /// Finishes a commit, also one that was cut short.
    fn move_committed(&self) -> io::Result<()> {
        let committed = self.path.join(COMMITTED);
        for entry in fs::read_dir(&committed)?.collect::<io::Result<Vec<_>>>()? {
            fs::rename(entry.path(), self.path.join(entry.file_name()))?;
        }
        fs::remove_dir(committed)
    }

    /// Hands over the rows that a table has, each time with the number of the first.
    fn earlier_rows(&self, stored: &Table, mut each: impl FnMut(u64, Earlier) -> Result<()>) -> Result<()> {
        let (path, mut row) = (self.path.join(file_name(stored, self.format)), 0);
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(self.refusal(format!(
                    "has lost {}, which earlier loads wrote",
                    file_name(stored, self.format)
                )));
            }
            file => file?,
        };
        let changed = || failed("its columns are not those that the last load left");
        let read = || {
            if self.format != FileFormat::Parquet {
                let header = stored.columns.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(",");
                return csv::rows(BufReader::new(file), |line| {
                    row += 1;
                    if row > 1 {
                        each(row - 2, Earlier::Line(line))
                    } else {
                        (line == header.as_bytes()).then_some(()).ok_or_else(changed)
                    }
                });
            }
            let reader = ParquetRecordBatchReaderBuilder::try_new(file).map_err(failed)?;
            if !reader
                .schema()
                .fields()
                .iter()
                .map(|it| (it.name(), it.data_type().clone()))
                .eq(stored.columns.iter().map(|it| (&it.name, it.scalar.data_type())))
            {
                return Err(changed());
            }
            reader.with_batch_size(4_096).build().map_err(failed)?.try_for_each(|batch| {
                let batch = batch.map_err(failed)?;
                row += batch.num_rows() as u64;
                each(row - batch.num_rows() as u64, Earlier::Batch(batch))
            })
        };
        read().map_err(|error| error.in_file(path.display()))
    }

    fn find_replaced(&self, load: &mut Load) -> Result<Replaced> {
        let (Some(mut ledger), plan) = (load.ledger.take(), &load.plan) else {
            return Ok(Replaced::default());
        };
        for (table, stored) in plan.stored.iter().enumerate().filter(|(at, _)| load.files[*at].is_some()) {
            let top = stored.top(&plan.stored);
            let key: Vec<usize> =
                stored.key().take(plan.stored[top].key().count()).map(|(at, _)| at).collect();
            self.earlier_rows(stored, |row, rows| match (Entry { top, table, row, claims: false }, rows) {
                (entry, Earlier::Batch(batch)) => ledger.add_batch(entry, &plan.stored, &batch),
                (entry, Earlier::Line(line)) => ledger.add(entry, key.len(), |part, out| {
                    csv::cell(line, key[part], self.format == FileFormat::Csv, out)
                }),
            })?;
        }
        ledger.settle()
    }

    fn copy_earlier(&self, load: &mut Load, replaced: &Replaced) -> Result<()> {
        for (at, stored) in load.plan.stored.iter().enumerate() {
            let (Some(file), schema) = (&mut load.files[at], load.plan.tables[at].arrow_schema()) else {
                continue;
            };
            self.earlier_rows(stored, |first, rows| match (&mut *file, rows) {
                (TableFile::Csv(file), Earlier::Line(line)) if !replaced.has(at, first) => {
                    file.copy(line, stored.columns.len())
                }
                (TableFile::Parquet(file), Earlier::Batch(batch)) => {
                    let known = |at: usize| {
                        batch.columns().get(at).filter(|_| stored.columns[at].scalar != Scalar::Null).cloned()
                    };
                    let columns = schema.fields().iter().enumerate().map(|(at, it)| {
                        known(at).unwrap_or_else(|| new_null_array(it.data_type(), batch.num_rows()))
                    });
                    let whole = RecordBatch::try_new(schema.clone(), columns.collect()).map_err(failed)?;
                    let stands: BooleanArray =
                        (0..batch.num_rows() as u64).map(|row| !replaced.has(at, first + row)).collect();
                    file.write(&[
                        arrow_select::filter::filter_record_batch(&whole, &stands).map_err(failed)?
                    ])?;
                    if file.buffered_bytes() > BUFFER_BYTES { file.end_group() } else { Ok(()) }
                }
                _ => Ok(()),
            })?;
            if let TableFile::Parquet(file) = file
                && file.buffered_bytes() > BUFFER_BYTES / 8
            {
                file.end_group()?;
            }
        }
        Ok(())
    }

    /// One rename commits the load.
    fn publish(&self, files: Vec<(String, File)>, state: &State) -> io::Result<()> {
        let is_new = self.lock.is_none();
        let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(self.work_folder())?;
        let staged = staging.path().join("tables");
        fs::create_dir(&staged)?;
        for (name, mut file) in files {
            let mut named = File::create(staged.join(name))?;
            file.rewind().and_then(|()| io::copy(&mut file, &mut named))?;
            // Otherwise a power cut could keep the rename, and lose the earlier rows.
            if !is_new {
                named.sync_all()?;
            }
        }
        fs::write(staged.join(STATE_FILE), state.to_json())?;
        if is_new {
            fs::rename(staged, &self.path)
        } else {
            fs::rename(staged, self.path.join(COMMITTED)).and_then(|()| self.move_committed())
        }
    }
}

fn file_name(table: &Table, format: FileFormat) -> String {
    format!("{}.{}", table.name, if format == FileFormat::Parquet { "parquet" } else { "csv" })
}

enum Earlier<'a> {
    Batch(RecordBatch),
    Line(&'a [u8]),
}

impl Store for Folder {
    fn begin(&mut self) -> Result<State> {
        if !self.path.exists() {
            let creation = fs::create_dir_all(self.work_folder()).and_then(|()| Lock::take(&self.path));
            let creation = creation.map_err(|error| Error::from(error).in_file(self.path.display()))?;
            if !self.path.exists() {
                self.creation = Some(creation);
                return State::parse(None);
            }
        }
        if !self.path.is_dir() {
            return Err(self.refusal("is not a folder".into()));
        }
        self.lock.insert(File::open(&self.path)?).lock()?;
        if self.path.join(COMMITTED).exists() {
            self.move_committed()?;
        }
        let path = self.path.join(STATE_FILE);
        let state = State::parse(path.exists().then(|| fs::read_to_string(path)).transpose()?.as_deref())?;
        match state.notes.get(FORMAT_NOTE) {
            Some(format) if *format != format!("{:?}", self.format) => {
                Err(self.refusal(format!("holds tables in another format, {format}")))
            }
            _ => Ok(state),
        }
    }

    fn prepare(&mut self, plan: Plan) -> Result<i64> {
        let is_merge = plan.mode == Mode::Merge;
        let mut files = Vec::new();
        for (at, table) in plan.tables.iter().enumerate() {
            if at >= plan.stored.len() && self.path.join(file_name(table, self.format)).exists() {
                return Err(self.refusal(format!(
                    "has a file {} that avrel did not write",
                    file_name(table, self.format)
                )));
            }
            // A replaced row loses its children in every table, also those that this load does not fill.
            let is_written =
                plan.used.contains(&at) || (is_merge && plan.used.contains(&table.top(&plan.tables)));
            let file = is_written.then(|| tempfile::tempfile_in(self.work_folder())).transpose()?;
            files.push(match (file, self.format) {
                (Some(file), FileFormat::Parquet) => Some(TableFile::Parquet(Box::new(ParquetWriter::new(
                    file,
                    table.arrow_schema(),
                    Compression::SNAPPY,
                )))),
                (Some(file), format) => Some(TableFile::Csv(CsvWriter::new(
                    BufWriter::new(file),
                    table,
                    format == FileFormat::Csv,
                )?)),
                (None, _) => None,
            });
        }
        let mut load = Load { ledger: (is_merge && !plan.stored.is_empty()).then(Ledger::new), plan, files };
        if !is_merge {
            self.copy_earlier(&mut load, &Replaced::default())?;
        }
        self.load = Some(load);
        Ok(0)
    }

    fn write(&mut self, round: &Round) -> Result<()> {
        let Some(Load { plan, files, ledger }) = &mut self.load else { return Ok(()) };
        for (top, batches) in round.iter().filter(|(at, _)| plan.tables[*at].holder.is_none()) {
            // The load has each key once, so no claim loses and its row does not matter.
            let claim = Entry { top: *top, table: *top, row: 0, claims: true };
            ledger.iter_mut().try_for_each(|ledger| {
                batches.iter().try_for_each(|batch| ledger.add_batch(claim, &plan.tables, batch))
            })?;
        }
        files
            .par_iter_mut()
            .with_max_len(1)
            .enumerate()
            .try_for_each(|(at, file)| match (file, round.iter().find(|it| it.0 == at)) {
                (Some(TableFile::Parquet(file)), Some((_, batches))) => file.write(batches),
                (Some(TableFile::Csv(file)), Some((_, batches))) => file.write(batches),
                _ => Ok(()),
            })
            .map_err(Error::of_target)?;
        let mut open: Vec<_> = files
            .iter_mut()
            .filter_map(|it| if let Some(TableFile::Parquet(file)) = it { Some(file) } else { None })
            .collect();
        if open.iter().map(|file| file.buffered_bytes()).sum::<usize>() > BUFFER_BYTES {
            open.iter_mut()
                .max_by_key(|file| file.buffered_bytes())
                .map_or(Ok(()), |largest| largest.end_group())?;
        }
        Ok(())
    }

    fn delete(&mut self, top: usize, keys: &RecordBatch) -> Result<()> {
        let Some(Load { plan, ledger: Some(ledger), .. }) = &mut self.load else { return Ok(()) };
        ledger.add_deletions(top, &plan.tables, keys)
    }

    fn commit(&mut self, state: &State) -> Result<u64> {
        let Some(mut load) = self.load.take() else { return Ok(0) };
        if load.ledger.is_some() {
            let replaced = self.find_replaced(&mut load)?;
            self.copy_earlier(&mut load, &replaced)?;
        }
        let guarded = load
            .files
            .iter()
            .map(|it| if let Some(TableFile::Csv(file)) = it { file.guarded } else { 0 })
            .sum();
        let format = self.format;
        let finish = |(file, table): (Option<TableFile>, &Table)| {
            let file = match file? {
                TableFile::Parquet(file) => file.finish(),
                TableFile::Csv(file) => {
                    file.into_inner().into_inner().map_err(|error| error.into_error().into())
                }
            };
            Some(file.map(|file| (file_name(table, format), file)))
        };
        let files = load
            .files
            .into_par_iter()
            .zip(&load.plan.tables)
            .with_max_len(1)
            .filter_map(finish)
            .collect::<Result<_>>()?;
        let mut state = state.clone();
        state.notes.insert(FORMAT_NOTE.into(), format!("{:?}", self.format));
        self.publish(files, &state).map_err(|error| Error::from(error).in_file(self.path.display()))?;
        Ok(guarded)
    }

    fn roll_back(&mut self) {
        (self.load, self.lock, self.creation) = (None, None, None);
    }
}
