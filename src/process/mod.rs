//! Other processes: what the system says about them, and running one with a time limit.

mod identity;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "macos"))]
mod procfs;
mod run;

#[cfg(target_os = "macos")]
use macos as system;
#[cfg(not(target_os = "macos"))]
use procfs as system;

pub use identity::{Process, arguments, caller, descends_from, pid, signal};
pub use run::{TimedOut, output_by};
pub use system::{executable, is_busy};
