//! Cuts a stream of JSON into pieces that hold whole values, so that threads can take one each.

use std::io::Read;

use super::Scanner;
use crate::{Error, ErrorKind, Result};

const PIECE_BYTES: usize = 256 << 10;
const SEPARATOR: &str = "a space or a new line after the value";

/// A line, from 1, and how many characters of it came before.
pub(crate) type Position = (u64, usize);

/// Some whole values.
#[derive(Default)]
pub struct Piece {
    text: Vec<u8>,
    start: Position,
    layout: Layout,
    is_last: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Layout {
    #[default]
    Unknown,
    /// Values one after another, on any number of lines each.
    Sequence,
    /// The start of one array of values.
    ArrayStart,
    /// More of that array, from a comma on.
    ArrayRest,
}

/// Cuts a stream into [`Piece`]s.
pub struct Splitter<R> {
    piece_bytes: usize,
    input: R,
    /// Its first `filled` bytes are input that has not been handed out.
    buffer: Vec<u8>,
    filled: usize,
    position: Position,
    layout: Layout,
    /// Whether a leading `[` opens a list of the values, rather than the first of them.
    unwraps_array: bool,
    keeps_lines: bool,
    max_bytes: usize,
    is_done: bool,
}

impl<R: Read> Splitter<R> {
    /// With `unwraps_array`, a leading `[` opens a list of the values. One of over `max_bytes` is an error.
    pub fn new(input: R, unwraps_array: bool, max_bytes: usize) -> Self {
        let (buffer, layout) = (Vec::new(), Layout::Unknown);
        Splitter {
            piece_bytes: PIECE_BYTES,
            input,
            buffer,
            filled: 0,
            position: (1, 0),
            layout,
            unwraps_array,
            keeps_lines: false,
            max_bytes,
            is_done: false,
        }
    }

    /// Sets about how large the pieces are.
    pub fn piece_bytes(self, piece_bytes: usize) -> Self {
        Splitter { piece_bytes, ..self }
    }

    /// Cuts only at line breaks where it can, for [`Piece::for_each_tolerantly`]. A value may then wait for the end of its line.
    pub fn whole_lines(self) -> Self {
        Splitter { keeps_lines: true, ..self }
    }

    /// Fills `piece`, unless the input has ended. It returns as soon as it has a value, so a slow pipe is not held up.
    pub fn next(&mut self, piece: &mut Piece) -> Result<bool> {
        if self.is_done {
            return Ok(false);
        }
        let mut structure = Structure::default();
        let end = loop {
            self.is_done = self.read()? == 0;
            self.find_layout();
            if self.is_done {
                break self.filled;
            }
            if let Some(end) = self.cut(&mut structure) {
                break end;
            }
            if self.filled > self.max_bytes {
                return Err(Error::too_large("a JSON value", self.max_bytes)
                    .at_line(self.position.0, self.position.1 + 1));
            }
        };
        std::mem::swap(&mut piece.text, &mut self.buffer);
        self.filled -= end;
        self.buffer.resize(self.buffer.len().max(self.filled), 0);
        self.buffer[..self.filled].copy_from_slice(&piece.text[end..end + self.filled]);
        piece.text.truncate(end);
        (piece.start, piece.layout, piece.is_last) = (self.position, self.layout, self.is_done);
        self.position = advance(self.position, &piece.text);
        if self.layout == Layout::ArrayStart {
            self.layout = Layout::ArrayRest;
        }
        Ok(true)
    }

    fn read(&mut self) -> Result<usize> {
        // Starting small keeps a tiny input from paying for a large buffer.
        let step = if self.position == (1, 0) {
            (4 * self.filled).max(16 << 10).min(self.piece_bytes)
        } else {
            self.piece_bytes
        };
        if self.buffer.len() < self.filled + step {
            self.buffer.resize(self.filled + step, 0);
        }
        loop {
            match self.input.read(&mut self.buffer[self.filled..self.filled + step]) {
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
                read => return Ok(read.inspect(|len| self.filled += len)?),
            }
        }
    }

    fn find_layout(&mut self) {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        let text = &mut self.buffer[..self.filled];
        if self.layout != Layout::Unknown || (MARK.starts_with(text) && text.len() < MARK.len()) {
            return;
        }
        if text.starts_with(MARK) {
            text.copy_within(MARK.len().., 0);
            self.filled -= MARK.len();
        }
        self.layout = match self.buffer[..self.filled].trim_ascii_start().first() {
            None => Layout::Unknown,
            Some(b'[') if self.unwraps_array => Layout::ArrayStart,
            Some(_) => Layout::Sequence,
        };
    }

