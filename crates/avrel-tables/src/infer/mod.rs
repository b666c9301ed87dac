//! Finds a schema that holds every value of some JSON without loss.
//!
//! ```
//! use avrel_tables::{Inference, Input};
//!
//! let mut inference = Inference::new("Reading");
//! inference.add(Input::Json(Box::new(&br#"{"id": 1} {"id": 2, "note": "late"}"#[..])))?;
//! assert!(inference.schema(None)?.to_string().contains(r#""type":["null","string"]"#));
//! # Ok::<(), avrel_codec::Error>(())
//! ```

mod numbers;
mod schema;
mod shape;
mod strings;
mod widen;

use std::collections::BTreeMap;

use avrel_codec::json::tokens::Scanner;
use avrel_codec::{Error, ErrorKind, Result};
use avrel_schema::limits::{MAX_INFERRED_FIELDS, MAX_SCHEMA_NESTING};
use avrel_schema::{Code, Limits, Schema};
use schema::Writer;
use shape::{Reading, Shape};

use crate::Envelope;
use crate::input::{Chunk, Input, Width, Workers};
use crate::names::for_type;

/// Which strings become other types, where every value allows it.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Detect {
    pub timestamps: bool,
    pub dates: bool,
    pub uuids: bool,
    pub enums: bool,
}

/// What has been learnt of some JSON. It does not depend on the number of threads.
#[derive(Debug)]
pub struct Inference {
    /// The full name of the top-level record, where messages do not name their own.
    pub name: String,
    /// Which strings become other types.
    pub detect: Detect,
    /// Objects that are maps, each by its keys from the top with dots between them.
    pub maps: Vec<String>,
    /// How messages name their types, if they do.
    pub envelope: Option<Envelope>,
    /// Whether a schema is to be widened, for which every string is examined.
    pub widens: bool,
    /// Whether that schema was inferred too, so that a number is not one of its dates or times.
    pub times_were_text: bool,
    /// Whether to pass over messages that are not valid, which a later pass will reject.
    pub skips_invalid: bool,
    /// How many more messages to read, if not all.
    pub sample: Option<u64>,
    /// How many threads work at once.
    pub threads: usize,
    /// The limits on the input.
    pub limits: Limits,
    shapes: Shapes,
    /// How many bytes came before the next input. Fields are ordered by where they first appear.
    offset: u64,
}

/// By the name of their record.
type Shapes = BTreeMap<String, Shape>;

impl Inference {
    /// Reads everything with one thread, and detects nothing.
    pub fn new(name: &str) -> Inference {
        Inference {
            name: name.to_owned(),
            detect: Detect::default(),
            maps: Vec::new(),
            envelope: None,
            widens: false,
            times_were_text: false,
            skips_invalid: false,
            sample: None,
            threads: 1,
            limits: Limits::DEFAULT,
            shapes: Shapes::new(),
            offset: 0,
        }
    }

    /// The name of a record for a file's data, from the file's name.
    #[doc(hidden)]
    pub fn name_for(path: &std::path::Path) -> String {
        path.file_prefix()
            .filter(|_| path != "-")
            .map_or("Record".into(), |stem| for_type(&stem.to_string_lossy()))
    }

    /// Learns from one input, which must be JSON.
    pub fn add(&mut self, input: Input) -> Result<()> {
        let mut chunks = input.chunks(Width::default(), &self.limits);
        let (mut shapes, mut offset) = (std::mem::take(&mut self.shapes), self.offset);
        let mut merge = |(more, len): (Shapes, usize)| {
            more.into_iter().for_each(|(name, shape)| shapes.entry(name).or_default().merge(shape, offset));
            offset += len as u64;
            if shapes.values().map(Shape::field_count).sum::<usize>() > MAX_INFERRED_FIELDS {
                let message = format!(
                    "the data has over {MAX_INFERRED_FIELDS} different fields; name the objects that are maps"
                );
                return Err(Error::new(ErrorKind::Limit, message));
            }
            Ok(())
        };
        if let Some(mut left) = self.sample {
            while left > 0
                && let Some(chunk) = chunks()?
            {
                merge(self.read_chunk(chunk, &mut left)?)?;
            }
            self.sample = Some(left);
        } else {
            let read = |chunk| self.read_chunk(chunk, &mut { u64::MAX });
            Workers::new(self.threads, &self.limits)?
                .in_rounds(chunks, 16, read, |round| round.into_iter().try_for_each(&mut merge))?;
        }
        (self.shapes, self.offset) = (shapes, offset);
        Ok(())
    }

