//! The flags that commands on data share.

use std::path::PathBuf;

use avrel::Schema;
use avrel::codec::container::{Codec, Header};
use avrel::codec::json::{Encoding, FromJson};
use avrel::schema::Limits;
use avrel::tables::arrow::Compression;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::failure::{Failure, Outcome};
use crate::sources::Include;

pub const HIGHEST_DEPTH: u32 = 20_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// The largest record or block, such as 1GiB
    #[arg(long, value_name = "SIZE", default_value_t = Limits::DEFAULT.max_block_bytes, value_parser = size)]
    max_block_bytes: usize,
    /// How deeply values may nest
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.max_depth, value_parser = clap::value_parser!(u32).range(..=i64::from(HIGHEST_DEPTH)))]
    max_depth: u32,
    /// How many values of no bytes, such as nulls in an array, a block may hold
    #[arg(long, value_name = "N", default_value_t = Limits::DEFAULT.max_empty_items)]
    max_empty_items: u64,
}

impl LimitArgs {
    pub fn get(&self) -> Limits {
        let LimitArgs { max_block_bytes, max_depth, max_empty_items } = *self;
        Limits { max_block_bytes, max_depth, max_empty_items }
    }
}

pub fn size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit()).unwrap_or(text.len()));
    let power = ["", "KiB", "MiB", "GiB"].iter().position(|it| it.eq_ignore_ascii_case(unit.trim()));
    let bytes =
        power.zip(digits.parse::<u64>().ok()).and_then(|(power, count)| count.checked_mul(1 << (10 * power)));
    let bytes = bytes.filter(|it| (1..=1 << 40).contains(it)).and_then(|it| it.try_into().ok());
    bytes.ok_or("expected a number of bytes, KiB, MiB or GiB, such as 512MiB, up to 1024GiB")
}

#[derive(clap::Args)]
pub struct Threads {
    /// How many threads to use [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
}

impl Threads {
    pub fn get(&self) -> usize {
        self.threads.map_or_else(
            || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)),
            usize::from,
        )
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Json {
    /// Bare unions, dates as text, decimals as numbers, bytes as base64
    Plain,
    /// The specification's JSON encoding
    Avro,
}

#[derive(clap::Args)]
pub struct JsonArgs {
    /// Which JSON stands for Avro data
    #[arg(long, value_enum, default_value = "plain")]
    json: Json,
}

impl JsonArgs {
    pub fn get(&self) -> Encoding {
        match self.json {
            Json::Plain => Encoding::Plain,
            Json::Avro => Encoding::Avro,
        }
    }
}

#[derive(clap::Args)]
pub struct JsonInput {
    #[command(flatten)]
    pub encoding: JsonArgs,
    /// Leave out JSON members that the schema lacks, rather than fail
    #[arg(long)]
    pub drop_unknown: bool,
}

impl JsonInput {
    pub fn reader(&self, schema: &Schema, limits: &LimitArgs) -> FromJson {
        FromJson::new(schema, self.encoding.get()).drop_unknown(self.drop_unknown).with_limits(limits.get())
    }
}

#[derive(clap::Args)]
pub struct ReaderArgs {
    /// Read the data with this schema, rather than the one that wrote it
    #[arg(long, value_name = "FILE")]
    reader: Option<PathBuf>,
    #[command(flatten)]
    pub include: Include,
}

impl ReaderArgs {
    pub fn is_given(&self) -> bool {
        self.reader.is_some()
    }

    pub fn get(&self) -> Outcome<Option<Schema>> {
        self.include.optional(&self.reader)
    }
}

#[derive(clap::Args)]
pub struct ContainerArgs {
    /// How to compress the output [default: as an Avro input is, or else null]
    #[arg(long, value_parser = PossibleValuesParser::new(Codec::ALL.map(Codec::name)).try_map(|name| name.parse::<Codec>()))]
    codec: Option<Codec>,
    /// The compression level: 1 to 9, or to 22 for zstandard
    #[arg(long, value_name = "N")]
    pub level: Option<u32>,
    /// An entry for the metadata of an Avro output; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    meta: Vec<String>,
}

impl ContainerArgs {
    /// For an output that takes none of these flags.
    pub fn check_unused(&self) -> Outcome {
        if self.codec.is_some() || self.level.is_some() || !self.meta.is_empty() {
            return Err(Failure::Usage("--codec, --level and --meta are for Avro output".into()));
        }
        Ok(())
    }

    pub fn parquet_compression(&self) -> Outcome<Compression> {
        match self.codec {
            _ if self.level.is_some() || !self.meta.is_empty() => {
                Err(Failure::Usage("--level and --meta are for Avro output".into()))
            }
            None | Some(Codec::Snappy) => Ok(Compression::SNAPPY),
            Some(Codec::Null) => Ok(Compression::UNCOMPRESSED),
            Some(Codec::Deflate) => Ok(Compression::GZIP(Default::default())),
            Some(Codec::Zstandard) => Ok(Compression::ZSTD(Default::default())),
            Some(other) => Err(Failure::Usage(format!("Parquet has no codec {other}"))),
        }
    }

    /// The header of a new file. It takes over the codec and the user's metadata of its input.
    pub fn header(&self, schema: &Schema, input: Option<&Header>) -> Outcome<Header> {
        let mut header =
            Header::new(schema).with_codec(self.codec.or(input.map(|input| input.codec)).unwrap_or_default());
        header.metadata.extend(
            input
                .iter()
                .flat_map(|input| &input.metadata)
                .filter(|(key, _)| !key.starts_with("avro."))
                .cloned(),
        );
        for entry in &self.meta {
            let (key, value) =
                entry.split_once('=').ok_or_else(|| Failure::Usage("--meta takes KEY=VALUE".into()))?;
            header = header.with_metadata(key, value).map_err(|error| Failure::Usage(error.to_string()))?;
        }
        match (self.level, header.codec.levels()) {
            (Some(_), None) => Err(Failure::Usage(format!("the codec {} has no levels", header.codec))),
            (Some(level), Some(levels)) if !levels.contains(&level) => Err(Failure::Usage(format!(
                "the levels of {} are {} to {}",
                header.codec,
                levels.start(),
                levels.end()
            ))),
            _ => Ok(header),
        }
    }
}
