//! The pseudo-terminal on which the agent runs, so that the relay sits between it and the pane.

use std::fs::File;
use std::io;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result};
use portable_pty::{PtySize, native_pty_system};
use rustix::termios::{self, OptionalActions, Termios, Winsize};

pub struct Terminal {
    /// Reading gives the agent's output, and writing its input.
    pub master: File,
    /// The pane's modes as we found them.
    modes: Termios,
}

impl Terminal {
    /// Starts `command` on a new terminal with the pane's modes and size, and returns its process
    /// id too. The pane is put into raw mode, so that every byte passes through unchanged.
    pub fn start(mut command: Command) -> Result<(Self, u32)> {
        let modes = termios::tcgetattr(io::stdin()).context("the pane is not a terminal")?;
        let pair = native_pty_system().openpty(PtySize::default())?;
        let name = pair.master.tty_name().context("cannot open a terminal")?;
        let master = pair.master.as_raw_fd().context("cannot open a terminal")?;
        // SAFETY: `pair` keeps the descriptor open.
        let master = File::from(unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?);
        let slave = File::options()
            .read(true)
            .write(true)
            .custom_flags(libc::O_NOCTTY)
            .open(name)?;
        termios::tcsetattr(&slave, OptionalActions::Now, &modes)?;
        let terminal = Self { master, modes };
        terminal.resize(size());

        // portable-pty's own launcher is not used, because it rewrites SHELL and does not say why a
        // program would not start.
        command
            .stdin(slave.try_clone()?)
            .stdout(slave.try_clone()?)
            .stderr(slave);
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: both calls are async-signal-safe, and touch no memory of ours.
        unsafe { command.pre_exec(take_terminal) };
        let mut raw = terminal.modes.clone();
        raw.make_raw();
        termios::tcsetattr(io::stdin(), OptionalActions::Now, &raw)?;
        let child = command.spawn().inspect_err(|_| terminal.restore());
        let child =
            child.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        Ok((terminal, child.id()))
    }

    pub fn resize(&self, size: Winsize) {
        // This fails only if the agent has ended.
        let _ = termios::tcsetwinsize(&self.master, size);
    }

    /// Gives the pane back the modes that it had before.
    pub fn restore(&self) {
        // This fails only if the pane has closed.
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.modes);
    }
}

/// The pane's size.
pub fn size() -> Winsize {
    termios::tcgetwinsize(io::stdin()).unwrap_or(Winsize {
        ws_row: 24,
        ws_col: 80,
        ws_xpixel: 0,
        ws_ypixel: 0,
    })
}
