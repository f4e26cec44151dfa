//! `ctxsup resume`

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::arguments::SESSION_HELP;
use super::{attach, launch, output};
use crate::notice;
use crate::place::Place;
use crate::session::{liveness, resume};
use crate::store::{Session, Store};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = SESSION_HELP, required_unless_present = "all")]
    session: Option<String>,
    /// Reopen, in the background, the sessions that a reboot or a killed tmux server ended
    #[arg(long, conflicts_with = "session")]
    all: bool,
    /// Leave the session in the background, and print its id
    #[arg(short, long)]
    detach: bool,
}

pub fn run(args: Args, place: &Place) -> Result<ExitCode> {
    let mut store = liveness::open(&place.env)?;
    match &args.session {
        Some(word) => {
            let session = store.read(|tx| tx.find(word))?;
            reopen(session, args.detach, place, store)
        }
        None => reopen_all(store.read(|tx| tx.interrupted_sessions())?, place),
    }
}

/// A session that cannot be reopened does not keep the others from it.
fn reopen_all(sessions: Vec<Session>, place: &Place) -> Result<ExitCode> {
    if sessions.is_empty() {
        output::note("no session was interrupted");
    }
    let mut failures = 0;
    for session in sessions.into_iter().rev() {
        let name = session.name.clone();
        match reopen(session, true, place, liveness::open(&place.env)?) {
            Ok(_) => output::note(format!("reopened {name}")),
            Err(error) => {
                output::warn(format!(
                    "cannot reopen {name}: {}",
                    notice::describe(&error)
                ));
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "sessions that were not reopened: {failures}");
    Ok(ExitCode::SUCCESS)
}

fn reopen(session: Session, detach: bool, place: &Place, mut store: Store) -> Result<ExitCode> {
    if let Some(live) = resume::already_open(&mut store, &session)? {
        if session.is_interrupted {
            store.write(|tx| tx.dismiss(&session.id))?;
        }
        liveness::pane(&place.env, &live).context("the conversation is still open")?;
        if detach {
            output::line(&live.id)?
        } else {
            attach::show(&place.env, &live)?
        }
        return Ok(ExitCode::SUCCESS);
    }

    let spec = resume::spec(place, &mut store, session, detach)?;
    store.close_quickly();
    launch::run(spec, launch::Until::Started)
}
