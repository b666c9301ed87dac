use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use avrel::client::{Client, Part, Serializer, Strategy};
use avrel::compiler::Config;
use avrel::kafka::{self, Keys, Lines, Producer, partition_fields};
use avrel::publishing::Naming;
use avrel::schema::Name;
use avrel::{Compiler, Schema};

use crate::data::{JsonInput, LimitArgs};
use crate::failure::{Failure, Outcome, note};
use crate::files;
use crate::findings::counted;
use crate::sources::Include;
use crate::topics::{KafkaArgs, stop_flag};

/// Send JSON values to a topic as Avro
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel kafka produce orders orders.jsonl --schema order.avsc -b localhost:9092 --registry http://localhost:8081\n  echo '{\"key\": \"7\", \"value\": null}' | avrel kafka produce orders --envelope"
)]
pub struct Args {
    /// The topic
    topic: String,
    /// A file of JSON values, or - for standard input
    #[arg(value_name = "FILE", default_value = "-")]
    input: PathBuf,
    /// The schema of the values [default: the topic's in avrel.toml, or the latest of its subject]
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// The schema of the keys [default: the topic's in avrel.toml, or one of the `partition-field` fields, or text]
    #[arg(long, value_name = "FILE")]
    key_schema: Option<PathBuf>,
    /// Use the text of this field, such as customer.id, as the key
    #[arg(long, value_name = "PATH", conflicts_with = "key_schema")]
    key_field: Option<String>,
    /// Each value is {"key", "value", "headers", "time"}, and a null value is a tombstone
    #[arg(long)]
    envelope: bool,
    /// A header for every message; may be repeated
    #[arg(short = 'H', long, value_name = "NAME=TEXT")]
    header: Vec<String>,
    /// How subjects are named: topic, record or topic-record [default: as in avrel.toml, or topic]
    #[arg(long)]
    strategy: Option<Strategy>,
    /// Register a schema that is new, rather than fail
    #[arg(long)]
    register: bool,
    /// Put the schema's guid in a header, rather than its id before the datum
    #[arg(long)]
    id_in_header: bool,
    #[command(flatten)]
    include: Include,
    #[command(flatten)]
    json: JsonInput,
    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    limits: LimitArgs,
}

struct Subjects<'a> {
    args: &'a Args,
    client: Client,
    strategy: Strategy,
}

pub fn run(args: Args) -> Outcome {
    let header =
        |pair: &String| pair.split_once('=').map(|(name, text)| (name.to_owned(), Some(text.into())));
    let headers = args
        .header
        .iter()
        .map(header)
        .collect::<Option<_>>()
        .ok_or_else(|| Failure::Usage("--header takes NAME=TEXT".into()))?;
    let (settings, input, config) =
        (args.kafka.settings()?, files::open(&args.input)?, Config::find(Path::new("."))?);
    let client = args.kafka.registry.client()?;
    let naming = config.as_ref().map(Naming::of).transpose()?.unwrap_or_default();
    let subjects = Subjects {
        args: &args,
        client,
        strategy: args.strategy.or(naming.strategy).unwrap_or(Strategy::Topic),
    };
    let [own_key, own_value] = in_project(config.as_ref(), &naming, &args.topic)?;
    let producer = Arc::new(Producer::new(&settings, &args.topic)?);

    let serializer = subjects.serializer(Part::Value, args.include.optional(&args.schema)?.or(own_value))?;
    let keys = subjects.keys(serializer.schema(), args.include.optional(&args.key_schema)?.or(own_key))?;
    let json = args.json.reader(serializer.schema(), &args.limits);
    let lines = Lines { serializer, json, keys, has_envelope: args.envelope, headers };
    let sent = send_until_stopped(lines, input, producer.clone())?;
    note(&format!("Sent {} to {}", counted(producer.flush(), "message"), args.topic));
    match sent.and_then(|()| producer.finish()) {
        Err(kafka::Error::Data(error)) => Err(error.in_file(files::name(&args.input)).into()),
        other => Ok(other.map(drop)?),
    }
}

