//! Work that no prompt should wait for. Each job is a process of its own, `ctxsup job`, so that it
//! outlives the hook that starts it and needs no supervisor. It leaves its result in a cache or in
//! the DB.

use std::fs::{File, TryLockError};
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::cache::{self, Cache};
use crate::catalog::{Catalog, changes};
use crate::config::Config;
use crate::files::open_private;
use crate::llm::background::Errand;
use crate::place::Place;
use crate::rank::Ranker;

const LOW_PRIORITY: i32 = 10;

#[derive(Serialize, Deserialize)]
pub enum Job {
    /// Asks git again, and brings the project's caches up to date.
    Refresh { index: Option<PathBuf> },
    /// Asks a model which docs a prompt needs.
    Choose(Errand),
}

impl Job {
    /// Starts the job for the project at `place`. `on_end` is called on another thread, if this
    /// process still runs by then.
    pub fn start(&self, place: &Place, on_end: impl FnOnce() + Send + 'static) -> Result<()> {
        // A supervisor's own file may have been replaced by an upgrade since it started.
        let program = std::env::current_exe().ok().filter(|file| file.exists());
        let program = program.or_else(|| place.env.installed("ctxsup"));
        // The job holds none of our streams, so an agent does not wait for it, and a signal to our
        // group does not reach it. A prompt must not stand in its arguments.
        let mut child = Command::new(program.context("cannot find ctxsup itself")?)
            .arg("job")
            .env_clear()
            .envs(place.env.vars())
            .current_dir(&place.cwd)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start `ctxsup job`")?;
        let mut stdin = child.stdin.take().context("it has no standard input")?;
        thread::Builder::new().spawn(move || child.wait().map(|_| on_end()))?;
        Ok(stdin.write_all(&serde_json::to_vec(self)?)?)
    }

    /// The work of that process.
    pub fn run(place: &Place, input: impl Read) -> Result<()> {
        // The parser's own message is dropped, because it may quote the prompt.
        let job = serde_json::from_reader(input).ok();
        match job.context("standard input holds no job")? {
            Self::Refresh { index } => {
                refresh(place, index.as_deref()).context("cannot refresh the caches")
            }
            Self::Choose(errand) => errand.run(place).context("the LLM selector failed"),
        }
    }
}

fn refresh(place: &Place, index: Option<&Path>) -> Result<()> {
    // One job runs and one waits, to see what changes meanwhile. A third would have nothing to add.
    let lock = |name: &str| open_private(&Cache::of_project(place, "locks", name).file);
    let (waiting, running): (File, File) = (lock("waiting")?, lock("running")?);
    match waiting.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        taken => taken?,
    }
    running.lock()?;
    drop(waiting);

    // This fails if the priority is already lower.
    let _ = rustix::process::setpriority_process(None, LOW_PRIORITY);
    let config = Config::load(place)?;
    // With no deadline, opening the catalog asks git for the files of a large repository.
    let catalog = Catalog::open(place, &config, index, None)?;
    if changes::are_wanted(&config, &catalog) {
        changes::renew(place)?;
    }
    Ranker::open(place, &catalog, None)?;
    cache::prune(&place.env);
    Ok(())
}
