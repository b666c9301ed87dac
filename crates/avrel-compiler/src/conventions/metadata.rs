//! Gives an event its first field, `metadata`.

use avrel_schema::json::{Json, Value};
use avrel_schema::{Code, Diagnostic, Name};

use crate::tree::{Part, defined_name, is_record, object, text};

/// The field's type is `definition` if there is one, and otherwise only named. A record that has the field keeps it.
pub(crate) fn add_metadata(
    record: &mut Json,
    enclosing: &str,
    full_name: &str,
    definition: Option<Json>,
) -> Option<Diagnostic> {
    let name = defined_name(Part::Type, record, enclosing).filter(|_| is_record(record))?;
    let span = record.get("name")?.span;
    if record.get("fields").is_none() && record.get("extends").is_some() {
        record.as_object_mut()?.push("fields", Value::Array(Vec::new()).at(span));
    }
    let Value::Array(fields) = &mut record.get_mut("fields")?.value else { return None };
    if let Some(own) =
        fields.iter().find(|field| field.get("name").and_then(Json::as_str) == Some("metadata"))
    {
        let ty = own.get("type")?;
        let used = ty
            .as_str()
            .map(|it| Name::new(it, name.namespace()))
            .or_else(|| defined_name(Part::Type, ty, name.namespace()));
        return used.is_none_or(|used| used.full() != full_name).then(|| {
            Diagnostic::error(
                Code::Convention,
                format!("`{name}` has a field `metadata` that is not a `{full_name}`"),
            )
            .at(ty.span.opening())
            .help("rename the field, or exclude the event from getting metadata")
        });
    }
    let members = [
        ("name", text("metadata", span)),
        ("doc", text("Standard metadata for all schemas", span)),
        ("type", definition.unwrap_or_else(|| text(full_name, span))),
    ];
    fields.insert(0, object(members, span));
    None
}
