//! The list of docs, kept up to date and cached on disk.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::candidate;
use super::crawl::{self, Crawled};
use super::deadline;
use super::doc::{Doc, LeftOut, Scope};
use super::found::{Content, TooManyDocs};
use super::roots::Plan;
use super::snapshot::FsSnapshot;
use super::tree::{self, Tree};
use crate::cache::Cache;
use crate::config::Config;
use crate::place::Place;
use crate::stamp::Stamp;
use crate::text;

pub struct Catalog {
    place: Place,
    config: Config,
    plan: Plan,
    cache: Cache,
    tree_cache: Cache,
    state: State,
    /// What has changed since the last crawl that succeeded.
    staleness: Staleness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Fresh,
    /// Docs were edited, and git's list of files still holds.
    Texts,
    Files,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    generation: u64,
    outcome: Crawled,
    /// This is remembered, so that not every prompt has to count them again.
    has_too_many_docs: bool,
    git_failure: Option<String>,
    /// Which version of the cached tree the docs come from.
    tree_version: Option<u64>,
    snapshot: FsSnapshot<Content>,
}

impl Catalog {
    /// Loads the cache and brings it up to date. With `index`, that index.json is the project's
    /// list of candidates. Past `deadline` it fails with [`OutOfTime`](super::deadline::OutOfTime).
    pub fn open(
        place: &Place,
        config: &Config,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        if let Some(index) = index {
            place.check_links(index)?;
        }
        let plan = Plan::new(place, config, index);
        let cache = plan.cache(place);
        let state: Option<State> = cache.load();
        let mut catalog = Self {
            place: place.clone(),
            config: config.clone(),
            plan,
            cache,
            tree_cache: tree::cache(place),
            staleness: if state.is_some() {
                Staleness::Fresh
            } else {
                Staleness::Files
            },
            state: state.unwrap_or_default(),
        };
        catalog.note_changes(None);
        if deadline.is_none() {
            catalog.ask_git_again();
        }
        catalog.update(deadline)?;
        Ok(catalog)
    }

    /// With no prompt waiting, there is time to try again a git that failed, and to ask about the
    /// folders that are not checked.
    fn ask_git_again(&mut self) {
        // A supervisor opens such a project anew at each prompt, which would count its docs again.
        if self.state.git_failure.is_some() && !self.state.has_too_many_docs {
            self.staleness = Staleness::Files;
        }
        if self.is_large()
            && self.staleness != Staleness::Files
            && let Some(checkout) = &self.plan.checkout
        {
            match tree::renew_cache(&self.place, checkout) {
                Ok(false) => {}
                Ok(true) => self.staleness = Staleness::Texts,
                Err(_) => self.staleness = Staleness::Files,
            }
        }
    }

    /// The cache that [`Self::open`] would use.
    pub fn cache_for(place: &Place, config: &Config, index: Option<&Path>) -> Cache {
        Plan::new(place, config, index).cache(place)
    }

