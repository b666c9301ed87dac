use std::io;
use std::path::PathBuf;

use avrel::compiler::format_text;

use crate::failure::{Failure, Outcome, note, print};
use crate::files::replace_all;
use crate::findings::{counted, show_text};
use crate::sources::ProjectArgs;

/// Lay sources out in one style, keeping their comments
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel fmt schemas\n  avrel fmt --check\n  avrel fmt --stdin order.avdl < order.avdl"
)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// Change nothing, but list the files that would change and fail if there are any
    #[arg(long)]
    check: bool,
    /// Format standard input as a file of this name, to standard output
    #[arg(long, value_name = "NAME", conflicts_with_all = ["check", "paths"])]
    stdin: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    if let Some(name) = &args.stdin {
        return print(&format_text(name, &io::read_to_string(io::stdin())?)?);
    }
    let (rewrites, mistakes) = args.project.select()?.compiler.format();
    show_text(&mistakes);
    if args.check {
        let listed = print(&rewrites.iter().map(|it| format!("{}\n", it.path.display())).collect::<String>());
        note(&format!("{} to format", counted(rewrites.len(), "file")));
        return if mistakes.has_errors() || !rewrites.is_empty() { Err(Failure::Findings) } else { listed };
    }
    replace_all(&rewrites)?;
    note(&format!("Formatted {}", counted(rewrites.len(), "file")));
    if mistakes.has_errors() { Err(Failure::Findings) } else { Ok(()) }
}
