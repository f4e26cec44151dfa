//! Which files a tool call touches and which commands it runs, worked out from the call's text. Nothing is ever run.

mod act;
pub mod patch;
pub mod shell;
mod shell_syntax;
mod touched;
mod wrappers;

pub use act::{Act, Action, Ran};
pub(super) use touched::Touched;
