//! Reads the markup of a doc's body.

mod format;

pub use format::Format;
