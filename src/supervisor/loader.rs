//! Keeping a project's library warm: loaded in the background, and caught up with the files before each prompt.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Instant;

use anyhow::{Result, anyhow, bail};

use super::watch::Watch;
use crate::agent::Agent;
use crate::cache_builder;
use crate::config::Config;
use crate::engine::Project;
use crate::paths::Paths;
use crate::text;

/// What a library is loaded for.
#[derive(Clone)]
pub struct Source {
    pub paths: Paths,
    pub agent: Agent,
    pub index: Option<PathBuf>,
    pub exe: PathBuf,
    /// A private folder for the watcher.
    pub scratch: PathBuf,
    /// Asks for a call of [`ProjectLoader::tidy`] once things are quiet.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

pub struct ProjectLoader {
    source: Source,
    config_stamps: [Option<(i64, i64, u64)>; 2],
    state: State,
    /// The catalog for which a builder was last started.
    built_for: Option<u64>,
}

enum State {
    Loading(Receiver<Result<Option<Loaded>>>),
    Ready(Box<Loaded>),
    SwitchedOff,
    /// The next prompt tries again.
    Failed,
}

struct Loaded {
    library: Project,
    /// `None` if the system would not watch; every prompt then checks all files.
    watch: Option<Watch>,
}

impl ProjectLoader {
    pub fn new(source: Source) -> Self {
        let (config_stamps, state) = (
            config_stamps(&source.paths),
            State::Loading(load(source.clone())),
        );
        Self {
            source,
            config_stamps,
            state,
            built_for: None,
        }
    }

    /// Follows the agent into the folder where its conversation runs, as with a worktree option.
    pub fn enter(&mut self, cwd: Option<&Path>) {
        match cwd
            .and_then(|cwd| self.source.paths.at(cwd).ok())
            .filter(|paths| paths.project != self.source.paths.project)
        {
            Some(paths) => {
                *self = Self::new(Source {
                    paths,
                    index: None,
                    ..self.source.clone()
                })
            }
            None => {
                if let State::Ready(loaded) = &mut self.state {
                    loaded.library.read_agent_settings();
                }
            }
        }
    }

    /// Once a hook has passed an index, that is the project's list for the rest of the session, unless it is broken.
    pub fn use_index(&mut self, index: Option<PathBuf>) {
        if index != self.source.index && (index.is_some() || matches!(self.state, State::Failed)) {
            *self = Self::new(Source {
                index,
                ..self.source.clone()
            });
        }
    }

    /// The library as the files are now; `None` while ctxsup is switched off.
    pub fn current(&mut self, deadline: Instant) -> Result<Option<&mut Project>> {
        if matches!(self.state, State::Failed)
            || self.config_stamps != config_stamps(&self.source.paths)
        {
            *self = Self::new(self.source.clone());
        }
        self.await_load(deadline)?;
        let State::Ready(loaded) = &mut self.state else {
            return Ok(None);
        };
        loaded.catch_up(false)?;
        Ok(Some(&mut loaded.library))
    }

    /// The work that no prompt should pay for. `thorough` checks every file, in case the watcher is deaf, as on NFS.
    pub fn tidy(&mut self, thorough: bool) -> Result<()> {
        if !matches!(self.state, State::Ready(_)) && self.await_load(Instant::now()).is_err() {
            // The next prompt reports it.
            return Ok(());
        }
        let State::Ready(loaded) = &mut self.state else {
            return Ok(());
        };
        loaded.catch_up(thorough)?;
        let generation = Some(loaded.library.catalog().generation());
        if self.built_for != generation && loaded.library.lacks_embeddings() {
            self.built_for = generation;
            let mut child = cache_builder::spawn(
                &self.source.exe,
                &self.source.paths,
                self.source.index.as_deref(),
            )?;
            let wake = self.source.wake.clone();
            std::thread::spawn(move || child.wait().map(|_| wake()));
        }
        loaded.library.warm();
        Ok(())
    }

