//! The JSON that Codex gives to a hook, and the JSON that it takes back.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;

use super::hooks::PROMPT_EVENT;
use crate::agent::event::{Event, EventKind};
use crate::agent::payload::{self, PayloadSpec};

pub const SPEC: PayloadSpec = PayloadSpec {
    parse,
    prompt_reply,
};

#[derive(Deserialize)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    prompt: Option<String>,
    /// Why a session started.
    source: Option<String>,
    turn_id: Option<String>,
    /// The CLI does not send this, but a script that calls `ctxsup hook` may name the turn with it.
    prompt_id: Option<String>,
    /// Set if the event comes from a subagent.
    agent_id: Option<String>,
}

fn parse(bytes: &[u8]) -> Result<Option<Event>> {
    let input: Payload = payload::decode(bytes)?;
    let Some(kind) = kind(&input) else {
        return Ok(None);
    };
    Ok(Some(Event {
        context: payload::main_context(input.session_id)?,
        turn: input.prompt_id.or(input.turn_id).unwrap_or_default(),
        transcript: payload::transcript(input.transcript_path),
        cwd: input.cwd,
        kind,
    }))
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        "PermissionRequest" => EventKind::Waiting,
        // A subagent can make the session wait, but its other events are not the main agent's.
        _ if input.agent_id.is_some() => return None,
        PROMPT_EVENT => payload::prompt(input.prompt.as_deref().unwrap_or_default()),
        "SessionStart" => payload::session_start(input.source.as_deref()),
        // After a compaction, Codex holds SessionStart back until the next prompt.
        "PostCompact" => EventKind::Compacted,
        "PostToolUse" => EventKind::Working,
        "Stop" => EventKind::Finished,
        "Interrupt" => EventKind::Idle,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

fn prompt_reply(context: &str, receipt: Option<&str>) -> String {
    payload::context_reply(PROMPT_EVENT, context, receipt)
}
