//! What the commands on topics share.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use avrel::Schema;
use avrel::kafka::{Consumer, Reading, Settings, Start, Unusable};
use avrel::loading::Loader;
use avrel::schema::Limits;
use avrel::tables::Inference;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::connect::RegistryArgs;
use crate::failure::{Failure, Outcome, note};
use crate::files::read_text;

#[derive(clap::Args)]
#[command(next_help_heading = "Kafka")]
pub struct KafkaArgs {
    /// The brokers, as host:port with commas between them
    #[arg(short, long, value_name = "LIST", env = "AVREL_BROKERS")]
    brokers: Option<String>,
    /// A file of librdkafka's settings, each a line key=value; the place for passwords
    #[arg(short = 'F', long, value_name = "FILE", env = "AVREL_KAFKA_CONFIG")]
    kafka_config: Option<PathBuf>,
    /// One of librdkafka's settings; may be repeated
    #[arg(short = 'X', value_name = "KEY=VALUE")]
    setting: Vec<String>,
    #[command(flatten)]
    pub registry: RegistryArgs,
}

impl KafkaArgs {
    pub fn settings(&self) -> Outcome<Settings> {
        let mut settings = Settings::default();
        (settings.timeout, settings.log) =
            (self.registry.access.timeout(), Arc::new(|line: &str| note(&format!("kafka: {line}"))));
        if let Some(path) = &self.kafka_config {
            let text = read_text(path)?;
            settings
                .read_properties(&text)
                .map_err(|error| Failure::Message(format!("{}: {error}", path.display())))?;
        }
        for setting in &self.setting {
            let (key, value) =
                setting.split_once('=').ok_or_else(|| Failure::Usage("-X takes KEY=VALUE".into()))?;
            settings.set(key, value);
        }
        self.brokers.iter().for_each(|brokers| settings.set("bootstrap.servers", brokers));
        settings
            .get("bootstrap.servers")
            .ok_or_else(|| Failure::Usage("name the brokers with --brokers".into()))?;
        Ok(settings)
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Kafka")]
pub struct TopicInput {
    /// Read this topic rather than files: as Avro if there is a registry, and otherwise as JSON
    #[arg(long, value_name = "NAME")]
    pub topic: Option<String>,
    #[command(flatten)]
    kafka: KafkaArgs,
}

impl TopicInput {
    /// What a record is named after: the topic, or else the first file.
    pub fn name_or(&self, paths: &[PathBuf]) -> PathBuf {
        self.topic
            .as_ref()
            .map(|topic| topic.replace('.', "_").into())
            .or(paths.first().cloned())
            .unwrap_or("-".into())
    }

    pub fn loader(&self, topic: &str, reading: Reading, is_json: bool, limits: Limits) -> Outcome<Loader> {
        let registry = self.kafka.registry.find()?.filter(|_| !is_json);
        Ok(Loader::new(Consumer::new(&self.kafka.settings()?, topic, reading)?, registry.as_ref(), limits))
    }

    /// Reads the topic to its present end. JSON goes to the inference, and the schemas of Avro are returned.
    pub fn survey(&self, inference: &mut Inference, is_json: bool) -> Outcome<Vec<Schema>> {
        let Some(topic) = &self.topic else { return Ok(Vec::new()) };
        let reading = Reading { start: Start::Beginning, stops_at_end: true, ..Reading::default() };
        let (mut loader, mut writers) = (self.loader(topic, reading, is_json, inference.limits)?, Vec::new());
        loader.batch_size =
            inference.sample.map_or(loader.batch_size, |sample| loader.batch_size.min(sample as usize));
        while inference.sample != Some(0)
            && let Some(batch) = loader.next_batch(&AtomicBool::new(false), || Ok(Default::default()))?
        {
            let batch = batch.checked()?;
            inference
                .add(batch.json())
                .map_err(|error| error.in_file(format!("a batch of the topic {topic}")))?;
            writers = batch.writers().to_vec();
            inference.sample = inference.sample.map(|left| if writers.is_empty() { left } else { 0 });
        }
        Ok(avrel::tables::fullest(writers))
    }
}

/// Is set by the first interrupt or request to terminate. A second one ends the process at once.
pub fn stop_flag() -> Outcome<Arc<AtomicBool>> {
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 1, stop.clone())?;
        signal_hook::flag::register(signal, stop.clone())?;
    }
    Ok(stop)
}

/// Where unusable messages go. The file is added to, since a run goes on from an earlier one.
pub struct Rejects(Option<(File, PathBuf)>);

impl Rejects {
    pub fn open(path: Option<&Path>) -> Outcome<Rejects> {
        let open = |path: &Path| {
            File::options()
                .append(true)
                .create(true)
                .open(path)
                .map(|file| (file, path.into()))
                .map_err(|error| Failure::file("write", path, error))
        };
        path.map(open).transpose().map(Rejects)
    }

    /// With no file, fails on the first.
    pub fn keep(&mut self, topic: &str, messages: &[Unusable]) -> Outcome {
        let lines: String = messages.iter().map(|it| it.to_json_line(topic)).collect();
        match (&mut self.0, messages.first()) {
            (_, None) => Ok(()),
            (None, Some(first)) => Err(Failure::Message(format!(
                "{topic}, {first}\nTo go on past such messages, give --rejects FILE"
            ))),
            (Some((file, path)), _) => {
                file.write_all(lines.as_bytes()).map_err(|error| Failure::file("write", path, error))
            }
        }
    }
}
