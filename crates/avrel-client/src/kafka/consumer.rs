//! Reads a topic, alone or as a member of a group. It commits nothing unless it is told to.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, CommitMode, Consumer as _};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::Message as _;
use rdkafka::{Offset, TopicPartitionList};

use super::membership::{Membership, take};
use super::settings::{partitions, refused};
use super::{Error, Message, Result, Settings};

/// How long the last commit and leaving a group may each take, once every broker is known to be lost.
const LAST_CHANCE: Duration = Duration::from_secs(2);

/// For some partitions, the offset of the next message to read.
pub type Offsets = BTreeMap<i32, i64>;

/// Where to start in each partition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    /// At the oldest message, unless the group has committed an offset.
    Beginning,
    /// After the newest, unless the group has committed an offset.
    #[default]
    End,
    /// At this offset; if it is negative, so many before the end.
    Offset(i64),
    /// At the first message of this time or later, in milliseconds since 1970.
    Time(i64),
    /// At the offsets that the caller keeps, or else the beginning. It is an error if the topic no longer has them.
    Kept,
}

/// What to read.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// Where to start.
    pub start: Start,
    /// The group whose members share the partitions.
    pub group: Option<String>,
    /// With no group, the partitions to read; all if there are none.
    pub partitions: Vec<i32>,
    /// Whether to stop at what was the end when reading began.
    pub stops_at_end: bool,
}

/// What a poll gives.
pub enum Event<'c> {
    /// The next message.
    Message(Message<'c>),
    /// There is none just now.
    Idle,
    /// Partitions were assigned, and wait for [`Consumer::resume`]. Only with [`Start::Kept`].
    Assigned,
    /// Every partition has been read to its end.
    End,
}

/// Reads one topic.
pub struct Consumer {
    consumer: Arc<BaseConsumer<Membership>>,
    topic: String,
    reading: Reading,
    timeout: Duration,
    ends: Offsets,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    /// For each partition that has not been read yet, where the caller wants it to start.
    starts: Offsets,
    /// The assigned partitions that have not reached their end; none while there is no assignment.
    unfinished: Option<BTreeSet<i32>>,
    /// When every broker was lost, if nothing has come since.
    cut_off_at: Option<Instant>,
}

impl Consumer {
    /// Fails unless the brokers answer and the topic exists.
    pub fn new(settings: &Settings, topic: &str, reading: Reading) -> Result<Consumer> {
        // librdkafka needs a group's name even to read without one. It neither joins that group nor commits to it.
        let group = reading.group.as_deref().or(settings.get("group.id")).unwrap_or("avrel");
        let reset = if reading.start == Start::End { "latest" } else { "earliest" };
        let defaults =
            [("auto.offset.reset", reset), ("fetch.queue.backoff.ms", "5"), ("fetch.wait.max.ms", "100")];
        let mut own = settings.clone();
        own.set("group.id", group);
        own.set("enable.auto.commit", "false");
        own.set("enable.partition.eof", "true");
        if reading.start == Start::Kept {
            own.set("auto.offset.reset", "error");
        }
        let context = Membership { watcher: settings.watcher(), changes: Mutex::default() };
        let consumer = Arc::new(own.config(&defaults)?.create_with_context(context).map_err(refused)?);
        let (topic, timeout, ends, progress) =
            (topic.to_owned(), settings.timeout, Offsets::new(), Mutex::default());
        let mut consumer = Consumer { consumer, topic, reading, timeout, ends, progress };
        consumer.open()?;
        Ok(consumer)
    }

    fn open(&mut self) -> Result<()> {
        let found = self.consumer.fetch_metadata(Some(&self.topic), self.timeout).map_err(|error| {
            (0..10).for_each(|_| _ = self.consumer.poll(Duration::ZERO));
            self.consumer.context().watcher.failure("reach Kafka", error)
        })?;
        let all = partitions(&found).map_err(|code| self.failure(code))?;
        if let Some(absent) = self.reading.partitions.iter().find(|it| !all.contains(it)) {
            return Err(Error::Kafka(format!(
                "the topic {} has {} partitions, and none is {absent}",
                self.topic,
                all.len()
            )));
        }
        let wanted = if self.reading.partitions.is_empty() {
            all
        } else {
            BTreeSet::from_iter(self.reading.partitions.clone()).into_iter().collect()
        };
        self.ends = self.look_up(&wanted, Offset::End)?;
        let (ends, has_group) = (self.ends.clone().into_iter(), self.reading.group.is_some());
        let starts = match self.reading.start {
            Start::End if !has_group => ends.collect(),
            Start::Offset(offset) => ends
                .map(|(it, end)| {
                    (it, if offset < 0 { end.saturating_add(offset).max(0) } else { offset.min(end) })
                })
                .collect(),
            Start::Time(time) => ends.chain(self.look_up(&wanted, Offset::Offset(time))?).collect(),
            _ => Offsets::new(),
        };
        self.progress().starts = starts;
        if has_group {
            return self.consumer.subscribe(&[&self.topic]).map_err(|error| self.failure(error));
        }
        self.consumer.context().changes().offered = Some(wanted);
        Ok(())
    }

