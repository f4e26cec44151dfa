//! Putting a session in front of the user.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use rustix::process::{Signal, kill_current_process_group};

use super::handover::{Exit, Launched};
use crate::env::Env;
use crate::notice::Hinted;
use crate::process::Process;
use crate::tmux::{AttachEnd, Pane, Server};
use crate::wire::EXIT_TIMEOUT;

/// Attaching needs a terminal, unless the caller is inside tmux, which can switch its own client.
pub fn check_terminal(env: &Env) -> Result<()> {
    ensure!(
        std::io::stdin().is_terminal() || Server::around(env).is_some(),
        Hinted::new(
            "there is no terminal to attach to",
            "`run -d` and `resume -d` leave the session detached"
        )
    );
    Ok(())
}

/// Shows a pane. From inside the same tmux server this switches to it and returns at once.
/// Otherwise it attaches, and returns when the user detaches or the pane closes.
pub fn show(env: &Env, pane: &Pane) -> Result<()> {
    if pane.is_on_callers_server(env) {
        return pane.switch_to();
    }
    loop {
        match pane.attach()? {
            // The signal puts the user back in their shell, and `fg` continues this loop. Without
            // job control the signal does nothing, and the pane is attached again at once.
            AttachEnd::Suspended => kill_current_process_group(Signal::TSTP)?,
            AttachEnd::Left => return Ok(()),
            AttachEnd::Failed(message) if message.is_empty() => bail!("tmux: the server has gone"),
            AttachEnd::Failed(message) => bail!("tmux: {message}"),
        }
    }
}

/// Shows a session that was just started. Returns the agent's exit, or `None` if the user detaches.
pub fn follow(env: &Env, launched: &mut Launched) -> Result<Option<Exit>> {
    let shown = show(env, &launched.pane);
    if launched.pane.is_on_callers_server(env) {
        // Switching fails if the agent has died already. Its exit explains that better than tmux.
        return launched.exit_within(None);
    }
    let keeper = launched.session.process.as_ref();
    let still_runs = shown.is_ok() && keeper.is_some_and(Process::is_alive);
    let timeout = if still_runs {
        Duration::from_millis(50)
    } else {
        EXIT_TIMEOUT * 2
    };
    match launched.exit_within(Some(timeout)) {
        Ok(Some(exit)) => Ok(Some(exit)),
        // A supervisor that was killed has no status to report, and its agent goes on.
        Err(_) if still_runs => Ok(None),
        other => shown.and(other),
    }
}
