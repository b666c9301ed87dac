//! The arguments that name a project and an earlier version of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel::Compiler;
use avrel::breaking::{Levels, Repository, Version};
use avrel::client::Strategy;
use avrel::compiler::{Contents, Disk, Files};
use avrel::evolution::{Comparison, Options, Origin, Pair};
use avrel::schema::plan::Level;

use crate::connect::{Access, NamingArgs};
use crate::failure::{Failure, Outcome, note};
use crate::sources::{ProjectArgs, Selection};

#[derive(clap::Args)]
pub struct Against {
    #[command(flatten)]
    project: ProjectArgs,
    /// The earlier version: a folder, a file, git:REF, or a registry's URL
    #[arg(long, value_name = "DIR|git:REF|URL")]
    against: String,
    /// BACKWARD, FORWARD, FULL, one of them with _TRANSITIVE, or NONE [default: as in avrel.toml, or BACKWARD]
    #[arg(long, alias = "compatibility")]
    level: Option<Level>,
    #[command(flatten)]
    naming: NamingArgs,
    #[command(flatten)]
    access: Access,
}

const NOW: &str = "the work tree";

impl Against {
    /// `adjust` changes the options that the project has. Also returns the project's folder, if it has an `avrel.toml`.
    pub fn compare(&self, adjust: impl FnOnce(&mut Options)) -> Outcome<(Comparison, Option<PathBuf>)> {
        let selection = self.project.select()?;
        let config = selection.config.as_ref();
        let configured = config.map(Levels::of).transpose()?.unwrap_or_default();
        let (levels, mut options) = (
            self.level.map_or(configured, Levels::from),
            config.map(avrel::breaking::options).transpose()?.unwrap_or_default(),
        );
        adjust(&mut options);
        let mut comparison = Comparison::new(options);
        match self.against.split_once(':') {
            Some(("git", reference)) => self.with_git(&selection, reference, &levels, &mut comparison)?,
            Some(("http" | "https", _)) => {
                let project = selection.compiler.clone().compile()?;
                let new = Version::published(NOW, &project, &self.naming.naming(config)?)?;
                new.compare_to_registry(&self.access.client(&self.against)?, &levels, &mut comparison)?;
            }
            _ => self.with_path(&selection, self.against.as_ref(), &levels, &mut comparison)?,
        }
        Ok((comparison, config.map(|config| config.folder.clone())))
    }

    fn with_path(
        &self,
        selection: &Selection,
        path: &Path,
        levels: &Levels,
        comparison: &mut Comparison,
    ) -> Outcome {
        if let ([new], true) = (self.project.paths(), path.is_file())
            && let (Some(old), Some(new)) = (self.only_schema(path)?, self.only_schema(new)?)
        {
            let mut pair = Pair::new(new.schema().root().label(), old.schema(), new.schema());
            pair.level = levels.level(&[], Disk.real_path(&self.project.paths()[0]).ok().as_deref());
            comparison.add(&old, &new, &[pair]);
            return Ok(());
        }
        if !path.exists() {
            let message = format!("there is no {0}; for a commit, write git:{0}", self.against);
            return Err(Failure::Message(message));
        }
        let earlier = self.project.select_in(Arc::new(Disk), &[path.to_owned()])?;
        let old = || self.version(&self.against, earlier.compiler.clone(), &earlier);
        let (old, new) =
            self.beside_present(selection, selection.compiler.clone().exclude(path), levels, old)?;
        comparison.add(&old.origin, &new.origin, &new.pairs(&old, levels));
        Ok(())
    }

    /// Two files with one schema each are its versions, whatever they name it.
    fn only_schema(&self, path: &Path) -> Outcome<Option<Origin>> {
        let Some(compiled) =
            path.is_file().then(|| self.project.compiler().compile_file(path)).transpose()?
        else {
            return Ok(None);
        };
        let Contents::Schema(schema) = &compiled.contents else { return Ok(None) };
        Ok(Some(Origin::new(&path.display().to_string(), schema, compiled.warnings.sources().clone())))
    }

