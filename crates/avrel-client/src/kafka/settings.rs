//! librdkafka's settings, and what both kinds of client do with its errors.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::Metadata;
use rdkafka::{ClientConfig, ClientContext};

use super::{Error, Result};

/// How to reach the brokers. It has no `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Settings {
    values: BTreeMap<String, String>,
    /// How long to wait for the first answer.
    pub timeout: Duration,
    /// Receives the problems that librdkafka goes on from, such as a lost connection, and its `debug` lines.
    pub log: Arc<dyn Fn(&str) + Send + Sync>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { values: BTreeMap::new(), timeout: Duration::from_secs(10), log: Arc::new(|_| {}) }
    }
}

impl Settings {
    /// For brokers with commas between them.
    pub fn new(brokers: &str) -> Settings {
        let mut settings = Settings::default();
        settings.set("bootstrap.servers", brokers);
        settings
    }

    /// Sets one of librdkafka's properties.
    pub fn set(&mut self, key: &str, value: &str) {
        let key = if key == "metadata.broker.list" { "bootstrap.servers" } else { key };
        self.values.insert(key.to_owned(), value.to_owned());
    }

    /// A property's value, if it was set.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    /// Reads lines of `key=value` and comments, as kcat does. An error names the line, but never quotes it.
    pub fn read_properties(&mut self, text: &str) -> Result<()> {
        for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
            match line.split_once('=') {
                _ if line.is_empty() || line.starts_with(['#', '!']) => {}
                // In `key: value`, what comes before an `=` holds a secret.
                Some((key, value)) if !key.trim().contains([' ', '\t', ':']) => {
                    self.set(key.trim(), value.trim())
                }
                _ => return Err(Error::Kafka(format!("line {number} is not key=value"))),
            }
        }
        Ok(())
    }

    pub(super) fn config(&self, defaults: &[(&str, &str)]) -> Result<ClientConfig> {
        if self.get("bootstrap.servers").is_none_or(str::is_empty) {
            return Err(Error::Kafka("no brokers are named".into()));
        }
        let mut config = ClientConfig::new();
        let given = self.values.iter().map(|(key, value)| (&**key, &**value));
        // librdkafka waits half of the first back-off before it connects to a second broker.
        let usual = [("client.id", "avrel"), ("reconnect.backoff.ms", "20")];
        for (key, value) in usual.into_iter().chain(defaults.iter().copied()).chain(given) {
            config.set(key, value);
        }
        config.set_log_level(if self.get("debug").is_some() {
            RDKafkaLogLevel::Debug
        } else {
            RDKafkaLogLevel::Error
        });
        Ok(config)
    }

    pub(super) fn watcher(&self) -> Watcher {
        Watcher { log: self.log.clone(), last_error: Mutex::default() }
    }
}

/// Keeps the reason behind librdkafka's last error, which says far more than its code.
pub(super) struct Watcher {
    log: Arc<dyn Fn(&str) + Send + Sync>,
    last_error: Mutex<String>,
}

impl ClientContext for Watcher {
    fn log(&self, level: RDKafkaLogLevel, _: &str, message: &str) {
        if matches!(level, RDKafkaLogLevel::Debug) {
            (self.log)(message);
        }
    }

    fn error(&self, error: KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, PartitionEOF};
        // The rest is a time and a state, which differ for each repeat of one failure.
        let reason = reason.split(" (after ").next().unwrap_or(reason);
        let mut last = self.last_error.lock().unwrap_or_else(PoisonError::into_inner);
        if !matches!(error.rdkafka_error_code(), Some(AllBrokersDown | PartitionEOF)) && *last != reason {
            *last = reason.to_owned();
            (self.log)(reason);
        }
    }
}

impl Watcher {
    pub(super) fn failure(&self, doing: &str, error: impl std::fmt::Display) -> Error {
        let last = self.last_error.lock().unwrap_or_else(PoisonError::into_inner);
        Error::Kafka(format!(
            "cannot {doing}: {}",
            if last.is_empty() { error.to_string() } else { format!("{last} ({error})") }
        ))
    }
}

pub(super) fn refused(error: KafkaError) -> Error {
    Error::Kafka(match error {
        KafkaError::ClientConfig(_, reason, key, _) => {
            format!("the Kafka setting `{key}` is refused: {reason}")
        }
        other => format!("the Kafka settings are refused: {other}"),
    })
}

/// The partitions of the one topic that was asked about.
pub(super) fn partitions(metadata: &Metadata) -> Result<Vec<i32>, RDKafkaErrorCode> {
    let topic = metadata.topics().first().ok_or(RDKafkaErrorCode::UnknownTopicOrPartition)?;
    topic
        .error()
        .map_or_else(|| Ok(topic.partitions().iter().map(|it| it.id()).collect()), |code| Err(code.into()))
}
