//! Gathers the inputs of a compilation and runs it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel_schema::link::Linked;
use avrel_schema::source::{SourceId, Span};
use avrel_schema::{Code, Diagnostic, Report};

use crate::discover::{Found, Search, file_error, is_passed_over};
use crate::files::{Files, SharedFiles};
use crate::format::Rewrite;
use crate::load::{Loader, Pending, Role, tidy};
use crate::project::{Compilation, Compiled, Project};
use crate::syntax::SOURCE_ENDINGS;
use crate::{Config, Conventions};

/// The inputs of a compilation. The order in which they are given does not affect the result.
#[derive(Clone, Debug, Default)]
pub struct Compiler {
    files: SharedFiles,
    is_released: bool,
    paths: Vec<PathBuf>,
    texts: Vec<(PathBuf, String)>,
    include: Vec<PathBuf>,
    exclude: Vec<PathBuf>,
    conventions: Conventions,
    /// The folders from which the path names of sources count.
    roots: Vec<PathBuf>,
}

/// The folder of a file that no project has among its sources.
struct Beside {
    folder: PathBuf,
    /// How many of the include folders are searched before it.
    after: usize,
}

impl Compiler {
    /// A compiler with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// A compiler whose paths are in another tree than the disk.
    pub fn reading(files: Arc<dyn Files>) -> Self {
        Compiler { files: SharedFiles(Some(files)), ..Self::default() }
    }

    /// Adds a file, or every source file under a folder.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.paths.push(path.into());
        self
    }

    /// Adds a source held in memory. The extension of `name` says which syntax it is in.
    ///
    /// It can import other such sources by name, and files inside the include folders, but no other file.
    pub fn source(mut self, name: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        self.texts.push((name.into(), text.into()));
        self
    }

    /// Adds a folder that supplies types and IDL imports, but is not built itself.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include.push(folder.into());
        self
    }

    /// Leaves a file or folder out when folders are searched.
    pub fn exclude(mut self, path: impl Into<PathBuf>) -> Self {
        self.exclude.push(path.into());
        self
    }

    /// Applies a project's settings. Its sources become the inputs if there are none yet, and
    /// otherwise supply types to them.
    pub fn config(mut self, config: &Config) -> Self {
        let has_inputs = !self.paths.is_empty() || !self.texts.is_empty();
        if has_inputs { &mut self.include } else { &mut self.paths }.extend(config.sources.iter().cloned());
        self.include.extend(config.include.iter().cloned());
        self.exclude.extend(config.exclude.iter().chain(&config.output).cloned());
        self.roots = config.sources.iter().filter_map(|root| self.files.real_path(root).ok()).collect();
        self.conventions = config.conventions.clone();
        self
    }

    /// Compiles everything, and reports all mistakes at once.
    pub fn compile(self) -> Result<Project, Report> {
        self.run(None).map(Project::new)
    }

    /// For a version that can no longer be mended: a default that does not fit counts as none, and paths that hold no
    /// schemas are left out. Returns `None` if that is all of them.
    #[doc(hidden)]
    pub fn released(mut self) -> Option<Self> {
        self.is_released = true;
        let (files, excluded) = (self.files.clone(), self.excluded());
        self.include.retain(|folder| files.real_path(folder).is_ok());
        self.paths.retain(|path| !Search::run(&*files, path, true, &excluded).found.is_empty());
        (!self.paths.is_empty()).then_some(self)
    }

    /// Formats the sources, which need only parse. Returns the files that would change, and why some cannot be formatted.
    pub fn format(mut self) -> (Vec<Rewrite>, Report) {
        let mut diagnostics = Vec::new();
        let inputs = self.inputs(&self.excluded(), &mut diagnostics);
        crate::format::files(inputs, diagnostics)
    }

    /// Compiles one file by itself. Any inputs given so far only supply types to it.
    ///
    /// Types that it names are looked for in the include folders, and in the sources of the nearest
    /// `avrel.toml` above it. If it is not one of those sources, the files beside it come before them.
    pub fn compile_file(mut self, path: impl Into<PathBuf>) -> Result<Compiled, Report> {
        let path = path.into();
        if path.is_dir() {
            return Err(
                Diagnostic::error(Code::File, format!("{} is a folder, not a file", path.display())).into()
            );
        }
        self.include.append(&mut self.paths);
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let config = Config::find_in(&*self.files, &folder)?;
        let is_in_project = config.as_ref().is_some_and(|config| is_source(&*self.files, config, &path));
        let beside = (!is_in_project).then_some(Beside { folder, after: self.include.len() });
        self.paths.push(path);
        let mut compiler = config.iter().fold(self, Compiler::config);
        // A file outside the sources is in no topic, and one file cannot speak for its topic's key.
        compiler.conventions = compiler.conventions.for_one_file(is_in_project);
        compiler.run(beside).map(Compiled::new)
    }

    /// Like [`compile_file`](Self::compile_file), for a text that was already read.
    pub fn compile_source(
        mut self,
        name: impl Into<PathBuf>,
        text: impl Into<String>,
    ) -> Result<Compiled, Report> {
        self.include.append(&mut self.paths);
        self.texts = vec![(name.into(), text.into())];
        self.run(None).map(Compiled::new)
    }

    fn excluded(&self) -> Vec<PathBuf> {
        self.exclude.iter().filter_map(|path| self.files.real_path(path).ok()).collect()
    }

    fn run(mut self, beside: Option<Beside>) -> Result<Compilation, Report> {
        let excluded = self.excluded();
        let mut diagnostics: Vec<_> = self.exclude.iter().filter_map(|path| pattern_error(path)).collect();
        let mut loader = Loader::default();
        loader.files = self.files.clone();
        loader.add(self.inputs(&excluded, &mut diagnostics), Role::Input);
        loader.follow_imports(&self.include);
        for folder in self.include.iter().filter(|folder| !folder.as_os_str().is_empty()) {
            diagnostics
                .extend(self.files.real_path(folder).err().map(|error| file_error("read", folder, &error)));
        }

        let link = |loader: &Loader| self.conventions.link(loader, &self.roots);
        // A name that fell back to the null namespace may have a better match in a library.
        let lacks_types = |mistakes: &[Diagnostic]| {
            mistakes.iter().any(|it| matches!(it.code, Code::UnknownType | Code::NotPortable))
        };
        let (mut linked, mut catalog, mut mistakes) = link(&loader);
        let (before, after) = self.include.split_at(beside.as_ref().map_or(0, |beside| beside.after));
        let beside = Vec::from_iter(beside.map(|beside| beside.folder));
        // What a project excludes is still beside the file.
        let libraries = [(before, true, &excluded[..]), (&beside, false, &[]), (after, true, &excluded)];
        for (rank, (folders, is_recursive, excluded)) in libraries.into_iter().enumerate() {
            if !folders.is_empty() && lacks_types(&mistakes) {
                let known = loader.documents.len();
                for folder in folders {
                    let search = Search::run(&*self.files, folder, is_recursive, excluded);
                    diagnostics.extend(search.diagnostics.into_iter().filter(|_| is_recursive));
                    loader.add(
                        search.found.into_iter().map(|file| Pending { file, text: None }).collect(),
                        Role::Library,
                    );
                }
                loader.documents[known..].iter_mut().for_each(|document| document.rank = rank);
                (linked, catalog, mistakes) = link(&loader);
            }
        }

        diagnostics.append(&mut syntax_errors(&mut loader, &linked, &mistakes));
        diagnostics.append(&mut mistakes);
        diagnostics.retain(|it| !self.is_released || it.code != Code::InvalidDefault);
        let report = Report::new(loader.sources, diagnostics);
        if report.has_errors() {
            return Err(report);
        }
        let Loader { units, documents, .. } = loader;
        Ok(Compilation { units, documents, roots: self.roots, linked, catalog, warnings: report })
    }

    fn inputs(&mut self, excluded: &[PathBuf], diagnostics: &mut Vec<Diagnostic>) -> Vec<Pending> {
        let mut inputs = Vec::new();
        for path in &self.paths {
            let mut search = Search::run(&*self.files, path, true, excluded);
            if search.found.is_empty() && search.diagnostics.is_empty() {
                let mistake =
                    Diagnostic::error(Code::File, format!("there are no schemas in {}", path.display()));
                diagnostics.push(mistake.help(format!("their names end in {}", SOURCE_ENDINGS.join(", "))));
            }
            diagnostics.append(&mut search.diagnostics);
            inputs.extend(search.found.into_iter().map(|file| Pending { file, text: None }));
        }
        for (path, text) in self.texts.drain(..) {
            let file = Found { real: tidy(&path), relative: tidy(&path), path };
            inputs.push(Pending { file, text: Some(text) });
        }
        inputs.sort_by(|a, b| (&a.file.real, &a.file.relative).cmp(&(&b.file.real, &b.file.relative)));
        for pair in inputs
            .windows(2)
            .filter(|pair| pair[0].file.real == pair[1].file.real && pair[0].text != pair[1].text)
        {
            let message = format!("two sources are named {}", pair[0].file.path.display());
            diagnostics.push(Diagnostic::error(Code::File, message));
        }
        inputs
    }
}

