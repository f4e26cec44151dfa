//! Work on several threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

/// More threads would take over a laptop for little gain.
const MAX_THREADS: usize = 4;

/// Returns the result of `work` for each item, in order, or the first error. Each thread has one
/// `State`, which it reuses for all its items.
pub fn map<Item: Sync, State: Default, Done: Send, Error: Send>(
    items: &[Item],
    work: impl Fn(&mut State, &Item) -> Result<Done, Error> + Sync,
) -> Result<Vec<Done>, Error> {
    let next = AtomicUsize::new(0);
    let work_off = || {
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
    };
    // Counting the cores reads several files, which would slow a hook down for nothing.
    let threads = match items.len() {
        0 | 1 => 1,
        count => thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MAX_THREADS)
            .min(count),
    };
    let mut results = thread::scope(|scope| {
        // If a helper cannot be started, this thread does its share.
        let start_helper = |_| thread::Builder::new().spawn_scoped(scope, work_off).ok();
        let helpers: Vec<_> = (1..threads).filter_map(start_helper).collect();
        let mut results = work_off();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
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
}
