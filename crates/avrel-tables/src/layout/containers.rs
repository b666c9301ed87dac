//! The values that give tables: arrays, maps, and records that are annotated as such.

use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic, Field, Graph, Kind, Record, Reshape, TypeId};

use super::build::{At, Builder};
use super::draft::{Draft, Op, Origin};
use super::naming::{INDEX_SOURCE, KEY_SOURCE};
use crate::Scalar;
use crate::mapping::mistake;
use crate::names::clean;

impl<'m> Builder<'m> {
    pub(super) fn array(&mut self, item: TypeId, at: &At) -> Op {
        self.notes.take(&at.path, "isTable");
        let inside =
            At { is_item: true, ..self.child_table(at, "[]", Some(("_idx", INDEX_SOURCE, Scalar::Long))) };
        let item_op = Box::new(self.value(item, &inside));
        Op::Array { draft: inside.draft, items_are_empty: self.graph().takes_no_bytes(item), item: item_op }
    }

    pub(super) fn map(&mut self, value: TypeId, at: &At) -> Op {
        self.notes.take(&at.path, "isMap");
        let inside = self.entries(at);
        Op::Map { draft: inside.draft, value: Box::new(self.value(value, &inside)) }
    }

    fn entries(&mut self, at: &At) -> At {
        let inside = At {
            path: format!("{}.<KEY>", at.path),
            ..self.child_table(at, ".<KEY>", Some(("_key", KEY_SOURCE, Scalar::Text)))
        };
        self.notes.visit(&inside.path);
        if self.drafts[inside.draft].own_key.is_empty() {
            self.drafts[inside.draft].own_key.push(0);
        }
        inside
    }

    pub(super) fn record(&mut self, record: &'m Record, at: &At) -> Op {
        let fields: Vec<&Field> = record.fields.iter().collect();
        if self.open.len() > 1
            && !fields.is_empty()
            && self.notes.has(&at.path, "isMap")
            && self.have_one_shape(&fields)
        {
            self.notes.take(&at.path, "isMap");
            return self.record_as_map(&fields, at);
        }
        if at.is_item || !self.notes.take(&at.path, "isTable") {
            return self.fields(record, at);
        }
        if self.notes.has(&at.path, "isParent") {
            return self.parent(record, at);
        }
        let inside =
            At { is_one_to_one: self.notes.take(&at.path, "isOneToOne"), ..self.child_table(at, "", None) };
        Op::Row { draft: inside.draft, key: None, body: Box::new(self.fields(record, &inside)) }
    }

    fn record_as_map(&mut self, fields: &[&Field], at: &At) -> Op {
        let inside = self.entries(at);
        let widest =
            fields.iter().find(|field| self.graph().nullable(field.ty).is_some()).unwrap_or(&fields[0]);
        let entry = |field: &Field| At { fields: at.field(field).fields, ..inside.clone() };
        let json = Op::Map { draft: inside.draft, value: Box::new(self.value(widest.ty, &entry(widest))) };
        let row = |field: &&Field| {
            let body = Box::new(self.value(field.ty, &entry(field)));
            (
                field.name.clone(),
                Op::Row { draft: inside.draft, key: Some(field.json_name().to_owned()), body },
            )
        };
        let avro = Op::Record(fields.iter().map(row).collect());
        self.reshapes.push((at.fields.clone(), Reshape::MapOf(widest.name.clone())));
        Op::RecordAsMap { json: Box::new(json), avro: Box::new(avro) }
    }

    /// The steps for sibling fields that become the rows of one table.
    pub(super) fn array_map(&mut self, names: &str, fields: &[&Field], record: &At, span: Span) -> Vec<Op> {
        let at = At {
            path: format!("{}.{names}", record.path),
            is_item: false,
            ..record.with_source(&format!(".{names}"))
        };
        self.notes.visit(&at.path);
        if !self.notes.take(&at.path, "isMap")
            || !self.notes.has(&at.path, "tableName")
            || !self.have_one_shape(fields)
        {
            self.found.push(mistake("an array map needs isMap, a tableName, and fields of one shape", span));
        }
        let inside = self.entries(&at);
        let row = |field: &&Field| {
            let nullable = self.graph().nullable(field.ty);
            let entry = At { fields: record.field(field).fields, ..inside.clone() };
            let body = Box::new(self.value(nullable.map_or(field.ty, |(_, inner)| inner), &entry));
            let row = Op::Row { draft: inside.draft, key: Some(field.name.clone()), body };
            match nullable {
                Some((0, _)) => Op::Union(vec![Op::Nothing, row]),
                Some(_) => Op::Union(vec![row, Op::Nothing]),
                None => row,
            }
        };
        fields.iter().map(row).collect()
    }

    fn have_one_shape(&self, fields: &[&Field]) -> bool {
        let graph = self.graph();
        let bare = |field: &Field| graph.nullable(field.ty).map_or(field.ty, |(_, inner)| inner);
        fields.iter().all(|field| same_shape(graph, bare(fields[0]), bare(field), 0))
    }

    fn parent(&mut self, record: &'m Record, at: &At) -> Op {
        let is_written = !self.notes.take(&at.path, "isPersistent") && self.drafts[at.draft].is_written;
        let name = format!("{}_{}", self.whole_name(at.draft), at.joined_name());
        let (draft, body) = self.top_table(Origin::Parent, &name, is_written, at, |builder, inside| {
            builder.fields(record, inside)
        });
        let mut copies = Vec::new();
        for position in self.drafts[draft].own_key.clone() {
            let key = self.drafts[draft].columns[position].column.clone();
            let copy = At {
                name: vec![at.joined_name(), key.name],
                span: key.span,
                ..at.with_source(&format!(".{}", key.source))
            };
            copies.push(self.column(&copy, key.scalar, ""));
        }
        if !copies.is_empty() {
            self.notes.take(&at.path, "isParent");
        }
        if !self.drafts[at.draft].parents.iter().any(|(_, known)| *known == copies) {
            self.drafts[at.draft].parents.push((draft, copies.clone()));
        }
        Op::Parent { draft, copies, body: Box::new(body) }
    }

