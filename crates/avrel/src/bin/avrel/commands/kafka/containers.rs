//! Saves a topic's messages in container files.

use std::path::{Path, PathBuf};

use avrel::client::{Deserializer, Part};
use avrel::codec::AtomicFile;
use avrel::kafka::{self, Decoding, Message};
use avrel::{Schema, Writer};

use super::consume::Args;
use crate::failure::{Outcome, note};
use crate::findings::counted;

/// One file for each schema that results have: the first under the given name, and the others with their ids in it.
pub struct Containers<'a> {
    args: &'a Args,
    decoding: Decoding,
    files: Vec<(PathBuf, Writer<AtomicFile>)>,
    /// The file for each writer's schema.
    places: Vec<usize>,
    tombstones: u64,
}

impl<'a> Containers<'a> {
    /// With a reader's schema there is one file, even if no message comes.
    pub fn new(args: &'a Args, values: Deserializer, reader: Option<&Schema>) -> Outcome<Self> {
        let decoding = Decoding::new(values, Part::Value);
        let mut files = Containers { args, decoding, files: Vec::new(), places: Vec::new(), tombstones: 0 };
        reader.iter().try_for_each(|schema| files.create(&args.output, schema))?;
        Ok(files)
    }

    fn create(&mut self, path: &Path, schema: &Schema) -> Outcome {
        let Args { container, limits, .. } = self.args;
        self.args.check_replaceable(path)?;
        let writer = Writer::create(path, &container.header(schema, None)?)?.with_limits(limits.get());
        self.files.push((path.to_owned(), container.level.into_iter().fold(writer, Writer::with_level)));
        Ok(())
    }

    pub fn add(&mut self, message: &Message) -> kafka::Result<()> {
        let Some((number, datum)) = self.decoding.open(message)? else {
            self.tombstones += 1;
            return Ok(());
        };
        let (id, reader) = self.decoding.readers()[number].clone();
        if number == self.places.len() {
            let known = self.files.iter().position(|(_, file)| file.schema() == reader.plan().reader());
            self.places.push(known.unwrap_or(self.files.len()));
            let path = if self.files.is_empty() {
                self.args.output.clone()
            } else {
                self.args.output.with_extension(format!("{id}.avro"))
            };
            if known.is_none() {
                self.create(&path, reader.plan().reader())
                    .map_err(|it| kafka::Error::Kafka(it.into_message()))?;
            }
        }
        let mut resolved = Vec::with_capacity(datum.len());
        reader.resolve(&datum, &mut resolved).map_err(|error| message.to_stored().unusable(error))?;
        Ok(self.files[self.places[number]].1.write_datum(&resolved)?)
    }

    pub fn finish(self) -> Outcome {
        let names: Vec<String> = self.files.iter().map(|(path, _)| path.display().to_string()).collect();
        self.files.into_iter().try_for_each(|(_, file)| file.commit())?;
        match names.len() {
            0 => note("There was no message to give a schema, so no file was written"),
            1 => {}
            _ => note(&format!("Wrote a file for each schema (see --reader): {}", names.join(", "))),
        }
        if self.tombstones > 0 {
            note(&format!(
                "Passed over {}, which a container file cannot hold",
                counted(self.tombstones, "tombstone")
            ));
        }
        Ok(())
    }
}
