//! Tells which files have changed since the last prompt, without looking at all of them.
//!
//! The system reports changes on another thread and a little late, so a doc that was saved just
//! before a prompt may not have been reported yet. [`Watch::changes`] therefore creates a probe
//! file and waits for the event about it. Events arrive in order, so by then every earlier change
//! has arrived too.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::files::create_private;
use crate::parallel::lock;

/// After this many changes, as in a branch switch, checking every file is as quick as checking the
/// changed ones, so no more are recorded.
const MAX_CHANGES: usize = 2000;

/// How long a prompt waits for the probe's event before it checks every file instead.
const PROBE_TIMEOUT: Duration = Duration::from_millis(100);

/// Linux may allow a user as few as 8,192 watches, for all programs together. Folders beyond this
/// number, the deepest ones, are checked only after each turn.
const MAX_FOLDERS: usize = 2048;

pub struct Watch {
    watcher: RecommendedWatcher,
    /// What the system was asked to watch.
    roots: HashSet<PathBuf>,
    /// macOS allows only about twenty roots, but each may be a whole tree at no cost. There, one
    /// root serves all the folders below it.
    mode: RecursiveMode,
    inbox: Arc<Inbox>,
    /// A private folder that holds nothing but the probe files.
    probe_folder: PathBuf,
    probe_count: u64,
    sent_probe: Option<PathBuf>,
    probe_timeout: Duration,
    has_gaps: bool,
}

/// Where the watcher's thread leaves what it has seen for [`Watch::changes`] to collect.
#[derive(Default)]
struct Inbox {
    seen: Mutex<Seen>,
    probe_arrived: Condvar,
    /// The folders whose events count.
    folders: Mutex<HashSet<PathBuf>>,
}

/// What the system has reported since the last call of [`Watch::changes`].
#[derive(Default)]
struct Seen {
    changed: HashSet<PathBuf>,
    /// Paths that were removed or renamed. A folder among them is no longer watched at that path.
    gone: Vec<PathBuf>,
    /// The system dropped events, or there were more than [`MAX_CHANGES`].
    missed_some: bool,
    latest_probe: Option<PathBuf>,
}

impl Watch {
    /// Starts with no folder watched. `probe_folder` is created for this watch's own use. `wake` is
    /// called, on another thread, at the first change after each call of [`Watch::changes`].
    pub fn new(probe_folder: PathBuf, wake: impl Fn() + Send + 'static) -> Result<Self> {
        create_private(&probe_folder)?;
        let probe_folder = probe_folder.canonicalize()?;
        let inbox = Arc::new(Inbox::default());
        let handler = {
            let inbox = inbox.clone();
            let probe_folder = probe_folder.clone();
            move |event| inbox.receive(event, &probe_folder, &wake)
        };
        // Without this mask, merely reading a doc would count as a change.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        watcher.watch(&probe_folder, RecursiveMode::NonRecursive)?;
        Ok(Self {
            watcher,
            roots: HashSet::new(),
            mode: if cfg!(target_os = "macos") {
                RecursiveMode::Recursive
            } else {
                RecursiveMode::NonRecursive
            },
            inbox,
            probe_folder,
            probe_count: 0,
            sent_probe: None,
            probe_timeout: PROBE_TIMEOUT,
            has_gaps: false,
        })
    }

    /// Watches these folders too, and says whether any of them was not watched before. It fails
    /// when the system's limit on watches is reached.
    pub fn cover(&mut self, mut folders: Vec<PathBuf>) -> Result<bool> {
        folders.sort_by_cached_key(|folder| folder.components().count());
        let mut added = false;
        for folder in folders {
            let is_wanted = {
                let covered = lock(&self.inbox.folders);
                covered.len() < MAX_FOLDERS && !covered.contains(&folder)
            };
            if !is_wanted || !folder.exists() {
                continue;
            }
            let is_below_root = folder.ancestors().any(|above| self.roots.contains(above));
            if self.mode == RecursiveMode::NonRecursive || !is_below_root {
                self.watcher.watch(&folder, self.mode)?;
                self.roots.insert(folder.clone());
            }
            lock(&self.inbox.folders).insert(folder);
            added = true;
        }
        self.has_gaps = false;
        Ok(added)
    }

