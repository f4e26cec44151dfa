//! Everything that ctxsup says to tmux. Targets are always ids, because tmux matches names by
//! prefix.

mod command;
mod pane;
mod server;
mod start;

pub use command::{check_version, program};
pub use pane::{AttachEnd, Pane};
pub use server::Server;
pub use start::{PaneSize, PaneSpec, open};
