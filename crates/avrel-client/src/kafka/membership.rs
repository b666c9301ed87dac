//! Follows the partitions that a group gives to a consumer and takes away.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer as _, ConsumerContext, RebalanceProtocol};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaRespErr;
use rdkafka::{ClientContext, TopicPartitionList};

use super::settings::Watcher;

pub(super) struct Membership {
    pub watcher: Watcher,
    pub changes: Mutex<Changes>,
}

#[derive(Default)]
pub(super) struct Changes {
    /// Partitions that wait for their offsets.
    pub offered: Option<Vec<i32>>,
    pub revoked: Vec<i32>,
    pub is_closing: bool,
}

impl Membership {
    pub(super) fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientContext for Membership {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        self.watcher.log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.watcher.error(error, reason);
    }
}

fn is_cooperative(consumer: &BaseConsumer<Membership>) -> bool {
    matches!(consumer.rebalance_protocol(), RebalanceProtocol::Cooperative)
}

pub(super) fn take(consumer: &BaseConsumer<Membership>, list: &TopicPartitionList) -> KafkaResult<()> {
    if is_cooperative(consumer) { consumer.incremental_assign(list) } else { consumer.assign(list) }
}

impl ConsumerContext for Membership {
    fn rebalance(&self, consumer: &BaseConsumer<Self>, event: RDKafkaRespErr, list: &mut TopicPartitionList) {
        let (mut changes, partitions) =
            (self.changes(), list.elements().iter().map(|it| it.partition()).collect());
        match event {
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS if changes.is_closing => {
                _ = take(consumer, list)
            }
            RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS => changes.offered = Some(partitions),
            _ => {
                changes.revoked.extend::<Vec<i32>>(partitions);
                _ = if is_cooperative(consumer) {
                    consumer.incremental_unassign(list)
                } else {
                    consumer.unassign()
                };
            }
        }
    }
}
