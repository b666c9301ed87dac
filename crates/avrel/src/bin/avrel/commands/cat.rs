use avrel::codec::convert::{Conversion, Format};

use crate::data::{JsonArgs, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome};
use crate::files::{self, Files, Output};

/// Print the records of container files as JSON lines
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel cat orders.avro --limit 3 --pretty\n  avrel cat exports/ --fields order_id,lines.sku"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonArgs,
    /// Print only these fields; a.b is a field of a field
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    fields: Vec<String>,
    /// Leave out this many records first
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip: u64,
    /// Stop after this many records
    #[arg(long, short = 'n', alias = "count", value_name = "N")]
    limit: Option<u64>,
    /// Indent each record
    #[arg(long)]
    pretty: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let schema = args.reader.get()?;
    let mut conversion = Conversion::new(
        Output::create("-".as_ref())?,
        Format::json_lines(args.json.get()).pretty(args.pretty),
    )
    .threads(args.threads.get())
    .skip(args.skip)
    .limit(args.limit.unwrap_or(u64::MAX));
    for path in args.files.list()? {
        let mut reader = files::open_container(&path, &args.limits, true)?;
        if let Some(schema) = &schema {
            reader = reader.read_as(schema);
        }
        if !args.fields.is_empty() {
            let narrowed = reader.schema().project(&args.fields).map_err(|report| {
                Failure::Message(format!("{}: {}", files::name(&path), report.to_line()))
            })?;
            reader = reader.read_as(&narrowed);
        }
        conversion.add_container(reader).map_err(|error| error.in_file(files::name(&path)))?;
        if conversion.is_full() {
            break;
        }
    }
    conversion.finish()?;
    Ok(())
}
