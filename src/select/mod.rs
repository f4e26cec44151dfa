//! Prompt and catalog to ranked docs and resources.
//!
//! [`Selector`] takes a `prompt` apart, and fires the `triggers` of docs that apply by rule. It scores the others by
//! their words (`lexical`, over the `index`) and, where there is a `model`, by their meaning (`semantic`, over the
//! `vectors` that `build` makes). `ranking` adds the two and sets the bars; the `llm` may choose in its place.

pub mod bm25;
mod build;
mod chunks;
mod download;
mod embedder;
mod explanation;
mod http;
mod index;
mod lexical;
pub mod llm;
pub mod measures;
mod model;
mod passages;
pub mod prompt;
mod ranking;
mod selector;
mod semantic;
pub mod suggest;
mod synonyms;
pub mod terms;
mod triggers;
mod vectors;
pub mod wordpiece;

use std::time::Instant;

use anyhow::Result;
pub use download::pull as pull_model;
pub use explanation::Explanation;
pub use selector::Selector;

use crate::cache;
use crate::catalog::{Catalog, Doc};
use crate::config::Config;
use crate::paths::Paths;

pub struct Request<'a> {
    pub prompt: &'a str,
    /// [`Selection::terms`] of the conversation's last prompt that had any.
    pub previous: &'a [String],
    /// From git, relative to the project.
    pub changed_files: &'a [String],
    /// Whether a doc may be selected or pointed to at all.
    pub eligible: &'a dyn Fn(&Doc) -> bool,
    /// Whether the conversation holds a doc whole. It is still ranked, so that no runner-up takes its place, but it is
    /// not offered to the LLM.
    pub held: &'a dyn Fn(&Doc) -> bool,
    pub deadline: Instant,
    pub explain: bool,
}

#[derive(Debug, Default)]
pub struct Selection {
    /// Those that apply by rule, then the ranked ones from the best down, then those of changed files.
    pub docs: Vec<Pick>,
    pub pointers: Vec<Pick>,
    /// A few sorted words of the prompt, all of which occur in the docs. Safe to store.
    pub terms: Vec<String>,
    /// Why the configured selector gave no answer.
    pub failure: Option<String>,
    /// There is a model, but too few docs are embedded for it to be used.
    pub awaits_embeddings: bool,
    pub explanation: Option<Explanation>,
    query: Vec<prompt::Term>,
    meaning: Option<vectors::Vector>,
}

impl Selection {
    fn has(&self, doc: usize) -> bool {
        self.docs
            .iter()
            .chain(&self.pointers)
            .any(|pick| pick.doc == doc)
    }
}

#[derive(Clone, Debug)]
pub struct Pick {
    /// Into [`Catalog::docs`].
    pub doc: usize,
    pub score: f32,
    /// For people. A pointer may have none.
    pub reason: String,
}

/// Builds the lexical index and, with a model, the embeddings. `progress` is told the docs done and to do.
pub fn build_caches(
    paths: &Paths,
    config: &Config,
    catalog: &Catalog,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    cache::prune(paths);
    let folder = cache::search_folder(paths);
    let _lock = cache::lock(&folder)?;
    index::Index::default().sync(&folder.join("index"), catalog, None)?;
    model::Files::in_use(paths, config).map_or(Ok(()), |model| {
        build::embed(&folder, &model, catalog, progress)
    })
}

pub fn model_present(paths: &Paths, config: &Config) -> bool {
    model::Files::in_use(paths, config).is_some()
}

/// A path that a person or an LLM wrote, as the catalog spells it.
fn slashed(path: &str) -> String {
    path.trim()
        .replace('\\', "/")
        .trim_start_matches("./")
        .to_owned()
}
