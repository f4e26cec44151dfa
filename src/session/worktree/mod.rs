//! The worktrees that sessions work in: making one ready, and removing it without losing work.

mod furnish;
mod make;
mod remove;
mod repository;
mod unsaved;

pub use make::{Prepared, prepare};
pub use remove::{check_removable, remove};
