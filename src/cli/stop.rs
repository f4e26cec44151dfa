//! `ctxsup stop`

use anyhow::{Result, ensure};

use super::arguments::{SESSION_HELP, shell_word};
use super::output;
use crate::place::Place;
use crate::session::control::Controller;
use crate::session::liveness;
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = SESSION_HELP, required_unless_present = "all")]
    session: Option<String>,
    /// Stop every session that `run`, `resume` or `fork` started
    #[arg(long, conflicts_with = "session")]
    all: bool,
}

pub fn run(args: &Args, place: &Place) -> Result<()> {
    let mut store = liveness::open(&place.env)?;
    if let Some(word) = &args.session {
        let session = store.read(|tx| tx.find(word))?;
        return stop(place, &mut store, &session);
    }
    let mut sessions = store.read(|tx| tx.live_sessions())?;
    sessions.retain(|session| session.tmux.is_some());
    // If an agent runs this command, the command ends with that agent, so that one goes last.
    sessions.sort_by_key(|session| place.env.var("CTXSUP_SESSION") == Some(&session.id));
    let mut failures = 0;
    for session in &sessions {
        if let Err(error) = stop(place, &mut store, session) {
            output::warn(format!("cannot stop {}: {error:#}", session.name));
            failures += 1;
        }
    }
    ensure!(failures == 0, "sessions that still run: {failures}");
    Ok(())
}

fn stop(place: &Place, store: &mut Store, session: &Session) -> Result<()> {
    Controller::new(place, store, session).stop()?;
    output::note(format!(
        "{} has ended; `ctxsup resume {}` reopens it",
        session.name,
        shell_word(&session.name)
    ));
    Ok(())
}
