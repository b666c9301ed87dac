//! The smallest record that one schema writes and another cannot read.

use avrel_codec::DatumReader;
use avrel_codec::binary::Encoder;
use avrel_codec::json::{Encoding, ToJson};
use avrel_codec::logical::{Decimal, Uuid};
use avrel_schema::json::{Json, Value};
use avrel_schema::{Depths, Graph, Kind, Limits, Logical, Schema, TypeId};

/// A proof with more values than this would help nobody.
const MOST_VALUES: usize = 100_000;

/// A record that the codec has read with the writer's schema, and has failed to read with the reader's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Proof {
    /// The writer's schema.
    pub writer: Schema,
    /// The reader's schema.
    pub reader: Schema,
    /// The record in plain JSON.
    pub json: String,
    /// The record in Avro's binary encoding.
    pub bytes: Vec<u8>,
    /// How reading it failed.
    pub error: String,
}

pub(crate) fn prove(
    writer: &Schema,
    reader: &Schema,
    depths: &Depths,
    route: &[usize],
) -> Result<Proof, String> {
    let unshown = |error: avrel_codec::Error| format!("the smallest such record is past a limit: {error}");
    let mut out = Encoder::new(Vec::new(), &Limits::DEFAULT);
    Smallest { graph: writer.graph(), depths, values: 0 }
        .write(writer.id(), Some(route), &mut out)
        .map_err(unshown)?;
    let bytes = out.into_bytes();
    let json = ToJson::new(&DatumReader::new(writer), Encoding::Plain).decode(&bytes).map_err(unshown)?;
    let error =
        DatumReader::resolving(writer, reader).value(&bytes).err().ok_or("the smallest record is read")?;
    Ok(Proof { writer: writer.clone(), reader: reader.clone(), json, bytes, error: error.to_string() })
}

struct Smallest<'a> {
    graph: &'a Graph,
    depths: &'a Depths,
    values: usize,
}

impl Smallest<'_> {
    /// Follows the route, and makes all else as small as it can be. A number at its end is 1, so that a unit shows.
    fn write(&mut self, id: TypeId, route: Option<&[usize]>, out: &mut Encoder) -> avrel_codec::Result<()> {
        let ty = &self.graph[id];
        let size = if let Kind::Fixed(fixed) = &ty.kind { Some(fixed.size) } else { None };
        self.values += 1 + size.unwrap_or(0) / 8;
        if self.values > MOST_VALUES {
            let message = format!("it has over {MOST_VALUES} values");
            return Err(avrel_codec::Error::invalid(message));
        }
        let (next, number) = (route.and_then(<[usize]>::split_first), i32::from(route.is_some()));
        match (&ty.kind, ty.logical) {
            (Kind::Record(record), _) => out.nested(|out| {
                record.fields.iter().enumerate().try_for_each(|(at, field)| {
                    self.write(field.ty, next.filter(|(choice, _)| **choice == at).map(|it| it.1), out)
                })
            })?,
            (Kind::Union(branches), _) => {
                let cost = |&at: &usize| {
                    let depth = self.depths.get(self.graph, branches[at]);
                    (depth.unwrap_or(u32::MAX), !matches!(self.graph[branches[at]].kind, Kind::Null))
                };
                let Some(at) = next.map(|it| *it.0).or_else(|| (0..branches.len()).min_by_key(cost)) else {
                    return Ok(());
                };
                out.index(at);
                self.write(branches[at], next.map(|it| it.1), out)?;
            }
            (Kind::Array(inner) | Kind::Map(inner), _) => out.items(next.into_iter(), |out, (_, rest)| {
                if let Kind::Map(_) = ty.kind {
                    out.string("key");
                }
                self.write(*inner, Some(rest), out)
            })?,
            (Kind::Enum(_), _) => out.index(next.map_or(0, |it| *it.0)),
            (_, Some(Logical::Decimal { precision, scale })) => {
                Decimal::new(number.into(), scale.cast_signed()).encode(precision, scale, size, out)?;
            }
            (_, Some(Logical::BigDecimal)) => Decimal::new(number.into(), 0).encode_big(out)?,
            (Kind::String, Some(Logical::Uuid)) => out.string(&Uuid([0; 16]).to_string()),
            (Kind::Null, _) => {}
            (Kind::Boolean, _) => out.boolean(false),
            (Kind::Int | Kind::Long, _) => out.int(number),
            (Kind::Float, _) => out.float(number as f32),
            (Kind::Double, _) => out.double(number.into()),
            (Kind::Bytes | Kind::String, _) => out.bytes(&[]),
            (Kind::Fixed(fixed), _) => out.fixed(&vec![0; fixed.size]),
        }
        Ok(())
    }
}

/// A default to suggest, if a short one fits the type. A union's is of its first branch, which every reader takes.
pub(crate) fn smallest_default(graph: &Graph, id: TypeId, depth: usize) -> Option<Json> {
    let default: Json = match &graph[id].kind {
        Kind::Null => Value::Null.into(),
        Kind::Boolean => Value::Boolean(false).into(),
        Kind::Int | Kind::Long | Kind::Float | Kind::Double => Value::Integer(0).into(),
        Kind::String if graph[id].logical.is_some() => Uuid([0; 16]).to_string().as_str().into(),
        Kind::Bytes if graph[id].logical == Some(Logical::BigDecimal) => "\u{2}\0\0".into(),
        Kind::Bytes if graph[id].logical.is_some() => "\0".into(),
        Kind::Bytes | Kind::String => "".into(),
        Kind::Fixed(fixed) => "\0".repeat(Some(fixed.size).filter(|&size| size <= 16)?).as_str().into(),
        Kind::Enum(it) => it.symbols.get(it.default.unwrap_or(0))?.as_str().into(),
        Kind::Array(_) => Json::from_iter([]),
        Kind::Map(_) => Json::object([]),
        Kind::Union(branches) => smallest_default(graph, *branches.first()?, depth)?,
        Kind::Record(record) if depth < 3 && record.fields.len() <= 8 => {
            let members = record.fields.iter().map(|it| {
                Some((
                    it.name.as_str(),
                    it.default.clone().or_else(|| smallest_default(graph, it.ty, depth + 1))?,
                ))
            });
            Json::object(members.collect::<Option<Vec<_>>>()?)
        }
        Kind::Record(_) => return None,
    };
    Some(default)
}
