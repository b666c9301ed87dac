//! Converts between Avro and Arrow or Parquet with nested types kept, and to CSV.
//!
//! ```
//! use avrel_tables::{Input, arrow::Export};
//!
//! let schema = r#"{"type": "array", "items": "long"}"#.parse()?;
//! let mut rows = 0;
//! Export::new(&schema).batches(Input::JsonLines(Box::new(&b"[1, 2] []"[..])), |batch| Ok(rows += batch.num_rows()))?;
//! assert_eq!(rows, 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod derive;
mod encode;
mod file;
mod int96;
mod nested;

use std::io::Write;

use arrow_array::RecordBatch;
use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::json::{Encoding, FromJson};
use avrel_codec::{DatumReader, Result};
use avrel_schema::{Limits, Schema};
pub(crate) use derive::duration_unit;
pub use file::ArrowFile;
use nested::Nested;
pub use parquet::basic::Compression;

use crate::input::{Chunk, Input, Workers};
use crate::target::csv::CsvWriter;
use crate::target::parquet::{BUFFER_BYTES, ParquetWriter};
use crate::{Layout, LayoutOptions, Load, Mapping, Options, Target, failed};

/// The key of the metadata that holds the Avro schema, from which unions, enums and names are restored.
const SCHEMA_KEY: &str = "avrel.schema";

/// One conversion. Each method returns the number of records.
pub struct Export {
    /// The schema of JSON input, and the one that other input is read with.
    pub schema: Schema,
    /// Which JSON the input is in.
    pub encoding: Encoding,
    /// Whether JSON members that the schema lacks are left out.
    pub drops_unknown: bool,
    /// How many threads work at once.
    pub threads: usize,
    /// The limits on the input.
    pub limits: Limits,
}

impl Export {
    /// With one thread, for plain JSON.
    pub fn new(schema: &Schema) -> Export {
        Export {
            schema: schema.clone(),
            encoding: Encoding::Plain,
            drops_unknown: false,
            threads: 1,
            limits: Limits::DEFAULT,
        }
    }

    /// Hands over Arrow batches, in order.
    pub fn batches(
        &self,
        input: Input,
        mut take: impl FnMut(RecordBatch) -> Result<()> + Send,
    ) -> Result<u64> {
        self.run(&Nested::new(&self.schema)?, &self.workers()?, input, |round| {
            round.into_iter().try_for_each(&mut take)
        })
    }

    /// Writes a Parquet file.
    pub fn to_parquet(&self, input: Input, out: impl Write + Send, compression: Compression) -> Result<u64> {
        let (nested, workers) = (Nested::new(&self.schema)?, self.workers()?);
        let mut file = ParquetWriter::new(out, nested.schema.clone(), compression);
        let count = self.run(&nested, &workers, input, |round| {
            file.write(&round)?;
            if file.buffered_bytes() > BUFFER_BYTES { file.end_group() } else { Ok(()) }
        })?;
        workers.run(|| file.finish())?.flush()?;
        Ok(count)
    }

    /// Writes an Arrow IPC file.
    pub fn to_arrow(&self, input: Input, out: impl Write + Send) -> Result<u64> {
        let nested = Nested::new(&self.schema)?;
        let mut file =
            arrow_ipc::writer::FileWriter::try_new_buffered(out, &nested.schema).map_err(failed)?;
        let count = self.run(&nested, &self.workers()?, input, |round| {
            round.iter().try_for_each(|batch| file.write(batch).map_err(failed))
        })?;
        file.finish().map(|()| count).map_err(failed)
    }

    /// Writes CSV, with a column for each scalar and JSON for arrays and maps. Also returns how many cells were guarded.
    pub fn to_csv(&self, input: Input, out: impl Write + Send, guards: bool) -> Result<(u64, u64)> {
        let mapping = Mapping::of_named(vec![("data".into(), self.schema.clone())]);
        let layout = Layout::new(&mapping, &LayoutOptions { is_one_table: true, ..Default::default() })
            .map_err(|report| failed(report.to_line()))?;
        let mut file = CsvWriter::new(out, &layout.tables()[0], guards)?;
        // A schema that is given for Avro input is a reader's, which may leave fields out.
        let drops_unknown = self.drops_unknown || input.schema().is_some();
        let options = Options {
            encoding: self.encoding,
            drops_unknown,
            threads: self.threads,
            limits: self.limits,
            ..Options::default()
        };
        let mut target = Target::batches(|_, batch| file.write(std::slice::from_ref(batch)));
        let mut load = Load::begin(&mut target, &layout, &options)?;
        load.add(input, |_| Ok(()))?;
        let count = load.commit()?.messages;
        drop(target);
        let guarded = file.guarded;
        file.into_inner().flush()?;
        Ok((count, guarded))
    }

    fn workers(&self) -> Result<Workers> {
        Workers::new(self.threads, &self.limits)
    }

    fn run(
        &self,
        nested: &Nested,
        workers: &Workers,
        input: Input,
        mut take: impl FnMut(Vec<RecordBatch>) -> Result<()> + Send,
    ) -> Result<u64> {
        let datums = DatumReader::resolving(input.schema().unwrap_or(&self.schema), &self.schema)
            .with_limits(self.limits);
        let json = FromJson::new(&self.schema, self.encoding)
            .drop_unknown(self.drops_unknown)
            .with_limits(self.limits);
        let work = |chunk| {
            let (mut rows, mut datum) = (nested.rows(), Encoder::new(Vec::new(), &self.limits));
            match chunk {
                Chunk::Json(piece) => piece.for_each(|input| {
                    datum.clear();
                    json.read(input, &mut datum)?;
                    rows.add(&mut Decoder::new(datum.as_bytes(), &self.limits))
                }),
                Chunk::Avro(blocks) => blocks.iter().try_for_each(|block| {
                    block.for_each(&datums, |input, _| {
                        input.scoped(|input| {
                            if datums.plan().is_identity() {
                                return rows.add(input);
                            }
                            datum.clear();
                            datums.rewrite(input, &mut datum)?;
                            rows.add(&mut Decoder::new(datum.as_bytes(), &self.limits))
                        })
                    })
                }),
            }?;
            rows.finish()
        };
        let mut count = 0;
        workers.in_rounds(input.chunks(nested.width, &self.limits), 4, work, |mut round| {
            round.retain(|batch| batch.num_rows() > 0);
            count += round.iter().map(|batch| batch.num_rows() as u64).sum::<u64>();
            if round.is_empty() { Ok(()) } else { take(round) }
        })?;
        Ok(count)
    }
}
