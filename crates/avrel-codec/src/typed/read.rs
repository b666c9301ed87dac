//! The steps that generated decoders are made of.

use std::collections::BTreeMap;

use super::{Decimal, Decoder, Result, Uuid};

/// An item may take far more room in memory than in the input, so a count reserves only this much.
const MOST_RESERVED_BYTES: usize = 64 << 10;

impl<'a> Decoder<'a> {
    /// Runs `read`, and names the field in its error.
    #[inline(always)]
    pub fn field<T>(&mut self, name: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        read(self).map_err(|error| error.in_field(name))
    }

    /// Reads a union of two branches, of which the one at `null` is null.
    #[inline(always)]
    pub fn optional<T>(
        &mut self,
        null: usize,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        if self.index(2)? == null { Ok(None) } else { read(self).map(Some) }
    }

    /// Reads an array whose items take at least a byte each.
    #[inline(always)]
    pub fn array<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.list(false, read)
    }

    /// Reads an array whose items take no bytes, such as nulls.
    #[inline]
    #[doc(hidden)]
    pub fn array_of_empty<T>(&mut self, read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.list(true, read)
    }

    /// Reads an array of `double` or `float`, a block at a time.
    #[inline(always)]
    pub fn packed<T, const N: usize>(&mut self, from_bytes: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.blocks(false, |input, count| {
            let bytes = input.take(count.saturating_mul(N))?;
            items.extend(bytes.as_chunks().0.iter().copied().map(&from_bytes));
            Ok(())
        })?;
        Ok(items)
    }

    /// Reads a map. The last value of a repeated key wins.
    #[inline(always)]
    pub fn map<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<BTreeMap<String, T>> {
        let mut map = BTreeMap::new();
        self.blocks(false, |input, count| {
            (0..count).try_for_each(|_| {
                map.insert(input.string()?.to_owned(), read(input)?);
                Ok(())
            })
        })?;
        Ok(map)
    }

    /// Reads a map as its entries, in their stored order.
    #[inline(always)]
    pub fn entries<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<(&'a str, T)>> {
        self.list(false, |input| Ok((input.string()?, read(input)?)))
    }

    /// Reads a `decimal` on `bytes`, or on a `fixed` of `size`.
    #[inline(always)]
    pub fn decimal(&mut self, scale: i32, size: Option<usize>) -> Result<Decimal> {
        let bytes = match size {
            Some(size) => self.take(size)?,
            None => self.bytes()?,
        };
        Decimal::from_bytes(bytes, scale)
    }

    /// Reads a `big-decimal`.
    #[inline]
    pub fn big_decimal(&mut self) -> Result<Decimal> {
        Decimal::from_big_decimal(self.bytes()?)
    }

    /// Reads a `uuid` on `string`.
    #[inline]
    pub fn uuid(&mut self) -> Result<Uuid> {
        Uuid::parse(self.bytes()?)
    }

    #[inline(always)]
    fn list<T>(&mut self, are_empty: bool, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.blocks(are_empty, |input, count| {
            if items.is_empty() {
                items = Vec::with_capacity(count.min(MOST_RESERVED_BYTES / size_of::<T>().max(1)));
            }
            for _ in 0..count {
                items.push(read(input).map_err(|error| error.in_item(items.len()))?);
            }
            Ok(())
        })?;
        Ok(items)
    }

    #[inline(always)]
    fn blocks(
        &mut self,
        are_empty: bool,
        mut read: impl FnMut(&mut Self, usize) -> Result<()>,
    ) -> Result<()> {
        self.nested(|input| {
            loop {
                match input.block_len(are_empty)? {
                    0 => return Ok(()),
                    count => read(input, count)?,
                }
            }
        })
    }
}
