//! Changes a schema as little as it can, so that it holds a shape and still reads its old data.

use avrel_codec::{Error, ErrorKind, Result};
use avrel_schema::json::{self, Dialect, Json, Value};
use avrel_schema::{Graph, Kind, Logical, Name, Plan, Record, Schema, TypeId};
use foldhash::HashMap;

use super::numbers::Numbers;
use super::schema::{Hint, Writer, union};
use super::shape::{Objects, Shape};
use super::strings::Strings;

pub(super) fn widen(
    earlier: &Schema,
    shape: &Shape,
    writer: &mut Writer,
    times_were_text: bool,
) -> Result<Schema> {
    let mut widening = Widening {
        graph: earlier.graph(),
        named: HashMap::default(),
        writer,
        times_were_text,
        conflict: None,
    };
    widening.gather(earlier.id(), shape);
    let mut tree = json::parse(&earlier.to_json_pretty(), Dialect::Json, Default::default(), &mut Vec::new())
        .unwrap_or("null".into());
    widening.place(&mut tree, earlier.id(), shape, false, Hint { key: "item", owner: "Root" });
    let refuse = |why: String| {
        Error::new(ErrorKind::Incompatible, format!("the schema cannot be widened to hold this data: {why}"))
    };
    widening.conflict.map_or(Ok(()), |why| Err(refuse(why)))?;
    let wider = Schema::parse(&tree.to_string()).map_err(|report| refuse(report.to_line()))?;
    Plan::new(earlier, &wider)
        .problems()
        .first()
        .map_or(Ok(wider.clone()), |problem| Err(refuse(problem.to_string())))
}

struct Widening<'a> {
    graph: &'a Graph,
    /// What each record and enum must hold, from all the places where it is used.
    named: HashMap<TypeId, Shape>,
    writer: &'a mut Writer,
    times_were_text: bool,
    /// The first place that no union can hold.
    conflict: Option<String>,
}

impl<'a> Widening<'a> {
    fn branches(&self, id: TypeId) -> Vec<TypeId> {
        if let Kind::Union(branches) = &self.graph[id].kind { branches.clone() } else { vec![id] }
    }

    /// The record that has most of the objects' keys, or else the map.
    fn holder(&self, branches: &[TypeId], objects: &Objects) -> Option<TypeId> {
        let known = |id: &TypeId| match &self.graph[*id].kind {
            Kind::Record(it) if objects.entries.is_none() => {
                Some(1 + it.fields.iter().filter(|it| objects.field(it.json_name()).is_some()).count())
            }
            Kind::Map(_) => Some(1),
            _ => None,
        };
        branches.iter().copied().rev().filter(|id| known(id).is_some()).max_by_key(known)
    }

    fn gather(&mut self, id: TypeId, shape: &Shape) {
        let branches = self.branches(id);
        let holder = shape.objects.as_ref().and_then(|objects| self.holder(&branches, objects));
        for id in branches {
            match (&self.graph[id].kind, &shape.items, shape.objects.as_ref().filter(|_| holder == Some(id)))
            {
                (Kind::Array(inner), Some(items), _) => self.gather(*inner, items),
                (Kind::Map(inner), _, Some(objects)) => self.gather(*inner, objects.clone().make_map()),
                (Kind::Enum(_), ..) if shape.strings.as_symbols().is_some() => {
                    self.named.entry(id).or_default().strings.merge(shape.strings.clone())
                }
                (Kind::Record(record), _, Some(objects)) => {
                    self.named
                        .entry(id)
                        .or_default()
                        .objects
                        .get_or_insert_default()
                        .merge(Objects::clone(objects), 0);
                    for field in &record.fields {
                        objects
                            .field(field.json_name())
                            .into_iter()
                            .for_each(|seen| self.gather(field.ty, &seen.shape));
                    }
                }
                _ => {}
            }
        }
    }