    /// The end of the last whole value in the buffer.
    fn cut(&self, structure: &mut Structure) -> Option<usize> {
        let text = &self.buffer[..self.filled];
        match self.layout {
            Layout::Unknown => None,
            Layout::Sequence => {
                let gap = last_gap(text, structure.scanned);
                if let Some(gap) = gap {
                    *structure = Structure { scanned: gap, ..Structure::default() };
                }
                let end = structure.last_end(text, None);
                end.filter(|&end| !self.keeps_lines || text[end - 1] == b'\n').or(gap).or(end)
            }
            Layout::ArrayStart => structure.last_end(text, Some(1)),
            Layout::ArrayRest => structure.last_end(text, Some(0)),
        }
    }
}

/// Finds the last line break from `start` on that lies between two top-level values, without reading the rest.
///
/// No string holds a raw line break, and inside brackets a comma or colon separates any two values.
fn last_gap(text: &[u8], start: usize) -> Option<usize> {
    let mut end = text.len();
    while let Some(at) = memchr::memrchr(b'\n', text.get(start..end)?) {
        let (before, after) = (text[..start + at].trim_ascii_end(), text[start + at..].trim_ascii_start());
        if !b",:[{".contains(before.last()?) && after.first().is_some_and(|next| !b",:]}".contains(next)) {
            return Some(start + at + 1);
        }
        end = before.len();
    }
    None
}

/// Follows brackets and strings.
#[derive(Default)]
struct Structure {
    scanned: usize,
    depth: i64,
    is_in_string: bool,
}

impl Structure {
    /// The last comma at `comma_depth`; or with none, the last point between top-level values.
    fn last_end(&mut self, text: &[u8], comma_depth: Option<i64>) -> Option<usize> {
        let mut end = None;
        while let Some(&byte) = text.get(self.scanned) {
            if self.is_in_string {
                self.scanned += crate::binary::text::find_special(&text[self.scanned..]);
                let Some(&byte) = text.get(self.scanned) else { break };
                self.is_in_string = byte == b'\\';
                self.scanned += 1 + usize::from(self.is_in_string);
                continue;
            }
            match byte {
                b'"' => self.is_in_string = true,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth -= 1,
                b',' if Some(self.depth) == comma_depth && self.scanned > 0 => end = Some(self.scanned),
                _ => {}
            }
            self.scanned += 1;
            if comma_depth.is_none() && self.depth <= 0 && matches!(byte, b'}' | b']' | b' ' | b'\n') {
                end = Some(self.scanned);
            }
        }
        end
    }
}

impl Piece {
    /// Its bytes, which need not be UTF-8.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Adds the piece that came next.
    pub fn append(&mut self, next: &Piece) {
        self.text.extend_from_slice(&next.text);
        self.is_last = next.is_last;
    }

    /// Calls `read` at the start of each value. Errors get their line.
    pub fn for_each(&self, read: impl FnMut(&mut Scanner) -> Result<()>) -> Result<()> {
        if let Err(error) = simdutf8::compat::from_utf8(&self.text) {
            return Err(place(not_text(), &self.text, error.valid_up_to(), self.start));
        }
        self.values(read)
    }

    /// Goes on after a value that fails, and returns each such error with the value's text.
    ///
    /// `read` is called once for each value. It gets an error for one that is not UTF-8, or has broken syntax in it or after it on
    /// its line. The next value is then taken to start on the next line that is not indented. In an array broken syntax is an error.
    pub fn for_each_tolerantly(
        &self,
        max_depth: u32,
        mut read: impl FnMut(Result<&mut Scanner>) -> Result<()>,
    ) -> Result<Vec<(Error, &[u8])>> {
        let (is_text, mut failures) = (simdutf8::basic::from_utf8(&self.text).is_ok(), Vec::new());
        let (mut placed, mut position, mut checked, mut follows_broken) = (0, self.start, 0, false);
        let offset = |input: &Scanner| self.text.len() - input.rest.len();
        self.values(|input| {
            input.peek();
            let (start, mut after) = (offset(input), input.clone());
            let mut syntax = after.skip(max_depth);
            let mut end = offset(&after);
            if self.layout == Layout::Sequence && syntax.is_ok() && end > checked {
                syntax = rest_of_line(self.text[end - 1], &mut after, max_depth);
                checked = if syntax.is_ok() { offset(&after) } else { checked };
            }
            // Between broken text and a closing bracket, it is the inside of the same message.
            if follows_broken && syntax.is_ok() && matches!(after.peek(), b'}' | b']') {
                syntax = Err(after.syntax("a value"));
            }
            follows_broken = syntax.is_err();
            if follows_broken {
                input.rest = after.rest;
                if self.layout != Layout::Sequence {
                    return syntax;
                }
                end = start + broken_len(&self.text[start..]);
            }
            let is_unreadable = !is_text && simdutf8::basic::from_utf8(&self.text[start..end]).is_err();
            let value = if is_unreadable { Err(not_text()) } else { syntax.map(|()| &mut *input) };
            let Err(error) = read(value) else { return Ok(()) };
            let (at, text) = (offset(input).clamp(start, end), self.text[start..end].trim_ascii_end());
            (position, placed) = (advance(position, &self.text[placed..at]), at);
            failures.push((error.at_line(position.0, position.1 + 1), text));
            input.rest = &self.text[end..];
            Ok(())
        })?;
        Ok(failures)
    }

