//! Turns the keys of deleted messages into the keys of root tables.

use std::sync::Arc;

use arrow_array::RecordBatch;
use avrel_codec::Result;
use avrel_codec::binary::{Decoder, Encoder};
use avrel_codec::json::tokens::Scanner;
use avrel_codec::json::{Encoding, FromJson};
use avrel_schema::{Limits, Schema};

use super::decrypt::{Ciphertext, Decryptor};
use crate::cells::Cells;
use crate::layout::Root;
use crate::leaf::Leaf;
use crate::{Column, Layout, Mode, Scalar, failed};

/// The keys that one root table is to lose.
pub(super) struct Deletions {
    pub table: usize,
    pub draft: usize,
    parts: Vec<Part>,
    /// For each key, how many rows of the table came before it.
    pub positions: Vec<usize>,
}

struct Part {
    column: Column,
    json: FromJson,
    leaf: Leaf,
    cells: Cells,
    decryptor: Option<Arc<dyn Decryptor>>,
}

impl Part {
    /// A topic's key may be encrypted as its field is, or be plain.
    fn decrypt(&mut self, row: usize) {
        let Some(decryptor) = &self.decryptor else { return };
        let (cell, is_text) = (self.cells.get(row), self.column.scalar == Scalar::Text);
        let text = str::from_utf8(cell).ok().filter(|_| is_text);
        let plain = decryptor.decrypt(text.map_or(Ciphertext::Bytes(cell), Ciphertext::Text));
        if let Some(plain) = plain.filter(|plain| !is_text || str::from_utf8(plain).is_ok()) {
            self.cells.truncate(row);
            self.cells.put_bytes(row, &plain);
        }
    }
}

impl Deletions {
    /// One for each root whose rows have keys of their own.
    pub(super) fn of(layout: &Layout, decryptors: &[Option<Arc<dyn Decryptor>>]) -> Vec<Deletions> {
        let of_root = |root: &Root| {
            let table = layout.drafts[root.draft].table.filter(|_| layout.mode() == Mode::Merge)?;
            let part = |(_, column): (usize, &Column)| {
                let ty = column.source.split('.').try_fold(root.schema.clone(), field_type)?;
                let (json, cells) =
                    (FromJson::new(&ty, Encoding::Plain), Cells::new(&column.scalar.data_type()));
                let draft = &layout.drafts[root.draft];
                let own = &draft.columns[*draft.by_source.get(&column.source)?];
                let decryptor = own.decryptor.and_then(|at| decryptors[at].clone());
                Some(Part { column: column.clone(), json, leaf: Leaf::new(&ty).0, cells, decryptor })
            };
            let parts = layout.tables()[table].key().map(part).collect::<Option<_>>()?;
            Some(Deletions { table, draft: root.draft, parts, positions: Vec::new() })
        };
        layout.roots.iter().filter_map(of_root).collect()
    }

    /// Takes a key whose members are named as the key's fields, and says whether it is such a one.
    pub(super) fn add(
        &mut self,
        members: &[(String, Scanner)],
        position: usize,
        limits: &Limits,
    ) -> Result<bool> {
        let value_of = |part: &Part| {
            let (path, own) = (&part.column.source, part.column.source.rsplit('.').next());
            members.iter().find(|(name, _)| name == path || Some(name.as_str()) == own)
        };
        let values: Option<Vec<_>> = self.parts.iter().map(value_of).collect();
        let Some(values) = values.filter(|it| it.len() == members.len()) else { return Ok(false) };
        let row = self.positions.len();
        let read = self.parts.iter_mut().zip(values).try_for_each(|(part, (name, value))| {
            let mut datum = Encoder::new(Vec::new(), limits);
            // A key that was sent as text has a number in quotes.
            let unquoted = value.clone().text().unwrap_or_default();
            let written = part.json.read(&mut value.clone(), &mut datum).map(drop).or_else(|error| {
                part.json.encode(&unquoted).map(|bytes| datum.fixed(&bytes)).map_err(|_| error)
            });
            written
                .and_then(|()| {
                    part.leaf.read(&mut Decoder::new(datum.as_bytes(), limits), &mut part.cells, row)
                })
                .map_err(|error| error.in_field(name).in_field("key"))
        });
        read.inspect_err(|_| self.parts.iter_mut().for_each(|part| part.cells.truncate(row)))?;
        self.parts.iter_mut().for_each(|part| part.decrypt(row));
        self.positions.push(position);
        Ok(true)
    }

    /// A batch with only the key's columns.
    pub(super) fn take_keys(&mut self) -> Result<RecordBatch> {
        let fields = self.parts.iter().map(|it| it.column.scalar.field(&it.column.name, false));
        let schema = Arc::new(arrow_schema::Schema::new(fields.collect::<Vec<_>>()));
        let finish = |it: Part| it.cells.finish(&it.column.scalar.data_type(), self.positions.len());
        RecordBatch::try_new(schema, self.parts.drain(..).map(finish).collect::<Result<_>>()?).map_err(failed)
    }
}

/// Without null, which a key cannot be.
fn field_type(record: Schema, name: &str) -> Option<Schema> {
    let ty = record.root().as_record()?.field(name)?.ty;
    Some(record.at(record.graph().nullable(ty).map_or(ty, |(_, inner)| inner)))
}

/// The members of a JSON object; none if it is anything else.
pub(super) fn members<'k>(key: &'k [u8], limits: &Limits) -> Option<Vec<(String, Scanner<'k>)>> {
    let (mut input, mut found) = (Scanner::whole(key, limits.max_depth).ok()?, Vec::new());
    input.eat(b'{').then_some(())?;
    while input.has_next(b'}', found.len()).ok()? {
        found.push((String::from_utf8_lossy(&input.key().ok()?).into_owned(), input.clone()));
        input.skip(limits.max_depth).ok()?;
    }
    Some(found)
}
