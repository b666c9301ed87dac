use avrel::codec::convert::{Conversion, Format};

use crate::data::{LimitArgs, Threads};
use crate::failure::{Outcome, print};
use crate::files::{self, Files};

/// Print how many records container files hold in all
#[derive(clap::Args)]
#[command(after_help = "Example:\n  avrel count exports/")]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Believe what each block declares, without decompressing and checking its records
    #[arg(long)]
    quick: bool,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let (mut conversion, mut total) =
        (Conversion::new(std::io::sink(), Format::nothing()).threads(args.threads.get()), 0_u128);
    for path in args.files.list()? {
        let reader = files::open_container(&path, &args.limits, false)?;
        let count = if args.quick {
            reader.layout().map(|layout| layout.records)
        } else {
            conversion.add_container(reader)
        };
        total += u128::from(count.map_err(|error| error.in_file(files::name(&path)))?);
    }
    print(&format!("{total}\n"))
}
