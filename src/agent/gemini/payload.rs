//! The JSON that Gemini CLI gives to a hook, and the JSON that it takes back.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::caller::{self, Caller};
use super::hooks::CALL_EVENT;
use super::hooks::PROMPT_EVENT;
use crate::agent::event::{Event, EventKind, ToolCalls};
use crate::agent::payload::{self, PayloadSpec, text_field};
use crate::agent::tools::Touched;
use crate::text;

pub const SPEC: PayloadSpec = PayloadSpec {
    parse,
    // Gemini drops any context beside a denial, and does not show its reason.
    hold: |reply| json!({"decision": "deny", "reason": reply.context, "systemMessage": reply.receipt}),
    max_context: None,
    passes_appends_on: true,
    attaches_mentions: true,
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
    /// Gemini has no id for a turn, but every hook that one prompt runs gets the same time.
    timestamp: Option<String>,
    /// The CLI does not send this, but a script that calls `ctxsup hook` may name the turn with it.
    prompt_id: Option<String>,
    /// What set off a compression.
    trigger: Option<String>,
    notification_type: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Response<'a> {
    /// The part of a tool's result that the model gets.
    #[serde(borrow, rename = "llmContent")]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// Gemini adds our text to the end of a tool's result, and cuts that at 64 KiB. The rest is left
/// for its tags and escapes.
const MAX_RESULT_BYTES: usize = 62_000;
/// Of a shell command's long output it keeps the end, so there is always room.
const SHELL_TOOL: &str = "run_shell_command";

fn parse(bytes: &[u8]) -> Result<Option<Event>> {
    let mut mended = String::new();
    let input: Payload = payload::decode(bytes, &mut mended)?;
    let Some(kind) = kind(&input) else {
        return Ok(None);
    };
    let mut event = Event {
        context: payload::main_context(input.session_id)?,
        turn: input.prompt_id.or(input.timestamp).unwrap_or_default(),
        transcript: payload::transcript(input.transcript_path),
        cwd: input.cwd,
        kind,
    };
    let tool = input.tool_name.unwrap_or_default();
    address(
        &mut event,
        &tool,
        input.tool_input.map_or("", RawValue::get),
    );
    Ok(Some(event))
}

/// Gives an event the context and the transcript of the subagent that it is about, if any.
fn address(event: &mut Event, tool: &str, arguments: &str) {
    let (Some(_), Some(main)) = (event.calls(), &event.transcript) else {
        return;
    };
    match caller::find(main, &event.context.conversation, tool, arguments) {
        Caller::Main => {}
        Caller::Subagent(file) => {
            let id = file.file_stem().unwrap_or_default().to_string_lossy();
            event.context.subagent = Some(id.into_owned());
            event.transcript = Some(file);
        }
        Caller::OneOfSeveral(file) => {
            // Gemini has no id for a call, but every hook of one call gets the same time.
            let call = [&event.turn, arguments].concat();
            event.context = event.context.clone().for_unnamed_subagent(&call);
            event.transcript = Some(file);
        }
    }
}

fn kind(input: &Payload) -> Option<EventKind> {
    Some(match input.hook_event_name.as_str() {
        PROMPT_EVENT => payload::prompt(&typed(input.prompt.as_deref().unwrap_or_default())),
        "SessionStart" => payload::session_start(input.source.as_deref()),
        // With the trigger "auto", Gemini fires this before every model call, compressing or not.
        "PreCompress" if input.trigger.as_deref() == Some("manual") => EventKind::Compacting,
        "AfterTool" => EventKind::Tools(tool_call(input)),
        CALL_EVENT => EventKind::Calling(ToolCalls {
            id: input.timestamp.clone().unwrap_or_default(),
            room: None,
            ..tool_call(input)
        }),
        "Notification" if input.notification_type.as_deref() == Some("ToolPermission") => {
            EventKind::Waiting
        }
        "AfterAgent" => EventKind::Finished,
        "SessionEnd" => EventKind::Ended,
        _ => return None,
    })
}

fn tool_call(input: &Payload) -> ToolCalls {
    let response = input.tool_response.map(RawValue::get);
    let response = response.and_then(|json| serde_json::from_str(json).ok());
    let Response { content, error } = response.unwrap_or_default();
    if error.is_some() {
        // Gemini drops what a hook adds to a call that failed.
        return ToolCalls {
            room: Some(0),
            ..ToolCalls::default()
        };
    }
    let result_bytes = content.map_or(0, |content| content.get().len());
    let room = MAX_RESULT_BYTES.saturating_sub(result_bytes);
    let uncut = content.filter(|_| room > 0);

    let tool = input.tool_name.as_deref().unwrap_or_default();
    let argument = |name| text_field(input.tool_input, name);
    let mut folder = input.cwd.clone().unwrap_or_default();
    folder.extend(argument("dir_path").filter(|_| tool == SHELL_TOOL));
    let mut touched = Touched::new(Some(&folder));
    let mut plan = None;
    match tool {
        "read_file" => touched.read(argument("file_path"), uncut),
        "read_many_files" => {
            let list = payload::field(input.tool_input, "include").map(RawValue::get);
            let paths = list.and_then(|list| serde_json::from_str::<Vec<String>>(list).ok());
            for path in paths.unwrap_or_default() {
                touched.read(Some(path), uncut);
            }
        }
        "replace" | "write_file" => touched.written(argument("file_path")),
        SHELL_TOOL => touched.ran(argument("command"), uncut),
        "exit_plan_mode" => plan = content.and_then(approved_plan),
        _ => {}
    }
    ToolCalls {
        plan,
        room: (tool != SHELL_TOOL).then_some(room),
        ..touched.finish()
    }
}

/// The result says whether the user approved, and in which file the plan is.
fn approved_plan(result: &RawValue) -> Option<String> {
    let result: String = serde_json::from_str(result.get()).ok()?;
    let (_, rest) = result
        .strip_prefix("Plan approved")?
        .split_once("stored at: ")?;
    text::read(Path::new(rest.lines().next()?), text::MAX_FILE).ok()
}

/// The prompt without what Gemini adds to it: the contents of `@file`s, and other hooks' context.
fn typed(prompt: &str) -> String {
    let mut parts = prompt.split("--- Content from referenced files ---");
    let before_files = parts.next().unwrap_or_default();
    payload::without(before_files, "<hook_context>", "</hook_context>")
}
