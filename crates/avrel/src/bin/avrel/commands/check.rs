use avrel::schema::Severity;

use crate::failure::{Outcome, note};
use crate::findings::{Format, counted};
use crate::sources::ProjectArgs;

/// Report every mistake in the schemas, without writing anything
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  avrel check schemas\n  avrel check --format github")]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,
    /// How to show errors and warnings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args) -> Outcome {
    let project = match args.project.select().and_then(|selection| selection.compiler.compile()) {
        Ok(project) => project,
        Err(report) => return args.format.show(&report),
    };
    args.format.show(project.warnings())?;
    let warnings = counted(project.warnings().count(Severity::Warning), "warning");
    note(&format!("Checked {}: no errors, {warnings}", counted(project.inputs().len(), "file")));
    Ok(())
}