    fn read_chunk(&self, chunk: Chunk, left: &mut u64) -> Result<(Shapes, usize)> {
        let Chunk::Json(piece) = chunk else {
            return Err(Error::invalid("this is not JSON, and has a schema already"));
        };
        let (mut shapes, mut unnamed) = (Shapes::new(), Shape::default());
        let reading =
            Reading { len: piece.text().len(), strings: strings::Tests::new(self.detect, self.widens) };
        let mut read = |input: &mut Scanner| {
            let depth = self.limits.max_depth;
            if *left == 0 {
                *input = Scanner::new("");
                return Ok(());
            }
            *left -= 1;
            let Some(envelope) = &self.envelope else { return reading.value(&mut unnamed, input, depth) };
            let message = envelope.open(input, depth)?;
            message.with_data(input, |data| {
                reading.value(shapes.entry(message.record.clone()).or_default(), data, depth)
            })
        };
        match if self.skips_invalid {
            piece.for_each_tolerantly(self.limits.max_depth, |input| read(input?)).map(drop)
        } else {
            piece.for_each(read)
        } {
            // A sample may end inside an array.
            Err(error) if *left > 0 || error.kind() != ErrorKind::Truncated => return Err(error),
            _ => {}
        }
        shapes.extend((!unnamed.is_empty()).then_some((String::new(), unnamed)));
        Ok((shapes, piece.text().len()))
    }

    /// The schema of messages with no envelope. With `earlier`, it also reads all that one does.
    pub fn schema(&mut self, earlier: Option<&Schema>) -> Result<Schema> {
        let earlier = |_: &str| earlier.cloned();
        let first = self.named_schemas(&earlier)?.into_iter().next();
        first.or(earlier("")).ok_or_else(|| Error::invalid("the input has no values to infer a schema from"))
    }

    /// One schema for each type of message, by name. Those of `earlier` are widened, or kept if no message has their type.
    pub fn schemas(&mut self, earlier: &[Schema]) -> Result<Vec<Schema>> {
        let short = |schema: &Schema| schema.root().named().map(|named| named.name.short().to_owned());
        let mut schemas = self
            .named_schemas(&|name| earlier.iter().find(|it| short(it).as_deref() == Some(name)).cloned())?;
        let seen = self.type_names();
        schemas
            .extend(earlier.iter().filter(|it| short(it).is_none_or(|name| !seen.contains(&name))).cloned());
        Ok(schemas)
    }

    fn named_schemas(&mut self, earlier: &dyn Fn(&str) -> Option<Schema>) -> Result<Vec<Schema>> {
        for path in &self.maps {
            let keys: Vec<&str> = path.split('.').filter(|key| !key.is_empty()).collect();
            if self
                .shapes
                .values_mut()
                .map(|shape| shape.make_map(&keys))
                .fold(true, |none, found| none & !found)
            {
                return Err(Error::invalid(format!("the data has no object at `{path}` to make a map of")));
            }
        }
        let (names, mut spellings) = (self.type_names(), BTreeMap::new());
        let mut roots: Vec<(&str, &Shape, Option<Schema>)> = Vec::new();
        for ((spelt, shape), name) in self.shapes.iter().zip(&names) {
            if let Some(other) = spellings.insert(name, spelt) {
                let message =
                    format!("the message types {other:?} and {spelt:?} would both be named `{name}`");
                return Err(Error::invalid(message));
            }
            let name = if spelt.is_empty() { &self.name } else { name };
            roots.push((name, shape, earlier(name)));
        }
        let mut writer =
            Writer::new(self.detect, roots.iter().map(|(name, _, earlier)| (*name, earlier.as_ref())));
        let schema = |(name, shape, earlier): &(&str, &Shape, Option<Schema>)| match earlier {
            Some(earlier) => widen::widen(earlier, shape, &mut writer, self.times_were_text),
            None => Schema::parse(&writer.root(name, shape).to_string()).map_err(|report| {
                match report.diagnostics().first() {
                    Some(first) if first.code == Code::Limit => Error::new(
                        ErrorKind::Limit,
                        format!(
                            "the data nests too deeply for a schema, which may hold a chain of {} records",
                            MAX_SCHEMA_NESTING / 3
                        ),
                    ),
                    _ => Error::invalid(report.to_line()),
                }
            }),
        };
        roots.iter().map(schema).collect()
    }

    /// The types that messages have named, in the order of [`schemas`](Self::schemas).
    pub fn type_names(&self) -> Vec<String> {
        self.shapes.keys().map(|spelt| for_type(spelt)).collect()
    }

    /// The places whose types are unknown, since they held only nulls or empty arrays.
    pub fn unknown_types(&self) -> Vec<String> {
        let mut paths = Vec::new();
        self.shapes.iter().for_each(|(name, shape)| shape.find_unknown(name, &mut paths));
        paths
    }
}
