//! Which events are an occasion to send context.

use crate::agent::{Event, EventKind};
use crate::sources::Trigger;

const SKIP_TAG: &str = "#skip";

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

/// Whether the prompt holds `#skip` as a word of its own.
pub fn has_skip_tag(prompt: &str) -> bool {
    let continues_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '/');
    memchr::memmem::find_iter(prompt.as_bytes(), SKIP_TAG).any(|start| {
        let (before, after) = (&prompt[..start], &prompt[start + SKIP_TAG.len()..]);
        !before.ends_with(continues_word) && !after.starts_with(continues_word)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skip_counts_only_as_a_word() {
        assert!(
            ["#skip", "do it #skip.", "(#skip) do it"]
                .into_iter()
                .all(has_skip_tag)
        );
        assert!(
            !["#skipped", "see a.html#skip", "#skip-link", "skip"]
                .into_iter()
                .any(has_skip_tag)
        );
    }
}
