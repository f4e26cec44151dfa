//! The agents, commands, skills and output styles that a CLI can use.
//!
//! `definition` parses one file, `scan` searches one folder, `scanned_folder` keeps each folder's
//! result up to date, and `list` merges the folders into one list.

pub mod definition;
mod list;
mod resource;
mod scan;
mod scanned_folder;

pub use list::Resources;
pub use resource::Resource;
