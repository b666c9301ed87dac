//! The results of a run, and writing them.

use std::path::{Path, PathBuf};

use avrel_schema::source::Sources;
use avrel_schema::{Code, Diagnostic, Name, Report};
use foldhash::HashSet;

use super::Options;
use crate::discover::Search;
use crate::format::JsonLayout;
use crate::load::tidy;
use crate::{Catalog, OutputFolder};

#[derive(Debug)]
pub(super) struct Output {
    pub name: Name,
    pub text: String,
    /// One line of plain JSON, if a later module needs it.
    pub json: String,
}

/// The schemas of a run that passed its checks.
#[derive(Debug)]
pub struct Preprocessed {
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    /// The kind, topic and subjects of each schema.
    pub catalog: Catalog,
    /// `snake_case` or `camelCase`, if names were checked.
    pub field_case: Option<&'static str>,
    /// What did not stop the run.
    pub warnings: Report,
    /// Sorted by name.
    pub(super) outputs: Vec<Output>,
}

impl Preprocessed {
    /// A schema as one line of JSON, if the Java module or one of the registry's is selected.
    pub fn json(&self, path_name: &str) -> Option<&str> {
        let at = self.outputs.binary_search_by(|output| output.name.full().cmp(path_name)).ok()?;
        Some(&self.outputs[at].json)
    }

    /// The mapping files, each with its path.
    pub fn mappings(&self, options: &Options) -> Vec<(PathBuf, String)> {
        let layout = JsonLayout::python(options.json_indent, false);
        self.catalog.mapping_files().into_iter().map(|(path, json)| (path, layout.write(&json))).collect()
    }

    /// Writes the schemas, all or none. Nothing is removed, so it returns a warning for each one whose source is gone.
    pub fn write(&self, options: &Options) -> Result<Report, Report> {
        let path = |output: &Output| {
            format!("{}.{}", output.name.full().replace('.', "/"), options.output_extension).into()
        };
        let paths: Vec<PathBuf> = self.outputs.iter().map(path).collect();
        let folder = OutputFolder::new(&options.output).without_manifest();
        let written = folder.write("preprocess", &paths, |at| self.outputs[at].text.clone())?;
        let mut warnings = written.warnings.diagnostics().to_vec();
        let mappings = self
            .catalog
            .conventions
            .schema_mapping
            .iter()
            .chain(&self.catalog.conventions.deprecation_mapping);
        let known: HashSet<PathBuf> = paths
            .iter()
            .map(|it| options.output.join(it))
            .chain(mappings.chain(&self.inputs).cloned())
            .map(|it| tidy(&it))
            .collect();
        let is_output = |name: &str| {
            Path::new(name).extension().is_some_and(|end| end == options.output_extension.as_str())
        };
        for namespace in [&self.catalog.conventions.base].into_iter().chain(&options.extra_namespaces) {
            let present = Search::for_names(
                &crate::Disk,
                &options.output.join(namespace.replace('.', "/")),
                true,
                &[],
                &is_output,
            )
            .found;
            warnings.extend(present.iter().filter(|it| !known.contains(&tidy(&it.path))).map(|it| {
                Diagnostic::warning(Code::OutputClash, format!("{} has no source", it.path.display()))
                    .help("remove it, or a run that reads this folder will take it for a current schema")
            }));
        }
        Ok(Report::new(Sources::default(), warnings))
    }
}
