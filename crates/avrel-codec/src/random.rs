//! Seeded random data for any schema.

use avrel_schema::{Depths, Graph, Kind, Limits, Logical, Schema, Type, TypeId};
use fastrand::Rng;

use crate::binary::Encoder;
use crate::datum::appending;
use crate::logical::{Decimal, Duration, Uuid};
use crate::{Error, Result};

/// Past either of these, every choice is the one that ends the datum soonest.
const FREE_DEPTH: u32 = 8;
const FREE_VALUES: u64 = 2_000;

const WORDS: [&str; 12] =
    ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heath", "café", "東京", "a \"b\"", "🙂"];

/// Makes valid datums. The same schema and seed give the same ones.
#[derive(Debug)]
pub struct Random {
    schema: Schema,
    depths: Depths,
    rng: Rng,
    values: u64,
    is_example: bool,
}

impl Random {
    /// Fails for a schema that has no values, such as a record that must hold itself.
    pub fn new(schema: &Schema, seed: u64) -> Result<Random> {
        let (graph, depths) = (schema.graph(), Depths::of(schema.graph(), &[schema.id()]));
        match depths.get(graph, schema.id()) {
            Some(_) => Ok(Random {
                schema: schema.clone(),
                depths,
                rng: Rng::with_seed(seed),
                values: 0,
                is_example: false,
            }),
            None => Err(Error::invalid(format!("`{}` has no values", graph.describe(schema.id())))),
        }
    }

    /// Makes datums for people to read: short, with one item in each array, no needless nulls and plain values.
    pub fn example(schema: &Schema) -> Result<Random> {
        Ok(Random { is_example: true, ..Random::new(schema, 1)? })
    }

    /// Appends the next datum.
    pub fn write(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let schema = self.schema.clone();
        self.values = 0;
        appending(out, &Limits::DEFAULT, |out| self.value(schema.graph(), schema.id(), 0, out))
    }

    fn value(&mut self, graph: &Graph, id: TypeId, depth: u32, out: &mut Encoder) -> Result<()> {
        self.values += 1 + if let Kind::Fixed(fixed) = &graph[id].kind { fixed.size as u64 / 32 } else { 0 };
        if self.values > Limits::DEFAULT.max_empty_items {
            return Err(Error::too_large(
                "the smallest value of this schema",
                Limits::DEFAULT.max_block_bytes,
            ));
        }
        let is_free = if self.is_example {
            depth < 4 && self.values < 80
        } else {
            depth < FREE_DEPTH && self.values < FREE_VALUES
        };
        match &graph[id].kind {
            Kind::Record(record) => out.nested(|out| {
                record.fields.iter().try_for_each(|it| self.value(graph, it.ty, depth + 1, out))
            }),
            Kind::Union(branches) => {
                let most = if is_free { Some(u32::MAX) } else { self.depths.get(graph, id) };
                let usable = (0..branches.len())
                    .filter(|&at| self.depths.get(graph, branches[at]).is_some_and(|it| Some(it) <= most));
                let usable: Vec<usize> = usable.collect();
                let filled = usable
                    .iter()
                    .find(|&&at| self.is_example && is_free && graph[branches[at]].label() != "null");
                let at = filled.copied().unwrap_or_else(|| self.pick(&usable));
                out.index(at);
                self.value(graph, branches[at], depth, out)
            }
            kind @ (Kind::Array(inner) | Kind::Map(inner)) => {
                let count = match is_free && self.depths.get(graph, *inner).is_some() {
                    true if !self.is_example => self.rng.u8(..5),
                    has_items => has_items.into(),
                };
                out.items(0..count, |out, at| {
                    if let Kind::Map(_) = kind {
                        out.string(&format!("{}{at}", self.pick(&WORDS)));
                    }
                    self.value(graph, *inner, depth + 1, out)
                })
            }
            _ => self.scalar(&graph[id], out),
        }
    }

