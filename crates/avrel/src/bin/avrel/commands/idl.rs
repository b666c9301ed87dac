use std::path::PathBuf;

use crate::failure::{Outcome, print};
use crate::sources::Include;

/// Print the .avpr or .avsc of one IDL file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel idl orders.avdl -I common > orders.avpr")]
pub struct Args {
    /// An .avdl file, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    include: Include,
}

pub fn run(args: Args) -> Outcome {
    print(&args.include.contents(&args.file, "stdin.avdl")?.to_json_pretty())
}
