//! Avro's binary encoding into nested Arrow arrays.
//!
//! Parquet has no unions, so one of several types is a struct with a member for each. A record with
//! no fields, one where it recurs, and whatever nests too deeply for Arrow's readers, is JSON text.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, RecordBatch, StructArray};
use arrow_schema::{DataType, Field, FieldRef, Fields, SchemaRef};
use avrel_codec::binary::Decoder;
use avrel_codec::{Error, ErrorKind, Result};
use avrel_schema::limits::{MAX_ARROW_NESTING, MAX_COLUMNS};
use avrel_schema::{Kind, Schema, TypeId};

use crate::cells::Cells;
use crate::failed;
use crate::input::Width;
use crate::leaf::Leaf;

pub(super) struct Nested {
    pub schema: SchemaRef,
    pub width: Width,
    root: Node,
    is_record: bool,
}

struct Node {
    field: FieldRef,
    /// The position of its cells.
    cells: usize,
    /// Which of two branches is null, if it is a nullable type.
    null: Option<usize>,
    form: Form,
}

enum Form {
    Leaf(Leaf),
    Struct(Vec<Node>),
    /// Whether its items take no bytes.
    List(Box<Node>, bool),
    Map(Box<[Node; 2]>),
    /// For each branch but null, its member.
    Union(Vec<Option<Node>>),
}

struct Builder<'s> {
    schema: &'s Schema,
    open: Vec<TypeId>,
    count: usize,
    /// How many of those are in lists and maps.
    repeated: usize,
    depth: usize,
}

impl Builder<'_> {
    fn node(&mut self, name: &str, id: TypeId, is_nullable: bool) -> Node {
        let graph = self.schema.graph();
        if let Some((null, inner)) = graph.nullable(id) {
            return Node { null: Some(null), ..self.node(name, inner, true) };
        }
        let is_null = |id: TypeId| matches!(graph[id].kind, Kind::Null);
        let fields =
            |nodes: &mut dyn Iterator<Item = &Node>| nodes.map(|node| node.field.clone()).collect::<Fields>();
        let (cells, mut is_nullable) = (self.count, is_nullable);
        // A map is two levels of Arrow's.
        let (outer, repeated) = (self.depth, self.repeated);
        (self.count, self.depth) =
            (self.count + 1, outer + 1 + usize::from(matches!(graph[id].kind, Kind::Map(_))));
        let (data_type, form) = match (self.depth <= MAX_ARROW_NESTING).then_some(&graph[id].kind) {
            Some(Kind::Record(record))
                if !record.fields.is_empty() && !self.open.contains(&id) && self.count <= MAX_COLUMNS =>
            {
                self.open.push(id);
                let members: Vec<Node> =
                    record.fields.iter().map(|field| self.node(field.json_name(), field.ty, false)).collect();
                self.open.pop();
                (DataType::Struct(fields(&mut members.iter())), Form::Struct(members))
            }
            Some(Kind::Union(branches)) if !branches.iter().all(|&branch| is_null(branch)) => {
                let members: Vec<_> = branches
                    .iter()
                    .map(|&it| (!is_null(it)).then(|| self.node(graph[it].label(), it, true)))
                    .collect();
                is_nullable |= members.iter().any(Option::is_none);
                (DataType::Struct(fields(&mut members.iter().flatten())), Form::Union(members))
            }
            Some(Kind::Array(item)) => {
                let node = self.node("item", *item, false);
                (DataType::List(node.field.clone()), Form::List(Box::new(node), graph.takes_no_bytes(*item)))
            }
            Some(Kind::Map(value)) => {
                let pair = [
                    self.node("key", avrel_schema::primitive("string").unwrap_or(id), false),
                    self.node("value", *value, false),
                ];
                (
                    DataType::Map(
                        Field::new("entries", DataType::Struct(fields(&mut pair.iter())), false).into(),
                        false,
                    ),
                    Form::Map(Box::new(pair)),
                )
            }
            _ => {
                let (leaf, scalar) = Leaf::new(&self.schema.at(id));
                self.depth = outer;
                return Node {
                    field: scalar.field(name, is_nullable).into(),
                    cells,
                    null: None,
                    form: Form::Leaf(leaf),
                };
            }
        };
        self.depth = outer;
        if matches!(form, Form::List(..) | Form::Map(_)) {
            self.repeated = repeated + self.count - cells;
        }
        Node { field: Field::new(name, data_type, is_nullable).into(), cells, null: None, form }
    }
}

