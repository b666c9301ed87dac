//! The schema graph: every type in one arena, joined by ids.
//!
//! Names are looked up once, when the graph is linked. A named type has one id
//! however often it is used, so recursion is a plain cycle of ids.

use std::ops::Index;

use foldhash::{HashMap, HashSet};

use crate::json::{Json, Object, Value};
use crate::source::Span;
use crate::{Logical, Name};

/// Identifies a type in its [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(pub(crate) u32);

impl TypeId {
    pub(crate) const NULL: TypeId = TypeId(0);

    /// A small number that is unique in the graph.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The types of one schema or one project.
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) types: Vec<Type>,
    pub(crate) names: HashMap<String, TypeId>,
    /// The attributes that tools read, but that are left out of JSON.
    pub(crate) unprinted: Vec<String>,
}

/// One type, with all that its source says of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Type {
    /// Which of Avro's types it is.
    pub kind: Kind,
    /// The logical type, if the attributes state a valid one.
    pub logical: Option<Logical>,
    /// Every member that `kind` does not cover, in written order. `logicalType` is one of them.
    pub attributes: Object,
    /// The name of a named type; the whole text of any other. Unset for a primitive with no attributes.
    pub span: Span,
}

/// Avro's types.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Kind {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    /// An array, with the type of its items.
    Array(TypeId),
    /// A map, with the type of its values.
    Map(TypeId),
    /// A union, with its branches.
    Union(Vec<TypeId>),
    Record(Box<Record>),
    Enum(Box<Enum>),
    Fixed(Box<Fixed>),
}

/// What records, enums and fixed types have in common.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Named {
    /// The full name.
    pub name: Name,
    /// The documentation.
    pub doc: Option<String>,
    /// The earlier names under which a reader recognises the type.
    pub aliases: Vec<Name>,
}

/// A record, or a protocol's error.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Record {
    /// Its name, doc and aliases.
    pub named: Named,
    /// Whether it was declared as `error`.
    pub is_error: bool,
    /// The fields, inherited ones first.
    pub fields: Vec<Field>,
    /// The records that it extends directly.
    pub bases: Vec<TypeId>,
    pub(crate) positions: Positions,
    /// See [`DOC_SUFFIX_KEY`](crate::link::DOC_SUFFIX_KEY).
    pub(crate) doc_suffix: Option<String>,
}

/// A field of a record, or a parameter of a message.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// The name.
    pub name: String,
    /// The type.
    pub ty: TypeId,
    /// The documentation.
    pub doc: Option<String>,
    /// The default as it was written.
    pub default: Option<Json>,
    /// The default in Avro's binary encoding. Absent too if a leniently read default does not fit.
    pub encoded_default: Option<Box<[u8]>>,
    /// Whether the default holds a decimal that was written as digits, and so means another number.
    pub has_mistaken_default: bool,
    /// How the field counts in the sort order.
    pub order: Order,
    /// The earlier names under which a reader recognises the field.
    pub aliases: Vec<String>,
    /// Every other member, in written order.
    pub attributes: Object,
    /// The record that last stated this field, if it is not this one.
    pub inherited_from: Option<TypeId>,
    /// Where the name was written.
    pub span: Span,
}

/// How a field counts when records are sorted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Order {
    #[default]
    Ascending,
    Descending,
    Ignore,
}

/// An enum.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Enum {
    /// Its name, doc and aliases.
    pub named: Named,
    /// The symbols; data holds their positions.
    pub symbols: Vec<String>,
    /// The position of the symbol that a reader takes for one that it does not know.
    pub default: Option<usize>,
    pub(crate) positions: Positions,
}

/// A fixed number of bytes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fixed {
    /// Its name, doc and aliases.
    pub named: Named,
    /// How many bytes.
    pub size: usize,
}

/// Finds a name in a list. Only a long list gets a hash table, since a short one is faster to search.
#[derive(Clone, Debug, Default)]
pub(crate) struct Positions(Option<HashMap<String, usize>>);

impl Positions {
    pub(crate) fn of<'a>(names: impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator) -> Self {
        Self(
            (names.len() > 16)
                .then(|| names.enumerate().rev().map(|(at, name)| (name.to_owned(), at)).collect()),
        )
    }

    /// The first position of `name` among the names that this was made from.
    pub(crate) fn find<'a>(&self, name: &str, mut names: impl Iterator<Item = &'a str>) -> Option<usize> {
        match &self.0 {
            Some(table) => table.get(name).copied(),
            None => names.position(|other| other == name),
        }
    }
}