    fn scalar(&mut self, ty: &Type, out: &mut Encoder) -> Result<()> {
        let size = if let Kind::Fixed(fixed) = &ty.kind { Some(fixed.size) } else { None };
        match (ty.logical, &ty.kind) {
            (Some(Logical::Decimal { precision, scale }), _) if self.is_example => {
                Decimal::new(
                    self.rng.i128(1..10_i128.pow(precision.min(scale + 2).min(38))),
                    scale.cast_signed(),
                )
                .encode(precision, scale, size, out)?;
            }
            (Some(Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)), _) if self.is_example => {
                out.long(self.rng.i64(1_700_000_000..1_750_000_000) * unit.per_second());
            }
            (None, Kind::Int | Kind::Long) if self.is_example => out.int(self.rng.i32(1..100)),
            (None, Kind::Float) if self.is_example => out.float(f32::from(self.rng.u8(..)) / 4.0),
            (None, Kind::Double) if self.is_example => out.double(f64::from(self.rng.u8(..)) / 4.0),
            (None, Kind::String) if self.is_example => out.string(self.pick(&WORDS[..8])),
            (Some(Logical::Decimal { precision, scale }), _) => {
                let bound = 10_i128.pow(self.rng.u32(1..=precision.min(38)));
                Decimal::new(self.rng.i128(1 - bound..bound), scale.cast_signed())
                    .encode(precision, scale, size, out)?;
            }
            (Some(Logical::BigDecimal), _) => {
                Decimal::new(self.integer(63).into(), self.rng.i32(0..10)).encode_big(out)?
            }
            (Some(Logical::Uuid), _) => {
                let version_4 = self.rng.u128(..) & !(0xf << 76 | 0x3 << 62) | (0x4 << 76 | 0x2 << 62);
                let uuid = Uuid(version_4.to_be_bytes());
                if size.is_some() { out.fixed(&uuid.0) } else { out.bytes(&uuid.to_text()) }
            }
            (Some(Logical::Date), _) => out.int(self.rng.i32(-10_000..30_000)),
            (Some(Logical::Time(unit)), _) => out.long(self.rng.i64(0..86_400 * unit.per_second())),
            (Some(Logical::Timestamp(unit) | Logical::LocalTimestamp(unit)), _) => {
                out.long(self.rng.i64(-100_000_000 * unit.per_second()..2_500_000_000 * unit.per_second()));
            }
            (Some(Logical::Duration), _) => {
                let [months, days, milliseconds] = [24, 60, 86_400_000].map(|bound| self.rng.u32(..bound));
                out.fixed(&Duration { months, days, milliseconds }.to_bytes());
            }
            (_, Kind::Boolean) => out.boolean(self.rng.bool()),
            (_, Kind::Int) => out.long(self.integer(31)),
            (_, Kind::Long) => out.long(self.integer(63)),
            (_, Kind::Float) => out.float(self.integer(24) as f32 / 64.0),
            (_, Kind::Double) => out.double(self.integer(53) as f64 / 1_000.0),
            (_, Kind::String) => {
                out.string(&(0..self.rng.u8(..4)).map(|_| self.pick(&WORDS)).collect::<Vec<_>>().join(" "))
            }
            (_, Kind::Enum(it)) => out.index(self.rng.u32(..it.symbols.len() as u32) as usize),
            (_, Kind::Bytes | Kind::Fixed(_)) => {
                let bytes: Vec<u8> =
                    (0..size.unwrap_or_else(|| self.rng.u8(..12).into())).map(|_| self.rng.u8(..)).collect();
                if size.is_some() { out.fixed(&bytes) } else { out.bytes(&bytes) }
            }
            _ => {}
        }
        Ok(())
    }

    /// Every magnitude up to `bits` is as likely as any other.
    fn integer(&mut self, bits: u32) -> i64 {
        self.rng.i64(..) >> (63 - self.rng.u32(1..=bits))
    }

    /// Draws a `u32`, so that the data is the same whatever the size of `usize`.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize]
    }
}
