//! Chooses the docs and the resources that a prompt needs.
//!
//! [`Selector`] parses the `prompt`, and takes the docs that it `names` and those whose `triggers`
//! fire. It scores the other docs by their words (`lexical`, over the `index`) and, if there is an
//! embedding model, by their meaning (`semantic`, over the vectors that `embed` makes). `ranking`
//! weighs these and other `signals`, and decides how high a doc must score. `suggest` matches the
//! user's agents, commands and skills with the same terms and synonyms.

mod bm25;
mod embed;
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
mod semantic;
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
pub use embed::download::pull as pull_model;
#[cfg(fuzzing)]
pub use embed::wordpiece;
pub use explanation::Explanation;
pub use request::{Pick, Request};
pub use selection::Selection;
pub use selector::Selector;

use self::embed::model::ModelFiles;
use crate::cache;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::paths::Paths;

/// Builds the word index and, if there is a model, the embeddings. It also prunes the caches, since
/// no prompt waits for it. `progress` is called with the number of docs embedded and their total.
pub fn build_caches(
    paths: &Paths,
    config: &Config,
    catalog: &Catalog,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    cache::prune(paths);
    let folder = cache::search_folder(paths);
    let _lock = cache::lock(&folder)?;
    index::Index::default().sync(&folder, catalog, None)?;
    match ModelFiles::in_use(paths, config) {
        Some(model) => embed::build::embed_missing(&folder, &model, catalog, progress),
        None => Ok(()),
    }
}

/// Loads the embedding model and embeds a text. It is `None` if no model is in use.
pub fn try_model(paths: &Paths, config: &Config) -> Option<Result<()>> {
    ModelFiles::in_use(paths, config).map(|files| embed::download::try_files(&files))
}

/// Whether the embedding model is enabled and its files are on disk.
pub fn model_present(paths: &Paths, config: &Config) -> bool {
    ModelFiles::in_use(paths, config).is_some()
}
