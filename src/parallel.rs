//! Work on several threads.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// More threads would take over a laptop for little gain.
const MAX_THREADS: usize = 4;
/// How long [`run_until`] lets its tasks share one thread before it assumes that one of them hangs.
const SHARED_THREAD_TIMEOUT: Duration = Duration::from_millis(5);

/// Returns the result of `work` for each item, in order, or the first error. Each thread has one
/// `State`, which it reuses for all its items.
pub fn map<Item: Sync, State: Default, Done: Send, Error: Send>(
    items: &[Item],
    work: impl Fn(&mut State, &Item) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let Some(pool) = pool_for(items.len()) else {
        let mut state = State::default();
        return items.iter().map(|item| work(&mut state, item)).collect();
    };
    // A `State` is costly to set up, and rayon's `map_init` would make one for every split of the
    // work. So each thread runs one job, which takes items until none is left.
    let next = AtomicUsize::new(0);
    let results_by_thread = pool.broadcast(|_| {
        let mut state = State::default();
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else {
                return results;
            };
            let result = work(&mut state, item);
            if result.is_err() {
                next.store(items.len(), Ordering::Relaxed);
            }
            results.push((index, result));
        }
    });
    let mut results: Vec<_> = results_by_thread.into_iter().flatten().collect();
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Starts a pool, unless one thread is enough or no more can be started. The pool lasts for one
/// call, so that an idle supervisor keeps no threads.
fn pool_for(items: usize) -> Option<ThreadPool> {
    // Counting the cores reads several files, which would slow a hook down for nothing.
    if items < 2 {
        return None;
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let threads = cores.min(MAX_THREADS).min(items);
    if threads < 2 {
        return None;
    }
    ThreadPoolBuilder::new().num_threads(threads).build().ok()
}

/// Runs tasks that may hang, and returns when all have ended or at `deadline`. A task that is still
/// running then is left behind.
///
/// Tasks usually take microseconds, so they start out sharing one thread. If that does not finish
/// quickly, each waiting task gets a thread of its own. A pool would not do, because a few hung
/// tasks would fill it.
pub fn run_until(tasks: Vec<impl FnOnce() + Send + 'static>, deadline: Instant) {
    if tasks.is_empty() {
        return;
    }
    // Nothing is ever sent. Each task holds a sender, so the channel closes when the last one ends.
    let (running, all_ended) = mpsc::channel::<Infallible>();
    let tasks: Vec<_> = tasks
        .into_iter()
        .map(|task| (task, running.clone()))
        .collect();
    drop(running);
    let waiting = Arc::new(Mutex::new(tasks.into_iter()));
    let start_thread = || {
        let waiting = Arc::clone(&waiting);
        // If a thread cannot be started, its tasks are left to the others or miss the deadline.
        let _ = thread::Builder::new().spawn(move || {
            let take_next = || lock(&waiting).next();
            while let Some((task, _running)) = take_next() {
                task();
            }
        });
    };

    start_thread();
    if all_ended.recv_timeout(SHARED_THREAD_TIMEOUT) == Err(RecvTimeoutError::Timeout) {
        let still_waiting = lock(&waiting).len();
        for _ in 0..still_waiting {
            start_thread();
        }
        let _ = all_ended.recv_timeout(deadline.saturating_duration_since(Instant::now()));
    }
}

/// Locks a mutex even if a thread panicked while holding it, so that one panic does not spread.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_the_items_and_an_error_is_returned() {
        let items: Vec<u32> = (0..1000).collect();
        let copy = |(): &mut (), &item: &u32| Ok::<u32, u32>(item);
        assert_eq!(map(&items, copy).unwrap(), items);
        let fail_once = |(): &mut (), &item: &u32| if item == 700 { Err(item) } else { Ok(()) };
        assert_eq!(map(&items, fail_once), Err(700));
    }

    #[test]
    fn a_single_item_stays_on_the_calling_thread() {
        let threads = map(&[()], |(): &mut (), ()| Ok::<_, ()>(thread::current().id()));
        assert_eq!(threads, Ok(vec![thread::current().id()]));
    }

    #[test]
    fn tasks_that_hang_or_panic_do_not_cost_the_others() {
        let gate = Arc::new(Mutex::new(()));
        let _closed = lock(&gate);
        let (sender, finished) = mpsc::channel();
        let mut tasks = Vec::new();
        for name in ["hangs"; 2 * MAX_THREADS]
            .into_iter()
            .chain(["a", "panics", "b"])
        {
            let (gate, sender) = (Arc::clone(&gate), sender.clone());
            tasks.push(move || match name {
                "hangs" => drop(lock(&gate)),
                "panics" => panic!("on purpose"),
                _ => sender.send(name).unwrap(),
            });
        }
        run_until(tasks, Instant::now() + Duration::from_secs(2));
        let mut finished: Vec<_> = finished.try_iter().collect();
        finished.sort_unstable();
        assert_eq!(finished, ["a", "b"]);
    }
}
