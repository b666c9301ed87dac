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

mod batches;
mod consumer;
mod decoding;
mod headers;
mod keys;
mod lines;
mod membership;
mod message;
mod producer;
mod settings;

pub use batches::Batches;
pub use consumer::{Consumer, Event, Offsets, Reading, Start};
pub use decoding::{Decoding, KeyFormat, Printer, Shown};
pub use keys::{Keys, PartitionField, partition_fields};
pub use lines::Lines;
pub use message::{Message, Stored, Unusable};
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
