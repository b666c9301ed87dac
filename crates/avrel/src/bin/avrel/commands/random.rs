use std::path::PathBuf;

use avrel::codec::Random;
use avrel::codec::convert::Conversion;

use super::convert::{finish, new_format};
use crate::data::{ContainerArgs, JsonArgs, Threads};
use crate::failure::Outcome;
use crate::files::{FileFormat, Output};
use crate::sources::Include;

/// Make random records that are valid for a schema
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel random --schema order.avsc --count 3\n  avrel random --schema order.avsc --count 100000 --seed 7 orders.avro"
)]
pub struct Args {
    /// An .avro, .jsonl or .json file, or - for standard output
    #[arg(default_value = "-")]
    output: PathBuf,
    /// The schema of the records
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    #[command(flatten)]
    include: Include,
    /// How many records
    #[arg(long, short = 'n', alias = "limit", value_name = "N", default_value_t = 10)]
    count: u64,
    /// The same seed gives the same records
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The output's format [default: by extension; for -, jsonl]
    #[arg(long, value_name = "FORMAT", value_parser = FileFormat::among(&["avro", "jsonl", "json"]))]
    to: Option<FileFormat>,
    #[command(flatten)]
    container: ContainerArgs,
    #[command(flatten)]
    json: JsonArgs,
    #[command(flatten)]
    threads: Threads,
}

pub fn run(args: Args) -> Outcome {
    let to = FileFormat::choose(args.to, &args.output, FileFormat::Jsonl, "--to")?;
    let schema = args.include.schema(&args.schema)?;
    let (mut random, mut numbers) = (Random::new(&schema, args.seed)?, 0..args.count);
    let format = new_format(to, &schema, None, &args.container, args.json.get())?;
    let mut conversion = Conversion::new(Output::create(&args.output)?, format).threads(args.threads.get());
    conversion
        .add_datums(&schema, |out| numbers.next().map_or(Ok(false), |_| random.write(out).map(|()| true)))?;
    finish(conversion, &args.output)
}
