//! The findings that a project has accepted for now, so that only new ones are reported.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use avrel_schema::{Diagnostic, Report};
use foldhash::HashMap;

use crate::discover::file_error;

/// A line for each finding: its file, rule and message. It holds no line numbers, so it outlasts edits.
#[derive(Debug)]
pub struct Baseline {
    /// The real path of the folder that the files are named from.
    folder: PathBuf,
    counts: HashMap<String, usize>,
}

impl Baseline {
    /// A file that does not exist accepts nothing.
    pub fn load(path: &Path) -> Result<Baseline, Report> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            other => other.map_err(|error| file_error("read", path, &error))?,
        };
        let mut counts = HashMap::default();
        text.trim_start_matches('\u{feff}')
            .lines()
            .for_each(|line| *counts.entry(line.trim().to_owned()).or_default() += 1);
        let folder = fs::canonicalize(Path::new(".").join(path.parent().unwrap_or(path))).unwrap_or_default();
        Ok(Baseline { folder, counts })
    }

    /// The report without what is accepted.
    pub fn filter(mut self, report: Report) -> Report {
        if self.counts.is_empty() {
            return report;
        }
        let is_new = |it: &&Diagnostic| {
            let line = self.line(it, &report);
            self.counts.get_mut(&line).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
        };
        Report::new(report.sources().clone(), report.diagnostics().iter().filter(is_new).cloned().collect())
    }

    /// The text of a baseline in this one's place that accepts all of a report.
    pub fn accepting(&self, report: &Report) -> String {
        let mut lines: Vec<String> =
            report.diagnostics().iter().map(|it| self.line(it, report) + "\n").collect();
        lines.sort();
        "# Findings that `avrel check` accepts. Rewrite it with --write-baseline.\n".to_owned()
            + &lines.concat()
    }

    fn line(&self, finding: &Diagnostic, report: &Report) -> String {
        let name = finding.labels.first().map_or("", |label| report.sources().get(label.span.source).name());
        let real = fs::canonicalize(name).unwrap_or(name.into());
        let file =
            real.strip_prefix(&self.folder).unwrap_or(Path::new(name)).to_string_lossy().replace('\\', "/");
        format!("{file}: {}: {}", finding.code.id(), finding.message).replace(char::is_control, " ")
    }
}
