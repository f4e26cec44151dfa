//! Adding our hook to a CLI's settings file and taking it out, without disturbing anything else.

pub mod change;
pub mod handlers;
pub mod json;
pub mod spec;
pub mod toml;
