//! How each worktree's branch stands to its base and to the others. Only commits count. An answer
//! depends on nothing but two commits, so git works it out once.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::list;
use crate::cache::Cache;
use crate::env::Env;
use crate::git::{ANY_CHANGE, Checkout, Git, branch_ref};
use crate::store::worktrees::Worktree;

const GIT_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchState {
    pub ahead: u32,
    pub behind: u32,
    pub is_merged: bool,
    /// With its base first, and then with other worktrees' branches.
    pub clashes: Vec<Clash>,
    changed: Vec<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Clash {
    pub branch: String,
    pub paths: Vec<String>,
}

/// By the worktree's folder. One that git cannot tell about is missing.
pub type Survey = HashMap<PathBuf, BranchState>;

impl BranchState {
    /// For example "↑2 ↓1", or "merged".
    pub fn position(&self) -> String {
        if self.is_merged {
            "merged".into()
        } else {
            format!("↑{} ↓{}", self.ahead, self.behind)
        }
    }

    /// For example "conflicts with main in a.py".
    pub fn warning(&self) -> Option<String> {
        let clashes: Vec<String> = self
            .clashes
            .iter()
            .map(|it| format!("{} in {}", it.branch, list(&it.paths)))
            .collect();
        (!clashes.is_empty()).then(|| format!("conflicts with {}", clashes.join(", and with ")))
    }
}

struct Surveyed<'a> {
    worktree: &'a Worktree,
    repository: PathBuf,
    tip: String,
    state: BranchState,
}

pub fn of(env: &Env, worktrees: &[Worktree]) -> Survey {
    let mut all: Vec<Surveyed> = worktrees
        .iter()
        .filter_map(|worktree| logged(against_base(env, worktree)))
        .collect();
    for later in 1..all.len() {
        let (earlier, rest) = all.split_at_mut(later);
        for other in earlier {
            logged(compare(env, &mut rest[0], other));
        }
    }
    all.into_iter()
        .map(|it| (it.worktree.folder.clone(), it.state))
        .collect()
}

/// Files of which one changes whenever the branch or its base does.
pub fn signs_of_change(worktree: &Worktree) -> Vec<PathBuf> {
    let Some(checkout) = Checkout::around(&worktree.folder) else {
        return Vec::new();
    };
    let branches = worktree
        .base_branch
        .iter()
        .chain([&worktree.branch])
        .map(|it| branch_ref(it));
    let others = ["packed-refs", "reftable/tables.list", "FETCH_HEAD"].map(str::to_owned);
    branches
        .chain(others)
        .map(|name| checkout.common_dir.join(name))
        .collect()
}

fn logged<T>(outcome: Result<T>) -> Option<T> {
    outcome.inspect_err(|error| log::info!("{error:#}")).ok()
}

fn git<'a>(env: &'a Env, worktree: &'a Worktree) -> Result<Git<'a>> {
    Git::new(env, &worktree.folder, Instant::now() + GIT_TIMEOUT)
}

fn against_base<'a>(env: &Env, worktree: &'a Worktree) -> Result<Surveyed<'a>> {
    let repository = Checkout::around(&worktree.folder)
        .context("the repository is gone")?
        .common_dir;
    let base_name = worktree.base_branch.clone().unwrap_or_default();
    let git = git(env, worktree)?;
    let tips = git.tips(&[
        branch_ref(&worktree.branch),
        branch_ref(&base_name),
        format!("refs/remotes/*/{base_name}"),
    ])?;
    let tip_of = |branch: &str| {
        tips.iter()
            .find(|(name, _)| *name == branch_ref(branch))
            .map(|(_, tip)| tip)
    };
    let tip = tip_of(&worktree.branch).context("the branch is gone")?;
    let base = tip_of(&base_name).unwrap_or(&worktree.base_commit);

    let state = Cache::of_user(
        env,
        "branches",
        (&tips, &worktree.branch, &worktree.base_commit),
    )
    .load_or(|| {
        let git = git.without_filters()?;
        let (ahead, behind) = git.ahead_and_behind(tip, base)?;
        let mut state = BranchState {
            ahead,
            behind,
            ..BranchState::default()
        };
        // A branch that has only ever caught up with its base has had nothing to merge.
        let has_work = ahead > 0 || git.has_own_commit(&worktree.branch)?;
        for (_, version) in tips
            .iter()
            .filter(|(name, _)| has_work && *name != branch_ref(&worktree.branch))
        {
            state.is_merged = state.is_merged || git.has_merged(version, tip)?;
        }
        if ahead > 0
            && !state.is_merged
            && let Some(fork) = git.merge_base(tip, std::slice::from_ref(base))?
        {
            state.changed = git.differing_files(&fork, tip, ANY_CHANGE)?;
            let paths = logged(git.trial_merge(base, tip))
                .map(|it| it.conflicts)
                .unwrap_or_default();
            state.clashes.extend((!paths.is_empty()).then(|| Clash {
                branch: base_name.clone(),
                paths,
            }));
        }
        Ok(state)
    })?;
    Ok(Surveyed {
        worktree,
        repository,
        tip: tip.clone(),
        state,
    })
}

/// Only the files that both have changed count. A clash that one has with the base's newer commits
/// is not the other's doing.
fn compare(env: &Env, one: &mut Surveyed, other: &mut Surveyed) -> Result<()> {
    let theirs: HashSet<&PathBuf> = other.state.changed.iter().collect();
    let shared: Vec<&PathBuf> = one
        .state
        .changed
        .iter()
        .filter(|file| theirs.contains(file))
        .collect();
    if one.repository != other.repository || shared.is_empty() {
        return Ok(());
    }
    let trial = || {
        Ok(git(env, one.worktree)?
            .without_filters()?
            .trial_merge(&one.tip, &other.tip)?
            .conflicts)
    };
    let mut paths: Vec<String> =
        Cache::of_user(env, "clashes", (&one.tip, &other.tip)).load_or(trial)?;
    paths.retain(|path| shared.iter().any(|file| file.as_os_str() == path.as_str()));
    if !paths.is_empty() {
        one.state.clashes.push(Clash {
            branch: other.worktree.branch.clone(),
            paths: paths.clone(),
        });
        other.state.clashes.push(Clash {
            branch: one.worktree.branch.clone(),
            paths,
        });
    }
    Ok(())
}
