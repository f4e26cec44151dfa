//! The locations of the project and of ctxsup's own files. They are worked out once from the
//! environment and the working directory, and then passed to whatever needs them.

use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use super::root::{self, Environment};

#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
    /// The working directory, with symlinks resolved.
    pub cwd: PathBuf,
    /// The nearest folder from `cwd` upward that is marked as a project of the user's; else `cwd`.
    pub project: PathBuf,
    /// False if no such folder was found, so that `project` is just the working directory.
    pub is_marked_project: bool,
    pub config: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    env: Arc<Environment>,
}

impl Paths {
    /// The paths for the environment and working directory of this process.
    pub fn current() -> Result<Self> {
        let cwd = std::env::current_dir().context("cannot read the working directory")?;
        Self::new(std::env::vars_os(), &cwd)
    }

    pub fn new(env: impl IntoIterator<Item = (OsString, OsString)>, cwd: &Path) -> Result<Self> {
        let env: Environment = env.into_iter().collect();
        let folder = |name: &str| {
            env.get(OsStr::new(name))
                .map(PathBuf::from)
                .filter(|path| path.is_absolute())
        };
        let home = folder("HOME")
            .or_else(std::env::home_dir)
            .context("HOME is not set")?;
        let xdg = |name: &str, default: &str| {
            folder(name)
                .unwrap_or_else(|| home.join(default))
                .join("ctxsup")
        };
        let (config, state) = (
            xdg("XDG_CONFIG_HOME", ".config"),
            xdg("XDG_STATE_HOME", ".local/state"),
        );
        let cache = xdg("XDG_CACHE_HOME", ".cache");
        let paths = Self {
            home,
            cwd: PathBuf::new(),
            project: PathBuf::new(),
            is_marked_project: false,
            config,
            state,
            cache,
            env: env.into(),
        };
        paths.at(cwd)
    }

    /// The same user's paths, with another working directory and the project around it.
    pub fn at(&self, cwd: &Path) -> Result<Self> {
        let cwd = cwd
            .canonicalize()
            .with_context(|| format!("cannot enter {}", cwd.display()))?;
        let root = root::find(&cwd, &self.home, &self.env);
        Ok(Self {
            project: root.unwrap_or(&cwd).to_owned(),
            is_marked_project: root.is_some(),
            cwd,
            ..self.clone()
        })
    }

    /// An environment variable, if it is set, is text and is not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.env
            .get(OsStr::new(name))?
            .to_str()
            .filter(|value| !value.is_empty())
    }

    pub fn env(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.env.iter()
    }

    pub fn global_docs(&self) -> PathBuf {
        self.config.join("docs")
    }

    pub fn user_config(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn project_config(&self) -> PathBuf {
        self.project.join(".ctxsup/config.toml")
    }

    pub fn database(&self) -> PathBuf {
        self.state.join("sessions.db")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("ctxsup.log")
    }

    /// Holds a folder for each session that has files.
    pub fn session_folders(&self) -> PathBuf {
        self.state.join("sessions")
    }

    /// The folder for the files that one session's processes pass to each other.
    pub fn session_files(&self, session: &str) -> PathBuf {
        self.session_folders().join(session)
    }

    /// Holds the last screen of a session whose agent failed before its first prompt.
    pub fn last_output(&self, session: &str) -> PathBuf {
        self.session_files(session).join("last-output")
    }

    /// A program's file: `name` itself if it has a slash, else the first match on `PATH`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        let is_executable = |file: &PathBuf| {
            file.metadata()
                .is_ok_and(|meta| meta.is_file() && meta.mode() & 0o111 != 0)
        };
        if let Some(rest) = name.strip_prefix("~/") {
            return Some(self.home.join(rest)).filter(is_executable);
        }
        if name.contains('/') {
            return Some(self.cwd.join(name)).filter(is_executable);
        }
        std::env::split_paths(self.env.get(OsStr::new("PATH"))?)
            .map(|folder| self.cwd.join(folder).join(name))
            .find(is_executable)
    }

    /// A scratch home with an empty repository in it.
    #[cfg(test)]
    pub fn scratch() -> (tempfile::TempDir, Self) {
        let dir = tempfile::tempdir().unwrap();
        let home = dir.path().canonicalize().unwrap();
        let mut git = std::process::Command::new("git");
        git.args(["init", "--quiet", "--initial-branch=main", "project"]);
        git.env_clear().env("PATH", env!("PATH")).current_dir(&home);
        assert!(git.status().unwrap().success());
        let paths = Self::new(
            [
                ("HOME".into(), home.clone().into()),
                ("PATH".into(), env!("PATH").into()),
            ],
            &home.join("project"),
        )
        .unwrap();
        (dir, paths)
    }
}
