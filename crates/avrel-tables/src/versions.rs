//! One schema that reads the data of several versions of a type.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use avrel_schema::json::{Json, Object};
use avrel_schema::{Field, Kind, Logical, Name, Schema};
use foldhash::{HashMap, HashSet};

use crate::Mapping;

/// For each type, a schema with the fields and symbols of all its versions. A field that some lack is optional.
#[doc(hidden)]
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
    let lead = versions.last()?.clone();
    let [all, own] = [&versions[..], std::slice::from_ref(&lead)]
        .map(|it| Merger::of(it).place(std::slice::from_ref(&lead)).to_string());
    Some(if all == own { lead } else { Schema::parse_lenient(&all).unwrap_or(lead) })
}

/// From a former name to the one that took its place.
#[derive(Default)]
struct Renames(HashMap<String, String>);

impl Renames {
    fn latest<'n>(&'n self, name: &'n str) -> &'n str {
        let chain = std::iter::successors(Some(name), |it| self.0.get(*it).map(String::as_str));
        // Aliases may form a loop.
        chain.take(self.0.len() + 1).last().unwrap_or(name)
    }
}

#[derive(Default)]
struct Merger {
    /// By their latest full name, with the leading one first.
    versions: HashMap<String, Vec<Schema>>,
    renames: Renames,
    defined: HashSet<String>,
}

fn other_names<'n>(own: &str, names: impl Iterator<Item = &'n str>) -> Json {
    names.filter(|it| *it != own).collect::<BTreeSet<_>>().into_iter().map(Json::from).collect()
}

fn with_attributes<'k>(members: impl IntoIterator<Item = (&'k str, Json)>, attributes: &'k Object) -> Json {
    Json::object(members.into_iter().chain(attributes.iter().map(|it| (it.key.as_str(), it.value.clone()))))
}

impl Merger {
    fn of(versions: &[Schema]) -> Merger {
        let (types, mut merger) =
            (Vec::from_iter(versions.iter().rev().flat_map(named_types)), Merger::default());
        for named in types.iter().filter_map(|it| it.root().named()) {
            merger.renames.0.extend(named.aliases.iter().map(|it| (it.to_string(), named.name.to_string())));
        }
        for ty in types {
            let name = merger.renames.latest(ty.root().label()).to_owned();
            merger.versions.entry(name).or_default().push(ty);
        }
        merger
    }

    /// The widest of the types at one place, with a branch for each of the others whose values it would change.
    fn place(&mut self, types: &[Schema]) -> Json {
        let widest = &types[widest(types)];
        let (mut kept, all) = (branches(widest), Vec::from_iter(types.iter().flat_map(branches)));
        let mut widest_first = Vec::from_iter(&all);
        widest_first.sort_by_cached_key(|it| Reverse(width(it)));
        for other in widest_first {
            if kept.iter().any(|it| changes_values(other, it))
                && kept.iter().all(|it| it.root().label() != other.root().label())
            {
                kept.push(other.clone());
            }
        }
        match (&kept[..], widest.kind()) {
            ([only], kind) if !matches!(kind, Kind::Union(_)) => self.print(only, &all),
            _ => kept.iter().map(|it| self.print(it, &all)).collect(),
        }
    }

