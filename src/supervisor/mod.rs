//! The processes in a session's pane.
//!
//! ```text
//! ctxsup run ── tmux ── keeper ── supervisor ── agent ── ctxsup hook
//!      └─── hand-over socket ───────┘   └──── callback socket ───┘
//! ```
//!
//! `pane` is the supervisor's main function. One thread owns the `state`, with the engine and the
//! projects that the `loader` keeps warm. The `server` for hooks, the status `monitor` and the
//! relay send that thread work through a `handle`.

mod child;
mod handle;
pub mod keeper;
mod loader;
mod lookout;
mod monitor;
mod notifier;
pub mod pane;
mod server;
mod standing;
mod state;
mod tripwire;
mod warm_project;
mod watch;
