use std::io::Write;
use std::path::{Path, PathBuf};

use avrel::Schema;
use avrel::client::{Client, Deserializer};
use avrel::codec::logical::parse_temporal;
use avrel::kafka::{self, Batches, Consumer, KeyFormat, Message, Offsets, Printer, Reading, Shown, Start};
use avrel::schema::{Logical, TimeUnit};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::containers::Containers;
use crate::connect::no_registry;
use crate::data::{ContainerArgs, JsonArgs, LimitArgs, ReaderArgs, Threads};
use crate::failure::{Failure, Outcome, note};
use crate::files::{self, FileFormat, Output};
use crate::findings::counted;
use crate::topics::{KafkaArgs, Rejects, stop_flag};

/// Print a topic's messages as JSON lines, or save them in a container file
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  avrel kafka consume orders --from-beginning --count 5 --with key,offset -b localhost:9092 --registry http://localhost:8081\n  avrel kafka consume orders --from-time 2024-05-01T00:00:00Z --until-end --reader order.avsc -o orders.avro"
)]
pub struct Args {
    /// The topic
    topic: String,
    /// Start at the oldest message, unless the group has got further [default: after the newest]
    #[arg(long, group = "start")]
    from_beginning: bool,
    /// Start at this offset of each partition; -N is the last N
    #[arg(long, value_name = "N", group = "start", allow_negative_numbers = true)]
    from_offset: Option<i64>,
    /// Start at this time, such as 2024-05-01T00:00:00Z
    #[arg(long, value_name = "TIME", group = "start", value_parser = time)]
    from_time: Option<i64>,
    /// Stop after this many messages
    #[arg(long, short = 'n', alias = "limit", value_name = "N")]
    count: Option<u64>,
    /// Stop at the present end of the topic; with no other start, from its beginning
    #[arg(long)]
    until_end: bool,
    /// Read only these partitions
    #[arg(long, value_name = "N", value_delimiter = ',', conflicts_with = "group")]
    partition: Vec<i32>,
    /// Join this group, and commit what has been written [default: commit nothing]
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    /// Print each value in an object with these
    #[arg(long, value_name = "PARTS", value_delimiter = ',', value_parser = PossibleValuesParser::new(SHOWN.map(|it| it.0)).map(|name| named(&SHOWN, &name)))]
    with: Vec<Shown>,
    /// What keys are; auto takes one that starts as a schema id does for Avro
    #[arg(long, value_name = "FORMAT", default_value = "auto", value_parser = PossibleValuesParser::new(KEYS.map(|it| it.0)).map(|name| named(&KEYS, &name)))]
    key_format: KeyFormat,
    /// What the values are [default: avro if there is a registry, and otherwise json]
    #[arg(long, value_name = "FORMAT", value_parser = FileFormat::among(&["avro", "json"]))]
    from: Option<FileFormat>,
    /// A .jsonl or .avro file, which appears when the run ends
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    pub output: PathBuf,
    /// Add undecodable messages to this file with their reasons and go on, rather than fail
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonArgs,
    #[command(flatten)]
    pub container: ContainerArgs,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

const SHOWN: [(&str, Shown); 5] = [
    ("key", Shown::Key),
    ("headers", Shown::Headers),
    ("partition", Shown::Partition),
    ("offset", Shown::Offset),
    ("time", Shown::Time),
];
const KEYS: [(&str, KeyFormat); 3] =
    [("auto", KeyFormat::Auto), ("text", KeyFormat::Text), ("avro", KeyFormat::Avro)];

fn named<T: Copy>(choices: &[(&str, T)], name: &str) -> T {
    choices.iter().find(|it| it.0 == name).unwrap_or(&choices[0]).1
}

fn time(text: &str) -> Result<i64, String> {
    let whole = if text.len() == 10 && text.contains('-') { &format!("{text}T00:00:00Z") } else { text };
    let parsed =
        text.parse().or_else(|_| parse_temporal(Logical::Timestamp(TimeUnit::Millis), whole.as_bytes()));
    parsed.map(|time| time.max(0)).map_err(|error| error.to_string())
}

enum Sink<'a> {
    Lines(Output),
    Containers(Box<Containers<'a>>),
}

/// What has become of the messages so far.
struct Tally<'a> {
    topic: &'a str,
    rejects: Rejects,
    next: Offsets,
    read: u64,
    rejected: u64,
}

/// The lines of a batch, and each message's failure or the end of its line.
type Printed = (Vec<u8>, Vec<kafka::Result<usize>>);

