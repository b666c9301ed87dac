use std::path::PathBuf;

use avrel::compiler::OutputFolder;

use crate::failure::{Failure, Outcome, note};
use crate::findings::{Format, counted};
use crate::sources::ProjectArgs;

/// Compile schemas into one self-contained .avsc for each type and an .avpr for each protocol
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  avrel build schemas -o build\n  avrel build orders -I common -o build")]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// The folder to write to [default: `output` in avrel.toml]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Replace files in the output folder that avrel did not write
    #[arg(long)]
    force: bool,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let mut selection = match args.project.select() {
        Ok(selection) => selection,
        Err(report) => return args.format.show(&report),
    };
    // Building a part of a project into its output folder would remove the rest as stale.
    let configured = selection
        .config
        .as_ref()
        .filter(|_| selection.is_whole_project)
        .and_then(|config| config.output.clone());
    let Some(output) = args.output.or(configured) else {
        return Err(Failure::Usage("name the output folder with -o DIR".into()));
    };
    let folder = OutputFolder::new(&output).overwrite(args.force);
    selection.compiler = selection.compiler.exclude(&output);
    let built = selection.compile_to_ship().and_then(|project| Ok((project.build(&folder)?, project)));
    let (written, project) = match built {
        Ok(built) => built,
        Err(report) => return args.format.show(&report),
    };
    let changes = args.format.show_written(&project, &written)?;
    note(&format!(
        "Built {} and {} in {} ({changes})",
        counted(project.schemas().len(), "schema"),
        counted(project.protocols().len(), "protocol"),
        output.display(),
    ));
    Ok(())
}
