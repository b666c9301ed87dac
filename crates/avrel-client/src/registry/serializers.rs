//! Messages in Confluent's framing, which Confluent's own serializers read and write.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

use avrel_codec::framing::{SchemaId, confluent_datum, confluent_payload};
use avrel_codec::logical::Uuid;
use avrel_codec::value::Value;
use avrel_codec::{DatumReader, DatumWriter, Decode, Encode};
use avrel_schema::{Limits, Schema};
use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::api::SchemaBody;
use super::{Client, Error, Part, Result, split_context};

/// The Kafka header that may carry the schema's id for this part of a message.
pub fn header_name(part: Part) -> &'static str {
    match part {
        Part::Key => "__key_schema_id",
        Part::Value => "__value_schema_id",
    }
}

/// The marker and the id. In a prefix, the branch of a subject's union may follow them.
const ID_BYTES: usize = 5;

/// Writes the messages of one subject and schema. It talks to the registry only when it is made.
#[derive(Clone, Debug)]
pub struct Serializer {
    writer: DatumWriter,
    guid: Option<Uuid>,
    prefix: Vec<u8>,
    header: Option<Vec<u8>>,
}

impl Serializer {
    /// For a schema that is registered already. This is the choice for producers, since it changes nothing.
    pub fn look_up(client: &Client, subject: &str, schema: &Schema) -> Result<Serializer> {
        let absent = || Error::Invalid(format!("this schema is not registered under the subject {subject}"));
        Self::find(client, subject, schema)?.ok_or_else(absent)
    }

    /// Like [`look_up`](Self::look_up), with none if it is not there. It is also found in a version with references, or in a union.
    pub fn find(client: &Client, subject: &str, schema: &Schema) -> Result<Option<Serializer>> {
        if let Some(found) = client.look_up(subject, &SchemaBody::avro(schema, Vec::new()))? {
            return Self::of(&in_context(found, subject)?, schema).map(Some);
        }
        for number in client.versions(subject, false)?.into_iter().rev() {
            let version = in_context(client.version(subject, number)?, subject)?;
            let stored = client.resolve(&version, subject)?;
            let branches =
                stored.root().children().filter(|_| matches!(stored.kind(), avrel_schema::Kind::Union(_)));
            let branch =
                branches.map(|id| stored.at(id)).position(|it| it == *schema && it.root().named().is_some());
            if stored == *schema || branch.is_some() {
                let mut serializer = Self::of(&version, schema)?;
                serializer.prefix.extend(avrel_codec::typed::to_datum(|out| {
                    branch.into_iter().for_each(|at| out.index(at));
                    Ok(())
                })?);
                return Ok(Some(serializer));
            }
        }
        Ok(None)
    }

    /// Registers the schema if it is new.
    pub fn register(client: &Client, subject: &str, schema: &Schema) -> Result<Serializer> {
        Self::of(&client.register(subject, &SchemaBody::avro(schema, Vec::new()))?, schema)
    }

    /// For the newest version of the subject.
    pub fn latest(client: &Client, subject: &str) -> Result<Serializer> {
        let latest = in_context(client.latest(subject)?, subject)?;
        Self::of(&latest, &client.resolve(&latest, subject)?)
    }

    /// For a schema whose id is known.
    pub fn with_id(id: u32, schema: &Schema) -> Serializer {
        let mut prefix = Vec::new();
        SchemaId::Id(id).write(&mut prefix);
        Serializer { writer: DatumWriter::new(schema), guid: None, prefix, header: None }
    }

    /// Leaves the prefix out of messages. Send [`header`](Self::header) with each of them instead.
    pub fn in_header(self) -> Result<Serializer> {
        let guid = self
            .guid
            .ok_or_else(|| Error::Invalid("this registry gives no guids, which a header needs".into()))?;
        let mut header = Vec::new();
        SchemaId::Guid(guid.0).write(&mut header);
        Ok(Serializer {
            prefix: self.prefix[if self.header.is_some() { 0 } else { ID_BYTES }..].into(),
            header: Some(header),
            ..self
        })
    }

    /// The value for the Kafka header of [`header_name`], if the id goes there.
    pub fn header(&self) -> Option<&[u8]> {
        self.header.as_deref()
    }

    /// The schema of the messages.
    pub fn schema(&self) -> &Schema {
        self.writer.schema()
    }

    /// The message for a generic value.
    pub fn write(&self, value: &Value) -> Result<Vec<u8>> {
        self.message(|out| self.writer.write(value, out))
    }

    /// The message for a serde type.
    pub fn serialize<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>> {
        self.message(|out| self.writer.serialize(value, out))
    }

    /// The message for a generated type.
    pub fn encode<T: Encode>(&self, value: &T) -> Result<Vec<u8>> {
        self.message(|out| self.writer.encode(value, out))
    }

