//! Narrows a schema to some of its fields, or changes it at some paths.

use std::sync::Arc;

use crate::default::DefaultEncoder;
use crate::diagnostic::closest;
use crate::json::Json;
use crate::limits::MAX_SCHEMA_NESTING;
use crate::{Code, Diagnostic, Field, Graph, Kind, Report, Schema, Type, TypeId};

/// A change at one path, which leaves other uses of the same types as they are.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Reshape {
    /// Leaves the field out. In JSON its value is then passed over.
    Drop,
    /// Makes the field's record a map of the type of its field with this name.
    MapOf(String),
}

const IGNORED_KEY: &str = "json-ignored";

impl Type {
    /// The keys of the fields that [`Reshape::Drop`] left out of a record.
    #[doc(hidden)]
    pub fn ignored_fields(&self) -> Vec<&str> {
        self.attributes
            .get(IGNORED_KEY)
            .and_then(Json::as_array)
            .unwrap_or_default()
            .iter()
            .filter_map(Json::as_str)
            .collect()
    }
}

impl Schema {
    /// Like [`project`](Self::project), it is for reading only. Paths are lists of field names.
    #[doc(hidden)]
    pub fn reshape(&self, changes: &[(Vec<String>, Reshape)]) -> Schema {
        if changes.is_empty() {
            return self.clone();
        }
        let mut graph = self.graph().clone();
        let root = reshape(
            &mut graph,
            self.id(),
            &changes.iter().map(|(path, change)| (&path[..], change)).collect::<Vec<_>>(),
        );
        Schema::new(Arc::new(graph), root)
    }

    /// A reader's schema with only these fields, in this order. A path such as `lines.sku` goes
    /// through arrays, maps and unions.
    ///
    /// It is for reading only: a record that is narrowed in one place and whole in another has
    /// two forms under one name.
    pub fn project(&self, paths: &[impl AsRef<str>]) -> Result<Schema, Report> {
        let paths: Vec<Vec<&str>> =
            paths.iter().map(|path| path.as_ref().trim().split('.').collect()).collect();
        for path in &paths {
            check(self.graph(), self.id(), path)?;
        }
        let mut graph = self.graph().clone();
        let root = narrow(&mut graph, self.id(), &paths.iter().map(Vec::as_slice).collect::<Vec<_>>());
        Ok(Schema::new(Arc::new(graph), root))
    }
}

fn check(graph: &Graph, root: TypeId, path: &[&str]) -> Result<(), Report> {
    if path.len() > MAX_SCHEMA_NESTING / 10 {
        return Err(Diagnostic::error(Code::Limit, "the path of a field is too long").into());
    }
    let mut types = vec![root];
    for (depth, name) in path.iter().enumerate() {
        let mut fields = Vec::new();
        while let Some(id) = types.pop() {
            match graph[id].as_record() {
                Some(record) => fields.extend(&record.fields),
                None => types.extend(graph[id].children()),
            }
        }
        types.extend(fields.iter().filter(|field| field.name == *name).map(|field| field.ty));
        types.sort();
        types.dedup();
        if types.is_empty() {
            let mistake = Diagnostic::error(
                Code::MissingKey,
                format!("there is no field `{}`", path[..=depth].join(".")),
            );
            return Err(match closest(name, fields.iter().map(|field| field.name.as_str())) {
                Some(meant) => mistake.help(format!("did you mean `{meant}`?")).into(),
                None => mistake.into(),
            });
        }
    }
    Ok(())
}

fn narrow(graph: &mut Graph, id: TypeId, paths: &[&[&str]]) -> TypeId {
    if paths.iter().any(|path| path.is_empty()) {
        return id;
    }
    let mut ty = graph[id].clone();
    match &mut ty.kind {
        Kind::Array(inner) | Kind::Map(inner) => *inner = narrow(graph, *inner, paths),
        Kind::Union(branches) => {
            branches.iter_mut().for_each(|branch| *branch = narrow(graph, *branch, paths))
        }
        Kind::Record(record) => {
            let mut fields: Vec<Field> = Vec::new();
            for name in paths.iter().map(|path| path[0]) {
                let Some(field) = record.field(name).filter(|_| fields.iter().all(|kept| kept.name != name))
                else {
                    continue;
                };
                let rests: Vec<&[&str]> =
                    paths.iter().filter_map(|path| path.strip_prefix(&[name])).collect();
                fields.push(retyped(field, narrow(graph, field.ty, &rests), graph));
            }
            record.set_fields(fields);
        }
        _ => return id,
    }
    graph.add(ty)
}

/// The default is encoded again, without the fields that were dropped from its type.
fn retyped(field: &Field, ty: TypeId, graph: &Graph) -> Field {
    let encoded = field.default.as_ref().and_then(|it| DefaultEncoder::encode(graph, ty, it, true).ok());
    Field { ty, encoded_default: encoded.map(|(bytes, _)| bytes), ..field.clone() }
}

fn reshape(graph: &mut Graph, id: TypeId, changes: &[(&[String], &Reshape)]) -> TypeId {
    let mut ty = graph[id].clone();
    match &mut ty.kind {
        _ if changes.is_empty() => return id,
        Kind::Array(inner) | Kind::Map(inner) => *inner = reshape(graph, *inner, changes),
        Kind::Union(branches) => {
            branches.iter_mut().for_each(|branch| *branch = reshape(graph, *branch, changes))
        }
        Kind::Record(record) => {
            let (mut fields, mut ignored) = (Vec::new(), Vec::new());
            for field in &record.fields {
                let below = changes.iter().filter_map(|&(path, change)| {
                    Some((path.strip_prefix(std::slice::from_ref(&field.name))?, change))
                });
                let below: Vec<_> = below.collect();
                if below.contains(&(&[], &Reshape::Drop)) {
                    ignored.push(Json::from(field.json_name()));
                } else {
                    fields.push(retyped(field, reshape(graph, field.ty, &below), graph));
                }
            }
            record.set_fields(fields);
            let entry = changes.iter().find_map(|change| {
                if let ([], Reshape::MapOf(name)) = change { record.field(name) } else { None }
            });
            if let Some(entry) = entry {
                ty = Type::new(Kind::Map(entry.ty), ty.span);
            } else if !ignored.is_empty() {
                ty.attributes.push(IGNORED_KEY, Json::from_iter(ignored));
            }
        }
        _ => return id,
    }
    graph.add(ty)
}
