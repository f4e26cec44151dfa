//! How long an event may take.

use std::time::{Duration, Instant};

use crate::store;

/// How long the work on one event may take. The rest of a hook's 3 s is for starting the process
/// and for printing the reply.
pub const TIME_PER_EVENT: Duration = Duration::from_millis(2300);
/// How long the work on an event waits for another process's lock on the DB.
pub const LOCK_TIMEOUT: Duration = Duration::from_millis(1500);

/// When an event came, and by when it must be answered.
#[derive(Clone, Copy)]
pub struct Timing {
    /// The wall clock, in the DB's unit. It is passed in so that tests can set it.
    pub now: i64,
    pub deadline: Instant,
}

impl Timing {
    pub fn until(deadline: Instant) -> Self {
        Self {
            now: store::now(),
            deadline,
        }
    }

    /// For an event that has just arrived.
    pub fn starting_now() -> Self {
        Self::until(Instant::now() + TIME_PER_EVENT)
    }

    /// The moment at which half of the time that is left now will have passed.
    pub fn halfway(&self) -> Instant {
        self.deadline - self.deadline.saturating_duration_since(Instant::now()) / 2
    }
}
