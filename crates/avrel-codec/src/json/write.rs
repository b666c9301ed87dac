//! Avro binary to JSON text.

use std::sync::Arc;

use avrel_schema::plan::{Action, FieldStep, Source, Step};
use avrel_schema::{Kind, Logical, Plan, TypeId};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use foldhash::{HashMap, HashSet};

use super::unions::{UnionTable, Wrap};
use super::{Encoding, Scanner};
use crate::binary::Decoder;
use crate::binary::text::{Padded, append_integer, append_leading, find_special, leading_str, special_bits};
use crate::binary::walk::{self, Shape, Sink};
use crate::logical::{Decimal, LogicalValue, write_temporal};
use crate::{DatumReader, Error, Result};

/// Turns datums into compact JSON. Keys and symbols are rendered once, when it is made.
#[derive(Debug)]
pub struct ToJson {
    reader: DatumReader,
    encoding: Encoding,
    /// By step.
    texts: Vec<StepText>,
}

#[derive(Clone, Debug, Default)]
struct StepText {
    /// What goes before a field's value: `,"name":`.
    key: Padded,
    logical: Option<Logical>,
    wrap: Wrap,
    symbols: Option<Arc<[Padded]>>,
    /// `{"label":`, and the union's table.
    wrapper: Option<Box<(Vec<u8>, Arc<UnionTable>)>>,
}

impl ToJson {
    /// Gives JSON in the reader's schema.
    pub fn new(reader: &DatumReader, encoding: Encoding) -> ToJson {
        let plan = reader.plan();
        let texts = vec![StepText::default(); plan.step_count()];
        let mut layout =
            Layout { plan, encoding, texts, unions: HashMap::default(), symbols: HashMap::default() };
        let (mut pending, mut seen) = (vec![plan.root()], HashSet::default());
        while let Some(step) = pending.pop() {
            layout.describe(step);
            match &step.action {
                Action::Array(inner) | Action::Map(inner) => pending.push(inner),
                Action::Union(branches) => pending.extend(branches),
                Action::Record(index) if seen.insert(index) => {
                    let fields = &plan.records()[*index].fields;
                    for field in
                        fields.iter().filter(|field| !matches!(field.source, Source::Drop | Source::Mark))
                    {
                        layout.describe_field(step, field);
                        pending.push(&field.step);
                    }
                }
                _ => {}
            }
        }
        ToJson { reader: reader.clone(), encoding, texts: layout.texts }
    }

    /// The JSON of one datum, which must fill `bytes`.
    pub fn decode(&self, bytes: &[u8]) -> Result<String> {
        let mut out = Vec::with_capacity(2 * bytes.len() + 128);
        self.reader.whole(bytes, |input| self.write(input, &mut out))?;
        String::from_utf8(out).map_err(Error::malformed)
    }

    /// Appends the JSON of the next datum. After an error, `out` is as it was.
    #[inline]
    pub fn write<'a>(&'a self, input: &mut Decoder<'a>, out: &mut Vec<u8>) -> Result<()> {
        let (plan, start) = (self.reader.plan(), out.len());
        let mut sink = Writer { json: self, texts: &self.texts, out: std::mem::take(out), start };
        let result = walk::datum(plan, input, &mut sink);
        *out = sink.out;
        result.inspect_err(|_| out.truncate(start))
    }
}

struct Layout<'p> {
    plan: &'p Plan,
    encoding: Encoding,
    texts: Vec<StepText>,
    unions: HashMap<TypeId, Arc<UnionTable>>,
    symbols: HashMap<TypeId, Arc<[Padded]>>,
}

impl Layout<'_> {
    fn describe(&mut self, step: &Step) {
        let graph = self.plan.reader().graph();
        let (ty, text) = (&graph[step.reader], &mut self.texts[step.index as usize]);
        text.logical = ty.logical.filter(|_| self.encoding == Encoding::Plain);
        if let Kind::Enum(it) = &ty.kind {
            let render = || it.symbols.iter().map(|symbol| Padded::new(quoted("", symbol, ""))).collect();
            text.symbols = Some(self.symbols.entry(step.reader).or_insert_with(render).clone());
        }
        if let Some(branch) = step.branch {
            let table =
                || Arc::new(UnionTable::new(graph, &graph[branch.union].children().collect::<Vec<_>>()));
            let table = self.unions.entry(branch.union).or_insert_with(table);
            text.wrap = match (self.encoding, &ty.kind) {
                (_, Kind::Null) => Wrap::Never,
                (Encoding::Avro, _) => Wrap::Always,
                (Encoding::Plain, _) => table.wraps[branch.index as usize],
            };
            text.wrapper =
                (text.wrap != Wrap::Never).then(|| Box::new((quoted("{", ty.label(), ":"), table.clone())));
        }
    }

    fn describe_field(&mut self, record: &Step, field: &FieldStep) {
        let fields = self.plan.reader().graph()[record.reader].fields();
        let name = fields.get(field.position).map_or("", |field| self.encoding.key(field));
        self.texts[field.step.index as usize].key =
            Padded::new(quoted(if field.position == 0 { "" } else { "," }, name, ":"));
    }
}

