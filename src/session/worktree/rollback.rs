//! Putting a checkout back as it was, if a merge there does not get to its commit.
//!
//! The merge runs in the user's own checkout, where their hooks work. So a guard is started first,
//! in a process session of its own, which Ctrl-C and a kill of the merge do not reach. It acts when
//! its input closes, however that comes about.

use std::io::{BufRead, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use super::repository::Repository;
use crate::env::Env;
use crate::git::{Checkout, Git};
use crate::process::{self, Process};

/// How long a git that is told to end may take to clean up after itself.
const GIT_EXIT_TIME: Duration = Duration::from_secs(2);

/// What the guard must know. The files that the merge changes have no changes of the user's.
#[derive(Serialize, Deserialize)]
pub struct Rollback {
    pub checkout: PathBuf,
    pub old_head: String,
    pub merged_tree: String,
    /// Whether the checkout was made for this merge, and goes with its end.
    pub is_scratch: bool,
}

pub struct Guard(Child);

impl Guard {
    pub fn start(rollback: &Rollback) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("guard-merge")
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        // SAFETY: `setsid` may be called between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let mut guard = Self(command.spawn().context("cannot start the merge's guard")?);
        guard.tell(rollback)?;
        Ok(guard)
    }

    /// Runs a git command on the user's terminal.
    pub fn run(&mut self, git: &Git, args: &[&str]) -> Result<()> {
        let mut child = git.start(args)?;
        let told = self.tell(&Process::identify(child.id()));
        let status = child.wait()?;
        told?;
        if status.code().is_some() {
            self.tell(&None::<Process>)?;
        }
        ensure!(status.success(), "git {} ended with {status}", args[0]);
        Ok(())
    }

    fn tell(&mut self, news: &impl Serialize) -> Result<()> {
        let input = self.0.stdin.as_mut().context("the guard takes no input")?;
        Ok(input.write_all((serde_json::to_string(news)? + "\n").as_bytes())?)
    }

    /// Waits until the checkout is merged, or as it was.
    pub fn finish(mut self) -> Result<()> {
        ensure!(
            self.0.wait()?.success(),
            "the checkout could not be put back; see `git status`"
        );
        Ok(())
    }
}

/// The guard's own work. `input` has the [`Rollback`], and then each git process that is
/// started, with a null once that has ended by itself.
pub fn guard(env: &Env, input: impl BufRead) -> Result<()> {
    let mut lines = input.lines();
    let rollback: Rollback = serde_json::from_str(
        &lines
            .next()
            .context("this command is for `ctxsup merge` to start")??,
    )?;
    let last_git = lines
        .map_while(Result::ok)
        .last()
        .and_then(|line| serde_json::from_str::<Process>(&line).ok());
    for signal in [Signal::TERM, Signal::KILL] {
        if let Some(git) = last_git.as_ref().filter(|git| git.is_alive()) {
            process::signal(git.id, signal);
            let deadline = Instant::now() + GIT_EXIT_TIME;
            while git.is_alive() && Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(5));
            }
        }
    }
    rollback.apply(env, last_git.is_some())
}

impl Rollback {
    fn apply(&self, env: &Env, was_git_cut_short: bool) -> Result<()> {
        if self.is_scratch {
            return self.remove_scratch(env);
        }
        let git = Git::for_user(env, &self.checkout)?;
        if git.commit("HEAD")?.as_ref() != Some(&self.old_head) {
            return git.output(&["merge", "--quit"]).map(drop);
        }
        // There was no lock before the merge, so one that stays is that of a git that was killed.
        let lock = Checkout::around(&self.checkout)
            .context("the checkout is gone")?
            .git_dir
            .join("index.lock");
        let deadline = Instant::now() + GIT_EXIT_TIME;
        while lock.exists() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        if was_git_cut_short {
            let _ = std::fs::remove_file(lock);
        }
        git.output(&["reset", "--quiet"])?;

        for added in git.differing_files(&self.old_head, &self.merged_tree, "A")? {
            // Git may not have got as far as this file, and a folder may hold others.
            let _ = std::fs::remove_file(self.checkout.join(&added));
            for folder in added.ancestors().filter(|it| it.file_name().is_some()) {
                let _ = std::fs::remove_dir(self.checkout.join(folder));
            }
        }
        let others = git.differing_files(&self.old_head, &self.merged_tree, "a")?;
        let input: Vec<u8> = others
            .iter()
            .flat_map(|file| [file.as_os_str().as_encoded_bytes(), b"\0"].concat())
            .collect();
        git.search(
            &["checkout-index", "--force", "--index", "-z", "--stdin"],
            &input,
        )
        .map(drop)
    }

    fn remove_scratch(&self, env: &Env) -> Result<()> {
        let repository = Repository::of_worktree(&self.checkout)?;
        if self.checkout.exists() {
            repository.git(env)?.output(&[
                "worktree",
                "remove",
                "--force",
                "--force",
                &repository.argument(&self.checkout),
            ])?;
        }
        Ok(())
    }
}
