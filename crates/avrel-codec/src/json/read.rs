//! JSON text to Avro binary.

use std::cell::RefCell;
use std::io::Read;

use avrel_schema::diagnostic::{abridge, closest};
use avrel_schema::{Graph, Kind, Limits, Logical, Record, Schema};
use base64::Engine;
use base64::engine::DecodePaddingMode;
use base64::engine::general_purpose::{GeneralPurpose, GeneralPurposeConfig};

use super::nodes::{Form, Node, Nodes, RecordNode};
use super::number::Number;
use super::read_union::Trials;
use super::split::{Piece, Splitter, place};
use super::{Encoding, Scanner};
use crate::binary::{Encoder, OpenRecord, write_absent};
use crate::logical::{Decimal, encode_text};
use crate::{Error, Result};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Turns JSON into datums of one schema.
#[derive(Debug)]
pub struct FromJson {
    pub(super) schema: Schema,
    pub(super) encoding: Encoding,
    pub(super) drops_unknown: bool,
    pub(super) limits: Limits,
    nodes: Nodes,
}

impl FromJson {
    /// A member that the schema lacks is an error.
    pub fn new(schema: &Schema, encoding: Encoding) -> FromJson {
        let nodes = Nodes::new(schema, encoding);
        FromJson { schema: schema.clone(), encoding, drops_unknown: false, limits: Limits::DEFAULT, nodes }
    }

    /// Whether to leave out members that the schema lacks.
    pub fn drop_unknown(self, drops_unknown: bool) -> FromJson {
        FromJson { drops_unknown, ..self }
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> FromJson {
        FromJson { limits, ..self }
    }

    /// The schema of the datums.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The limits in force.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The datum for one JSON value.
    pub fn encode(&self, text: &str) -> Result<Vec<u8>> {
        let mut out = Encoder::new(Vec::with_capacity(text.len() + 32), &self.limits);
        let mut input = Scanner::new(text);
        let written = self.write(&mut input, &mut out).and_then(|()| match input.peek() {
            _ if input.rest.is_empty() => Ok(()),
            _ => Err(input.syntax("the end of the input")),
        });
        match written {
            Ok(()) => Ok(out.into_bytes()),
            Err(error) => Err(place(error, text.as_bytes(), text.len() - input.rest.len(), (1, 0))),
        }
    }

    /// Reads a stream of values: lines, pretty-printed values in a row, or one array.
    pub fn stream<R: Read>(&self, input: R) -> Stream<'_, R> {
        let splitter = Splitter::new(input, !self.accepts_arrays(), self.limits.max_block_bytes);
        Stream {
            json: self,
            splitter,
            piece: Piece::default(),
            datum: Encoder::new(Vec::new(), &self.limits),
        }
    }

    #[inline]
    pub(crate) fn write(&self, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        self.write_noting(input, out, None)
    }

    /// Appends the datum for the next value, and returns the unknown fields that were dropped. After an error, `out` is as it was.
    #[inline]
    #[doc(hidden)]
    pub fn read(&self, input: &mut Scanner, out: &mut Encoder) -> Result<Vec<String>> {
        let dropped = RefCell::default();
        self.write_noting(input, out, Some(&dropped)).map(|()| dropped.into_inner())
    }

    #[inline]
    fn write_noting(
        &self,
        input: &mut Scanner,
        out: &mut Encoder,
        dropped: Option<&RefCell<Vec<String>>>,
    ) -> Result<()> {
        let start = out.checkpoint();
        let trials = &RefCell::default();
        let reading = Reading {
            json: self,
            graph: self.schema.graph(),
            nodes: &self.nodes,
            is_trial: false,
            trials,
            dropped,
        };
        let written =
            reading.any_value(&self.nodes.root, input, out).and_then(|()| match out.out.len() - start.len {
                len if len > self.limits.max_block_bytes => {
                    Err(Error::too_large("the record", self.limits.max_block_bytes))
                }
                _ => Ok(()),
            });
        written.inspect_err(|_| out.roll_back(start))
    }

    /// Whether a datum can be a JSON array.
    #[doc(hidden)]
    pub fn accepts_arrays(&self) -> bool {
        match &self.nodes.root.form {
            Form::Union(union) => union.table.array.is_some() && self.encoding == Encoding::Plain,
            form => matches!(form, Form::Array(_)),
        }
    }
}

