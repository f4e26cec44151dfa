//! Keeping a session's status true, showing it in tmux, and deciding when the user is called.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::handle::Handle;
use super::lookout::{Lookout, Sight};
use super::notifier;
use super::standing::{Standing, Turn};
use super::state::Supervisor;
use super::tripwire::Tripwire;
use crate::agent::screen::Look;
use crate::agent::turn::{Ending, Progress};
use crate::agent::{Agent, Route};
use crate::config::{Notify, NotifyEvent};
use crate::store::{Session, Status};
use crate::tmux::Pane;

/// Showing a status starts tmux, which would compete for the CPU with the hook that brought the
/// news. The hook has ended after this long.
const DELAY_AFTER_EVENT: Duration = Duration::from_millis(40);

/// How often a tmux server that reports no visits is asked whether the user has come to look at an
/// unread turn.
const VISIT_INTERVAL: Duration = Duration::from_secs(3);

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

/// What tmux shows about the session.
#[derive(Clone, Copy, Default, PartialEq)]
struct Label {
    status: Status,
    is_unread: bool,
}

impl Monitor {
    /// Runs until the supervisor ends.
    pub fn run(self, changes: &Receiver<Standing>) {
        let mut standing = Standing::default();
        let mut lookout = Lookout::new(self.agent);
        let mut shown = Label::default();
        let mut visit_checked = Instant::now();
        self.show(shown);
        let reports_visits = self.pane.report_visits();
        let tripwire = self.tripwire();
        let mut is_rewinding = false;
        loop {
            let asks_for_visits = shown.is_unread && !reports_visits;
            let next_look = match self.route {
                Route::Hook => lookout.pause(&standing),
                // The relay sees all of the screen, and reports every status itself.
                Route::Tmux => None,
            };
            let next_visit_check = asks_for_visits.then_some(VISIT_INTERVAL);
            let pause = next_look.or(next_visit_check).unwrap_or(Duration::MAX);
            match changes.recv_timeout(pause) {
                Ok(next) => {
                    std::thread::sleep(DELAY_AFTER_EVENT);
                    let next = changes.try_iter().last().unwrap_or(next);
                    let has_ended_turn = next.ended_turns > standing.ended_turns;
                    shown = self.relabel(shown, next.status, has_ended_turn);
                    if let Some(event) = self.event_between(&standing, &next) {
                        self.react_to(event);
                    }
                    if next.serial == standing.serial {
                        lookout.expect_movement();
                    } else {
                        lookout = Lookout::new(self.agent);
                    }
                    standing = next;
                }
                Err(RecvTimeoutError::Timeout) if next_look.is_none() => {}
                Err(RecvTimeoutError::Timeout) => {
                    // It is armed first, so that nothing drawn after this look is missed.
                    if let (Some(tripwire), Status::Idle) = (&tripwire, standing.status) {
                        (tripwire.arm)();
                    }
                    let sight = self.sight(&standing);
                    is_rewinding = self.follow_rewind(&sight, is_rewinding);
                    self.look(&standing, sight, &mut lookout);
                }
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if asks_for_visits && visit_checked.elapsed() >= VISIT_INTERVAL {
                visit_checked = Instant::now();
                shown = self.relabel(shown, standing.status, false);
            }
        }
    }

    fn tripwire(&self) -> Option<Tripwire> {
        if self.route == Route::Tmux {
            return None;
        }
        let supervisor = self.supervisor.clone();
        Tripwire::set_up(move || supervisor.send(|supervisor| supervisor.announce()))
    }

    /// Brings what tmux shows up to date, and returns it.
    fn relabel(&self, shown: Label, status: Status, has_ended_turn: bool) -> Label {
        let may_be_unread = has_ended_turn || shown.is_unread;
        if may_be_unread && self.pane.is_watched() {
            self.supervisor.send(Supervisor::mark_read);
        }
        let mut label = Label {
            status,
            is_unread: may_be_unread && self.is_unread(),
        };
        if label != shown || has_ended_turn {
            self.show(label);
            // `capture` takes the mark off by itself, and may have done so just before it was put
            // on.
            if label.is_unread && !self.is_unread() {
                label.is_unread = false;
                self.show(label);
            }
        }
        label
    }

    fn is_unread(&self) -> bool {
        let answer = self.supervisor.call(Supervisor::is_unread);
        answer.blocking_recv().unwrap_or(false)
    }

    fn event_between(&self, before: &Standing, after: &Standing) -> Option<NotifyEvent> {
        if after.status == Status::Waiting && before.status != Status::Waiting {
            // The user needs no call to a dialog that they have just opened, such as `/model`.
            let is_their_own = before.status == Status::Idle
                && after.turn == Turn::Closed
                && self.pane.is_watched();
            return (!is_their_own).then_some(NotifyEvent::Waiting);
        }
        if after.ended_turns == before.ended_turns {
            return None;
        }
        match after
            .transcript
            .as_deref()
            .map(self.agent.spec().turn.ending)
        {
            Some(Ending::Failed) => Some(NotifyEvent::Failed),
            Some(Ending::Cancelled | Ending::Unanswered) => None,
            Some(Ending::Reply(_) | Ending::Unknown) | None => Some(NotifyEvent::Done),
        }
    }

    fn react_to(&self, event: NotifyEvent) {
        if event == NotifyEvent::Done {
            // Most launches have no warnings, and so no such file.
            let _ = std::fs::remove_file(&self.warnings_file);
        }
        notifier::call_user(&self.notify, event, &self.session, &self.pane);
    }

    /// Tells the supervisor of a rewind, and returns whether its dialog is still open. A rewind puts
    /// the old prompt back into the input box, so an empty box shows that it was called off.
    fn follow_rewind(&self, sight: &Sight, was_open: bool) -> bool {
        let words = self.agent.spec().screen.rewind_words;
        let (is_open, is_rewound) = match sight.look {
            Look::Input { draft, busy, .. } if was_open => (false, draft || busy),
            Look::Input { .. } => return false,
            _ if words.iter().any(|it| sight.text.contains(it)) => (true, true),
            _ => return was_open,
        };
        if !is_open || !was_open {
            self.supervisor
                .send(move |supervisor| supervisor.set_rewound(is_rewound));
        }
        is_open
    }

    /// Looks for a change of status that comes without an event.
    fn look(&self, standing: &Standing, sight: Sight, lookout: &mut Lookout) {
        if let Some(status) = lookout.conclude(standing, sight) {
            let serial = standing.serial;
            self.supervisor
                .send(move |supervisor| supervisor.correct_status(serial, status));
        }
    }

    fn sight(&self, standing: &Standing) -> Sight {
        let turns = &self.agent.spec().turn;
        let mut sight = Sight {
            at: Instant::now(),
            look: Look::Unknown,
            text: String::new(),
            hides_cursor: false,
            progress: Progress::Unknown,
            subagent_runs: false,
        };
        if let Ok(parser) = self.pane.screen() {
            sight.look = self.agent.look(parser.screen());
            sight.text = parser.screen().contents();
            sight.hides_cursor = parser.screen().hide_cursor();
        }
        let is_busy = matches!(sight.look, Look::Input { busy: true, .. });
        let may_be_over = match standing.turn {
            Turn::Closed => false,
            Turn::Running => !is_busy,
            Turn::Stopping | Turn::Delegated => true,
        };
        if may_be_over {
            if let Some(transcript) = &standing.transcript {
                sight.progress = turns.progress(transcript);
            }
            let runs = |transcript: &PathBuf| turns.progress(transcript) == Progress::Running;
            sight.subagent_runs = turns.records_subagents && standing.subagents.iter().any(runs);
        }
        sight
    }

    fn show(&self, label: Label) {
        // This fails if the pane is closing, and then there is nothing to label.
        let _ = self
            .pane
            .label(&self.session.name, label.status.name(), label.is_unread);
    }
}
