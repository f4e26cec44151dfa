//! Chooses the docs and the resources that a prompt needs.
//!
//! [`Selector`] parses the `prompt`, and takes the docs that it `names` and those whose `triggers`
//! fire. It scores the other docs by their words (`lexical`, over the `index`). `ranking` weighs
//! these and other `signals`, and decides how high a doc must score. `suggest` matches the user's
//! agents, commands and skills with the same terms and synonyms.

mod bm25;
mod explanation;
mod gather;
pub mod http;
mod index;
mod inverted;
mod language;
mod lexical;
pub mod measures;
mod names;
mod passages;
mod paste;
mod place;
pub mod prompt;
mod proxy;
mod ranking;
mod references;
mod request;
mod selection;
mod selector;
mod signals;
mod situation;
pub mod suggest;
mod synonyms;
pub mod terms;
mod topic;
mod trace;
mod triggers;
mod versions;
mod words;

use anyhow::Result;
pub use explanation::Explanation;
pub use request::{Pick, Request};
pub use selection::Selection;
pub use selector::Selector;

use crate::cache;
use crate::catalog::Catalog;
use crate::paths::Paths;

/// Builds the word index. It also prunes the caches, since no prompt waits for it.
pub fn build_caches(paths: &Paths, catalog: &Catalog) -> Result<()> {
    cache::prune(paths);
    index::Index::default().sync(&cache::search_folder(paths), catalog, None)
}
