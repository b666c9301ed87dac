//! A schema in the form that reading JSON follows.

use avrel_schema::{Graph, Kind, Logical, Schema, TypeId};
use foldhash::HashMap;

use super::Encoding;
use super::unions::UnionTable;
use super::write::quoted;
use crate::binary::text::Padded;
use crate::binary::{Encoder, write_absent};

/// Finds a position by a name as it is in the input.
pub(super) type Names<T = usize> = HashMap<Box<[u8]>, T>;

#[derive(Debug)]
pub(super) struct Node {
    pub form: Form,
    pub ty: TypeId,
}

#[derive(Debug)]
#[repr(u8)]
pub(super) enum Form {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    String,
    /// `bytes`, or a `fixed` of this size.
    Binary(Option<usize>),
    Logical(Logical),
    /// A position in [`Nodes::enums`].
    Enum(usize),
    Array(Box<Node>),
    Map(Box<Node>),
    Union(Box<UnionNode>),
    /// A position in [`Nodes::records`].
    Record(usize),
}

#[derive(Debug)]
pub(super) struct RecordNode {
    pub fields: Vec<FieldNode>,
    pub positions: Names,
    /// Keys whose values are passed over.
    pub ignored: Names,
}

#[derive(Debug)]
pub(super) struct FieldNode {
    /// The text that leads to the value when fields come in order and compact: `,"name":`.
    pub lead: Padded,
    pub node: Node,
}

#[derive(Debug)]
pub(super) struct UnionNode {
    pub branches: Vec<Node>,
    pub table: UnionTable,
    /// In plain JSON, the one branch besides null, if there is just one.
    pub only: Option<usize>,
    /// For each field name, the branches that have it and whether they require it.
    pub owners: Names<Vec<(usize, bool)>>,
    /// How many fields each branch requires, and has.
    pub field_counts: Vec<(usize, usize)>,
}

#[derive(Debug)]
pub(super) struct Nodes {
    pub root: Node,
    pub records: Vec<RecordNode>,
    pub enums: Vec<Names>,
}

impl Nodes {
    pub(super) fn new(schema: &Schema, encoding: Encoding) -> Nodes {
        let graph = schema.graph();
        let mut builder =
            Builder { graph, encoding, queue: Vec::new(), enums: Vec::new(), positions: HashMap::default() };
        let (root, mut records) = (builder.node(schema.id()), Vec::new());
        while let Some(record) = builder.queue.get(records.len()).map(|&id| &graph[id]) {
            let fields = record.fields().iter().enumerate().map(|(at, field)| FieldNode {
                lead: Padded::new(quoted(if at == 0 { "" } else { "," }, encoding.key(field), ":")),
                node: builder.node(field.ty),
            });
            records.push(RecordNode {
                fields: fields.collect(),
                positions: names(record.fields().iter().map(|field| encoding.key(field))),
                ignored: names(record.ignored_fields().into_iter()),
            });
        }
        Nodes { root, records, enums: builder.enums }
    }
}

struct Builder<'g> {
    graph: &'g Graph,
    encoding: Encoding,
    queue: Vec<TypeId>,
    enums: Vec<Names>,
    /// Of records in `queue`, and of enums in `enums`.
    positions: HashMap<TypeId, usize>,
}

impl Builder<'_> {
    fn node(&mut self, id: TypeId) -> Node {
        let ty = &self.graph[id];
        let form = match &ty.kind {
            _ if let (Some(logical), Encoding::Plain) = (ty.logical, self.encoding) => Form::Logical(logical),
            Kind::Null => Form::Null,
            Kind::Boolean => Form::Boolean,
            Kind::Int => Form::Int,
            Kind::Long => Form::Long,
            Kind::Float => Form::Float,
            Kind::Double => Form::Double,
            Kind::String => Form::String,
            Kind::Bytes => Form::Binary(None),
            Kind::Fixed(fixed) => Form::Binary(Some(fixed.size)),
            Kind::Array(item) => Form::Array(Box::new(self.node(*item))),
            Kind::Map(value) => Form::Map(Box::new(self.node(*value))),
            Kind::Union(branches) => Form::Union(Box::new(self.union(branches))),
            Kind::Enum(it) => Form::Enum(*self.positions.entry(id).or_insert_with(|| {
                self.enums.push(names(it.symbols.iter().map(String::as_str)));
                self.enums.len() - 1
            })),
            Kind::Record(_) => Form::Record(*self.positions.entry(id).or_insert_with(|| {
                self.queue.push(id);
                self.queue.len() - 1
            })),
        };
        Node { form, ty: id }
    }

    fn union(&mut self, branches: &[TypeId]) -> UnionNode {
        let table = UnionTable::new(self.graph, branches);
        let (mut owners, mut field_counts) = (Names::<Vec<_>>::default(), vec![(0, 0); branches.len()]);
        for &branch in &table.records {
            for field in self.graph[branches[branch]].fields() {
                let is_required = !write_absent(self.graph, field, &mut Encoder::default());
                owners.entry(field.json_name().as_bytes().into()).or_default().push((branch, is_required));
                field_counts[branch].0 += usize::from(is_required);
                field_counts[branch].1 += 1;
            }
        }
        let mut others = (0..branches.len()).filter(|&at| Some(at) != table.null);
        let only = others.next().filter(|_| others.next().is_none() && self.encoding == Encoding::Plain);
        UnionNode {
            branches: branches.iter().map(|&id| self.node(id)).collect(),
            table,
            only,
            owners,
            field_counts,
        }
    }
}

fn names<'n>(names: impl Iterator<Item = &'n str>) -> Names {
    names.enumerate().map(|(at, name)| (name.as_bytes().into(), at)).collect()
}
