//! Writes a tree as block-style YAML that both YAML 1.1 and 1.2 read back the same.

use std::fmt::Write;

use avrel_schema::json::{self, Dialect, Json, Value};
use avrel_schema::source::SourceId;

use super::parse::plain_value;

/// Rewrites JSON text. JSON is itself YAML, so text that is past the parser's limits stays as it is.
pub(crate) fn from_json(text: &str) -> String {
    let Some(tree) = json::parse(text, Dialect::Json, SourceId::default(), &mut Vec::new()) else {
        return text.to_owned();
    };
    let mut out = String::new();
    block(&tree, 0, &mut out);
    out
}

/// Writes a value whose first line is already indented.
fn block(json: &Json, indent: usize, out: &mut String) {
    if let Some(line) = one_line(json) {
        _ = writeln!(out, "{line}");
    } else if let Some(items) = json.as_array() {
        for (at, item) in items.iter().enumerate() {
            _ = write!(out, "{:1$}- ", "", if at == 0 { 0 } else { indent });
            block(item, indent + 2, out);
        }
    } else if let Some(object) = json.as_object() {
        for (at, member) in object.iter().enumerate() {
            _ = write!(out, "{:1$}", "", if at == 0 { 0 } else { indent });
            // A key on the line of its value may have at most 1,024 characters.
            _ = match string(&member.key, false) {
                key if key.len() > 1_000 => write!(out, "? {key}\n{:indent$}:", ""),
                key => write!(out, "{key}:"),
            };
            _ = match one_line(&member.value) {
                Some(_) => write!(out, " "),
                None => write!(out, "\n{:1$}", "", indent + 2),
            };
            block(&member.value, indent + 2, out);
        }
    }
}

fn one_line(json: &Json) -> Option<String> {
    match &json.value {
        Value::Array(items) => {
            let items = items.iter().map(|item| scalar(item, true)).collect::<Option<Vec<_>>>()?;
            Some(format!("[{}]", items.join(", "))).filter(|line| line.len() <= 80)
        }
        Value::Object(object) => object.is_empty().then(|| "{}".into()),
        _ => scalar(json, false),
    }
}

fn scalar(json: &Json, is_in_brackets: bool) -> Option<String> {
    match &json.value {
        Value::Array(_) | Value::Object(_) => None,
        Value::String(text) => Some(string(text, is_in_brackets)),
        // YAML 1.1 wants a sign on the exponent.
        Value::Float(_) => Some(json.to_string().replace('E', "e+").replace("+-", "-")),
        _ => Some(json.to_string()),
    }
}

fn string(text: &str, is_in_brackets: bool) -> String {
    let allowed = if is_in_brackets { "_-. " } else { "_-. ,()/';" };
    let is_old_boolean =
        ["y", "n", "yes", "no", "on", "off"].iter().any(|word| word.eq_ignore_ascii_case(text));
    let is_plain = text.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_alphanumeric() || allowed.contains(character));
    if is_plain && !is_old_boolean && plain_value(text).is_none() {
        return text.to_owned();
    }
    double_quoted(text)
}

pub(super) fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' | '\t' => out.extend(character.escape_default()),
            _ if character.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(character) => {
                _ = write!(out, "\\u{:04x}", u32::from(character));
            }
            _ => out.push(character),
        }
    }
    out + "\""
}