    fn whole_name(&self, draft: usize) -> String {
        let draft = &self.drafts[draft];
        match draft.holder().filter(|_| draft.explicit_name.is_none()) {
            Some(holder) => format!("{}_{}", self.whole_name(holder), draft.wanted_name),
            None => draft.wanted_name.clone(),
        }
    }

    /// A root or parent table. Two that write rows share one if either is given the other's name.
    pub(super) fn top_table(
        &mut self,
        origin: Origin,
        name: &str,
        is_written: bool,
        at: &At,
        fill: impl FnOnce(&mut Self, &At) -> Op,
    ) -> (usize, Op) {
        let explicit = self.notes.take_name(&at.path, "tableName");
        let name = clean(explicit.map_or(name, |(name, _)| name));
        let is_shared = |it: &Draft| {
            it.holder().is_none()
                && it.is_written
                && it.wanted_name == name
                && (explicit.is_some() || it.explicit_name.is_some())
        };
        let shared = self.drafts.iter().position(is_shared).filter(|_| is_written);
        let draft = shared.unwrap_or(self.drafts.len());
        if shared.is_none() {
            self.drafts.push(Draft {
                explicit_name: explicit.map(|(_, span)| span),
                ..Draft::new(origin, name.clone(), at.path.clone(), is_written)
            });
        }
        let (count, key, start) = (
            self.drafts[draft].columns.len(),
            std::mem::take(&mut self.drafts[draft].own_key),
            self.touched.len(),
        );
        let inside = At {
            draft,
            sources: vec![String::new()],
            path: at.path.clone(),
            fields: at.fields.clone(),
            is_item: at.is_item,
            span: at.span,
            ..At::default()
        };
        let op = fill(self, &inside);
        let touched: foldhash::HashSet<usize> =
            self.touched[start..].iter().filter(|it| it.0 == draft).map(|it| it.1).collect();
        if shared.is_some()
            && (touched.len() != count
                || self.drafts[draft].columns.len() != count
                || self.drafts[draft].own_key != key)
        {
            let message = format!(
                "`{}` and `{}` share the table `{name}`, but not its columns and key",
                at.path, self.drafts[draft].source
            );
            let unequal = Diagnostic::error(Code::Mapping, message)
                .help("rename one, or set isPersistent to false on the parent");
            self.found.push(
                explicit
                    .map(|it| it.1)
                    .or(self.drafts[draft].explicit_name)
                    .into_iter()
                    .fold(unequal, Diagnostic::at),
            );
        }
        (draft, op)
    }

    /// Finds or adds the table for a value, and returns the place of one of its rows.
    fn child_table(&mut self, at: &At, suffix: &str, generated: Option<(&str, &str, Scalar)>) -> At {
        let explicit = if at.is_item { None } else { self.notes.take_name(&at.path, "tableName") };
        let (origin, holder) = (Origin::Child(at.draft), &self.drafts[at.draft]);
        let source = format!("{}{}{suffix}", holder.source, at.sources[0]);
        let draft = self
            .drafts
            .iter()
            .rposition(|it| it.origin == origin && it.source == source)
            .unwrap_or(self.drafts.len());
        if draft == self.drafts.len() {
            let name = explicit.map_or_else(
                || at.joined_name().replace(|it: char| !it.is_ascii_alphanumeric(), "_"),
                |(name, _)| clean(name),
            );
            let holders = [&holder.source].into_iter().chain(&holder.former_sources);
            let sources =
                holders.flat_map(|above| at.sources.iter().map(move |own| format!("{above}{own}{suffix}")));
            let former_sources = sources.skip(1).take(16).collect();
            let new = Draft::new(origin, name, source, holder.is_written);
            self.drafts.push(Draft {
                explicit_name: explicit.map(|(_, span)| span),
                distance: at.name.len(),
                former_sources,
                ..new
            });
        }
        let inside = At {
            draft,
            sources: vec![String::new()],
            path: at.path.clone(),
            fields: at.fields.clone(),
            keys: at.keys.clone(),
            span: at.span,
            ..At::default()
        };
        if let Some((name, source, scalar)) = generated {
            self.column(
                &At { name: vec![String::new()], sources: vec![source.into()], ..inside.clone() },
                scalar,
                name,
            );
        }
        inside
    }
}

/// Whether two types give the same columns, whatever their records are named.
fn same_shape(graph: &Graph, left: TypeId, right: TypeId, depth: usize) -> bool {
    let (a, b) = (&graph[left], &graph[right]);
    let same = |left, right| depth < 32 && same_shape(graph, left, right, depth + 1);
    match (&a.kind, &b.kind) {
        _ if left == right => true,
        (Kind::Record(a), Kind::Record(b)) => {
            a.fields.len() == b.fields.len()
                && a.fields
                    .iter()
                    .all(|field| b.field(&field.name).is_some_and(|other| same(field.ty, other.ty)))
        }
        (Kind::Array(_), Kind::Array(_))
        | (Kind::Map(_), Kind::Map(_))
        | (Kind::Union(_), Kind::Union(_)) => {
            a.children().count() == b.children().count()
                && a.children().zip(b.children()).all(|(left, right)| same(left, right))
        }
        _ => Scalar::of(a).is_some() && Scalar::of(a) == Scalar::of(b),
    }
}
