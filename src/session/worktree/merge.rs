//! Merging a worktree's branch into the one that it came from. All that can be known beforehand is
//! checked first, so that a refusal changes nothing.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::remove::list;
use super::repository::Repository;
use super::rollback::{Guard, Rollback};
use crate::env::Env;
use crate::git::{Checkout, Git, branch_ref};
use crate::notice::Hinted;
use crate::process;
use crate::store::worktrees::Worktree;
use crate::store::{Status, Store};

/// A merge that has passed its checks. No other can start in the repository while it lives.
pub struct Merge<'a> {
    env: &'a Env,
    worktree: &'a Worktree,
    repository: Repository,
    pub base: &'a str,
    tip: String,
    /// `None` if the base has the branch's work already.
    rollback: Option<Rollback>,
    _lock: File,
}

/// `session` is the name that the user would type for the worktree's agent.
pub fn check<'a>(
    env: &'a Env,
    store: &mut Store,
    worktree: &'a Worktree,
    session: &str,
) -> Result<Merge<'a>> {
    let branch = &worktree.branch;
    let base = worktree.base_branch.as_deref().with_context(|| {
        Hinted::new(
            format!("{branch} came from no branch, but from a detached HEAD"),
            "merge it with git itself",
        )
    })?;
    check_source(env, store, worktree)?;
    let repository = Repository::of_worktree(&worktree.folder)?;
    let lock = repository.lock()?;
    let git = repository.git(env)?;
    let tip = git
        .commit(&branch_ref(branch))?
        .with_context(|| format!("the branch {branch} is gone"))?;
    let old_head = git
        .commit(&branch_ref(base))?
        .with_context(|| format!("{branch} came from the branch {base}, which is gone"))?;

    let mut rollback = None;
    if !git.has_merged(&old_head, &tip)? {
        let trial = git.trial_merge(&old_head, &tip)?;
        let request = format!("Merge {base} into this branch, resolve the conflicts, and commit.");
        ensure!(
            trial.conflicts.is_empty(),
            Hinted::new(
                format!(
                    "{branch} conflicts with {base} in {}",
                    trial.conflicts.join(", ")
                ),
                format!("ctxsup send {}", shlex::try_join([session, &request])?)
            )
        );
        let holder = git
            .worktrees()?
            .into_iter()
            .find(|it| it.branch.as_deref() == Some(base))
            .map(|it| it.folder);
        let plan = Rollback {
            is_scratch: holder.is_none(),
            checkout: holder.unwrap_or_else(|| repository.free_folder("merge", &[])),
            old_head,
            merged_tree: trial.tree,
        };
        if !plan.is_scratch {
            check_target(env, store, &plan)?;
        }
        rollback = Some(plan);
    }
    Ok(Merge {
        env,
        worktree,
        repository,
        base,
        tip,
        rollback,
        _lock: lock,
    })
}

fn check_source(env: &Env, store: &mut Store, worktree: &Worktree) -> Result<()> {
    let Worktree { folder, branch, .. } = worktree;
    let shown = folder.display();
    ensure!(
        folder.join(".git").is_file(),
        "the worktree {shown} is gone; merge {branch} with git itself"
    );
    check_at_rest(store, folder)?;
    let git = Git::for_user(env, folder)?;
    ensure!(
        git.branch()?.as_ref() == Some(branch),
        "the worktree {shown} is no longer on its branch {branch}"
    );
    let uncommitted = git.uncommitted_files()?;
    ensure!(
        uncommitted.is_empty(),
        Hinted::new(
            format!(
                "{branch} has uncommitted changes, which would be left behind: {}",
                list(&uncommitted)
            ),
            "commit or discard them"
        )
    );
    Ok(())
}

