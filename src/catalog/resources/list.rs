//! The resources that one CLI can use, kept up to date and cached on disk.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::resource::{Resource, Scanned, Skipped};
use super::scan::{FolderScan, ScanSettings};
use crate::agent::Agent;
use crate::agent::folders::{Folder, Switch, SwitchTarget};
use crate::cache::Cache;
use crate::catalog::doc::Scope;
use crate::catalog::snapshot::{EntryType, FsSnapshot};
use crate::config::Config;
use crate::place::Place;
use crate::text;

pub struct Resources {
    place: Place,
    settings: ScanSettings,
    /// How long the search of one folder may take.
    timeout: Duration,
    cache: Cache,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    generation: u64,
    /// The resources' folders and files, and the CLI's settings that say which folders there are.
    snapshot: FsSnapshot<Definition>,
    /// Whether every folder was searched to its end.
    is_complete: bool,
    listed: Vec<Listed>,
    skipped: Vec<Skipped>,
}

#[derive(Serialize, Deserialize)]
struct Listed {
    resource: Resource,
    /// Whether this is a global resource that one of the project's overrides. It still applies if
    /// the project is not trusted.
    overridden: bool,
}

impl Resources {
    /// Loads the cache and brings it up to date. This never fails: what cannot be read, or cannot
    /// be read by `deadline`, is reported by [`Self::skipped`].
    pub fn open(place: &Place, config: &Config, agent: Agent, deadline: Option<Instant>) -> Self {
        let settings = ScanSettings {
            agent,
            project: place.root.clone(),
            max_files: config.discovery.max_files,
        };
        let key = (&settings, &place.cwd, &place.env.home, agent.home(place));
        let cache = Cache::of_project(place, "resources", key);
        let mut resources = Self {
            place: place.clone(),
            settings,
            timeout: Duration::from_millis(config.discovery.timeout_ms.min(u32::MAX.into())),
            state: cache.load().unwrap_or_default(),
            cache,
        };
        resources.update(None, deadline);
        resources
    }

    /// Checks all files for changes, or with `changed` only the paths that a file watcher reported.
    /// Returns whether the resources had to be searched for again.
    pub fn refresh(&mut self, changed: Option<&[PathBuf]>) -> bool {
        self.update(changed, None)
    }

    fn update(&mut self, changed: Option<&[PathBuf]>, deadline: Option<Instant>) -> bool {
        if !self.state.snapshot.expire(changed) && self.state.is_complete {
            return false;
        }
        let places = self.settings.agent.resource_places(&self.place);
        let snapshot = &mut self.state.snapshot;
        for path in &places.consulted {
            if let Some((folder, EntryType::Folder)) = snapshot.resolve(&self.place.root, path) {
                // Listing the folder records it in the snapshot, so that a new entry is noticed.
                let _ = snapshot.list(&folder);
            }
        }
        self.state.is_complete = true;
        let folders = places.folders.iter();
        let found = folders.map(|folder| self.scan(folder, deadline)).collect();
        // After an unfinished search all that was read is kept, so that the next one gets further.
        if self.state.is_complete {
            self.state.snapshot.forget_unused();
        }
        self.state.merge(found, &places.switches, &self.place.root);
        self.cache.save(&self.state);
        true
    }

    fn scan(&mut self, folder: &Folder, deadline: Option<Instant>) -> Vec<Scanned> {
        let limit = Instant::now() + self.timeout;
        let mut scan = FolderScan {
            settings: &self.settings,
            folder,
            snapshot: &mut self.state.snapshot,
            deadline: deadline.map_or(limit, |deadline| deadline.min(limit)),
            found: Vec::new(),
        };
        if !scan.run() {
            self.state.is_complete = false;
            scan.found.push(Err(Skipped {
                path: folder.path.to_string_lossy().into_owned(),
                reason: "it could not be read to its end in time".into(),
            }));
        }
        scan.found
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
        Some(&self.state.listed.get(id)?.resource)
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

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The folders in which a change could alter the resources, each to be watched without its
    /// subfolders.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.state
            .snapshot
            .folders(&[&self.place.root, &self.place.env.home])
    }
}

impl State {
    /// Makes one list of what was found in each folder. Of two resources with the same name and
    /// scope, the one from the earlier folder is listed.
    fn merge(&mut self, found: Vec<Vec<Scanned>>, switches: &[Switch], project: &Path) {
        let (mut listed, mut skipped) = (Vec::new(), Vec::new());
        // For each key and scope that is taken, the folder and the path of the resource that has
        // it.
        let mut taken: FxHashMap<(String, Scope), (usize, String)> = FxHashMap::default();
        for (folder, files) in found.into_iter().enumerate() {
            for file in files {
                let resource = match file {
                    Ok(resource) => resource,
                    Err(file) => {
                        skipped.push(file);
                        continue;
                    }
                };
                let path = resource.path.clone();
                let key = (resource.key(), resource.scope);
                if is_disabled(&resource, switches, project) {
                    let reason = "the CLI's settings switch it off".into();
                    skipped.push(Skipped { path, reason });
                } else if let Some((other_folder, other_path)) = taken.get(&key) {
                    // An override from another folder is intended, and needs no warning.
                    if *other_folder == folder {
                        let reason = format!("it has the same name as {other_path}");
                        skipped.push(Skipped { path, reason });
                    }
                } else {
                    let overridden = resource.scope == Scope::Global
                        && taken.contains_key(&(resource.key(), Scope::Project));
                    taken.insert(key, (folder, path));
                    listed.push(Listed {
                        resource,
                        overridden,
                    });
                }
            }
        }
        self.log_newly_skipped(&skipped);
        self.generation = text::hash(postcard::to_stdvec(&listed).unwrap_or_default());
        self.listed = listed;
        self.skipped = skipped;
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

/// Whether the CLI's settings switch a resource off.
fn is_disabled(resource: &Resource, switches: &[Switch], project: &Path) -> bool {
    // Claude Code knows a skill by its folder, which need not be the name that it declares.
    let names = [&resource.name, resource.invocation.trim_start_matches('/')];
    let fits = |switch: &&Switch| {
        switch.kind == resource.kind
            && match &switch.selector {
                SwitchTarget::All => true,
                SwitchTarget::Name(name) => names.iter().any(|it| it.eq_ignore_ascii_case(name)),
                SwitchTarget::NamePrefix(prefix) => names.iter().any(|it| it.starts_with(prefix)),
                SwitchTarget::Path(path) => lies_in(&project.join(&resource.path), path),
            }
    };
    switches
        .iter()
        .rfind(fits)
        .is_some_and(|switch| !switch.is_on)
}

/// Codex stores a skill's path with its links resolved, and people write it without.
fn lies_in(file: &Path, place: &Path) -> bool {
    file.starts_with(place)
        || file
            .canonicalize()
            .is_ok_and(|real| real.starts_with(place))
}
