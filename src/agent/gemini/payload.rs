//! The JSON that Gemini CLI gives to a hook, and the JSON that it takes back.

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
    /// Gemini has no id for a turn, but every hook that one prompt runs gets the same time.
    timestamp: Option<String>,
    /// The CLI does not send this, but a script that calls `ctxsup hook` may name the turn with it.
    prompt_id: Option<String>,
    /// What set off a compression.
    trigger: Option<String>,
    notification_type: Option<String>,
}

fn parse(bytes: &[u8]) -> Result<Option<Event>> {
    let input: Payload = payload::decode(bytes)?;
    let Some(kind) = kind(&input) else {
        return Ok(None);
    };
    Ok(Some(Event {
        context: payload::main_context(input.session_id)?,
        turn: input.prompt_id.or(input.timestamp).unwrap_or_default(),
        transcript: payload::transcript(input.transcript_path),
        cwd: input.cwd,
        kind,
    }))
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        PROMPT_EVENT => payload::prompt(&typed(input.prompt.as_deref().unwrap_or_default())),
        "SessionStart" => payload::session_start(input.source.as_deref()),
        // With the trigger "auto", Gemini fires this before every model call, compressing or not.
        "PreCompress" if input.trigger.as_deref() == Some("manual") => EventKind::Compacting,
        "AfterTool" => EventKind::Working,
        "Notification" if input.notification_type.as_deref() == Some("ToolPermission") => {
            EventKind::Waiting
        }
        "AfterAgent" => EventKind::Finished,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

/// The prompt without what Gemini adds to it: the contents of `@file`s, and other hooks' context.
fn typed(prompt: &str) -> String {
    let mut parts = prompt.split("--- Content from referenced files ---");
    let before_files = parts.next().unwrap_or_default();
    payload::without(before_files, "<hook_context>", "</hook_context>")
}

fn prompt_reply(context: &str, receipt: Option<&str>) -> String {
    payload::context_reply(PROMPT_EVENT, context, receipt)
}