    /// Widens the type at one place, and adds a branch for each kind of value that none holds.
    fn place(&mut self, json: &mut Json, id: TypeId, shape: &Shape, may_be_absent: bool, hint: Hint) {
        let (ids, mut rest) =
            (self.branches(id), Shape { has_null: shape.has_null || may_be_absent, ..shape.clone() });
        let holder = shape.objects.as_ref().and_then(|objects| self.holder(&ids, objects));
        let mut branches = json.as_array().map_or_else(|| vec![json.clone()], <[Json]>::to_vec);
        let has_real = ids.iter().any(|&id| matches!(self.graph[id].kind, Kind::Double));
        for (branch, &id) in branches.iter_mut().zip(&ids) {
            let objects = rest.objects.take_if(|_| holder == Some(id));
            match &self.graph[id].kind {
                Kind::Null => rest.has_null = false,
                Kind::Boolean => rest.has_boolean = false,
                Kind::Array(inner) => {
                    self.inner(branch.get_mut("items"), *inner, &rest.items.take().unwrap_or_default(), hint)
                }
                Kind::Map(inner) => {
                    self.inner(branch.get_mut("values"), *inner, objects.unwrap_or_default().make_map(), hint)
                }
                Kind::Record(record) => self.record(branch, id, record),
                _ => self.scalar(branch, id, &mut rest, has_real),
            }
        }
        // A branch may have become `long` or `double`, and a union has each only once.
        branches.dedup();
        let base = |json: &Json| json.get("type").unwrap_or(json).as_str().map(str::to_owned);
        let is_time = |id: &TypeId| {
            self.graph[*id].logical.is_some() && matches!(self.graph[*id].kind, Kind::Int | Kind::Long)
        };
        let has_numbers = ids.iter().any(|id| {
            !is_time(id)
                && matches!(self.graph[*id].kind, Kind::Int | Kind::Long | Kind::Float | Kind::Double)
        });
        let mut is_in_conflict = self.times_were_text && shape.numbers.has_any() && ids.iter().any(is_time);
        for mut branch in self.writer.branches(&rest, false, hint) {
            let logical = branch.get("logicalType").and_then(Json::as_str);
            // A time is stored as a number, so it cannot stand beside one.
            if has_numbers && logical.is_some_and(|it| it == "date" || it.contains("timestamp")) {
                branch = "string".into();
            }
            is_in_conflict |=
                branch.get("name").is_none() && branches.iter().any(|it| base(it) == base(&branch));
            // The first branch must go on fitting the field's default.
            let at = if branch.as_str() == Some("null") && may_be_absent { 0 } else { branches.len() };
            branches.insert(at, branch);
        }
        if is_in_conflict && self.conflict.is_none() {
            let held = self.graph.describe(id);
            self.conflict = Some(format!(
                "`{}.{}` is `{held}`, and now has values of a type that no union can hold beside that",
                hint.owner, hint.key
            ));
        }
        *json = if json.as_array().is_some() { Json::from_iter(branches) } else { union(branches) };
    }

    fn inner(&mut self, json: Option<&mut Json>, id: TypeId, shape: &Shape, hint: Hint) {
        json.into_iter().for_each(|json| self.place(json, id, shape, false, hint));
    }

    /// Only a record's definition is changed, for all its uses.
    fn record(&mut self, json: &mut Json, id: TypeId, record: &Record) {
        let Some(Json { value: Value::Array(fields), .. }) = json.get_mut("fields") else { return };
        let objects = self.named.remove(&id).and_then(|shape| shape.objects).unwrap_or_default();
        let (owner, nothing) = (Name::short(&record.named.name), Shape::default());
        for (json, field) in fields.iter_mut().zip(&record.fields) {
            let seen = objects.field(field.json_name());
            let is_nullable =
                self.branches(field.ty).iter().any(|&it| matches!(self.graph[it].kind, Kind::Null));
            let needs_null = field.default.is_none()
                && !is_nullable
                && (seen.map_or(0, |it| it.count) < objects.count
                    || seen.is_some_and(|it| it.shape.has_null));
            let hint = Hint { key: &field.name, owner };
            json.get_mut("type").into_iter().for_each(|ty| {
                self.place(ty, field.ty, seen.map_or(&nothing, |it| &it.shape), needs_null, hint)
            });
            json.as_object_mut()
                .filter(|_| needs_null)
                .into_iter()
                .for_each(|field| field.set("default", Value::Null.into()));
        }
        let known: foldhash::HashSet<&str> = record.fields.iter().map(|field| field.json_name()).collect();
        let new: Vec<_> =
            objects.ordered().into_iter().filter(|field| !known.contains(field.key.as_str())).collect();
        fields.extend(self.writer.fields(&new, &record.fields, owner, |_| true));
    }

