//! Threads. Where the system allows fewer than were wanted, the work goes on with those that there are.

use std::panic;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::error::{Error, Result};
use crate::report::check_interrupt;

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// False if the system has no thread to spare. Nobody waits for it.
pub fn start(work: impl FnOnce() + Send + 'static) -> bool {
    thread::Builder::new().spawn(work).is_ok()
}

/// The same, for a thread that ends with `scope`.
pub fn start_in<'scope>(
    scope: &'scope thread::Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) -> bool {
    thread::Builder::new().spawn_scoped(scope, work).is_ok()
}

pub fn no_thread() -> Error {
    Error::new("the system allows no more threads or processes")
        .hint("raise `ulimit -u`, or the container's limit on processes")
}

/// Applies `work` to every item, on all cores. Results keep the items' order; the first error stops the rest.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    map_with_state(items, cores(), || (), |(), item| work(item))
}

/// Does the same on up to `threads` threads, each with its own `State`.
pub fn map_with_state<T: Sync, State, R: Send>(
    items: &[T],
    threads: usize,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let threads = threads.min(items.len()).max(1);
    // Neighbours share a folder, and threads that write to one folder wait for each other.
    let batch = (items.len() / (threads * 64)).clamp(1, 128);
    let next = AtomicUsize::new(0);
    let worker = || -> Result<Vec<(usize, R)>> {
        let (mut state, mut results) = (state(), Vec::new());
        loop {
            let start = next.fetch_add(batch, Ordering::Relaxed);
            if start >= items.len() {
                return Ok(results);
            }
            for (index, item) in items.iter().enumerate().skip(start).take(batch) {
                let result = check_interrupt().and_then(|()| work(&mut state, item));
                results.push((
                    index,
                    result.inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?,
                ));
            }
        }
    };
    let mut results = thread::scope(|scope| -> Result<_> {
        let others: Vec<_> = (1..threads)
            .map_while(|_| thread::Builder::new().spawn_scoped(scope, worker).ok())
            .collect();
        let mut results = worker()?;
        for other in others {
            results.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| panic::resume_unwind(panic))?,
            );
        }
        Ok(results)
    })?;
    results.sort_unstable_by_key(|(index, _)| *index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
