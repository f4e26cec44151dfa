//! The hook's side of an event: hand it to the supervisor if there is one, and else run the engine here.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::agent::{Agent, Event, EventKind, payload};
use crate::catalog::OutOfTime;
use crate::config::{self, Config};
use crate::engine::{Channel, Engine, Owner, Project, Timing};
use crate::paths::Paths;
use crate::store::Store;
use crate::wire::{self, Answer, Callback};
use crate::{cache_builder, process};

/// How long the work on one event may take. What is left of the 3 s limit is for starting and for the reply.
pub const WORK: Duration = Duration::from_millis(2300);

/// How long a hook waits for another process's lock on the DB.
pub const LOCK_PATIENCE: Duration = Duration::from_millis(1500);

/// A supervisor that takes longer to say that it is there is hung.
const GREETING: Duration = Duration::from_millis(700);

/// Gives the reply to the agent, flushed.
pub type Print<'a> = &'a dyn Fn(&str) -> Result<()>;

pub fn handle(
    paths: &Paths,
    agent: Agent,
    index: Option<&Path>,
    mut event: Event,
    start: Instant,
    print: Print,
) -> Result<()> {
    if let EventKind::Prompt(prompt) = &mut event.kind
        && config::switched_off(paths)
    {
        prompt.clear();
    }
    let index = index
        .filter(|_| matches!(event.kind, EventKind::Prompt(_)))
        .map(|index| locate(index, paths))
        .transpose()?;
    let callback = Callback {
        version: wire::VERSION,
        agent,
        index,
        event,
    };
    match greet(paths, &callback) {
        Some(supervisor) => converse(supervisor, print).context("the supervisor did not finish"),
        None => alone(paths, callback, start + WORK, print),
    }
}

/// A project's settings name the index from its root, and the agent may run in a subfolder.
fn locate(index: &Path, paths: &Paths) -> Result<PathBuf> {
    let found = [&paths.cwd, &paths.project]
        .map(|folder| folder.join(index))
        .into_iter()
        .find(|file| file.exists());
    found.with_context(|| {
        format!(
            "the index {} does not exist; `ctxsup index` writes it",
            index.display()
        )
    })
}

/// A connection to a supervisor that has taken the event on.
fn greet(paths: &Paths, callback: &Callback) -> Option<BufReader<UnixStream>> {
    let stream =
        UnixStream::connect(wire::SOCKET_VARS.iter().find_map(|name| paths.var(name))?).ok()?;
    let ask = || {
        stream.set_write_timeout(Some(GREETING))?;
        stream.set_read_timeout(Some(GREETING))?;
        wire::send(&stream, callback)?;
        let mut reader = BufReader::new(stream);
        anyhow::Ok(matches!(wire::receive(&mut reader)?, Answer::Accepted).then_some(reader))
    };
    ask()
        .inspect_err(|error| {
            log::error!("the supervisor does not answer, so the hook works alone: {error:#}")
        })
        .ok()?
}

fn converse(mut supervisor: BufReader<UnixStream>, print: Print) -> Result<()> {
    supervisor
        .get_ref()
        .set_read_timeout(Some(WORK + GREETING))?;
    while let Answer::Reply(reply) = wire::receive(&mut supervisor)? {
        print(&reply)?;
        wire::send(supervisor.get_ref(), &())?;
    }
    Ok(())
}

fn alone(
    paths: &Paths,
    Callback {
        agent,
        index,
        event,
        ..
    }: Callback,
    deadline: Instant,
    print: Print,
) -> Result<()> {
    let paths = &event
        .cwd
        .as_deref()
        .and_then(|cwd| paths.at(cwd).ok())
        .unwrap_or_else(|| paths.clone());
    let config = Config::load(paths)?;
    if !config.enabled {
        return Ok(());
    }
    let owner = Owner::Lone(process::caller(std::process::id()).map(process::identify));
    let mut engine = Engine::new(
        paths,
        agent,
        Store::open(&paths.database(), LOCK_PATIENCE)?,
        owner,
    );
    let moment = Timing::until(deadline);
    if let Some(turn) = engine
        .record(&event, moment)?
        .turn
        .filter(|turn| turn.takes_docs)
    {
        let build_later =
            || cache_builder::spawn(&std::env::current_exe()?, paths, index.as_deref()).map(drop);
        // The rest of the time is for ranking.
        let opened = Project::open(
            paths,
            &config,
            agent,
            index.as_deref(),
            Some(deadline - Duration::from_millis(500)),
        );
        if opened.as_ref().is_err_and(|error| error.is::<OutOfTime>()) {
            build_later()?;
        }
        let mut library = opened?;
        if let Some(offer) = engine.offer(Some(&mut library), &turn, Channel::HOOK, moment)? {
            print(&payload::reply(
                agent,
                &offer.text,
                offer.receipt.as_deref(),
            ))?;
            engine.confirm(&offer)?;
        }
        if library.lacks_embeddings() {
            build_later()?;
        }
        // The process is about to end, which frees it sooner than dropping it would.
        std::mem::forget(library);
    }
    engine.into_store().close_quickly();
    Ok(())
}