    fn list(&self, offsets: impl IntoIterator<Item = (i32, Offset)>) -> Result<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        let added = offsets
            .into_iter()
            .try_for_each(|(partition, offset)| list.add_partition_offset(&self.topic, partition, offset));
        added.map(|()| list).map_err(|error| self.failure(error))
    }

    /// Leaves out the partitions that have no message so late.
    fn look_up(&self, partitions: &[i32], time: Offset) -> Result<Offsets> {
        let found = self
            .consumer
            .offsets_for_times(self.list(partitions.iter().map(|&it| (it, time)))?, self.timeout);
        let found = found.map_err(|error| self.failure(error))?;
        let offset = |it: &rdkafka::topic_partition_list::TopicPartitionListElem| {
            it.error()
                .map(|()| it.offset().to_raw().filter(|&raw| raw >= 0).map(|raw| (it.partition(), raw)))
                .map_err(|error| self.failure(error))
                .transpose()
        };
        found.elements().iter().filter_map(offset).collect()
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For what librdkafka would wait on for a minute or more. The work is left to finish by itself if it takes too long.
    fn in_time<T: Send + 'static>(
        &self,
        work: impl FnOnce(&BaseConsumer<Membership>) -> T + Send + 'static,
    ) -> Option<T> {
        let (consumer, (done, result)) = (self.consumer.clone(), mpsc::channel());
        let patience = if self.progress().cut_off_at.is_some() { LAST_CHANCE } else { self.timeout };
        let finish = move || {
            let result = work(&consumer);
            drop(consumer);
            done.send(result)
        };
        std::thread::Builder::new().spawn(finish).ok()?;
        result.recv_timeout(patience).ok()
    }

    fn failure(&self, error: impl std::fmt::Display) -> Error {
        self.consumer.context().watcher.failure(&format!("read the topic {}", self.topic), error)
    }

    /// Its topic.
    pub fn topic(&self) -> &str {
        &self.topic
    }

    /// Starts on the partitions that were assigned, at these offsets.
    pub fn resume(&self, kept: &Offsets) -> Result<()> {
        let Some(offered) = self.consumer.context().changes().offered.take() else { return Ok(()) };
        let (mut progress, is_stored) =
            (self.progress(), self.reading.group.is_some() && self.reading.start != Start::Kept);
        let pinned = if is_stored && self.reading.start == Start::End {
            self.ends_of_new(&offered)?
        } else {
            Offsets::new()
        };
        let otherwise = if is_stored { Offset::Stored } else { Offset::Beginning };
        let start = |&partition: &i32| {
            (
                partition,
                kept.get(&partition)
                    .or(progress.starts.get(&partition))
                    .or(pinned.get(&partition))
                    .map_or(otherwise, |&it| Offset::Offset(it)),
            )
        };
        take(&self.consumer, &self.list(offered.iter().map(start))?).map_err(|error| self.failure(error))?;
        progress.unfinished.get_or_insert_default().extend(offered);
        _ = self.commit(&pinned, false);
        Ok(())
    }

    /// The ends of the partitions that the group has no offset for. Unless they are committed, its next run skips to a later end.
    fn ends_of_new(&self, partitions: &[i32]) -> Result<Offsets> {
        let asked = self.list(partitions.iter().map(|&it| (it, Offset::Invalid)))?;
        let committed =
            self.consumer.committed_offsets(asked, self.timeout).map_err(|error| self.failure(error))?;
        let new = committed.elements().into_iter().filter(|it| it.offset() == Offset::Invalid);
        Ok(new.filter_map(|it| Some((it.partition(), *self.ends.get(&it.partition())?))).collect())
    }

    /// Waits this long at most. A lost connection is logged, and is no error: librdkafka connects again.
    /// Only a reading that stops at the end gives up.
    pub fn poll(&self, patience: Duration) -> Result<Event<'_>> {
        if let Some(event) = self.follow_changes()? {
            return Ok(event);
        }
        let polled = self.consumer.poll(patience);
        let mut progress = self.progress();
        let finish = |progress: &mut Progress, partition| {
            progress.unfinished.iter_mut().for_each(|it| _ = it.remove(&partition))
        };
        progress.cut_off_at = match polled {
            Some(Ok(_) | Err(KafkaError::PartitionEOF(_))) => None,
            Some(Err(KafkaError::MessageConsumption(RDKafkaErrorCode::AllBrokersDown))) => {
                progress.cut_off_at.or_else(|| Some(Instant::now()))
            }
            _ => progress.cut_off_at,
        };
        if self.reading.stops_at_end && progress.cut_off_at.is_some_and(|it| it.elapsed() > self.timeout) {
            return Err(self.failure("no broker has answered in time"));
        }
        match polled {
            Some(Ok(message)) => {
                let end = self
                    .reading
                    .stops_at_end
                    .then(|| self.ends.get(&message.partition()).copied().unwrap_or(0));
                if !progress.starts.is_empty() {
                    progress.starts.remove(&message.partition());
                }
                if end.is_some_and(|end| message.offset() + 1 >= end) {
                    finish(&mut progress, message.partition());
                }
                if end.is_none_or(|end| message.offset() < end) {
                    return Ok(Event::Message(Message(message)));
                }
            }
            Some(Err(KafkaError::PartitionEOF(partition))) => finish(&mut progress, partition),
            Some(Err(KafkaError::MessageConsumption(code))) if self.passes(code) => {}
            Some(Err(error)) => return Err(self.failure(error)),
            None => {}
        }
        Ok(Event::Idle)
    }

    fn follow_changes(&self) -> Result<Option<Event<'_>>> {
        let (mut changes, mut progress) = (self.consumer.context().changes(), self.progress());
        if !changes.revoked.is_empty() {
            let revoked = std::mem::take(&mut changes.revoked);
            progress.unfinished.iter_mut().for_each(|it| it.retain(|partition| !revoked.contains(partition)));
            progress.unfinished.take_if(|it| it.is_empty());
        }
        let (is_offered, has_ended) =
            (changes.offered.is_some(), progress.unfinished.as_ref().is_some_and(BTreeSet::is_empty));
        drop((changes, progress));
        match is_offered {
            true if self.reading.start == Start::Kept => Ok(Some(Event::Assigned)),
            true => self.resume(&Offsets::new()).map(|()| None),
            false => Ok((has_ended && self.reading.stops_at_end).then_some(Event::End)),
        }
    }

    fn passes(&self, code: RDKafkaErrorCode) -> bool {
        use RDKafkaErrorCode::*;
        matches!(
            code,
            BrokerTransportFailure
                | AllBrokersDown
                | Resolve
                | OperationTimedOut
                | RequestTimedOut
                | PollExceeded
        ) || (code == GroupAuthorizationFailed && self.reading.group.is_none())
    }

    /// Tells the group how far its partitions have been dealt with. With no group, it does nothing.
    pub fn commit(&self, offsets: &Offsets, waits: bool) -> Result<()> {
        let Some(assigned) = self.reading.group.as_ref().and_then(|_| self.consumer.assignment().ok()) else {
            return Ok(());
        };
        let own = offsets
            .iter()
            .filter(|&(&partition, _)| assigned.find_partition(&self.topic, partition).is_some());
        let list = self.list(own.map(|(&partition, &offset)| (partition, Offset::Offset(offset))))?;
        if list.count() == 0 {
            return Ok(());
        }
        let committed = match waits {
            true => self.in_time(move |consumer| consumer.commit(&list, CommitMode::Sync)),
            false => Some(self.consumer.commit(&list, CommitMode::Async)),
        };
        let reason =
            committed.map_or(Some("no broker has answered in time".into()), |it| Some(it.err()?.to_string()));
        reason.map_or(Ok(()), |reason| {
            Err(self.consumer.context().watcher.failure("commit the offsets", reason))
        })
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        // Leaving a group waits for any assignment to be answered.
        _ = self.reading.group.is_some().then(|| self.resume(&Offsets::new()));
        self.consumer.context().changes().is_closing = true;
        self.in_time(|consumer| {
            // rdkafka would wait in steps of 100 ms.
            let is_closing = consumer.close_queue().is_ok();
            while is_closing && !consumer.closed() {
                consumer.poll(Duration::from_millis(1));
            }
        });
    }
}