    /// Whether a folder has ceased to be watched since the last call of [`Watch::cover`].
    pub fn has_gaps(&self) -> bool {
        self.has_gaps
    }

    /// Every path that changed since the last call, or `None` if some may have been missed. After
    /// `None` the caller must check every file and call [`Watch::cover`] again.
    pub fn changes(&mut self) -> Option<Vec<PathBuf>> {
        let caught_up = self.wait_for_earlier_events();
        let seen = std::mem::take(&mut *self.inbox.lock());
        if !caught_up || seen.missed_some {
            // Any folder may have been replaced unnoticed, so no watch can be trusted.
            self.unwatch_where(|_| true);
            return None;
        }
        for gone in &seen.gone {
            if lock(&self.inbox.folders).contains(gone) {
                self.unwatch_where(|folder| folder.starts_with(gone));
            }
        }
        Some(seen.changed.into_iter().collect())
    }

    /// Creates the probe file ahead of [`Watch::changes`], so that its event can travel while the
    /// caller does other work.
    pub fn send_probe(&mut self) {
        self.probe_count += 1;
        let probe = self.probe_folder.join(self.probe_count.to_string());
        let is_sent = fs::File::create(&probe).is_ok() && fs::remove_file(&probe).is_ok();
        self.sent_probe = is_sent.then_some(probe);
    }

    /// Returns whether the probe's event came in time.
    fn wait_for_earlier_events(&mut self) -> bool {
        if self.sent_probe.is_none() {
            self.send_probe();
        }
        let Some(probe) = self.sent_probe.take() else {
            return false;
        };
        let still_waiting = |seen: &mut Seen| seen.latest_probe.as_ref() != Some(&probe);
        let (_seen, wait) = self
            .inbox
            .probe_arrived
            .wait_timeout_while(self.inbox.lock(), self.probe_timeout, still_waiting)
            .unwrap_or_else(PoisonError::into_inner);
        !wait.timed_out()
    }

    /// Forgets the matching folders, so that the next [`Watch::cover`] watches them afresh.
    fn unwatch_where(&mut self, matches: impl Fn(&Path) -> bool) {
        self.has_gaps = true;
        lock(&self.inbox.folders).retain(|folder| !matches(folder));
        for folder in self.roots.extract_if(|folder| matches(folder)) {
            // This fails for a deleted folder, whose watch the system has already dropped.
            let _ = self.watcher.unwatch(&folder);
        }
    }
}

impl Inbox {
    fn lock(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn concerns_a_folder(&self, event: &Event) -> bool {
        let folders = lock(&self.folders);
        let is_covered = |path: &PathBuf| path.ancestors().take(2).any(|it| folders.contains(it));
        event.need_rescan() || event.paths.iter().any(is_covered)
    }

    /// Takes one event from the system, on the watcher's thread.
    fn receive(&self, event: notify::Result<Event>, probe_folder: &Path, wake: &impl Fn()) {
        let mut seen = self.lock();
        if let Ok(event) = &event
            && let Some(probe) = event
                .paths
                .iter()
                .find(|path| path.starts_with(probe_folder))
        {
            seen.latest_probe = Some(probe.clone());
            self.probe_arrived.notify_all();
            return;
        }

        if event
            .as_ref()
            .is_ok_and(|event| !self.concerns_a_folder(event))
        {
            return;
        }
        let is_first_change = seen.changed.is_empty() && !seen.missed_some;
        match event {
            Ok(event) => seen.record(event),
            Err(_) => seen.missed_some = true,
        }
        if is_first_change {
            wake();
        }
    }
}

impl Seen {
    fn record(&mut self, event: Event) {
        if event.need_rescan() || self.changed.len() + self.gone.len() >= MAX_CHANGES {
            self.missed_some = true;
            return;
        }
        if let EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) = event.kind {
            self.gone.extend(event.paths.iter().cloned());
        }
        self.changed.extend(event.paths);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A watch on a `docs` folder and its parent. It waits so long for a probe that a busy machine
    /// cannot make it give up, so the tests can demand exact answers.
    fn watching() -> (tempfile::TempDir, PathBuf, Watch) {
        let dir = tempfile::tempdir().unwrap();
        let project = dir.path().canonicalize().unwrap().join("project");
        let docs = project.join("docs");
        fs::create_dir_all(&docs).unwrap();
        let mut watch = Watch::new(dir.path().join("probes"), || {}).unwrap();
        watch.probe_timeout = Duration::from_secs(60);
        assert!(watch.cover(vec![project, docs.clone()]).unwrap());
        (dir, docs, watch)
    }

