//! Giving up in time for the prompt that is waiting.

use std::fmt;
use std::time::Instant;

/// The deadline passed before the catalog was complete.
#[derive(Debug)]
pub struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the docs could not be listed in time")
    }
}

impl std::error::Error for OutOfTime {}

pub fn check(deadline: Option<Instant>) -> Result<(), OutOfTime> {
    if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
        Err(OutOfTime)
    } else {
        Ok(())
    }
}
