//! Which files a tool call touched, worked out from the call's text. Nothing is ever run.

pub mod patch;
pub mod shell;
mod shell_syntax;
mod touched;

pub(super) use touched::Touched;
