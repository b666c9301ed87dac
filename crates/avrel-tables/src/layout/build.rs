//! Walks a mapping's records, and drafts a column and a step for each value.

use avrel_schema::limits::MAX_COLUMNS;
use avrel_schema::source::Span;
use avrel_schema::{Code, Diagnostic, Field, Graph, Kind, Record, Reshape, Schema, TypeId};

use super::annotations::Annotator;
use super::draft::{Draft, DraftColumn, Op, Origin};
use super::{Column, Dialect, Layout, LayoutOptions, Mode, Root};
use crate::arrow::duration_unit;
use crate::leaf::Leaf;
use crate::mapping::mistake;
use crate::names::{clean, is_named_after_key};
use crate::{Mapping, Scalar};

pub(super) struct Builder<'m> {
    pub options: &'m LayoutOptions,
    pub notes: Annotator<'m>,
    pub schema: &'m Schema,
    pub drafts: Vec<Draft>,
    pub reshapes: Vec<(Vec<String>, Reshape)>,
    pub found: Vec<Diagnostic>,
    pub warnings: Vec<String>,
    /// The records being walked, outermost first.
    pub open: Vec<TypeId>,
    /// Each column that has been asked for, with its table.
    pub touched: Vec<(usize, usize)>,
    decryptors: Vec<String>,
    steps: usize,
}

/// Where a value is.
#[derive(Clone, Default)]
pub(super) struct At {
    pub draft: usize,
    /// The parts of its column's name. With none, it is the whole row.
    pub name: Vec<String>,
    /// Its path from its table's source, and those under its fields' aliases.
    pub sources: Vec<String>,
    /// The keys that fields on the way to it were named after.
    pub keys: Vec<String>,
    /// Its path in annotations.
    pub path: String,
    /// The fields that lead to it from the root.
    pub fields: Vec<String>,
    pub is_nullable: bool,
    /// Whether an array around it has the same path, and has taken what names a table.
    pub is_item: bool,
    /// Whether `isKey` only gives a warning.
    pub is_one_to_one: bool,
    pub span: Span,
}

impl At {
    pub(super) fn field(&self, field: &Field) -> At {
        let names = || [&field.name].into_iter().chain(&field.aliases);
        let key = is_named_after_key(field).then(|| field.json_name().to_owned());
        let sources =
            self.sources.iter().flat_map(|source| names().map(move |name| format!("{source}.{name}")));
        At {
            name: [&self.name[..], std::slice::from_ref(&field.name)].concat(),
            sources: sources.take(16).collect(),
            keys: self.keys.iter().cloned().chain(key).collect(),
            path: format!("{}.{}", self.path, field.name),
            fields: [&self.fields[..], std::slice::from_ref(&field.name)].concat(),
            is_item: false,
            span: field.span,
            ..*self
        }
    }

    pub(super) fn joined_name(&self) -> String {
        if self.name.is_empty() { "value".into() } else { self.name.join("_") }
    }

    pub(super) fn with_source(&self, suffix: &str) -> At {
        At {
            sources: self.sources.iter().map(|source| format!("{source}{suffix}")).collect(),
            ..self.clone()
        }
    }
}

pub(super) fn build(mapping: &Mapping, options: &LayoutOptions) -> Result<Layout, Vec<Diagnostic>> {
    let Some((_, first)) = mapping.roots.first() else {
        return Err(vec![Diagnostic::error(Code::Mapping, "there is no type of message")]);
    };
    let (drafts, reshapes, found, warnings, open, touched, decryptors) = Default::default();
    let mut builder = Builder {
        options,
        notes: Annotator::new(mapping),
        schema: first,
        drafts,
        reshapes,
        found,
        warnings,
        open,
        touched,
        decryptors,
        steps: 0,
    };
    let roots: Vec<Root> = mapping.roots.iter().map(|(name, schema)| builder.root(name, schema)).collect();
    if builder.steps > MAX_COLUMNS {
        return Err(vec![Diagnostic::error(
            Code::Limit,
            format!("written out whole, the schema has over {MAX_COLUMNS} values to give columns"),
        )]);
    }
    let Builder { drafts, mut found, warnings, decryptors, notes, .. } = builder;
    found.extend(notes.leftovers());
    let keyless = roots.iter().find(|root| drafts[root.draft].own_key.is_empty());
    if let (Some(Mode::Merge), Some(root)) = (options.mode, keyless) {
        found.push(
            Diagnostic::error(Code::Mapping, format!("merging needs a key, and `{}` has none", root.name))
                .help("mark a field with isKey in a mapping"),
        );
    }
    let mode = options.mode.unwrap_or(if keyless.is_some() { Mode::Append } else { Mode::Merge });
    if found.is_empty() {
        Ok(Layout {
            tables: Vec::new(),
            mode,
            warnings,
            drafts,
            roots,
            decryptors,
            is_for_postgres: options.dialect == Dialect::Postgres,
        })
    } else {
        Err(found)
    }
}

