//! The attributes that speak to Java. Those that become code are checked, so that they can be nothing more.

use avrel_schema::Name;
use avrel_schema::json::{self, Dialect, Json, Object, Value, Writer};
use avrel_schema::source::{SourceId, Span};

use crate::text::is_invisible;
use crate::{Result, refuse};

/// The annotations of `javaAnnotation`, which holds one or a list.
pub(super) fn annotations(attributes: &Object, owner: &Name) -> Result<Vec<String>> {
    let Some(value) = attributes.get("javaAnnotation") else { return Ok(Vec::new()) };
    let annotation = |json: &Json| match json.as_str().map(str::trim) {
        Some(text) if is_annotation(text) => Ok(format!("@{text}")),
        _ => Err(refuse(format!("a `javaAnnotation` in `{owner}` is not one annotation"))
            .help("write it as Name or Name(arguments), with no @")),
    };
    value.as_array().unwrap_or(std::slice::from_ref(value)).iter().map(annotation).collect()
}

pub(super) fn class_name<'a>(attributes: &'a Object, key: &str, owner: &Name) -> Result<Option<&'a str>> {
    let name = |json: &'a Json| json.as_str().filter(|name| is_qualified_name(name));
    let wrong = || refuse(format!("a `{key}` in `{owner}` is not the name of a class"));
    attributes.get(key).map(|json| name(json).ok_or_else(wrong)).transpose()
}

fn is_qualified_name(name: &str) -> bool {
    name.replace('$', "_").split('.').all(avrel_schema::is_identifier)
}

fn is_annotation(text: &str) -> bool {
    let Some((name, rest)) = text.split_once('(') else { return is_qualified_name(text) };
    let Some(arguments) = rest.strip_suffix(')') else { return false };
    let (mut characters, mut depth, mut is_quoted) = (arguments.chars(), 0, false);
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted.toggle(),
            '\\' if is_quoted && characters.next().is_some_and(|next| "\\\"'bfnrt".contains(next)) => {}
            '\\' => return false,
            _ if is_invisible(character) => return false,
            _ if is_quoted => {}
            '(' => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if character.is_alphanumeric() || " _$.,=-+{}@".contains(character) => {}
            _ => return false,
        }
    }
    is_qualified_name(name.trim_end()) && depth == 0 && !is_quoted
}

/// A schema or protocol with `avro.java.string` on its strings and maps.
pub(super) fn with_java_strings(text: &str) -> String {
    let Some(mut json) = json::parse(text, Dialect::Json, SourceId::new(0), &mut Vec::new()) else {
        return text.into();
    };
    mark(&mut json);
    let mut out = Writer::compact();
    out.json(&json);
    out.finish()
}

fn mark(json: &mut Json) {
    let text = |text: &str| Value::String(text.into()).at(Span::default());
    if json.as_str() == Some("string") {
        let mut object = Object::default();
        object.push("type", text("string"));
        json.value = Value::Object(object);
    }
    match &mut json.value {
        Value::Array(branches) => branches.iter_mut().for_each(mark),
        Value::Object(object) => {
            let kind = object.get("type").and_then(Json::as_str).unwrap_or_default().to_owned();
            match kind.as_str() {
                "array" => mark_at(object, "items", mark),
                "map" => mark_at(object, "values", mark),
                "record" | "error" => mark_at(object, "fields", mark_fields),
                "" => {
                    mark_at(object, "types", mark);
                    mark_at(object, "messages", mark_messages);
                }
                _ => {}
            }
            let is_text =
                kind == "string" && object.get("logicalType").and_then(Json::as_str) != Some("uuid");
            if (is_text || kind == "map") && object.get("avro.java.string").is_none() {
                object.push("avro.java.string", text("String"));
            }
        }
        _ => {}
    }
}

fn mark_fields(fields: &mut Json) {
    let Value::Array(fields) = &mut fields.value else { return };
    for field in fields {
        if let Value::Object(field) = &mut field.value {
            mark_at(field, "type", mark);
        }
    }
}

fn mark_messages(messages: &mut Json) {
    let Value::Object(messages) = &mut messages.value else { return };
    for message in &mut messages.0 {
        if let Value::Object(message) = &mut message.value.value {
            mark_at(message, "request", mark_fields);
            mark_at(message, "response", mark);
        }
    }
}

fn mark_at(object: &mut Object, key: &str, mark: fn(&mut Json)) {
    object.0.iter_mut().filter(|member| member.key == key).for_each(|member| mark(&mut member.value));
}
