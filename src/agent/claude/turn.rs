//! The end of a turn and the last reply, in Claude's transcript.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::agent::turn::{Ending, Progress, TurnSpec, each_row, last_part, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: Some(progress_in_row),
    // Claude lists its running subagents in the payload of `Stop`.
    records_subagents: false,
    ending,
    task_in_row: |row| text_of(&row["message"]["content"]).filter(|_| row["type"] == "user"),
};

/// What Claude writes in the user's name when they cancel a turn.
const INTERRUPTED: &str = "\"[Request interrupted by user";

/// The model that Claude names in a message which it wrote itself.
const NO_MODEL: &str = "<synthetic>";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    subtype: Option<&'a str>,
    operation: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default)]
    is_api_error_message: bool,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    is_compact_summary: bool,
    /// With either of these, a Stop hook has sent the agent back.
    #[serde(default)]
    hook_errors: Vec<IgnoredAny>,
    #[serde(default)]
    hook_additional_context: Vec<IgnoredAny>,
    #[serde(borrow)]
    message: Option<&'a RawValue>,
}

fn progress_in_row(row: &[u8]) -> Option<Progress> {
    let row: Row = serde_json::from_slice(row).ok()?;
    let message = row.message.map_or("", RawValue::get);
    match row.kind {
        _ if row.is_sidechain => None,
        "system" if row.subtype == Some("turn_duration") => Some(Progress::Over),
        "user" if message.contains(INTERRUPTED) => Some(Progress::Over),
        "assistant" if row.is_api_error_message => Some(Progress::Over),
        "system" if row.subtype == Some("stop_hook_summary") => (row.hook_errors.is_empty()
            && row.hook_additional_context.is_empty())
        .then_some(Progress::Over),
        "user" if row.is_meta || row.is_compact_summary || is_local(message) => None,
        "user" | "assistant" => Some(Progress::Running),
        // A queued prompt, or a subagent's report, is about to start the next turn.
        "queue-operation" if row.operation == Some("dequeue") => Some(Progress::Running),
        _ => None,
    }
}

/// Whether a message in the user's name is about a command that Claude ran without its model.
fn is_local(message: &str) -> bool {
    ["\"<local-command-", "\"<command-name>", "\"<bash-"]
        .iter()
        .any(|tag| message.contains(&format!("\"content\":{tag}")))
}

/// Each block of a message has a row of its own, and the rows share the message's id.
fn ending(transcript: &Path) -> Ending {
    let mut ending = Ending::Unknown;
    let mut message_id = Value::Null;
    each_row(transcript, last_part(transcript, u64::MAX), |row| {
        let message = &row["message"];
        let text = text_of(&message["content"]);
        if ["isSidechain", "isMeta", "isCompactSummary"]
            .iter()
            .any(|flag| row[flag] == true)
        {
            return;
        }
        match (row["type"].as_str(), text, &mut ending) {
            (Some("user"), Some(text), _) if text.starts_with(&INTERRUPTED[1..]) => {
                ending = Ending::Cancelled
            }
            (Some("user"), Some(_), _) if !is_local(&message.to_string()) => {
                ending = Ending::Unanswered
            }
            (Some("assistant"), ..) if row["isApiErrorMessage"] == true => ending = Ending::Failed,
            (Some("assistant"), ..) if message["model"] == NO_MODEL => {}
            (Some("assistant"), Some(text), Ending::Reply(reply))
                if message_id == message["id"] && message_id.is_string() =>
            {
                reply.extend(["\n\n", &text]);
            }
            (Some("assistant"), Some(text), _) => {
                message_id = message["id"].clone();
                ending = Ending::Reply(text);
            }
            (Some("assistant"), None, Ending::Unanswered) => ending = Ending::Unknown,
            _ => {}
        }
    });
    ending
}
