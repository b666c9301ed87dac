//! Follows a plan over encoded data, and hands each of the reader's values to a sink.
//!
//! This is the only place that carries out promotions, defaults and reordering for the formats
//! that are written front to back. A sink sees the reader's schema and nothing else.

use avrel_schema::plan::{Action, FieldStep, Mismatch, RecordPlan, Source, Step};
use avrel_schema::{Kind, Plan};

use super::{Decoder, Skip};
use crate::{Error, ErrorKind, Result};

/// Receives values. Every method does nothing unless it is overridden.
#[allow(unused_variables)]
pub(crate) trait Sink<'a> {
    /// Whether the ids of the steps are the writer's, as they are for a field that is passed over.
    const IS_SKIPPING: bool = false;

    /// Reads a string itself, since each sink has its own fastest way to check one.
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()>;

    #[inline(always)]
    fn null(&mut self) {}
    #[inline(always)]
    fn boolean(&mut self, value: bool) {}
    #[inline(always)]
    fn int(&mut self, value: i32, step: &Step) {}
    #[inline(always)]
    fn long(&mut self, value: i64, step: &Step) {}
    #[inline(always)]
    fn float(&mut self, value: f32) {}
    #[inline(always)]
    fn double(&mut self, value: f64) {}
    #[inline(always)]
    fn bytes(&mut self, value: &'a [u8], step: &Step) -> Result<()> {
        Ok(())
    }
    #[inline(always)]
    fn fixed(&mut self, value: &'a [u8], step: &Step) -> Result<()> {
        Ok(())
    }
    #[inline(always)]
    fn symbol(&mut self, index: u32, step: &Step) {}

    /// Starts an array, map or record, and returns a mark for `close`.
    #[inline(always)]
    fn open(&mut self, shape: Shape) -> usize {
        0
    }
    /// `count` is the number of items or entries.
    #[inline(always)]
    fn close(&mut self, shape: Shape, mark: usize, count: usize, step: &Step) -> Result<()> {
        Ok(())
    }
    /// Comes before each item of an array and each key of a map.
    #[inline(always)]
    fn item(&mut self, index: usize) -> Result<()> {
        Ok(())
    }
    /// Comes between a key and its value.
    #[inline(always)]
    fn after_key(&mut self) {}
    /// Comes before each field.
    #[inline(always)]
    fn field(&mut self, field: &FieldStep) {}

    /// Comes before any value. Returning a mark asks for `close_branch` after it.
    #[inline(always)]
    fn open_branch(&mut self, step: &Step) -> Option<usize> {
        None
    }
    #[inline(always)]
    fn close_branch(&mut self, mark: usize, step: &Step) {}
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Array,
    Map,
    Record,
}

#[inline(always)]
pub(crate) fn value<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &'a Step,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    let step = written_branch(step, input)?;
    match sink.open_branch(step) {
        None => bare_value(plan, step, input, sink),
        Some(mark) => wrapped_value(plan, step, mark, input, sink),
    }
}

/// Reads the index if the writer has a union here.
#[inline(always)]
pub(crate) fn written_branch<'s>(step: &'s Step, input: &mut Decoder) -> Result<&'s Step> {
    match &step.action {
        Action::Union(branches) => Ok(&branches[input.index(branches.len())?]),
        _ => Ok(step),
    }
}

#[inline(always)]
fn bare_value<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &'a Step,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    match &step.action {
        Action::Null => sink.null(),
        Action::Boolean => sink.boolean(input.boolean()?),
        Action::Int => sink.int(input.int()?, step),
        Action::Long => sink.long(input.long()?, step),
        Action::Float => sink.float(input.float()?),
        Action::Double => sink.double(input.double()?),
        Action::Bytes => sink.bytes(input.bytes()?, step)?,
        Action::String => sink.string(input)?,
        Action::IntAsLong => sink.long(input.int()?.into(), step),
        Action::IntAsFloat | Action::LongAsFloat => sink.float(promoted_float(&step.action, input)?),
        Action::IntAsDouble | Action::LongAsDouble | Action::FloatAsDouble => {
            sink.double(promoted_double(&step.action, input)?)
        }
        Action::Fixed(size) => sink.fixed(input.take(*size)?, step)?,
        Action::Enum(symbols) => sink.symbol(symbol(plan, step, symbols, input)?, step),
        Action::Array(item) => array(plan, step, item, input, sink)?,
        Action::Map(entry) => map(plan, step, entry, input, sink)?,
        Action::Record(index) => record(plan, step, &plan.records()[*index], input, sink)?,
        Action::Union(_) => return Err(Error::malformed("a union holds a union")),
        Action::Fail(mismatch) => return Err(failure(plan, step, mismatch)),
    }
    Ok(())
}

