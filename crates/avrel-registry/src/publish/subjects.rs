//! Turns subjects and their schemas into the texts to register, in an order that works.

use avrel_client::registry::{Error, Result};
use avrel_schema::Schema;
use foldhash::{HashMap, HashSet};

/// One schema for one subject.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Publication {
    /// The subject.
    pub subject: String,
    /// The text to register.
    pub text: String,
    /// The full names of the types that the text only names. Each is the subject of an earlier publication.
    pub references: Vec<String>,
}

/// Self-contained texts; or with `shared`, texts that refer to other subjects for those types and for
/// any other that several use. Such a type has its full name as its subject, and comes first.
pub fn publications(subjects: &[(String, Schema)], shared: Option<&[Schema]>) -> Result<Vec<Publication>> {
    let separate = shared.map(|shared| separate_types(subjects, shared)).unwrap_or_default();
    let mut lister = Lister { separate, listed: Vec::new(), positions: HashMap::default() };
    subjects.iter().try_for_each(|(subject, schema)| lister.add(subject, schema))?;
    Ok(lister.listed.into_iter().map(|(publication, _)| publication).collect())
}

fn separate_types(subjects: &[(String, Schema)], shared: &[Schema]) -> HashSet<String> {
    let mut users: HashMap<&str, HashSet<&str>> = HashMap::default();
    let mut seen = HashSet::default();
    for (_, schema) in subjects {
        let graph = schema.graph();
        for user in graph.named_types(&[schema.id()]).into_iter().filter(|&id| seen.insert(graph[id].label()))
        {
            for used in graph.held_by(user) {
                users.entry(graph[used].label()).or_default().insert(graph[user].label());
            }
        }
    }
    let widely_used = users.into_iter().filter(|(_, users)| users.len() > 1).map(|(name, _)| name);
    shared.iter().map(|schema| schema.root().label()).chain(widely_used).map(str::to_owned).collect()
}

struct Lister {
    separate: HashSet<String>,
    listed: Vec<(Publication, Schema)>,
    positions: HashMap<String, usize>,
}

impl Lister {
    fn add(&mut self, subject: &str, schema: &Schema) -> Result<()> {
        match self.positions.get(subject) {
            Some(&at) if self.listed[at].1 == *schema => return Ok(()),
            Some(_) => {
                return Err(Error::Invalid(format!("the subject {subject} would get two different schemas")));
            }
            None => {}
        }
        let (graph, root) = (schema.graph(), schema.id());
        let (mut references, mut known, mut inline) =
            (Vec::new(), HashSet::default(), HashSet::from_iter([root]));
        let mut pending = if self.separate.is_empty() { Vec::new() } else { graph.named_children(root) };
        pending.reverse();
        while let Some(id) = pending.pop() {
            if known.contains(&id) || inline.contains(&id) {
                continue;
            }
            let name = graph[id].label();
            // References cannot form a cycle, so types that hold each other stay together.
            if self.separate.contains(name)
                && let held = graph.named_types(&[id])
                && !held.iter().any(|it| inline.contains(it))
            {
                self.add(name, &schema.at(id))?;
                references.push(name.to_owned());
                known.extend(held);
            } else {
                inline.insert(id);
                pending.extend(graph.named_children(id).into_iter().rev());
            }
        }
        let text = schema.to_string_referring(&Vec::from_iter(known));
        self.positions.insert(subject.to_owned(), self.listed.len());
        self.listed.push((Publication { subject: subject.to_owned(), text, references }, schema.clone()));
        Ok(())
    }
}