    /// The two parts of the message for a datum that is encoded already.
    pub fn frame<'a>(&'a self, datum: &'a [u8]) -> avrel_codec::Result<[&'a [u8]; 2]> {
        Ok([&self.prefix, confluent_payload(self.schema(), datum)?])
    }

    fn message(&self, write: impl FnOnce(&mut Vec<u8>) -> avrel_codec::Result<()>) -> Result<Vec<u8>> {
        let (mut message, start) = (Vec::with_capacity(256), self.prefix.len());
        message.extend_from_slice(&self.prefix);
        write(&mut message)?;
        let payload_len = confluent_payload(self.schema(), &message[start..])?.len();
        message.drain(start..message.len() - payload_len);
        Ok(message)
    }

    fn of(registered: &SchemaBody, schema: &Schema) -> Result<Serializer> {
        let id = registered.id.ok_or_else(|| Error::Invalid("the registry's answer has no id".into()))?;
        let guid = registered.guid.as_deref().and_then(|guid| guid.parse().ok());
        Ok(Serializer { guid, ..Self::with_id(id.cast_unsigned(), schema) })
    }
}

/// A registry falls back to other contexts, where the same id means another schema than consumers will look up.
fn in_context(found: SchemaBody, subject: &str) -> Result<SchemaBody> {
    match found.subject.as_deref().filter(|other| split_context(other).0 != split_context(subject).0) {
        Some(other) => Err(Error::Invalid(format!(
            "the subject {subject} is only in another context; name it as {other}"
        ))),
        None => Ok(found),
    }
}

/// Reads messages of any schema in a registry. Each schema is fetched and planned once; threads may share it.
///
/// `header` is the value of the last Kafka header of [`header_name`], if the message has one.
#[derive(Debug)]
pub struct Deserializer {
    client: Client,
    subject: String,
    reader: Option<Schema>,
    limits: Limits,
    known: RwLock<HashMap<SchemaId, DatumReader>>,
}

impl Deserializer {
    /// Gives values of the schema that wrote them.
    pub fn new(client: &Client) -> Deserializer {
        Deserializer {
            client: client.clone(),
            subject: String::new(),
            reader: None,
            limits: Limits::DEFAULT,
            known: RwLock::default(),
        }
    }

    /// Gives values of this schema.
    pub fn read_as(self, reader: &Schema) -> Deserializer {
        Deserializer { reader: Some(reader.clone()), known: RwLock::default(), ..self }
    }

    /// Names the subject of the messages, which tells the registry the context of their ids.
    pub fn for_subject(self, subject: &str) -> Deserializer {
        Deserializer { subject: subject.to_owned(), known: RwLock::default(), ..self }
    }

    /// Replaces the default limits.
    pub fn with_limits(self, limits: Limits) -> Deserializer {
        Deserializer { limits, known: RwLock::default(), ..self }
    }

    /// The reader for the datums of one schema.
    pub fn reader(&self, id: SchemaId) -> Result<DatumReader> {
        if let Some(reader) = self.known.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return Ok(reader.clone());
        }
        let writer = self.client.schema(id, &self.subject)?;
        let reader =
            DatumReader::resolving(&writer, self.reader.as_ref().unwrap_or(&writer)).with_limits(self.limits);
        self.known.write().unwrap_or_else(PoisonError::into_inner).insert(id, reader.clone());
        Ok(reader)
    }

    /// The datum of a message and its reader, for results that borrow from the message.
    pub fn open<'m>(&self, header: Option<&[u8]>, message: &'m [u8]) -> Result<(DatumReader, Cow<'m, [u8]>)> {
        let (id, payload) = SchemaId::split(header, message)?;
        let reader = self.reader(id)?;
        let datum = confluent_datum(reader.plan().writer(), payload);
        Ok((reader, datum))
    }

    /// A message as a generic value.
    pub fn value(&self, header: Option<&[u8]>, message: &[u8]) -> Result<Value> {
        let (reader, datum) = self.open(header, message)?;
        Ok(reader.value(&datum)?)
    }

    /// A message as a serde type.
    pub fn deserialize<T: DeserializeOwned>(&self, header: Option<&[u8]>, message: &[u8]) -> Result<T> {
        let (reader, datum) = self.open(header, message)?;
        Ok(reader.deserialize(&datum)?)
    }

    /// A message as a generated type, whose schema must have been given to [`read_as`](Self::read_as).
    pub fn decode<T: for<'a> Decode<'a>>(&self, header: Option<&[u8]>, message: &[u8]) -> Result<T> {
        let (reader, datum) = self.open(header, message)?;
        Ok(reader.decode(&datum, &mut Vec::new())?)
    }
}
