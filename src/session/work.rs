//! What a session has changed in its checkout since it branched.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::origin;
use crate::env::Env;
use crate::git::{Checkout, DiffSize, Git};
use crate::store::{Session, Store};

/// How long git may take to answer a question that the user has not asked.
const GIT_TIMEOUT: Duration = Duration::from_secs(5);

/// All that the DB knows about where a session's work starts. Its methods need only git.
#[derive(Clone, Debug)]
pub struct Work {
    folder: PathBuf,
    base_branch: Option<String>,
    base_commit: Option<String>,
}

/// The branch that is checked out where the session works.
pub fn branch(env: &Env, session: &Session) -> Option<String> {
    branch_in(env, Path::new(&session.cwd))
}

fn branch_in(env: &Env, folder: &Path) -> Option<String> {
    let checkout = Checkout::around(folder).filter(|_| folder.is_dir())?;
    let git = Git::new(env, &checkout.top, Instant::now() + GIT_TIMEOUT).ok()?;
    git.branch().ok()?
}

/// HEAD of a checkout, if it has a commit.
pub(super) fn head(env: &Env, checkout: &Path) -> Option<String> {
    let git = Git::new(env, checkout, Instant::now() + GIT_TIMEOUT).ok()?;
    git.commit("HEAD").ok()?
}

impl Work {
    pub fn of(store: &mut Store, session: &Session) -> Result<Self> {
        store.read(|tx| {
            let launch = tx.first_launch(&session.id)?;
            let folder = origin::folder(session, launch.as_ref());
            Ok(match tx.worktree_of(&session.id)? {
                Some(worktree) => Self {
                    folder,
                    base_branch: worktree.base_branch,
                    base_commit: Some(worktree.base_commit),
                },
                None => Self {
                    folder,
                    base_branch: None,
                    base_commit: launch.and_then(|launch| launch.start_commit),
                },
            })
        })
    }

    pub fn branch(&self, env: &Env) -> Option<String> {
        branch_in(env, &self.folder)
    }

    /// Measures the diff without running any program that the repository names.
    pub fn size(&self, env: &Env) -> Result<DiffSize> {
        let checkout = self.checkout()?;
        let git = Git::new(env, &checkout.top, Instant::now() + GIT_TIMEOUT)?;
        let base = self.base(&git)?;
        git.diff_size(&checkout.git_dir.join("index"), &base)
    }

    /// Has git print the diff. `options` are passed to `git diff`.
    pub fn show(&self, env: &Env, options: &[&str]) -> Result<()> {
        let checkout = self.checkout()?;
        let git = Git::for_user(env, &checkout.top)?;
        let base = self.base(&git)?;
        git.show_diff(&checkout.git_dir.join("index"), &base, options)
    }

    fn checkout(&self) -> Result<Checkout> {
        let shown = self.folder.display();
        ensure!(self.folder.is_dir(), "the session's folder {shown} is gone");
        Checkout::around(&self.folder).with_context(|| format!("{shown} is in no git repository"))
    }

    /// What the work is compared with. What the session has taken in from its base branch, here or on a
    /// remote, does not count as its own work.
    fn base(&self, git: &Git) -> Result<String> {
        let Some(head) = git.commit("HEAD")? else {
            let empty_tree = git.output(&["hash-object", "-t", "tree", "/dev/null"])?;
            return Ok(String::from_utf8(empty_tree)?.trim_end().to_owned());
        };
        let mut bases = Vec::from_iter(self.base_commit.clone());
        if let Some(branch) = &self.base_branch {
            bases.extend(git.versions_of(branch)?);
        }
        // This fails for a commit that has been pruned since.
        if let Ok(Some(base)) = git.merge_base(&head, &bases) {
            return Ok(base);
        }
        Ok(head)
    }
}
