//! Hands out a mapping's annotations, and reports those that nothing took.

use avrel_schema::Diagnostic;
use avrel_schema::diagnostic::closest;
use avrel_schema::source::Span;
use foldhash::HashSet;

use crate::Mapping;
use crate::mapping::mistake;

pub(super) struct Annotator<'m> {
    mapping: &'m Mapping,
    visited: HashSet<String>,
    taken: HashSet<Span>,
}

impl<'m> Annotator<'m> {
    pub(super) fn new(mapping: &'m Mapping) -> Self {
        Annotator { mapping, visited: HashSet::default(), taken: HashSet::default() }
    }

    pub(super) fn visit(&mut self, path: &str) {
        if !self.mapping.annotations.is_empty() {
            self.visited.insert(path.to_owned());
        }
    }

    /// Whether a flag departs from its default, or a name is given.
    pub(super) fn has(&self, path: &str, key: &str) -> bool {
        self.get(path, key).is_some()
    }

    fn get(&self, path: &str, key: &str) -> Option<(&'m str, Span)> {
        let (value, span) = self.mapping.annotations.get(path)?.get(key)?;
        let default = if key == "isPersistent" { "true" } else { "false" };
        (!key.starts_with("is") || value != default).then_some((value, *span))
    }

    pub(super) fn take_name(&mut self, path: &str, key: &str) -> Option<(&'m str, Span)> {
        self.get(path, key).inspect(|(_, span)| _ = self.taken.insert(*span))
    }

    pub(super) fn take(&mut self, path: &str, key: &str) -> bool {
        self.take_name(path, key).is_some()
    }

    /// The paths just below a record that name several of its fields.
    pub(super) fn groups(&self, path: &str) -> Vec<(&'m str, Span)> {
        let prefix = format!("{path}.");
        let below = self
            .mapping
            .annotations
            .range(prefix.clone()..)
            .map_while(|(path, it)| Some((path.strip_prefix(&prefix)?, it["path"].1)));
        below.filter(|(rest, _)| rest.contains(',') && !rest.contains('.')).collect()
    }

    pub(super) fn leftovers(&self) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        for (path, annotations) in &self.mapping.annotations {
            if !self.visited.contains(path) {
                let mut above = path.match_indices('.').map(|(at, _)| &path[..at]);
                let unmatched = mistake(format!("`{path}` matches nothing"), annotations["path"].1);
                found.push(match (above.find(|it| self.has(it, "isIgnored")), closest(path, self.visited.iter().map(String::as_str))) {
                    (Some(ignored), _) => unmatched.help(format!("`{ignored}` is ignored, with all that is below it")),
                    (_, Some(meant)) => unmatched.help(format!("did you mean `{meant}`?")),
                    _ => unmatched.help("a path starts with a record's name, and has `<KEY>` below a map and nowhere else"),
                });
                continue;
            }
            let given = annotations
                .keys()
                .filter(|&&key| key != "path")
                .filter_map(|key| Some((key, self.get(path, key)?.1)));
            for (key, span) in given.filter(|(_, span)| !self.taken.contains(span)) {
                let rule = if self.has(path, "isIgnored") && *key != "isIgnored" {
                    "the field is ignored"
                } else {
                    rule(key)
                };
                found.push(mistake(format!("`{key}` does not apply to `{path}`"), span).help(rule));
            }
        }
        found
    }
}

fn rule(key: &str) -> &'static str {
    match key {
        "isKey" => "a key is a field of a scalar type other than float and double",
        "isIgnored" => "only a field can be ignored",
        "isTable" => "it is for a record or an array, and not together with isMap",
        "isParent" => "it needs isTable on a record with an isKey field",
        "isPersistent" => "false needs isTable and isParent",
        "isOneToOne" => "it needs isTable on a record, and not isParent",
        "isMap" => "it is for a map, or a record whose fields have one shape, and not together with isTable",
        "tableName" => "no table arises here; add isTable or isMap",
        "isEncrypted" => "it is for a string or bytes with no logical type",
        _ => "it needs isEncrypted",
    }
}
