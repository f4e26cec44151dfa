//! The files that differ from the last commit, from a cached `git status`.
//!
//! In a small repository, file times show whether the cached answer still holds, and git is asked
//! again if it does not. In a large one, a prompt gets the last answer, and a job renews it
//! in the background.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::candidate::{folders_above, is_instruction_file, rule_owner};
use super::docs::Catalog;
use super::tree::{self, GIT_TIMEOUT};
use crate::cache::Cache;
use crate::config::Config;
use crate::git::{Checkout, Git};
use crate::place::Place;
use crate::stamp;

/// Up to this many files and folders, the time of each is checked before a prompt.
const MAX_CHECKED: usize = 2000;
const MAX_CHANGED: usize = 200;
/// How long a prompt waits for git when there is no answer that holds.
const PROMPT_TIMEOUT: Duration = Duration::from_millis(500);
/// How old an unchecked answer may be for a command that a person runs. Someone who tries one
/// prompt after another should not wait for git each time.
const RECENT: Duration = Duration::from_secs(5);

#[derive(Serialize, Deserialize)]
struct GitStatus {
    /// Relative to the project.
    changed: Vec<String>,
    /// When git was asked.
    started: SystemTime,
    /// The files and folders of which one changes whenever the answer does. `None` if they are too
    /// many, or git was too slow for a prompt.
    inputs: Option<Vec<String>>,
}

/// Edited, staged, deleted and new files, relative to the project. There are none if no doc could
/// apply because of one.
pub fn changed_files(place: &Place, config: &Config, catalog: &Catalog) -> Vec<String> {
    if !are_wanted(config, catalog) {
        return Vec::new();
    }
    let Some(checkout) = tree::checkout(place) else {
        return Vec::new();
    };
    let cache = cache(place);
    if let Some(status) = cache.load::<GitStatus>()
        && status.holds(&place.root, &checkout)
    {
        return status.changed;
    }
    let status = ask_git(place, &checkout, PROMPT_TIMEOUT).unwrap_or_else(|error| {
        log::warn!("cannot tell which files have changed: {error:#}");
        GitStatus {
            changed: Vec::new(),
            started: SystemTime::now(),
            inputs: None,
        }
    });
    cache.save(&status);
    status.changed
}

/// Whether some doc could apply because of a changed file.
pub fn are_wanted(config: &Config, catalog: &Catalog) -> bool {
    config.integrations.git
        && catalog.git_failure().is_none()
        && catalog.docs().iter().any(|doc| !doc.when.paths.is_empty())
}

/// Whether a prompt would take the cached answer without checking it.
pub fn are_unchecked(place: &Place) -> bool {
    cache(place)
        .load::<GitStatus>()
        .is_some_and(|status| status.inputs.is_none())
}

/// Renews an unchecked answer that is not recent. No hook may have run lately to keep it current.
pub fn renew_if_old(place: &Place) -> Result<()> {
    if let Some(status) = cache(place).load::<GitStatus>()
        && status.inputs.is_none()
        && !status.started.elapsed().is_ok_and(|age| age < RECENT)
    {
        renew(place)?;
    }
    Ok(())
}

/// Asks git, unless the cached answer is known to hold.
pub fn renew(place: &Place) -> Result<()> {
    let Some(checkout) = tree::checkout(place) else {
        return Ok(());
    };
    let cache = cache(place);
    let holds = |status: GitStatus| status.inputs.is_some() && status.holds(&place.root, &checkout);
    if !cache.load().is_some_and(holds) {
        cache.save(&ask_git(place, &checkout, GIT_TIMEOUT)?);
    }
    Ok(())
}

fn cache(place: &Place) -> Cache {
    Cache::of_project(place, "catalog", "status")
}

fn ask_git(place: &Place, checkout: &Checkout, timeout: Duration) -> Result<GitStatus> {
    let (started, clock) = (SystemTime::now(), Instant::now());
    let git = Git::new(&place.env, &place.root, clock + timeout)?;
    // An entry takes less than 200 bytes as a rule, so a larger index is not worth listing.
    let index_bytes = checkout
        .git_dir
        .join("index")
        .metadata()
        .map_or(0, |meta| meta.len());
    let tracked = if index_bytes <= 200 * MAX_CHECKED as u64 {
        Some(git.tracked_files()?)
    } else {
        None
    };
    let project = place.root.strip_prefix(&checkout.top)?;
    let mut changed = Vec::new();
    for path in git.changed_files()? {
        // An untracked repository is listed as a folder.
        if !path.ends_with('/')
            && let Ok(inside) = Path::new(&path).strip_prefix(project)
        {
            changed.push(inside.to_string_lossy().into_owned());
        }
    }
    changed.sort_unstable();
    changed.dedup();
    let is_quick = clock.elapsed() < PROMPT_TIMEOUT;
    let inputs = tracked
        .filter(|_| is_quick)
        .and_then(|tracked| inputs(&tracked, &changed));
    // A new rule for a folder would otherwise apply because of itself.
    changed.retain(|path| rule_owner(path).is_none() && !is_instruction_file(path));
    changed.truncate(MAX_CHANGED);
    Ok(GitStatus {
        changed,
        started,
        inputs,
    })
}

/// The files and the folders above them, unless they are too many.
fn inputs(tracked: &[String], changed: &[String]) -> Option<Vec<String>> {
    let mut inputs = BTreeSet::from([""]);
    for path in tracked.iter().chain(changed) {
        inputs.extend(folders_above(path).chain([path.as_str()]));
        if inputs.len() > MAX_CHECKED {
            return None;
        }
    }
    Some(inputs.into_iter().map(str::to_owned).collect())
}

impl GitStatus {
    /// False if the answer is known to be out of date.
    fn holds(&self, project: &Path, checkout: &Checkout) -> bool {
        let Some(inputs) = &self.inputs else {
            return true;
        };
        // Staging, committing and resetting each replace a file in the git folder.
        let in_git = [
            checkout.git_dir.clone(),
            checkout.common_dir.join("info/exclude"),
        ];
        let mut places = in_git
            .into_iter()
            .chain(inputs.iter().map(|it| project.join(it)));
        !places.any(|place| stamp::has_changed_since(&place, self.started))
    }
}
