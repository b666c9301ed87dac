//! The formats that a conversion can write.

use std::io::{self, Write};
use std::ops::Range;

use avrel_schema::Schema;

use super::pipeline::Turn;
use crate::binary::{Decoder, Encoder};
use crate::container::{BlockBuilder, Codec, Header, Records};
use crate::json::{self, Encoding, ToJson};
use crate::{DatumReader, Error, Result};

/// What a [`Conversion`](super::Conversion) writes.
#[derive(Clone, Debug)]
pub struct Format(Form);

#[derive(Clone, Debug)]
enum Form {
    Nothing { schema: Option<Schema> },
    Container { header: Header, level: Option<u32>, has_header: bool },
    Json { encoding: Encoding, is_array: bool, is_pretty: bool, schema: Option<Schema> },
}

/// A stored block is copied as it is if it is at least this large. Smaller ones are merged.
const SMALLEST_COPIED_BLOCK: usize = 16 << 10;

impl Format {
    /// No output: the records are only checked and counted.
    pub fn nothing() -> Format {
        Format(Form::Nothing { schema: None })
    }

    /// A container file. Inputs of another schema are resolved to the header's.
    pub fn container(header: Header) -> Format {
        Format(Form::Container { header, level: None, has_header: false })
    }

    /// More blocks for a file that has this header already.
    pub fn more_blocks(header: Header) -> Format {
        Format(Form::Container { header, level: None, has_header: true })
    }

    /// One JSON value a line.
    pub fn json_lines(encoding: Encoding) -> Format {
        Format(Form::Json { encoding, is_array: false, is_pretty: false, schema: None })
    }

    /// One JSON array.
    pub fn json_array(encoding: Encoding) -> Format {
        Format(Form::Json { encoding, is_array: true, is_pretty: false, schema: None })
    }

    /// Whether JSON is indented.
    pub fn pretty(mut self, pretty: bool) -> Format {
        if let Form::Json { is_pretty, .. } = &mut self.0 {
            *is_pretty = pretty;
        }
        self
    }

    /// Resolves every input to this schema. A container has its header's.
    pub fn read_as(mut self, reader: Option<&Schema>) -> Format {
        if let Form::Json { schema, .. } | Form::Nothing { schema } = &mut self.0 {
            *schema = reader.cloned();
        }
        self
    }

    /// Sets a container's compression level.
    pub fn level(mut self, chosen: Option<u32>) -> Format {
        if let Form::Container { level, .. } = &mut self.0 {
            *level = chosen;
        }
        self
    }

    pub(super) fn schema(&self) -> Option<&Schema> {
        match &self.0 {
            Form::Container { header, .. } => Some(&header.schema),
            Form::Json { schema, .. } | Form::Nothing { schema } => schema.as_ref(),
        }
    }

    pub(super) fn is_container(&self) -> bool {
        matches!(self.0, Form::Container { .. })
    }

    pub(super) fn to_json(&self, datums: &DatumReader) -> Option<ToJson> {
        if let Form::Json { encoding, .. } = self.0 { Some(ToJson::new(datums, encoding)) } else { None }
    }

    /// Writes the output of one piece. In an array each record starts with a comma, which the first must lose.
    pub(super) fn write(&self, mut bytes: &[u8], has_started: &mut bool, out: &mut impl Write) -> Result<()> {
        if !bytes.is_empty() && !std::mem::replace(has_started, true) {
            self.open(out).map_err(Error::of_output)?;
            bytes = &bytes[usize::from(matches!(self.0, Form::Json { is_array: true, .. }))..];
        }
        out.write_all(bytes).map_err(Error::of_output)
    }

    pub(super) fn close(&self, has_started: bool, out: &mut impl Write) -> io::Result<()> {
        if !has_started {
            self.open(out)?;
        }
        if let Form::Json { is_array: true, .. } = self.0 {
            out.write_all(if has_started { b"\n]\n" } else { b"]\n" })?;
        }
        Ok(())
    }

    fn open(&self, out: &mut impl Write) -> io::Result<()> {
        match &self.0 {
            Form::Container { header, has_header: false, .. } => out.write_all(&header.to_bytes())?,
            Form::Json { is_array: true, .. } => out.write_all(b"[")?,
            _ => {}
        }
        Ok(())
    }
}

/// One thread's way from records to the bytes of a format.
pub(super) struct Producer<'c> {
    datums: &'c DatumReader,
    target: Target<'c>,
}

