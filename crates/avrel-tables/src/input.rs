//! Reads any input in chunks, and works on them with several threads.

use std::io::Read;
use std::sync::{Mutex, PoisonError};

use avrel_codec::Result;
use avrel_codec::container::{Reader, StoredBlock};
use avrel_codec::json::tokens::{Piece, Splitter};
use avrel_schema::{Limits, Schema};
use rayon::prelude::*;

use crate::arrow::ArrowFile;

/// How much input one thread takes at a time.
const CHUNK_BYTES: usize = 512 << 10;
/// How many cells a chunk may give at worst. Absent values take room too, so the three bytes `{}\n` can fill a whole row.
const MOST_CELLS: usize = 10 << 20;
/// How many make a batch that is worth its cost.
const ENOUGH_CELLS: usize = 1 << 20;

/// How many columns the input fills, which decides the size of its chunks.
#[derive(Clone, Copy, Default)]
pub(crate) struct Width {
    pub all: usize,
    /// Those whose rows need not start with a `{`: of items, of entries, and of a message that is no record.
    pub loose: usize,
}

impl Width {
    /// A batch has a cost for each column, so many columns want more rows.
    fn wanted_bytes(self) -> usize {
        (self.all << 11).clamp(CHUNK_BYTES, 4 * CHUNK_BYTES)
    }

    /// As much as cannot give too many cells in these columns.
    fn safe_bytes(self, columns: usize) -> usize {
        (3 * MOST_CELLS / columns.max(1)).clamp(4 << 10, self.wanted_bytes())
    }

    /// Joins pieces of a safe size for as long as they prove to have few rows.
    fn next_piece(self, splitter: &mut Splitter<impl Read>) -> Result<Option<Piece>> {
        let (mut piece, mut more, mut objects) = (Piece::default(), Piece::default(), 0);
        if !splitter.next(&mut piece)? {
            return Ok(None);
        }
        let room = self.safe_bytes(self.loose) - self.safe_bytes(self.all);
        let mut counted = 0;
        while piece.text().len() < room {
            objects += memchr::memchr_iter(b'{', &piece.text()[counted..]).count();
            counted = piece.text().len();
            if objects * self.all > ENOUGH_CELLS || !splitter.next(&mut more)? {
                break;
            }
            piece.append(&more);
        }
        Ok(Some(piece))
    }
}

/// A source of messages.
pub enum Input<'r> {
    /// JSON values: lines, pretty-printed values in a row, or one array.
    Json(Box<dyn Read + Send + 'r>),
    /// The same, where a leading `[` starts the first value rather than a list of them.
    JsonLines(Box<dyn Read + Send + 'r>),
    /// A container file.
    Avro(Box<Reader<Box<dyn Read + Send + 'r>>>),
    /// A Parquet or Arrow file.
    Arrow(Box<ArrowFile>),
}

pub(crate) enum Chunk {
    Json(Piece),
    Avro(Vec<StoredBlock>),
}

type Chunks<'r> = Box<dyn FnMut() -> Result<Option<Chunk>> + Send + 'r>;

impl<'r> Input<'r> {
    /// The schema that its messages were written with. JSON has none.
    pub fn schema(&self) -> Option<&Schema> {
        match self {
            Input::Json(_) | Input::JsonLines(_) => None,
            Input::Avro(reader) => Some(&reader.header().schema),
            Input::Arrow(file) => Some(file.schema()),
        }
    }

    pub(crate) fn chunks(self, width: Width, limits: &Limits) -> Chunks<'r> {
        let (unwraps_array, bytes) = (matches!(self, Input::Json(_)), width.safe_bytes(width.all));
        match self {
            Input::Json(input) | Input::JsonLines(input) => {
                let mut splitter = Splitter::new(input, unwraps_array, limits.max_block_bytes)
                    .piece_bytes(bytes)
                    .whole_lines();
                Box::new(move || Ok(width.next_piece(&mut splitter)?.map(Chunk::Json)))
            }
            Input::Avro(mut reader) => Box::new(move || {
                let (mut blocks, mut size, mut records) = (Vec::new(), 0, 0_u64);
                // Avro is denser than JSON, and a block may be compressed many times over.
                // Many columns are a reason for few records, not for few bytes.
                while size < width.wanted_bytes() / 2
                    && (size < bytes / 2 || records < bytes as u64 / 16)
                    && blocks.len() < 16
                    && let Some(block) = reader.next_stored()?
                {
                    (size, records) = (size + block.size(), records.saturating_add(block.count()));
                    blocks.push(block);
                }
                Ok((!blocks.is_empty()).then_some(Chunk::Avro(blocks)))
            }),
            Input::Arrow(mut file) => {
                let (size, rows) = (width.wanted_bytes() / 2, bytes as u64 / 16);
                Box::new(move || Ok(file.next_block(size, rows)?.map(|block| Chunk::Avro(vec![block]))))
            }
        }
    }
}

/// Threads that are kept from one input to the next.
pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    pub(crate) fn new(threads: usize, limits: &Limits) -> Result<Workers> {
        let builder = rayon::ThreadPoolBuilder::new()
            .num_threads(threads.max(1))
            .stack_size(limits.stack_bytes().max(8 << 20));
        builder.build().map(Workers).map_err(crate::failed)
    }

    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Works on a few chunks at once, while `take` has the results of those before them. Stops at the first failure in input order.
    pub(crate) fn in_rounds<T: Send>(
        &self,
        next: Chunks,
        per_thread: usize,
        work: impl Fn(Chunk) -> Result<T> + Sync,
        mut take: impl FnMut(Vec<T>) -> Result<()> + Send,
    ) -> Result<()> {
        let (size, source) = (per_thread * self.0.current_num_threads(), Mutex::new((Some(next), 0)));
        // Each thread reads its own chunk, which it then has in its cache, while the others work.
        let turn = |_| {
            let (number, chunk) = {
                let (next, count) = &mut *source.lock().unwrap_or_else(PoisonError::into_inner);
                let chunk = next.as_mut()?().transpose();
                next.take_if(|_| !matches!(chunk, Some(Ok(_))));
                *count += 1;
                (*count, chunk?)
            };
            Some((number, chunk.and_then(&work)))
        };
        self.run(|| {
            let mut done = Vec::new();
            loop {
                let round = || {
                    let mut results: Vec<(u64, Result<T>)> =
                        (0..size).into_par_iter().with_max_len(1).filter_map(turn).collect();
                    results.sort_by_key(|it| it.0);
                    results.into_iter().map(|it| it.1)
                };
                let (taken, results) = rayon::join(
                    || if done.is_empty() { Ok(()) } else { take(std::mem::take(&mut done)) },
                    round,
                );
                done = taken.and(results.collect())?;
                if done.is_empty() {
                    return Ok(());
                }
            }
        })
    }
}
