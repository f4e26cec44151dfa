//! The hook's side of an event: hand it to the supervisor if there is one, and otherwise run the
//! engine in this process.

use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::agent::payload::Reply;
use crate::agent::{Agent, Event, EventKind, Route, transcript};
use crate::config;
use crate::engine::{Engine, LOCK_TIMEOUT, Owner, Projects, TIME_PER_EVENT, Timing};
use crate::env::Env;
use crate::git::Checkout;
use crate::place::Place;
use crate::process::{self, Process};
use crate::project::Project;
use crate::rules::watchlist::Watchlist;
use crate::sources::{Request, Trigger};
use crate::store::{Store, handed_over};
use crate::watchdog;
use crate::wire::{self, Answer, Callback};

/// A supervisor that takes longer than this to accept an event is taken to be hung.
const ACCEPT_TIMEOUT: Duration = Duration::from_millis(700);

/// Writes a reply to the agent, and flushes it.
pub type Print<'a> = &'a dyn Fn(&Reply) -> Result<()>;

pub fn handle(
    place: &Place,
    agent: Agent,
    index: Option<&Path>,
    mut event: Event,
    start: Instant,
    print: Print,
) -> Result<()> {
    // The variable may be set for the agent alone, where its supervisor cannot see it.
    if config::switched_off(&place.env) {
        match &mut event.kind {
            EventKind::Prompt(prompt) => prompt.clear(),
            EventKind::Calling(_) => return Ok(()),
            EventKind::Tools(_) | EventKind::Briefing(_) => event.kind = EventKind::Working,
            _ => {}
        }
    }
    // Every call waits for this, and few concern any rule. The others need no DB or supervisor.
    if let EventKind::Calling(call) = &event.kind
        && !Watchlist::may_concern(place, agent, call)
    {
        return Ok(());
    }
    let may_get_docs = Trigger::of(&event).is_some();
    let index = index.filter(|_| may_get_docs);
    let located_index = index.map(|index| locate_index(index, place)).transpose()?;
    let print: Print = &|reply| {
        print(reply)?;
        if let Some(delivery) = transcript::deliveries(&reply.context).next() {
            handed_over::note(&place.env.database(), delivery);
        }
        Ok(())
    };
    let callback = Callback {
        version: wire::VERSION,
        agent,
        index: located_index,
        event,
    };
    match hand_to_supervisor(&place.env, &callback) {
        Some(supervisor) => {
            relay_reply(supervisor, start, print).context("the supervisor did not finish")
        }
        None => {
            watchdog::start_thread(start);
            work_alone(place, callback, start + TIME_PER_EVENT, print)
        }
    }
}

/// A project's settings name the index from the project's root, but the hook runs wherever the
/// agent is, which may be a subfolder or a nested repository. An index that is not committed is
/// found in the main checkout.
fn locate_index(index: &Path, place: &Place) -> Result<PathBuf> {
    let checkout = Checkout::around(&place.cwd);
    let main_checkout = checkout.as_ref().and_then(Checkout::main_checkout);
    let folders = place.cwd.ancestors().chain(main_checkout);
    let mut files = folders.map(|folder| folder.join(index));
    files.find(|file| file.exists()).with_context(|| {
        format!(
            "the index {} does not exist; `ctxsup index` writes it",
            index.display()
        )
    })
}

/// A connection to a supervisor that has accepted the event, if there is one.
fn hand_to_supervisor(env: &Env, callback: &Callback) -> Option<BufReader<UnixStream>> {
    let socket = wire::socket_vars().find_map(|name| env.var(name))?;
    let stream = UnixStream::connect(socket).ok()?;
    send_callback(stream, callback).unwrap_or_else(|error| {
        log::error!("the supervisor does not answer, so the hook works alone: {error:#}");
        None
    })
}

fn send_callback(stream: UnixStream, callback: &Callback) -> Result<Option<BufReader<UnixStream>>> {
    stream.set_write_timeout(Some(ACCEPT_TIMEOUT))?;
    stream.set_read_timeout(Some(ACCEPT_TIMEOUT))?;
    wire::send(&stream, callback)?;
    let mut reader = BufReader::new(stream);
    let is_accepted = matches!(wire::receive(&mut reader)?, Answer::Accepted);
    Ok(is_accepted.then_some(reader))
}

/// Prints the supervisor's reply, if it has one, and tells it that the agent has the text.
fn relay_reply(mut supervisor: BufReader<UnixStream>, start: Instant, print: Print) -> Result<()> {
    loop {
        if supervisor.buffer().is_empty() {
            watchdog::await_input(supervisor.get_ref(), start)?;
        }
        let Answer::Reply(reply) = wire::receive(&mut supervisor)? else {
            return Ok(());
        };
        print(&reply)?;
        wire::send(supervisor.get_ref(), &())?;
    }
}

fn work_alone(place: &Place, callback: Callback, deadline: Instant, print: Print) -> Result<()> {
    let Callback {
        agent,
        index,
        event,
        ..
    } = callback;
    let caller = process::caller(std::process::id());
    let place = &mut place.clone();
    place.env.agent_args = caller.map(process::arguments).unwrap_or_default().into();
    let owner = Owner::Lone(caller.map(Process::identify));
    let store = Store::open_on_first_use(&place.env.database(), LOCK_TIMEOUT);
    let mut engine = Engine::new(place, agent, store, owner, Route::Hook);
    let mut projects = OneProject {
        agent,
        index,
        project: None,
    };
    let outcome = engine.handle(&event, &mut projects, Timing::until(deadline), None)?;
    if let Some(delivery) = outcome.delivery {
        print(&delivery.reply())?;
        engine.confirm(&delivery)?;
    }
    engine.store.close_quickly();

    let Some(project) = projects.project else {
        return Ok(());
    };
    let is_between_turns = matches!(
        event.kind,
        EventKind::Started(_) | EventKind::Prompt(_) | EventKind::Finished
    );
    if is_between_turns && project.relies_on_refresh() {
        project.refresh_later(|| {})?;
    }
    // The process is about to end, which frees the memory sooner than dropping it would.
    std::mem::forget(project);
    Ok(())
}

/// The project of a lone hook's single event.
struct OneProject {
    agent: Agent,
    index: Option<PathBuf>,
    project: Option<Project>,
}

impl Projects for OneProject {
    fn prepare(&mut self, place: &Place, _event: &Event) -> Result<bool> {
        self.project = Project::load(place, self.agent, self.index.take())?;
        Ok(self.project.is_some())
    }

    fn project(&mut self, _request: &Request) -> Result<Option<&Project>> {
        Ok(self.project.as_ref())
    }
}
