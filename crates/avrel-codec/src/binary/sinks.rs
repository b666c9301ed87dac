//! The sinks that give no other format.

use avrel_schema::plan::Step;

use super::walk::{Shape, Sink};
use super::{Decoder, Encoder};
use crate::{Error, Result};

/// Passes over a value of the writer's that the reader has no use for.
pub(crate) struct Skip;

impl<'a> Sink<'a> for Skip {
    const IS_SKIPPING: bool = true;

    #[inline(always)]
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()> {
        input.sized().map(drop)
    }
}

/// Only checks that a value can be read.
pub(crate) struct Check;

impl<'a> Sink<'a> for Check {
    #[inline(always)]
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()> {
        input.string().map(drop)
    }
}

/// Writes the value in the binary encoding of the reader's schema.
pub(crate) struct Rewrite<'e> {
    out: &'e mut Encoder,
    /// Defaults can make the output far larger than the input, so it has a limit of its own.
    max_bytes: usize,
    start: usize,
}

impl<'e> Rewrite<'e> {
    pub(crate) fn new(out: &'e mut Encoder, max_bytes: usize) -> Self {
        Rewrite { start: out.out.len(), out, max_bytes }
    }
}

impl<'a> Sink<'a> for Rewrite<'_> {
    #[inline(always)]
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()> {
        let (ahead, len) = input.sized()?;
        super::text::leading_str(ahead, len).ok_or_else(|| input.not_text(ahead))?;
        self.out.leading_bytes(ahead, len);
        Ok(())
    }

    #[inline(always)]
    fn boolean(&mut self, value: bool) {
        self.out.boolean(value);
    }

    #[inline(always)]
    fn int(&mut self, value: i32, _: &Step) {
        self.out.int(value);
    }

    #[inline(always)]
    fn long(&mut self, value: i64, _: &Step) {
        self.out.long(value);
    }

    #[inline(always)]
    fn float(&mut self, value: f32) {
        self.out.float(value);
    }

    #[inline(always)]
    fn double(&mut self, value: f64) {
        self.out.double(value);
    }

    #[inline(always)]
    fn bytes(&mut self, value: &[u8], _: &Step) -> Result<()> {
        self.out.bytes(value);
        Ok(())
    }

    #[inline(always)]
    fn fixed(&mut self, value: &[u8], _: &Step) -> Result<()> {
        self.out.fixed(value);
        Ok(())
    }

    #[inline(always)]
    fn symbol(&mut self, index: u32, _: &Step) {
        self.out.index(index as usize);
    }

    #[inline(always)]
    fn open(&mut self, shape: Shape) -> usize {
        if shape == Shape::Record { 0 } else { self.out.begin_count() }
    }

    #[inline(always)]
    fn close(&mut self, _: Shape, mark: usize, count: usize, _: &Step) -> Result<()> {
        self.out.end_items(mark, count);
        if self.out.out.len() - self.start > self.max_bytes {
            return Err(Error::too_large("the record", self.max_bytes));
        }
        Ok(())
    }

    #[inline(always)]
    fn open_branch(&mut self, step: &Step) -> Option<usize> {
        if let Some(branch) = step.branch {
            self.out.index(branch.index as usize);
        }
        None
    }
}
