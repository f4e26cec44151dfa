//! The agent's own terminal, inside the pane's.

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
    /// Starts `command` on a terminal like the pane's, which from then on passes every byte as it is.
    pub fn start(mut command: Command) -> Result<(Self, u32)> {
        let modes = termios::tcgetattr(io::stdin()).context("the pane is not a terminal")?;
        let pair = native_pty_system().openpty(PtySize::default())?;
        let (name, master) = pair
            .master
            .tty_name()
            .zip(pair.master.as_raw_fd())
            .context("cannot open a terminal")?;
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

        // Not portable-pty's own launcher, which rewrites SHELL and does not say why a program would not start.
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
        // The agent may have ended.
        let _ = termios::tcsetwinsize(&self.master, size);
    }

    pub fn restore(&self) {
        // The pane may have closed.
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