impl Record {
    /// The position of the field with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.find(name, self.fields.iter().map(|field| field.name.as_str()))
    }

    /// The field with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.position(name).map(|at| &self.fields[at])
    }

    pub(crate) fn set_fields(&mut self, fields: Vec<Field>) {
        self.positions = Positions::of(fields.iter().map(|field| field.name.as_str()));
        self.fields = fields;
    }
}

impl Field {
    /// The attribute that holds a field's key in plain JSON, where that is not a valid name.
    #[doc(hidden)]
    pub const JSON_NAME: &str = "json-name";

    /// Its key in plain JSON.
    pub fn json_name(&self) -> &str {
        self.attributes.get(Self::JSON_NAME).and_then(Json::as_str).unwrap_or(&self.name)
    }

    /// Whether `partition-field` marks it as a part of its topic's key.
    #[doc(hidden)]
    pub fn is_partition_field(&self) -> bool {
        self.attributes.get("partition-field").is_some_and(|mark| {
            !matches!(mark.value, Value::Null | Value::Boolean(false) | Value::Integer(0))
                && mark.as_str() != Some("")
        })
    }
}

impl Enum {
    /// The position of a symbol.
    pub fn position(&self, symbol: &str) -> Option<usize> {
        self.positions.find(symbol, self.symbols.iter().map(String::as_str))
    }
}

impl Order {
    /// The value of `order`.
    pub fn as_str(self) -> &'static str {
        match self {
            Order::Ascending => "ascending",
            Order::Descending => "descending",
            Order::Ignore => "ignore",
        }
    }
}

impl Kind {
    /// The value of `type`, or `union`.
    pub fn keyword(&self) -> &'static str {
        match self {
            Kind::Null => "null",
            Kind::Boolean => "boolean",
            Kind::Int => "int",
            Kind::Long => "long",
            Kind::Float => "float",
            Kind::Double => "double",
            Kind::Bytes => "bytes",
            Kind::String => "string",
            Kind::Array(_) => "array",
            Kind::Map(_) => "map",
            Kind::Union(_) => "union",
            Kind::Record(record) if record.is_error => "error",
            Kind::Record(_) => "record",
            Kind::Enum(_) => "enum",
            Kind::Fixed(_) => "fixed",
        }
    }
}

impl Type {
    pub(crate) fn new(kind: Kind, span: Span) -> Type {
        Type { kind, logical: None, attributes: Object::default(), span }
    }

    /// The name, doc and aliases, if this is a record, enum or fixed.
    pub fn named(&self) -> Option<&Named> {
        match &self.kind {
            Kind::Record(record) => Some(&record.named),
            Kind::Enum(symbols) => Some(&symbols.named),
            Kind::Fixed(fixed) => Some(&fixed.named),
            _ => None,
        }
    }

    /// The record, if this is one.
    pub fn as_record(&self) -> Option<&Record> {
        if let Kind::Record(record) = &self.kind { Some(record) } else { None }
    }

    /// The fields of a record; none for any other type.
    pub fn fields(&self) -> &[Field] {
        self.as_record().map_or(&[], |record| &record.fields)
    }

    /// For each of its fields, the position of the writer's field that it reads: by name or by alias.
    #[doc(hidden)]
    pub fn fields_from(&self, writer: &Type) -> Vec<Option<usize>> {
        let records = writer.as_record().zip(self.as_record());
        records.map(|(writer, reader)| crate::plan::matching::fields(writer, reader)).unwrap_or_default()
    }

    /// What tells this type from the other branches of a union: its full name, or else its keyword.
    pub fn label(&self) -> &str {
        self.named().map_or(self.kind.keyword(), |named| named.name.full())
    }

    /// The types that this one holds directly, in order.
    pub fn children(&self) -> impl DoubleEndedIterator<Item = TypeId> {
        let (ids, fields): (&[TypeId], &[Field]) = match &self.kind {
            Kind::Array(inner) | Kind::Map(inner) => (std::slice::from_ref(inner), &[]),
            Kind::Union(branches) => (branches, &[]),
            Kind::Record(record) => (&[], &record.fields),
            _ => (&[], &[]),
        };
        ids.iter().copied().chain(fields.iter().map(|field| field.ty))
    }
}

/// A primitive with no attributes has its position here as its id, in every graph.
pub(crate) const PRIMITIVES: [&str; 8] =
    ["null", "boolean", "int", "long", "float", "double", "bytes", "string"];

