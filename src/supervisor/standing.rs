//! Where a session stands: its status, and how far its turn has got.
//!
//! A CLI runs all Stop hooks at once, so ours cannot know whether one of the user's will send the
//! agent back to work. The event therefore only announces the end of a turn, and the lookout
//! confirms it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::agent::{Event, EventKind};
use crate::store::Status;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Turn {
    /// No turn has begun since the last one ended.
    #[default]
    Closed,
    Running,
    /// The agent has tried to stop.
    Stopping,
    /// The agent has stopped, and will go on when its subagents report.
    Delegated,
}

#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// Changes are numbered, so that a conclusion drawn from the screen cannot overrule an event
    /// that came after the screen was read.
    pub serial: u64,
    pub status: Status,
    /// Whether the status comes from the screen, and not from an event.
    pub was_seen: bool,
    pub turn: Turn,
    /// How many turns have ended since the launch.
    pub ended_turns: u64,
    /// Whether any event has come from the agent since its launch.
    pub has_reported: bool,
    /// Whether the session has had a turn since its launch.
    pub has_worked: bool,
    pub transcript: Option<PathBuf>,
    /// The transcripts of the subagents that were heard from during this turn.
    pub subagents: BTreeSet<PathBuf>,
}

impl Standing {
    /// Takes in an event and the status that was recorded for it. Returns whether that changed
    /// anything that the monitor needs.
    pub fn note(&mut self, event: &Event, status: Option<Status>) -> bool {
        if event.context.subagent.is_some() {
            let transcript = event.transcript.clone();
            return transcript.is_some_and(|transcript| self.subagents.insert(transcript));
        }
        // A request for permission may be a subagent's, and then names that one's transcript.
        if event.kind != EventKind::Waiting && event.transcript.is_some() {
            self.transcript.clone_from(&event.transcript);
        }
        let before = self.turn;
        self.turn = match (&event.kind, before) {
            (EventKind::Started(_), _) => Turn::Closed,
            (EventKind::Prompt(_) | EventKind::Tools(_) | EventKind::Working, _) => Turn::Running,
            (EventKind::Delegated, _) => Turn::Delegated,
            // Claude calls itself idle while it waits for its subagents.
            (EventKind::Idle, Turn::Delegated) => Turn::Delegated,
            // The end of a turn may be reported again after it was confirmed.
            (EventKind::Finished | EventKind::Idle, Turn::Closed)
                if self.status == Status::Idle =>
            {
                Turn::Closed
            }
            (EventKind::Finished | EventKind::Idle, _) => Turn::Stopping,
            _ => before,
        };
        let is_first = !std::mem::replace(&mut self.has_reported, true);
        let is_news =
            is_first || status.is_some() || self.turn != before || self.turn == Turn::Stopping;
        if is_news {
            self.set_status(status.unwrap_or(self.status));
            self.was_seen = false;
        }
        is_news
    }

    /// Takes on a status that the screen or the transcript showed. Returns whether a turn ends
    /// with it.
    pub fn conclude(&mut self, status: Status) -> bool {
        self.set_status(status);
        self.was_seen = true;
        if status != Status::Idle {
            return false;
        }
        let ends_turn = self.turn != Turn::Closed && self.has_worked;
        self.turn = Turn::Closed;
        self.subagents.clear();
        self.ended_turns += u64::from(ends_turn);
        ends_turn
    }

    fn set_status(&mut self, status: Status) {
        self.serial += 1;
        self.status = status;
        self.has_worked |= self.turn == Turn::Running;
    }
}
