//! `ctxsup rm`

use anyhow::{Result, ensure};

use super::arguments::Target;
use crate::agent::Agent;
use crate::paths::Paths;
use crate::session::control::Controller;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Stop the session first if it is running
    #[arg(short, long)]
    force: bool,
}

pub fn run(args: &Args, paths: &Paths) -> Result<()> {
    let (mut store, session) = args.target.find(paths)?;
    if session.is_live() && session.tmux.is_some() {
        let name = &session.name;
        ensure!(
            args.force,
            "{name} is running\n\
             hint: `ctxsup stop {name}` ends it; `ctxsup rm --force {name}` does both"
        );
        Controller::new(paths, &mut store, &session).stop()?;
    }
    store.write(|tx| tx.remove(&session.id))?;
    if let Ok(agent) = session.agent.parse::<Agent>() {
        agent.clean_up(paths, &session.id);
    }
    Ok(())
}
