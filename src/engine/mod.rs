//! The one path that every event takes, whoever reports it.
//!
//! [`Engine::handle`] records the event, turns it into a trigger, asks each source for candidates,
//! packs them into the budget and claims the result. The engine knows nothing of tmux or sockets,
//! so the supervisor, a lone hook, the relay and `ctxsup select` all share it.
//!
//! A delivery enters the ledger in three steps. `handle` claims it in one transaction, so that
//! parallel hooks agree on who sends what. The caller then hands the text over, and
//! [`Engine::confirm`] makes it history. A claim that is never confirmed expires.

mod calls;
mod courier;
mod delivery;
mod ledger;
mod location;
#[cfg(test)]
mod model_test;
mod moment;
mod offer;
mod opened;
mod owner;
mod pack;
mod pipeline;
mod preview;
mod project;
mod record;
mod render;
mod scopes;
mod skip_tag;
mod timing;
mod touched;
mod trigger;
mod turn;
mod window;

pub use delivery::Delivery;
pub use owner::Owner;
pub use pipeline::Engine;
pub use preview::{Preview, Shown};
pub use project::{CatalogSettings, Project, Projects};
pub use timing::{LOCK_TIMEOUT, TIME_PER_EVENT, Timing};