    /// Checks all files for changes, or with `changed` only the paths that a file watcher reported.
    /// Returns whether the docs had to be searched for again.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> Result<bool> {
        self.note_changes(changed);
        let is_stale = self.staleness != Staleness::Fresh;
        self.update(None)?;
        Ok(is_stale)
    }

    fn note_changes(&mut self, changed: Option<&[PathBuf]>) {
        for path in self.state.snapshot.take_expired(changed) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let was_edited = candidate::is_document(&name) && path.is_file();
            let staleness = if was_edited {
                Staleness::Texts
            } else {
                Staleness::Files
            };
            self.staleness = self.staleness.max(staleness);
        }
        if self.state.outcome.tree_is_outdated {
            self.staleness = Staleness::Files;
        } else if self.has_newer_tree() {
            self.staleness = self.staleness.max(Staleness::Texts);
        }
    }

    fn update(&mut self, deadline: Option<Instant>) -> Result<()> {
        if self.staleness != Staleness::Fresh {
            self.rebuild(deadline)?;
        }
        if self.state.has_too_many_docs {
            return Err(TooManyDocs.into());
        }
        Ok(())
    }

    fn rebuild(&mut self, deadline: Option<Instant>) -> Result<()> {
        let tree = self.tree(deadline)?;
        let state = &mut self.state;
        let crawled = crawl::run(
            &self.place,
            &self.plan,
            &self.config,
            tree.as_ref(),
            &mut state.snapshot,
            deadline,
        );
        state.has_too_many_docs = crawled
            .as_ref()
            .is_err_and(|error| error.is::<TooManyDocs>());
        let outcome = if state.has_too_many_docs {
            state.snapshot.forget_documents();
            Crawled::default()
        } else {
            crawled?
        };
        state.snapshot.forget_unused();
        for warning in &outcome.warnings {
            if state.outcome.warnings.binary_search(warning).is_err() {
                log::warn!("{warning}");
            }
        }
        state.generation = fingerprint(&outcome.docs);
        state.outcome = outcome;
        self.staleness = Staleness::Fresh;
        self.cache.save(state);
        Ok(())
    }

    /// Git's list of files, from the cache unless files have come or gone.
    fn tree(&mut self, deadline: Option<Instant>) -> Result<Option<Tree>> {
        let Some(checkout) = &self.plan.checkout else {
            return Ok(None);
        };
        if self.staleness == Staleness::Texts && self.state.git_failure.is_none() {
            self.state.tree_version = self.tree_version();
            if let Some(tree) = self.tree_cache.load() {
                return Ok(Some(tree));
            }
        }
        match Tree::list(&self.place, checkout, deadline) {
            Ok(tree) => {
                self.tree_cache.save(&tree);
                self.state.tree_version = self.tree_version();
                self.state.git_failure = None;
                Ok(Some(tree))
            }
            Err(error) => {
                deadline::check(deadline)?;
                self.state.git_failure = Some(format!("{error:#}"));
                Ok(None)
            }
        }
    }

    fn tree_version(&self) -> Option<u64> {
        Stamp::at(&self.tree_cache.file).digest
    }

    /// Whether [`Self::refresh`] has work to do that no file watcher would report.
    pub fn is_behind_git(&self) -> bool {
        self.state.outcome.tree_is_outdated || self.has_newer_tree()
    }

    /// Whether git, asked in the background, has found docs in a folder that is not checked.
    fn has_newer_tree(&self) -> bool {
        self.is_large()
            && self
                .tree_version()
                .is_some_and(|now| Some(now) != self.state.tree_version)
    }

    /// Whether the repository has too many folders to check them all before a prompt.
    pub fn is_large(&self) -> bool {
        self.state.outcome.is_large
    }

    /// Why git could not list the repository, if so. Only the usual places were then searched.
    pub fn git_failure(&self) -> Option<&str> {
        self.state.git_failure.as_deref()
    }

    /// The documents and folders that are not in the catalog, sorted by path.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.state.outcome.left_out
    }

    /// Whether every document of the repository was considered, and not only some roots.
    pub fn takes_whole_tree(&self) -> bool {
        self.plan.takes_whole_tree()
    }

    /// A fingerprint of [`Self::docs`] with all their fields, which is the same in every process.
    pub fn generation(&self) -> u64 {
        self.state.generation
    }

    /// The file that is rewritten whenever any process finds a change.
    pub fn cache_file(&self) -> &Path {
        &self.cache.file
    }

    /// The global docs and then the project's, each sorted by path.
    pub fn docs(&self) -> &[Doc] {
        &self.state.outcome.docs
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        let scope = if path.starts_with('/') {
            Scope::Global
        } else {
            Scope::Project
        };
        self.docs()
            .binary_search_by(|doc| (doc.scope, doc.path.as_str()).cmp(&(scope, path)))
            .ok()
    }

    /// Whether the project has Spec Kit features, of which the current one differs by checkout.
    pub fn has_spec(&self) -> bool {
        self.state.outcome.has_spec
    }

    /// The folders in which a change could alter the catalog, each to be watched without its
    /// subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.state
            .snapshot
            .folders(&[&self.plan.project, &self.plan.home])
    }

    /// The files that were skipped, each with the cause.
    pub fn warnings(&self) -> &[String] {
        &self.state.outcome.warnings
    }
}

fn fingerprint(docs: &[Doc]) -> u64 {
    // A path that is not UTF-8 cannot be serialized.
    text::hash(postcard::to_stdvec(docs).unwrap_or_else(|_| format!("{docs:?}").into_bytes()))
}
