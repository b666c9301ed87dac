use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::Duration;

use avrel::client::{Deserializer, Part};
use avrel::codec::AtomicFile;
use avrel::codec::logical::parse_temporal;
use avrel::kafka::{
    self, Consumer, Decoding, Event, KeyFormat, Message, Offsets, Printer, Reading, Shown, Start,
};
use avrel::schema::{Limits, Logical, TimeUnit};
use avrel::{Schema, Writer};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::data::{ContainerArgs, JsonArgs, LimitArgs, ReaderArgs};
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
    /// A .jsonl or .avro file, which appears when the run ends
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Add undecodable messages to this file with their reasons and go on, rather than fail
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,
    #[command(flatten)]
    reader: ReaderArgs,
    #[command(flatten)]
    json: JsonArgs,
    #[command(flatten)]
    container: ContainerArgs,
    #[command(flatten)]
    kafka: KafkaArgs,
    #[command(flatten)]
    limits: LimitArgs,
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

enum Sink {
    Lines(Box<Printer>, Vec<u8>, Output),
    Containers(Containers),
}

pub fn run(args: Args) -> Outcome {
    let start = match (args.from_offset, args.from_time) {
        (Some(offset), _) => Start::Offset(offset),
        (_, Some(time)) => Start::Time(time),
        _ if args.from_beginning || args.until_end => Start::Beginning,
        _ => Start::End,
    };
    args.rejects
        .iter()
        .try_for_each(|path| files::check_apart("--rejects", path, [args.output.as_path()]))?;
    let (settings, mut sink, mut rejects) =
        (args.kafka.settings()?, args.sink()?, Rejects::open(args.rejects.as_deref())?);
    let reading = Reading {
        start,
        group: args.group.clone(),
        partitions: args.partition.clone(),
        stops_at_end: args.until_end,
    };
    let (consumer, stop) = (Consumer::new(&settings, &args.topic, reading)?, stop_flag()?);
    let (mut next, mut count, mut rejected, mut ended) = (Offsets::new(), 0_u64, 0_u64, Ok(()));
    while ended.is_ok() && args.count.is_none_or(|most| count < most) && !stop.load(Ordering::Relaxed) {
        let unwritten = if let Sink::Lines(_, text, _) = &sink { text.len() } else { 0 };
        let is_idle = match consumer.poll(Duration::from_millis(if unwritten > 0 { 0 } else { 100 })) {
            Ok(Event::Message(message)) => {
                ended = match sink.add(&message, &args) {
                    Err(kafka::Error::Unusable(unusable)) => {
                        rejects.keep(&args.topic, &[*unusable]).map(|()| rejected += 1)
                    }
                    added => added.map(|()| count += 1).map_err(Failure::from),
                };
                next.extend(ended.is_ok().then(|| (message.partition(), message.offset() + 1)));
                false
            }
            Ok(Event::End) => break,
            polled => {
                ended = polled.map(drop).map_err(Failure::from);
                true
            }
        };
        if unwritten > if is_idle { 0 } else { 256 << 10 } {
            sink.flush()?;
            // A file is not there until the end. A commit that a rebalance refuses is made up for by the next.
            _ = (args.output == *"-").then(|| consumer.commit(&next, false));
        }
    }
    // After a failure, a file stays as it was.
    if ended.is_ok() || args.output == *"-" {
        sink.finish()?;
        consumer.commit(&next, true)?;
    }
    if rejected > 0 || (ended.is_ok() && args.output != *"-") {
        note(&format!("Read {}, and rejected {rejected}", counted(count + rejected, "message")));
    }
    ended
}

impl Args {
    fn sink(&self) -> Outcome<Sink> {
        let (registry, reader, limits) = (self.kafka.registry()?, self.reader.get()?, self.limits.get());
        let deserializers = registry.map(|client| {
            let [key, value] = [(); 2].map(|()| Deserializer::new(&client).with_limits(limits));
            [key, reader.iter().fold(value, Deserializer::read_as)]
        });
        match (
            FileFormat::choose(None, &self.output, FileFormat::Jsonl, "an extension, .jsonl or .avro")?,
            deserializers,
        ) {
            (format, None) if reader.is_some() || format == FileFormat::Avro => {
                Err(Failure::Usage("name the registry with --registry".into()))
            }
            (FileFormat::Jsonl, deserializers) => {
                let mut printer = Printer::new(deserializers);
                printer.shown = SHOWN.iter().map(|it| it.1).filter(|it| self.with.contains(it)).collect();
                (printer.key_format, printer.encoding, printer.limits) =
                    (self.key_format, self.json.get(), limits);
                Ok(Sink::Lines(printer.into(), Vec::new(), Output::create(&self.output)?))
            }
            (FileFormat::Avro, Some([_, value])) if self.with.is_empty() => {
                let mut files = Containers {
                    decoding: Decoding::new(value, Part::Value),
                    files: vec![],
                    places: vec![],
                    tombstones: 0,
                    limits,
                };
                reader.iter().try_for_each(|schema| files.create(&self.output, schema, &self.container))?;
                Ok(Sink::Containers(files))
            }
            _ => Err(Failure::Usage("the output is .jsonl, or .avro with no --with".into())),
        }
    }
}

impl Sink {
    fn add(&mut self, message: &Message, args: &Args) -> kafka::Result<()> {
        match self {
            Sink::Lines(printer, text, _) => printer.print(message, text),
            Sink::Containers(files) => files.add(message, args),
        }
    }

    fn flush(&mut self) -> Outcome {
        if let Sink::Lines(_, text, out) = self {
            out.write_all(text).and_then(|()| out.flush())?;
            text.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> Outcome {
        self.flush()?;
        match self {
            Sink::Lines(.., out) => out.commit(),
            Sink::Containers(files) => files.finish(),
        }
    }
}

/// One file for each schema that results have: the first under the given name, and the others with their ids in it.
struct Containers {
    decoding: Decoding,
    files: Vec<(PathBuf, Writer<AtomicFile>)>,
    /// The file for each writer's schema.
    places: Vec<usize>,
    tombstones: u64,
    limits: Limits,
}

impl Containers {
    fn create(&mut self, path: &Path, schema: &Schema, container: &ContainerArgs) -> Outcome {
        let writer = Writer::create(path, &container.header(schema, None)?)?.with_limits(self.limits);
        self.files.push((path.to_owned(), container.level.into_iter().fold(writer, Writer::with_level)));
        Ok(())
    }

    fn add(&mut self, message: &Message, args: &Args) -> kafka::Result<()> {
        let Some((number, datum)) = self.decoding.open(message)? else {
            self.tombstones += 1;
            return Ok(());
        };
        let (id, reader) = self.decoding.readers()[number].clone();
        if number == self.places.len() {
            let known = self.files.iter().position(|(_, file)| file.schema() == reader.plan().reader());
            self.places.push(known.unwrap_or(self.files.len()));
            let path = if self.files.is_empty() {
                args.output.clone()
            } else {
                args.output.with_extension(format!("{id}.avro"))
            };
            if known.is_none() {
                self.create(&path, reader.plan().reader(), &args.container)
                    .map_err(|it| kafka::Error::Kafka(it.into_message()))?;
            }
        }
        let mut resolved = Vec::with_capacity(datum.len());
        reader.resolve(&datum, &mut resolved).map_err(|error| message.to_stored().unusable(error))?;
        Ok(self.files[self.places[number]].1.write_datum(&resolved)?)
    }

    fn finish(self) -> Outcome {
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