    /// Prints one branch, out of `all` that the versions have at its place.
    fn print(&mut self, schema: &Schema, all: &[Schema]) -> Json {
        let (ty, mut members) = (schema.root(), vec![("type", Json::from(schema.kind().keyword()))]);
        let name = ty.named().map(|_| Name::new(self.renames.latest(ty.label()), ""));
        let versions = name.as_ref().and_then(|it| self.versions.get(it.full()).cloned()).unwrap_or_default();
        if let Some(name) = name {
            if !self.defined.insert(name.to_string()) {
                return name.full().into();
            }
            let aliases = other_names(name.full(), versions.iter().map(|it| it.root().label()));
            members.extend([
                ("name", name.short().into()),
                ("namespace", name.namespace().into()),
                ("aliases", aliases),
            ]);
        }
        match &ty.kind {
            Kind::Array(_) | Kind::Map(_) => {
                let same = all.iter().filter(|it| it.root().label() == ty.label());
                let inner = Vec::from_iter(same.flat_map(|it| it.root().children().map(|id| it.at(id))));
                let key = if let Kind::Array(_) = ty.kind { "items" } else { "values" };
                members.push((key, self.place(&inner)));
            }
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
        let former =
            all().flat_map(|(_, it)| it.aliases.iter().map(|alias| (alias.clone(), it.name.clone())));
        let renames = Renames(former.collect());
        let (mut names, mut by_name) = (Vec::new(), HashMap::<&str, Vec<(&Schema, &Field)>>::default());
        for (version, field) in all() {
            // A field that takes over another's old name is a new one.
            let is_new = renames.0.contains_key(&field.name)
                && version.root().fields().iter().any(|it| it.aliases.contains(&field.name));
            let name = if is_new { &field.name } else { renames.latest(&field.name) };
            let same = by_name.entry(name).or_default();
            names.extend(same.is_empty().then_some(name));
            same.push((version, field));
        }
        names.iter().map(|name| self.field(name, &by_name[name], versions.len())).collect()
    }

    fn field(&mut self, name: &str, same: &[(&Schema, &Field)], versions: usize) -> Json {
        let types = Vec::from_iter(same.iter().map(|(version, it)| version.at(it.ty)));
        let widest = same[widest(&types)].1;
        let (mut ty, mut default) = (self.place(&types), widest.default.clone());
        if same.len() < versions && default.is_none() {
            let branches = ty.as_array().map_or_else(|| vec![ty.clone()], <[Json]>::to_vec);
            let null = Json::object([("type", Json::from("null"))]);
            ty = [null.clone()].into_iter().chain(branches.into_iter().filter(|it| *it != null)).collect();
            default = Some(avrel_schema::json::Value::Null.into());
        }
        let named = same.iter().map(|it| it.1).find(|it| it.name == name).unwrap_or(widest);
        let aliases = other_names(
            name,
            same.iter().map(|it| it.1.name.as_str()).chain(named.aliases.iter().map(String::as_str)),
        );
        let members = [("name", name.into()), ("type", ty), ("aliases", aliases)];
        with_attributes(members.into_iter().chain(default.map(|it| ("default", it))), &named.attributes)
    }
}

fn branches(schema: &Schema) -> Vec<Schema> {
    match schema.kind() {
        Kind::Union(branches) => branches.iter().map(|&id| schema.at(id)).collect(),
        _ => vec![schema.clone()],
    }
}

/// Whether Avro would read one as the other, but round it or take a number's bytes for text.
fn changes_values(writer: &Schema, reader: &Schema) -> bool {
    match (writer.kind(), reader.kind()) {
        (Kind::Int | Kind::Long, Kind::Float) | (Kind::Long, Kind::Double) => true,
        (Kind::Bytes, Kind::String) => writer.root().logical.is_some(),
        (Kind::String, Kind::Bytes) => reader.root().logical.is_some(),
        _ => false,
    }
}

/// The position of the first of the widest.
fn widest(types: &[Schema]) -> usize {
    (0..types.len()).rev().max_by_key(|&at| width(&types[at])).unwrap_or(0)
}

/// Orders types so that one comes after those whose values it holds. A plain type holds those of its logical ones.
fn width(schema: &Schema) -> [u64; 3] {
    let range = match schema.root().logical {
        Some(Logical::Decimal { precision, .. }) => precision.into(),
        Some(_) => 0,
        None => u32::MAX.into(),
    };
    let inner = || schema.root().children().map(|id| width(&schema.at(id)));
    match schema.kind() {
        Kind::Union(_) | Kind::Array(_) | Kind::Map(_) => {
            inner().fold([1, 0, 0], |sum, it| [0, 1, 2].map(|at| sum[at] + it[at]))
        }
        Kind::Long => [1, 1, range],
        Kind::Float => [1, 2, range],
        Kind::Double => [1, 3, range],
        _ => [1, 0, range],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(name: &str, fields: &str) -> String {
        format!(r#"{{"type": "record", "name": {name}, "fields": [{fields}]}}"#)
    }

    #[test]
    fn an_added_branch_is_the_widest_of_its_kind() {
        let types = [r#""long""#, r#"{"type": "long", "logicalType": "timestamp-millis"}"#, r#""double""#];
        let mut versions: Vec<Schema> = types
            .map(|ty| record(r#""R""#, &format!(r#"{{"name": "x", "type": {ty}}}"#)).parse().unwrap())
            .into();
        for _ in 0..3 {
            versions.rotate_left(1);
            let merged = &fullest(versions.clone())[0];
            assert_eq!(merged.at(merged.root().fields()[0].ty).to_string(), r#"["double","long"]"#);
        }
    }

    #[test]
    fn the_result_reads_every_version_in_any_order() {
        let field = |name: &str, ty: &str| format!(r#"{{"name": {name}, "type": {ty}}}"#);
        let int = |name: &str| field(name, r#""int""#);
        let decimal =
            |digits| format!(r#"{{"type": "bytes", "logicalType": "decimal", "precision": {digits}}}"#);
        let histories = [
            vec![
                int(r#""a""#),
                int(r#""b", "aliases": ["a"]"#),
                int(r#""c", "aliases": ["b"]"#),
                int(r#""c""#),
            ],
            vec![field(r#""d""#, &decimal(4)), field(r#""d""#, &decimal(9))],
            vec![
                field(r#""n""#, &record(r#""N""#, &int(r#""a""#))),
                field(r#""n""#, &record(r#""M", "aliases": ["N"]"#, &int(r#""b""#))),
            ],
        ];
        for history in histories {
            let mut versions: Vec<Schema> =
                history.iter().map(|it| record(r#""R""#, it).parse().unwrap()).collect();
            for _ in 0..2 {
                versions.reverse();
                let merged = &fullest(versions.clone())[0];
                assert_eq!(merged.root().fields().len(), 1);
                for version in &versions {
                    assert!(
                        avrel_schema::Plan::new(version, merged).problems().is_empty(),
                        "{version} as {merged}"
                    );
                }
            }
        }
    }
}
