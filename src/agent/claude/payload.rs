//! The JSON that Claude Code gives to a hook, and the JSON that it takes back.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::hooks::{CALL_EVENT, DELEGATION_TOOLS, PROMPT_EVENT};
use super::transcript;
use crate::agent::event::{Briefing, Event, EventKind, ToolCalls};
use crate::agent::payload::{self, PayloadSpec, text_field};
use crate::agent::tools::Touched;
use crate::agent::tools::shell;

pub const SPEC: PayloadSpec = PayloadSpec {
    parse,
    hold: payload::deny_with_context,
    max_context: Some(10_000),
    passes_appends_on: false,
    attaches_mentions: true,
    marks_pastes: true,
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
    prompt_id: Option<String>,
    notification_type: Option<String>,
    /// Set if the event comes from a subagent.
    agent_id: Option<String>,
    agent_type: Option<String>,
    tool_use_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    /// The calls of a batch. An event for one call has the three fields above.
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
    #[serde(borrow)]
    background_tasks: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

/// The type of subagent that starts with a copy of its parent's history.
const FORK: &str = "fork";

fn parse(bytes: &[u8]) -> Result<Option<Event>> {
    let mut mended = String::new();
    let input: Payload = payload::decode(bytes, &mut mended)?;
    let Some(kind) = kind(&input) else {
        return Ok(None);
    };
    let mut context = payload::main_context(input.session_id)?;
    let mut transcript = payload::transcript(input.transcript_path);
    if matches!(&kind, EventKind::Briefing(briefing) if briefing.is_ahead) {
        let call = input.tool_use_id.as_deref();
        let call = call.or(input.tool_input.map(RawValue::get));
        context = context.for_unnamed_subagent(call.unwrap_or_default());
        transcript = None;
    } else if let (
        Some(subagent),
        EventKind::Calling(_) | EventKind::Tools(_) | EventKind::Briefing(_),
    ) = (input.agent_id, &kind)
    {
        transcript = transcript.map(|main| transcript::of_subagent(&main, &subagent));
        context.subagent = Some(subagent);
    }
    Ok(Some(Event {
        context,
        turn: input.prompt_id.unwrap_or_default(),
        transcript,
        cwd: input.cwd,
        kind,
    }))
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        "PostToolBatch" | "PostToolUse" | "PostToolUseFailure" => {
            EventKind::Tools(tool_calls(input))
        }
        CALL_EVENT if DELEGATION_TOOLS.contains(&input.tool_name.as_deref()?) => {
            EventKind::Briefing(Briefing {
                task: text_field(input.tool_input, "prompt")?,
                is_ahead: true,
                inherits: text_field(input.tool_input, "subagent_type").as_deref() == Some(FORK),
            })
        }
        CALL_EVENT => EventKind::Calling(ToolCalls {
            id: input.tool_use_id.clone().unwrap_or_default(),
            ..tool_calls(input)
        }),
        "SubagentStart" if input.agent_id.is_some() => EventKind::Briefing(Briefing {
            inherits: input.agent_type.as_deref() == Some(FORK),
            ..Briefing::default()
        }),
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
        "Stop" if has_running_subagent(input) => EventKind::Delegated,
        "Stop" => EventKind::Finished,
        "StopFailure" => EventKind::Idle,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

/// A shell command in the background does not count, because it may be a server that never ends.
fn has_running_subagent(input: &Payload) -> bool {
    input.background_tasks.iter().flatten().any(|&task| {
        let kind = text_field(Some(task), "type");
        let status = text_field(Some(task), "status");
        matches!(kind.as_deref(), Some("subagent" | "workflow"))
            && matches!(status.as_deref(), Some("running" | "pending"))
    })
}

fn tool_calls(input: &Payload) -> ToolCalls {
    let single = [Call {
        tool_name: input.tool_name.clone(),
        tool_input: input.tool_input,
        tool_response: input.tool_response,
    }];
    let calls = input.tool_calls.as_deref().unwrap_or(&single);
    let calls: Vec<&Call> = calls
        .iter()
        .filter(|call| !was_kept_from_running(call))
        .collect();
    let reported = input.cwd.clone().unwrap_or_default();
    let folders = if input.hook_event_name == CALL_EVENT {
        vec![reported]
    } else {
        starting_folders(&calls, reported)
    };
    let mut touched = Touched::new(None);
    let mut plan = None;
    for (call, folder) in calls.iter().zip(&folders) {
        touched.move_to(folder);
        let argument = |name| text_field(call.tool_input, name);
        match call.tool_name.as_deref().unwrap_or_default() {
            "Read" => touched.read(argument("file_path"), call.tool_response),
            "Edit" | "MultiEdit" | "Write" => touched.written(argument("file_path")),
            "NotebookEdit" => touched.written(argument("notebook_path")),
            "Bash" => touched.ran(argument("command"), call.tool_response),
            "ExitPlanMode" => plan = approved_plan(call),
            _ => {}
        }
    }
    ToolCalls {
        plan,
        ..touched.finish()
    }
}

/// A batch also lists the calls that a hook held, or the user refused.
fn was_kept_from_running(call: &Call) -> bool {
    let result = call.tool_response.map_or("", RawValue::get);
    result.starts_with("\"PreToolUse:") || result.starts_with("\"The user doesn't want")
}

/// The folder in which each call started. Claude reports only the one in which the last ended.
fn starting_folders(calls: &[&Call], mut folder: PathBuf) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for call in calls.iter().rev() {
        if let Some(command) = text_field(call.tool_input, "command") {
            folder = shell::folder_before(&command, &folder);
        }
        folders.push(folder.clone());
    }
    folders.reverse();
    folders
}

/// A batch also lists a plan that the user turned down, and only the result's words tell.
fn approved_plan(call: &Call) -> Option<String> {
    if let Some(plan) = text_field(call.tool_response, "plan") {
        return Some(plan);
    }
    let mut lines = call.tool_response?.get().split("\\n");
    let is_approved = lines.next()?.contains("has approved");
    text_field(call.tool_input, "plan").filter(|_| is_approved)
}

/// The prompt without the tags that Claude puts around a long paste. A `#remember` between them is
/// taken apart, since it is not the user's.
fn typed(prompt: &str) -> String {
    let mut parts = prompt.split("<pasted_content");
    let mut typed = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let part = part.split_once('>').map_or(part, |(_, rest)| rest);
        // A paste can hold a closing tag of its own, so the last one counts.
        let (pasted, rest) = part.rsplit_once("</pasted_content").unwrap_or((part, ""));
        typed += &pasted.replace("#remember", "# remember");
        typed += rest.split_once('>').map_or(rest, |(_, rest)| rest);
    }
    typed
}
