//! The pane's first process. tmux closes a pane when this one ends, so it does nothing that could go wrong: it starts
//! the supervisor and passes signals on. If the supervisor is killed, it keeps the pane open for the agent, whose
//! hooks then work alone.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Signal, getpgrp, test_kill_process_group};
use tokio::signal::unix::{SignalKind, signal};

use crate::process;

pub fn keep(handover: &Path) -> Result<()> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(async {
            let (mut hangup, mut terminate) = (
                signal(SignalKind::hangup())?,
                signal(SignalKind::terminate())?,
            );
            let (mut child_ended, _ctrl_c) = (
                signal(SignalKind::child())?,
                signal(SignalKind::interrupt())?,
            );
            let mut command = Command::new(std::env::current_exe()?);
            let mut supervisor = command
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
                    () = tokio::time::sleep(Duration::from_millis(500)) => {}
                }
            }
            Ok(())
        })
}

fn agent_runs() -> bool {
    let foreground = rustix::termios::tcgetpgrp(std::io::stdin());
    foreground.is_ok_and(|group| group != getpgrp() && test_kill_process_group(group).is_ok())
}
