//! Works out what publishing would do by doing it to a copy of the registry in memory.

use std::sync::Arc;

use avrel_client::registry::api::{Config, Mode, Reference, SchemaBody};
use avrel_client::registry::{Client, Error, Result};
use avrel_schema::plan::{Direction, Level};
use foldhash::{HashMap, HashSet};

use super::Publication;
use crate::Registry;
use crate::access::Actor;
use crate::change::Change;
use crate::content::Content;
use crate::rules::{Flags, Session, Verdict};

/// What applying would do, subject by subject.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan {
    /// In the order of registering.
    pub steps: Vec<Step>,
}

/// One subject of a [`Plan`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Step {
    /// What is to be registered.
    pub publication: Publication,
    /// What that would do.
    pub action: Action,
}

/// What registering one schema would do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing: it is the latest version, with this number.
    Unchanged(i32),
    /// Nothing: it is this version, but a later one stays the latest.
    Superseded(i32),
    /// Start a new subject.
    Create(i32),
    /// Add a version with this number.
    Update(i32),
    /// Fail, for these reasons.
    Refused(Vec<String>),
}

impl Action {
    /// The number of the version that holds the schema, or will.
    pub fn version(&self) -> Option<i32> {
        match *self {
            Action::Unchanged(it) | Action::Superseded(it) | Action::Create(it) | Action::Update(it) => {
                Some(it)
            }
            Action::Refused(_) => None,
        }
    }
}

impl Plan {
    /// Reads the history and settings of the subjects, and changes nothing.
    ///
    /// A schema must pass its subject's level, and `level` too if the project has one. A subject that is
    /// set to NONE is checked as BACKWARD, unless `level` says otherwise.
    pub fn new(client: &Client, publications: Vec<Publication>, level: Option<Level>) -> Result<Plan> {
        let mut rehearsal = Rehearsal {
            client,
            copy: Registry::in_memory(),
            actor: Actor::anonymous(),
            loaded: HashSet::default(),
        };
        let (mut steps, mut versions) = (Vec::new(), HashMap::default());
        let found = client.for_each(&publications, |it| Subject::fetch(client, &it.subject))?;
        for (publication, found) in publications.into_iter().zip(found) {
            let subject = rehearsal.load(&publication.subject, found)?;
            let action = match request(&publication, &versions) {
                Ok(body) => rehearsal.register(&subject, &body, level),
                Err(blocker) => {
                    Action::Refused(vec![format!("it refers to {blocker}, which cannot be registered")])
                }
            };
            versions.extend(action.version().map(|version| (publication.subject.clone(), version)));
            steps.push(Step { publication, action });
        }
        Ok(Plan { steps })
    }

    /// Whether nothing is refused.
    pub fn is_clean(&self) -> bool {
        self.steps.iter().all(|step| step.action.version().is_some())
    }

    /// Registers what is new, if the plan is clean, and calls `done` with each step and its id. Nothing is ever deleted.
    ///
    /// After a failure, a new plan takes up where this one stopped.
    pub fn apply(&self, client: &Client, mut done: impl FnMut(&Step, i32)) -> Result<()> {
        if !self.is_clean() {
            return Err(Error::Invalid("the plan is not clean, so nothing was registered".into()));
        }
        let mut versions = HashMap::default();
        for step in &self.steps {
            let subject = &step.publication.subject;
            let mut version = step.action.version();
            if let Action::Create(_) | Action::Update(_) = step.action {
                let body = request(&step.publication, &versions)
                    .map_err(|it| Error::Invalid(format!("{it} has no version")))?;
                let registered = client.register(subject, &body)?;
                // An older registry answers with only the id.
                version = match registered.version {
                    Some(version) => Some(version),
                    None => client.look_up(subject, &body)?.and_then(|found| found.version).or(version),
                };
                done(step, registered.id.unwrap_or_default());
            }
            versions.extend(version.map(|version| (subject.clone(), version)));
        }
        Ok(())
    }
}

/// Fails with the name of a reference that has no version.
fn request(
    publication: &Publication,
    versions: &HashMap<String, i32>,
) -> std::result::Result<SchemaBody, String> {
    let reference = |name: &String| {
        Ok(Reference { name: name.clone(), subject: name.clone(), version: *versions.get(name).ok_or(name)? })
    };
    let references =
        publication.references.iter().map(reference).collect::<std::result::Result<_, String>>()?;
    Ok(SchemaBody::avro(&publication.text, references))
}

/// What the registry has under one name.
struct Subject {
    config: Config,
    mode: Mode,
    history: Vec<SchemaBody>,
}

