//! Projects of several sources.

mod format;
mod idl;
mod inheritance;
mod output;
mod projects;
mod properties;
mod yaml;

use avrel_compiler::{Compiler, Project};
use avrel_schema::{Code, Report, Schema};

fn compile(sources: &[(&str, &str)]) -> Result<Project, Report> {
    sources.iter().fold(Compiler::new(), |compiler, &(name, text)| compiler.source(name, text)).compile()
}

fn schema(sources: &[(&str, &str)], name: &str) -> Schema {
    compile(sources).unwrap().schema(name).unwrap()
}

fn codes(result: Result<impl std::fmt::Debug, Report>) -> Vec<Code> {
    result.unwrap_err().diagnostics().iter().map(|mistake| mistake.code).collect()
}

fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}
