//! What ctxsup knows about the agent CLIs.
//!
//! The files form three layers, and each uses only the layers below it:
//!
//! 1. `dispatch` has the [`Agent`] enum, whose one `match` picks a CLI's spec. `install` uses it.
//! 2. `claude/`, `gemini/` and `codex/` each hold the code for one CLI, and fill in a `SPEC`.
//! 3. The other files hold what the CLIs have in common. Most define one part of `spec::Spec`.

mod claude;
pub mod codex;
pub mod dialog;
mod dispatch;
mod event;
pub mod folders;
mod gemini;
mod hook_edit;
mod hooks;
pub mod install;
pub mod instructions;
pub mod launch;
pub mod limits;
pub mod one_shot;
mod options;
pub mod past;
pub mod payload;
pub mod screen;
pub mod settings;
mod spec;
#[cfg(test)]
mod tests;
pub mod tools;
pub mod transcript;
pub mod turn;

pub use dispatch::Agent;
#[cfg(test)]
pub use event::Briefing;
pub use event::{
    ContextId, Deed, Event, EventKind, StartReason, ToolCalls, TouchedFile, UNNAMED_SUBAGENT,
};
pub use launch::{Launch, Route};