/// The primitive type that a keyword names, in every graph.
#[doc(hidden)]
pub fn primitive(keyword: &str) -> Option<TypeId> {
    PRIMITIVES.iter().position(|&known| known == keyword).map(|at| TypeId(at as u32))
}

impl Graph {
    pub(crate) fn new() -> Graph {
        use Kind::*;
        let kinds = [Null, Boolean, Int, Long, Float, Double, Bytes, String];
        let types = kinds.map(|kind| Type::new(kind, Span::default())).into();
        Graph { types, names: HashMap::default(), unprinted: Vec::new() }
    }

    pub(crate) fn add(&mut self, ty: Type) -> TypeId {
        self.types.push(ty);
        TypeId(self.types.len() as u32 - 1)
    }

    /// Every type.
    pub fn ids(&self) -> impl Iterator<Item = TypeId> + use<> {
        (0..self.types.len() as u32).map(TypeId)
    }

    /// The type with this full name.
    pub fn find(&self, full_name: &str) -> Option<TypeId> {
        self.names.get(full_name).copied()
    }

    /// The named types that the roots are or hold, in the order of their first depth-first use.
    pub fn named_types(&self, roots: &[TypeId]) -> Vec<TypeId> {
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<TypeId> = roots.iter().rev().copied().collect();
        while let Some(id) = pending.pop() {
            if self[id].named().is_some() {
                if !seen.insert(id) {
                    continue;
                }
                found.push(id);
            }
            pending.extend(self[id].children().rev());
        }
        found
    }

    /// The fields that make a topic's key: those that `partition-field` marks, at any depth.
    #[doc(hidden)]
    pub fn partition_fields(&self, roots: &[TypeId]) -> impl Iterator<Item = &Field> + use<'_> {
        self.named_types(roots)
            .into_iter()
            .flat_map(|id| self[id].fields())
            .filter(|it| it.is_partition_field())
    }

    /// The named types that a type holds with no other named type in between, in order.
    pub fn named_children(&self, id: TypeId) -> Vec<TypeId> {
        let within =
            |child| if self[child].named().is_some() { vec![child] } else { self.named_children(child) };
        self[id].children().flat_map(within).collect()
    }

    /// Its [named children](Self::named_children) other than itself.
    #[doc(hidden)]
    pub fn held_by(&self, id: TypeId) -> Vec<TypeId> {
        let mut held = self.named_children(id);
        held.retain(|&child| child != id);
        held
    }

    /// Whether every value of a type is encoded as nothing, so that the size of an input does not bound their number.
    #[doc(hidden)]
    pub fn takes_no_bytes(&self, id: TypeId) -> bool {
        let (mut pending, mut seen) = (vec![id], HashSet::default());
        while let Some(id) = pending.pop() {
            match &self[id].kind {
                Kind::Null => {}
                Kind::Fixed(fixed) if fixed.size == 0 => {}
                Kind::Record(_) => pending.extend(self[id].children().filter(|&child| seen.insert(child))),
                _ => return false,
            }
        }
        true
    }

    /// For a union of null and one other type: the position of the null, and the other.
    pub fn nullable(&self, id: TypeId) -> Option<(usize, TypeId)> {
        let Kind::Union(branches) = &self[id].kind else { return None };
        let null = branches.iter().position(|&branch| matches!(self[branch].kind, Kind::Null))?;
        (branches.len() == 2).then(|| (null, branches[1 - null]))
    }

    /// A short form of a type for messages, such as `array<shop.Item>` or `decimal(9,2)`.
    #[doc(hidden)]
    pub fn describe(&self, id: TypeId) -> String {
        let ty = &self[id];
        match (&ty.kind, ty.logical) {
            (Kind::Array(inner) | Kind::Map(inner), _) => {
                format!("{}<{}>", ty.label(), self.describe(*inner))
            }
            (Kind::Union(branches), _) => {
                let mut parts: Vec<String> = branches.iter().take(8).map(|&id| self.describe(id)).collect();
                parts.extend((branches.len() > 8).then(|| "...".to_owned()));
                format!("[{}]", parts.join(", "))
            }
            (Kind::Fixed(fixed), Some(logical)) => format!("{} ({logical})", fixed.named.name),
            (_, Some(logical)) => logical.to_string(),
            (_, None) => ty.label().to_owned(),
        }
    }
}

impl Index<TypeId> for Graph {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        &self.types[id.index()]
    }
}