/// `text` as a JSON string, between `before` and `after`.
pub(super) fn quoted(before: &str, text: &str, after: &str) -> Vec<u8> {
    let mut out = [before.as_bytes(), b"\""].concat();
    escape(text.as_bytes(), &mut out);
    out.extend([b"\"", after.as_bytes()].concat());
    out
}

#[inline(never)]
fn escape(mut text: &[u8], out: &mut Vec<u8>) {
    loop {
        let (plain, rest) = text.split_at(find_special(text));
        out.extend_from_slice(plain);
        let Some((&byte, rest)) = rest.split_first() else { return };
        match byte {
            b'"' | b'\\' => out.extend_from_slice(&[b'\\', byte]),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            _ => out.extend_from_slice(&[
                b'\\',
                b'u',
                b'0',
                b'0',
                b'0' + (byte >> 4),
                b"0123456789abcdef"[usize::from(byte & 15)],
            ]),
        }
        text = rest;
    }
}

struct Writer<'j> {
    json: &'j ToJson,
    texts: &'j [StepText],
    out: Vec<u8>,
    start: usize,
}

impl<'j> Writer<'j> {
    #[inline(always)]
    fn text(&self, step: &Step) -> &'j StepText {
        &self.texts[step.index as usize]
    }

    /// Copies the text if it is ASCII and needs no escape.
    #[inline(always)]
    fn copy_plain(&mut self, ahead: &[u8], len: usize) -> bool {
        let (start, mut done) = (self.out.len(), 0);
        while let Some(window) = ahead[done..].first_chunk() {
            let (special, high) = special_bits(window);
            let clean = (special | high).trailing_zeros() as usize;
            self.out.extend_from_slice(window);
            if done + clean >= len {
                self.out.truncate(start + len);
                return true;
            }
            if clean < 32 {
                break;
            }
            done += 32;
        }
        self.out.truncate(start);
        false
    }

    #[inline(never)]
    fn temporal(&mut self, logical: Logical, number: i64) {
        self.out.push(b'"');
        if write_temporal(logical, number, &mut self.out).is_some() {
            return self.out.push(b'"');
        }
        self.out.pop();
        append_integer(&mut self.out, number);
    }

    #[inline(never)]
    fn binary(&mut self, bytes: &[u8], step: &Step) -> Result<()> {
        let logical = self.text(step).logical;
        match logical {
            Some(Logical::Decimal { scale, .. }) => {
                Decimal::from_bytes(bytes, scale.cast_signed())?.write_text(&mut self.out)
            }
            Some(Logical::BigDecimal) => Decimal::from_big_decimal(bytes)?.write_text(&mut self.out),
            _ => {
                self.out.push(b'"');
                match (logical, self.json.encoding) {
                    (Some(logical), _) => LogicalValue::from_bytes(logical, bytes)?.write_text(&mut self.out),
                    (None, Encoding::Avro) => escape(
                        bytes.iter().copied().map(char::from).collect::<String>().as_bytes(),
                        &mut self.out,
                    ),
                    (None, Encoding::Plain) => {
                        let start = self.out.len();
                        self.out.resize(start + bytes.len().div_ceil(3) * 4, 0);
                        BASE64_STANDARD
                            .encode_slice(bytes, &mut self.out[start..])
                            .map_err(Error::malformed)?;
                    }
                }
                self.out.push(b'"');
            }
        }
        Ok(())
    }

    #[cold]
    fn not_finite(&mut self, value: f64) {
        let text = if value.is_nan() {
            "\"NaN\""
        } else if value > 0.0 {
            "\"Infinity\""
        } else {
            "\"-Infinity\""
        };
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Keys and defaults can make the text far larger than the data, so it has a limit of its own.
    #[inline(always)]
    fn within_limit(&self) -> Result<()> {
        let limit = self.json.reader.limits().max_block_bytes;
        if self.out.len() - self.start > limit {
            Err(Error::too_large("the record's JSON", limit))
        } else {
            Ok(())
        }
    }

    fn is_like_wrapper(&self, start: usize, table: &UnionTable) -> bool {
        let written = Scanner { rest: &self.out[start..] };
        written.first_key().is_some_and(|key| table.wrapped_by(&key).is_some())
            && written.has_one_member(u32::MAX, None)
    }
}

