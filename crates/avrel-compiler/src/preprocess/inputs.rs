//! Finds and reads the files of a run.

use std::path::{Path, PathBuf};

use avrel_schema::json::Value;
use avrel_schema::{Code, Diagnostic, Name, Severity};
use foldhash::HashSet;

use super::{Format, Options};
use crate::Conventions;
use crate::conventions::{Catalog, is_under};
use crate::discover::{Found, Search};
use crate::load::{Loader, Pending, Role};
use crate::syntax::Syntax;
use crate::tree::{self, File, Part, text};

pub(super) fn load(options: &Options) -> (Loader, Conventions, Vec<Diagnostic>) {
    let (mut files, mut found) = (Vec::new(), Vec::new());
    let is_wanted = |name: &str| {
        name.rsplit_once('.')
            .is_some_and(|(_, end)| options.input_extensions.iter().any(|it| it.eq_ignore_ascii_case(end)))
    };
    for namespace in [options.base.as_deref().unwrap_or_default()]
        .into_iter()
        .chain(options.extra_namespaces.iter().map(String::as_str))
    {
        let folder = PathBuf::from(namespace.replace('.', "/"));
        let mut search = Search::for_names(&crate::Disk, &options.input.join(&folder), true, &[], &is_wanted);
        found.append(&mut search.diagnostics);
        // A link is named by its own path, wherever it leads.
        files.extend(search.found.into_iter().map(|it| Found {
            real: folder.join(&it.relative),
            relative: folder.join(&it.relative),
            ..it
        }));
    }
    if files.is_empty() && found.is_empty() {
        let message = format!(
            "there are no .{} files to read in {}",
            options.input_extensions.join(" or ."),
            options.input.display()
        );
        found.push(Diagnostic::error(Code::File, message));
    }
    files.sort_by(|a, b| a.relative.cmp(&b.relative));
    let base = options.base.clone().unwrap_or_else(|| shared_namespace(&files));
    let mut loader = Loader::default();
    loader.syntax_of = Some(match options.input_format {
        Some(Format::Json) => |_| Syntax::Json5,
        Some(Format::Yaml) => |_| Syntax::Yaml,
        None => |path| if Syntax::of(path) == Syntax::Yaml { Syntax::Yaml } else { Syntax::Json5 },
    });
    loader.add(files.into_iter().map(|file| Pending { file, text: None }).collect(), Role::Input);
    for (unit, document) in loader.units.iter_mut().zip(&mut loader.documents) {
        let is_tolerated =
            |it: &&mut Diagnostic| it.code == Code::DuplicateKey && unit.syntax == Syntax::Json5;
        unit.diagnostics.iter_mut().filter(is_tolerated).for_each(|it| it.severity = Severity::Warning);
        found.append(&mut unit.diagnostics);
        for (part, root) in tree::roots_mut(document).into_iter().filter(|_| unit.syntax == Syntax::Yaml) {
            tree::change(part, root, "", &mut |place, json| {
                if place.part == Part::Type && json.value == Value::Null && !json.span.range().is_empty() {
                    *json = text("null", json.span);
                }
            });
        }
    }
    (loader, options.selected(base), found)
}

fn shared_namespace(files: &[Found]) -> String {
    let mut folders =
        files.first().and_then(|first| first.relative.parent()).into_iter().flat_map(Path::ancestors);
    let shared = folders
        .find(|folder| files.iter().all(|file| file.relative.starts_with(folder)))
        .unwrap_or(Path::new(""));
    shared.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join(".")
}

/// Files that stand for one name, and settings that name no file.
pub(super) fn clashes(catalog: &Catalog, files: &[File]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for pair in catalog.entries.windows(2).filter(|pair| pair[0].name == pair[1].name) {
        let [first, second] = [&pair[0], &pair[1]].map(|entry| files[entry.file].source.name());
        let clash =
            Diagnostic::error(Code::OutputClash, format!("{first} and {second} are both `{}`", pair[0].name));
        found.push(clash.at(pair[0].span).label(pair[1].span, "the other one").help("remove or rename one"));
    }
    let conventions = &catalog.conventions;
    let names: Vec<Name> = files.iter().map(File::path_name).collect();
    for (wanted, what) in [(&conventions.metadata, "metadata"), (&conventions.shared_key, "key")] {
        if let Some(wanted) = wanted.as_ref().filter(|wanted| names.iter().all(|name| name.full() != *wanted))
        {
            let missing = Diagnostic::error(Code::Config, format!("no file is the {what} schema `{wanted}`"));
            let meant = avrel_schema::diagnostic::closest(wanted, names.iter().map(Name::full));
            found.push(
                meant.into_iter().fold(missing, |it, meant| it.help(format!("did you mean `{meant}`?"))),
            );
        }
    }
    let outside =
        conventions.types.iter().chain(&conventions.protocols).filter(|it| !is_under(it, &conventions.base));
    found.extend(outside.map(|it| {
        Diagnostic::error(
            Code::Config,
            format!("`{it}` is not inside the base namespace `{}`", conventions.base),
        )
    }));
    found
}

/// The outermost files and folders of the input that a project would read, and this run does not.
pub(super) fn unread(options: &Options, loader: &Loader) -> Vec<PathBuf> {
    let read: HashSet<&Path> = loader.units.iter().flat_map(|unit| unit.file.relative.ancestors()).collect();
    let sources = Search::run(&crate::Disk, &options.input, true, &[]).found;
    let outermost =
        sources.iter().filter_map(|it| it.relative.ancestors().filter(|path| !read.contains(path)).last());
    let mut unread: Vec<PathBuf> = outermost.map(|path| options.input.join(path)).collect();
    unread.dedup();
    unread
}
