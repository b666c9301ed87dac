//! Works on a topic's messages with several threads, and keeps their order.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;

use super::{Consumer, Error, Event, Message, Result};
use crate::threads::on_threads;

const BATCH_BYTES: usize = 256 << 10;
/// How often a quiet topic is left to see whether the run should stop.
const QUIET: Duration = Duration::from_millis(100);

/// One run over a topic, in batches of the messages that have arrived.
#[doc(hidden)]
pub struct Batches<'c> {
    /// Where the messages come from.
    pub consumer: &'c Consumer,
    /// How many threads work at once.
    pub threads: usize,
    /// How much stack each of them needs.
    pub stack_bytes: usize,
    /// How many usable messages are wanted.
    pub count: u64,
    /// Ends the run once it is set.
    pub stop: &'c AtomicBool,
}

impl<'c> Batches<'c> {
    /// Each thread reads a batch, hands it to its own `prepare`, and waits for its turn at `take`, which returns how many of
    /// the messages were usable. After a failure, no later batch is taken.
    pub fn run<T, E: From<Error> + Send, P: FnMut(&[Message<'c>]) -> T>(
        &self,
        new_prepare: impl Fn() -> P + Sync,
        take: impl FnMut(&[Message<'c>], T) -> Result<u64, E> + Send,
    ) -> Result<(), E> {
        // `take` itself is passed from each batch to the next, and is dropped by one that ends the run.
        let (first, turn) = mpsc::channel();
        _ = first.send((take, self.count));
        let (last_turn, unread) = (Mutex::new(Some(turn)), AtomicU64::new(self.count));
        let worker = || {
            let (mut prepare, mut messages) = (new_prepare(), Vec::new());
            loop {
                let (pass_on, next) = mpsc::channel();
                let mut last = last_turn.lock().unwrap_or_else(PoisonError::into_inner);
                let Some(turn) = last.take() else { return Ok(()) };
                let has_more = self.fill(&mut messages, unread.load(Ordering::Relaxed));
                unread.fetch_sub(messages.len() as u64, Ordering::Relaxed);
                *last = matches!(has_more, Ok(true)).then_some(next);
                drop(last);

                let prepared = prepare(&messages);
                let Ok((mut take, wanted)) = turn.recv() else { return Ok(()) };
                let usable = take(&messages, prepared)?;
                unread.fetch_add(messages.drain(..).len() as u64 - usable, Ordering::Relaxed);
                if !has_more? || wanted == usable {
                    return Ok(());
                }
                _ = pass_on.send((take, wanted - usable));
            }
        };
        on_threads(self.threads, self.stack_bytes, worker).into_iter().collect()
    }

    /// Waits only for the first message, and says whether more may come.
    fn fill(&self, messages: &mut Vec<Message<'c>>, most: u64) -> Result<bool> {
        let mut bytes = 0;
        while bytes < BATCH_BYTES && (messages.len() as u64) < most {
            match self.consumer.poll(if messages.is_empty() { QUIET } else { Duration::ZERO })? {
                Event::Message(message) => {
                    bytes += 64 + message.value().map_or(0, <[u8]>::len);
                    messages.push(message);
                }
                Event::End => return Ok(false),
                Event::Idle | Event::Assigned => break,
            }
        }
        Ok(!self.stop.load(Ordering::Relaxed))
    }
}