#[inline(never)]
fn wrapped_value<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &'a Step,
    mark: usize,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    bare_value(plan, step, input, sink)?;
    sink.close_branch(mark, step);
    Ok(())
}

/// Reads a whole datum, which is nearly always a record.
#[inline(always)]
pub(crate) fn datum<'a, S: Sink<'a>>(plan: &'a Plan, input: &mut Decoder<'a>, sink: &mut S) -> Result<()> {
    match plan.root() {
        step @ Step { action: Action::Record(index), branch: None, .. } => {
            record(plan, step, &plan.records()[*index], input, sink)
        }
        step => any_value(plan, step, input, sink),
    }
}

/// Like `value`, for the paths on which one more copy of its code would not pay.
#[inline(never)]
pub(crate) fn any_value<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &'a Step,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    value(plan, step, input, sink)
}

#[inline(never)]
fn array<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &Step,
    item: &'a Step,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    input.nested(|input| {
        let (mark, mut count) = (sink.open(Shape::Array), 0);
        loop {
            let end = count + input.block_len(item.is_empty)?;
            if end == count {
                return sink.close(Shape::Array, mark, count, step);
            }
            for index in count..end {
                sink.item(index)?;
                value(plan, item, input, sink).map_err(|error| error.in_item(index))?;
            }
            count = end;
        }
    })
}

#[inline(never)]
fn map<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &Step,
    entry: &'a Step,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    input.nested(|input| {
        let (mark, mut count) = (sink.open(Shape::Map), 0);
        loop {
            let end = count + input.block_len(false)?;
            if end == count {
                return sink.close(Shape::Map, mark, count, step);
            }
            for index in count..end {
                sink.item(index)?;
                let key = input.rest;
                sink.string(input)?;
                sink.after_key();
                value(plan, entry, input, sink).map_err(|error| in_entry(error, key))?;
            }
            count = end;
        }
    })
}

#[inline(never)]
fn record<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &Step,
    record: &'a RecordPlan,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    if !record.is_in_order || step.is_empty {
        return rearranged_record(plan, step, record, input, sink);
    }
    input.nested(|input| {
        let mark = sink.open(Shape::Record);
        for field in &record.fields {
            sink.field(field);
            value(plan, &field.step, input, sink)
                .map_err(|error| in_field(error, plan, step, field, S::IS_SKIPPING))?;
        }
        sink.close(Shape::Record, mark, 0, step)
    })
}

#[inline(never)]
fn rearranged_record<'a, S: Sink<'a>>(
    plan: &'a Plan,
    step: &Step,
    record: &'a RecordPlan,
    input: &mut Decoder<'a>,
    sink: &mut S,
) -> Result<()> {
    let mut fields = Fields::new(step, record, input)?;
    input.nested(|input| {
        let mark = sink.open(Shape::Record);
        while let Some((field, elsewhere)) = fields.next(plan, input)? {
            sink.field(field);
            match elsewhere {
                None => value(plan, &field.step, input, sink),
                Some(bytes) => input.detour(bytes, |input| value(plan, &field.step, input, sink)),
            }
            .map_err(|error| in_field(error, plan, step, field, S::IS_SKIPPING))?;
        }
        sink.close(Shape::Record, mark, 0, step)
    })
}

/// A field, with its bytes if they are not next in the input.
pub(crate) type Located<'a> = (&'a FieldStep, Option<&'a [u8]>);