fn is_source(files: &dyn Files, config: &Config, path: &Path) -> bool {
    let Ok(real) = files.real_path(path) else { return false };
    let below = |root: &PathBuf| real.strip_prefix(files.real_path(root).ok()?).ok();
    config.exclude.iter().chain(&config.output).all(|root| below(root).is_none())
        && (config.sources.iter().filter_map(below))
            .any(|rest| !rest.iter().any(|name| is_passed_over(&name.to_string_lossy())))
}

/// A path that does not exist may do so later, but a pattern would never leave anything out.
fn pattern_error(excluded: &Path) -> Option<Diagnostic> {
    let mut missing = excluded.ancestors().take_while(|path| !path.exists()).filter_map(Path::file_name);
    missing.any(|name| name.to_string_lossy().contains(['*', '?'])).then(|| {
        Diagnostic::error(
            Code::Config,
            format!("cannot exclude {}: entries are paths, not patterns", excluded.display()),
        )
        .help("name each file, or the folder that holds them")
    })
}

/// A library's mistakes count only if one of its types is used, or if it may hide a missing one.
fn syntax_errors(loader: &mut Loader, linked: &Linked, mistakes: &[Diagnostic]) -> Vec<Diagnostic> {
    let text = |span: Span| &loader.sources.get(span.source).text()[span.range()];
    let missing: Vec<&str> = (mistakes.iter().filter(|it| it.code == Code::UnknownType))
        .filter_map(|it| text(it.labels.first()?.span).trim_matches(['"', '\'']).rsplit('.').next())
        .take(100)
        .collect();
    let mut errors = Vec::new();
    for (at, unit) in loader.units.iter_mut().enumerate().filter(|(_, unit)| !unit.diagnostics.is_empty()) {
        let source = loader.sources.get(SourceId::new(at));
        let may_hide = || missing.iter().any(|name| source.text().contains(name));
        if unit.role != Role::Library || !linked.documents[at].types.is_empty() || may_hide() {
            errors.append(&mut unit.diagnostics);
        }
    }
    errors
}
