//! The agent as the supervisor's child: starting it in the pane's foreground, and waiting for it.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::process::{Signal, WaitOptions, kill_process_group, waitpid};

use crate::process;

/// Starts the agent as a shell would: in a process group of its own, in the terminal's foreground.
/// Ctrl-C then reaches only the agent, and it can be suspended. Returns its process id.
pub fn spawn(mut command: Command) -> Result<u32> {
    let take_terminal = || {
        // A background process that takes the terminal is stopped by SIGTTOU unless it ignores it.
        // Without a terminal, tcsetpgrp fails and does no harm.
        // SAFETY: these calls are async-signal-safe, and touch no memory of ours.
        unsafe {
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            libc::tcsetpgrp(libc::STDIN_FILENO, libc::getpid());
            libc::signal(libc::SIGTTOU, libc::SIG_DFL);
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe calls.
    unsafe { command.process_group(0).pre_exec(take_terminal) };
    let child = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    Ok(child.id())
}

/// Sends a signal to the agent's whole process group.
pub fn signal(agent: u32, signal: Signal) {
    if let Some(group) = process::pid(agent) {
        // This fails if the agent has ended, and then it needs no signal.
        let _ = kill_process_group(group, signal);
    }
}

/// Waits for the agent to end, and returns its status as a shell would.
///
/// There is no shell in the pane to bring a suspended agent back. So each time that it is
/// suspended, `on_suspend` is called and the agent is continued at once.
pub fn wait(agent: u32, on_suspend: impl Fn()) -> Result<i32> {
    loop {
        let changed =
            rustix::io::retry_on_intr(|| waitpid(process::pid(agent), WaitOptions::UNTRACED))?;
        let (_, status) = changed.context("the agent has vanished")?;
        if let Some(code) = status.exit_status() {
            return Ok(code);
        }
        if let Some(number) = status.terminating_signal() {
            return Ok(128 + number);
        }
        on_suspend();
        signal(agent, Signal::CONT);
    }
}
