//! Making or reusing the worktree for a branch.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail, ensure};

use super::repository::{Repository, lock_folder};
use super::{furnish, unsaved};
use crate::config::Config;
use crate::env::Env;
use crate::files::write_private;
use crate::git::{Checkout, Git, ListedCheckout, branch_ref};
use crate::notice::{Hinted, Notice};
use crate::place::Place;
use crate::session::liveness;
use crate::store::Store;
use crate::store::worktrees::Worktree;

/// A worktree that is ready for a session. If it is new, dropping this removes it again, unless
/// [`Prepared::keep`] was called.
pub struct Prepared {
    /// The session's folder in the worktree.
    pub place: Place,
    pub notices: Vec<Notice>,
    repository: Repository,
    worktree: Worktree,
    is_on_trial: bool,
    /// Where the branch stood when it was made, if it was made for this worktree.
    new_branch_at: Option<String>,
    /// Keeps other commands from using the worktree before it is ready and sure to stay.
    folder_lock: Option<File>,
}

/// Makes the worktree for `branch`, or finds the one that ctxsup made before. A new branch starts
/// at HEAD of the checkout around `place.cwd`.
pub fn prepare(place: &Place, config: &Config, branch: &str) -> Result<Prepared> {
    // A repository in the home folder, or another user's, is not this folder's project.
    let source = Checkout::around(&place.cwd).filter(|_| place.is_marked);
    let source = source.with_context(|| {
        let here = place.cwd.display();
        format!("--worktree needs a git repository, and {here} is in none")
    })?;
    let git = Git::for_user(&place.env, &source.top)?;
    ensure!(
        git.is_valid_branch(branch),
        "`{}` is not a valid name for a git branch",
        branch.escape_debug()
    );
    let base_commit = git.commit("HEAD")?.with_context(|| {
        Hinted::new(
            format!(
                "{} has no commit for a worktree to start from",
                source.top.display()
            ),
            "make a first commit",
        )
    })?;
    let mut store = liveness::open(&place.env)?;
    let interruption = Interruption::catch();
    let mut prepared = Prepared {
        place: place.clone(),
        notices: Vec::new(),
        repository: Repository::of(&source),
        worktree: Worktree {
            folder: PathBuf::new(),
            branch: branch.to_owned(),
            made_branch: false,
            base_commit,
            base_branch: git.branch()?,
        },
        is_on_trial: false,
        new_branch_at: None,
        folder_lock: None,
    };
    prepared.find_or_add(&place.env, &store.read(|tx| tx.used_checkouts())?)?;

    let folder = prepared.worktree.folder.clone();
    // A worktree without a record was left by a command that was killed before it was ready.
    if prepared.is_on_trial || store.read(|tx| tx.worktree(&folder))?.is_none() {
        store.write(|tx| tx.forget_worktree(&folder))?;
        let git_dir = Checkout::around(&folder)
            .context("git made no worktree")?
            .git_dir;
        ensure!(
            git_dir.join("index").exists(),
            Hinted::new(
                format!(
                    "git was stopped before it had made the worktree {}",
                    folder.display()
                ),
                format!(
                    "`git worktree remove -ff {}` removes what there is of it",
                    folder.display()
                )
            )
        );
        prepared
            .notices
            .extend(furnish::copy_included(&place.env, &source.top, &folder)?);
        prepared
            .notices
            .extend(furnish::copy_rules(place, config, &source.top, &folder)?);
        interruption.check()?;
        furnish::run_setup(
            &place.env,
            &config.worktree.setup,
            &source.top,
            &folder,
            branch,
        )?;
        interruption.check()?;
        prepared
            .notices
            .extend(furnish::empty_submodules(&place.env, &folder)?);
        // Someone may have worked in a worktree that is not new, so its files get no such pass.
        if prepared.is_on_trial {
            write_private(&git_dir.join(unsaved::READY_MARKER), b"")?;
        }
        store.write(|tx| tx.save_worktree(&prepared.worktree))?;
    }
    prepared.warn_of_neighbours(&mut store)?;

    // The agent starts in the counterpart of the user's folder, or as near to it as the branch has.
    let counterpart = folder.join(place.cwd.strip_prefix(&source.top)?);
    let start = counterpart
        .ancestors()
        .find(|it| it.is_dir() && !it.is_symlink());
    prepared.place = Place::new(&place.env, start.unwrap_or(&folder))?;
    store.close_quickly();
    Ok(prepared)
}

impl Prepared {
    /// Lets the worktree stay, now that a session runs in it.
    pub fn keep(mut self) {
        self.is_on_trial = false;
    }

    pub fn branch(&self) -> &str {
        &self.worktree.branch
    }

    pub fn is_new(&self) -> bool {
        self.is_on_trial
    }

    /// `used` are the folders that stored sessions refer to.
    fn find_or_add(&mut self, env: &Env, used: &[PathBuf]) -> Result<()> {
        loop {
            let repository_lock = self.repository.lock()?;
            let Some(folder) = self.find(env)? else {
                return self.add(env, used);
            };
            // The command that made it may still be setting it up, and removes it if that fails.
            drop(repository_lock);
            let locked = lock_folder(&folder);
            if folder.is_dir() {
                self.folder_lock = Some(locked?);
                self.worktree.folder = folder;
                return Ok(());
            }
        }
    }

