//! Working out a session's status from its screen, where no event tells it.
//!
//! No CLI has an event for a dialog at start-up, and Claude and Gemini have none for a turn that
//! was cancelled or blocked.

use std::time::Duration;

use super::state::StatusChange;
use crate::agent::screen::Look;
use crate::store::Status;

/// Gemini says that it has started before it asks whether to trust the folder, so a new idle
/// session is looked at this many times.
const LOOKS_AFTER_START: u32 = 4;
/// After this many looks in a row at a screen that we cannot read, each pause is twice the last.
const UNREADABLE_BEFORE_SLOWING: u32 = 3;
const UNREADABLE_BEFORE_GIVING_UP: u32 = 9;
const PAUSE: Duration = Duration::from_millis(500);
const PAUSE_WHILE_STARTING: Duration = Duration::from_millis(300);
const PAUSE_DURING_A_TURN: Duration = Duration::from_millis(700);

/// What the screen has shown since the last change of status.
pub struct Lookout {
    /// The last look, with the screen's text.
    last: Option<(Look, String)>,
    looks: u32,
    unreadable_in_a_row: u32,
    /// Whether the screen has confirmed the status, by showing a dialog or a running turn.
    status_was_seen: bool,
    /// Whether this CLI shows movement all through a turn, so that a still screen means no turn.
    always_shows_work: bool,
}

impl Lookout {
    pub fn new(always_shows_work: bool) -> Self {
        Self {
            last: None,
            looks: 0,
            unreadable_in_a_row: 0,
            status_was_seen: false,
            always_shows_work,
        }
    }

    /// How long to wait before the next look. Each look starts a tmux process, so an idle session
    /// is not looked at.
    pub fn pause(&self, change: StatusChange) -> Duration {
        let unreadable = self.unreadable_in_a_row;
        match change.status {
            Status::Idle if !change.has_worked && self.looks < LOOKS_AFTER_START => PAUSE,
            Status::Idle | Status::Exited => Duration::MAX,
            _ if unreadable > UNREADABLE_BEFORE_GIVING_UP => Duration::MAX,
            _ if unreadable > UNREADABLE_BEFORE_SLOWING => {
                PAUSE * (1 << (unreadable - UNREADABLE_BEFORE_SLOWING))
            }
            Status::Starting => PAUSE_WHILE_STARTING,
            Status::Working | Status::Waiting => PAUSE_DURING_A_TURN,
        }
    }

    /// The status that should replace `status`, if any. One look may catch a screen half drawn, so
    /// it takes two that agree. To call a turn over, their texts must be identical too.
    pub fn conclude(&mut self, status: Status, look: Look, text: String) -> Option<Status> {
        self.looks += 1;
        if look == Look::Unknown {
            self.unreadable_in_a_row += 1;
        } else {
            self.unreadable_in_a_row = 0;
        }
        self.status_was_seen |= matches!(
            (status, look),
            (Status::Waiting, Look::Dialog) | (_, Look::Input { busy: true, .. })
        );
        let (earlier_look, earlier_text) = self.last.replace((look, text.clone()))?;
        if earlier_look != look {
            return None;
        }
        let concluded = match look {
            Look::Dialog => Status::Waiting,
            Look::Input { busy: true, .. } => Status::Working,
            Look::Input { .. } if status == Status::Starting => Status::Idle,
            Look::Input {
                cut_short, draft, ..
            } => {
                // A draft counts because Claude puts a cancelled prompt back into the box.
                let has_stopped = self.always_shows_work && (draft || self.status_was_seen);
                let is_over = earlier_text == text && (cut_short || has_stopped);
                if is_over { Status::Idle } else { status }
            }
            Look::Unknown => status,
        };
        (concluded != status).then_some(concluded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn conclusion(status: Status, looks: &[(Look, &str)]) -> Option<Status> {
        let mut lookout = Lookout::new(true);
        looks
            .iter()
            .find_map(|&(look, text)| lookout.conclude(status, look, text.into()))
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
