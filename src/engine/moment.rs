//! A trigger that has been recorded and now waits for its answer.

use super::record::{Occurrence, Recorded};
use super::timing::Timing;
use super::turn;
use crate::agent::EventKind;
use crate::sources::{Candidate, Stage, Trigger};
use crate::store::Occasion;
use crate::text::units;

pub struct Moment<'a> {
    pub trigger: Trigger<'a>,
    pub occurrence: Occurrence<'a>,
    pub recorded: Recorded,
    pub timing: Timing,
}

impl Moment<'_> {
    pub fn occasion(&self) -> Occasion {
        match self.trigger {
            Trigger::Prompt(_) | Trigger::SkippedPrompt => Occasion::Prompt,
            Trigger::ToolCall | Trigger::Plan(_) => Occasion::Tool,
            Trigger::Task { .. } | Trigger::SubagentStart => Occasion::Subagent,
        }
    }

    pub fn is_for_subagent(&self) -> bool {
        self.occurrence.event.context.subagent.is_some()
    }

    /// How many UTF-16 units the CLI lets through, besides the candidates that are always sent.
    pub fn room_in_reply(&self, candidates: &[Candidate]) -> usize {
        let mut room = match self.trigger {
            // A task is either extended in place, or goes to a CLI that has no limit.
            Trigger::Task { .. } => None,
            _ => self.occurrence.agent.spec().payload.max_context,
        }
        .unwrap_or(usize::MAX);
        if let EventKind::Tools(calls) = &self.occurrence.event.kind {
            room = room.min(turn::room(calls));
        }
        for candidate in candidates {
            if let (Stage::Unbudgeted, Some(form)) = (candidate.stage, candidate.forms.first()) {
                room = room.saturating_sub(units(&form.text));
            }
        }
        room
    }
}
