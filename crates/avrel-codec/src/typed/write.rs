//! The steps that generated encoders are made of.

use super::{Encoder, Result, Uuid};

/// What a step returns: nothing if it cannot fail, and otherwise a `Result`.
#[doc(hidden)]
pub trait Written {
    /// As a `Result` either way.
    fn into_result(self) -> Result<()>;
}

impl Written for () {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        Ok(())
    }
}

impl Written for Result<()> {
    #[inline(always)]
    fn into_result(self) -> Result<()> {
        self
    }
}

impl Encoder {
    /// Runs `write`, and names the field in its error.
    #[inline(always)]
    pub fn field(&mut self, name: &str, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        write(self).map_err(|error| error.in_field(name))
    }

    /// Writes one branch of a union.
    #[inline(always)]
    pub fn branch<W: Written>(&mut self, index: usize, write: impl FnOnce(&mut Self) -> W) -> Result<()> {
        self.index(index);
        write(self).into_result()
    }

    /// Writes a union of two branches, of which the one at `null` is null.
    #[inline(always)]
    pub fn optional<T, W: Written>(
        &mut self,
        null: usize,
        value: &Option<T>,
        write: impl FnOnce(&mut Self, &T) -> W,
    ) -> Result<()> {
        match value {
            Some(value) => self.branch(1 - null, |out| write(out, value)),
            None => self.branch(null, |_| ()),
        }
    }

    /// Writes an array.
    #[inline(always)]
    pub fn array<T, W: Written>(
        &mut self,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> W,
    ) -> Result<()> {
        self.items(items.iter(), |out, item| write(out, item).into_result())
    }

    /// Writes an array of `double` or `float` in one step.
    #[inline(always)]
    pub fn packed<T: Copy, const N: usize>(
        &mut self,
        items: &[T],
        to_bytes: impl Fn(T) -> [u8; N],
    ) -> Result<()> {
        self.nested(|out| {
            if !items.is_empty() {
                out.index(items.len());
                out.out.extend(items.iter().copied().flat_map(to_bytes));
            }
            out.index(0);
            Ok(())
        })
    }

    /// Writes a map.
    #[inline(always)]
    pub fn map<'v, K: AsRef<str>, T: 'v, W: Written>(
        &mut self,
        entries: impl ExactSizeIterator<Item = (K, &'v T)>,
        mut write: impl FnMut(&mut Self, &T) -> W,
    ) -> Result<()> {
        self.items(entries, |out, (key, value)| {
            out.string(key.as_ref());
            write(out, value).into_result()
        })
    }

    /// Writes a map that is held as its entries.
    #[inline(always)]
    pub fn entries<T, W: Written>(
        &mut self,
        entries: &[(&str, T)],
        write: impl FnMut(&mut Self, &T) -> W,
    ) -> Result<()> {
        self.map(entries.iter().map(|(key, value)| (key, value)), write)
    }

    /// Writes a `uuid` on `string`.
    #[inline]
    pub fn uuid(&mut self, value: Uuid) {
        self.bytes(&value.to_text());
    }
}
