//! Reads primitives from a slice, under the limits.

use avrel_schema::Limits;

use super::text::leading_str;
use crate::{Error, ErrorKind, Result};

/// Reads Avro's binary encoding from a slice. Strings and bytes are borrowed from it.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    pub(crate) rest: &'a [u8],
    len: usize,
    depth_left: u32,
    pub(crate) empty_items_left: u64,
}

impl<'a> Decoder<'a> {
    /// Starts at the first byte.
    #[inline]
    pub fn new(bytes: &'a [u8], limits: &Limits) -> Self {
        Self {
            rest: bytes,
            len: bytes.len(),
            depth_left: limits.max_depth,
            empty_items_left: limits.max_empty_items,
        }
    }

    /// How many bytes have been read.
    #[inline]
    pub fn position(&self) -> usize {
        self.len.saturating_sub(self.rest.len())
    }

    /// The bytes that have not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Reads a `boolean`.
    #[inline(always)]
    pub fn boolean(&mut self) -> Result<bool> {
        match self.rest {
            [byte @ (0 | 1), rest @ ..] => {
                self.rest = rest;
                Ok(*byte == 1)
            }
            rest => Err(not_boolean(rest)),
        }
    }

    /// Reads an `int`.
    #[inline(always)]
    pub fn int(&mut self) -> Result<i32> {
        let number = self.long()?;
        i32::try_from(number).map_err(|_| not_int(number))
    }

    /// Reads a `long`.
    #[inline(always)]
    pub fn long(&mut self) -> Result<i64> {
        let raw = self.varint()?;
        Ok((raw >> 1).cast_signed() ^ -(raw & 1).cast_signed())
    }

    /// Reads a `float`.
    #[inline(always)]
    pub fn float(&mut self) -> Result<f32> {
        self.fixed().map(f32::from_le_bytes)
    }

    /// Reads a `double`.
    #[inline(always)]
    pub fn double(&mut self) -> Result<f64> {
        self.fixed().map(f64::from_le_bytes)
    }