impl<'a> Sink<'a> for Writer<'_> {
    #[inline(always)]
    fn string(&mut self, input: &mut Decoder<'a>) -> Result<()> {
        let (ahead, len) = input.sized()?;
        self.out.push(b'"');
        if !self.copy_plain(ahead, len) {
            escape(leading_str(ahead, len).ok_or_else(|| input.not_text(ahead))?.as_bytes(), &mut self.out);
        }
        self.out.push(b'"');
        Ok(())
    }

    #[inline(always)]
    fn null(&mut self) {
        self.out.extend_from_slice(b"null");
    }

    #[inline(always)]
    fn boolean(&mut self, value: bool) {
        const WORDS: [[u8; 32]; 2] =
            [*b"false                           ", *b"true                            "];
        append_leading(&mut self.out, &WORDS[usize::from(value)], 5 - usize::from(value));
    }

    #[inline(always)]
    fn int(&mut self, value: i32, step: &Step) {
        self.long(value.into(), step);
    }

    #[inline(always)]
    fn long(&mut self, value: i64, step: &Step) {
        match self.text(step).logical {
            None => append_integer(&mut self.out, value),
            Some(logical) => self.temporal(logical, value),
        }
    }

    #[inline(always)]
    fn float(&mut self, value: f32) {
        match value.is_finite() {
            true => self.out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
            false => self.not_finite(value.into()),
        }
    }

    #[inline(always)]
    fn double(&mut self, value: f64) {
        match value.is_finite() {
            true => self.out.extend_from_slice(zmij::Buffer::new().format_finite(value).as_bytes()),
            false => self.not_finite(value),
        }
    }

    #[inline(always)]
    fn bytes(&mut self, value: &[u8], step: &Step) -> Result<()> {
        self.binary(value, step)
    }

    #[inline(always)]
    fn fixed(&mut self, value: &[u8], step: &Step) -> Result<()> {
        self.binary(value, step)
    }

    #[inline(always)]
    fn symbol(&mut self, index: u32, step: &Step) {
        if let Some(symbols) = &self.text(step).symbols {
            symbols[index as usize].append_to(&mut self.out);
        }
    }

    #[inline(always)]
    fn open(&mut self, shape: Shape) -> usize {
        self.out.push(if shape == Shape::Array { b'[' } else { b'{' });
        0
    }

    #[inline(always)]
    fn close(&mut self, shape: Shape, _: usize, _: usize, _: &Step) -> Result<()> {
        self.out.push(if shape == Shape::Array { b']' } else { b'}' });
        self.within_limit()
    }

    #[inline(always)]
    fn item(&mut self, index: usize) -> Result<()> {
        if index > 0 {
            self.out.push(b',');
        }
        self.within_limit()
    }

    #[inline(always)]
    fn after_key(&mut self) {
        self.out.push(b':');
    }

    #[inline(always)]
    fn field(&mut self, field: &FieldStep) {
        self.text(&field.step).key.append_to(&mut self.out);
    }

    #[inline(always)]
    fn open_branch(&mut self, step: &Step) -> Option<usize> {
        step.branch?;
        let text = self.text(step);
        let (opening, _) = &**text.wrapper.as_ref()?;
        if text.wrap == Wrap::Always {
            self.out.extend_from_slice(opening);
        }
        Some(self.out.len())
    }

    fn close_branch(&mut self, start: usize, step: &Step) {
        let text = self.text(step);
        let Some((opening, table)) = text.wrapper.as_deref() else { return };
        let is_wrapped = match text.wrap {
            Wrap::Always => return self.out.push(b'}'),
            Wrap::Never => false,
            Wrap::IfString => self.out[start] == b'"',
            Wrap::IfNumber => self.out[start] != b'"',
            Wrap::IfLikeWrapper => self.is_like_wrapper(start, table),
        };
        if is_wrapped {
            self.out.splice(start..start, opening.iter().copied());
            self.out.push(b'}');
        }
    }
}
