//! Works on the pieces of an input with several threads, and writes their results in order.
//!
//! Each thread reads a piece, works on it and writes what is due, so there is no thread that only
//! waits. A result that is early is parked, and few may be, which bounds memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use avrel_schema::Limits;

use crate::{Error, ErrorKind, Result};

/// A piece whose output passes this size waits for its turn and writes it, rather than keep more.
const SPILL_BYTES: usize = 2 << 20;

/// The output of the piece being worked on.
pub(super) struct Turn<'t> {
    pub bytes: Vec<u8>,
    spill: &'t dyn Fn(&mut Vec<u8>) -> Result<()>,
}

impl Turn<'_> {
    #[inline(always)]
    pub(super) fn keep_small(&mut self) -> Result<()> {
        if self.bytes.len() < SPILL_BYTES { Ok(()) } else { (self.spill)(&mut self.bytes) }
    }
}

struct Shared<R, W> {
    /// The reader and the number of the next piece; absent once the input has ended.
    input: Mutex<Option<(R, u64)>>,
    output: Mutex<Output<W>>,
    turn_passed: Condvar,
    most_parked: usize,
}

struct Output<W> {
    write: W,
    next: u64,
    parked: BTreeMap<u64, (Vec<u8>, Result<()>)>,
    spare: Vec<Vec<u8>>,
    failure: Option<Error>,
}

/// Stops at the first failure in input order, after writing all that came before it.
pub(super) fn run<P: Default, S>(
    threads: usize,
    limits: &Limits,
    read: impl FnMut(&mut P) -> Result<bool> + Send,
    new_state: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, &mut P, &mut Turn) -> Result<()> + Sync,
    write: impl FnMut(&[u8]) -> Result<()> + Send,
) -> Result<()> {
    let output = Output { write, next: 0, parked: BTreeMap::new(), spare: Vec::new(), failure: None };
    let shared = Shared {
        input: Mutex::new(Some((read, 0))),
        output: Mutex::new(output),
        turn_passed: Condvar::new(),
        most_parked: threads,
    };
    let worker = || {
        let (mut state, mut piece, mut bytes) = (new_state(), P::default(), Vec::new());
        while let Some((number, read)) = shared.take(&mut piece) {
            let mut turn = Turn { bytes, spill: &|bytes| shared.spill(number, bytes) };
            let result = read.and_then(|()| work(&mut state, &mut piece, &mut turn));
            let Some(reused) = shared.finish(number, turn.bytes, result) else { return };
            bytes = reused;
        }
    };
    std::thread::scope(|scope| {
        let stack = limits.stack_bytes();
        for _ in 1..threads {
            // With fewer threads than were asked for, the work still gets done.
            _ = std::thread::Builder::new().stack_size(stack).spawn_scoped(scope, worker);
        }
        worker();
    });
    lock(&shared.output).failure.take().map_or(Ok(()), Err)
}

/// Does one piece of work on this thread. What it made is written even if it then fails.
pub(super) fn run_one(
    work: impl FnOnce(&mut Turn) -> Result<()>,
    write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let write = RefCell::new(write);
    let spill = |bytes: &mut Vec<u8>| write.borrow_mut()(&std::mem::take(bytes));
    let mut turn = Turn { bytes: Vec::new(), spill: &spill };
    let result = work(&mut turn);
    spill(&mut turn.bytes).and(result)
}

impl<R, W: FnMut(&[u8]) -> Result<()>> Shared<R, W> {
    fn take<P>(&self, piece: &mut P) -> Option<(u64, Result<()>)>
    where
        R: FnMut(&mut P) -> Result<bool>,
    {
        let mut input = lock(&self.input);
        let (read, next) = input.as_mut()?;
        let (number, has_piece) = (*next, read(piece));
        *next += 1;
        if !matches!(has_piece, Ok(true)) {
            *input = None;
        }
        Some((number, has_piece.map(|has_piece| has_piece.then_some(())).transpose()?))
    }

    fn wait(&self, is_blocked: impl Fn(&Output<W>) -> bool) -> MutexGuard<'_, Output<W>> {
        let waited = self
            .turn_passed
            .wait_while(lock(&self.output), |output| output.failure.is_none() && is_blocked(output));
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    fn spill(&self, number: u64, bytes: &mut Vec<u8>) -> Result<()> {
        let mut output = self.wait(|output| output.next != number);
        let written = match output.failure {
            Some(_) => Err(Error::new(ErrorKind::Io(std::io::ErrorKind::Other), "an earlier piece failed")),
            None => (output.write)(bytes),
        };
        bytes.clear();
        written
    }

    /// Returns a buffer for the next piece, unless the run has failed.
    fn finish(&self, number: u64, bytes: Vec<u8>, result: Result<()>) -> Option<Vec<u8>> {
        let has_failed = result.is_err();
        let mut guard = self.wait(|output| output.next != number && output.parked.len() >= self.most_parked);
        let output = &mut *guard;
        output.parked.insert(number, (bytes, result));
        while let Some((mut bytes, result)) =
            output.parked.remove(&output.next).filter(|_| output.failure.is_none())
        {
            output.failure = (output.write)(&bytes).and(result).err();
            output.next += 1;
            bytes.clear();
            output.spare.push(bytes);
        }
        self.turn_passed.notify_all();
        (!has_failed && output.failure.is_none()).then(|| output.spare.pop().unwrap_or_default())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
