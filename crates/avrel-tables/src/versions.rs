//! One schema that reads the data of several versions of a type.

use std::collections::BTreeMap;

use avrel_schema::json::{Json, Object};
use avrel_schema::{Field, Kind, Schema};
use foldhash::{HashMap, HashSet};

use crate::Mapping;

/// For each type, a schema with the fields and symbols of all its versions. A field that some lack is optional.
pub fn fullest(schemas: impl IntoIterator<Item = Schema>) -> Vec<Schema> {
    let mut by_name = BTreeMap::<String, Vec<Schema>>::new();
    for schema in Mapping::of(&Vec::from_iter(schemas), "").schemas() {
        let versions = by_name.entry(schema.root().label().to_owned()).or_default();
        if versions.last() != Some(&schema) {
            versions.push(schema);
        }
    }
    by_name.into_values().filter_map(merge).collect()
}

fn named_types(schema: &Schema) -> impl Iterator<Item = Schema> {
    schema.graph().named_types(&[schema.id()]).into_iter().map(|id| schema.at(id))
}

/// The largest version leads. It is kept as it is, docs and all, if the others add nothing.
fn merge(mut versions: Vec<Schema>) -> Option<Schema> {
    versions.sort_by_cached_key(|it| named_types(it).map(|ty| ty.root().children().count()).sum::<usize>());
    let (lead, mut merger) = (versions.last()?.clone(), Merger::default());
    if versions.len() == 1 {
        return Some(lead);
    }
    for ty in versions.iter().rev().flat_map(named_types) {
        merger.versions.entry(ty.root().label().to_owned()).or_default().push(ty);
    }
    let merged = Schema::parse_lenient(&merger.print(&lead).to_string()).ok();
    Some(merged.filter(|it| it.canonical_form() != lead.canonical_form()).unwrap_or(lead))
}

#[derive(Default)]
struct Merger {
    /// By full name, with the leading one first.
    versions: HashMap<String, Vec<Schema>>,
    defined: HashSet<String>,
}

fn with_attributes<'k>(members: impl IntoIterator<Item = (&'k str, Json)>, attributes: &'k Object) -> Json {
    Json::object(members.into_iter().chain(attributes.iter().map(|it| (it.key.as_str(), it.value.clone()))))
}

impl Merger {
    fn print(&mut self, schema: &Schema) -> Json {
        let (ty, mut members) = (schema.root(), vec![("type", Json::from(schema.kind().keyword()))]);
        if let Some(named) = ty.named() {
            if !self.defined.insert(ty.label().to_owned()) {
                return ty.label().into();
            }
            members
                .extend([("name", named.name.short().into()), ("namespace", named.name.namespace().into())]);
        }
        let versions = ty.named().and_then(|_| self.versions.get(ty.label()).cloned()).unwrap_or_default();
        match &ty.kind {
            Kind::Union(branches) => return branches.iter().map(|&id| self.print(&schema.at(id))).collect(),
            &Kind::Array(items) => members.push(("items", self.print(&schema.at(items)))),
            &Kind::Map(values) => members.push(("values", self.print(&schema.at(values)))),
            Kind::Fixed(fixed) => {
                members.push(("size", avrel_schema::json::Value::Integer(fixed.size as i64).into()))
            }
            Kind::Enum(_) => {
                let symbols = versions
                    .iter()
                    .flat_map(|it| if let Kind::Enum(it) = it.kind() { &it.symbols[..] } else { &[] });
                let mut seen = HashSet::default();
                members.push((
                    "symbols",
                    symbols.filter(|it| seen.insert(*it)).map(|it| Json::from(it.as_str())).collect(),
                ));
            }
            Kind::Record(_) => members.push(("fields", self.fields(&versions))),
            _ => {}
        }
        with_attributes(members, &ty.attributes)
    }

    fn fields(&mut self, versions: &[Schema]) -> Json {
        let all = || versions.iter().flat_map(|it| it.root().fields().iter().map(move |field| (it, field)));
        let renamed: HashMap<&str, &str> =
            all().flat_map(|(_, it)| it.aliases.iter().map(|alias| (&**alias, &*it.name))).collect();
        let (mut names, mut by_name) = (Vec::new(), HashMap::<&str, Vec<(&Schema, &Field)>>::default());
        for (version, field) in all() {
            let name = renamed.get(&*field.name).copied().unwrap_or(&field.name);
            let same = by_name.entry(name).or_default();
            names.extend(same.is_empty().then_some(name));
            same.push((version, field));
        }
        names.iter().filter_map(|name| self.field(name, &by_name[name], versions.len())).collect()
    }

    fn field(&mut self, name: &str, same: &[(&Schema, &Field)], versions: usize) -> Option<Json> {
        let (version, widest) = same.iter().rev().max_by_key(|(version, it)| width(&version.at(it.ty)))?;
        let (mut ty, mut default) = (self.print(&version.at(widest.ty)), widest.default.clone());
        if same.len() < versions && default.is_none() {
            let branches = ty.as_array().map_or_else(|| vec![ty.clone()], <[Json]>::to_vec);
            let null = Json::object([("type", Json::from("null"))]);
            ty = [null.clone()].into_iter().chain(branches.into_iter().filter(|it| *it != null)).collect();
            default = Some(avrel_schema::json::Value::Null.into());
        }
        let named = same.iter().map(|it| it.1).find(|it| it.name == name)?;
        let aliases = named.aliases.iter().map(|it| Json::from(it.as_str())).collect();
        let members = [("name", name.into()), ("type", ty), ("aliases", aliases)];
        Some(with_attributes(members.into_iter().chain(default.map(|it| ("default", it))), &named.attributes))
    }
}

/// Orders types so that one comes after those that can be promoted to it.
fn width(schema: &Schema) -> (usize, usize) {
    let inner = || schema.root().children().map(|id| width(&schema.at(id)));
    match schema.kind() {
        Kind::Union(_) | Kind::Array(_) | Kind::Map(_) => {
            inner().fold((1, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1))
        }
        Kind::Long => (1, 1),
        Kind::Float => (1, 2),
        Kind::Double => (1, 3),
        _ => (1, 0),
    }
}
