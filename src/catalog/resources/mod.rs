//! The agents, commands, skills and output styles that a CLI can use.
//!
//! `definition` parses one file, `scan` searches one folder, and `list` merges the folders into one
//! list and keeps that up to date.

pub mod definition;
mod list;
mod resource;
mod scan;

pub use list::Resources;
pub use resource::Resource;
