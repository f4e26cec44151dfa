//! `ctxsup wait`

use std::time::Duration;

use anyhow::{Result, bail};

use super::arguments::parse_seconds;
use super::output;
use crate::env::Env;
use crate::session::{control, liveness};
use crate::store::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Each an id, a unique start of one, or a name
    #[arg(required = true, value_name = "SESSION")]
    sessions: Vec<String>,
    /// Return as soon as one of the sessions is no longer at work
    #[arg(long)]
    any: bool,
    /// Fail if an agent is still at work after this time
    #[arg(long, value_name = "SECS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub fn run(args: &Args, env: &Env) -> Result<()> {
    let mut store = liveness::open(env)?;
    let mut ids = Vec::new();
    for word in &args.sessions {
        let id = store.read(|tx| tx.find(word))?.id;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    let needed = if args.any { 1 } else { ids.len() };
    let sessions = control::wait(&mut store, &ids, needed, args.timeout)?;
    let (at_work, at_rest): (Vec<_>, Vec<_>) = sessions.into_iter().partition(Session::is_at_work);
    if at_rest.len() < needed {
        let names: Vec<_> = at_work.into_iter().map(|session| session.name).collect();
        let verb = if names.len() == 1 { "is" } else { "are" };
        bail!("timed out: {} {verb} still at work", names.join(", "));
    }
    for session in at_rest {
        let status = session.status.name();
        if args.sessions.len() == 1 && !args.any {
            output::line(status)?;
        } else {
            output::line(format!("{} {status}", session.name))?;
        }
    }
    Ok(())
}
