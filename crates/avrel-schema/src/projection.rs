//! Narrows a schema to some of its fields.

use std::sync::Arc;

use crate::default::DefaultEncoder;
use crate::diagnostic::closest;
use crate::limits::MAX_SCHEMA_NESTING;
use crate::{Code, Diagnostic, Field, Graph, Kind, Report, Schema, TypeId};

impl Schema {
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
                let mut field = field.clone();
                field.ty = narrow(graph, field.ty, &rests);
                // The default is encoded again, without the fields that were dropped from its type.
                field.encoded_default = field
                    .default
                    .as_ref()
                    .and_then(|it| DefaultEncoder::encode(graph, field.ty, it, true).ok())
                    .map(|(bytes, _)| bytes);
                fields.push(field);
            }
            record.set_fields(fields);
        }
        _ => return id,
    }
    graph.add(ty)
}
