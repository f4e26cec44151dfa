//! Putting a session in front of the user.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rustix::process::{Signal, kill_current_process_group};

use super::launch::{Exit, Launched};
use crate::paths::Paths;
use crate::process;
use crate::tmux::{Pane, SUSPENDED, Server};

/// Attaching needs a terminal, unless tmux already has the user's.
pub fn check_terminal(paths: &Paths) -> Result<()> {
    ensure!(
        std::io::stdin().is_terminal() || Server::around(paths).is_some(),
        "there is no terminal to attach to\nhint: `run -d` and `resume -d` leave the session detached"
    );
    Ok(())
}

/// Shows a pane. Inside its own tmux server that takes an instant; elsewhere it lasts until the user detaches.
pub fn show(paths: &Paths, pane: &Pane) -> Result<()> {
    if pane.is_beside(paths) {
        return pane.switch_to();
    }
    loop {
        match pane.attach()? {
            // The user is in their shell until `fg`. Without job control the signal does nothing, and we attach again.
            (Some(SUSPENDED), _) => kill_current_process_group(Signal::TSTP)?,
            (Some(0), _) => return Ok(()),
            (_, complaint) => bail!(
                "tmux: {}",
                if complaint.is_empty() {
                    "the server has gone"
                } else {
                    &complaint
                }
            ),
        }
    }
}

/// Shows a session that was just started, until the agent ends or, for `None`, the user detaches.
pub fn follow(paths: &Paths, launched: &mut Launched) -> Result<Option<Exit>> {
    let shown = show(paths, &launched.pane);
    if launched.pane.is_beside(paths) {
        // Showing fails if the agent has died already, which its exit then tells.
        return launched.exit_within(None);
    }
    let runs = shown.is_ok()
        && launched
            .session
            .process
            .as_ref()
            .is_some_and(process::is_alive);
    let patience = if runs {
        Duration::from_millis(50)
    } else {
        crate::supervisor::pane::GRACE * 2
    };
    match launched.exit_within(Some(patience)) {
        Ok(Some(exit)) => Ok(Some(exit)),
        // A supervisor that was killed has no status to report, and its agent goes on.
        Err(_) if runs => Ok(None),
        other => shown.and(other),
    }
}