    fn with_git(
        &self,
        selection: &Selection,
        reference: &str,
        levels: &Levels,
        comparison: &mut Comparison,
    ) -> Outcome {
        let repository = Repository::find(&self.project.folder())?;
        let libraries: Vec<PathBuf> = selection
            .config
            .iter()
            .flat_map(|it| &it.include)
            .chain(self.project.includes())
            .cloned()
            .collect();
        let at = |reference: &str| -> Outcome<Version> {
            let files: Arc<dyn Files> = Arc::new(repository.commit(reference, &libraries)?);
            let mut paths = self.project.paths().to_vec();
            for path in paths.iter_mut().filter(|path| files.kind_at(path).is_none()) {
                *path = repository.former_path(reference, path)?.unwrap_or(path.clone());
            }
            if paths.is_empty() && files.kind_at(".".as_ref()).is_none() {
                let folder = selection.config.as_ref().map_or(Path::new(""), |it| &it.folder);
                paths.extend(repository.former_path(reference, folder)?);
            }
            let earlier = self.project.select_in(files, &paths)?;
            let Some(compiler) = earlier.compiler.clone().released() else {
                note(&format!("warning: {reference} has no schemas there, so all of them are new"));
                return Ok(Version::empty(reference)?);
            };
            let mut version = self.version(reference, compiler, &earlier)?;
            version.origin = version.origin.with_label_on_files();
            Ok(version)
        };
        let base = || {
            at(reference).inspect_err(|it| {
                note_if_report(it, || format!("The schemas of {reference} do not compile:"))
            })
        };
        let (old, new) = self.beside_present(selection, selection.compiler.clone(), levels, base)?;
        comparison.add(&old.origin, &new.origin, &new.pairs(&old, levels));
        for commit in if levels.has_transitive() { repository.history(reference)? } else { Vec::new() } {
            match at(&commit) {
                Ok(old) => comparison.add_earlier(&old.origin, &new.origin, &new.pairs(&old, levels)),
                Err(Failure::Report(report)) => note(&format!(
                    "warning: {commit} does not compile, and is left out: {}",
                    avrel::schema::diagnostic::abridge(&report.to_line())
                )),
                Err(other) => return Err(other),
            }
        }
        // Freeing two large projects takes a good share of the run, which is about to end.
        std::mem::forget((old, new));
        Ok(())
    }

    fn version(&self, label: &str, compiler: Compiler, selection: &Selection) -> Outcome<Version> {
        let (project, mut naming) = (compiler.compile()?, self.naming.as_given(selection.config.as_ref())?);
        let has_topics = !naming.topics.is_empty();
        naming.strategy = naming.strategy.or(has_topics.then_some(Strategy::Topic));
        // A misspelt type must not take its subject's level away.
        let is_strict =
            label == NOW && has_topics && (selection.is_whole_project || selection.config.is_none());
        Ok(if is_strict { Version::published } else { Version::of }(label, &project, &naming)?)
    }

    /// Compiles both versions at once.
    fn beside_present(
        &self,
        selection: &Selection,
        compiler: Compiler,
        levels: &Levels,
        old: impl FnOnce() -> Outcome<Version> + Send,
    ) -> Outcome<(Version, Version)> {
        let (old, new) = std::thread::scope(|scope| {
            let old = std::thread::Builder::new()
                .stack_size(avrel::schema::Limits::DEFAULT.stack_bytes())
                .spawn_scoped(scope, old)?;
            let new = self.version(NOW, compiler, selection);
            Ok::<_, Failure>((old.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new?))
        })?;
        for subject in
            levels.subjects().filter(|subject| selection.is_whole_project && !new.has_subject(subject))
        {
            note(&format!(
                "warning: [breaking.subjects] names `{subject}`, which is not a subject of the project"
            ));
        }
        Ok((old?, new))
    }
}

fn note_if_report(failure: &Failure, line: impl Fn() -> String) {
    if let Failure::Report(_) = failure {
        note(&line());
    }
}
