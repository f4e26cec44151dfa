//! The resources that one CLI can use, kept up to date and cached on disk.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::resource::{Resource, Skipped};
use super::scan::Settings;
use super::scanned_folder::{self, ScannedFolder};
use crate::agent::Agent;
use crate::agent::folders::{Switch, SwitchTarget};
use crate::cache;
use crate::catalog::doc::Scope;
use crate::catalog::snapshot::{EntryType, FsSnapshot, cache_format};
use crate::config::Config;
use crate::place::Place;
use crate::text;

pub struct Resources {
    place: Place,
    settings: Settings,
    timeout: Duration,
    cache: PathBuf,
    state: State,
    reads: u64,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    generation: u64,
    /// The CLI's settings files, which decide what folders there are to search.
    cli_settings: FsSnapshot<()>,
    folders: Vec<ScannedFolder>,
    listed: Vec<Listed>,
    switches: Vec<Switch>,
    skipped: Vec<Skipped>,
}

/// Where a listed resource is, as indexes into `State::folders` and that folder's findings.
#[derive(Serialize, Deserialize)]
struct Listed {
    folder: usize,
    finding: usize,
    /// Whether this is a global resource that one of the project's overrides. It still applies if
    /// the project is not trusted.
    overridden: bool,
}

impl Resources {
    /// Loads the cache and brings it up to date. This never fails: what cannot be read, or cannot
    /// be read by `deadline`, is reported by [`Self::skipped`].
    pub fn open(place: &Place, config: &Config, agent: Agent, deadline: Option<Instant>) -> Self {
        let settings = Settings {
            agent,
            project: place.root.clone(),
            max_files: config.discovery.max_files,
        };
        let cache = cache::file(
            place,
            cache::RESOURCES,
            &(&settings, &place.cwd, &place.env.home, agent.home(place)),
        );
        let timeout = Duration::from_millis(config.discovery.timeout_ms.min(u32::MAX.into()));
        let (state, _) = cache::load(&cache, cache_format()).unwrap_or_default();
        let mut resources = Self {
            place: place.clone(),
            settings,
            timeout,
            cache,
            state,
            reads: 0,
        };
        resources.update(None, deadline);
        resources
    }

    /// Checks all files for changes, or with `changed` only the paths that a file watcher reported.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) {
        self.update(changed, None);
    }

    fn update(&mut self, changed: Option<&[PathBuf]>, deadline: Option<Instant>) {
        let settings_changed =
            self.state.cli_settings.expire(changed) || self.state.folders.is_empty();
        if settings_changed {
            self.find_folders();
        }
        let limit = Instant::now() + self.timeout;
        let deadline = deadline.map_or(limit, |deadline| deadline.min(limit));
        let reads =
            scanned_folder::update_all(&mut self.state.folders, &self.settings, changed, deadline);
        if settings_changed || reads.is_some() {
            self.reads += reads.unwrap_or(0);
            self.state.merge(&self.place.root);
            cache::save_or_warn(&self.cache, cache_format(), &self.state, &[]);
        }
    }

    fn find_folders(&mut self) {
        let places = self.settings.agent.resource_places(&self.place);
        let state = &mut self.state;
        for path in &places.consulted {
            if let Some((folder, EntryType::Folder)) =
                state.cli_settings.resolve(&self.place.root, path)
            {
                // Listing the folder records it in the snapshot, so that a new entry is noticed.
                let _ = state.cli_settings.list(&folder);
            }
        }
        state.cli_settings.forget_unused();
        state.switches = places.switches;
        let mut old = std::mem::take(&mut state.folders);
        for folder in places.folders {
            let scanned = match old.iter().position(|known| known.folder == folder) {
                Some(at) => old.swap_remove(at),
                None => ScannedFolder::new(folder),
            };
            state.folders.push(scanned);
        }
    }

    /// Every resource, those that [`Self::applies`] rules out included. A place in this list is a
    /// resource's id.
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
        if trusted {
            self.state
                .listed
                .get(id)
                .is_some_and(|listed| !listed.overridden)
        } else {
            self.get(id)
                .is_some_and(|resource| resource.scope == Scope::Global)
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

    /// The folders in which a change could alter the resources, each to be watched without its
    /// subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        let anchors = [self.place.root.as_path(), &self.place.env.home];
        let mut folders = self.state.cli_settings.folders(&anchors);
        for scanned in &self.state.folders {
            folders.extend(scanned.snapshot.folders(&anchors));
        }
        folders.sort();
        folders.dedup();
        folders
    }
}

impl State {
    fn get(&self, listed: &Listed) -> Option<&Resource> {
        self.folders
            .get(listed.folder)?
            .findings
            .get(listed.finding)?
            .as_ref()
            .ok()
    }

    /// Makes one list of the folders' findings. Of two resources with the same name and scope, the
    /// one from the earlier folder is listed.
    fn merge(&mut self, project: &Path) {
        let mut listed = Vec::new();
        let mut skipped = Vec::new();
        // For each key and scope that is taken, the folder and the path of the resource that has
        // it.
        let mut taken: FxHashMap<(String, Scope), (usize, &str)> = FxHashMap::default();
        for (folder, scanned) in self.folders.iter().enumerate() {
            for (finding, found) in scanned.findings.iter().enumerate() {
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
                if self.is_disabled(resource, project) {
                    skip("the CLI's settings switch it off".into());
                    continue;
                }
                let key = (resource.key(), resource.scope);
                if let Some(&(other_folder, other_path)) = taken.get(&key) {
                    // An override from another folder is intended, and needs no warning.
                    if other_folder == folder {
                        skip(format!("it has the same name as {other_path}"));
                    }
                    continue;
                }
                let overridden = resource.scope == Scope::Global
                    && taken.contains_key(&(resource.key(), Scope::Project));
                taken.insert(key, (folder, &resource.path));
                listed.push(Listed {
                    folder,
                    finding,
                    overridden,
                });
            }
        }
        self.log_newly_skipped(&skipped);
        let resources: Vec<_> = listed.iter().map(|listed| self.get(listed)).collect();
        self.generation = text::hash(postcard::to_stdvec(&resources).unwrap_or_default());
        self.listed = listed;
        self.skipped = skipped;
    }

    /// Whether the CLI's settings switch a resource off.
    fn is_disabled(&self, resource: &Resource, project: &Path) -> bool {
        // Claude Code knows a skill by its folder, which need not be the name that it declares.
        let names = [&resource.name, resource.invocation.trim_start_matches('/')];
        let fits = |switch: &&Switch| {
            switch.kind == resource.kind
                && match &switch.selector {
                    SwitchTarget::All => true,
                    SwitchTarget::Name(name) => {
                        names.iter().any(|it| it.eq_ignore_ascii_case(name))
                    }
                    SwitchTarget::NamePrefix(prefix) => {
                        names.iter().any(|it| it.starts_with(prefix))
                    }
                    SwitchTarget::Path(path) => lies_in(&project.join(&resource.path), path),
                }
        };
        self.switches
            .iter()
            .rfind(fits)
            .is_some_and(|switch| !switch.is_on)
    }

    fn log_newly_skipped(&self, skipped: &[Skipped]) {
        let logged: FxHashSet<&Skipped> = self.skipped.iter().collect();
        for file in skipped {
            if !logged.contains(file) {
                log::warn!("skipped {}: {}", file.path, file.reason);
            }
        }
    }
}

/// Codex stores a skill's path with its links resolved, and people write it without.
fn lies_in(file: &Path, place: &Path) -> bool {
    file.starts_with(place)
        || file
            .canonicalize()
            .is_ok_and(|real| real.starts_with(place))
}
