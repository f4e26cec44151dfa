//! A client for the language servers that the user has named.
//!
//! A [`Checker`] is a thread that shows files to servers and keeps their errors. It has a
//! `LanguageServer` for each name and root, and each of those has a `Document` for each file. All
//! that can be slow happens on that thread or on a connection's own, so a hook waits only as long
//! as it chooses to.

mod baseline;
mod channel;
mod checker;
mod connection;
mod disk;
mod document;
pub mod faults;
mod fleet;
mod group;
mod known_errors;
mod languages;
mod mentions;
mod probe;
mod protocol;
mod server;
mod settings;

pub use checker::{Checker, Cue, Inquiry};
pub use fleet::Finding;
pub use languages::{KNOWN_SERVERS, KnownServer};
pub use probe::probe;
pub use settings::ServerSettings;