enum Target<'c> {
    Nothing,
    /// With the codec whose stored blocks may be copied.
    Container(Box<BlockBuilder>, Option<Codec>),
    Json {
        json: &'c ToJson,
        is_array: bool,
        is_pretty: bool,
        compact: Vec<u8>,
    },
}

impl<'c> Producer<'c> {
    /// Goes on with the `open` block, if there is one.
    pub(super) fn new(
        format: &Format,
        datums: &'c DatumReader,
        json: Option<&'c ToJson>,
        open: Option<Box<BlockBuilder>>,
    ) -> Self {
        let target = match (&format.0, json) {
            (Form::Container { header, level, .. }, _) => {
                let copied = (level.is_none() && datums.plan().is_identity()).then_some(header.codec);
                let mut builder =
                    open.unwrap_or_else(|| Box::new(BlockBuilder::new(header, *level, *datums.limits())));
                builder.set_limits(*datums.limits());
                Target::Container(builder, copied)
            }
            (&Form::Json { is_array, is_pretty, .. }, Some(json)) => {
                Target::Json { json, is_array, is_pretty, compact: Vec::new() }
            }
            _ => Target::Nothing,
        };
        Producer { datums, target }
    }

    /// Adds the wanted records of a block. `stored` is the block as it is in its file, if all of it is wanted.
    pub(super) fn add<'a>(
        &mut self,
        mut records: Records<'a>,
        wanted: Range<u64>,
        stored: Option<(Codec, &[u8])>,
        turn: &mut Turn,
    ) -> Result<()>
    where
        'c: 'a,
    {
        let datums = self.datums;
        if let (Target::Container(builder, Some(own)), Some((codec, data))) = (&mut self.target, stored)
            && *own == codec
            && records.input.rest().len() >= SMALLEST_COPIED_BLOCK
        {
            records.for_each(|input| datums.check(input))?;
            return builder.copy(records.count, data, &mut turn.bytes);
        }
        for _ in 0..wanted.start {
            records.next(|input| datums.check(input))?;
        }
        for _ in wanted.clone() {
            records.next(|input| self.record(input, &mut turn.bytes))?;
            turn.keep_small()?;
        }
        if wanted.end == records.count { records.for_each(|_| Ok(())) } else { Ok(()) }
    }

    /// Adds the record that `write` encodes in the writer's schema, by way of `scratch` if it must.
    #[inline]
    pub(super) fn add_new(
        &mut self,
        scratch: &mut Encoder,
        turn: &mut Turn,
        write: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        if let (Target::Container(builder, _), true) = (&mut self.target, self.datums.plan().is_identity()) {
            builder.add(&mut turn.bytes, write)?;
        } else {
            scratch.out.clear();
            write(scratch)?;
            self.record(&mut Decoder::new(&scratch.out, self.datums.limits()), &mut turn.bytes)?;
        }
        turn.keep_small()
    }

    pub(super) fn into_open_block(self) -> Option<Box<BlockBuilder>> {
        if let Target::Container(builder, _) = self.target { Some(builder) } else { None }
    }

    pub(super) fn flush(&mut self, turn: &mut Turn) -> Result<()> {
        if let Target::Container(builder, _) = &mut self.target {
            builder.flush(&mut turn.bytes)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn record<'a>(&mut self, input: &mut Decoder<'a>, out: &mut Vec<u8>) -> Result<()>
    where
        'c: 'a,
    {
        let datums = self.datums;
        match &mut self.target {
            Target::Nothing => datums.check(input),
            Target::Container(builder, _) if datums.plan().is_identity() => builder.add(out, |block| {
                let start = input.rest();
                datums.check(input).map(|()| block.fixed(&start[..start.len() - input.rest().len()]))
            }),
            Target::Container(builder, _) => builder.add(out, |block| datums.rewrite(input, block)),
            Target::Json { json, is_array: false, is_pretty: false, .. } => {
                json.write(input, out).map(|()| out.push(b'\n'))
            }
            Target::Json { json, is_array, is_pretty, compact } => {
                compact.clear();
                json.write(input, compact)?;
                out.extend_from_slice(if *is_array { b",\n  " } else { b"" });
                if *is_pretty {
                    json::indent(compact, usize::from(*is_array), out)
                } else {
                    out.extend_from_slice(compact)
                }
                out.extend_from_slice(if *is_array { b"" } else { b"\n" });
                Ok(())
            }
        }
    }
}
