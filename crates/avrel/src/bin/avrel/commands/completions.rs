use clap::CommandFactory;

use crate::failure::{Outcome, print};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(avrel completions bash)")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "avrel", &mut script);
    print(&String::from_utf8_lossy(&script))
}
