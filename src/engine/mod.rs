//! The one path that every event takes, whoever reports it.
//!
//! [`Engine::handle`] records the event, turns it into a trigger, asks each source for candidates,
//! packs them into the budget and claims the result. The engine knows nothing of tmux or sockets,
//! so the supervisor, a lone hook, the relay and `ctxsup select` all share it.
//!
//! A delivery enters the ledger in three steps. `handle` claims it in one transaction, so that
//! parallel hooks agree on who sends what. The caller then hands the text over, and
//! [`Engine::confirm`] makes it history. A claim that is never confirmed expires.

mod claim;
mod handle;
mod holds;
mod ledger;
#[cfg(test)]
mod model_test;
mod owner;
mod pack;
mod preview;
mod progress;
mod record;
mod render;
mod signs;
mod subagents;
mod tool_calls;

pub use claim::Delivery;
pub use handle::{Engine, LOCK_TIMEOUT, Projects, TIME_PER_EVENT, Timing};
pub use holds::steps_owed_by;
pub use owner::Owner;
pub use preview::{Preview, Shown};
