//! The arguments that name a project or one schema.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel::codec::container::MAGIC;
use avrel::compiler::lint::{Baseline, LintConfig};
use avrel::compiler::{Config, Contents, Disk, FileKind, Files};
use avrel::schema::diagnostic::{abridge, closest};
use avrel::schema::limits::MAX_SOURCE_BYTES;
use avrel::{Compiler, Project, Reader, Report, Schema};

use crate::failure::{Failure, Outcome};
use crate::findings::show_text;

#[derive(clap::Args)]
pub struct Include {
    /// A folder that supplies types and IDL imports without being built; may be repeated
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct ProjectArgs {
    /// Files and folders of schemas [default: the sources in avrel.toml, or this folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    include: Include,
}

/// The inputs that the arguments stand for.
pub struct Selection {
    pub compiler: Compiler,
    pub config: Option<Config>,
    /// Whether the inputs are all the sources of `config`, rather than some.
    pub is_whole_project: bool,
}

impl Selection {
    pub fn lint(&self) -> LintConfig {
        self.config.as_ref().map(|config| config.lint.clone()).unwrap_or_default()
    }

    /// Also fails on what the rules that are set to `error` find.
    pub fn compile_to_ship(&self) -> Result<Project, Report> {
        let (project, lint) = (self.compiler.clone().compile()?, self.lint().only_errors());
        let report = Baseline::load(&lint.baseline_path())?.filter(project.lint(&lint));
        if report.has_errors() { Err(report) } else { Ok(project) }
    }
}

impl ProjectArgs {
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    pub fn includes(&self) -> &[PathBuf] {
        &self.include.folders
    }

    /// One with no inputs yet.
    pub fn compiler(&self) -> Compiler {
        self.include.compiler()
    }

    /// The folder that the first path is, or is in.
    pub fn folder(&self) -> PathBuf {
        Path::new(".").join(folder_of(&Disk, self.paths.first().map_or(Path::new("."), PathBuf::as_path)))
    }

    pub fn select(&self) -> Result<Selection, Report> {
        self.select_in(Arc::new(Disk), &self.paths)
    }

    /// What some paths stand for in any tree of files.
    pub fn select_in(&self, files: Arc<dyn Files>, paths: &[PathBuf]) -> Result<Selection, Report> {
        let first = paths.first().map_or(Path::new("."), PathBuf::as_path);
        let config = Config::find_in(&*files, folder_of(&*files, first))?;
        let names_project = |path: &PathBuf| {
            files.kind_at(&path.join(Config::FILE_NAME)).is_some() || path.ends_with(Config::FILE_NAME)
        };
        let is_whole_project = config.is_some() && paths.len() <= 1 && paths.iter().all(names_project);
        let mut compiler = self.include.folders.iter().fold(Compiler::reading(files), Compiler::include);
        if !is_whole_project {
            compiler = paths.iter().skip(1).fold(compiler.path(first), Compiler::path);
        }
        if let Some(config) = &config {
            compiler = compiler.config(config);
        }
        Ok(Selection { compiler, config, is_whole_project })
    }
}

fn folder_of<'p>(files: &dyn Files, path: &'p Path) -> &'p Path {
    if files.kind_at(path) == Some(FileKind::Folder) { path } else { path.parent().unwrap_or(path) }
}

impl Include {
    fn compiler(&self) -> Compiler {
        self.folders.iter().fold(Compiler::new(), Compiler::include)
    }

    /// Compiles `FILE`, `FILE#NAME` for one type in it, or `-` for standard input read as `stdin_name`.
    pub fn contents(&self, argument: &Path, stdin_name: &str) -> Outcome<Contents> {
        let selected =
            argument.to_str().filter(|_| !argument.exists()).and_then(|text| text.rsplit_once('#'));
        let (path, name) = selected.map_or((argument, None), |(path, name)| (Path::new(path), Some(name)));
        let compiled = match peek(path)? {
            Found::Container(schema) if name.is_none() => return Ok(Contents::Schema(schema)),
            Found::Container(schema) => {
                let types: Vec<Schema> =
                    schema.graph().named_types(&[schema.id()]).iter().map(|&id| schema.at(id)).collect();
                return select(&types, name.unwrap_or_default(), path).map(Contents::Schema);
            }
            Found::Text(text) => self
                .compiler()
                .compile_source(if path == "-" { Path::new(stdin_name) } else { path }, text)?,
            Found::SourceFile => self.compiler().compile_file(path)?,
        };
        show_text(&compiled.warnings);
        match name {
            Some(name) => select(&compiled.types, name, path).map(Contents::Schema),
            None => Ok(compiled.contents),
        }
    }

    pub fn optional(&self, argument: &Option<PathBuf>) -> Outcome<Option<Schema>> {
        argument.as_deref().map(|argument| self.schema(argument)).transpose()
    }

    /// Compiles an argument that must stand for one schema.
    pub fn schema(&self, argument: &Path) -> Outcome<Schema> {
        only_schema(self.contents(argument, "stdin")?, argument)
    }
}

enum Found {
    Container(Schema),
    /// The content of a pipe, which can be read only once.
    Text(String),
    SourceFile,
}

fn peek(path: &Path) -> Outcome<Found> {
    if path.is_dir() {
        return Ok(Found::SourceFile);
    }
    let unreadable = |error| Failure::file("read", path, error);
    let (mut input, mut start) = (crate::files::open(path)?, Vec::new());
    (&mut input).take(MAGIC.len() as u64).read_to_end(&mut start).map_err(unreadable)?;
    let whole = start.chain(input);
    if start == MAGIC {
        let reader = Reader::new(whole).map_err(|error| error.in_file(path.display()))?;
        return Ok(Found::Container(reader.schema().clone()));
    }
    if path.is_file() {
        return Ok(Found::SourceFile);
    }
    io::read_to_string(whole.take(MAX_SOURCE_BYTES as u64 + 1)).map(Found::Text).map_err(unreadable)
}

pub fn only_schema(contents: Contents, argument: &Path) -> Outcome<Schema> {
    let last = match contents {
        Contents::Schema(schema) => return Ok(schema),
        Contents::Types(mut types) if types.len() == 1 => return Ok(types.remove(0)),
        Contents::Types(mut types) => types.pop(),
        Contents::Protocol(protocol) => protocol.types.last().map(|&id| protocol.schema(id)),
    };
    let path = argument.display();
    Err(Failure::Message(match last {
        Some(last) => {
            format!("{path} has no main schema; choose a type, as in {path}#{}", last.root().label())
        }
        None => format!("{path} declares no type"),
    }))
}

/// A short name is enough if only one type has it.
fn select(types: &[Schema], name: &str, path: &Path) -> Outcome<Schema> {
    let labels = || types.iter().map(|schema| schema.root().label());
    let has_short_name =
        |schema: &&Schema| schema.root().named().is_some_and(|named| named.name.short() == name);
    let exact = types.iter().find(|schema| schema.root().label() == name);
    if let [only] = exact.map_or_else(|| types.iter().filter(has_short_name).collect(), |it| vec![it])[..] {
        return Ok(only.clone());
    }
    let advice = match closest(name, labels()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("it has {}", abridge(&labels().collect::<Vec<_>>().join(", "))),
    };
    Err(Failure::Message(format!("`{name}` is not the name of one type in {}; {advice}", path.display())))
}
