//! Showing a session's status in tmux, and calling the user when the agent waits for them.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::handle::Handle;
use super::lookout::Lookout;
use super::state::StatusChange;
use crate::agent::screen::Look;
use crate::agent::{Agent, Route};
use crate::config::Notify;
use crate::store::{Session, Status};
use crate::tmux::Pane;

/// Showing a status starts tmux, which would compete for the CPU with the hook that brought the
/// news. The hook has ended after this long.
const DELAY_AFTER_EVENT: Duration = Duration::from_millis(40);

pub struct Monitor {
    pub pane: Pane,
    pub agent: Agent,
    pub route: Route,
    pub session: Session,
    pub notify: Notify,
    pub supervisor: Handle,
    /// The launch's warnings stay on show while this file exists.
    pub warnings_file: PathBuf,
}

impl Monitor {
    pub fn run(self, changes: &Receiver<StatusChange>) {
        let mut change = StatusChange::default();
        self.show(change.status);
        while let Some(next) = self.next_change(change, changes) {
            if next.status != change.status {
                self.show(next.status);
            }
            if next.has_worked && next.status == Status::Idle {
                // Most launches have no warnings, and so no such file.
                let _ = std::fs::remove_file(&self.warnings_file);
            }
            change = next;
        }
    }

    /// Waits for the status after `current`. Meanwhile it reads the screen, in case the change
    /// comes without an event. It returns `None` once the supervisor has ended.
    fn next_change(
        &self,
        current: StatusChange,
        changes: &Receiver<StatusChange>,
    ) -> Option<StatusChange> {
        let mut lookout = Lookout::new(self.agent.always_shows_work());
        loop {
            let pause = match self.route {
                Route::Hook => lookout.pause(current),
                // The relay sees all of the screen, and reports every status itself.
                Route::Tmux => Duration::MAX,
            };
            match changes.recv_timeout(pause) {
                Ok(next) => {
                    std::thread::sleep(DELAY_AFTER_EVENT);
                    return Some(changes.try_iter().last().unwrap_or(next));
                }
                Err(RecvTimeoutError::Timeout) => self.read_screen(current, &mut lookout),
                Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }

    fn read_screen(&self, current: StatusChange, lookout: &mut Lookout) {
        let (look, text) = match self.pane.screen() {
            Ok(parser) => (self.agent.look(parser.screen()), parser.screen().contents()),
            Err(_) => (Look::Unknown, String::new()),
        };
        if let Some(status) = lookout.conclude(current.status, look, text) {
            self.supervisor
                .send(move |supervisor| supervisor.correct_status(current, status));
        }
    }

    fn show(&self, status: Status) {
        // This fails if the pane is closing, and then there is nothing to label.
        let _ = self.pane.label(&self.session.name, status.name());
        if status == Status::Waiting {
            if self.notify.bell {
                self.ring_bell();
            }
            self.run_notify_command();
        }
    }

    /// tmux passes a pane's bell only to those who are attached to that very session, so the other
    /// terminals are written to directly.
    fn ring_bell(&self) {
        let mut terminals = self.pane.other_terminals().unwrap_or_default();
        terminals.push("/dev/tty".into());
        for terminal in terminals {
            let opened = std::fs::File::options()
                .write(true)
                .custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK)
                .open(terminal);
            // A terminal that has just closed needs no bell.
            let _ = opened.and_then(|mut terminal| terminal.write_all(b"\x07"));
        }
    }

    fn run_notify_command(&self) {
        let Some((program, args)) = self.notify.command.split_first() else {
            return;
        };
        let spawned = Command::new(program)
            .args(args)
            .env("CTXSUP_SESSION", &self.session.id)
            .env("CTXSUP_NAME", &self.session.name)
            .env("CTXSUP_AGENT", &self.session.agent)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        match spawned {
            Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
            Err(error) => log::error!("cannot run notify.command `{program}`: {error}"),
        }
    }
}
