//! Reads JSON tokens on demand, so that the schema can drive and the next key can be predicted.

use std::borrow::Cow;

use avrel_schema::diagnostic::abridge;

use super::number::Number;
use crate::binary::text::{Padded, find_special};
use crate::{Error, ErrorKind, Result};

/// Python writes the last three without quotes.
const WORDS: [&str; 6] = ["null", "true", "false", "NaN", "Infinity", "-Infinity"];

/// A shorter value is passed over again in less time than it takes to remember it.
const LONG_VALUE_BYTES: usize = 128;

/// From the start of a value to its end, each as a distance from the end of the text.
pub(super) type Ends = std::collections::BTreeMap<usize, usize>;

/// A position in JSON text. After an error it is at the fault.
#[derive(Clone)]
pub struct Scanner<'a> {
    /// Always UTF-8.
    pub(crate) rest: &'a [u8],
}

impl<'a> Scanner<'a> {
    /// Starts at the first byte.
    pub fn new(text: &'a str) -> Self {
        Scanner { rest: text.as_bytes() }
    }

    /// Checks that the bytes are one JSON value, and starts at it.
    pub fn whole(bytes: &'a [u8], max_depth: u32) -> Result<Self> {
        let text =
            simdutf8::basic::from_utf8(bytes).map_err(|_| Error::malformed("the text is not UTF-8"))?;
        let (start, mut end) = (Scanner::new(text), Scanner::new(text));
        end.skip(max_depth)?;
        if end.peek() == 0 && end.rest.is_empty() {
            Ok(start)
        } else {
            Err(end.syntax("the end of the input"))
        }
    }

