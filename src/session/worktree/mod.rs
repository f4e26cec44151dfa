//! The worktrees that sessions work in: making one ready, seeing how its branch stands, merging
//! it, and removing it without losing work.

mod furnish;
mod make;
pub mod merge;
mod remove;
mod repository;
pub mod rollback;
pub mod survey;
mod unsaved;

pub use make::{Prepared, prepare};
use remove::list;
pub use remove::{check_removable, remove};
