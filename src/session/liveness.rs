//! Which sessions still run. A session can die without updating the DB, so the DB is checked
//! against the process table.

use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::agent::Agent;
use crate::agent::turn::{Ending, Progress};
use crate::env::Env;
use crate::notice::Hinted;
use crate::process::Process;
use crate::stamp;
use crate::store::{Session, Status, Store};
use crate::tmux::{Pane, Server};

/// A CLI writes to its transcript within this time.
const TRANSCRIPT_LAG: Duration = Duration::from_secs(2);

/// Opens the DB, and marks the sessions that have died as exited.
pub fn open(env: &Env) -> Result<Store> {
    let mut store = Store::open(&env.database(), Duration::from_secs(5))?;
    check(&mut store)?;
    Ok(store)
}

/// Ends the sessions whose process is gone, as after a reboot or a killed tmux server. tmux is not
/// asked: it may hang, and after an upgrade it may call a live server dead.
pub fn check(store: &mut Store) -> Result<()> {
    let mut gone = store.read(|tx| tx.live_sessions())?;
    for session in &gone {
        end_lone_turn_if_over(store, session)?;
    }
    gone.retain(has_died);
    if gone.is_empty() {
        return Ok(());
    }
    store.write(|tx| {
        gone.iter()
            .try_for_each(|session| tx.end(session, None, true))
    })
}

/// A supervisor finds out when a turn is really over. Without one, that is done here, from the
/// CLI's transcript.
pub fn end_lone_turn_if_over(store: &mut Store, session: &Session) -> Result<()> {
    let Some(turn) = &session.lone_turn else {
        return Ok(());
    };
    let spec = &session.agent.parse::<Agent>()?.spec().turn;
    let (transcript, prompt_at) =
        store.read(|tx| Ok((tx.transcript(&session.id)?, tx.prompt_time(&session.id)?)))?;
    let transcript = transcript.unwrap_or_default();
    let has_the_prompt = stamp::has_changed_since(&transcript, prompt_at);
    let is_quiet = !stamp::has_changed_since(&transcript, SystemTime::now() - TRANSCRIPT_LAG);
    let is_over = if turn == Session::STOPPING {
        // After a quick turn, the transcript may still end with the one before.
        let is_behind =
            !has_the_prompt && prompt_at.elapsed().is_ok_and(|age| age < TRANSCRIPT_LAG);
        match spec.progress(&transcript) {
            Progress::Running => false,
            Progress::Over => !is_behind,
            Progress::Unknown => true,
        }
    } else {
        // A turn that fails or is cancelled may end without any event.
        has_the_prompt
            && is_quiet
            && spec.progress(&transcript) != Progress::Running
            && matches!(
                (spec.ending)(&transcript),
                Ending::Failed | Ending::Cancelled
            )
    };
    if !is_over {
        return Ok(());
    }
    store.write(|tx| {
        let now = tx.find(&session.id)?;
        if (&now.lone_turn, now.turns) == (&session.lone_turn, session.turns) {
            tx.set_lone_turn(&session.id, None)?;
            tx.set_unread(&session.id, true)?;
            tx.set_status(&session.id, Status::Idle)?;
        }
        Ok(())
    })
}

/// Whether the session's process is known, and is gone.
pub fn has_died(session: &Session) -> bool {
    let process = session.process.as_ref();
    process.is_some_and(|process| !process.is_alive())
}

/// The pane in which a session was last launched, whether or not it is still open.
pub fn pane(env: &Env, session: &Session) -> Result<Pane> {
    let address = session.tmux.as_ref().with_context(|| {
        format!(
            "{} was not started by `ctxsup run`, so it has no pane",
            session.name
        )
    })?;
    // The session's process is the first in its pane, so its parent is the tmux server.
    let tmux = session.process.as_ref().and_then(Process::parent);
    Ok(Server::at(env, &address.socket, tmux)?.pane(&address.pane))
}

/// The pane of a session that still runs.
pub fn live_pane(env: &Env, session: &Session) -> Result<Pane> {
    let name = &session.name;
    anyhow::ensure!(
        session.is_live(),
        Hinted::new(
            format!("{name} has ended"),
            format!("`ctxsup resume {name}` reopens it")
        )
    );
    pane(env, session)
}