/// Goes through the reader's fields of one record, passing over the writer's others.
pub(crate) struct Fields<'a, 's> {
    record: &'s Step,
    steps: std::slice::Iter<'a, FieldStep>,
    marks: Vec<&'a [u8]>,
}

impl<'a, 's> Fields<'a, 's> {
    #[inline(always)]
    pub(crate) fn new(step: &'s Step, record: &'a RecordPlan, input: &mut Decoder) -> Result<Self> {
        if step.is_empty {
            // Records of such records can double at each level, with no bytes to show for it.
            input.charge(record.fields.len() as u64)?;
        }
        Ok(Fields { record: step, steps: record.fields.iter(), marks: Vec::new() })
    }

    #[inline(always)]
    pub(crate) fn next(&mut self, plan: &'a Plan, input: &mut Decoder<'a>) -> Result<Option<Located<'a>>> {
        match self.steps.next() {
            None => Ok(None),
            Some(field) if matches!(field.source, Source::Next) => Ok(Some((field, None))),
            Some(field @ FieldStep { source: Source::Default(bytes), .. }) => Ok(Some((field, Some(bytes)))),
            Some(field) => self.next_from(field, plan, input),
        }
    }

    #[inline(never)]
    fn next_from(
        &mut self,
        first: &'a FieldStep,
        plan: &'a Plan,
        input: &mut Decoder<'a>,
    ) -> Result<Option<Located<'a>>> {
        for field in std::iter::once(first).chain(self.steps.by_ref()) {
            match &field.source {
                Source::Next => return Ok(Some((field, None))),
                Source::Default(bytes) => return Ok(Some((field, Some(bytes)))),
                Source::Marked(mark) => return Ok(Some((field, Some(self.marks[*mark])))),
                Source::Mark => self.marks.push(input.rest),
                Source::Drop => {}
            }
            value(plan, &field.step, input, &mut Skip)
                .map_err(|error| in_field(error, plan, self.record, field, true))?;
        }
        Ok(None)
    }
}

#[inline(always)]
pub(crate) fn symbol(plan: &Plan, step: &Step, symbols: &[Option<u32>], input: &mut Decoder) -> Result<u32> {
    let written = input.index(symbols.len())?;
    symbols[written].ok_or_else(|| unknown_symbol(plan, step, written))
}

#[inline]
pub(crate) fn promoted_float(action: &Action, input: &mut Decoder) -> Result<f32> {
    Ok(if let Action::IntAsFloat = action { input.int()? as f32 } else { input.long()? as f32 })
}

#[inline]
pub(crate) fn promoted_double(action: &Action, input: &mut Decoder) -> Result<f64> {
    Ok(match action {
        Action::IntAsDouble => input.int()?.into(),
        Action::FloatAsDouble => input.float()?.into(),
        _ => input.long()? as f64,
    })
}

#[cold]
pub(crate) fn failure(plan: &Plan, step: &Step, mismatch: &Mismatch) -> Error {
    let (_, message, fix) = plan.explain(step, mismatch);
    Error::new(ErrorKind::Incompatible, format!("{message}; {fix}"))
}

#[cold]
fn unknown_symbol(plan: &Plan, step: &Step, written: usize) -> Error {
    let symbol = match &plan.writer().graph()[step.writer].kind {
        Kind::Enum(writer) => writer.symbols[written].as_str(),
        _ => "",
    };
    let reader = plan.reader().graph()[step.reader].label();
    Error::new(
        ErrorKind::Incompatible,
        format!("the reader's `{reader}` has no symbol {symbol}, and no default"),
    )
}

#[cold]
pub(crate) fn in_field(
    error: Error,
    plan: &Plan,
    record: &Step,
    field: &FieldStep,
    is_writers: bool,
) -> Error {
    let ty = if is_writers {
        &plan.writer().graph()[record.writer]
    } else {
        &plan.reader().graph()[record.reader]
    };
    match ty.as_record().and_then(|record| record.fields.get(field.position)) {
        Some(field) => error.in_field(&field.name),
        None => error,
    }
}

#[cold]
fn in_entry(error: Error, key: &[u8]) -> Error {
    error.in_entry(Decoder::new(key, &Default::default()).string().unwrap_or("?"))
}
