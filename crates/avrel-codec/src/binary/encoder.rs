//! Writes primitives to a buffer.

use std::ops::Range;

use avrel_schema::Limits;

use super::text::append_leading;
use crate::{Error, Result};

/// Builds Avro's binary encoding in memory.
#[derive(Clone, Debug)]
pub struct Encoder {
    pub(crate) out: Vec<u8>,
    depth_left: u32,
    /// Where the fields of the open records are, once they have come out of order.
    pub(super) spans: Vec<Option<Range<usize>>>,
    pub(crate) scratch: Vec<u8>,
}

impl Default for Encoder {
    fn default() -> Self {
        Self::new(Vec::new(), &Limits::DEFAULT)
    }
}

impl Encoder {
    /// Appends to `out`.
    #[inline]
    pub fn new(out: Vec<u8>, limits: &Limits) -> Self {
        Self { out, depth_left: limits.max_depth, spans: Vec::new(), scratch: Vec::new() }
    }

    /// The buffer.
    #[inline]
    pub fn into_bytes(self) -> Vec<u8> {
        self.out
    }

    /// What has been written.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.out
    }

    /// Empties the buffer, and keeps its memory.
    #[inline]
    pub fn clear(&mut self) {
        self.out.clear();
    }

    /// Writes a `boolean`.
    #[inline(always)]
    pub fn boolean(&mut self, value: bool) {
        self.out.push(value.into());
    }

    /// Writes an `int`.
    #[inline(always)]
    pub fn int(&mut self, value: i32) {
        self.long(value.into());
    }

    /// Writes a `long`.
    #[inline(always)]
    pub fn long(&mut self, value: i64) {
        write_long(&mut self.out, value);
    }

    /// Writes a `float`.
    #[inline(always)]
    pub fn float(&mut self, value: f32) {
        self.fixed(&value.to_le_bytes());
    }

    /// Writes a `double`.
    #[inline(always)]
    pub fn double(&mut self, value: f64) {
        self.fixed(&value.to_le_bytes());
    }

    /// Writes `bytes`.
    #[inline(always)]
    pub fn bytes(&mut self, value: &[u8]) {
        self.index(value.len());
        self.fixed(value);
    }

    /// Writes a `string`.
    #[inline(always)]
    pub fn string(&mut self, value: &str) {
        self.bytes(value.as_bytes());
    }

    /// Writes a `fixed`.
    #[inline(always)]
    pub fn fixed(&mut self, value: &[u8]) {
        self.out.extend_from_slice(value);
    }

    /// Writes the index of a branch or symbol, a length, or the count of a block.
    #[inline(always)]
    pub fn index(&mut self, value: usize) {
        if value < 64 { self.out.push(value as u8 * 2) } else { self.long(value as i64) }
    }

    /// Writes an array or a map as one block, with `write` for each item.
    #[inline(always)]
    pub fn items<T>(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        self.nested(|out| {
            if items.len() > 0 {
                out.index(items.len());
                for (at, item) in items.enumerate() {
                    write(out, item).map_err(|error| error.in_item(at))?;
                }
            }
            out.index(0);
            Ok(())
        })
    }

    /// Runs `write` one level deeper. What is written must stay within what a reader accepts.
    #[inline(always)]
    pub fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.enter()?;
        let result = write(self);
        self.leave();
        result
    }

    #[inline(always)]
    pub(crate) fn enter(&mut self) -> Result<()> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(Error::too_deep)?;
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self) {
        self.depth_left += 1;
    }

    /// Writes the first `len` bytes of `ahead` as `bytes`.
    #[inline(always)]
    pub(crate) fn leading_bytes(&mut self, ahead: &[u8], len: usize) {
        self.index(len);
        append_leading(&mut self.out, ahead, len);
    }

    /// Leaves room for a count or length that is not known yet, and returns where.
    #[inline(always)]
    pub(crate) fn begin_count(&mut self) -> usize {
        self.out.push(0);
        self.out.len() - 1
    }

    #[inline(always)]
    pub(crate) fn set_count(&mut self, at: usize, count: usize) {
        if count < 64 { self.out[at] = count as u8 * 2 } else { self.set_wide_count(at, count) }
    }

    /// Closes an array or map whose count was left open. With no items, the count is its end.
    #[inline(always)]
    pub(crate) fn end_items(&mut self, at: usize, count: usize) {
        if count > 0 {
            self.set_count(at, count);
            self.out.push(0);
        }
    }

    /// Writes whatever `write` does as `bytes`.
    #[inline(always)]
    pub(crate) fn sized(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let at = self.begin_count();
        write(self)?;
        self.set_count(at, self.out.len() - at - 1);
        Ok(())
    }

    /// The state to return to if a value turns out not to fit.
    #[inline]
    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { len: self.out.len(), spans: self.spans.len(), depth_left: self.depth_left }
    }

    #[inline]
    pub(crate) fn roll_back(&mut self, checkpoint: Checkpoint) {
        self.out.truncate(checkpoint.len);
        self.spans.truncate(checkpoint.spans);
        self.depth_left = checkpoint.depth_left;
    }

    #[inline(never)]
    fn set_wide_count(&mut self, at: usize, count: usize) {
        let end = self.out.len();
        self.long(count as i64);
        let (mut encoded, len) = ([0; 10], self.out.len() - end);
        encoded[..len].copy_from_slice(&self.out[end..]);
        self.out.copy_within(at + 1..end, at + len);
        self.out[at..at + len].copy_from_slice(&encoded[..len]);
        self.out.pop();
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Checkpoint {
    pub len: usize,
    spans: usize,
    depth_left: u32,
}

/// For each position of a number's highest bit, its length and the bits that say "more follows".
static BY_TOP_BIT: [(usize, u64); 56] = {
    let (mut table, mut bit) = ([(0, 0); 56], 0);
    while bit < 56 {
        table[bit] = (bit / 7 + 1, 0x0080_8080_8080_8080 >> (56 - 8 * (bit / 7)));
        bit += 1;
    }
    table
};

/// Stores eight bytes and keeps those that are needed, with no branch on the length.
#[inline(always)]
pub(crate) fn write_long(out: &mut Vec<u8>, value: i64) {
    let raw = ((value << 1) ^ (value >> 63)).cast_unsigned();
    if raw >> 56 != 0 {
        return write_wide(out, raw);
    }
    let halves = (raw & 0x0fff_ffff) | ((raw >> 28) << 32);
    let fourteens = (halves & 0x0000_3fff_0000_3fff) | ((halves & 0x0fff_c000_0fff_c000) << 2);
    let sevens = fourteens + (fourteens & 0x3f80_3f80_3f80_3f80);
    let (len, continuations) = BY_TOP_BIT[(raw | 1).ilog2() as usize];
    let end = out.len() + len;
    out.extend_from_slice(&(sevens | continuations).to_le_bytes());
    out.truncate(end);
}

#[inline(never)]
fn write_wide(out: &mut Vec<u8>, mut raw: u64) {
    while raw > 0x7f {
        out.push(raw as u8 | 0x80);
        raw >>= 7;
    }
    out.push(raw as u8);
}