impl Nested {
    /// A record's fields are the columns. Any other type is one column, `value`.
    pub(super) fn new(schema: &Schema) -> Result<Nested> {
        let mut builder = Builder { schema, open: Vec::new(), count: 0, repeated: 0, depth: 0 };
        let root = builder.node("value", schema.id(), false);
        if builder.count > MAX_COLUMNS {
            return Err(Error::new(
                ErrorKind::Limit,
                format!("written out whole, the schema has over {MAX_COLUMNS} values to give columns"),
            ));
        }
        let (fields, is_record) = match (root.field.data_type(), &root.form, root.null) {
            (DataType::Struct(fields), Form::Struct(_), None) => (fields.clone(), true),
            _ => (vec![root.field.clone()].into(), false),
        };
        let metadata = std::collections::HashMap::from([(super::SCHEMA_KEY.to_owned(), schema.to_string())]);
        Ok(Nested {
            schema: Arc::new(arrow_schema::Schema::new_with_metadata(fields, metadata)),
            width: Width {
                all: builder.count,
                loose: if is_record { builder.repeated } else { builder.count },
            },
            root,
            is_record,
        })
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let mut cells = Vec::new();
        self.root.add_cells(&mut cells);
        Rows { nested: self, lens: vec![0; cells.len()], cells, len: 0 }
    }
}

impl Node {
    fn children(&self) -> Vec<&Node> {
        match &self.form {
            Form::Leaf(_) => Vec::new(),
            Form::Struct(members) => members.iter().collect(),
            Form::List(item, _) => vec![item],
            Form::Map(pair) => pair.iter().collect(),
            Form::Union(members) => members.iter().flatten().collect(),
        }
    }

    fn add_cells(&self, all: &mut Vec<Cells>) {
        all.push(Cells::new(self.field.data_type()));
        self.children().into_iter().for_each(|child| child.add_cells(all));
    }
}

pub(super) struct Rows<'n> {
    nested: &'n Nested,
    cells: Vec<Cells>,
    /// For each list or map, how many items it has in all.
    lens: Vec<usize>,
    len: usize,
}

impl<'n> Rows<'n> {
    pub(super) fn add<'a>(&mut self, input: &mut Decoder<'a>) -> Result<()>
    where
        'n: 'a,
    {
        self.len += 1;
        self.value(&self.nested.root, self.len - 1, input)
    }

    #[inline(always)]
    fn value<'a>(&mut self, node: &'a Node, row: usize, input: &mut Decoder<'a>) -> Result<()> {
        match (&node.form, node.null) {
            (_, Some(null)) if input.index(2)? == null => Ok(()),
            (Form::Leaf(leaf), _) => leaf.read(input, &mut self.cells[node.cells], row),
            _ => self.compound(node, row, input),
        }
    }

    #[inline(never)]
    fn compound<'a>(&mut self, node: &'a Node, row: usize, input: &mut Decoder<'a>) -> Result<()> {
        let (members, are_empty): (&[Node], _) = match &node.form {
            Form::Struct(members) => {
                self.cells[node.cells].put_bytes(row, &[]);
                return members.iter().try_for_each(|member| {
                    self.value(member, row, input).map_err(|error| error.in_field(member.field.name()))
                });
            }
            Form::Union(members) => {
                let Some(member) = &members[input.index(members.len())?] else { return Ok(()) };
                self.cells[node.cells].put_bytes(row, &[]);
                return self.value(member, row, input);
            }
            Form::List(item, are_empty) => (std::slice::from_ref(item), *are_empty),
            Form::Map(pair) => (&pair[..], false),
            Form::Leaf(_) => return Ok(()),
        };
        let mut end = self.lens[node.cells];
        while let count @ 1.. = input.block_len(are_empty)? {
            for item in end..end + count {
                members.iter().try_for_each(|member| self.value(member, item, input))?;
            }
            end += count;
        }
        self.lens[node.cells] = end;
        self.cells[node.cells].put_end(row, end);
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<RecordBatch> {
        let root = self.array(&self.nested.root, self.len)?;
        let columns = if self.nested.is_record {
            arrow_array::cast::as_struct_array(&root).columns().to_vec()
        } else {
            vec![root]
        };
        RecordBatch::try_new(self.nested.schema.clone(), columns).map_err(failed)
    }

    fn array(&mut self, node: &Node, len: usize) -> Result<ArrayRef> {
        let cells = std::mem::replace(&mut self.cells[node.cells], Cells::new(&DataType::Null));
        if let Form::Leaf(_) = node.form {
            return cells.finish(node.field.data_type(), len);
        }
        let (_, offsets, nulls) = cells.into_parts(len)?;
        let inner_len =
            if let DataType::Struct(_) = node.field.data_type() { len } else { self.lens[node.cells] };
        let mut children = node
            .children()
            .into_iter()
            .map(|child| self.array(child, inner_len))
            .collect::<Result<Vec<_>>>()?;
        let fields: Fields = node.children().iter().map(|child| child.field.clone()).collect();
        match node.field.data_type() {
            DataType::List(item) => ListArray::try_new(item.clone(), offsets, children.remove(0), nulls)
                .map(|it| Arc::new(it) as ArrayRef),
            DataType::Map(entries, _) => StructArray::try_new(fields, children, None)
                .and_then(|pairs| MapArray::try_new(entries.clone(), offsets, pairs, nulls, false))
                .map(|it| Arc::new(it) as ArrayRef),
            _ => StructArray::try_new(fields, children, nulls).map(|it| Arc::new(it) as ArrayRef),
        }
        .map_err(failed)
    }
}
