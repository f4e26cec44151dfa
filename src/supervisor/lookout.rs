//! Working out a session's status from its screen and its transcript, where no event tells it.
//!
//! No CLI has an event for every dialog, or for the moment at which its Stop hooks have let go.
//! Claude and Gemini have none for a turn that was cancelled or blocked.

use std::time::{Duration, Instant};

use super::standing::{Standing, Turn};
use crate::agent::Agent;
use crate::agent::screen::Look;
use crate::agent::turn::Progress;
use crate::store::Status;

const PAUSE: Duration = Duration::from_millis(700);
const SHORT_PAUSE: Duration = Duration::from_millis(300);
const LOOKS_AFTER_START: u32 = 6;
/// Most turns end right after they were announced to, so the first looks come quickly.
const PAUSE_WHILE_STOPPING: Duration = Duration::from_millis(80);
const QUICK_LOOKS: u32 = 12;

// Each of these is how long a screen must stand still before it is believed.
/// A spinner moves several times within this.
const STILL_AFTER_STOP: Duration = Duration::from_millis(300);
/// When the transcript shows a running turn. Some versions never record its end.
const STILL_AGAINST_TRANSCRIPT: Duration = Duration::from_secs(5);
/// A running turn shows a clock, so words about one that stand still are part of a reply.
const STILL_THOUGH_BUSY: Duration = Duration::from_secs(15);
/// For a turn that gave no sign at all of its end.
const STILL_WITHOUT_A_SIGN: Duration = Duration::from_secs(45);
/// Claude shows a clock for each running subagent, and reports each one's end.
const STILL_THOUGH_DELEGATED: Duration = Duration::from_secs(120);
/// For an input box that is drawn early, in case our hook does not run.
const STILL_WITHOUT_A_START: Duration = Duration::from_secs(20);
/// For something unknown that stands in place of the input box.
const STILL_FOR_A_DIALOG: Duration = Duration::from_secs(2);
const STILL_FOR_A_DIALOG_AT_START: Duration = Duration::from_secs(15);
/// For an input box, when an event has announced a dialog that was never seen.
const STILL_THOUGH_ANNOUNCED: Duration = Duration::from_secs(10);

/// What was found at one look.
#[derive(Clone)]
pub struct Sight {
    pub at: Instant,
    pub look: Look,
    pub text: String,
    /// The CLIs hide the cursor in a dialog, whereas an editor or a shell shows it.
    pub hides_cursor: bool,
    pub progress: Progress,
    /// Whether the transcript of a subagent shows it at work.
    pub subagent_runs: bool,
}

/// What has been seen since the last change of standing.
pub struct Lookout {
    last: Option<Sight>,
    looks: u32,
    /// Whether more looks at the screen as it is now would bring nothing new.
    is_at_rest: bool,
    /// When the screen last changed.
    moved_at: Instant,
    /// When its letters and digits last changed. A dialog may have a blinking mark above it.
    reworded_at: Instant,
    /// Whether the screen has confirmed the status, by showing a dialog or a running turn.
    status_was_seen: bool,
    agent: Agent,
}

impl Lookout {
    pub fn new(agent: Agent) -> Self {
        Self {
            last: None,
            looks: 0,
            is_at_rest: false,
            moved_at: Instant::now(),
            reworded_at: Instant::now(),
            status_was_seen: false,
            agent,
        }
    }

    /// How long to wait before the next look. Each look starts a tmux process, so there is none
    /// while an idle session's screen is at rest.
    pub fn pause(&self, standing: &Standing) -> Option<Duration> {
        let is_early = self.looks < QUICK_LOOKS;
        Some(match standing.status {
            _ if standing.turn == Turn::Stopping && is_early => PAUSE_WHILE_STOPPING,
            Status::Starting => SHORT_PAUSE,
            Status::Working if standing.turn == Turn::Stopping => SHORT_PAUSE,
            // Gemini says that it has started before it asks whether to trust the folder.
            Status::Idle if !standing.has_worked && self.looks < LOOKS_AFTER_START => SHORT_PAUSE,
            Status::Idle if self.is_at_rest && standing.turn == Turn::Closed => return None,
            Status::Idle if is_early => SHORT_PAUSE,
            _ => PAUSE,
        })
    }

    /// Called when the agent may have drawn something since the last look.
    pub fn expect_movement(&mut self) {
        self.is_at_rest = false;
    }

