//! Kafka topics, through librdkafka, with messages in Confluent's framing.
//!
//! ```no_run
//! use avrel_client::kafka::{Consumer, Event, Outgoing, Producer, Reading, Settings, Start};
//!
//! let settings = Settings::new("localhost:9092");
//! let producer = Producer::new(&settings, "greetings")?;
//! producer.send(Outgoing { value: Some(b"hello"), ..Outgoing::default() })?;
//! producer.finish()?;
//!
//! let reading = Reading { start: Start::Beginning, stops_at_end: true, ..Reading::default() };
//! let consumer = Consumer::new(&settings, "greetings", reading)?;
//! while !matches!(consumer.poll(std::time::Duration::from_secs(1))?, Event::End) {}
//! # Ok::<(), avrel_client::kafka::Error>(())
//! ```

mod consumer;
mod decoding;
mod headers;
mod keys;
mod lines;
mod producer;
mod settings;

pub use consumer::{Consumer, Event, Message, Offsets, Reading, Start};
pub use decoding::{Decoding, KeyFormat, Printer, Shown};
pub use keys::{Keys, partition_fields};
pub use lines::Lines;
pub use producer::{Outgoing, Producer};
pub use settings::Settings;

/// The result of working with a topic.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why working with a topic failed. No variant holds a setting's value.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings are wrong, or the brokers refused or could not be reached.
    #[error("{0}")]
    Kafka(String),
    /// The registry failed, which is no fault of a message.
    #[error(transparent)]
    Registry(#[from] crate::registry::Error),
    /// The input or the output failed.
    #[error(transparent)]
    Data(#[from] avrel_codec::Error),
    /// One message cannot be used. Those after it may be fine.
    #[error("{0}")]
    Unusable(Box<Unusable>),
}

/// A message that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("partition {}, offset {}: {reason}", .message.partition, .message.offset)]
pub struct Unusable {
    /// The message.
    pub message: Stored,
    /// What is wrong with it.
    pub reason: avrel_codec::Error,
}

/// A copy of a message.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Stored {
    pub partition: i32,
    pub offset: i64,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Vec<(String, Option<Vec<u8>>)>,
}

impl Stored {
    /// The error that says why it cannot be used.
    pub fn unusable(self, reason: avrel_codec::Error) -> Error {
        Error::Unusable(Box::new(Unusable { message: self, reason }))
    }
}

impl Unusable {
    /// One line of a rejects file.
    pub fn to_json_line(&self, topic: &str) -> String {
        let Stored { partition, offset, key, value, headers } = &self.message;
        let (topic, reason) = (serde_json::json!(topic), serde_json::json!(self.reason.to_string()));
        let mut line = format!(
            r#"{{"topic":{topic},"partition":{partition},"offset":{offset},"reason":{reason},"key":"#
        )
        .into_bytes();
        headers::write_bytes(key.as_deref(), &mut line);
        line.extend(br#","value":"#);
        headers::write_bytes(value.as_deref(), &mut line);
        line.extend(br#","headers":"#);
        headers::write(headers.iter().map(|(name, value)| (name.as_str(), value.as_deref())), &mut line);
        String::from_utf8_lossy(&line).into_owned() + "}\n"
    }
}
