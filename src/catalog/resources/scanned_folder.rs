//! Keeps what was found in each resource folder up to date.
//!
//! A folder can hang, for example on a network mount that has gone away. So the disk is read on
//! other threads, and the caller takes whatever they have found by its deadline.

use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::resource::{Finding, Skipped};
use super::scan::{FolderScan, Settings};
use crate::agent::folders::Folder;
use crate::catalog::snapshot::FsSnapshot;
use crate::parallel::{self, lock};

/// How long after its deadline a scan may take to hand back its snapshot.
const HAND_BACK_TIMEOUT: Duration = Duration::from_millis(20);

/// A resource folder, and what was last found in it.
#[derive(Serialize, Deserialize)]
pub struct ScannedFolder {
    pub folder: Folder,
    pub findings: Vec<Finding>,
    pub snapshot: FsSnapshot<Definition>,
    /// Whether `findings` covers all of the folder, as `snapshot` describes it.
    complete: bool,
    /// Alive while a thread works on this folder, so that a hung folder is not given more threads.
    #[serde(skip)]
    running: Weak<Mutex<Progress>>,
}

/// What a thread has done for one folder so far.
#[derive(Default)]
struct Progress {
    /// `None` unless the folder had to be scanned again.
    findings: Option<Vec<Finding>>,
    /// `None` until the thread is done with the folder.
    outcome: Option<Outcome>,
}

struct Outcome {
    snapshot: FsSnapshot<Definition>,
    complete: bool,
    reads: u64,
}

/// Checks every folder, or with `changed` only the paths that a file watcher reported. Returns how
/// many files were read, or `None` if no folder had changed.
pub fn update_all(
    folders: &mut [ScannedFolder],
    settings: &Settings,
    changed: Option<&[PathBuf]>,
    deadline: Instant,
) -> Option<u64> {
    let mut tasks = Vec::new();
    let mut started = Vec::new();
    for folder in folders {
        if folder.running.strong_count() > 0 {
            continue;
        }
        // A path that a watcher has just reported does not hang, so this thread may look at it.
        if changed.is_some() && folder.snapshot.expire(changed) {
            folder.complete = false;
        }
        if changed.is_none() || !folder.complete {
            let progress = Arc::default();
            tasks.push(folder.update_task(settings.clone(), deadline, Arc::clone(&progress)));
            started.push((folder, progress));
        }
    }

    parallel::run_until(tasks, deadline + HAND_BACK_TIMEOUT);

    let mut reads = 0;
    let mut any_changed = false;
    for (folder, progress) in started {
        let progress = mem::take(&mut *lock(&progress));
        if let Some(outcome) = progress.outcome {
            folder.snapshot = outcome.snapshot;
            folder.complete = outcome.complete;
            reads += outcome.reads;
        }
        if let Some(findings) = progress.findings {
            folder.findings = findings;
            any_changed = true;
        }
        if !folder.complete {
            folder.report_timeout();
            any_changed = true;
        }
    }
    any_changed.then_some(reads)
}

impl ScannedFolder {
    pub fn new(folder: Folder) -> Self {
        Self {
            folder,
            findings: Vec::new(),
            snapshot: FsSnapshot::default(),
            complete: false,
            running: Weak::new(),
        }
    }

    /// Moves the snapshot into a task that checks it, and scans the folder if it has changed. The
    /// folder counts as incomplete until the task hands the snapshot back.
    fn update_task(
        &mut self,
        settings: Settings,
        deadline: Instant,
        progress: Arc<Mutex<Progress>>,
    ) -> impl FnOnce() + Send + use<> {
        self.running = Arc::downgrade(&progress);
        let folder = self.folder.clone();
        let mut snapshot = mem::take(&mut self.snapshot);
        let mut complete = mem::take(&mut self.complete);
        move || {
            let mut reads = 0;
            if snapshot.expire(None) || !complete {
                lock(&progress).findings = Some(Vec::new());
                let mut report = |finding| {
                    lock(&progress)
                        .findings
                        .get_or_insert_default()
                        .push(finding)
                };
                let mut scan = FolderScan {
                    settings: &settings,
                    folder: &folder,
                    snapshot: &mut snapshot,
                    deadline,
                    report: &mut report,
                    reads: 0,
                };
                complete = scan.run();
                reads = scan.reads;
                // An unfinished scan keeps all that it has read, so that the next one gets further.
                if complete {
                    snapshot.forget_unused();
                }
            }
            lock(&progress).outcome = Some(Outcome {
                snapshot,
                complete,
                reads,
            });
        }
    }

    fn report_timeout(&mut self) {
        let timeout = Err(Skipped {
            path: self.folder.path.to_string_lossy().into_owned(),
            reason: "it could not be read to its end in time".into(),
        });
        self.findings.retain(|finding| *finding != timeout);
        self.findings.push(timeout);
    }
}
