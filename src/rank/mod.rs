//! Chooses the docs and the resources that a prompt needs.
//!
//! [`Ranker`] parses the `prompt`, and takes the docs that it `names` and those whose `triggers`
//! fire. It scores the other docs by their words (`lexical`, over the `index`). `ranking` weighs
//! these and other `signals`, and decides how high a doc must score. `suggest` matches the user's
//! agents, commands and skills with the same terms and synonyms.

mod bm25;
mod explanation;
mod focus;
mod gather;
mod index;
mod inverted;
mod language;
mod lexical;
mod names;
mod passages;
mod paste;
pub mod prompt;
mod ranker;
mod ranking;
pub mod references;
mod request;
mod selection;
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
pub use ranker::Ranker;
pub use request::{Pick, Query};
pub use selection::Selection;

use crate::cache;
use crate::catalog::Catalog;
use crate::place::Place;

/// Builds the word index. It also prunes the caches, since no prompt waits for it.
pub fn build_caches(place: &Place, catalog: &Catalog) -> Result<()> {
    cache::prune(&place.env);
    index::WordIndex::default().sync(&cache::search_folder(place), catalog, None)
}
