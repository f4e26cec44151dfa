//! Work on several threads: spreading it over the cores, and sharing state.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// More would take a laptop over for little gain.
const MAX_THREADS: usize = 4;

/// `work` for each item, in order, or its first error. Each thread has a `State` of its own, and ends
/// with the call.
pub fn map<Item: Sync, State: Default, Done: Send, Error: Send>(
    items: &[Item],
    work: impl Fn(&mut State, &Item) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let (mut state, mut done) = (State::default(), Vec::new());
        loop {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else {
                return Ok(done);
            };
            done.push((
                at,
                work(&mut state, item)
                    .inspect_err(|_| next.store(items.len(), Ordering::Relaxed))?,
            ));
        }
    };
    // Counting the cores reads several files, which a single item is not worth.
    let cores = if items.len() > 1 {
        thread::available_parallelism().map_or(1, usize::from)
    } else {
        1
    };
    let threads = cores.min(MAX_THREADS).min(items.len());
    let mut done = thread::scope(|scope| {
        // A thread that cannot be started leaves its share to the others.
        let others: Vec<_> = (1..threads)
            .flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain))
            .collect();
        let mut done = drain()?;
        for other in others {
            done.extend(
                other
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
            );
        }
        Ok(done)
    })?;
    done.sort_unstable_by_key(|(at, _)| *at);
    Ok(done.into_iter().map(|(_, done)| done).collect())
}

/// A thread that panicked with the lock does not take the others with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
