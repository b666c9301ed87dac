//! A field's default as a tree, with every branch chosen and every nested default filled in.

use avrel_codec::Result;
use avrel_codec::binary::Decoder;
use avrel_schema::{Field, Graph, Kind, Limits, TypeId};

pub(crate) enum Datum<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    /// As text that every language reads back exactly, or `NaN`, `inf` or `-inf`.
    Real(String),
    Bytes(&'a [u8]),
    Text(&'a str),
    Symbol(usize),
    /// The items of an array, or the fields of a record.
    List(Vec<Datum<'a>>),
    Map(Vec<(&'a str, Datum<'a>)>),
    Branch(usize, Box<Datum<'a>>),
}

pub(crate) fn default_of<'a>(graph: &Graph, field: &'a Field) -> Option<Datum<'a>> {
    read(graph, field.ty, &mut Decoder::new(field.encoded_default.as_deref()?, &Limits::DEFAULT)).ok()
}

fn read<'a>(graph: &Graph, id: TypeId, input: &mut Decoder<'a>) -> Result<Datum<'a>> {
    Ok(match &graph[id].kind {
        Kind::Null => Datum::Null,
        Kind::Boolean => Datum::Boolean(input.boolean()?),
        Kind::Int | Kind::Long => Datum::Integer(input.long()?),
        Kind::Float => Datum::Real(format!("{:?}", input.float()?)),
        Kind::Double => Datum::Real(format!("{:?}", input.double()?)),
        Kind::Bytes => Datum::Bytes(input.bytes()?),
        Kind::Fixed(fixed) => Datum::Bytes(input.take(fixed.size)?),
        Kind::String => Datum::Text(input.string()?),
        Kind::Enum(symbols) => Datum::Symbol(input.index(symbols.symbols.len())?),
        Kind::Array(items) => Datum::List(input.array_of_empty(|input| read(graph, *items, input))?),
        Kind::Map(values) => Datum::Map(input.entries(|input| read(graph, *values, input))?),
        Kind::Union(branches) => {
            let at = input.index(branches.len())?;
            Datum::Branch(at, Box::new(read(graph, branches[at], input)?))
        }
        Kind::Record(record) => Datum::List(
            record.fields.iter().map(|field| read(graph, field.ty, input)).collect::<Result<_>>()?,
        ),
    })
}
