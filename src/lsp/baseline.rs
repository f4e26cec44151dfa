//! What a file held before the agent changed it.
//!
//! A hook runs only after a tool call, and an agent may edit a file that it has never been seen to
//! read. So each prompt notes git's commit, and the texts of the files that differ from it.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use super::settings::ServerSettings;
use crate::git::{Checkout, Git};
use crate::place::Place;
use crate::text;

/// A larger file is not shown to a server.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_UNCOMMITTED_FILES: usize = 200;
const GIT_TIMEOUT: Duration = Duration::from_secs(5);
/// The clock that stamps files lags behind the system's by up to one tick.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// The state of a project at the start of a turn.
pub struct Baseline {
    pub place: Place,
    taken_at: SystemTime,
    /// Git can be slow, and most turns never need its answer.
    pending: Option<JoinHandle<Result<Snapshot>>>,
    snapshot: Snapshot,
}

#[derive(Default)]
struct Snapshot {
    commit: Option<String>,
    /// The texts of the files that differ from the commit, by their paths in the project.
    uncommitted: BTreeMap<String, String>,
}

impl Baseline {
    /// `taken_at` is when the turn began.
    pub fn take(place: &Place, servers: &[ServerSettings], taken_at: SystemTime) -> Self {
        let (its_place, servers) = (place.clone(), servers.to_vec());
        let work = move || Snapshot::take(&its_place, &servers, taken_at);
        Self {
            place: place.clone(),
            taken_at,
            pending: thread::Builder::new().spawn(work).ok(),
            snapshot: Snapshot::default(),
        }
    }

    fn snapshot(&mut self) -> &Snapshot {
        // Without git, all that is known is whether a file was changed in this turn.
        if let Some(Ok(Ok(snapshot))) = self.pending.take().map(JoinHandle::join) {
            self.snapshot = snapshot;
        }
        &self.snapshot
    }

    pub fn uncommitted_files(&mut self) -> Vec<String> {
        self.snapshot().uncommitted.keys().cloned().collect()
    }

    /// The text that a file had at the start of the turn, given the text that it has now. It is
    /// `None` if the file is new, or if git does not know it.
    pub fn text_before(&mut self, path: &str, present: &str) -> Option<String> {
        if is_older(&self.place.root.join(path), self.taken_at - CLOCK_TICK) {
            return Some(present.to_owned());
        }
        let snapshot = self.snapshot();
        if let Some(text) = snapshot.uncommitted.get(path) {
            return Some(text.clone());
        }
        let object = format!("{}:./{path}", snapshot.commit.as_ref()?);
        let committed = git(&self.place)
            .ok()?
            .output(&["cat-file", "blob", &object]);
        text::decode(&committed.ok()?).ok()
    }
}

impl Snapshot {
    fn take(place: &Place, servers: &[ServerSettings], taken_at: SystemTime) -> Result<Self> {
        let checkout = Checkout::around(&place.root).context("no repository")?;
        let git = git(place)?;
        let head = git.search(&["rev-parse", "--verify", "--quiet", "HEAD"], b"")?;
        let head = String::from_utf8(head)?;
        let mut snapshot = Self {
            commit: head.lines().next().map(str::to_owned),
            uncommitted: BTreeMap::new(),
        };
        for changed in git.changed_files().unwrap_or_default() {
            let file = checkout.top.join(changed);
            let path = file.strip_prefix(&place.root)?.to_string_lossy();
            // The age is checked after the reading, because the agent is at work meanwhile.
            if snapshot.uncommitted.len() < MAX_UNCOMMITTED_FILES
                && servers.iter().any(|server| server.covers(&path))
                && let Ok(text) = read(place, &file)
                && is_older(&file, taken_at)
            {
                snapshot.uncommitted.insert(path.into_owned(), text);
            }
        }
        Ok(snapshot)
    }
}

/// The present text of a file of the project.
pub fn read(place: &Place, file: &Path) -> Result<String> {
    place.check_links(file)?;
    text::read(file, MAX_FILE_BYTES)
}

pub fn git(place: &Place) -> Result<Git<'_>> {
    Git::new(&place.env, &place.root, Instant::now() + GIT_TIMEOUT)
}

fn is_older(file: &Path, time: SystemTime) -> bool {
    let modified = file.metadata().and_then(|meta| meta.modified());
    modified.is_ok_and(|modified| modified <= time)
}