    #[test]
    fn a_change_made_just_before_the_call_is_reported() {
        let (_dir, docs, mut watch) = watching();
        for number in 0..100 {
            let file = docs.join(format!("{number}.md"));
            fs::write(&file, "x").unwrap();
            assert_eq!(watch.changes(), Some(vec![file]));
        }
        assert_eq!(watch.changes(), Some(Vec::new()));
    }

    #[test]
    fn one_recursive_root_serves_the_folders_below_it_and_reports_no_others() {
        let (dir, _docs, mut watch) = watching();
        let top = dir.path().canonicalize().unwrap().join("tree");
        let mut folders: Vec<PathBuf> =
            (0..50).map(|number| top.join(number.to_string())).collect();
        folders
            .iter()
            .for_each(|folder| fs::create_dir_all(folder).unwrap());
        let uncovered = folders.pop().unwrap();
        folders.push(top.clone());
        watch.unwatch_where(|_| true);
        watch.mode = RecursiveMode::Recursive;
        assert!(watch.cover(folders).unwrap());
        assert_eq!(watch.roots.len(), 1);
        fs::write(uncovered.join("a.md"), "x").unwrap();
        fs::write(top.join("7/a.md"), "x").unwrap();
        assert_eq!(watch.changes(), Some(vec![top.join("7/a.md")]));
    }

    #[test]
    fn the_deepest_folders_are_left_unwatched_at_the_limit() {
        let (_dir, docs, mut watch) = watching();
        let mut folders: Vec<PathBuf> = (0..MAX_FOLDERS)
            .map(|number| docs.join(format!("deep/{number}")))
            .collect();
        folders.push(docs.join("shallow"));
        folders
            .iter()
            .for_each(|folder| fs::create_dir_all(folder).unwrap());
        assert!(watch.cover(folders.clone()).unwrap());
        assert!(!watch.cover(folders).unwrap());
        assert!(watch.roots.len() <= MAX_FOLDERS);
        assert!(lock(&watch.inbox.folders).contains(&docs.join("shallow")));
    }

    #[test]
    fn a_flood_of_events_asks_for_a_full_check() {
        let (_dir, docs, mut watch) = watching();
        for number in 0..=MAX_CHANGES {
            fs::write(docs.join(number.to_string()), "x").unwrap();
        }
        assert_eq!(watch.changes(), None);
        assert!(watch.cover(vec![docs]).unwrap());
    }

    #[test]
    fn a_probe_that_is_never_reported_asks_for_a_full_check() {
        let (_dir, _docs, mut watch) = watching();
        watch.watcher.unwatch(&watch.probe_folder).unwrap();
        watch.probe_timeout = Duration::from_millis(1);
        assert_eq!(watch.changes(), None);
    }

    #[test]
    fn a_folder_that_was_replaced_is_watched_anew() {
        let (_dir, docs, mut watch) = watching();
        fs::remove_dir(&docs).unwrap();
        fs::create_dir(&docs).unwrap();
        assert_eq!(watch.changes(), Some(vec![docs.clone()]));
        assert!(watch.cover(vec![docs.clone()]).unwrap());

        let file = docs.join("new.md");
        fs::write(&file, "x").unwrap();
        assert_eq!(watch.changes(), Some(vec![file]));
    }
}