    /// The text that has not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// Skips white space, and returns the next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&mut self) -> u8 {
        loop {
            match self.rest {
                [byte, ..] if *byte > b' ' => return *byte,
                [b' ' | b'\n' | b'\r' | b'\t', rest @ ..] => self.rest = rest,
                _ => return 0,
            }
        }
    }

    /// Moves past a byte, if it is next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        self.peek() == byte && {
            self.rest = &self.rest[1..];
            true
        }
    }

    #[inline(always)]
    pub(super) fn eat_padded(&mut self, text: &Padded) -> bool {
        text.is_start_of(self.rest) && {
            self.rest = &self.rest[text.len()..];
            true
        }
    }

    /// Moves past some text, if it is next.
    #[inline(always)]
    pub fn eat_word(&mut self, word: &[u8]) -> bool {
        self.peek();
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    /// Moves to the next item or member after `count` of them, or past `close`.
    #[inline(always)]
    pub fn has_next(&mut self, close: u8, count: usize) -> Result<bool> {
        match self.peek() {
            b',' if count > 0 => self.rest = &self.rest[1..],
            byte if byte == close => {
                self.rest = &self.rest[1..];
                return Ok(false);
            }
            _ if count == 0 => {}
            _ => return Err(self.syntax(if close == b']' { "`,` or `]`" } else { "`,` or `}`" })),
        }
        Ok(true)
    }

    /// Reads a key and its colon.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.syntax("a key in double quotes"));
        }
        let key = self.string()?;
        if self.eat(b':') { Ok(key) } else { Err(self.syntax("`:`")) }
    }

    /// Reads the string that the next byte opens.
    #[inline(always)]
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        match self.plain_string() {
            Some((ahead, len)) => Ok(Cow::Borrowed(&ahead[..len])),
            None => self.escaped_string().map(Cow::Owned),
        }
    }

    /// Reads the string that the next byte opens if it has no escapes. Returns the input from its start, and its length.
    #[inline(always)]
    pub(super) fn plain_string(&mut self) -> Option<(&'a [u8], usize)> {
        let ahead = self.rest.get(1..)?;
        let len = find_special(ahead);
        self.rest = ahead[len..].strip_prefix(b"\"")?;
        Some((ahead, len))
    }

    #[inline(never)]
    fn escaped_string(&mut self) -> Result<Vec<u8>> {
        let mut text = Vec::with_capacity(64);
        self.unescape_into(&mut text)?;
        Ok(text)
    }

    /// Appends the string that the next byte opens.
    pub(super) fn unescape_into(&mut self, out: &mut Vec<u8>) -> Result<()> {
        self.rest = &self.rest[1..];
        loop {
            let (plain, rest) = self.rest.split_at(find_special(self.rest));
            out.extend_from_slice(plain);
            self.rest = rest;
            let byte = match rest {
                [b'"', ..] => {
                    self.rest = &rest[1..];
                    return Ok(());
                }
                [b'\\', b'u', ..] => {
                    out.extend_from_slice(self.code_point()?.encode_utf8(&mut [0; 4]).as_bytes());
                    continue;
                }
                [b'\\', byte @ (b'"' | b'\\' | b'/'), ..] => *byte,
                [b'\\', b'n', ..] => b'\n',
                [b'\\', b'r', ..] => b'\r',
                [b'\\', b't', ..] => b'\t',
                [b'\\', b'b', ..] => 8,
                [b'\\', b'f', ..] => 12,
                [b'\\', _, ..] => return Err(Error::malformed("this is not a valid escape")),
                [] | [b'\\'] => {
                    return Err(Error::new(ErrorKind::Truncated, "the input ends inside a string"));
                }
                _ => {
                    return Err(Error::malformed("a string is not closed, or holds a raw line break or tab"));
                }
            };
            out.push(byte);
            self.rest = &rest[2..];
        }
    }

    fn code_point(&mut self) -> Result<char> {
        let unit = |escape: &[u8]| {
            let digits = escape.strip_prefix(b"\\u")?.get(..4)?;
            digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
        };
        let high = unit(self.rest).ok_or_else(|| Error::malformed("`\\u` needs four hex digits"))?;
        let character =
            char::decode_utf16([high, unit(&self.rest[6..]).unwrap_or(0)]).next().and_then(Result::ok);
        let character = character
            .ok_or_else(|| Error::invalid("this escape is half of a character, which UTF-8 cannot hold"))?;
        self.rest = &self.rest[6 * character.len_utf16()..];
        Ok(character)
    }

    /// Reads a number, if one is next.
    #[inline(always)]
    pub fn number(&mut self) -> Option<Number<'a>> {
        self.peek();
        let number = Number::read(self.rest)?;
        self.rest = &self.rest[number.text.len()..];
        Some(number)
    }

    /// After an item of an array, reads further ones while they are numbers that `take` accepts. Returns how many.
    ///
    /// It may stop early, at one that is unusual or near the end of the text.
    #[inline(always)]
    pub fn more_numbers(&mut self, take: impl FnMut(Number<'a>) -> Option<()>) -> usize {
        let count;
        (self.rest, count) = Number::read_run(self.rest, take);
        count
    }

    /// Reads a value that must be a string.
    pub fn text(&mut self) -> Result<String> {
        if self.peek() != b'"' {
            return Err(self.mismatch("a string"));
        }
        Ok(String::from_utf8_lossy(&self.string()?).into_owned())
    }

    /// Passes over an object that has no other keys than these, and returns a scanner at the value of each one that it has.
    pub fn members<const N: usize>(
        &mut self,
        keys: [&str; N],
        depth_left: u32,
    ) -> Result<[Option<Scanner<'a>>; N]> {
        let (mut values, mut count) = ([const { None }; N], 0);
        if !self.eat(b'{') {
            return Err(self.mismatch("an object"));
        }
        while self.has_next(b'}', count)? {
            let key = self.key()?;
            let at =
                keys.iter().position(|known| *known.as_bytes() == *key).filter(|&at| values[at].is_none());
            let unknown = || {
                Error::invalid(format!("the keys here are {}, once each", keys.join(", ")))
                    .in_field(&String::from_utf8_lossy(&key))
            };
            values[at.ok_or_else(unknown)?] = Some(self.clone());
            self.skip(depth_left)?;
            count += 1;
        }
        Ok(values)
    }

    /// Passes over one value.
    pub fn skip(&mut self, depth_left: u32) -> Result<()> {
        self.skip_with(depth_left, None)
    }

    /// `ends` keeps where long values end, so that a value inside many others is not passed over by each of them.
    pub(super) fn skip_with(&mut self, depth_left: u32, mut ends: Option<&mut Ends>) -> Result<()> {
        match self.peek() {
            b'"' => self.string().map(drop),
            open @ (b'{' | b'[') => {
                let start = self.rest.len();
                if let Some(end) = ends.as_ref().and_then(|ends| ends.get(&start)) {
                    self.rest = &self.rest[start - end..];
                    return Ok(());
                }
                let (depth_left, mut count) = (depth_left.checked_sub(1).ok_or_else(Error::too_deep)?, 0);
                self.rest = &self.rest[1..];
                while self.has_next(if open == b'{' { b'}' } else { b']' }, count)? {
                    if open == b'{' {
                        self.key()?;
                    }
                    self.skip_with(depth_left, ends.as_deref_mut())?;
                    count += 1;
                }
                if let Some(ends) = ends.filter(|_| start - self.rest.len() > LONG_VALUE_BYTES) {
                    ends.insert(start, self.rest.len());
                }
                Ok(())
            }
            _ if self.number().is_some() || WORDS.iter().any(|word| self.eat_word(word.as_bytes())) => Ok(()),
            _ => Err(self.syntax("a value")),
        }
    }

    /// The first key of the object that is next, without moving.
    #[inline]
    pub(super) fn first_key(&self) -> Option<Cow<'a, [u8]>> {
        let mut ahead = self.clone();
        (ahead.eat(b'{') && ahead.peek() == b'"').then(|| ahead.string().ok())?
    }

    /// Whether the object that is next has exactly one member, without moving.
    pub(super) fn has_one_member(&self, depth_left: u32, ends: Option<&mut Ends>) -> bool {
        let mut ahead = self.clone();
        ahead.eat(b'{') && ahead.key().is_ok() && ahead.skip_with(depth_left, ends).is_ok() && ahead.eat(b'}')
    }

    /// An error that says what is next instead.
    #[cold]
    pub fn syntax(&mut self, expected: &str) -> Error {
        self.peek();
        let kind = if self.rest.is_empty() { ErrorKind::Truncated } else { ErrorKind::Malformed };
        Error::new(kind, format!("expected {expected}, found {}", self.found()))
    }

    /// An error for a value that is not of the expected type, or is no value at all.
    #[cold]
    pub fn mismatch(&mut self, expected: &str) -> Error {
        if matches!(self.peek(), b'{' | b'[') || self.clone().skip(0).is_ok() {
            return Error::invalid(format!("expected {expected}, found {}", self.found()));
        }
        self.syntax(expected)
    }

    fn found(&self) -> String {
        let mut ahead = self.clone();
        let len = match self.rest.first() {
            None => return "the end of the input".into(),
            Some(0) => return "a zero byte, as UTF-16 has; save the file as UTF-8".into(),
            Some(0xef) if self.rest.starts_with("\u{feff}".as_bytes()) => {
                return "a byte order mark, which only the start of a file may have".into();
            }
            Some(b'{') => return "an object".into(),
            Some(b'[') => return "an array".into(),
            Some(b'"') if ahead.string().is_ok() => self.rest.len() - ahead.rest.len(),
            Some(_) => 1 + self.rest[1..].iter().take_while(|byte| !b",:]} \r\n".contains(byte)).count(),
        };
        format!("`{}`", abridge(&String::from_utf8_lossy(&self.rest[..len.min(400)])))
    }
}
