//! The resources that one CLI can use, kept up to date and cached on disk.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::resource::{Resource, Skipped};
use super::scan::Settings;
use super::sources::{self, Source};
use super::survey::{self, Survey};
use super::{Scope, cache};
use crate::agent::Agent;
use crate::agent::folders::{self, Kind};
use crate::config::Config;
use crate::paths::Paths;
use crate::text;

pub struct Resources {
    paths: Paths,
    settings: Settings,
    timeout: Duration,
    cache: PathBuf,
    state: State,
    reads: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    generation: u64,
    /// Of the CLI's settings, which say what the sources are.
    consulted: Survey<()>,
    sources: Vec<Source>,
    listed: Vec<Listed>,
    disabled: Vec<String>,
    skipped: Vec<Skipped>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    source: usize,
    finding: usize,
    /// A global resource that one of the project's overrides. It is back wherever the project is not trusted.
    overridden: bool,
}

impl Resources {
    /// Never fails: what cannot be read, or not by `deadline`, is among the [`Self::skipped`].
    pub fn open(paths: &Paths, config: &Config, agent: Agent, deadline: Option<Instant>) -> Self {
        let settings = Settings {
            agent,
            project: paths.project.clone(),
            max_files: config.discovery.max_files,
        };
        let cache = cache::file(
            paths,
            "resources",
            &(&settings, &paths.cwd, &paths.home, agent.home(paths)),
        );
        let timeout = Duration::from_millis(config.discovery.timeout_ms.min(u32::MAX.into()));
        let state = cache::load(&cache).unwrap_or_default();
        let mut resources = Self {
            paths: paths.clone(),
            settings,
            timeout,
            cache,
            state,
            reads: 0,
        };
        resources.update(None, deadline);
        resources
    }

    /// Catches up with the disk: with all of it, or with the paths that a file watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) {
        self.update(changed, None);
    }

    fn update(&mut self, changed: Option<&[PathBuf]>, deadline: Option<Instant>) {
        let moved = self.state.consulted.expire(changed) || self.state.sources.is_empty();
        if moved {
            self.find_sources();
        }
        let limit = Instant::now() + self.timeout;
        let deadline = deadline.map_or(limit, |deadline| deadline.min(limit));
        let reads = sources::update(&mut self.state.sources, &self.settings, changed, deadline);
        if moved || reads.is_some() {
            self.reads += reads.unwrap_or(0);
            self.state.merge(&self.paths.project);
            cache::save(&self.cache, &self.state);
        }
    }

    fn find_sources(&mut self) {
        let places = folders::places(self.settings.agent, &self.paths);
        let state = &mut self.state;
        for path in &places.consulted {
            if let Some((folder, survey::Kind::Folder)) =
                state.consulted.resolve(&self.paths.project, path)
            {
                // Looked at, so that a new entry is noticed.
                let _ = state.consulted.list(&folder);
            }
        }
        state.consulted.sweep();
        state.disabled = places.disabled;
        let mut old = std::mem::take(&mut state.sources);
        for folder in places.folders {
            let known = old.iter().position(|source| source.folder == folder);
            state
                .sources
                .push(known.map_or_else(|| Source::new(folder), |at| old.swap_remove(at)));
        }
    }

    /// Every resource, those that [`Self::applies`] rules out included. A place in this list is a resource's id.
    pub fn all(&self) -> impl Iterator<Item = &Resource> {
        (0..self.count()).filter_map(|id| self.get(id))
    }

    pub fn count(&self) -> usize {
        self.state.listed.len()
    }

    pub fn get(&self, id: usize) -> Option<&Resource> {
        self.state.get(self.state.listed.get(id)?)
    }

    /// Whether a resource counts, in a project that is trusted or in one that is not.
    pub fn applies(&self, id: usize, trusted: bool) -> bool {
        match trusted {
            true => self
                .state
                .listed
                .get(id)
                .is_some_and(|listed| !listed.overridden),
            false => self
                .get(id)
                .is_some_and(|resource| resource.scope == Scope::Global),
        }
    }

    pub fn may_suggest(&self, id: usize, trusted: bool) -> bool {
        self.applies(id, trusted) && self.get(id).is_some_and(|resource| !resource.manual)
    }

    pub fn skipped(&self) -> &[Skipped] {
        &self.state.skipped
    }

    /// A fingerprint of [`Self::all`], which is the same in every process.
    pub fn generation(&self) -> u64 {
        self.state.generation
    }

    /// Where to cache what is derived from these resources.
    pub fn derived_cache(&self) -> PathBuf {
        self.cache.with_extension("terms")
    }

    /// How many resource files were read from disk since [`Self::open`], that one included.
    pub fn reads(&self) -> u64 {
        self.reads
    }

    /// The folders in which a change could alter the resources, each to be watched without its subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        let anchors = [self.paths.project.as_path(), &self.paths.home];
        let mut folders = self.state.consulted.folders(&anchors);
        folders.extend(
            self.state
                .sources
                .iter()
                .flat_map(|source| source.survey.folders(&anchors)),
        );
        folders.sort();
        folders.dedup();
        folders
    }
}

impl State {
    fn get(&self, listed: &Listed) -> Option<&Resource> {
        self.sources
            .get(listed.source)?
            .findings
            .get(listed.finding)?
            .as_ref()
            .ok()
    }

    /// Makes one list of the sources' findings, in which the earlier source wins a name.
    fn merge(&mut self, project: &Path) {
        let (mut listed, mut skipped) = (Vec::new(), Vec::new());
        let mut owners: FxHashMap<(String, bool), (usize, &str)> = FxHashMap::default();
        for (source, findings) in self
            .sources
            .iter()
            .map(|source| &source.findings)
            .enumerate()
        {
            for (finding, found) in findings.iter().enumerate() {
                let resource = match found {
                    Ok(resource) => resource,
                    Err(file) => {
                        skipped.push(file.clone());
                        continue;
                    }
                };
                let mut skip = |reason| {
                    skipped.push(Skipped {
                        path: resource.path.clone(),
                        reason,
                    })
                };
                let is_named = |it: &String| {
                    it.eq_ignore_ascii_case(&resource.name)
                        || (it.starts_with('/') && project.join(&resource.path).starts_with(it))
                };
                let is_global = resource.scope == Scope::Global;
                match owners.get(&(resource.key(), is_global)) {
                    _ if resource.kind == Kind::Skill && self.disabled.iter().any(is_named) => {
                        skip("the CLI's settings switch it off".into())
                    }
                    Some(&(other, path)) if other == source => {
                        skip(format!("it has the same name as {path}"))
                    }
                    Some(_) => {}
                    None => {
                        let overridden = is_global && owners.contains_key(&(resource.key(), false));
                        owners.insert((resource.key(), is_global), (source, &resource.path));
                        listed.push(Listed {
                            source,
                            finding,
                            overridden,
                        });
                    }
                }
            }
        }
        let known: FxHashSet<&Skipped> = self.skipped.iter().collect();
        skipped
            .iter()
            .filter(|it| !known.contains(it))
            .for_each(|it| log::warn!("skipped {}: {}", it.path, it.reason));
        let resources: Vec<_> = listed.iter().map(|listed| self.get(listed)).collect();
        self.generation = text::hash(postcard::to_stdvec(&resources).unwrap_or_default());
        (self.listed, self.skipped) = (listed, skipped);
    }
}
