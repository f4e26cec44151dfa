//! Finds a project's docs and resources on disk, and keeps both lists up to date.
//!
//! [`Catalog`] lists the docs. `crawl` takes them from the `tree` that git lists, less the `junk`,
//! and from the `roots`. A `snapshot` records every file and folder that the crawl looked at. So
//! the list is rebuilt only after a change, and only the changed files are read again.
//!
//! [`Resources`] does the same for a CLI's agents, commands, skills and output styles.

mod body;
mod candidate;
pub mod changes;
mod classify;
mod crawl;
pub mod deadline;
mod doc;
mod docs;
mod found;
pub mod frontmatter;
mod gate;
pub mod index;
mod junk;
mod locate;
pub mod markup;
pub mod outline;
mod packages;
mod remembered;
pub mod resources;
mod roots;
pub mod secrets;
pub mod sections;
mod snapshot;
mod spec_kit;
#[cfg(test)]
mod tests;
mod tree;
mod walk;
mod when;
mod whole;

pub use body::{Bodies, Body};
pub use candidate::{
    file_name, is_front_page, is_instruction_file, is_pull_request_template, is_remembered, parent,
    rule_owner,
};
pub use classify::{Texts, find_copies};
pub use deadline::OutOfTime;
pub use doc::{Doc, LeftOut, Role, Scope};
pub use docs::Catalog;
pub use packages::is_manifest;
pub use resources::{Resource, Resources};
pub use sections::Section;
pub use when::When;
