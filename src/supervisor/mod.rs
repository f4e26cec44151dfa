//! Sessions as processes: starting one, the supervisor in its pane, and reaching it from outside.
//!
//! ```text
//! ctxsup run ── tmux ── keeper ── supervisor ── agent ── ctxsup hook
//!      └─── hand-over socket ───────┘   └──── callback socket ───┘
//! ```

mod child;
pub mod keeper;
mod loader;
mod monitor;
pub mod pane;
mod server;
pub mod state;
mod watch;
