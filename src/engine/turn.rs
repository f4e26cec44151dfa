//! What is particular to the triggers within a turn: tool calls, plans and subagents.

use std::time::Duration;

use anyhow::Result;

use super::record::{Occurrence, Recorded};
use super::touched::project_path;
use crate::agent::{EventKind, ToolCalls};
use crate::config::Config;
use crate::sources::{AppendSource, Trigger};
use crate::store::{ItemKind, Tx};
use crate::text::units;

/// A tool call waits no longer than this for the docs to be found.
pub const SCOPES_TIMEOUT: Duration = Duration::from_secs(1);
/// A character takes at most three bytes for each UTF-16 unit.
const MAX_BYTES_PER_UNIT: usize = 3;
const MAX_OWED_FILES: usize = 64;
/// Longer appends would leave a subagent's rules no room in a reply, so they go with its task.
const MAX_SHORT_APPENDS: usize = 6000;

/// Whether the user lets this event have anything.
pub fn is_wanted(config: &Config, occurrence: &Occurrence, recorded: &Recorded) -> bool {
    let event = occurrence.event;
    config.enabled
        && !recorded.is_skipping
        && (config.injection.tools || !matches!(event.kind, EventKind::Tools(_)))
        && (config.injection.subagents || event.context.subagent.is_none())
}

/// The most UTF-16 units that are sure to get through with the result of these calls.
pub fn room(calls: &ToolCalls) -> usize {
    calls
        .room
        .map_or(usize::MAX, |bytes| bytes / MAX_BYTES_PER_UNIT)
}

/// The files of these calls, after those of earlier ones that could not be served.
pub fn files(calls: &ToolCalls, occurrence: &Occurrence, recorded: &Recorded) -> Vec<String> {
    let mut files = recorded.context.owed_files.clone();
    let (cwd, project) = (occurrence.cwd(), &occurrence.place.root);
    for file in &calls.files {
        let path = project_path(project, &cwd.join(&file.path));
        files.extend(path.filter(|path| !files.contains(path)));
    }
    files
}

/// As many of `files` as are remembered for the next tool call: the newest.
pub fn to_owe(files: &[String]) -> &[String] {
    &files[files.len().saturating_sub(MAX_OWED_FILES)..]
}

/// The session's appends, if this is the moment to give them to a subagent whose CLI does not.
pub fn subagent_appends(
    tx: &Tx,
    trigger: &Trigger,
    occurrence: &Occurrence,
    recorded: &Recorded,
) -> Result<Option<AppendSource>> {
    let event = occurrence.event;
    if event.context.subagent.is_none() || occurrence.agent.spec().payload.passes_appends_on {
        return Ok(None);
    }
    let appends = tx.appends(&recorded.session)?;
    let texts: Vec<&str> = appends.iter().map(|(_, text)| text.trim()).collect();
    let text = texts.join("\n\n");
    let is_short = units(&text) <= MAX_SHORT_APPENDS;
    let is_due = match (&event.kind, trigger) {
        _ if text.is_empty() => false,
        (EventKind::Briefing(briefing), _) if briefing.inherits => false,
        (_, Trigger::Task { .. }) => !is_short,
        (_, Trigger::SubagentStart) => is_short,
        // They come back if a compaction took them.
        _ => tx.was_ever_sent(recorded.context.id, ItemKind::Append)?,
    };
    Ok(is_due.then(|| AppendSource::new(&text)))
}
