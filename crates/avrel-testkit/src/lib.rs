//! Schema shorthand and seeded generators, shared by the tests of every crate.

mod mutate;
mod random_schema;

pub use mutate::mutate;
pub use random_schema::{Flavour, random_schema};
pub use serde_json::{Value as Json, json};

/// A record with these fields.
pub fn record(name: &str, fields: &[Json]) -> Json {
    json!({"type": "record", "name": name, "fields": fields})
}

/// A field with no default.
pub fn field(name: &str, ty: impl Into<Json>) -> Json {
    json!({"name": name, "type": ty.into()})
}

/// An enum.
pub fn enumeration(name: &str, symbols: &[&str]) -> Json {
    json!({"type": "enum", "name": name, "symbols": symbols})
}

/// A fixed.
pub fn fixed(name: &str, size: usize) -> Json {
    json!({"type": "fixed", "name": name, "size": size})
}

/// An array.
pub fn array(items: impl Into<Json>) -> Json {
    json!({"type": "array", "items": items.into()})
}

/// A map.
pub fn map(values: impl Into<Json>) -> Json {
    json!({"type": "map", "values": values.into()})
}

/// A primitive with a logical type.
pub fn logical(base: &str, name: &str) -> Json {
    json!({"type": base, "logicalType": name})
}

/// A decimal on bytes.
pub fn decimal(precision: u32, scale: u32) -> Json {
    json!({"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale})
}

/// Adds a member to a schema or a field.
pub fn with(mut object: Json, key: &str, value: impl Into<Json>) -> Json {
    object[key] = value.into();
    object
}

/// The bytes that hex digits stand for; spaces are ignored.
pub fn bytes(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).expect("hex digits"))
        .collect()
}
