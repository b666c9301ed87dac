use std::path::PathBuf;

use crate::data::{LimitArgs, Threads};
use crate::failure::{Outcome, print};
use crate::files::{self, FileFormat};
use crate::inputs::{InferArgs, Source, warn_of_unknown_types};
use crate::sources::Include;
use crate::topics::TopicInput;

/// Print a schema that holds every JSON value of the input without loss
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel infer events.jsonl --detect all > event.avsc\n  avrel infer today.jsonl --widen event.avsc"
)]
pub struct Args {
    /// JSON files, folders of them, or - for standard input
    #[arg(value_name = "FILE", required_unless_present = "topic")]
    paths: Vec<PathBuf>,
    /// The input's format [default: by extension, or json]
    #[arg(long, value_name = "FORMAT", value_parser = FileFormat::among(&["jsonl", "json"]))]
    from: Option<FileFormat>,
    /// Change this schema just enough to hold the input too, so that it still reads its old data
    #[arg(long, value_name = "FILE")]
    widen: Option<PathBuf>,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    infer: InferArgs,
    #[command(flatten)]
    topic: TopicInput,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let earlier = args.include.optional(&args.widen)?;
    let mut inference =
        args.infer.inference(&args.topic.name_or(&args.paths), args.threads.get(), args.limits.get());
    inference.widens = earlier.is_some();
    match &args.topic.survey(&mut inference, args.from.is_some_and(|it| it != FileFormat::Avro))?[..] {
        [] => {}
        [only] => return print(&only.to_json_pretty()),
        several => return print(&avrel::schema::types_to_json(several)),
    }
    for path in files::expand(&args.paths, &[FileFormat::Json, FileFormat::Jsonl])? {
        Source::new(&path, args.from, false)?.add_to(&mut inference)?;
    }
    let schema = inference.schema(earlier.as_ref())?;
    if earlier.is_none() {
        warn_of_unknown_types(&inference);
    }
    print(&schema.to_json_pretty())
}
