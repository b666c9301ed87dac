//! Applies the edits that cannot change what existing data means.

use std::path::PathBuf;

use avrel_schema::diagnostic::Edit;
use avrel_schema::source::SourceId;
use avrel_schema::{Code, Diagnostic, Report};
use foldhash::HashSet;

use super::Rule;
use crate::format::{Rewrite, saved_like};

/// A guess at a misspelt word is not safe. A missing or stray comma or semicolon is.
fn safe_edit(finding: &Diagnostic) -> Option<&Edit> {
    finding.edit.as_deref().filter(|edit| match finding.code {
        Code::Rule(id) => Rule::find(id).is_some_and(|rule| rule.has_fix),
        Code::Syntax => matches!(edit.text.as_str(), "" | "," | ";"),
        _ => false,
    })
}

/// The files of a report with its safe edits made. Of edits that overlap only one is made, so check again afterwards.
pub fn fixes(report: &Report) -> Vec<Rewrite> {
    // Beside another syntax error, a comma may only seem to be missing, as after a stray quote in a doc.
    let unclear = report
        .diagnostics()
        .iter()
        .filter(|it| it.code == Code::Syntax && it.is_error() && safe_edit(it).is_none());
    let unclear: HashSet<SourceId> = unclear.filter_map(|it| Some(it.labels.first()?.span.source)).collect();
    let mut edits: Vec<&Edit> = report.diagnostics().iter().filter_map(safe_edit).collect();
    edits.retain(|edit| !unclear.contains(&edit.span.source));
    edits.sort_by_key(|edit| edit.span);
    edits.dedup();
    let rewrite = |edits: &[&Edit]| {
        let source = report.sources().get(edits[0].span.source);
        let (mut text, mut at) = (String::new(), 0);
        for edit in edits {
            if let Some(kept) = source.text().get(at..edit.span.range().start) {
                text.extend([kept, &edit.text]);
                at = edit.span.range().end;
            }
        }
        let path = PathBuf::from(source.name());
        let on_disk = std::fs::read_to_string(&path)
            .ok()
            .filter(|it| it.trim_start_matches('\u{feff}') == source.text())?;
        Some(Rewrite { path, text: saved_like(&on_disk, &(text + &source.text()[at..])) })
    };
    edits.chunk_by(|a, b| a.span.source == b.span.source).filter_map(rewrite).collect()
}
