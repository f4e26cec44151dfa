//! Removing a worktree, but only if no work goes with it.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::repository::{Repository, lock_folder};
use super::unsaved;
use crate::env::Env;
use crate::git::{Checkout, Git, branch_ref};
use crate::notice::Hinted;
use crate::store::worktrees::Worktree;
use crate::store::{Session, Store};

const MAX_NAMED_FILES: usize = 3;

pub(super) const IF_MOVED: &str = "if it was moved, `git worktree repair NEW-PATH` tells git; if it was deleted, `git worktree prune` does";

/// Fails, with the reason, if removing the worktree would lose work or disturb a session other than
/// `owner`.
pub fn check_removable(
    env: &Env,
    store: &mut Store,
    worktree: &Worktree,
    owner: Option<&Session>,
) -> Result<()> {
    let folder = &worktree.folder;
    if !folder.exists() {
        return Ok(());
    }
    let shown = folder.display();
    for live in store.read(|tx| tx.live_sessions())? {
        let started_in = store.read(|tx| tx.worktree_of(&live.id))?;
        let is_there = Path::new(&live.cwd).starts_with(folder)
            || started_in.is_some_and(|theirs| theirs.folder == *folder);
        let is_stopped_first =
            owner.is_some_and(|owner| live.id == owner.id) && live.tmux.is_some();
        ensure!(
            !is_there || is_stopped_first,
            Hinted::new(
                format!("{0} is still running in the worktree {shown}", live.name),
                format!("`ctxsup stop {0}` ends it", live.name)
            )
        );
    }
    // Without this file, git would answer for the main checkout.
    ensure!(
        folder.join(".git").is_file(),
        "{shown} is no longer a git worktree, so there is no telling what it holds"
    );
    let git = Git::for_user(env, folder)?;
    let checkout = Checkout::around(folder).with_context(|| {
        Hinted::new(
            format!("git has no record of the worktree {shown}"),
            "`git worktree repair` may mend that",
        )
    })?;
    if let Some(operation) = checkout.operation() {
        bail!(Hinted::new(
            format!("the worktree {shown} is in the middle of a {operation}"),
            "finish or abort it there"
        ));
    }
    check_files(&git, folder)?;
    if git.branch()?.is_none() && git.references_with("HEAD")?.is_empty() {
        bail!(Hinted::new(
            format!("the worktree {shown} has commits that are on no branch"),
            "`git switch -c NAME` in it keeps them"
        ));
    }
    for listed in git.worktrees()? {
        if listed.folder == *folder {
            ensure!(
                !listed.is_locked,
                Hinted::new(
                    format!("the worktree {shown} is locked"),
                    "`git worktree unlock` frees it"
                )
            );
        } else if listed.folder.starts_with(folder) && listed.folder.exists() {
            let inner = listed.folder.display();
            bail!("the worktree {shown} holds another worktree, {inner}");
        }
    }
    let unsaved = unsaved::find(env, &checkout)?;
    ensure!(
        unsaved.is_empty(),
        Hinted::new(
            format!(
                "the worktree {shown} holds work that git has not saved: {}",
                list(&unsaved)
            ),
            "move or delete that first"
        )
    );
    Ok(())
}

fn check_files(git: &Git, folder: &Path) -> Result<()> {
    let shown = folder.display();
    let uncommitted = git.uncommitted_files()?;
    ensure!(
        uncommitted.is_empty(),
        Hinted::new(
            format!(
                "the worktree {shown} has uncommitted changes: {}",
                list(&uncommitted)
            ),
            "commit or discard them; `rm` without --worktree leaves the worktree alone"
        )
    );
    let mut unwatched = git.unwatched_files()?;
    // A sparse checkout marks the files that it leaves out in the same way.
    unwatched.retain(|file| folder.join(file).exists());
    ensure!(
        unwatched.is_empty(),
        Hinted::new(
            format!(
                "the worktree {shown} has files whose changes git is told to overlook: {}",
                list(&unwatched)
            ),
            "`git update-index` with --no-assume-unchanged or --no-skip-worktree undoes that"
        )
    );
    Ok(())
}

pub fn list(files: &[impl AsRef<Path>]) -> String {
    let mut names = Vec::new();
    for file in files.iter().take(MAX_NAMED_FILES) {
        names.push(file.as_ref().display().to_string());
    }
    if files.len() > MAX_NAMED_FILES {
        names.push(format!("and {} more", files.len() - MAX_NAMED_FILES));
    }
    names.join(", ")
}

/// Removes the worktree of a session that has ended, and its branch if that is ours and is merged.
/// Returns what became of both, in words for the user.
pub fn remove(
    env: &Env,
    store: &mut Store,
    worktree: &Worktree,
    owner: Option<&Session>,
) -> Result<String> {
    let folder = &worktree.folder;
    let shown = folder.display();
    if !folder.exists() {
        store.write(|tx| tx.forget_worktree(folder))?;
        // It may have been moved, and then git's record of it holds its HEAD and its index.
        return Ok(format!(
            "there is no worktree at {shown} any more, so git's record of it and the branch {} stay; {IF_MOVED}",
            worktree.branch
        ));
    }
    let repository = Repository::of_worktree(folder)?;
    // A launch holds this lock until its session is recorded, where the check below finds it.
    let _folder_lock = lock_folder(folder)?;
    let _repository_lock = repository.lock()?;
    check_removable(env, store, worktree, owner)?;

    let git = repository.git(env)?;
    // Git wants to be forced for a worktree with submodules. It checks less than was just checked.
    git.output(&[
        "worktree",
        "remove",
        "--force",
        &repository.argument(folder),
    ])?;
    store.write(|tx| tx.forget_worktree(folder))?;
    repository.remove_parent_if_unused();
    Ok(format!(
        "removed the worktree {shown}; {}",
        delete_branch_if_merged(&git, worktree)?
    ))
}

fn delete_branch_if_merged(git: &Git, worktree: &Worktree) -> Result<String> {
    let branch = &worktree.branch;
    let Some(tip) = git.commit(&branch_ref(branch))? else {
        return Ok(format!("the branch {branch} was gone already"));
    };
    let mut is_merged = false;
    for target in worktree
        .base_branch
        .clone()
        .into_iter()
        .chain(git.branch()?)
        .filter(|it| it != branch)
    {
        for version in git.versions_of(&target)? {
            is_merged = is_merged || git.has_merged(&version, &tip)?;
        }
    }
    Ok(if !is_merged {
        format!("kept the branch {branch}, which is not merged")
    } else if !worktree.made_branch {
        format!("kept the branch {branch}, which was there before")
    } else if let Err(error) = git.output(&["branch", "-D", branch]) {
        format!("kept the branch {branch}: {error:#}")
    } else {
        format!("deleted the branch {branch}, which is merged (it was at {tip:.10})")
    })
}