impl<'m> Builder<'m> {
    pub(super) fn graph(&self) -> &'m Graph {
        self.schema.graph()
    }

    fn root(&mut self, name: &str, schema: &'m Schema) -> Root {
        self.schema = schema;
        self.notes.visit(name);
        self.notes.take(name, "isTable");
        let at = At { path: name.to_owned(), is_item: true, sources: vec![String::new()], ..At::default() };
        let mut envelope = Vec::new();
        let (draft, op) = self.top_table(Origin::Root, name, true, &at, |builder, at| {
            for key in &builder.options.envelope_columns {
                let at = At {
                    name: vec![key.clone()],
                    sources: vec![format!("(envelope {key})")],
                    is_nullable: true,
                    ..at.clone()
                };
                envelope.push((key.clone(), builder.column(&at, Scalar::Text, "")));
            }
            builder.value(schema.id(), at)
        });
        Root {
            name: name.to_owned(),
            schema: schema.clone(),
            draft,
            op,
            reshapes: std::mem::take(&mut self.reshapes),
            envelope,
        }
    }

    /// Finds or adds a column. A `suffix` makes it one that is generated.
    pub(super) fn column(&mut self, at: &At, scalar: Scalar, suffix: &str) -> usize {
        let (draft, name) = (&mut self.drafts[at.draft], at.joined_name() + suffix);
        let mut sources = at.sources.iter().map(|source| source.trim_start_matches('.').to_owned());
        let source = sources.next().unwrap_or_default();
        let position = *draft.by_source.entry(source.clone()).or_insert(draft.columns.len());
        match draft.columns.get_mut(position) {
            Some(known) if known.column.scalar != scalar => {
                let message = format!(
                    "`{}` is a {scalar}, but shares a column with a {}",
                    at.path, known.column.scalar
                );
                self.found.push(Diagnostic::error(Code::Mapping, message));
            }
            Some(known) => known.column.is_nullable |= at.is_nullable,
            None => {
                let cleaned = if self.options.is_one_table { name.clone() } else { clean(&name) };
                let rank = (if suffix.is_empty() { at.name.len().max(1) } else { 0 }, cleaned != name);
                let is_nullable = at.is_nullable || scalar == Scalar::Null;
                let column = Column {
                    name: cleaned,
                    source,
                    scalar,
                    is_key: false,
                    is_nullable,
                    span: at.span,
                    former_sources: sources.collect(),
                    keys: at.keys.clone(),
                };
                draft.columns.push(DraftColumn { column, rank, decryptor: None });
            }
        }
        self.touched.push((at.draft, position));
        position
    }

    pub(super) fn value(&mut self, id: TypeId, at: &At) -> Op {
        self.steps += 1;
        match &self.graph()[id].kind {
            _ if self.steps > MAX_COLUMNS => Op::Nothing,
            Kind::Array(_) | Kind::Map(_) if self.options.is_one_table => self.cell(id, at),
            Kind::Record(_) if self.open.contains(&id) => self.cell(id, at),
            Kind::Union(branches) => match self.graph().nullable(id) {
                Some((null, inner)) => self.nullable(null, inner, at),
                None => self.union(branches, at),
            },
            Kind::Array(item) => self.array(*item, at),
            Kind::Map(value) => self.map(*value, at),
            Kind::Record(record) => {
                self.open.push(id);
                let op = self.record(record, at);
                self.open.pop();
                op
            }
            _ => self.cell(id, at),
        }
    }

    fn cell(&mut self, id: TypeId, at: &At) -> Op {
        let (ty, (leaf, scalar)) = (&self.graph()[id], Leaf::new(&self.schema.at(id)));
        let column = match duration_unit(ty) {
            Some(unit) => self.column(&at.with_source(&format!(" ({unit})")), scalar, ""),
            None => self.column(at, scalar, ""),
        };
        if !at.is_item
            && !matches!(scalar, Scalar::Null | Scalar::Float | Scalar::Double | Scalar::Json)
            && self.notes.take(&at.path, "isKey")
        {
            let own_key = &mut self.drafts[at.draft].own_key;
            if at.is_one_to_one {
                self.warnings
                    .push(format!("`{}` stays an ordinary column, since its table is one to one", at.path));
            } else if !own_key.contains(&column) {
                own_key.push(column);
            }
        }
        if matches!((&ty.kind, ty.logical), (Kind::String | Kind::Bytes, None))
            && self.notes.take(&at.path, "isEncrypted")
        {
            let name = self.notes.take_name(&at.path, "encryptionName").map_or("default", |(name, _)| name);
            self.drafts[at.draft].columns[column].decryptor = Some(self.decryptors.len());
            self.decryptors.push(name.to_owned());
            return Op::Decrypt {
                column,
                is_text: scalar == Scalar::Text,
                decryptor: self.decryptors.len() - 1,
            };
        }
        let has_limits = scalar == Scalar::Text || scalar.temporal().is_some();
        if self.options.dialect == Dialect::Postgres && has_limits {
            Op::CheckedCell(column, leaf)
        } else {
            Op::Cell(column, leaf)
        }
    }

    fn nullable(&mut self, null: usize, inner: TypeId, at: &At) -> Op {
        let inside = At { is_nullable: true, ..at.clone() };
        let mut branches = if self.needs_presence(inner, at) {
            let column = self.column(&at.with_source(super::PRESENCE), Scalar::Boolean, "__present");
            [(0, Op::Nothing), (1, self.value(inner, &inside))]
                .map(|(is_present, op)| Op::Mark(column, vec![is_present], Box::new(op)))
        } else {
            [Op::Nothing, self.value(inner, &inside)]
        };
        branches.rotate_left(null);
        Op::Union(branches.into())
    }

    /// Whether a null could not otherwise be told from a value that is empty.
    fn needs_presence(&self, id: TypeId, at: &At) -> bool {
        match &self.graph()[id].kind {
            Kind::Array(_) | Kind::Map(_) => !self.options.is_one_table,
            Kind::Record(_)
                if self.open.contains(&id) || (!at.is_item && self.notes.has(&at.path, "isTable")) =>
            {
                false
            }
            Kind::Record(_) => !self.always_has_cell(id, &at.path, &mut Vec::new()),
            _ => false,
        }
    }

    fn always_has_cell(&self, id: TypeId, path: &str, seen: &mut Vec<TypeId>) -> bool {
        match &self.graph()[id].kind {
            _ if self.notes.has(path, "isIgnored") || self.notes.has(path, "isMap") => false,
            Kind::Null => false,
            Kind::Array(_) | Kind::Map(_) => self.options.is_one_table,
            Kind::Union(branches) => {
                branches.iter().all(|&branch| !matches!(self.graph()[branch].kind, Kind::Null))
            }
            Kind::Record(_) if seen.contains(&id) => false,
            Kind::Record(_) if !seen.is_empty() && self.notes.has(path, "isTable") => {
                self.notes.has(path, "isParent")
            }
            Kind::Record(record) => {
                let grouped: Vec<&str> =
                    self.notes.groups(path).iter().flat_map(|(names, _)| names.split(',')).collect();
                seen.push(id);
                record.fields.iter().any(|it| {
                    !grouped.contains(&it.name.as_str())
                        && self.always_has_cell(it.ty, &format!("{path}.{}", it.name), seen)
                })
            }
            _ => true,
        }
    }

    fn union(&mut self, branches: &[TypeId], at: &At) -> Op {
        let graph = self.graph();
        let is_null = |id: TypeId| matches!(graph[id].kind, Kind::Null);
        if let [only] = branches {
            return Op::Union(vec![self.value(*only, at)]);
        }
        let short = |id: TypeId| graph[id].named().map_or(graph[id].label(), |named| named.name.short());
        let mut uses = foldhash::HashMap::<&str, usize>::default();
        branches.iter().for_each(|&id| *uses.entry(short(id)).or_default() += 1);
        let has_null = branches.iter().any(|&id| is_null(id));
        let column = self.column(
            &At { is_nullable: at.is_nullable || has_null, ..at.with_source(super::BRANCH) },
            Scalar::Text,
            "__type",
        );
        let branch = |&id: &TypeId| {
            if is_null(id) {
                return Op::Nothing;
            }
            let label = if uses[short(id)] > 1 { graph[id].label() } else { short(id) };
            let name = vec![at.joined_name(), label.to_owned()];
            let inside =
                At { name, is_nullable: true, is_item: true, ..at.with_source(&format!("({label})")) };
            Op::Mark(column, label.into(), Box::new(self.value(id, &inside)))
        };
        Op::Union(branches.iter().map(branch).collect())
    }

    pub(super) fn fields(&mut self, record: &'m Record, at: &At) -> Op {
        let mut ops: Vec<Option<Op>> = record.fields.iter().map(|_| None).collect();
        for (names, span) in self.notes.groups(&at.path) {
            match names.split(',').map(|name| record.position(name)).collect::<Option<Vec<usize>>>() {
                Some(positions) if positions.iter().any(|&it| ops[it].is_some()) => {
                    self.found.push(mistake("a field is in two array maps", span))
                }
                Some(positions) => {
                    let fields: Vec<&Field> = positions.iter().map(|&it| &record.fields[it]).collect();
                    positions
                        .iter()
                        .zip(self.array_map(names, &fields, at, span))
                        .for_each(|(&it, op)| ops[it] = Some(op));
                }
                None => {}
            }
        }
        let field = |(field, op): (&Field, Option<Op>)| {
            let mut at = at.field(field);
            if let (Some(own), true) = (at.name.last_mut(), self.options.is_one_table) {
                *own = field.json_name().into();
            }
            let op = op.or_else(|| {
                self.notes.visit(&at.path);
                let is_ignored = self.notes.take(&at.path, "isIgnored");
                self.reshapes.extend(is_ignored.then(|| (at.fields.clone(), Reshape::Drop)));
                (!is_ignored).then(|| self.value(field.ty, &at))
            });
            Some((field.name.clone(), op?))
        };
        Op::Record(record.fields.iter().zip(ops).filter_map(field).collect())
    }
}
