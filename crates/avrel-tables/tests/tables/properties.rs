//! Random messages come back from their tables, and from Parquet and Arrow, byte for byte.

use std::io::Seek;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, RecordBatch};
use avrel_codec::Random;
use avrel_codec::binary::Encoder;
use avrel_codec::container::{Reader, Writer};
use avrel_codec::json::{Encoding, FromJson};
use avrel_codec::logical::Uuid;
use avrel_schema::{Kind, Schema, TypeId};
use avrel_tables::arrow::{ArrowFile, Compression, Export};
use avrel_tables::{Input, Mapping, Scalar, Table};
use avrel_testkit::{Flavour, random_schema};

fn cases() -> impl Iterator<Item = (Schema, Vec<Vec<u8>>)> {
    (0..150).filter_map(|seed| {
        let schema: Schema = random_schema(seed, Flavour::Portable).to_string().parse().unwrap();
        let (mut random, mut datums) = (Random::new(&schema, seed).ok()?, vec![Vec::new(); 12]);
        datums.iter_mut().for_each(|datum| random.write(datum).unwrap());
        Some((schema, datums))
    })
}

fn container(schema: &Schema, datums: &[Vec<u8>]) -> Input<'static> {
    let mut file = Writer::new(Vec::new(), schema).unwrap();
    datums.iter().for_each(|datum| file.write_datum(datum).unwrap());
    Input::Avro(Box::new(Reader::new(Box::new(std::io::Cursor::new(file.finish().unwrap())) as _).unwrap()))
}

#[test]
fn messages_come_back_from_parquet_and_arrow() {
    for (at, (schema, datums)) in cases().enumerate() {
        let (mut file, export, input) =
            (tempfile::tempfile().unwrap(), Export::new(&schema), container(&schema, &datums));
        if at % 3 == 0 {
            export.to_arrow(input, &mut file)
        } else {
            export.to_parquet(input, &mut file, Compression::SNAPPY)
        }
        .unwrap();
        file.rewind().unwrap();
        let (mut back, mut bytes) = (ArrowFile::open(file, "R").unwrap(), Vec::new());
        while back.next_datum(&mut bytes).unwrap() {}
        assert_eq!((back.schema(), bytes), (&schema, datums.concat()));
    }
}

#[test]
fn messages_come_back_from_their_tables() {
    for (schema, datums) in cases() {
        let tables = crate::batches(
            &Mapping::of_named(vec![("R".into(), schema.clone())]),
            container(&schema, &datums),
        );
        for (row, datum) in datums.iter().enumerate() {
            let mut rebuilder =
                Rebuilder { schema: &schema, tables: &tables, open: Vec::new(), out: Encoder::default() };
            rebuilder.value(schema.id(), (0, row), "");
            assert_eq!(&rebuilder.out.into_bytes(), datum, "{schema}");
        }
    }
}

/// Knows only what a user does: each column's source, and that a child starts with its holder's key.
struct Rebuilder<'a> {
    schema: &'a Schema,
    tables: &'a [(Table, RecordBatch)],
    open: Vec<TypeId>,
    out: Encoder,
}

type Row = (usize, usize);

