//! All that a project can offer one agent, loaded and ready to rank.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::held::{Held, Share};
use super::suggestions::Suggestions;
use crate::agent::{Agent, instructions};
use crate::catalog::{Catalog, Doc, Scope, git};
use crate::config::Config;
use crate::paths::Paths;
use crate::select::{Pick, Request, Selection, Selector};
use crate::store::{ItemKind, Steering};

pub struct Project {
    pub(super) paths: Paths,
    pub(super) config: Config,
    agent: Agent,
    pub(super) catalog: Catalog,
    pub(super) selector: Selector,
    pub(super) suggestions: Suggestions,
    /// The files that the CLI loads by itself.
    own_files: Vec<PathBuf>,
    /// False in a folder that the user has told the CLI not to trust.
    pub(super) trusted: bool,
    /// What sending every doc would cost.
    pub(super) tokens: usize,
}

/// A prompt, with what its conversation and session bring to it.
pub(super) struct Ask<'a> {
    pub prompt: &'a str,
    pub previous: &'a [String],
    pub held: &'a Held,
    pub steering: &'a Steering,
    pub deadline: Instant,
    pub explain: bool,
}

impl Project {
    /// Past `deadline`, this fails with [`crate::catalog::OutOfTime`].
    pub fn open(
        paths: &Paths,
        config: &Config,
        agent: Agent,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let (catalog, suggestions) = (
            Catalog::open(paths, config, index, deadline)?,
            Suggestions::open(paths, config, agent, deadline),
        );
        let selector = Selector::open(paths, config, &catalog, deadline)?;
        let (paths, config) = (paths.clone(), config.clone());
        let mut library = Self {
            paths,
            config,
            agent,
            catalog,
            selector,
            suggestions,
            own_files: Vec::new(),
            trusted: true,
            tokens: 0,
        };
        library.read_agent_settings();
        library.count_tokens();
        Ok(library)
    }

    /// Catches up with the files: all of them, or those that a watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> Result<()> {
        let before = self.catalog.generation();
        if changed.is_none_or(|changed| !changed.is_empty()) {
            self.suggestions.refresh(changed);
            self.catalog.refresh(changed)?;
        }
        if self.catalog.generation() != before {
            self.read_agent_settings();
            self.count_tokens();
        }
        self.selector.sync(&self.catalog)
    }

    /// Reads what the CLI itself reads when a conversation starts.
    pub fn read_agent_settings(&mut self) {
        self.own_files = instructions::loaded(self.agent, &self.paths);
        self.trusted = !self.agent.distrusts(&self.paths);
    }

    fn count_tokens(&mut self) {
        self.tokens = self.catalog.docs().iter().map(|doc| doc.tokens).sum();
    }

    /// The folders in which a change could matter.
    pub fn watched(&self) -> Vec<PathBuf> {
        [self.catalog.watched(), self.suggestions.watched()].concat()
    }

    /// Loads the embedding model now, so that no prompt waits for it.
    pub fn warm(&mut self) {
        self.selector.warm();
    }

    pub fn lacks_embeddings(&self) -> bool {
        self.selector.lacks_embeddings()
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn cache_hits(&self) -> (u64, u64) {
        self.suggestions.cache_hits()
    }

    /// The docs for a prompt, pinned ones first.
    pub(super) fn select(&mut self, ask: &Ask) -> Selection {
        let eligible = |doc: &Doc| {
            (self.trusted || doc.scope == Scope::Global)
                && !ask.steering.muted.contains(&doc.path)
                && !self
                    .own_files
                    .iter()
                    .any(|own| own.as_os_str() == doc.file.as_os_str())
        };
        let request = Request {
            prompt: ask.prompt,
            previous: ask.previous,
            changed_files: &git::changed_files(&self.paths, &self.config, &self.catalog),
            eligible: &eligible,
            held: &|doc| ask.held.share(ItemKind::Doc, &doc.path, doc.hash) == Share::Whole,
            deadline: ask.deadline,
            explain: ask.explain,
        };
        let mut selection = self.selector.select(&self.catalog, &request);
        let pinned = ask
            .steering
            .pinned
            .iter()
            .filter_map(|path| self.catalog.find(path));
        let pinned: Vec<usize> = pinned
            .filter(|&doc| eligible(&self.catalog.docs()[doc]))
            .collect();
        selection.docs.retain(|pick| !pinned.contains(&pick.doc));
        selection.docs.splice(
            ..0,
            pinned.into_iter().map(|doc| Pick {
                doc,
                score: 1.0,
                reason: "pinned".into(),
            }),
        );
        selection
    }
}
