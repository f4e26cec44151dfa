//! Showing a session's status, telling the user when it waits, and filling the gaps between the agent's events.
//!
//! No CLI has an event for a dialog at start-up, and Claude and Gemini have none for a turn that was cancelled or
//! blocked. So while a session is not idle, the screen is read too.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use super::state::Handle;
use crate::agent::screen::Look;
use crate::agent::{Agent, Route};
use crate::config::Notify;
use crate::store::{Session, Status};
use crate::tmux::Pane;

/// A status, numbered so that a conclusion drawn from the screen cannot overrule a later event.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub serial: u64,
    pub status: Status,
    pub has_worked: bool,
}

pub struct Monitor {
    pub pane: Pane,
    pub agent: Agent,
    pub session: Session,
    pub notify: Notify,
    pub worker: Handle,
    /// The launch's warnings stay on show while this file exists.
    pub warnings: PathBuf,
}

impl Monitor {
    pub fn run(self, changes: &Receiver<Change>) {
        // The relay sees all of the screen, and tells of every status itself.
        let watches = self.session.route.as_deref() != Some(Route::Tmux.name());
        let fresh = || Lookout {
            rest_tells: self.agent.always_shows_work(),
            ..Lookout::default()
        };
        let (mut change, mut shown, mut lookout) = (Change::default(), None, fresh());
        loop {
            if shown.replace(change.status) != Some(change.status) {
                self.show(change.status);
            }
            if change.has_worked && change.status == Status::Idle {
                // Most launches have none.
                let _ = std::fs::remove_file(&self.warnings);
            }
            match changes.recv_timeout(if watches {
                lookout.pause(change)
            } else {
                Duration::MAX
            }) {
                Ok(next) => {
                    // Starting tmux now would compete with the hook that brought the news.
                    std::thread::sleep(Duration::from_millis(40));
                    (change, lookout) = (changes.try_iter().last().unwrap_or(next), fresh());
                }
                Err(RecvTimeoutError::Timeout) => {
                    let screen = self.pane.screen().ok();
                    let seen = screen.as_ref().map(|screen| {
                        (self.agent.look(screen.screen()), screen.screen().contents())
                    });
                    if let Some(status) = lookout.conclude(
                        change.status,
                        seen.unwrap_or((Look::Unknown, String::new())),
                    ) {
                        drop(self.worker.call(move |core| core.correct(change, status)));
                    }
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn show(&self, status: Status) {
        // The pane may be closing.
        let _ = self.pane.label(&self.session.name, status.name());
        if status == Status::Waiting {
            self.call_user();
        }
    }

    fn call_user(&self) {
        if self.notify.bell {
            // tmux passes a pane's bell only to those attached to that session.
            let terminals = self.pane.other_terminals().unwrap_or_default();
            for terminal in terminals.iter().map(String::as_str).chain(["/dev/tty"]) {
                let open = std::fs::File::options()
                    .write(true)
                    .custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK)
                    .open(terminal);
                let _ = open.and_then(|mut terminal| terminal.write_all(b"\x07"));
            }
        }
        let Some((program, args)) = self.notify.command.split_first() else {
            return;
        };
        let about = [
            ("CTXSUP_SESSION", &self.session.id),
            ("CTXSUP_NAME", &self.session.name),
            ("CTXSUP_AGENT", &self.session.agent),
        ];
        let mut command = Command::new(program);
        command
            .args(args)
            .envs(about)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        match command.spawn() {
            Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
            Err(error) => log::error!("cannot run notify.command `{program}`: {error}"),
        }
    }
}

/// What the screen has shown since the last change of status.
#[derive(Default)]
struct Lookout {
    last: Option<(Look, String)>,
    looks: u32,
    /// How many looks in a row showed nothing that we know.
    unknown: u32,
    /// Whether the screen has borne out the status: a dialog, or a running turn.
    borne_out: bool,
    /// Whether a screen at rest means that no turn is running.
    rest_tells: bool,
}

impl Lookout {
    /// An idle session is looked at only as it starts, and a screen that we cannot read soon not at all.
    fn pause(&self, change: Change) -> Duration {
        match change.status {
            // Gemini says that it has started before it asks whether to trust the folder.
            Status::Idle if !change.has_worked && self.looks < 4 => Duration::from_millis(500),
            Status::Idle | Status::Exited => Duration::MAX,
            _ if self.unknown > 9 => Duration::MAX,
            _ if self.unknown > 3 => Duration::from_millis(500) * (1 << (self.unknown - 3)),
            Status::Starting => Duration::from_millis(300),
            Status::Working | Status::Waiting => Duration::from_millis(700),
        }
    }

    /// It takes two looks that agree, and to call a turn over, two that are the same to the letter.
    fn conclude(&mut self, status: Status, seen: (Look, String)) -> Option<Status> {
        let look = seen.0;
        self.looks += 1;
        self.unknown = if look == Look::Unknown {
            self.unknown + 1
        } else {
            0
        };
        self.borne_out |= matches!(
            (status, look),
            (Status::Waiting, Look::Dialog) | (_, Look::Input { busy: true, .. })
        );
        let earlier = self
            .last
            .replace(seen)
            .filter(|earlier| earlier.0 == look)?;
        let still = self.last.as_ref() == Some(&earlier);
        let concluded = match look {
            Look::Dialog => Status::Waiting,
            Look::Input { busy: true, .. } => Status::Working,
            Look::Input { .. } if status == Status::Starting => Status::Idle,
            // Claude puts a cancelled prompt back into the box.
            Look::Input {
                cut_short, draft, ..
            } if still && (cut_short || self.rest_tells && (draft || self.borne_out)) => {
                Status::Idle
            }
            Look::Input { .. } | Look::Unknown => status,
        };
        (concluded != status).then_some(concluded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conclusion(status: Status, looks: &[(Look, &str)]) -> Option<Status> {
        let mut lookout = Lookout {
            rest_tells: true,
            ..Lookout::default()
        };
        looks
            .iter()
            .find_map(|&(look, text)| lookout.conclude(status, (look, text.into())))
    }

    const READY: Look = Look::Input {
        draft: false,
        busy: false,
        cut_short: false,
    };
    const BUSY: Look = Look::Input {
        draft: false,
        busy: true,
        cut_short: false,
    };

    #[test]
    fn a_turn_is_over_only_when_the_screen_showed_it_and_has_come_to_rest() {
        assert_eq!(conclusion(Status::Working, &[(READY, "a"); 5]), None);
        assert_eq!(
            conclusion(Status::Working, &[(BUSY, "a"), (READY, "b"), (READY, "c")]),
            None
        );
        assert_eq!(
            conclusion(Status::Working, &[(BUSY, "a"), (READY, "b"), (READY, "b")]),
            Some(Status::Idle)
        );
    }

    #[test]
    fn dialogs_without_events_open_and_close() {
        assert_eq!(
            conclusion(Status::Starting, &[(Look::Dialog, "a"); 2]),
            Some(Status::Waiting)
        );
        assert_eq!(
            conclusion(
                Status::Waiting,
                &[(Look::Dialog, "a"), (BUSY, "b"), (BUSY, "c")]
            ),
            Some(Status::Working)
        );
        assert_eq!(
            conclusion(
                Status::Waiting,
                &[(Look::Dialog, "a"), (READY, "b"), (READY, "b")]
            ),
            Some(Status::Idle)
        );
    }
}
