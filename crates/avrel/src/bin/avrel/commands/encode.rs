use std::path::PathBuf;

use avrel::Schema;
use avrel::client::Serializer;
use avrel::codec::framing::{SchemaId, single_object_prefix};

use crate::connect::RegistryArgs;
use crate::data::{JsonInput, LimitArgs};
use crate::failure::{Failure, Outcome};
use crate::messages::{Framing, MessageArgs, send};
use crate::sources::Include;

/// Turn JSON values on standard input into single Avro messages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  echo '{\"id\": 7}' | avrel encode --schema user.avsc --hex")]
pub struct Args {
    /// The schema to write with [default: from the registry, by --id or as the latest of --subject]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    json: JsonInput,
    #[command(flatten)]
    messages: MessageArgs,
    /// The schema's id, for --framing confluent
    #[arg(long, value_name = "N")]
    id: Option<u32>,
    /// The subject to find the schema under
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Register the schema if it is new, rather than fail
    #[arg(long, requires_all = ["subject", "schema"], conflicts_with = "id")]
    register: bool,
    #[command(flatten)]
    registry: RegistryArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

pub fn run(args: Args) -> Outcome {
    let (schema, serializer) = match (args.messages.framing, args.include.optional(&args.schema)?) {
        (Framing::Confluent, schema) => {
            serializer(&args, schema).map(|it| (it.schema().clone(), Some(it)))?
        }
        _ if args.id.is_some() || args.subject.is_some() || args.registry.is_given() => {
            return Err(Failure::Usage("--id, --subject and --registry are for --framing confluent".into()));
        }
        (_, schema) => {
            (schema.ok_or_else(|| Failure::Usage("name the schema with --schema FILE".into()))?, None)
        }
    };
    let prefix = if args.messages.framing == Framing::Single {
        &single_object_prefix(schema.fingerprint())[..]
    } else {
        &[]
    };
    let json = args.json.reader(&schema, &args.limits);
    let (mut values, mut out) = (json.stream(std::io::stdin().lock()), Vec::new());
    loop {
        let has_more = values.next_batch(|datum| {
            args.messages
                .write(serializer.as_ref().map_or(Ok([prefix, datum]), |it| it.frame(datum))?, &mut out);
            Ok(())
        });
        send(&mut out)?;
        if !has_more.map_err(|error| error.in_file("standard input"))? {
            return Ok(());
        }
    }
}

fn serializer(args: &Args, schema: Option<Schema>) -> Outcome<Serializer> {
    let client = || args.registry.client();
    Ok(match (args.id, args.subject.as_deref(), schema) {
        (Some(id), None, Some(schema)) if !args.registry.is_given() => Serializer::with_id(id, &schema),
        (Some(id), subject, None) => {
            Serializer::with_id(id, &client()?.schema(SchemaId::Id(id), subject.unwrap_or_default())?)
        }
        (None, Some(subject), None) => Serializer::latest(&client()?, subject)?,
        (None, Some(subject), Some(schema)) if args.register => {
            Serializer::register(&client()?, subject, &schema)?
        }
        (None, Some(subject), Some(schema)) => Serializer::look_up(&client()?, subject, &schema)?,
        _ => {
            let message =
                "--framing confluent needs --schema and --id, or else a registry and --subject or --id";
            return Err(Failure::Usage(message.into()));
        }
    })
}
