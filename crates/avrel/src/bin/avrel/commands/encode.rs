use std::path::PathBuf;

use avrel::codec::framing::{SchemaId, confluent_payload, single_object_prefix};

use crate::data::{JsonInput, LimitArgs};
use crate::failure::{Failure, Outcome};
use crate::messages::{Framing, MessageArgs, send};
use crate::sources::Include;

/// Turn JSON values on standard input into single Avro messages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"id\": 7}' | avrel encode --schema user.avsc --hex")]
pub struct Args {
    /// The schema to write with
    #[arg(long, value_name = "FILE")]
    schema: PathBuf,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    json: JsonInput,
    #[command(flatten)]
    messages: MessageArgs,
    /// The schema's id, for --framing confluent
    #[arg(long, value_name = "N")]
    id: Option<u32>,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let schema = args.include.schema(&args.schema)?;
    let mut prefix = Vec::new();
    match (args.messages.framing, args.id) {
        (Framing::Raw, None) => {}
        (Framing::Single, None) => prefix.extend(single_object_prefix(schema.fingerprint())),
        (Framing::Confluent, Some(id)) => SchemaId::Id(id).write(&mut prefix),
        _ => return Err(Failure::Usage("--framing confluent and --id go together".into())),
    }
    let json = args.json.reader(&schema, &args.limits);
    let (mut values, mut out) = (json.stream(std::io::stdin().lock()), Vec::new());
    loop {
        let has_more = values.next_batch(|datum| {
            let payload = if args.messages.framing == Framing::Confluent {
                confluent_payload(&schema, datum)?
            } else {
                datum
            };
            args.messages.write([&prefix, payload], &mut out);
            Ok(())
        });
        send(&mut out)?;
        if !has_more.map_err(|error| error.in_file("standard input"))? {
            return Ok(());
        }
    }
}