    pub fn cache_hits(&self) -> (u64, u64) {
        if let State::Ready(loaded) = &self.state {
            loaded.library.cache_hits()
        } else {
            (0, 0)
        }
    }

    fn await_load(&mut self, deadline: Instant) -> Result<()> {
        let State::Loading(loading) = &self.state else {
            return Ok(());
        };
        let loaded = match loading.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            Err(RecvTimeoutError::Timeout) => bail!("the docs are still being indexed"),
            Err(RecvTimeoutError::Disconnected) => Err(anyhow!("indexing the docs failed")),
            Ok(loaded) => loaded,
        };
        self.state = State::Failed;
        self.state = loaded?.map_or(State::SwitchedOff, |loaded| State::Ready(Box::new(loaded)));
        Ok(())
    }
}

impl Loaded {
    fn catch_up(&mut self, thorough: bool) -> Result<()> {
        let changed = self
            .watch
            .as_mut()
            .and_then(Watch::changes)
            .filter(|_| !thorough);
        let refreshed = self.library.refresh(changed.as_deref());
        if refreshed.is_err() {
            // Those changes are not in yet, and will not be reported again.
            self.watch = None;
        }
        refreshed?;
        if changed.is_none_or(|changed| !changed.is_empty()) {
            self.cover()
        } else {
            Ok(())
        }
    }

    /// A file may appear in a new folder before its watch does, so new watches are followed by a full check.
    fn cover(&mut self) -> Result<()> {
        while let Some(watch) = &mut self.watch {
            match watch.cover(self.library.watched()) {
                Ok(false) => break,
                Ok(true) => self.library.refresh(None)?,
                Err(error) => {
                    log::warn!("cannot watch the docs, so each prompt checks them all: {error:#}");
                    self.watch = None;
                }
            }
        }
        Ok(())
    }
}

fn load(source: Source) -> Receiver<Result<Option<Loaded>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        if sender.send(open(&source)).is_ok() {
            (source.wake)();
        }
    });
    receiver
}

fn open(source: &Source) -> Result<Option<Loaded>> {
    let config = Config::load(&source.paths)?;
    if !config.enabled {
        return Ok(None);
    }
    let library = Project::open(
        &source.paths,
        &config,
        source.agent,
        source.index.as_deref(),
        None,
    )?;
    library
        .catalog()
        .warnings()
        .iter()
        .for_each(|warning| log::warn!("{warning}"));
    let wake = source.wake.clone();
    let watch = Watch::new(source.scratch.join(text::random_id(8)), move || wake());
    let watch = watch
        .inspect_err(|error| {
            log::warn!("cannot watch files, so each prompt checks them all: {error:#}")
        })
        .ok();
    let mut loaded = Loaded { library, watch };
    loaded.cover()?;
    Ok(Some(loaded))
}

fn config_stamps(paths: &Paths) -> [Option<(i64, i64, u64)>; 2] {
    let stamp = |file: PathBuf| {
        file.metadata()
            .ok()
            .map(|meta| (meta.ctime(), meta.ctime_nsec(), meta.len()))
    };
    [paths.user_config(), paths.project_config()].map(stamp)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::paths::write_private;

    #[test]
    fn when_the_system_grants_no_watch_every_prompt_checks_the_files() {
        let (_dir, paths) = Paths::scratch();
        let (scratch, exe) = ("/dev/null/nowhere".into(), PathBuf::new());
        let mut shelf = ProjectLoader::new(Source {
            paths: paths.clone(),
            agent: Agent::Claude,
            index: None,
            exe,
            scratch,
            wake: Arc::new(|| {}),
        });
        for count in 1..=3 {
            write_private(
                &paths.project.join(format!("docs/{count}/page.md")),
                b"# Page",
            )
            .unwrap();
            let library = shelf
                .current(Instant::now() + Duration::from_secs(600))
                .unwrap()
                .unwrap();
            assert_eq!(library.catalog().docs().len(), count);
        }
        assert!(matches!(&shelf.state, State::Ready(loaded) if loaded.watch.is_none()));
    }
}