    /// Reads `bytes`.
    #[inline(always)]
    pub fn bytes(&mut self) -> Result<&'a [u8]> {
        let (ahead, len) = self.sized()?;
        Ok(&ahead[..len])
    }

    /// Reads a `string`, which must be UTF-8.
    #[inline(always)]
    pub fn string(&mut self) -> Result<&'a str> {
        let (ahead, len) = self.sized()?;
        leading_str(ahead, len).ok_or_else(|| self.not_text(ahead))
    }

    /// Reads a `fixed`.
    #[inline(always)]
    pub fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(truncated)?;
        self.rest = rest;
        Ok(*bytes)
    }

    /// Reads a `fixed` whose size is known only at run time.
    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(truncated)
    }

    /// Reads the index of one of `len` branches or symbols.
    #[inline(always)]
    pub fn index(&mut self, len: usize) -> Result<usize> {
        let index = self.small_long()?;
        usize::try_from(index).ok().filter(|&index| index < len).ok_or_else(|| no_such_index(index, len))
    }

    /// Reads how many items the next block of an array or map has; 0 ends it.
    ///
    /// The count is never more than the input can hold, so memory may be reserved by it.
    #[inline(always)]
    pub fn block_len(&mut self, items_are_empty: bool) -> Result<usize> {
        let count = self.small_long()?;
        if count < 0 {
            // A negative count is followed by a byte size, which only skipping could use.
            self.long()?;
        }
        let count = count.unsigned_abs();
        if items_are_empty {
            self.charge(count)?;
        } else if count > self.rest.len() as u64 {
            return Err(too_long("a block", count, "items", self.rest.len()));
        }
        Ok(count as usize)
    }

    /// Runs `read` one level deeper.
    #[inline(always)]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(Error::too_deep)?;
        let result = read(self);
        self.depth_left += 1;
        result
    }

    /// Runs `read` on a decoder that need not outlive it, and then goes on from where that stopped.
    #[inline(always)]
    pub fn scoped<'s, T>(&mut self, read: impl FnOnce(&mut Decoder<'s>) -> T) -> T
    where
        'a: 's,
    {
        let mut inner: Decoder<'s> = self.clone();
        let result = read(&mut inner);
        (self.rest, self.empty_items_left) =
            (&self.rest[self.rest.len().saturating_sub(inner.rest.len())..], inner.empty_items_left);
        result
    }

    /// Counts values that take no bytes against their limit.
    #[inline]
    pub(crate) fn charge(&mut self, empty_items: u64) -> Result<()> {
        let over = || {
            Error::new(ErrorKind::Limit, "there are more values of no bytes than the limit (max-empty-items)")
        };
        self.empty_items_left = self.empty_items_left.checked_sub(empty_items).ok_or_else(over)?;
        Ok(())
    }

    /// Runs `read` on other bytes, under the same limits. After an error the position is still that of the fault.
    #[inline(always)]
    pub(crate) fn detour<T>(
        &mut self,
        bytes: &'a [u8],
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let resume = std::mem::replace(&mut self.rest, bytes);
        let value = read(self)?;
        self.rest = resume;
        Ok(value)
    }

    /// Passes over a value with a length. Returns the input from its start, and the length.
    #[inline(always)]
    pub(crate) fn sized(&mut self) -> Result<(&'a [u8], usize)> {
        let len = self.small_long()?;
        let ahead = self.rest;
        self.rest = usize::try_from(len)
            .ok()
            .and_then(|len| ahead.get(len..))
            .ok_or_else(|| bad_length(len, ahead.len()))?;
        Ok((ahead, len as usize))
    }

    #[inline(always)]
    pub(crate) fn not_text(&mut self, start: &'a [u8]) -> Error {
        self.rest = start;
        Error::malformed("a string is not valid UTF-8")
    }

    /// Reads a `long` that usually takes one byte.
    #[inline(always)]
    fn small_long(&mut self) -> Result<i64> {
        match self.rest {
            [byte, rest @ ..] if byte & 0x81 == 0 => {
                self.rest = rest;
                Ok(i64::from(byte >> 1))
            }
            _ => self.long(),
        }
    }

    /// Takes up to eight bytes with no branch on the length, which varies too much to be predicted.
    #[inline(always)]
    fn varint(&mut self) -> Result<u64> {
        if let Some(window) = self.rest.first_chunk() {
            let word = u64::from_le_bytes(*window);
            let last_bytes = !word & 0x8080_8080_8080_8080;
            if last_bytes != 0 {
                self.rest = &self.rest[last_bytes.trailing_zeros() as usize / 8 + 1..];
                let sevens = word & (last_bytes ^ (last_bytes - 1)) & 0x7f7f_7f7f_7f7f_7f7f;
                let fourteens = sevens - ((sevens >> 1) & 0x3f80_3f80_3f80_3f80);
                let halves = (fourteens & 0x0000_3fff_0000_3fff) | ((fourteens >> 2) & 0x0fff_c000_0fff_c000);
                return Ok((halves & 0x0fff_ffff) | ((halves >> 32) << 28));
            }
        }
        let (raw, len) = long_varint(self.rest)?;
        self.rest = &self.rest[len..];
        Ok(raw)
    }
}

/// For the last bytes of the input, and for numbers of more than 56 bits.
#[inline(never)]
fn long_varint(bytes: &[u8]) -> Result<(u64, usize)> {
    let mut raw = 0;
    for (at, &byte) in bytes.iter().enumerate() {
        if at == 9 && byte > 1 {
            return Err(Error::malformed("a number has more than 64 bits"));
        }
        raw |= u64::from(byte & 0x7f) << (7 * at);
        if byte < 0x80 {
            return Ok((raw, at + 1));
        }
    }
    Err(truncated())
}

#[cold]
fn truncated() -> Error {
    Error::new(ErrorKind::Truncated, "the data ends in the middle of a value")
}

#[cold]
fn not_boolean(rest: &[u8]) -> Error {
    rest.first().map_or_else(truncated, |byte| Error::malformed(format!("a boolean is {byte}, not 0 or 1")))
}

#[cold]
fn not_int(number: i64) -> Error {
    Error::malformed(format!("{number} is too large for an int"))
}

#[cold]
fn no_such_index(index: i64, len: usize) -> Error {
    Error::malformed(format!("found branch or symbol {index}, but the schema has only {len}"))
}

#[cold]
fn bad_length(len: i64, left: usize) -> Error {
    match u64::try_from(len) {
        Ok(len) => too_long("a value", len, "bytes", left),
        Err(_) => Error::malformed(format!("a value has the negative length {len}")),
    }
}

#[cold]
fn too_long(what: &str, count: u64, unit: &str, left: usize) -> Error {
    Error::new(ErrorKind::Truncated, format!("{what} claims {count} {unit}, but only {left} bytes are left"))
}