impl Rebuilder<'_> {
    fn cell(&self, (table, row): Row, source: &str) -> Option<(Scalar, ArrayRef)> {
        let (table, batch) = &self.tables[table];
        let at = table.columns.iter().position(|column| column.source == source.trim_start_matches('.'))?;
        Some((table.columns[at].scalar, batch.column(at).slice(row, 1)))
            .filter(|(_, cell)| cell.logical_null_count() == 0)
    }

    fn children(&self, (table, row): Row, source: &str) -> Vec<Row> {
        let (holder, rows) = &self.tables[table];
        let Some(child) =
            self.tables.iter().position(|(it, _)| it.source == format!("{}{source}", holder.source))
        else {
            return Vec::new();
        };
        let batch = &self.tables[child].1;
        let joins = |other: &usize| {
            holder
                .key()
                .enumerate()
                .all(|(part, (at, _))| *batch.column(part).slice(*other, 1) == *rows.column(at).slice(row, 1))
        };
        (0..batch.num_rows()).filter(joins).map(|other| (child, other)).collect()
    }

    fn is_present(&self, row: Row, source: &str) -> bool {
        let is_below = |other: &str| {
            other
                .strip_prefix(source.trim_start_matches('.'))
                .is_some_and(|rest| source.is_empty() || rest.is_empty() || rest.starts_with(['.', ' ']))
        };
        match self.cell(row, &format!("{source} (present)")) {
            Some((_, flag)) => flag.as_boolean().value(0),
            None => self.tables[row.0]
                .0
                .columns
                .iter()
                .any(|it| !it.is_key && is_below(&it.source) && self.cell(row, &it.source).is_some()),
        }
    }

    fn value(&mut self, id: TypeId, row: Row, source: &str) {
        let graph = self.schema.graph();
        match &graph[id].kind {
            Kind::Null => {}
            Kind::Union(_) if let Some((null, inner)) = graph.nullable(id) => {
                let is_present = self.is_present(row, source);
                self.out.index(if is_present { 1 - null } else { null });
                self.value(
                    if is_present { inner } else { avrel_schema::primitive("null").unwrap() },
                    row,
                    source,
                );
            }
            Kind::Union(branches) if branches.len() == 1 => {
                self.out.index(0);
                self.value(branches[0], row, source);
            }
            Kind::Union(branches) => {
                let label = self
                    .cell(row, &format!("{source} (type)"))
                    .map_or("null".into(), |(_, it)| it.as_string::<i32>().value(0).to_owned());
                let exact = branches.iter().position(|&it| graph[it].label() == label);
                let at = exact
                    .or_else(|| {
                        branches.iter().position(|&it| graph[it].label().ends_with(&format!(".{label}")))
                    })
                    .unwrap();
                self.out.index(at);
                self.value(branches[at], row, &format!("{source}({label})"));
            }
            kind @ (Kind::Array(inner) | Kind::Map(inner)) => {
                let rows = self.children(
                    row,
                    &format!("{source}{}", if let Kind::Map(_) = kind { ".<KEY>" } else { "[]" }),
                );
                rows.first().into_iter().for_each(|_| self.out.index(rows.len()));
                for row in rows {
                    self.cell(row, "(key in the map)")
                        .into_iter()
                        .for_each(|(_, key)| self.out.string(key.as_string::<i32>().value(0)));
                    self.value(*inner, row, "");
                }
                self.out.index(0);
            }
            Kind::Record(record) if !self.open.contains(&id) => {
                self.open.push(id);
                record
                    .fields
                    .iter()
                    .for_each(|field| self.value(field.ty, row, &format!("{source}.{}", field.name)));
                self.open.pop();
            }
            _ => {
                let text = plain_json(self.cell(row, source).unwrap());
                self.out.fixed(&FromJson::new(&self.schema.at(id), Encoding::Plain).encode(&text).unwrap());
            }
        }
    }
}

fn plain_json((scalar, cell): (Scalar, ArrayRef)) -> String {
    use base64::Engine;
    let raw = || cell.to_data().buffers()[0].clone();
    match scalar {
        Scalar::Boolean => cell.as_boolean().value(0).to_string(),
        Scalar::Json => cell.as_string::<i32>().value(0).into(),
        Scalar::Text | Scalar::Number | Scalar::Duration => format!("{:?}", cell.as_string::<i32>().value(0)),
        Scalar::Bytes => {
            format!("\"{}\"", base64::prelude::BASE64_STANDARD.encode(cell.as_binary::<i32>().value(0)))
        }
        Scalar::Uuid => format!("\"{}\"", Uuid(cell.as_fixed_size_binary().value(0).try_into().unwrap())),
        Scalar::Float => cell.as_primitive::<Float32Type>().value(0).to_string(),
        Scalar::Double => cell.as_primitive::<Float64Type>().value(0).to_string(),
        Scalar::Decimal(..=38, _) => cell.as_primitive::<Decimal128Type>().value_as_string(0),
        Scalar::Decimal(..) => cell.as_primitive::<Decimal256Type>().value_as_string(0),
        Scalar::Int | Scalar::Date | Scalar::Time(3) => raw().typed_data::<i32>()[0].to_string(),
        _ => raw().typed_data::<i64>()[0].to_string(),
    }
}