    /// Takes the numbers and strings that the branch holds, or can be made to, out of `rest`.
    fn scalar(&mut self, json: &mut Json, id: TypeId, rest: &mut Shape, has_double: bool) {
        let (ty, numbers) = (&self.graph[id], rest.numbers);
        let holds_strings = match (&ty.kind, ty.logical) {
            (Kind::Enum(_), _) => {
                let seen = self.named.get(&id).and_then(|shape| shape.strings.as_symbols());
                if let Some((Json { value: Value::Array(symbols), .. }, seen)) =
                    json.get_mut("symbols").zip(seen)
                {
                    let new: Vec<Json> =
                        seen.iter().map(|it| it.as_str().into()).filter(|it| !symbols.contains(it)).collect();
                    symbols.extend(new);
                }
                seen.is_some() && rest.strings.as_symbols().is_some()
            }
            (Kind::String, Some(logical)) if !rest.strings.fit(logical) => {
                *json = "string".into();
                true
            }
            (Kind::String, _) => true,
            (_, Some(Logical::Decimal { .. } | Logical::BigDecimal)) => {
                rest.strings.as_numbers().is_some_and(|it| decimal_holds(json, ty.logical, &it))
            }
            (_, Some(logical)) => rest.strings.fit(logical),
            (Kind::Bytes | Kind::Fixed(_), None) => rest.strings.are_base64(),
            _ => false,
        };
        let is_real = !numbers.exceeds_double && !numbers.exceeds_long;
        let (holds_numbers, promoted) = match (&ty.kind, ty.logical) {
            _ if !numbers.has_any() => (true, None),
            (_, Some(Logical::Decimal { .. } | Logical::BigDecimal)) => {
                (decimal_holds(json, ty.logical, &numbers), None)
            }
            (Kind::Int, _) if numbers.fits_long() && numbers.whole_digits < 10 => (true, None),
            (Kind::Long, _) if numbers.fits_long() => (true, None),
            (Kind::Float, _) if numbers.whole_digits + numbers.scale <= 6 => (true, None),
            (Kind::Double, _) => (is_real, None),
            (Kind::Int, None) if numbers.fits_long() => (true, Some("long")),
            // A long stays, since a double would round its old values.
            (Kind::Int | Kind::Float, None) if is_real && !has_double => (true, Some("double")),
            _ => (false, None),
        };
        match (promoted, json.as_object_mut()) {
            (Some(promoted), Some(object)) => object.set("type", promoted.into()),
            (Some(promoted), None) => *json = promoted.into(),
            (None, _) => {}
        }
        if holds_strings {
            rest.strings = Strings::default();
        }
        if holds_numbers {
            rest.numbers = Numbers::default();
        }
    }
}

/// Raises the precision if that is all it takes. The scale cannot change.
fn decimal_holds(json: &mut Json, logical: Option<Logical>, numbers: &Numbers) -> bool {
    let Some(Logical::Decimal { precision, scale }) = logical else { return !numbers.has_word };
    let (needed, is_fixed) =
        (numbers.whole_digits + scale, json.get("type").and_then(Json::as_str) != Some("bytes"));
    let fits = numbers.scale <= scale && !numbers.has_word && (needed <= precision || !is_fixed);
    if let Some(written) = json.get_mut("precision").filter(|it| fits && it.as_i64() < Some(needed.into())) {
        *written = Value::Integer(needed.into()).into();
    }
    fits
}
