//! The agent as our child: starting it in the foreground of the pane, and waiting for its end.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::process::{Signal, WaitOptions, kill_process_group, waitpid};

use crate::process;

/// Starts the agent as a shell would: in a process group of its own, which has the terminal. Ctrl-C then reaches it
/// alone, and it can be suspended.
pub fn spawn(mut command: Command) -> Result<u32> {
    let take_terminal = || {
        // SAFETY: these are async-signal-safe and touch no memory of ours. Without a terminal, tcsetpgrp just fails.
        unsafe {
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            libc::tcsetpgrp(libc::STDIN_FILENO, libc::getpid());
            libc::signal(libc::SIGTTOU, libc::SIG_DFL);
        }
        Ok(())
    };
    // SAFETY: see above.
    unsafe { command.process_group(0).pre_exec(take_terminal) };
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(child.id())
}

pub fn signal(agent: u32, signal: Signal) {
    // One that has ended needs no signal.
    let _ = process::pid(agent).map(|group| kill_process_group(group, signal));
}

/// Waits for the agent's end, and returns its status as a shell would. There is no shell in the pane to bring a
/// suspended agent back, so it is continued at once, after a call of `suspended`.
pub fn wait(agent: u32, suspended: impl Fn()) -> Result<i32> {
    loop {
        let status =
            rustix::io::retry_on_intr(|| waitpid(process::pid(agent), WaitOptions::UNTRACED))?;
        let (_, status) = status.context("the agent has vanished")?;
        if let Some(code) = status
            .exit_status()
            .or(status.terminating_signal().map(|signal| 128 + signal))
        {
            return Ok(code);
        }
        suspended();
        signal(agent, Signal::CONT);
    }
}
