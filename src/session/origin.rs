//! Getting back to where a stored session ran: its folder, and the CLI's account.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::agent::Agent;
use crate::paths::Paths;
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

/// The user's paths as the session had them: in its folder, and with the CLI's settings and
/// conversations where they were at its first launch.
pub fn paths(paths: &Paths, store: &mut Store, session: &Session) -> Result<Paths> {
    let launch = store.read(|tx| tx.first_launch(&session.id))?;
    let folder = folder(session, launch.as_ref());
    ensure!(
        folder.is_dir(),
        "the folder of {} is gone: {}",
        session.name,
        folder.display()
    );
    let Some(launch) = launch else {
        return paths.at(&folder);
    };
    let account_var = session.agent.parse::<Agent>()?.spec().home_var;
    let mut env = Vec::new();
    for (name, value) in paths.env().filter(|(name, _)| *name != account_var) {
        env.push((name.clone(), value.clone()));
    }
    if let Some(account) = launch.account {
        env.push((account_var.into(), account.into()));
    }
    Paths::new(env, &folder)
}
