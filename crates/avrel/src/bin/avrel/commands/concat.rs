use std::path::PathBuf;

use avrel::codec::convert::{Conversion, Format};

use super::convert::{check_fits, finish};
use crate::data::{ContainerArgs, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome};
use crate::files::{self, FileFormat, Files, Output};

/// Join container files of one schema into one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel concat parts/ -o all.avro\n  avrel concat v1.avro v2.avro --reader v2.avro -o all.avro"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// The file to write, or - for standard output. It takes the codec and metadata of the first input
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    container: ContainerArgs,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let output = Output::container(&args.output)?;
    let (paths, reader) = (args.files.list_for(&[FileFormat::Avro], Some(&args.output))?, args.reader.get()?);
    let open = |path| files::open_container(path, &args.limits, false);
    let first_path = paths
        .first()
        .ok_or_else(|| Failure::Message("every input is empty, so there is no schema".into()))?;
    let first = open(first_path)?;
    let schema = reader.as_ref().unwrap_or(first.schema()).clone();
    let format =
        Format::container(args.container.header(&schema, Some(first.header()))?).level(args.container.level);
    let mut conversion = Conversion::new(output, format).threads(args.threads.get());
    let mut first = Some(first);
    for path in &paths {
        let input = first.take().map_or_else(|| open(path), Ok)?;
        if reader.is_none() {
            check_fits(input.schema(), &schema, path, first_path)?;
        }
        conversion.add_container(input).map_err(|error| error.in_file(files::name(path)))?;
    }
    finish(conversion, &args.output)
}
