//! The JSON that Claude Code gives to a hook, and the JSON that it takes back.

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
    prompt_id: Option<String>,
    notification_type: Option<String>,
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
        turn: input.prompt_id.unwrap_or_default(),
        transcript: payload::transcript(input.transcript_path),
        cwd: input.cwd,
        kind,
    }))
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        "PermissionRequest" => EventKind::Waiting,
        "Notification" => match input.notification_type.as_deref()? {
            "permission_prompt" | "elicitation_dialog" => EventKind::Waiting,
            "idle_prompt" => EventKind::Idle,
            _ => return None,
        },
        // A subagent can make the session wait, but its other events are not the main agent's.
        _ if input.agent_id.is_some() => return None,
        PROMPT_EVENT => payload::prompt(&typed(input.prompt.as_deref().unwrap_or_default())),
        "SessionStart" => payload::session_start(input.source.as_deref()),
        "PostToolUse" | "PostToolUseFailure" => EventKind::Working,
        "Stop" => EventKind::Finished,
        "StopFailure" => EventKind::Idle,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

/// The prompt without the tags that Claude puts around a long paste.
fn typed(prompt: &str) -> String {
    let prompt = payload::without(prompt, "<pasted_content", ">");
    payload::without(&prompt, "</pasted_content", ">")
}

fn prompt_reply(context: &str, receipt: Option<&str>) -> String {
    payload::context_reply(PROMPT_EVENT, context, receipt)
}