impl Subject {
    fn fetch(client: &Client, name: &str) -> Result<Subject> {
        let (config, mode) = (client.effective_config(name)?, client.effective_mode(name)?);
        Ok(Subject { config, mode, history: client.history(name)? })
    }
}

struct Rehearsal<'c> {
    client: &'c Client,
    copy: Registry,
    actor: Actor,
    loaded: HashSet<String>,
}

impl Rehearsal<'_> {
    /// Copies a subject's settings, its history and that of all it refers to. Returns the subject that the name stands for.
    fn load(&mut self, name: &str, mut found: Subject) -> Result<String> {
        self.change(vec![Change::Config {
            scope: name.into(),
            config: Some(Box::new(found.config.clone())),
        }])?;
        let subject = self.copy.read(&self.actor, |session| session.unaliased(name.into()));
        if subject != name {
            found = Subject::fetch(self.client, &subject)?;
            found.config.alias = None;
        }
        self.change(vec![
            Change::Config { scope: subject.clone(), config: Some(Box::new(found.config)) },
            Change::Mode { scope: subject.clone(), mode: Some(found.mode) },
        ])?;
        let mut pending = vec![(subject.clone(), Some(found.history))];
        while let Some((next, history)) = pending.pop() {
            if !self.loaded.insert(next.clone()) {
                continue;
            }
            for body in history.map_or_else(|| self.client.history(&next), Ok)? {
                pending.extend(body.references.iter().map(|reference| (reference.subject_from(&next), None)));
                self.change(stored(&next, body))?;
            }
        }
        Ok(subject)
    }

    fn change(&self, new: Vec<Change>) -> Result<()> {
        Ok(self.copy.write(&self.actor, |_, changes| {
            changes.extend(new);
            Ok(())
        })?)
    }

    fn register(&self, subject: &str, body: &SchemaBody, level: Option<Level>) -> Action {
        let rehearsed = self.copy.write(&self.actor, |session, changes| {
            let latest = session.state.live(subject).next_back().map(|version| version.number);
            let existing = |number| {
                if latest == Some(number) { Action::Unchanged(number) } else { Action::Superseded(number) }
            };
            if let Some(version) = session.registered(subject, body, Flags::default())? {
                return Ok(existing(version.number));
            }
            let reasons = reasons(session, subject, body, level)?;
            if !reasons.is_empty() {
                return Ok(Action::Refused(reasons));
            }
            let number = session.register(subject, body, Flags::default(), changes)?.number;
            Ok(match latest {
                _ if changes.is_empty() => existing(number),
                Some(_) => Action::Update(number),
                None => Action::Create(number),
            })
        });
        rehearsed.unwrap_or_else(|error| Action::Refused(vec![error.message]))
    }
}

fn stored(subject: &str, body: SchemaBody) -> Vec<Change> {
    let (subject, version) = (subject.to_owned(), body.version.unwrap_or_default());
    let content = Content::new(body.schema, body.references, body.metadata, body.rule_set);
    let deletion = (body.deleted == Some(true))
        .then(|| Change::SoftDelete { subject: subject.clone(), versions: vec![version] });
    let (id, guid) = (body.id.unwrap_or_default(), content.guid());
    std::iter::once(Change::Register { subject, version, id, guid, content: Some(Arc::new(content)) })
        .chain(deletion)
        .collect()
}

/// Why the schema fails the subject's level or the project's.
fn reasons(
    session: Session,
    subject: &str,
    body: &SchemaBody,
    wanted: Option<Level>,
) -> crate::errors::Result<Vec<String>> {
    let own = session.test(subject, body, None, Flags::default())?;
    let is_off = own.level == Level::None;
    let extra = wanted
        .or(is_off.then_some(Level::Backward))
        .filter(|&level| level != own.level && own.is_compatible());
    let Some(level) = extra else { return Ok(describe(&own)) };
    let mut reasons = describe(&session.test_at(subject, body, level)?);
    if wanted.is_none() && !reasons.is_empty() {
        reasons.push(
            "the subject's level is NONE, which counts as BACKWARD unless the project says NONE too".into(),
        );
    }
    Ok(reasons)
}

fn describe(verdict: &Verdict) -> Vec<String> {
    let problems = verdict.failure.iter().flat_map(|(old, problems)| {
        problems.iter().map(move |(direction, problem)| match direction {
            Direction::Backward => {
                format!("{}: it cannot read version {}: {problem}", verdict.level, old.number)
            }
            Direction::Forward => {
                format!("{}: version {} cannot read it: {problem}", verdict.level, old.number)
            }
        })
    });
    verdict.reserved.iter().cloned().chain(problems).collect()
}
