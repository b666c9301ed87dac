//! Turns any text into names that Avro and SQL accept, and keeps them apart.

use avrel_schema::Field;
use foldhash::HashSet;
use sha2::{Digest, Sha256};

/// Characters outside `A-Za-z0-9_` become `_`, and a leading digit gets one before it.
pub(crate) fn clean(text: &str) -> String {
    let name = text.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| !first.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// Whether a field is named by cleaning its key. Elsewhere another key may have been given the same name.
pub(crate) fn is_named_after_key(field: &Field) -> bool {
    let is_number = |rest: &str| rest.strip_prefix('_').is_some_and(|it| it.parse::<u32>().is_ok());
    field.json_name() != field.name
        && field.name.strip_prefix(&clean(field.json_name())).is_some_and(|it| it.is_empty() || is_number(it))
}

/// The name for a type of message. Cleaning would make most names in another script the same, so those end in a digest.
pub(crate) fn for_type(text: &str) -> String {
    if text.is_ascii() { clean(text) } else { format!("{}_{}", clean(text), digest(text)) }
}

fn digest(text: &str) -> String {
    Sha256::digest(text)[..4].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Names that are in use.
pub(crate) struct Names {
    taken: HashSet<String>,
    ignores_case: bool,
    longest: usize,
}

impl Names {
    /// For Avro, which tells cases apart and has no limit.
    pub(crate) fn exact() -> Names {
        Names { taken: HashSet::default(), ignores_case: false, longest: usize::MAX }
    }

    pub(crate) fn for_sql(longest: usize) -> Names {
        Names { taken: HashSet::default(), ignores_case: true, longest }
    }

    /// A name that is too long is cut, and ends in a digest of the whole.
    pub(crate) fn fitted(&self, name: &str) -> String {
        if name.len() <= self.longest {
            return name.to_owned();
        }
        format!("{}_{}", &name[..self.longest - 9], digest(name))
    }

    pub(crate) fn take(&mut self, name: &str) -> Option<String> {
        let name = self.fitted(name);
        self.taken.insert(if self.ignores_case { name.to_lowercase() } else { name.clone() }).then_some(name)
    }

    /// The name itself if it is free, and otherwise with the lowest free `_2`, `_3` and so on.
    pub(crate) fn take_numbered(&mut self, name: &str) -> String {
        self.take(name)
            .or_else(|| (2..).find_map(|number| self.take(&format!("{name}_{number}"))))
            .unwrap_or_default()
    }

    /// Names each of `wanted`. Lower ranks choose first, and nobody's own name goes to another as a numbered one.
    pub(crate) fn assign<R: Ord>(&mut self, wanted: &[(String, R)]) -> Vec<String> {
        let mut order: Vec<usize> = (0..wanted.len()).collect();
        order.sort_by_key(|&at| &wanted[at].1);
        let mut names = vec![String::new(); wanted.len()];
        order.retain(|&at| self.take(&wanted[at].0).map(|name| names[at] = name).is_none());
        order.into_iter().for_each(|at| names[at] = self.take_numbered(&wanted[at].0));
        names
    }
}