    fn values<'p>(&'p self, mut read: impl FnMut(&mut Scanner<'p>) -> Result<()>) -> Result<()> {
        let mut input = Scanner { rest: &self.text };
        let result = match self.layout {
            Layout::Unknown | Layout::Sequence => sequence(&mut input, &mut read),
            Layout::ArrayStart | Layout::ArrayRest => self.items(&mut input, &mut read),
        };
        result.map_err(|error| match error.kind() {
            ErrorKind::Io(_) => error,
            kind => {
                // Where a value is cut short, its last character is the place, not the next value's first.
                let at = self.text.len() - input.rest.len();
                let at =
                    if kind == ErrorKind::Truncated { at.min(self.text.trim_ascii_end().len()) } else { at };
                place(error, &self.text, at, self.start)
            }
        })
    }

    fn items<'p>(
        &self,
        input: &mut Scanner<'p>,
        read: &mut impl FnMut(&mut Scanner<'p>) -> Result<()>,
    ) -> Result<()> {
        if self.layout == Layout::ArrayStart && input.eat(b'[') && input.peek() != b']' {
            read(input)?;
        }
        while input.eat(b',') {
            read(input)?;
        }
        let is_closed = input.eat(b']');
        input.peek();
        match (is_closed, input.rest.is_empty()) {
            (true, false) => Err(input.syntax("the end of the input after the array")),
            (false, is_at_end) if self.is_last || !is_at_end => Err(input.syntax("`,` or `]`")),
            _ => Ok(()),
        }
    }
}

fn not_text() -> Error {
    Error::malformed("the text is not UTF-8; save the file as UTF-8")
}

/// Passes over what follows a value that ended in `last`. Unless that is more values, the first was only the start of something else.
fn rest_of_line(mut last: u8, input: &mut Scanner, max_depth: u32) -> Result<()> {
    loop {
        let gap = input.rest.iter().take_while(|byte| b" \t\r".contains(byte)).count();
        input.rest = &input.rest[gap..];
        match (last, input.rest.first()) {
            // Some streams have no line breaks at all.
            (_, None | Some(b'\n')) | (b'}' | b']', Some(b'{' | b'[')) => return Ok(()),
            (b'}' | b']' | b'"', _) => {}
            _ if gap == 0 => return Err(input.syntax(SEPARATOR)),
            _ => {}
        }
        let rest = input.rest;
        input.skip(max_depth)?;
        last = rest[rest.len() - input.rest.len() - 1];
    }
}

/// Up to the line break before the next line that could start a value.
fn broken_len(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text)
        .find(|&at| text.get(at + 1).is_none_or(|next| !b" \t\r\n]}".contains(next)))
        .unwrap_or(text.len())
}

fn sequence<'p>(
    input: &mut Scanner<'p>,
    read: &mut impl FnMut(&mut Scanner<'p>) -> Result<()>,
) -> Result<()> {
    while input.peek() != 0 || !input.rest.is_empty() {
        let is_word = !matches!(input.peek(), b'{' | b'[' | b'"');
        read(input)?;
        // Otherwise `1-2` would be two numbers.
        if is_word && input.rest.first().is_some_and(|next| !next.is_ascii_whitespace()) {
            return Err(input.syntax(SEPARATOR));
        }
    }
    Ok(())
}

fn advance((line, column): Position, text: &[u8]) -> Position {
    let characters = |text: &[u8]| text.iter().filter(|byte| byte.cast_signed() >= -0x40).count();
    match memchr::memrchr(b'\n', text) {
        Some(last) => (line + memchr::memchr_iter(b'\n', text).count() as u64, characters(&text[last + 1..])),
        None => (line, column + characters(text)),
    }
}

/// Gives an error the line and column of `offset` in a text that begins at `start`.
#[cold]
pub(super) fn place(error: Error, text: &[u8], offset: usize, start: Position) -> Error {
    let (line, column) = advance(start, &text[..offset]);
    error.at_line(line, column + 1)
}