    /// The folder of the worktree that ctxsup has made for the branch already.
    fn find(&self, env: &Env) -> Result<Option<PathBuf>> {
        let git = self.repository.git(env)?;
        let branch = &self.worktree.branch;
        self.repository.repair_after_move(&git)?;
        let has_branch = |listed: &ListedCheckout| {
            let rebased = || Checkout::around(&listed.folder)?.rebased_branch();
            listed.branch.clone().or_else(rebased).as_ref() == Some(branch)
        };
        let Some(ListedCheckout { folder, .. }) = git.worktrees()?.into_iter().find(has_branch)
        else {
            return Ok(None);
        };
        if !self.repository.holds(&folder) {
            bail!(Hinted::new(
                format!(
                    "the branch {branch} is already checked out in {}",
                    folder.display()
                ),
                "run the agent there without --worktree, or name another branch"
            ));
        }
        if folder.is_dir() {
            return Ok(Some(folder));
        }
        // Its folder was deleted or moved by hand, and git still counts the branch as checked out
        // there. Git's record of it is all that holds what was staged.
        ensure!(
            !self.repository.has_staged_changes(env, &folder)?,
            Hinted::new(
                format!(
                    "the worktree {} is gone, and has staged changes",
                    folder.display()
                ),
                super::remove::IF_MOVED
            )
        );
        git.output(&["worktree", "remove", &self.repository.argument(&folder)])?;
        Ok(None)
    }

    fn add(&mut self, env: &Env, used: &[PathBuf]) -> Result<()> {
        let git = self.repository.git(env)?;
        let branch = self.worktree.branch.clone();
        self.repository.create_parent()?;
        let listed = git.worktrees()?.into_iter().map(|it| it.folder);
        self.worktree.folder = self
            .repository
            .free_folder(&branch, &listed.chain(used.to_vec()).collect::<Vec<_>>());
        self.is_on_trial = true;

        if git.commit(&branch_ref(&branch))?.is_none() {
            // As with `git switch`, a name that one remote has stands for that remote's branch.
            match git.remote_branch(&branch)? {
                Some(remote) => {
                    let (_, behind) = git.ahead_and_behind(&remote, &self.worktree.base_commit)?;
                    let (name, base) = (
                        remote.trim_start_matches("refs/remotes/"),
                        self.worktree.base_branch.as_deref().unwrap_or("HEAD"),
                    );
                    let words = format!(
                        "{branch} continues {name}, which lacks {behind} of the commits of {base}"
                    );
                    self.notices.push(if behind > 0 {
                        Notice::Warning(words)
                    } else {
                        Notice::Note(words)
                    });
                    git.output(&["branch", "--track", &branch, &remote])?
                }
                None => git.output(&["branch", &branch, &self.worktree.base_commit])?,
            };
            self.worktree.made_branch = true;
            self.new_branch_at = git.commit(&branch_ref(&branch))?;
        }
        let folder = self.repository.argument(&self.worktree.folder);
        let added = git.output(&["worktree", "add", "--quiet", &folder, &branch]);
        // If a hook of the repository fails, git fails too, but leaves the worktree.
        if self.worktree.folder.exists() {
            self.folder_lock = Some(lock_folder(&self.worktree.folder)?);
        }
        added.map(drop)
    }

    fn warn_of_neighbours(&mut self, store: &mut Store) -> Result<()> {
        let folder = self.worktree.folder.to_string_lossy();
        for live in store.read(|tx| tx.live_sessions())? {
            if std::path::Path::new(&live.cwd).starts_with(&*folder) {
                let text = format!("{} is working in this worktree too", live.name);
                self.notices.push(Notice::Warning(text));
            }
        }
        Ok(())
    }

    fn undo(&self) -> Result<()> {
        let Worktree { folder, branch, .. } = &self.worktree;
        let _repository_lock = self.repository.lock()?;
        let git = self.repository.git(&self.place.env)?;
        if self.folder_lock.is_some() {
            // It holds only what git, the copying and the set-up command have just put there.
            let argument = self.repository.argument(folder);
            git.output(&["worktree", "remove", "--force", &argument])?;
        }
        self.repository.remove_parent_if_unused();
        // A commit that the set-up command made keeps the branch.
        if self.new_branch_at.is_some() && git.commit(&branch_ref(branch))? == self.new_branch_at {
            git.output(&["branch", "-D", branch])?;
        }
        liveness::open(&self.place.env)?.write(|tx| tx.forget_worktree(folder))
    }
}

impl Drop for Prepared {
    fn drop(&mut self) {
        if self.is_on_trial
            && let Err(error) = self.undo()
        {
            let folder = self.worktree.folder.display();
            log::error!("cannot remove the unused worktree {folder}: {error:#}");
        }
    }
}

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// While this lives, Ctrl-C ends git or the set-up command but not this process, which can then
/// remove what is half made.
struct Interruption {
    handler_before: libc::sighandler_t,
}

impl Interruption {
    fn catch() -> Self {
        extern "C" fn note(_signal: libc::c_int) {
            WAS_INTERRUPTED.store(true, Ordering::Relaxed);
        }
        // SAFETY: the handler only stores to an atomic.
        let handler_before =
            unsafe { libc::signal(libc::SIGINT, note as *const () as libc::sighandler_t) };
        Self { handler_before }
    }

    fn check(&self) -> Result<()> {
        ensure!(!WAS_INTERRUPTED.load(Ordering::Relaxed), "interrupted");
        Ok(())
    }
}

impl Drop for Interruption {
    fn drop(&mut self) {
        // SAFETY: this restores the handler that was in place before.
        unsafe { libc::signal(libc::SIGINT, self.handler_before) };
    }
}
