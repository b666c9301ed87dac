//! Writes the code of a project into a folder, from a command or a build script.

use std::path::{Path, PathBuf};

use avrel_codegen::Language;
use avrel_compiler::{Compiler, Config, OutputFolder, Project, Written};
use avrel_schema::{Code, Diagnostic, Report};

/// Writes the code for a project, and removes what an earlier run wrote for types that are gone.
pub fn generate(project: &Project, language: &Language, folder: &OutputFolder) -> Result<Written, Report> {
    let (schemas, protocols): (Vec<_>, Vec<_>) =
        (project.schemas().collect(), project.protocols().cloned().collect());
    let files = avrel_codegen::generate(language, &schemas, &protocols)?;
    let paths: Vec<PathBuf> = files.iter().map(|file| file.path.clone()).collect();
    folder.write(language.name(), &paths, |at| files[at].text.clone())
}

/// For `build.rs`: generates Rust for a file or folder of schemas, and has Cargo do so again when they change.
///
/// Bring the code in with [`include_types!`](crate::include_types).
///
/// ```no_run
/// fn main() -> Result<(), avrel::Report> {
///     avrel::build_types("schemas")
/// }
/// ```
pub fn build_types(path: impl AsRef<Path>) -> Result<(), Report> {
    let path = path.as_ref();
    let out = std::env::var_os("OUT_DIR")
        .ok_or_else(|| Diagnostic::error(Code::File, "OUT_DIR is not set; call this from build.rs"))?;
    let (mut compiler, mut watched) = (Compiler::new().path(path), vec![path.to_owned()]);
    if let Some(config) = Config::find(if path.is_dir() { path } else { path.parent().unwrap_or(path) })? {
        compiler = compiler.config(&config);
        watched.extend(config.include.iter().cloned().chain([config.folder.join(Config::FILE_NAME)]));
    }
    let project = compiler.compile()?;
    watched.extend(project.warnings().sources().iter().map(|source| PathBuf::from(source.name())));
    watched.iter().for_each(|path| println!("cargo::rerun-if-changed={}", path.display()));
    generate(&project, &Language::Rust, &OutputFolder::new(Path::new(&out).join("avrel"))).map(drop)
}
