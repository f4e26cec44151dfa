//! Asking in a process of its own, `ctxsup choose`, so that the prompt need not wait.
//!
//! That process gets its job on standard input and leaves the chosen paths in the DB, where the
//! conversation's next event finds them. It therefore needs no supervisor.

use std::cell::RefCell;
use std::io::Write;
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::child::POLL_INTERVAL;
use super::consultation::Consultation;
use super::model::Model;
use super::question::failure_of;
use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::place::Place;
use crate::process;
use crate::store::{self, Store};

const LOCK_TIMEOUT: Duration = Duration::from_secs(5);
/// A superseded call ends well within this time, unless its process has been killed.
const HANDOVER_TIMEOUT: Duration = Duration::from_secs(2);
/// An earlier call that is older than this and never ended has lost its process.
const MAX_CALL_AGE_MS: i64 = 5 * 60 * 1000;

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The call's row in the DB.
    pub call: i64,
    pub session: String,
    pub agent: Agent,
    pub consultation: Consultation,
    /// The paths to deliver if the call fails.
    pub fallback: Vec<String>,
}

/// Starts the process, and hands it the job.
pub fn spawn(place: &Place, job: &Job) -> Result<()> {
    // A supervisor's own file may have been replaced by an upgrade since it started.
    let exe = std::env::current_exe().ok().filter(|exe| exe.exists());
    let exe = exe
        .or_else(|| place.env.installed("ctxsup"))
        .context("cannot find ctxsup itself")?;
    let mut child = process::in_background(&exe, &place.cwd)
        .arg("choose")
        .env_clear()
        .envs(place.env.vars())
        .stdin(Stdio::piped())
        .spawn()
        .context("cannot start `ctxsup choose`")?;
    let mut stdin = child.stdin.take().context("it has no standard input")?;
    // A supervisor lives on, and must not collect ended children.
    thread::Builder::new().spawn(move || child.wait())?;
    Ok(stdin.write_all(&serde_json::to_vec(job)?)?)
}

/// The work of that process.
pub fn run(place: &Place, job: &Job) -> Result<()> {
    let store = RefCell::new(Store::open(&place.env.database(), LOCK_TIMEOUT)?);
    let answer = ask(place, job, &store);
    let mut store = store.into_inner();
    let (failure, chosen) = match &answer {
        Ok(chosen) => (None, &chosen[..]),
        // Being superseded is no fault, so it is not logged.
        Err(_) if !is_wanted(&mut store, job) => (None, &[][..]),
        Err(error) => (Some(failure_of(error)), &job.fallback[..]),
    };
    store.write(|tx| tx.end_call(job.call, store::now(), failure.as_ref(), chosen))
}

fn ask(place: &Place, job: &Job, store: &RefCell<Store>) -> Result<Vec<String>> {
    let config = Config::load(place)?;
    if config.selector.kind != SelectorKind::OpenAi {
        check_provider(job, &mut store.borrow_mut())?;
    }
    wait_for_earlier_call(job, &mut store.borrow_mut())?;
    let is_still_wanted = || is_wanted(&mut store.borrow_mut(), job);
    let model = Model::new(place, &config, job.agent).only_while(&is_still_wanted);
    job.consultation.ask(&model)
}

fn is_wanted(store: &mut Store, job: &Job) -> bool {
    // A DB that is busy for a moment is no reason to give up.
    store.exists() && store.read(|tx| tx.is_call_wanted(job.call)).unwrap_or(true)
}

/// Fails if the call might take the prompt to another vendor than the session itself uses.
fn check_provider(job: &Job, store: &mut Store) -> Result<()> {
    let session = store.read(|tx| tx.find(&job.session))?;
    for option in job.agent.spec().one_shot.provider_options {
        if session
            .options
            .iter()
            .any(|arg| arg.to_string_lossy().starts_with(option))
        {
            bail!(
                "{} was not asked, since the session's `{option}` may name another provider",
                job.agent
            );
        }
    }
    Ok(())
}

/// A session makes one call at a time, so the one that this job supersedes must end first.
fn wait_for_earlier_call(job: &Job, store: &mut Store) -> Result<()> {
    let deadline = Instant::now() + HANDOVER_TIMEOUT;
    let since = store::now() - MAX_CALL_AGE_MS;
    while Instant::now() < deadline && store.read(|tx| tx.has_earlier_call_open(job.call, since))? {
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
