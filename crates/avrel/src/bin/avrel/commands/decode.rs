use std::path::PathBuf;

use avrel::codec::binary::Decoder;
use avrel::codec::framing::{SchemaId, confluent_datum, split_single_object};
use avrel::codec::json::ToJson;
use avrel::codec::{ErrorKind, Result};
use avrel::schema::{Kind, Limits};
use avrel::{DatumReader, Error, Schema};

use crate::data::{JsonArgs, LimitArgs, ReaderArgs};
use crate::failure::Outcome;
use crate::messages::{Framing, MessageArgs};

/// Turn single Avro messages on standard input into JSON lines
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo 0e | avrel decode --schema user.avsc --hex")]
pub struct Args {
    /// The schema that wrote the messages
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonArgs,
    #[command(flatten)]
    messages: MessageArgs,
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
    let (writer, limits) = (args.reader.include.schema(&args.schema)?, args.limits.get());
    let datums =
        DatumReader::resolving(&writer, args.reader.get()?.as_ref().unwrap_or(&writer)).with_limits(limits);
    let (fingerprint, mut first_id) = (writer.fingerprint(), None);
    let printer = Printer { writer, json: ToJson::new(&datums, args.json.get()), limits };
    Ok(args.messages.read_all(limits.max_block_bytes, |message, is_whole, out| {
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
