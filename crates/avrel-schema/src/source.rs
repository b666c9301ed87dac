//! Source texts, and positions in them.

use std::ops::Range;
use std::sync::OnceLock;

/// Identifies a text in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(u32);

impl SourceId {
    /// The id of the text that was added `index`th.
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// The position of the text in [`Sources`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in one source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The text that the range is in.
    pub source: SourceId,
    start: u32,
    end: u32,
}

impl Span {
    /// Offsets fit in 32 bits because of [`MAX_SOURCE_BYTES`](crate::limits::MAX_SOURCE_BYTES).
    pub fn new(source: SourceId, range: Range<usize>) -> Self {
        Self { source, start: range.start as u32, end: range.end as u32 }
    }

    /// The byte offsets.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    #[doc(hidden)]
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    /// The empty span just after this one.
    #[doc(hidden)]
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }

    /// The first byte, which stands for a bracketed value without quoting all of it.
    #[doc(hidden)]
    pub fn opening(self) -> Span {
        Span { end: self.end.min(self.start + 1), ..self }
    }
}

/// A line and a column, both from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

/// One text, under the name that messages show for it.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// A leading byte order mark is dropped.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Self { name: name.into(), text, line_starts: OnceLock::new() }
    }

    /// Usually a path.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where a byte offset is.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts().partition_point(|&start| start <= offset);
        Position { line, column: self.text[self.line_starts()[line - 1]..offset].chars().count() + 1 }
    }

    /// The offsets of the whole lines that `range` touches.
    pub(crate) fn lines_around(&self, range: Range<usize>) -> Range<usize> {
        let starts = self.line_starts();
        let first = starts.partition_point(|&start| start <= range.start) - 1;
        let next = starts.partition_point(|&start| start <= range.end);
        starts[first]..starts.get(next).copied().unwrap_or(self.text.len())
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }
}

/// All the texts of one compilation.
#[derive(Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Adds a text and returns its id.
    pub fn add(&mut self, source: Source) -> SourceId {
        self.0.push(source);
        SourceId::new(self.0.len() - 1)
    }

    /// Every source, in the order of their ids.
    pub fn iter(&self) -> impl Iterator<Item = &Source> {
        self.0.iter()
    }

    /// The text with this id.
    pub fn get(&self, id: SourceId) -> &Source {
        &self.0[id.index()]
    }
}
