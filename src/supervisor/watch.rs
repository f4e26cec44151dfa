//! Knowing which files changed since the last prompt, without looking at all of them.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use notify::event::ModifyKind;
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use crate::parallel::lock;
use crate::paths::create_private;

/// Past this many changes, as in a branch switch, checking everything is as quick.
const MAX_CHANGES: usize = 2000;

pub struct Watch {
    watcher: RecommendedWatcher,
    folders: HashSet<PathBuf>,
    shared: Arc<(Mutex<Seen>, Condvar)>,
    /// A folder of our own, in which [`Watch::changes`] leaves a file to see the queue through.
    probes: PathBuf,
    probe_count: u64,
}

#[derive(Default)]
struct Seen {
    changed: HashSet<PathBuf>,
    /// Paths that were removed or renamed, and have lost any watch that they had.
    gone: Vec<PathBuf>,
    missed_some: bool,
    probe: Option<PathBuf>,
}

impl Watch {
    /// `wake` is called at the first change after each call of [`Watch::changes`].
    pub fn new(probes: PathBuf, wake: impl Fn() + Send + 'static) -> Result<Self> {
        create_private(&probes)?;
        let probes = probes.canonicalize()?;
        let shared = Arc::new((Mutex::new(Seen::default()), Condvar::new()));
        let (theirs, probe_folder) = (shared.clone(), probes.clone());
        let handler = move |event: notify::Result<Event>| {
            let mut seen = lock(&theirs.0);
            let was_quiet = seen.changed.is_empty() && !seen.missed_some;
            match event {
                Ok(event)
                    if event
                        .paths
                        .iter()
                        .any(|path| path.starts_with(&probe_folder)) =>
                {
                    seen.probe = event.paths.into_iter().next();
                    return theirs.1.notify_all();
                }
                Ok(event)
                    if !event.need_rescan()
                        && seen.changed.len() + seen.gone.len() < MAX_CHANGES =>
                {
                    seen.note(event)
                }
                _ => seen.missed_some = true,
            }
            if was_quiet {
                wake();
            }
        };
        // Reading a doc is an event too, unless it is masked.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let mut watcher = RecommendedWatcher::new(handler, config)?;
        watcher.watch(&probes, RecursiveMode::NonRecursive)?;
        Ok(Self {
            watcher,
            folders: HashSet::new(),
            shared,
            probes,
            probe_count: 0,
        })
    }

    /// Watches these folders, and says whether any was new. It fails when the system's limit is reached.
    pub fn cover(&mut self, folders: Vec<PathBuf>) -> Result<bool> {
        let mut added = false;
        for folder in folders {
            if !self.folders.contains(&folder) && folder.exists() {
                self.watcher.watch(&folder, RecursiveMode::NonRecursive)?;
                added = self.folders.insert(folder);
            }
        }
        Ok(added)
    }

    /// Every path that changed before this call; `None` if some may have been missed.
    pub fn changes(&mut self) -> Option<Vec<PathBuf>> {
        // Events come in order, so once ours has come, so have all from before.
        self.probe_count += 1;
        let probe = self.probes.join(self.probe_count.to_string());
        let made = fs::File::create(&probe)
            .and_then(|_| fs::remove_file(&probe))
            .is_ok();
        let pending = |seen: &mut Seen| made && seen.probe.as_ref() != Some(&probe);
        let waited = self.shared.1.wait_timeout_while(
            lock(&self.shared.0),
            Duration::from_millis(100),
            pending,
        );
        let (mut seen, timeout) = waited.unwrap_or_else(PoisonError::into_inner);
        let Seen {
            changed,
            gone,
            missed_some,
            ..
        } = std::mem::take(&mut *seen);
        drop(seen);

        let complete = made && !timeout.timed_out() && !missed_some;
        let gone: Vec<PathBuf> = gone
            .into_iter()
            .filter(|path| self.folders.contains(path))
            .collect();
        if !complete || !gone.is_empty() {
            for folder in self
                .folders
                .extract_if(|folder| !complete || gone.iter().any(|gone| folder.starts_with(gone)))
            {
                // The system has usually dropped it already.
                let _ = self.watcher.unwatch(&folder);
            }
        }
        complete.then(|| changed.into_iter().collect())
    }
}

impl Seen {
    fn note(&mut self, event: Event) {
        if matches!(
            event.kind,
            EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        ) {
            self.gone.extend(event.paths.iter().cloned());
        }
        self.changed.extend(event.paths);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn watching() -> (tempfile::TempDir, PathBuf, Watch) {
        let dir = tempfile::tempdir().unwrap();
        let docs = dir.path().canonicalize().unwrap().join("docs");
        fs::create_dir(&docs).unwrap();
        let mut watch = Watch::new(dir.path().join("probes"), || {}).unwrap();
        assert!(
            watch
                .cover(vec![dir.path().canonicalize().unwrap(), docs.clone()])
                .unwrap()
        );
        (dir, docs, watch)
    }

    #[test]
    fn a_change_just_before_the_question_is_never_passed_over() {
        let (_dir, docs, mut watch) = watching();
        for n in 0..100 {
            let file = docs.join(format!("{n}.md"));
            fs::write(&file, "x").unwrap();
            assert!(
                watch
                    .changes()
                    .is_none_or(|changed| changed.contains(&file))
            );
            watch.cover(vec![docs.clone()]).unwrap();
        }
    }

    #[test]
    fn a_flood_of_events_asks_for_a_full_check() {
        let (_dir, docs, mut watch) = watching();
        (0..=MAX_CHANGES).for_each(|n| fs::write(docs.join(n.to_string()), "x").unwrap());
        assert_eq!(watch.changes(), None);
    }

    #[test]
    fn a_folder_that_was_replaced_is_watched_anew() {
        let (_dir, docs, mut watch) = watching();
        fs::remove_dir(&docs).unwrap();
        fs::create_dir(&docs).unwrap();
        watch.changes();
        assert!(watch.cover(vec![docs]).unwrap());
    }
}
