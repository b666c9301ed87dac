//! One column's values as they are gathered, and the Arrow array that they become.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, BooleanArray, NullArray, StringArray, make_array};
use arrow_buffer::{
    BooleanBuffer, BooleanBufferBuilder, MutableBuffer, NullBuffer, OffsetBuffer, ToByteSlice,
};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use avrel_codec::{Error, ErrorKind, Result};

use crate::failed;

/// Rows that are passed over are null, so a walk need not visit what is absent.
pub(crate) struct Cells {
    /// The size of each value; `None` if they vary.
    width: Option<usize>,
    values: MutableBuffer,
    /// Where varying values start, and the last one ends.
    offsets: Vec<i32>,
    nulls: Vec<Range<usize>>,
    len: usize,
}

impl Cells {
    /// Those of a list or map are only offsets, and those of a struct only say which are null.
    pub(crate) fn new(data_type: &DataType) -> Cells {
        let width = match data_type {
            DataType::Utf8 | DataType::Binary | DataType::List(_) | DataType::Map(..) => None,
            DataType::Boolean => Some(1),
            DataType::FixedSizeBinary(size) => Some(*size as usize),
            other => Some(other.primitive_width().unwrap_or(0)),
        };
        Cells { width, values: MutableBuffer::new(0), offsets: vec![0], nulls: Vec::new(), len: 0 }
    }

    #[inline(always)]
    fn begin(&mut self, row: usize) {
        if self.len < row {
            self.pad_to(row);
        }
        self.len += 1;
    }

    #[inline(always)]
    pub(crate) fn put<T: ToByteSlice>(&mut self, row: usize, value: T) {
        self.begin(row);
        self.values.push(value);
    }

    #[inline(always)]
    pub(crate) fn put_bytes(&mut self, row: usize, value: &[u8]) {
        self.begin(row);
        self.values.extend_from_slice(value);
        if self.width.is_none() {
            self.offsets.push(self.values.len() as i32);
        }
    }

    /// For a list whose items end at `end` among all the items.
    pub(crate) fn put_end(&mut self, row: usize, end: usize) {
        self.begin(row);
        self.offsets.push(end as i32);
    }

    #[inline]
    pub(crate) fn pad_to(&mut self, len: usize) {
        if self.len < len {
            match self.width {
                Some(width) => self.values.resize(len * width, 0),
                None => self.offsets.resize(len + 1, self.offsets[self.len]),
            }
            self.nulls.push(self.len..len);
            self.len = len;
        }
    }

    /// Whether the row that is being read has a value here.
    pub(crate) fn has(&self, row: usize) -> bool {
        self.len > row
    }

    #[inline]
    pub(crate) fn get(&self, row: usize) -> &[u8] {
        &self.values[self.width.map_or_else(
            || self.offsets[row] as usize..self.offsets[row + 1] as usize,
            |width| row * width..(row + 1) * width,
        )]
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        if len < self.len {
            self.values.truncate(self.width.map_or_else(|| self.offsets[len] as usize, |width| len * width));
            self.offsets.truncate(len + 1);
            while self.nulls.pop_if(|nulls| nulls.start >= len).is_some() {}
            self.nulls.last_mut().into_iter().for_each(|nulls| nulls.end = nulls.end.min(len));
            self.len = len;
        }
    }

    pub(crate) fn into_parts(
        mut self,
        len: usize,
    ) -> Result<(MutableBuffer, OffsetBuffer<i32>, Option<NullBuffer>)> {
        self.pad_to(len);
        if self.values.len() > i32::MAX as usize || !self.offsets.is_sorted() {
            return Err(Error::new(ErrorKind::Limit, "one block or JSON value gives a column of over 2 GiB"));
        }
        let nulls = (!self.nulls.is_empty()).then(|| {
            let mut valid = BooleanBufferBuilder::new(len);
            for nulls in &self.nulls {
                valid.append_n(nulls.start - valid.len(), true);
                valid.append_n(nulls.len(), false);
            }
            valid.append_n(len - valid.len(), true);
            NullBuffer::new(valid.finish())
        });
        Ok((self.values, OffsetBuffer::new(self.offsets.into()), nulls))
    }

    pub(crate) fn finish(self, data_type: &DataType, len: usize) -> Result<ArrayRef> {
        let (values, offsets, nulls) = self.into_parts(len)?;
        Ok(match data_type {
            DataType::Null => Arc::new(NullArray::new(len)),
            DataType::Boolean => {
                Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(len, |at| values[at] != 0), nulls))
            }
            DataType::Utf8 => Arc::new(StringArray::try_new(offsets, values.into(), nulls).map_err(failed)?),
            DataType::Binary => {
                Arc::new(BinaryArray::try_new(offsets, values.into(), nulls).map_err(failed)?)
            }
            _ => make_array(
                ArrayData::builder(data_type.clone())
                    .len(len)
                    .add_buffer(values.into())
                    .nulls(nulls)
                    .build()
                    .map_err(failed)?,
            ),
        })
    }
}
