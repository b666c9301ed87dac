use std::fs::{self, File};
use std::path::PathBuf;

use avrel::codec::container;

use crate::data::LimitArgs;
use crate::failure::{Failure, Outcome, note};
use crate::files::Output;
use crate::findings::counted;

/// Save every intact block of a damaged container file to a new file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel repair broken.avro saved.avro")]
pub struct Args {
    /// The damaged file, which is not changed
    input: PathBuf,
    /// The file to write, or - for standard output
    output: PathBuf,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let damaged = File::open(&args.input).map_err(|error| Failure::file("read", &args.input, error))?;
    if fs::canonicalize(&args.output)
        .is_ok_and(|output| fs::canonicalize(&args.input).is_ok_and(|input| input == output))
    {
        return Err(Failure::Usage(
            "write to another file, so that what cannot be saved is not lost for good".into(),
        ));
    }
    let mut output = Output::container(&args.output)?;
    let repaired = container::repair(damaged, &mut output, args.limits.get())
        .map_err(|error| error.in_file(args.input.display()))?;
    output.commit()?;
    for loss in &repaired.losses {
        let records =
            loss.records.map_or("an unknown number of records".into(), |count| counted(count, "record"));
        note(&format!(
            "Lost bytes {} to {}, with {records}: {}",
            loss.bytes.start, loss.bytes.end, loss.reason
        ));
    }
    let (records, blocks) = (counted(repaired.records, "record"), counted(repaired.blocks, "block"));
    note(&format!(
        "Saved {records} in {blocks}{}",
        if repaired.losses.is_empty() { "; nothing was lost" } else { "" }
    ));
    Ok(())
}
