//! The end of a turn and the last reply, in Claude's transcript.

use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agent::turn::{Progress, TurnSpec, each_row, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: Some(progress_in_row),
    // Claude lists its running subagents in the payload of `Stop`.
    records_subagents: false,
    last_reply,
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
        "user" | "assistant" => Some(Progress::Running),
        // A queued prompt, or a subagent's report, is about to start the next turn.
        "queue-operation" if row.operation == Some("dequeue") => Some(Progress::Running),
        _ => None,
    }
}

/// Each block of a message has a row of its own, and the rows share the message's id.
fn last_reply(transcript: &Path) -> Option<String> {
    let mut blocks = Vec::new();
    let mut message_id = None;
    each_row(transcript, u64::MAX, |row| {
        let message = &row["message"];
        let is_filler = message["model"] == NO_MODEL && row["isApiErrorMessage"] != true;
        if row["type"] != "assistant" || row["isSidechain"] == true || is_filler {
            return;
        }
        let Some(text) = text_of(&message["content"]) else {
            return;
        };
        let id = message["id"].as_str().map(str::to_owned);
        if id.is_none() || id != message_id {
            blocks.clear();
        }
        message_id = id;
        blocks.push(text);
    });
    (!blocks.is_empty()).then(|| blocks.join("\n\n"))
}
