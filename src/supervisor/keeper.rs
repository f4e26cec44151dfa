//! The keeper is the pane's first process. tmux closes a pane when that process ends, so the keeper
//! does as little as it can: it starts the supervisor and passes signals on to it. If the
//! supervisor is killed, the keeper holds the pane open for the agent, whose hooks then work alone.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Signal, getpgrp, test_kill_process_group};
use tokio::signal::unix::{SignalKind, signal};

use crate::process;

/// How often to check whether an agent that has lost its supervisor still runs.
const ORPHAN_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Runs the keeper. `handover` is the socket from which the supervisor gets its launch.
pub fn keep(handover: &Path) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(keep_pane_open(handover))
}

async fn keep_pane_open(handover: &Path) -> Result<()> {
    let mut hangup = signal(SignalKind::hangup())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut child_ended = signal(SignalKind::child())?;
    // Having a handler is enough to keep Ctrl-C from ending the keeper.
    let _interrupt = signal(SignalKind::interrupt())?;

    let mut supervisor = Command::new(std::env::current_exe()?)
        .args(["supervise", "--kept"])
        .arg(handover)
        .spawn()
        .context("cannot start the supervisor")?;
    let status = loop {
        tokio::select! {
            _ = hangup.recv() => process::signal(supervisor.id(), Signal::HUP),
            _ = terminate.recv() => process::signal(supervisor.id(), Signal::TERM),
            _ = child_ended.recv() => {}
        }
        if let Some(status) = supervisor.try_wait()? {
            break status;
        }
    };
    while !status.success() && agent_runs() {
        tokio::select! {
            _ = hangup.recv() => break,
            _ = terminate.recv() => break,
            () = tokio::time::sleep(ORPHAN_POLL_INTERVAL) => {}
        }
    }
    Ok(())
}

/// The keeper does not know the agent's process id. But while the agent runs, its process group is
/// the terminal's foreground group.
fn agent_runs() -> bool {
    let foreground = rustix::termios::tcgetpgrp(std::io::stdin());
    foreground.is_ok_and(|group| group != getpgrp() && test_kill_process_group(group).is_ok())
}
