//! Which events are an occasion to send context.

use super::skip_tag::has_skip_tag;
use crate::agent::{Event, EventKind};
use crate::sources::Trigger;

pub fn of(event: &Event) -> Option<Trigger<'_>> {
    match &event.kind {
        EventKind::Prompt(prompt) if prompt.trim().is_empty() || has_skip_tag(prompt) => {
            Some(Trigger::SkippedPrompt)
        }
        EventKind::Prompt(prompt) => Some(Trigger::Prompt(prompt)),
        EventKind::Tools(calls) => Some(
            calls
                .plan
                .as_deref()
                .map_or(Trigger::ToolCall, Trigger::Plan),
        ),
        EventKind::Briefing(briefing) if !briefing.task.trim().is_empty() => Some(Trigger::Task {
            text: &briefing.task,
            with_rules: !briefing.rules_follow,
        }),
        EventKind::Briefing(briefing) if !briefing.rules_follow => Some(Trigger::SubagentStart),
        _ => None,
    }
}
