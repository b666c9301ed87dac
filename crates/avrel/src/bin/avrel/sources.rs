//! The arguments that name a project or one schema.

use std::io;
use std::path::{Path, PathBuf};

use avrel::compiler::{Config, Contents};
use avrel::schema::diagnostic::{abridge, closest};
use avrel::{Compiler, Report, Schema};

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

impl ProjectArgs {
    pub fn select(&self) -> Result<Selection, Report> {
        let first = self.paths.first().map_or(Path::new("."), PathBuf::as_path);
        let config = Config::find(if first.is_dir() { first } else { first.parent().unwrap_or(first) })?;
        let names_project =
            |path: &PathBuf| path.join(Config::FILE_NAME).is_file() || path.ends_with(Config::FILE_NAME);
        let is_whole_project =
            config.is_some() && self.paths.len() <= 1 && self.paths.iter().all(names_project);
        let mut compiler = self.include.compiler();
        if !is_whole_project {
            compiler = self.paths.iter().skip(1).fold(compiler.path(first), Compiler::path);
        }
        if let Some(config) = &config {
            compiler = compiler.config(config);
        }
        Ok(Selection { compiler, config, is_whole_project })
    }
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
        let compiled = if path == "-" {
            let text = io::read_to_string(io::stdin()).map_err(|error| Failure::file("read", path, error))?;
            self.compiler().compile_source(stdin_name, text)?
        } else {
            self.compiler().compile_file(path)?
        };
        show_text(&compiled.warnings);
        match name {
            Some(name) => select(&compiled.types, name, path).map(Contents::Schema),
            None => Ok(compiled.contents),
        }
    }

    /// Compiles an argument that must stand for one schema.
    pub fn schema(&self, argument: &Path) -> Outcome<Schema> {
        only_schema(self.contents(argument, "stdin")?, argument)
    }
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
