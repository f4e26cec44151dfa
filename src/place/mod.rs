//! Where an agent or a command works: its folder, and the project around that.

pub mod identity;
mod links;
mod root;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::env::{Env, is_executable};
use crate::git::Checkout;

/// Where a project keeps the remembered rules that its team shares.
pub const SHARED_RULES: &str = ".ctxsup/rules";
const PROJECT_CONFIG: &str = ".ctxsup/config.toml";

#[derive(Clone, Debug)]
pub struct Place {
    /// The working directory, with symlinks resolved.
    pub cwd: PathBuf,
    /// The nearest folder from `cwd` upward that is marked as a project of the user's; else `cwd`.
    pub root: PathBuf,
    /// False if no such folder was found, so that `root` is just the working directory.
    pub is_marked: bool,
    pub env: Env,
}

impl Place {
    /// Where this process works.
    pub fn current(env: &Env) -> Result<Self> {
        let cwd = std::env::current_dir().context("cannot read the working directory")?;
        Self::new(env, &cwd)
    }

    pub fn new(env: &Env, cwd: &Path) -> Result<Self> {
        let cwd = cwd
            .canonicalize()
            .with_context(|| format!("cannot enter {}", cwd.display()))?;
        let root = root::find(&cwd, env);
        Ok(Self {
            root: root.unwrap_or(&cwd).to_owned(),
            is_marked: root.is_some(),
            cwd,
            env: env.clone(),
        })
    }

    pub fn project_config(&self) -> PathBuf {
        self.root.join(PROJECT_CONFIG)
    }

    /// The project's config files, the weakest first. A worktree lacks one that is not committed,
    /// so the main checkout's counts there too.
    pub fn project_configs(&self) -> Vec<PathBuf> {
        let main = Checkout::counterpart(&self.root).map(|main| main.join(PROJECT_CONFIG));
        main.into_iter().chain([self.project_config()]).collect()
    }

    /// The file of a program that the user named, as their shell would find it from here.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let mut files = Vec::new();
        if let Some(rest) = name.strip_prefix("~/") {
            files.push(self.env.home.join(rest));
        } else if name.contains('/') {
            files.push(self.cwd.join(name));
        } else {
            let folders = std::env::split_paths(self.env.var("PATH")?);
            files.extend(folders.map(|folder| self.cwd.join(folder).join(name)));
        }
        files.into_iter().find(|file| is_executable(file))
    }

    /// A scratch home with an empty repository in it.
    #[cfg(test)]
    pub fn scratch() -> (tempfile::TempDir, Self) {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        let vars = [
            ("HOME".into(), home.clone().into()),
            ("PATH".into(), env!("PATH").into()),
        ];
        let env = Env::new(vars).unwrap();
        let mut git = std::process::Command::new("git");
        git.args(["init", "--quiet", "--initial-branch=main", "project"]);
        git.env_clear().envs(env.vars()).current_dir(&home);
        assert!(git.status().unwrap().success());
        (dir, Self::new(&env, &home.join("project")).unwrap())
    }
}
