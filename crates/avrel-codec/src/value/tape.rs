//! A decoded datum as one flat list of cells, which is reused from record to record.

use avrel_schema::plan::Step;
use avrel_schema::{Plan, Schema, TypeId};

use super::ValueRef;
use crate::Result;
use crate::binary::Decoder;
use crate::binary::walk::{self, Shape, Sink};

#[derive(Clone, Copy, Debug)]
pub(super) enum Cell<'a> {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
    String(&'a str),
    Fixed(TypeId, &'a [u8]),
    Enum(TypeId, u32),
    /// Its content is the next `cells` cells. A map has a cell for each key too.
    Nested {
        shape: Shape,
        ty: TypeId,
        count: usize,
        cells: usize,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Tape<'a>(Vec<Cell<'a>>);

impl<'a> Tape<'a> {
    #[inline(always)]
    pub(crate) fn read(&mut self, plan: &'a Plan, input: &mut Decoder<'a>) -> Result<()> {
        self.0.clear();
        walk::datum(plan, input, self)
    }

    #[inline(always)]
    pub(crate) fn value<'t>(&'t self, schema: &'t Schema) -> ValueRef<'t> {
        ValueRef::take(schema, &mut self.0.as_slice())
    }
}

/// One decoded datum that borrows its strings and bytes.
#[derive(Debug)]
pub struct View<'a> {
    schema: &'a Schema,
    tape: Tape<'a>,
}

impl<'a> View<'a> {
    #[inline]
    pub(crate) fn read(plan: &'a Plan, input: &mut Decoder<'a>) -> Result<View<'a>> {
        let mut tape = Tape(Vec::with_capacity((input.rest().len() / 2).clamp(8, 128)));
        tape.read(plan, input)?;
        Ok(View { schema: plan.reader(), tape })
    }

    /// The datum.
    #[inline]
    pub fn value(&self) -> ValueRef<'_> {
        self.tape.value(self.schema)
    }
}

impl<'a> Sink<'a> for Tape<'a> {
    #[inline(always)]
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()> {
        let text = input.string()?;
        self.0.push(Cell::String(text));
        Ok(())
    }

    #[inline(always)]
    fn null(&mut self) {
        self.0.push(Cell::Null);
    }

    #[inline(always)]
    fn boolean(&mut self, value: bool) {
        self.0.push(Cell::Boolean(value));
    }

    #[inline(always)]
    fn int(&mut self, value: i32, _: &Step) {
        self.0.push(Cell::Int(value));
    }

    #[inline(always)]
    fn long(&mut self, value: i64, _: &Step) {
        self.0.push(Cell::Long(value));
    }

    #[inline(always)]
    fn float(&mut self, value: f32) {
        self.0.push(Cell::Float(value));
    }

    #[inline(always)]
    fn double(&mut self, value: f64) {
        self.0.push(Cell::Double(value));
    }

    #[inline(always)]
    fn bytes(&mut self, value: &'a [u8], _: &Step) -> Result<()> {
        self.0.push(Cell::Bytes(value));
        Ok(())
    }

    #[inline(always)]
    fn fixed(&mut self, value: &'a [u8], step: &Step) -> Result<()> {
        self.0.push(Cell::Fixed(step.reader, value));
        Ok(())
    }

    #[inline(always)]
    fn symbol(&mut self, index: u32, step: &Step) {
        self.0.push(Cell::Enum(step.reader, index));
    }

    #[inline(always)]
    fn open(&mut self, _: Shape) -> usize {
        self.0.push(Cell::Null);
        self.0.len()
    }

    #[inline(always)]
    fn close(&mut self, shape: Shape, start: usize, count: usize, step: &Step) -> Result<()> {
        self.0[start - 1] = Cell::Nested { shape, ty: step.reader, count, cells: self.0.len() - start };
        Ok(())
    }
}
