//! The subjects of a project. Their names are never guessed.

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrel_client::registry::{Part, Strategy};
use avrel_compiler::{Compiler, Config, Contents, EntryKind, Project, Topic, is_source_file};
use avrel_schema::diagnostic::closest;
use avrel_schema::{Code, Diagnostic, Report, Schema};

/// How a project names its subjects.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Naming {
    /// How topics and types give subjects.
    pub strategy: Option<Strategy>,
    /// The types that each topic carries.
    pub topics: BTreeMap<String, Topic>,
    /// Subjects that are named outright, each with a type's full name or a file's path.
    pub subjects: BTreeMap<String, String>,
    /// What those paths are relative to.
    pub folder: PathBuf,
}

fn mistake(message: impl Into<String>, help: &str) -> Report {
    Diagnostic::error(Code::Config, message).help(help).into()
}

impl Naming {
    /// What `avrel.toml` says.
    pub fn of(config: &Config) -> Result<Naming, Report> {
        let strategy = config.registry.strategy.as_deref().map(str::parse).transpose();
        let strategy = strategy
            .map_err(|reason: String| mistake(reason, "correct `strategy` under [registry] in avrel.toml"))?;
        Ok(Naming {
            strategy,
            topics: config.topics.clone(),
            subjects: config.subjects.clone(),
            folder: config.folder.clone(),
        })
    }

    /// The topics that are named outright, and those that the project's folders give.
    pub fn topics(&self, project: &Project) -> BTreeMap<String, Topic> {
        let (catalog, mut topics) = (project.catalog(), self.topics.clone());
        let events =
            catalog.entries().iter().filter(|it| it.kind == EntryKind::Event && catalog.conventions().topics);
        for event in events {
            let Some(name) = event.topic.clone().filter(|name| !self.topics.contains_key(name)) else {
                continue;
            };
            let topic = topics.entry(name).or_default();
            topic.key = catalog.key_of(event);
            topic.value.push(event.name.to_string());
        }
        topics
    }

    /// The type that a topic or subject names. A primitive's name will do too, as keys often are.
    pub fn type_named(project: &Project, name: &str) -> Option<Schema> {
        project.schema(name).or_else(|| Schema::parse(&format!("\"{name}\"")).ok())
    }

    /// Leaves out the types that a part of a project lacks.
    #[cfg(feature = "breaking")]
    pub(crate) fn within(&self, project: &Project) -> Naming {
        let (mut naming, has) = (self.clone(), |name: &String| Naming::type_named(project, name).is_some());
        naming.subjects.retain(|_, target| is_source_file(target) || has(target));
        naming.topics.retain(|_, topic| {
            topic.key = topic.key.take().filter(has);
            topic.value.retain(has);
            topic.key.is_some() || !topic.value.is_empty()
        });
        naming
    }

    /// Each subject with its self-contained schema, sorted by subject.
    pub fn subjects(&self, project: &Project) -> Result<Vec<(String, Schema)>, Report> {
        let mut subjects = Vec::new();
        for (subject, target) in &self.subjects {
            subjects.push((
                subject.clone(),
                if is_source_file(target) { self.file(target)? } else { find(project, target)? },
            ));
        }
        let (catalog, mut topics) = (project.catalog(), self.topics(project));
        let has_folders = catalog.conventions().topics;
        if has_folders && self.strategy == Some(Strategy::TopicRecord) {
            topics = self.topics.clone();
            for (subject, name) in catalog.subjects() {
                subjects.push((subject, find(project, &name)?));
            }
        }
        match (self.strategy, topics.is_empty()) {
            (Some(Strategy::TopicRecord), true) if has_folders => {}
            (None, true) if !subjects.is_empty() => {}
            (None, _) => {
                let help = "give --strategy topic, record or topic-record, or set `strategy` under [registry] in avrel.toml";
                return Err(mistake("the project does not say how its subjects are named", help));
            }
            (Some(Strategy::Record), true) => {
                subjects.extend(project.schemas().map(|it| (it.root().label().to_owned(), it)))
            }
            (Some(_), true) => {
                let help =
                    "give --topic NAME=TYPE, or write [topics.NAME] with value = \"a.Type\" in avrel.toml";
                return Err(mistake("this strategy needs to know which types each topic carries", help));
            }
            (Some(strategy), false) => {
                for (name, topic) in &topics {
                    subjects.extend(of_part(project, strategy, name, Part::Key, topic.key.as_slice())?);
                    subjects.extend(of_part(project, strategy, name, Part::Value, &topic.value)?);
                }
            }
        }
        subjects.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(subjects)
    }

    fn file(&self, path: &str) -> Result<Schema, Report> {
        match Compiler::new().compile_file(self.folder.join(path))?.contents {
            Contents::Schema(schema) => Ok(schema),
            _ => Err(mistake(
                format!("{path} has no main schema"),
                "give the subject the full name of a type instead",
            )),
        }
    }
}

/// Several types under one subject make a union.
fn of_part(
    project: &Project,
    strategy: Strategy,
    topic: &str,
    part: Part,
    names: &[String],
) -> Result<Vec<(String, Schema)>, Report> {
    let schemas = names.iter().map(|name| find(project, name)).collect::<Result<Vec<_>, _>>()?;
    if strategy == Strategy::Topic && schemas.len() > 1 {
        return Ok(vec![(
            strategy.subject(topic, part, ""),
            Schema::parse(&avrel_schema::types_to_json(&schemas))?,
        )]);
    }
    Ok(schemas
        .into_iter()
        .map(|schema| (strategy.subject(topic, part, schema.root().label()), schema))
        .collect())
}

fn find(project: &Project, name: &str) -> Result<Schema, Report> {
    Naming::type_named(project, name).ok_or_else(|| {
        let schemas: Vec<Schema> = project.schemas().collect();
        let names = || schemas.iter().map(|schema| schema.root().label());
        let meant =
            names().find(|full| full.rsplit('.').next() == Some(name)).or_else(|| closest(name, names()));
        let help = meant
            .map_or("use a full name, with its namespace".into(), |meant| format!("did you mean `{meant}`?"));
        mistake(format!("the project has no type `{name}` to publish"), &help)
    })
}
