//! Sends messages, and knows whether each was acknowledged.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseProducer, BaseRecord, Producer as _, ProducerContext};

use super::settings::{Watcher, partitions, refused};
use super::{Error, Result, Settings};

/// One message to send.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outgoing<'a> {
    /// It chooses the partition, as it does for Java's producer.
    pub key: Option<&'a [u8]>,
    /// None for a tombstone.
    pub value: Option<&'a [u8]>,
    /// Names with their values.
    pub headers: &'a [(String, Option<Vec<u8>>)],
    /// The partition, if the key is not to choose.
    pub partition: Option<i32>,
    /// Milliseconds since 1970, if not now.
    pub time: Option<i64>,
}

/// Sends to one topic, in order and with no duplicates.
pub struct Producer {
    producer: BaseProducer<Deliveries>,
    topic: String,
    sent: AtomicU64,
}

struct Deliveries {
    watcher: Watcher,
    failed: AtomicU64,
    first_failure: OnceLock<(usize, KafkaError)>,
}

impl ClientContext for Deliveries {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.watcher.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.watcher.error(error, reason);
    }
}

impl ProducerContext for Deliveries {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult, number: usize) {
        if let Err((error, _)) = result {
            self.failed.fetch_add(1, Ordering::Relaxed);
            self.first_failure.get_or_init(|| (number, error.clone()));
        }
    }
}

const BRIEFLY: Duration = Duration::from_millis(2);

impl Producer {
    /// Fails unless the brokers answer and the topic may be used.
    pub fn new(settings: &Settings, topic: &str) -> Result<Producer> {
        let acks = settings.get("acks").or(settings.get("request.required.acks"));
        if acks == Some("0") {
            return Err(Error::Kafka(
                "with `acks=0` no message is acknowledged, so none is known to have arrived".into(),
            ));
        }
        let is_idempotent =
            if acks.is_none_or(|acks| matches!(acks, "all" | "-1")) { "true" } else { "false" };
        let defaults = [
            ("partitioner", "murmur2_random"),
            ("enable.idempotence", is_idempotent),
            ("queue.buffering.max.kbytes", "65536"),
            ("delivery.report.only.error", "true"),
        ];
        let patience = [("message.timeout.ms", "120000")]
            .into_iter()
            .filter(|_| settings.get("delivery.timeout.ms").is_none());
        let context =
            Deliveries { watcher: settings.watcher(), failed: 0.into(), first_failure: OnceLock::new() };
        let config = settings.config(&defaults.into_iter().chain(patience).collect::<Vec<_>>())?;
        let producer: BaseProducer<Deliveries> = config.create_with_context(context).map_err(refused)?;
        let fetch = || producer.client().fetch_metadata(Some(topic), settings.timeout);
        // librdkafka asks for a producer id when a broker that it has learnt of answers, or else after half a second.
        let found = fetch().and_then(|_| fetch());
        producer.poll(if found.is_err() { 50 * BRIEFLY } else { Duration::ZERO });
        let watcher = &producer.context().watcher;
        match partitions(&found.map_err(|error| watcher.failure("reach Kafka", error))?) {
            // The broker is creating it.
            Ok(_) | Err(RDKafkaErrorCode::LeaderNotAvailable) => {
                Ok(Producer { producer, topic: topic.into(), sent: 0.into() })
            }
            Err(code) => Err(watcher.failure(&format!("write to the topic {topic}"), code)),
        }
    }

    /// Queues a message, and waits only if the queue is full. Fails once any earlier message has.
    pub fn send(&self, message: Outgoing) -> Result<()> {
        let number = self.sent.load(Ordering::Relaxed) as usize + 1;
        let headers = (!message.headers.is_empty()).then(|| {
            let add = |all: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
                all.insert(Header { key, value: value.as_ref() })
            };
            message.headers.iter().fold(OwnedHeaders::new(), add)
        });
        let Outgoing { key, value: payload, partition, time: timestamp, .. } = message;
        let mut record = BaseRecord {
            topic: &self.topic,
            partition,
            payload,
            key,
            timestamp,
            headers,
            delivery_opaque: number,
        };
        loop {
            self.check()?;
            match self.producer.send(record) {
                Ok(()) => break,
                Err((KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), unsent))
                    if self.producer.in_flight_count() > 0 =>
                {
                    record = unsent
                }
                Err((error, _)) => {
                    return Err(self
                        .producer
                        .context()
                        .watcher
                        .failure(&format!("send message {number}"), error));
                }
            }
            self.producer.poll(BRIEFLY);
        }
        if self.sent.fetch_add(1, Ordering::Relaxed).is_multiple_of(256) {
            self.producer.poll(Duration::ZERO);
        }
        Ok(())
    }

    /// Waits until every message is acknowledged or has failed, and returns how many were acknowledged.
    pub fn flush(&self) -> u64 {
        self.end_lingering();
        while self.producer.flush(BRIEFLY).is_err() {
            self.end_lingering();
        }
        self.sent.load(Ordering::Relaxed) - self.producer.context().failed.load(Ordering::Relaxed)
    }

    /// librdkafka ignores `linger.ms` only while a flush waits. The crate's never does, so the brokers' threads can miss it.
    #[allow(unsafe_code)]
    fn end_lingering(&self) {
        let client = self.producer.client().native_ptr();
        // SAFETY: the handle lives as long as `self`, and any thread may flush it.
        unsafe { rdkafka::bindings::rd_kafka_flush(client, 10 * BRIEFLY.as_millis() as i32) };
    }

    /// Like [`flush`](Self::flush), but fails unless all were.
    pub fn finish(&self) -> Result<u64> {
        let count = self.flush();
        self.check().map(|()| count)
    }

    fn check(&self) -> Result<()> {
        let Deliveries { watcher, first_failure, .. } = &**self.producer.context();
        first_failure.get().map_or(Ok(()), |(number, error)| {
            Err(watcher.failure(&format!("deliver message {number}"), error))
        })
    }
}
