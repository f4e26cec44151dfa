//! The list of docs, kept up to date and cached on disk.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use anyhow::{Context, Result};
use lru::LruCache;
use serde::{Deserialize, Serialize};

use super::crawl;
use super::doc::{Body, Doc, Scope};
use super::outline::Outline;
use super::roots::{Plan, SPEC_FOLDERS};
use super::snapshot::{FsSnapshot, Stamp, cache_format};
use crate::cache;
use crate::config::Config;
use crate::parallel::lock;
use crate::paths::Paths;
use crate::text;

pub struct Catalog {
    plan: Plan,
    cache: PathBuf,
    state: State,
    /// Whether files have changed since the last crawl that succeeded.
    stale: bool,
    bodies: Mutex<LruCache<PathBuf, (Stamp, Arc<Body>)>>,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    generation: u64,
    docs: Vec<Doc>,
    warnings: Vec<String>,
    snapshot: FsSnapshot<Outline>,
}

impl Catalog {
    /// Loads the cache and brings it up to date. With `index`, that index.json is the project's
    /// list of candidates. Past `deadline` it fails with [`OutOfTime`](crawl::OutOfTime).
    pub fn open(
        paths: &Paths,
        config: &Config,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let plan = Plan::new(paths, config, index);
        let cache = cache::file(paths, cache::CATALOG, &plan);
        let state: Option<State> = cache::load(&cache, cache_format()).map(|(state, _)| state);
        let capacity = NonZeroUsize::new(config.docs.cache_entries).unwrap_or(NonZeroUsize::MIN);
        // `LruCache::new` would reserve memory for the whole capacity, which the user may set very
        // high.
        let mut bodies = LruCache::unbounded();
        bodies.resize(capacity);
        let mut catalog = Self {
            plan,
            cache,
            stale: state.is_none(),
            state: state.unwrap_or_default(),
            bodies: bodies.into(),
        };
        catalog.update(None, deadline)?;
        Ok(catalog)
    }

    /// Checks all files for changes, or with `changed` only the paths that a file watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> Result<()> {
        self.update(changed, None)
    }

    fn update(&mut self, changed: Option<&[PathBuf]>, deadline: Option<Instant>) -> Result<()> {
        let state = &mut self.state;
        self.stale |= state.snapshot.expire(changed);
        if !self.stale {
            return Ok(());
        }
        let (docs, warnings) = crawl::run(&self.plan, &mut state.snapshot, deadline)?;
        state.snapshot.forget_unused();
        for warning in &warnings {
            if state.warnings.binary_search(warning).is_err() {
                log::warn!("{warning}");
            }
        }
        state.generation = fingerprint(&docs);
        state.docs = docs;
        state.warnings = warnings;
        self.stale = false;
        cache::save_or_warn(&self.cache, cache_format(), state, &[]);
        Ok(())
    }

    /// A fingerprint of [`Self::docs`] with all their fields, which is the same in every process.
    pub fn generation(&self) -> u64 {
        self.state.generation
    }

    /// The global docs and then the project's, each sorted by path.
    pub fn docs(&self) -> &[Doc] {
        &self.state.docs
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

    /// Whether some docs may be here only because of the current branch.
    pub fn has_spec(&self) -> bool {
        self.docs().iter().any(|doc| {
            SPEC_FOLDERS
                .iter()
                .any(|folder| Path::new(&doc.path).starts_with(folder))
        })
    }

    /// The doc's text as it is on disk now.
    pub fn body(&self, doc: &Doc) -> Result<Arc<Body>> {
        let meta = doc
            .file
            .symlink_metadata()
            .with_context(|| format!("cannot read {}", doc.file.display()))?;
        let bodies = || lock(&self.bodies);
        if let Some((stamp, body)) = bodies().get(&doc.file)
            && stamp.is_current(&meta)
        {
            return Ok(body.clone());
        }
        let (stamp, body) = (Stamp::of(&meta), Arc::new(Body::read(doc)?));
        bodies().put(doc.file.clone(), (stamp, body.clone()));
        Ok(body)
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
        &self.state.warnings
    }
}

fn fingerprint(docs: &[Doc]) -> u64 {
    // A path that is not UTF-8 cannot be serialized.
    text::hash(postcard::to_stdvec(docs).unwrap_or_else(|_| format!("{docs:?}").into_bytes()))
}