/// A signal ends the input, so that what is queued is still delivered and counted.
fn send_until_stopped(
    lines: Lines,
    input: files::Input,
    producer: Arc<Producer>,
) -> Outcome<kafka::Result<()>> {
    let (stop, (done, result)) = (stop_flag()?, mpsc::channel());
    let (input, stack) = (Stoppable(input, stop.clone()), lines.json.limits().stack_bytes());
    // A read of a quiet pipe cannot be ended, so it is left to a thread of its own.
    std::thread::Builder::new().stack_size(stack).spawn(move || done.send(lines.send(input, &producer)))?;
    loop {
        let is_stopped = stop.load(Ordering::Relaxed);
        match result.recv_timeout(Duration::from_millis(200)) {
            Err(RecvTimeoutError::Timeout) if !is_stopped => {}
            sent => return Ok(sent.unwrap_or_else(|_| Err(avrel::Error::from(stopped()).into()))),
        }
    }
}

struct Stoppable(files::Input, Arc<AtomicBool>);

impl Read for Stoppable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.load(Ordering::Relaxed) { Err(stopped()) } else { self.0.read(buffer) }
    }
}

fn stopped() -> io::Error {
    io::Error::other("the run was stopped before the end of the input")
}

/// The types of the topic's key and only value, if the project has them.
fn in_project(config: Option<&Config>, naming: &Naming, topic: &str) -> Outcome<[Option<Schema>; 2]> {
    let Some(config) = config.filter(|it| it.topics.contains_key(topic) || it.conventions.topics) else {
        return Ok([None, None]);
    };
    let project = Compiler::new().config(config).compile()?;
    let Some(topic) = naming.topics(&project).remove(topic) else { return Ok([None, None]) };
    let names = [topic.key.as_ref(), topic.value.first().filter(|_| topic.value.len() == 1)];
    Ok(names.map(|name| Naming::type_named(&project, name?)))
}

impl Subjects<'_> {
    fn subject(&self, part: Part, full_name: &str) -> String {
        self.strategy.subject(&self.args.topic, part, full_name)
    }

    fn serializer(&self, part: Part, schema: Option<Schema>) -> Outcome<Serializer> {
        let serializer = match schema {
            None if self.strategy == Strategy::Topic => {
                Serializer::latest(&self.client, &self.subject(part, ""))?
            }
            None => {
                return Err(Failure::Usage(
                    "this strategy names subjects after types, so give --schema".into(),
                ));
            }
            Some(schema) => {
                let subject = self.subject(part, schema.root().label());
                match Serializer::find(&self.client, &subject, &schema)? {
                    Some(serializer) => serializer,
                    None if self.args.register => Serializer::register(&self.client, &subject, &schema)?,
                    None => {
                        return Err(Failure::Message(format!(
                            "this schema is not registered under the subject {subject}; publish it, or give --register"
                        )));
                    }
                }
            }
        };
        self.placed(serializer)
    }

    fn placed(&self, serializer: Serializer) -> Outcome<Serializer> {
        Ok(if self.args.id_in_header { serializer.in_header()? } else { serializer })
    }

    fn keys(&self, value: &Schema, given: Option<Schema>) -> Outcome<Keys> {
        let marked = partition_fields(value);
        let serializer = match (&self.args.key_field, given) {
            (Some(path), _) => return Ok(Keys::of_field(value, path)?),
            (None, Some(schema)) => self.serializer(Part::Key, Some(schema))?,
            (None, None) if marked.is_empty() => {
                // As text, a key would go to another partition than the same key as Avro.
                let is_known = self.args.envelope
                    && self.strategy == Strategy::Topic
                    && !self.client.versions(&self.subject(Part::Key, ""), false)?.is_empty();
                if !is_known {
                    return Ok(Keys::default());
                }
                self.serializer(Part::Key, None)?
            }
            (None, None) => {
                // The id is hashed with the key, so one that others use already comes before a new one.
                let name = Name::new("Key", Name::new(value.root().label(), "").namespace());
                let subject = self.subject(Part::Key, name.full());
                match self.client.versions(&subject, false)?.is_empty() {
                    true => self.serializer(Part::Key, Some(Keys::schema(&name, &marked)?))?,
                    false => self.placed(Serializer::latest(&self.client, &subject)?)?,
                }
            }
        };
        Ok(Keys::avro(serializer, value, self.args.json.encoding.get()))
    }
}
