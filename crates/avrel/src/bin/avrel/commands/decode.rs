use std::collections::hash_map::{Entry, HashMap};
use std::path::PathBuf;

use avrel::client::Client;
use avrel::codec::binary::Decoder;
use avrel::codec::framing::{SchemaId, confluent_datum, split_single_object};
use avrel::codec::json::ToJson;
use avrel::codec::{ErrorKind, Result};
use avrel::schema::{Kind, Limits};
use avrel::{DatumReader, Error, Schema};

use crate::connect::RegistryArgs;
use crate::data::{JsonArgs, LimitArgs, ReaderArgs};
use crate::failure::{Failure, Outcome};
use crate::messages::{Framing, MessageArgs};

/// Turn single Avro messages on standard input into JSON lines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo 0e | avrel decode --schema user.avsc --hex")]
pub struct Args {
    /// The schema that wrote the messages [default: for --framing confluent, each one's in the registry]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["registry", "subject"])]
    schema: Option<PathBuf>,
    /// The subject of the messages, if their ids are of another context than the default
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonArgs,
    #[command(flatten)]
    messages: MessageArgs,
    #[command(flatten)]
    registry: RegistryArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

/// Prints the datums of one writer's schema.
struct Printer {
    writer: Schema,
    json: ToJson,
    limits: Limits,
}

pub fn run(args: Args) -> Outcome {
    let (reader, limits) = (args.reader.get()?, args.limits.get());
    let printer = |writer: Schema| {
        let datums = DatumReader::resolving(&writer, reader.as_ref().unwrap_or(&writer)).with_limits(limits);
        Printer { writer, json: ToJson::new(&datums, args.json.get()), limits }
    };
    match (args.reader.include.optional(&args.schema)?, args.messages.framing) {
        (Some(writer), _) => with_schema(&args, &printer(writer)),
        (None, Framing::Confluent) => with_registry(&args, &args.registry.client()?, printer),
        _ => Err(Failure::Usage(
            "name the schema with --schema FILE; a registry is for --framing confluent".into(),
        )),
    }
}

fn with_registry(args: &Args, client: &Client, printer: impl Fn(Schema) -> Printer) -> Outcome {
    let mut printers = HashMap::new();
    Ok(args.messages.read_all(args.limits.get().max_block_bytes, |message, is_whole, out| {
        let (id, payload) = SchemaId::split(None, message)?;
        let printer = match printers.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let writer = client.schema(id, args.subject.as_deref().unwrap_or_default());
                slot.insert(printer(writer.map_err(|error| Error::new(ErrorKind::Incompatible, error))?))
            }
        };
        Ok(message.len() - payload.len() + printer.payload(payload, is_whole, out)?)
    })?)
}

fn with_schema(args: &Args, printer: &Printer) -> Outcome {
    let (fingerprint, mut first_id) = (printer.writer.fingerprint(), None);
    Ok(args.messages.read_all(printer.limits.max_block_bytes, |message, is_whole, out| {
        let payload = match args.messages.framing {
            Framing::Raw => message,
            Framing::Single => match split_single_object(message)? {
                (found, datum) if found == fingerprint => datum,
                (found, _) => return Err(other_schema(format!("the fingerprint {}", found.cast_signed()))),
            },
            Framing::Confluent => {
                let (id, payload) = SchemaId::split(None, message)?;
                if *first_id.get_or_insert(id) != id {
                    return Err(other_schema(format!("the id {id}")));
                }
                return Ok(message.len() - payload.len() + printer.payload(payload, is_whole, out)?);
            }
        };
        Ok(message.len() - payload.len() + printer.datum(payload, out)?)
    })?)
}

impl Printer {
    /// Returns how many bytes the datum took.
    fn datum(&self, bytes: &[u8], out: &mut Vec<u8>) -> Result<usize> {
        let mut input = Decoder::new(bytes, &self.limits);
        self.json.write(&mut input, out).map_err(|error| error.at_offset(input.position() as u64))?;
        out.push(b'\n');
        Ok(input.position())
    }

    /// A Confluent payload of `bytes` has no length, and so runs to the end of the input.
    fn payload(&self, bytes: &[u8], is_whole: bool, out: &mut Vec<u8>) -> Result<usize> {
        match self.writer.kind() {
            Kind::Bytes if is_whole => {
                self.datum(&confluent_datum(&self.writer, bytes), out).map(|_| bytes.len())
            }
            Kind::Bytes => Err(Error::new(ErrorKind::Truncated, "the message has not ended")),
            _ => self.datum(bytes, out),
        }
    }
}

fn other_schema(named: String) -> Error {
    Error::new(
        ErrorKind::Incompatible,
        format!("the message was written with another schema, which has {named}"),
    )
}
