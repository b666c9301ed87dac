//! The arguments that name a project and an earlier version of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use avrel::breaking::{Levels, Repository, Version};
use avrel::compiler::{Contents, Disk, Files};
use avrel::evolution::{Comparison, Options, Origin, Pair};
use avrel::schema::plan::Level;
use avrel::{Compiler, Report};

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
    #[arg(long)]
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
            pair.level = self.level.unwrap_or_default();
            comparison.add(&old, &new, &[pair]);
            return Ok(());
        }
        let earlier = self.project.select_in(Arc::new(Disk), &[path.to_owned()])?;
        let old = || version(&self.against, Some(earlier.compiler.clone()), &earlier).map_err(Failure::from);
        let (old, new) = beside_present(selection, selection.compiler.clone().exclude(path), levels, old)?;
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
            let earlier = self.project.select_in(files, self.project.paths())?;
            let mut version = version(reference, earlier.compiler.clone().released(), &earlier)?;
            version.origin = version.origin.with_label_on_files();
            Ok(version)
        };
        let base = || {
            at(reference).inspect_err(|it| {
                note_if_report(it, || format!("The schemas of {reference} do not compile:"))
            })
        };
        let (old, new) = beside_present(selection, selection.compiler.clone(), levels, base)?;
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
}

fn note_if_report(failure: &Failure, line: impl Fn() -> String) {
    if let Failure::Report(_) = failure {
        note(&line());
    }
}

fn version(label: &str, compiler: Option<Compiler>, selection: &Selection) -> Result<Version, Report> {
    compiler.map_or_else(
        || Version::empty(label),
        |it| Version::of(label, &it.compile()?, selection.config.as_ref()),
    )
}

/// Compiles both versions at once.
fn beside_present(
    selection: &Selection,
    compiler: Compiler,
    levels: &Levels,
    old: impl FnOnce() -> Outcome<Version> + Send,
) -> Outcome<(Version, Version)> {
    let (old, new) = std::thread::scope(|scope| {
        let old = std::thread::Builder::new()
            .stack_size(avrel::schema::Limits::DEFAULT.stack_bytes())
            .spawn_scoped(scope, old)?;
        let new = version(NOW, Some(compiler), selection);
        Ok::<_, Failure>((old.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), new?))
    })?;
    for subject in levels.subjects().filter(|subject| selection.is_whole_project && !new.has_subject(subject))
    {
        note(&format!(
            "warning: [breaking.subjects] names `{subject}`, which is not a subject of the project"
        ));
    }
    Ok((old?, new))
}
