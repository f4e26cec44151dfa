//! Getting back to where a stored session ran: its folder, and the CLI's account.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::agent::Agent;
use crate::env::Env;
use crate::place::Place;
use crate::store::worktrees::FirstLaunch;
use crate::store::{Session, Store};

/// The folder that the session works in. The session's own record of it is text, so a name that is
/// not UTF-8 is restored from the record of its launch.
pub fn folder(session: &Session, launch: Option<&FirstLaunch>) -> PathBuf {
    match launch {
        Some(launch) if launch.folder.to_string_lossy() == session.cwd => launch.folder.clone(),
        Some(launch) if !session.resume_folder().is_dir() => launch.folder.clone(),
        _ => session.resume_folder().to_owned(),
    }
}

/// Where the session worked: in its folder, and with the CLI's settings and
/// conversations where they were at its first launch.
pub fn place(place: &Place, store: &mut Store, session: &Session) -> Result<Place> {
    let launch = store.read(|tx| tx.first_launch(&session.id))?;
    let folder = folder(session, launch.as_ref());
    ensure!(
        folder.is_dir(),
        "the folder of {} is gone: {}",
        session.name,
        folder.display()
    );
    let Some(launch) = launch else {
        return Place::new(&place.env, &folder);
    };
    let account_var = session.agent.parse::<Agent>()?.spec().home_var;
    let mut vars = Vec::new();
    for (name, value) in place.env.vars().filter(|(name, _)| *name != account_var) {
        vars.push((name.clone(), value.clone()));
    }
    if let Some(account) = launch.account {
        vars.push((account_var.into(), account.into()));
    }
    Place::new(&Env::new(vars)?, &folder)
}
