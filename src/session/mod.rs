//! Sessions as the commands see them: starting one, attaching to it, and steering it from outside.
//!
//! Every way to start an agent builds a [`plan::LaunchPlan`] and gives it to [`launch::launch`].
//! Nothing here prints: what the user should be told is handed to the caller as a
//! [`crate::notice::Notice`].

pub mod appends;
pub mod attach;
pub mod control;
pub mod fork;
pub mod glance;
pub mod handover;
pub mod launch;
mod leftovers;
pub mod liveness;
pub mod origin;
mod paste;
pub mod plan;
pub mod program;
mod prompt_flags;
pub mod resume;
pub mod work;
pub mod worktree;
