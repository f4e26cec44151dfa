//! Which sessions still run. A session can die without updating the DB, so the DB is checked
//! against the process table.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::env::Env;
use crate::notice::Hinted;
use crate::process::Process;
use crate::store::{Session, Store};
use crate::tmux::{Pane, Server};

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
    gone.retain(has_died);
    if gone.is_empty() {
        return Ok(());
    }
    store.write(|tx| gone.iter().try_for_each(|session| tx.end(session, None)))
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