/// JSON values that are being read as datums.
pub struct Stream<'j, R> {
    json: &'j FromJson,
    splitter: Splitter<R>,
    piece: Piece,
    datum: Encoder,
}

impl<R: Read> Stream<'_, R> {
    /// Waits for more values and hands each datum to `take`. False once the input has ended.
    pub fn next_batch(&mut self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<bool> {
        if !self.splitter.next(&mut self.piece)? {
            return Ok(false);
        }
        self.piece.for_each(|input| {
            self.datum.out.clear();
            self.json.write(input, &mut self.datum)?;
            take(&self.datum.out)
        })?;
        Ok(true)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Reading<'j> {
    pub json: &'j FromJson,
    pub graph: &'j Graph,
    pub nodes: &'j Nodes,
    /// Whether this only finds out if a branch fits, so that no error is shown.
    pub is_trial: bool,
    pub trials: &'j RefCell<Trials>,
    pub dropped: Option<&'j RefCell<Vec<String>>>,
}

impl Reading<'_> {
    #[inline(never)]
    pub(super) fn any_value(&self, node: &Node, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        self.value(node, input, out)
    }

    #[inline(always)]
    fn value(&self, mut node: &Node, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        let next = input.peek();
        if let Form::Union(union) = &node.form {
            match (next, union.table.null, union.only) {
                (b'n', Some(null), _) if input.eat_word(b"null") => {
                    out.index(null);
                    return Ok(());
                }
                (_, _, Some(only)) if next != b'{' => {
                    out.index(only);
                    node = &union.branches[only];
                }
                _ => return self.union(node, union, input, out),
            }
        }
        match (&node.form, next) {
            (Form::String, b'"') => string(input, out)?,
            (Form::Int, _) => out.long(self.integer(node, i32::MAX.into(), input)?),
            (Form::Long, _) => out.long(self.integer(node, i64::MAX, input)?),
            (Form::Double, _) => out.double(self.real(node, input, |number| number.to_f64())?),
            (Form::Float, _) => out.float(self.real(node, input, |number| number.to_f32())?),
            (Form::Boolean, b't') if input.eat_word(b"true") => out.boolean(true),
            (Form::Boolean, b'f') if input.eat_word(b"false") => out.boolean(false),
            (Form::Null, _) if input.eat_word(b"null") => {}
            (Form::Enum(index), b'"') => self.text(input, |symbol| self.symbol(node, *index, symbol, out))?,
            (Form::Binary(size), b'"') => self.text(input, |text| self.binary(*size, text, out))?,
            (Form::Logical(logical), _) => self.logical(node, *logical, input, out)?,
            (Form::Array(item), b'[') => self.array(item, input, out)?,
            (Form::Map(value), b'{') => self.map(value, input, out)?,
            (Form::Record(index), b'{') => self.record(node, &self.nodes.records[*index], input, out)?,
            _ => return Err(self.mismatch(node, input)),
        }
        Ok(())
    }

    #[inline(never)]
    fn array(&self, item: &Node, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        out.enter()?;
        input.eat(b'[');
        let (start, mut count) = (out.begin_count(), 0);
        while input.has_next(b']', count)? {
            self.value(item, input, out).map_err(|error| error.in_item(count))?;
            count += 1 + match item.form {
                Form::Long => more_numbers(input, |number| number.to_i64().map(|it| out.long(it))),
                Form::Int => {
                    more_numbers(input, |number| number.to_i64()?.try_into().ok().map(|it| out.int(it)))
                }
                Form::Double => more_numbers(input, |number| number.to_f64().map(|it| out.double(it))),
                Form::Float => more_numbers(input, |number| number.to_f32().map(|it| out.float(it))),
                _ => 0,
            };
        }
        out.end_items(start, count);
        out.leave();
        Ok(())
    }

    #[inline(never)]
    fn map(&self, value: &Node, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        out.enter()?;
        input.eat(b'{');
        let (start, mut count) = (out.begin_count(), 0);
        while input.has_next(b'}', count)? {
            let mut key = input.clone();
            if input.peek() != b'"' {
                return Err(input.syntax("a key in double quotes"));
            }
            string(input, out)?;
            if !input.eat(b':') {
                return Err(input.syntax("`:`"));
            }
            let in_entry =
                |error: Error| error.in_entry(&String::from_utf8_lossy(&key.key().unwrap_or_default()));
            self.value(value, input, out).map_err(in_entry)?;
            count += 1;
        }
        out.end_items(start, count);
        out.leave();
        Ok(())
    }

    #[inline(never)]
    fn record(&self, node: &Node, layout: &RecordNode, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        let Kind::Record(record) = &self.graph[node.ty].kind else { return Err(self.mismatch(node, input)) };
        out.enter()?;
        input.eat(b'{');
        let mut count = 0;
        while let Some(field) = layout.fields.get(count).filter(|field| input.eat_padded(&field.lead)) {
            self.value(&field.node, input, out)
                .map_err(|error| error.in_field(&record.fields[count].name))?;
            count += 1;
        }
        if count < layout.fields.len() || !input.eat(b'}') {
            self.other_members(record, layout, count, input, out)?;
        }
        out.leave();
        Ok(())
    }

    /// Reads the rest of a record, after the first `count` fields came in order.
    #[inline(never)]
    fn other_members(
        &self,
        record: &Record,
        layout: &RecordNode,
        mut count: usize,
        input: &mut Scanner,
        out: &mut Encoder,
    ) -> Result<()> {
        let mut open = OpenRecord::new(count);
        while input.has_next(b'}', count)? {
            count += 1;
            input.peek();
            let at_key = input.clone();
            let key = input.key()?;
            match layout.positions.get(&*key) {
                Some(&at) => {
                    open.field(record, at, out, |out| self.value(&layout.fields[at].node, input, out))?
                }
                None if layout.ignored.contains_key(&*key) => input.skip(self.json.limits.max_depth)?,
                None if self.json.drops_unknown => {
                    if let Some(dropped) = self.dropped.filter(|_| !self.is_trial) {
                        dropped.borrow_mut().push(format!(
                            "{}.{}",
                            record.named.name,
                            abridge(&String::from_utf8_lossy(&key))
                        ));
                    }
                    input.skip(self.json.limits.max_depth)?
                }
                None => {
                    *input = at_key;
                    return Err(OpenRecord::unknown_field(record, &String::from_utf8_lossy(&key)));
                }
            }
        }
        let is_plain = self.json.encoding == Encoding::Plain;
        open.finish(record, out, |field, out| is_plain && write_absent(self.graph, field, out))
    }

    #[inline(always)]
    fn integer(&self, node: &Node, most: i64, input: &mut Scanner) -> Result<i64> {
        let mut ahead = input.clone();
        match ahead.number().and_then(|number| number.to_i64()) {
            Some(number) if (!most..=most).contains(&number) => {
                *input = ahead;
                Ok(number)
            }
            _ => self.unusual_integer(node, most, input),
        }
    }

    /// Tools that hold every number as a float write `5.0` and `1e3`.
    #[cold]
    fn unusual_integer(&self, node: &Node, most: i64, input: &mut Scanner) -> Result<i64> {
        let mut ahead = input.clone();
        let Some(written) = ahead.number() else { return Err(self.mismatch(node, input)) };
        let number = Decimal::parse(written.text).ok().and_then(|decimal| decimal.to_integer());
        let Some(number) = number.filter(|number| (!most..=most).contains(number)) else {
            let (text, ty) =
                (abridge(&String::from_utf8_lossy(written.text)), self.graph[node.ty].kind.keyword());
            return Err(Error::invalid(format!("{text} is not a whole number in the range of `{ty}`")));
        };
        *input = ahead;
        Ok(number)
    }

    #[inline(always)]
    fn real<T: From<f32>>(
        &self,
        node: &Node,
        input: &mut Scanner,
        value: impl Fn(Number) -> Option<T>,
    ) -> Result<T> {
        let mut ahead = input.clone();
        match ahead.number().and_then(value) {
            Some(number) => {
                *input = ahead;
                Ok(number)
            }
            None => self.unusual_real(node, input).map(T::from),
        }
    }

    /// Python writes NaN and the infinities without quotes.
    #[cold]
    fn unusual_real(&self, node: &Node, input: &mut Scanner) -> Result<f32> {
        for (word, value) in
            [("NaN", f32::NAN), ("Infinity", f32::INFINITY), ("-Infinity", f32::NEG_INFINITY)]
        {
            if input.eat_word(word.as_bytes()) || input.eat_word(format!("\"{word}\"").as_bytes()) {
                return Ok(value);
            }
        }
        Err(match input.clone().number() {
            Some(_) => Error::invalid(format!(
                "the number is too large for a `{}`",
                self.graph[node.ty].kind.keyword()
            )),
            None => self.mismatch(node, input),
        })
    }

    #[inline(never)]
    fn logical(&self, node: &Node, logical: Logical, input: &mut Scanner, out: &mut Encoder) -> Result<()> {
        let ty = &self.graph[node.ty];
        match (&ty.kind, logical) {
            _ if input.peek() == b'"' => self.text(input, |text| encode_text(ty, logical, text, out))?,
            (Kind::Int, _) => out.long(self.integer(node, i32::MAX.into(), input)?),
            (Kind::Long, _) => out.long(self.integer(node, i64::MAX, input)?),
            (_, Logical::Decimal { .. } | Logical::BigDecimal) => {
                let mut ahead = input.clone();
                encode_text(
                    ty,
                    logical,
                    ahead.number().ok_or_else(|| self.mismatch(node, input))?.text,
                    out,
                )?;
                *input = ahead;
            }
            _ => return Err(self.mismatch(node, input)),
        }
        Ok(())
    }

    /// Hands a string to `write`. If that fails, the input stays at the string.
    #[inline(always)]
    fn text(&self, input: &mut Scanner, write: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        let start = input.clone();
        write(&input.string()?).inspect_err(|_| *input = start)
    }

    #[inline]
    fn symbol(&self, node: &Node, index: usize, symbol: &[u8], out: &mut Encoder) -> Result<()> {
        match self.nodes.enums[index].get(symbol) {
            Some(&position) => out.index(position),
            // Looking for the symbol that was meant is slow.
            None if self.is_trial => return Err(Error::invalid("")),
            None => return Err(unknown_symbol(&self.graph[node.ty].kind, &String::from_utf8_lossy(symbol))),
        }
        Ok(())
    }

    #[inline(never)]
    fn binary(&self, size: Option<usize>, text: &[u8], out: &mut Encoder) -> Result<()> {
        let bytes = &mut out.scratch;
        bytes.clear();
        if self.json.encoding == Encoding::Plain {
            BASE64
                .decode_vec(text, bytes)
                .map_err(|_| Error::invalid("bytes are written in base64, and this is not"))?;
        } else {
            for character in String::from_utf8_lossy(text).chars() {
                bytes.push(character.try_into().map_err(|_| {
                    Error::invalid(format!("`{character}` is above \\u00ff, so it is not a byte"))
                })?);
            }
        }
        match size {
            None => out.index(out.scratch.len()),
            Some(size) if size == bytes.len() => {}
            Some(size) => {
                return Err(Error::invalid(format!("expected {size} bytes, found {}", bytes.len())));
            }
        }
        out.out.extend_from_slice(&out.scratch);
        Ok(())
    }

    #[cold]
    pub(super) fn mismatch(&self, node: &Node, input: &mut Scanner) -> Error {
        input.mismatch(&format!("`{}`", self.graph.describe(node.ty)))
    }
}

/// Each type of number gets a loop of its own, which is too large to copy into the caller.
#[inline(never)]
fn more_numbers(input: &mut Scanner, write: impl FnMut(Number) -> Option<()>) -> usize {
    input.more_numbers(write)
}

#[inline(always)]
fn string(input: &mut Scanner, out: &mut Encoder) -> Result<()> {
    match input.plain_string() {
        Some((ahead, len)) => out.leading_bytes(ahead, len),
        None => out.sized(|out| input.unescape_into(&mut out.out))?,
    }
    Ok(())
}

#[cold]
pub(crate) fn unknown_symbol(kind: &Kind, symbol: &str) -> Error {
    let Kind::Enum(it) = kind else { return Error::invalid("not an enum") };
    let advice = match closest(symbol, it.symbols.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean {meant}?"),
        None => format!("it has {}", abridge(&it.symbols.join(", "))),
    };
    Error::invalid(format!("{:?} is not a symbol of `{}`; {advice}", abridge(symbol), it.named.name))
}