pub fn run(args: Args) -> Outcome {
    args.rejects
        .iter()
        .try_for_each(|path| files::check_apart("--rejects", path, [args.output.as_path()]))?;
    let (settings, registry, reader) = (args.kafka.settings()?, args.registry()?, args.reader.get()?);
    let deserializers = || args.deserializers(registry.as_ref()?, reader.as_ref()).into();
    let (mut sink, rejects) =
        (args.sink(deserializers(), reader.as_ref())?, Rejects::open(args.rejects.as_deref())?);
    let mut tally = Tally { topic: &args.topic, rejects, next: Offsets::new(), read: 0, rejected: 0 };
    let (consumer, stop) = (Consumer::new(&settings, &args.topic, args.reading())?, stop_flag()?);
    let batches = Batches {
        consumer: &consumer,
        threads: args.threads.get(),
        stack_bytes: args.limits.get().stack_bytes(),
        count: args.count.unwrap_or(u64::MAX),
        stop: &stop,
    };
    let is_printed = args.output == *"-";
    let ended = match &mut sink {
        Sink::Containers(files) => batches.run(
            || |_: &[Message]| (),
            |messages, ()| {
                messages.iter().map(|it| Ok(u64::from(tally.add(it, files.add(it))?.is_some()))).sum()
            },
        ),
        Sink::Lines(out) => batches.run(
            || {
                let mut printer = args.printer(deserializers());
                move |messages: &[Message]| print(&mut printer, messages)
            },
            |messages, printed| {
                let usable = tally.write(messages, printed, out)?;
                // A file is not there until the end. A commit that a rebalance refuses is made up for by the next.
                _ = (is_printed && !messages.is_empty()).then(|| consumer.commit(&tally.next, false));
                Ok(usable)
            },
        ),
    };
    // After a failure, a file stays as it was.
    if ended.is_ok() || is_printed {
        match sink {
            Sink::Lines(out) => out.commit()?,
            Sink::Containers(files) => files.finish()?,
        }
        consumer.commit(&tally.next, true)?;
    }
    if tally.rejected > 0 || (ended.is_ok() && !is_printed) {
        note(&format!("Read {}, and rejected {}", counted(tally.read, "message"), tally.rejected));
    }
    ended
}

fn print(printer: &mut Printer, messages: &[Message]) -> Printed {
    let (mut text, mut ends) = (Vec::new(), Vec::with_capacity(messages.len()));
    text.reserve(messages.iter().map(|it| 3 * it.value().map_or(0, <[u8]>::len)).sum());
    for message in messages {
        ends.push(printer.print(message, &mut text).map(|()| text.len()));
        // A registry that cannot be reached would be waited for again by each message.
        if matches!(ends.last(), Some(Err(kafka::Error::Registry(_)))) {
            break;
        }
    }
    (text, ends)
}

impl Tally<'_> {
    /// Gives none for a message that was set aside.
    fn add<T>(&mut self, message: &Message, result: kafka::Result<T>) -> Outcome<Option<T>> {
        let usable = match result {
            Err(kafka::Error::Unusable(it)) => self.rejects.keep(self.topic, &[*it]).map(|()| None)?,
            other => Some(other?),
        };
        (self.read, self.rejected) = (self.read + 1, self.rejected + u64::from(usable.is_none()));
        self.next.insert(message.partition(), message.offset() + 1);
        Ok(usable)
    }

    /// Writes the lines before any failure, and returns how many.
    fn write(&mut self, messages: &[Message], (text, ends): Printed, out: &mut Output) -> Outcome<u64> {
        let (before, mut len, mut count) = (self.next.clone(), 0, 0);
        let added = messages.iter().zip(ends).try_for_each(|(message, end)| {
            self.add(message, end).map(|end| end.into_iter().for_each(|end| (len, count) = (end, count + 1)))
        });
        // What was not written must not be committed.
        out.write_all(&text[..len]).and_then(|()| out.flush()).inspect_err(|_| self.next = before)?;
        added.map(|()| count)
    }
}

impl Args {
    fn reading(&self) -> Reading {
        let start = match (self.from_offset, self.from_time) {
            (Some(offset), _) => Start::Offset(offset),
            (_, Some(time)) => Start::Time(time),
            _ if self.from_beginning || self.until_end => Start::Beginning,
            _ => Start::End,
        };
        Reading {
            start,
            group: self.group.clone(),
            partitions: self.partition.clone(),
            stops_at_end: self.until_end,
        }
    }

    fn registry(&self) -> Outcome<Option<Client>> {
        match self.from {
            Some(FileFormat::Avro) => self.kafka.registry.client().map(Some),
            Some(_) => Ok(None),
            None => self.kafka.registry.find(),
        }
    }

    /// For keys and for values.
    fn deserializers(&self, registry: &Client, reader: Option<&Schema>) -> [Deserializer; 2] {
        let [key, value] = [(); 2].map(|()| Deserializer::new(registry).with_limits(self.limits.get()));
        [key, reader.into_iter().fold(value, Deserializer::read_as)]
    }

    fn printer(&self, deserializers: Option<[Deserializer; 2]>) -> Printer {
        let mut printer = Printer::new(deserializers);
        printer.shown = SHOWN.iter().map(|it| it.1).filter(|it| self.with.contains(it)).collect();
        (printer.key_format, printer.encoding, printer.limits) =
            (self.key_format, self.json.get(), self.limits.get());
        printer
    }

    pub fn check_replaceable(&self, path: &Path) -> Outcome {
        if self.group.is_none() || !path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0) {
            return Ok(());
        }
        Err(Failure::Usage(format!(
            "{} may hold messages that the group will not be given again; name a new file",
            path.display()
        )))
    }

    fn sink(&self, deserializers: Option<[Deserializer; 2]>, reader: Option<&Schema>) -> Outcome<Sink<'_>> {
        let format =
            FileFormat::choose(None, &self.output, FileFormat::Jsonl, "an extension, .jsonl or .avro")?;
        self.check_replaceable(&self.output)?;
        match (format, deserializers) {
            (_, None) if reader.is_some() || format == FileFormat::Avro => Err(no_registry()),
            (FileFormat::Jsonl, _) => {
                self.container.check_unused()?;
                Ok(Sink::Lines(Output::create(&self.output)?))
            }
            (FileFormat::Avro, Some([_, values])) if self.with.is_empty() => {
                Ok(Sink::Containers(Containers::new(self, values, reader)?.into()))
            }
            _ => Err(Failure::Usage("the output is .jsonl, or .avro with no --with".into())),
        }
    }
}
