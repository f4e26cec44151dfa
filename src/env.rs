//! The user's environment, and the locations of ctxsup's own files that follow from it. It is read
//! once, and then passed to whatever needs it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

#[derive(Clone, Debug)]
pub struct Env {
    pub home: PathBuf,
    pub config: PathBuf,
    pub state: PathBuf,
    pub cache: PathBuf,
    pub data: PathBuf,
    vars: Arc<BTreeMap<OsString, OsString>>,
    /// The arguments of the agent that this process serves, if it serves one. They can forbid files,
    /// and name another provider.
    pub agent_args: Arc<[OsString]>,
}

impl Env {
    /// The environment of this process.
    pub fn current() -> Result<Self> {
        Self::new(std::env::vars_os())
    }

    pub fn new(vars: impl IntoIterator<Item = (OsString, OsString)>) -> Result<Self> {
        let vars: BTreeMap<_, _> = vars.into_iter().collect();
        let folder = |name: &str| {
            let path = vars.get(OsStr::new(name)).map(PathBuf::from);
            path.filter(|path| path.is_absolute())
        };
        let home = folder("HOME")
            .or_else(std::env::home_dir)
            .context("HOME is not set")?;
        let xdg = |name: &str, default: &str| {
            folder(name)
                .unwrap_or_else(|| home.join(default))
                .join("ctxsup")
        };
        Ok(Self {
            config: xdg("XDG_CONFIG_HOME", ".config"),
            state: xdg("XDG_STATE_HOME", ".local/state"),
            cache: xdg("XDG_CACHE_HOME", ".cache"),
            data: xdg("XDG_DATA_HOME", ".local/share"),
            home,
            vars: vars.into(),
            agent_args: Arc::default(),
        })
    }

    /// An environment variable, if it is set, is text and is not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars
            .get(OsStr::new(name))?
            .to_str()
            .filter(|value| !value.is_empty())
    }

    pub fn vars(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.vars.iter()
    }

    pub fn global_docs(&self) -> PathBuf {
        self.config.join("docs")
    }

    /// The remembered rules that hold in every project.
    pub fn global_rules(&self) -> PathBuf {
        self.global_docs().join("remembered")
    }

    pub fn user_config(&self) -> PathBuf {
        self.config.join("config.toml")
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

    /// The first program of this name on `PATH`. Relative entries are passed over, because they
    /// would find a program in whatever repository we are in.
    pub fn installed(&self, name: &str) -> Option<PathBuf> {
        std::env::split_paths(self.vars.get(OsStr::new("PATH"))?)
            .filter(|folder| folder.is_absolute())
            .map(|folder| folder.join(name))
            .find(|file| is_executable(file))
    }
}

pub fn is_executable(file: &Path) -> bool {
    file.metadata()
        .is_ok_and(|meta| meta.is_file() && meta.mode() & 0o111 != 0)
}
