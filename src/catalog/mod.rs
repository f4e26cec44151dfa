//! Finds a project's docs and resources on disk, and keeps both lists up to date.
//!
//! [`Catalog`] lists the docs. `crawl` finds them, starting from the `roots`, and a `snapshot`
//! records every file and folder that the crawl looked at. So the list is rebuilt only after a
//! change, and only the changed files are read again.
//!
//! [`Resources`] does the same for a CLI's agents, commands, skills and output styles.

mod candidate;
mod changes;
mod classify;
mod crawl;
mod doc;
mod docs;
pub mod frontmatter;
mod globs;
mod ignored;
pub mod index;
pub mod markup;
pub mod outline;
mod pattern;
mod repository;
pub mod resources;
mod role;
mod roots;
mod rules;
pub mod sections;
mod snapshot;
#[cfg(test)]
mod tests;
pub mod tracked;

pub use changes::changed_files;
pub use classify::{Texts, find_copies};
pub use crawl::OutOfTime;
pub use doc::{Body, Doc, Mode, Scope};
pub use docs::Catalog;
pub use globs::DocGlobs;
pub use resources::{Resource, Resources};
pub use role::Role;
pub use sections::Section;