    /// The status that the session has now, if that is news. One look may catch a screen half
    /// drawn, or the gap before a queued prompt, so it takes two that agree.
    pub fn conclude(&mut self, standing: &Standing, sight: Sight) -> Option<Status> {
        self.looks += 1;
        self.status_was_seen |= standing.was_seen
            || matches!(
                (standing.status, sight.look),
                (Status::Waiting, Look::Dialog) | (_, Look::Input { busy: true, .. })
            );
        let Some(earlier) = self.last.replace(sight.clone()) else {
            (self.moved_at, self.reworded_at) = (sight.at, sight.at);
            return None;
        };
        if earlier.text != sight.text {
            self.moved_at = sight.at;
        }
        if !words(&earlier.text).eq(words(&sight.text)) {
            self.reworded_at = sight.at;
        }
        let still = sight.at - self.moved_at;
        self.is_at_rest = match sight.look {
            Look::Unknown => still >= STILL_FOR_A_DIALOG,
            _ => !still.is_zero(),
        };
        let agree = earlier.look == sight.look
            && earlier.progress == sight.progress
            && earlier.subagent_runs == sight.subagent_runs;
        if !agree {
            return None;
        }
        let status = self.status_shown(standing, &sight)?;
        let closes_turn = status == Status::Idle && standing.turn != Turn::Closed;
        (status != standing.status || closes_turn).then_some(status)
    }

    fn status_shown(&mut self, standing: &Standing, sight: &Sight) -> Option<Status> {
        if self.shows_dialog(standing, sight) {
            self.status_was_seen |= standing.status == Status::Waiting;
            return Some(Status::Waiting);
        }
        let still = sight.at - self.moved_at;
        let has_box = matches!(sight.look, Look::Input { .. });
        if matches!(sight.look, Look::Input { busy: true, .. }) {
            match standing.turn {
                Turn::Closed if standing.status == Status::Idle && !still.is_zero() => return None,
                Turn::Closed | Turn::Stopping if still >= STILL_THOUGH_BUSY => {}
                _ => return Some(Status::Working),
            }
        }
        if sight.subagent_runs {
            return has_box.then_some(Status::Working);
        }
        let is_over = match standing.turn {
            Turn::Closed => has_box && self.is_free(standing, still),
            Turn::Running => has_box && self.was_cut_short(sight, still),
            Turn::Stopping => match sight.progress {
                Progress::Over => true,
                Progress::Running => still >= STILL_AGAINST_TRANSCRIPT,
                Progress::Unknown => still >= STILL_AFTER_STOP,
            },
            Turn::Delegated => still >= STILL_THOUGH_DELEGATED,
        };
        if is_over {
            return Some(Status::Idle);
        }
        // The turn goes on after a dialog. Some CLIs show that only by their movement.
        let was_answered = match standing.turn {
            Turn::Closed => false,
            Turn::Running => self.status_was_seen && still.is_zero(),
            Turn::Stopping | Turn::Delegated => true,
        };
        (has_box && was_answered).then_some(Status::Working)
    }

    /// Whatever takes the place of the input box and then stands still is taken for a dialog.
    fn shows_dialog(&self, standing: &Standing, sight: &Sight) -> bool {
        let needed = match standing.status {
            Status::Starting => STILL_FOR_A_DIALOG_AT_START,
            _ => STILL_FOR_A_DIALOG,
        };
        match sight.look {
            Look::Dialog => true,
            Look::Input { .. } => false,
            Look::Unknown => {
                sight.hides_cursor
                    && words(&sight.text).next().is_some()
                    && sight.at - self.reworded_at >= needed
            }
        }
    }

    /// Whether an input box outside any turn means that the agent is idle.
    fn is_free(&self, standing: &Standing, still: Duration) -> bool {
        if self.agent.spec().screen.shows_box_early && !standing.has_reported {
            return still >= STILL_WITHOUT_A_START;
        }
        // An event may announce a dialog some time before it is drawn.
        standing.status != Status::Waiting
            || self.status_was_seen
            || still >= STILL_THOUGH_ANNOUNCED
    }

