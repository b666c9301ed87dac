//! Shows diagnostics in the format that was asked for.

use std::io::Write;

use avrel::compiler::Written;
use avrel::schema::Severity;
use avrel::{Project, Report};
use clap::ValueEnum;

use crate::failure::{Failure, Outcome, note, print};

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    /// For people
    #[default]
    Text,
    /// JSON on standard output
    Json,
    /// Annotations for GitHub Actions on standard output
    Github,
}

impl Format {
    /// Shows the warnings of a run that wrote a folder, and returns what it changed there.
    pub fn show_written(self, project: &Project, written: &Written) -> Outcome<String> {
        let warnings = [project.warnings().diagnostics(), written.warnings.diagnostics()].concat();
        self.show(&Report::new(project.warnings().sources().clone(), warnings))?;
        Ok(format!(
            "{} written, {} unchanged, {} removed",
            written.changed, written.unchanged, written.removed
        ))
    }

    /// Fails if the report holds an error.
    pub fn show(self, report: &Report) -> Outcome {
        let shown = match self {
            Format::Text => {
                show_text(report);
                Ok(())
            }
            Format::Json => print(&report.to_json()),
            Format::Github => print(&report.to_github()),
        };
        if report.has_errors() { Err(Failure::Findings) } else { shown }
    }
}

pub fn show_text(report: &Report) {
    _ = anstream::stderr().write_all(report.to_text(true).as_bytes());
    if report.has_errors() && report.diagnostics().len() > 1 {
        let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
        note(&format!("{}, {}", counted(errors, "error"), counted(warnings, "warning")));
    }
}

/// "1 file", "2 files".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
