//! The sessions as they really are: the DB, checked against tmux and the process table.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::paths::Paths;
use crate::process;
use crate::store::{Session, Store};
use crate::tmux::{Pane, Server};

/// Opens the DB, in which no session that is gone looks live.
pub fn open(paths: &Paths) -> Result<Store> {
    let mut store = Store::open(&paths.database(), Duration::from_secs(5))?;
    check(paths, &mut store)?;
    Ok(store)
}

/// Ends the sessions whose pane or process is gone, as after a reboot or a killed tmux server.
pub fn check(paths: &Paths, store: &mut Store) -> Result<()> {
    let mut servers: HashMap<String, Option<Vec<(String, u32)>>> = HashMap::new();
    let mut gone = store.read(|tx| tx.live_sessions())?;
    gone.retain(|session| {
        // Pane ids start again with each server, so the process must match too.
        let listed = session
            .tmux
            .as_ref()
            .zip(session.process.as_ref())
            .and_then(|(place, (pid, _))| {
                let list = || {
                    Server::at(paths, &place.socket)
                        .and_then(|server| server.live_panes())
                        .ok()
                };
                let panes = servers
                    .entry(place.socket.clone())
                    .or_insert_with(list)
                    .as_ref()?;
                Some(
                    panes
                        .iter()
                        .any(|pane| (&pane.0, pane.1) == (&place.pane, *pid)),
                )
            });
        listed == Some(false)
            || session
                .process
                .as_ref()
                .is_some_and(|process| !process::is_alive(process))
    });
    if gone.is_empty() {
        return Ok(());
    }
    store.write(|tx| gone.iter().try_for_each(|session| tx.end(session, None)))
}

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

/// Holds the last screen of an agent that failed before its first prompt.
pub fn last_output_file(paths: &Paths, session: &Session) -> PathBuf {
    paths.session_files(&session.id).join("last-output")
}