    /// Whether a turn has ended without an event.
    fn was_cut_short(&self, sight: &Sight, still: Duration) -> bool {
        let Look::Input {
            draft, cut_short, ..
        } = sight.look
        else {
            return false;
        };
        // A draft counts because Claude puts a cancelled prompt back into the box.
        let has_stopped = self.agent.always_shows_work() && (draft || self.status_was_seen);
        let has_a_sign = cut_short || has_stopped || sight.progress == Progress::Over;
        if !has_a_sign {
            still >= STILL_WITHOUT_A_SIGN
        } else if sight.progress == Progress::Running && !cut_short {
            still >= STILL_AGAINST_TRANSCRIPT
        } else {
            !still.is_zero()
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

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

    /// The first conclusion from looks that are a second apart.
    fn conclusion(
        status: Status,
        turn: Turn,
        progress: Progress,
        looks: &[(Look, &str)],
    ) -> Option<Status> {
        let standing = Standing {
            status,
            turn,
            has_reported: status != Status::Starting,
            ..Standing::default()
        };
        let mut lookout = Lookout::new(Agent::Gemini);
        let mut at = Instant::now();
        looks.iter().find_map(|&(look, text)| {
            at += Duration::from_secs(1);
            let sight = Sight {
                at,
                look,
                text: text.into(),
                hides_cursor: true,
                progress,
                subagent_runs: false,
            };
            lookout.conclude(&standing, sight)
        })
    }

    fn during(turn: Turn, looks: &[(Look, &str)]) -> Option<Status> {
        conclusion(Status::Working, turn, Progress::Unknown, looks)
    }

    #[test]
    fn a_turn_is_over_only_when_the_screen_showed_it_and_has_come_to_rest() {
        let running = |looks: &[(Look, &str)]| during(Turn::Running, looks);
        assert_eq!(running(&[(READY, "a"); 5]), None);
        assert_eq!(running(&[(BUSY, "a"), (READY, "b"), (READY, "c")]), None);
        assert_eq!(
            running(&[(BUSY, "a"), (READY, "b"), (READY, "b")]),
            Some(Status::Idle)
        );
    }

    #[test]
    fn a_stop_counts_once_the_users_hooks_have_let_go() {
        let stopping = |progress, looks: &[(Look, &str)]| {
            conclusion(Status::Working, Turn::Stopping, progress, looks)
        };
        let moving = [(READY, "1s"), (READY, "2s"), (READY, "3s")];
        assert_eq!(stopping(Progress::Unknown, &moving), None);
        assert_eq!(stopping(Progress::Over, &[(BUSY, "a"); 5]), None);
        assert_eq!(stopping(Progress::Running, &[(READY, "a"); 4]), None);
        assert_eq!(stopping(Progress::Over, &moving), Some(Status::Idle));
        assert_eq!(
            stopping(Progress::Unknown, &[(READY, "a"); 2]),
            Some(Status::Idle)
        );
    }

    #[test]
    fn no_status_outlasts_a_screen_that_stands_still() {
        assert_eq!(during(Turn::Delegated, &[(READY, "a"); 100]), None);
        for turn in [Turn::Closed, Turn::Running, Turn::Stopping, Turn::Delegated] {
            assert_eq!(during(turn, &[(READY, "a"); 130]), Some(Status::Idle));
        }
        let quoted = [(BUSY, "press esc to interrupt"); 20];
        assert_eq!(during(Turn::Stopping, &quoted), Some(Status::Idle));
    }

    #[test]
    fn a_box_that_is_drawn_early_is_believed_only_if_no_start_is_reported() {
        let starting = |looks: &[(Look, &str)]| {
            conclusion(Status::Starting, Turn::Closed, Progress::Unknown, looks)
        };
        assert_eq!(starting(&[(READY, "a"); 15]), None);
        assert_eq!(starting(&[(READY, "a"); 25]), Some(Status::Idle));
    }

    #[test]
    fn dialogs_without_events_open_and_close() {
        let waiting = |turn, looks: &[(Look, &str)]| {
            conclusion(Status::Waiting, turn, Progress::Unknown, looks)
        };
        assert_eq!(
            during(Turn::Running, &[(Look::Dialog, "a"); 2]),
            Some(Status::Waiting)
        );
        let blinking = [(Look::Unknown, "● Sure?"), (Look::Unknown, "  Sure?")].repeat(2);
        assert_eq!(during(Turn::Running, &blinking), Some(Status::Waiting));
        assert_eq!(
            waiting(
                Turn::Running,
                &[(Look::Dialog, "a"), (BUSY, "b"), (BUSY, "c")]
            ),
            Some(Status::Working)
        );
        let mut declined = vec![(Look::Unknown, "Sure?"); 100];
        declined.extend([(READY, "b"); 2]);
        assert_eq!(waiting(Turn::Running, &declined), Some(Status::Idle));
        assert_eq!(waiting(Turn::Closed, &declined), Some(Status::Idle));
    }
}