fn check_target(env: &Env, store: &mut Store, plan: &Rollback) -> Result<()> {
    let (folder, shown) = (&plan.checkout, plan.checkout.display());
    check_at_rest(store, folder)?;
    let git = Git::for_user(env, folder)?;
    let staged = git.output(&["diff-index", "--cached", "--name-only", "HEAD", "--"])?;
    ensure!(
        staged.is_empty(),
        Hinted::new(
            format!("{shown} has staged changes, which the merge would take in"),
            "commit or unstage them"
        )
    );

    // Git itself would overwrite an ignored file without a word.
    let mut in_the_way = git.differing_files(&plan.old_head, &plan.merged_tree, "A")?;
    let others = git.differing_files(&plan.old_head, &plan.merged_tree, "a")?;
    in_the_way.retain(|added| {
        folder.join(added).symlink_metadata().is_ok()
            && !others.iter().any(|it| it.starts_with(added))
    });
    let mut local = git.uncommitted_files()?;
    local.extend(
        git.unwatched_files()?
            .into_iter()
            .filter(|file| folder.join(file).exists()),
    );
    in_the_way.extend(local.into_iter().filter(|file| {
        others
            .iter()
            .any(|it| file.starts_with(it) || it.starts_with(file))
    }));
    ensure!(
        in_the_way.is_empty(),
        Hinted::new(
            format!(
                "{shown} has uncommitted changes, which would be overwritten: {}",
                list(&in_the_way)
            ),
            "commit, stash or move them"
        )
    );
    Ok(())
}

/// Fails if an agent or git is in the middle of something in this checkout.
fn check_at_rest(store: &mut Store, folder: &Path) -> Result<()> {
    let shown = folder.display();
    let checkout =
        Checkout::around(folder).with_context(|| format!("git has no record of {shown}"))?;
    for live in store.read(|tx| tx.live_sessions())? {
        let is_there =
            Checkout::around(Path::new(&live.cwd)).is_some_and(|it| it.top == checkout.top);
        // An agent that runs this command itself is waiting for it.
        let is_caller = live
            .process
            .as_ref()
            .is_some_and(|it| process::descends_from(std::process::id(), it.id));
        ensure!(
            !is_there || is_caller || live.status == Status::Idle,
            Hinted::new(
                format!("{} is at work in {shown}", live.name),
                format!("`ctxsup wait {}` returns when its turn is over", live.id)
            )
        );
    }
    if let Some(operation) = checkout.operation() {
        bail!(Hinted::new(
            format!("{shown} is in the middle of a {operation}"),
            "finish or abort it there"
        ));
    }
    ensure!(
        !checkout.git_dir.join("index.lock").exists(),
        "another git is at work in {shown}"
    );
    Ok(())
}

impl Merge<'_> {
    /// Returns whether there was anything to merge. Without `message`, a squash has the messages of
    /// all its commits.
    pub fn run(self, squashes: bool, message: Option<&str>) -> Result<bool> {
        let Some(plan) = &self.rollback else {
            return Ok(false);
        };
        let mut guard = Guard::start(plan)?;
        let outcome = self.have_git_merge(&mut guard, plan, squashes, message);
        guard.finish()?;
        // A hook that fails after the commit does not undo it.
        let has_moved = self
            .repository
            .git(self.env)?
            .commit(&branch_ref(self.base))?
            .as_ref()
            != Some(&plan.old_head);
        if !has_moved {
            outcome
                .and(Err(anyhow!("git made no commit")))
                .context("nothing was merged, and both checkouts are as they were")?;
        }
        Ok(true)
    }

    fn have_git_merge(
        &self,
        guard: &mut Guard,
        plan: &Rollback,
        squashes: bool,
        message: Option<&str>,
    ) -> Result<()> {
        if plan.is_scratch {
            let add = [
                "worktree",
                "add",
                "--quiet",
                &self.repository.argument(&plan.checkout),
                self.base,
            ];
            guard.run(&self.repository.git(self.env)?, &add)?;
        }
        let git = Git::for_user(self.env, &plan.checkout)?;
        // Git names the branch in its message only if it is given by name, which a tag may share.
        let is_unambiguous = git.commit(&self.worktree.branch)?.as_ref() == Some(&self.tip);
        let source = if is_unambiguous {
            &self.worktree.branch
        } else {
            &self.tip
        };
        let merge = ["merge", "--quiet", "--no-autostash"];
        if squashes {
            guard.run(&git, &[&merge[..], &["--squash", "--ff", source]].concat())?;
            let joined = git.messages(&plan.old_head, &self.tip)?.join("\n\n");
            return guard.run(
                &git,
                &["commit", "--quiet", "--message", message.unwrap_or(&joined)],
            );
        }
        let mut args = [&merge[..], &["--no-squash", "--commit", "--no-edit"]].concat();
        args.extend(message.iter().flat_map(|message| ["--message", message]));
        args.push(source);
        guard.run(&git, &args)
    }
}
