//! Which sessions still run. A session can die without updating the DB, so the DB is checked
//! against tmux and the process table.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::paths::Paths;

use crate::store::{Session, Store};
use crate::tmux::{LivePane, Pane, Server};

/// Opens the DB, and marks the sessions that have died as exited.
pub fn open(paths: &Paths) -> Result<Store> {
    let mut store = Store::open(&paths.database(), Duration::from_secs(5))?;
    check(paths, &mut store)?;
    Ok(store)
}

/// Ends the sessions whose pane or process is gone, as after a reboot or a killed tmux server.
pub fn check(paths: &Paths, store: &mut Store) -> Result<()> {
    let mut panes_by_socket = HashMap::new();
    let mut gone = Vec::new();
    for session in store.read(|tx| tx.live_sessions())? {
        let Some(process) = &session.process else {
            continue;
        };
        if is_pane_gone(paths, &session, &mut panes_by_socket) || !process.is_alive() {
            gone.push(session);
        }
    }
    if gone.is_empty() {
        return Ok(());
    }
    store.write(|tx| gone.iter().try_for_each(|session| tx.end(session, None)))
}

/// Whether tmux says that the session's pane is gone. If tmux cannot be asked, the answer is no.
/// `panes_by_socket` keeps each server's answer, so that a server is asked only once.
fn is_pane_gone(
    paths: &Paths,
    session: &Session,
    panes_by_socket: &mut HashMap<String, Option<Vec<LivePane>>>,
) -> bool {
    let (Some(place), Some(process)) = (&session.tmux, &session.process) else {
        return false;
    };
    let ask_server = || Server::at(paths, &place.socket).ok()?.live_panes().ok();
    let Some(panes) = panes_by_socket
        .entry(place.socket.clone())
        .or_insert_with(ask_server)
    else {
        return false;
    };
    // Pane ids start again with each server, so the process must match too.
    !panes
        .iter()
        .any(|pane| pane.id == place.pane && pane.pid == process.id)
}

/// The pane in which a session was last launched, whether or not it is still open.
pub fn pane(paths: &Paths, session: &Session) -> Result<Pane> {
    let place = session.tmux.as_ref().with_context(|| {
        format!(
            "{} was not started by `ctxsup run`, so it has no pane",
            session.name
        )
    })?;
    Ok(Server::at(paths, &place.socket)?.pane(&place.pane))
}

/// The pane of a session that still runs.
pub fn live_pane(paths: &Paths, session: &Session) -> Result<Pane> {
    let name = &session.name;
    anyhow::ensure!(
        session.is_live(),
        "{name} has ended\nhint: `ctxsup resume {name}` reopens it"
    );
    pane(paths, session)
}
