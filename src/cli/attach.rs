//! `ctxsup attach`

use anyhow::{Result, bail};

use crate::env::Env;
use crate::notice::Hinted;
use crate::session::{attach, liveness};
use crate::store::{Session, Status};

#[derive(clap::Args)]
pub struct Args {
    /// An id, a unique start of one, or a name [default: the session that needs you]
    session: Option<String>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let mut store = liveness::open(env)?;
    let session = match &args.session {
        Some(word) => store.read(|tx| tx.find(word))?,
        None => most_in_need(store.read(|tx| tx.live_sessions())?)?,
    };
    drop(store);
    show(env, &session)
}

/// The oldest session that waits for an answer, else the oldest with an unread reply, else the only
/// one. `live` has the newest first.
fn most_in_need(mut live: Vec<Session>) -> Result<Session> {
    live.retain(|session| session.tmux.is_some());
    let waiting = live
        .iter()
        .rfind(|session| session.status == Status::Waiting);
    let unread = live.iter().rfind(|session| session.unread);
    match (waiting.or(unread), &live[..]) {
        (Some(session), _) | (None, [session]) => Ok(session.clone()),
        (None, []) => bail!(Hinted::new(
            "no session is running",
            "`ctxsup run AGENT` starts one"
        )),
        (None, _) => bail!(Hinted::new(
            format!("none of the {} running sessions needs you", live.len()),
            "name one; `ctxsup ls` lists them"
        )),
    }
}

pub fn show(env: &Env, session: &Session) -> Result<()> {
    let pane = liveness::live_pane(env, session)?;
    attach::check_terminal(env)?;
    attach::show(env, &pane)
}
