//! Runs writes back to back on one thread.
//!
//! Writes take turns anyway. Threads that queued for the lock would each have to be woken, which takes as long as a commit.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};

use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Writer(Sender<Job>);

impl Writer {
    /// The thread ends when this is dropped.
    pub(super) fn start(stack_bytes: usize) -> std::io::Result<Writer> {
        let (sender, jobs) = channel::<Job>();
        let work = move || jobs.into_iter().for_each(|job| _ = catch_unwind(AssertUnwindSafe(job)));
        std::thread::Builder::new().name("writer".into()).stack_size(stack_bytes).spawn(work)?;
        Ok(Writer(sender))
    }

    /// `None` if the work panicked. If the caller has gone before its turn, the work is not done.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = oneshot::channel();
        let job = move || {
            if !reply.is_closed() {
                _ = reply.send(work());
            }
        };
        self.0.send(Box::new(job)).ok()?;
        answer.await.ok()
    }
}
