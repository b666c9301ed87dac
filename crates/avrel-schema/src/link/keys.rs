//! Reads the members of an object, and reports those that are missing, misspelt or of the wrong kind.

use super::{Linker, Rules};
use crate::diagnostic::closest;
use crate::json::{Json, Member, Object, Value};
use crate::{Code, Diagnostic};

/// Optional keys whose misspelling would silently change the meaning.
const EASILY_MISSPELT: [&str; 5] = ["default", "namespace", "aliases", "logicalType", "extends"];

impl Linker<'_> {
    /// The value of a key that `owner`, as in "a record", must have.
    pub(super) fn required<'j>(&mut self, json: &'j Json, key: &str, owner: &str) -> Option<&'j Json> {
        let value = json.get(key);
        if value.is_none() {
            self.report(missing_key(json, key, owner));
        }
        value
    }

    pub(super) fn required_text<'j>(&mut self, json: &'j Json, key: &str, owner: &str) -> Option<&'j str> {
        let value = self.required(json, key, owner)?;
        if value.as_str().is_none() {
            self.report(wrong_value(value, &format!("`{key}`"), "a string"));
        }
        value.as_str()
    }

    pub(super) fn required_list<'j>(&mut self, json: &'j Json, key: &str, owner: &str) -> Option<&'j [Json]> {
        let value = self.required(json, key, owner)?;
        if value.as_array().is_none() {
            self.report(wrong_value(value, &format!("`{key}`"), "a list"));
        }
        value.as_array()
    }

    /// Null counts as absent, as it does in Java.
    pub(super) fn optional_text<'j>(&mut self, json: &'j Json, key: &str) -> Option<&'j str> {
        let value = json.get(key).filter(|value| value.value != Value::Null)?;
        if value.as_str().is_none() {
            self.report_if_strict(wrong_value(value, &format!("`{key}`"), "a string"));
        }
        value.as_str()
    }

    pub(super) fn doc(&mut self, json: &Json) -> Option<String> {
        if self.rules == Rules::Project
            && let Some(lines) = json.get("doc").and_then(Json::as_array)
            && let Some(lines) = lines.iter().map(Json::as_str).collect::<Option<Vec<_>>>()
        {
            return Some(lines.join(" "));
        }
        self.optional_text(json, "doc").map(str::to_owned)
    }

    /// The distinct strings of the `aliases` list.
    pub(super) fn aliases<'j>(&mut self, json: &'j Json) -> Vec<&'j str> {
        let Some(value) = json.get("aliases") else { return Vec::new() };
        let names =
            value.as_array().and_then(|items| items.iter().map(Json::as_str).collect::<Option<Vec<_>>>());
        let Some(mut names) = names else {
            self.report_if_strict(wrong_value(value, "`aliases`", "a list of strings"));
            return Vec::new();
        };
        let mut seen = foldhash::HashSet::default();
        names.retain(|&name| seen.insert(name));
        names
    }

    /// The members whose keys are not in `known`, which stay on the schema as they are.
    pub(super) fn attributes(&mut self, json: &Json, known: &[&str]) -> Object {
        let members = json.as_object().into_iter().flat_map(Object::iter);
        let attributes: Vec<Member> =
            members.filter(|member| !known.contains(&member.key.as_str())).cloned().collect();
        if self.rules != Rules::Lenient {
            for member in &attributes {
                self.check_spelling(json, member, known);
            }
        }
        Object(attributes)
    }

    fn check_spelling(&mut self, json: &Json, member: &Member, known: &[&str]) {
        let key = member.key.as_str();
        let applies =
            |meant: &str| (known.contains(&meant) || meant == "logicalType") && json.get(meant).is_none();
        let is_near = |meant: &str| {
            key.len().abs_diff(meant.len()) <= 1
                && strsim::osa_distance(&key.to_lowercase(), &meant.to_lowercase()) <= 1
        };
        let mistake = if key.trim() != key && applies(key.trim()) {
            misspelt_key(member, key.trim())
        } else if let Some(meant) =
            EASILY_MISSPELT.into_iter().find(|&meant| applies(meant) && is_near(meant))
        {
            Diagnostic { severity: crate::Severity::Warning, ..misspelt_key(member, meant) }
        } else {
            return;
        };
        self.report(mistake);
    }
}

fn misspelt_key(member: &Member, meant: &str) -> Diagnostic {
    let message = if member.key.trim() == meant {
        format!("the key \"{}\" has a stray space", member.key)
    } else {
        format!("`{}` is not a key that Avro knows", member.key)
    };
    // An IDL annotation or a bare key is as long as its span, and has no quotes to keep.
    let is_bare = member.key_span.range().len() == member.key.len();
    let replacement = if is_bare { meant.to_owned() } else { format!("\"{meant}\"") };
    let mistake = Diagnostic::error(Code::MisspeltKey, message).at(member.key_span);
    mistake.fix(format!("did you mean `{meant}`?"), member.key_span, replacement)
}

fn missing_key(json: &Json, key: &str, owner: &str) -> Diagnostic {
    let is_meant = |member: &&Member| {
        !matches!(member.key.as_str(), "name" | "type") && closest(member.key.trim(), [key]).is_some()
    };
    if let Some(member) = json.as_object().and_then(|object| object.iter().find(is_meant)) {
        return misspelt_key(member, key);
    }
    let example = match key {
        "type" | "items" | "values" | "response" => "\"string\"",
        "fields" | "request" => "[{\"name\": \"id\", \"type\": \"long\"}]",
        "symbols" => "[\"FIRST\", \"SECOND\"]",
        "size" => "16",
        _ => "\"Example\"",
    };
    let span = json.get("name").or(json.get("type")).map_or(json.span.opening(), |near| near.span);
    let mistake = Diagnostic::error(Code::MissingKey, format!("{owner} needs `{key}`")).at(span);
    mistake.help(format!("add it, as in \"{key}\": {example}"))
}

pub(super) fn wrong_value(value: &Json, what: &str, expected: &str) -> Diagnostic {
    let is_bracketed = matches!(value.value, Value::Array(_) | Value::Object(_));
    let span = if is_bracketed { value.span.opening() } else { value.span };
    let mistake = Diagnostic::error(Code::WrongValue, format!("{what} must be {expected}"))
        .label(span, format!("this is {}", value.describe()));
    match expected {
        "a string" if !is_bracketed => mistake.help("put it in quotes"),
        _ if expected.starts_with("a list") && value.as_array().is_none() => {
            mistake.help("put it in `[` and `]`")
        }
        _ => mistake,
    }
}
