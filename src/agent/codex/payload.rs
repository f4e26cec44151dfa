//! The JSON that Codex gives to a hook, and the JSON that it takes back.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::hooks::PROMPT_EVENT;
use super::transcript;
use crate::agent::event::{Briefing, Event, EventKind, ToolCalls};
use crate::agent::payload::{self, PayloadSpec, text_field};
use crate::agent::tools::{Touched, patch};

pub const SPEC: PayloadSpec = PayloadSpec {
    parse,
    hold: payload::deny_with_context,
    max_context: None,
    passes_appends_on: true,
    attaches_mentions: false,
    marks_pastes: false,
};

#[derive(Deserialize)]
struct Payload<'a> {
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
    tool_use_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

fn parse(bytes: &[u8]) -> Result<Option<Event>> {
    let mut mended = String::new();
    let input: Payload = payload::decode(bytes, &mut mended)?;
    let Some(kind) = kind(&input) else {
        return Ok(None);
    };
    let mut context = payload::main_context(input.session_id)?;
    // A subagent that needs an answer makes the whole session wait.
    context.subagent = input.agent_id.filter(|_| kind != EventKind::Waiting);
    Ok(Some(Event {
        context,
        turn: input.prompt_id.or(input.turn_id).unwrap_or_default(),
        transcript: payload::transcript(input.transcript_path),
        cwd: input.cwd,
        kind,
    }))
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        "PermissionRequest" => EventKind::Waiting,
        "PreToolUse" => EventKind::Calling(ToolCalls {
            id: input.tool_use_id.clone().unwrap_or_default(),
            ..tool_call(input)
        }),
        "PostToolUse" => EventKind::Tools(tool_call(input)),
        "PostCompact" => EventKind::Compacted,
        "SubagentStart" if input.agent_id.is_some() => briefing(
            input
                .transcript_path
                .as_deref()
                .and_then(transcript::task_name),
        ),
        PROMPT_EVENT if input.agent_id.is_some() => briefing(input.prompt.clone()),
        _ if input.agent_id.is_some() => return None,
        PROMPT_EVENT => payload::prompt(input.prompt.as_deref().unwrap_or_default()),
        // Codex holds this back until the next prompt. The tool calls in between may have been
        // given docs, so the transcript decides what is left.
        "SessionStart" if input.source.as_deref() == Some("compact") => EventKind::Compacting,
        "SessionStart" => payload::session_start(input.source.as_deref()),
        "Stop" => EventKind::Finished,
        "Interrupt" => EventKind::Idle,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

fn briefing(task: Option<String>) -> EventKind {
    EventKind::Briefing(Briefing {
        task: task.unwrap_or_default(),
        ..Briefing::default()
    })
}

fn tool_call(input: &Payload) -> ToolCalls {
    let mut touched = Touched::new(input.cwd.as_deref());
    let command = || text_field(input.tool_input, "command");
    match input.tool_name.as_deref().unwrap_or_default() {
        // A call from a script gives its result to that script, which need not pass it on.
        "Bash"
            if input
                .tool_use_id
                .as_ref()
                .is_some_and(|id| id.starts_with("exec-")) =>
        {
            touched.ran(command(), None)
        }
        "Bash" => touched.ran(command(), input.tool_response),
        "apply_patch" => {
            for path in patch::files(&command().unwrap_or_default()) {
                touched.written(Some(path));
            }
        }
        _ => {}
    }
    touched.finish()
}
