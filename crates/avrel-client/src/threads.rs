//! Runs one piece of work on several threads.

/// The calling thread is one of them, so the work is done even if no other can be started. Its result comes first.
pub(crate) fn on_threads<T: Send>(count: usize, stack_bytes: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(stack_bytes).spawn_scoped(scope, &work).ok();
        let others: Vec<_> = (1..count).filter_map(spawn).collect();
        let joined =
            others.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [work()].into_iter().chain(joined).collect()
    })
}
