//! The last reply in Gemini's transcript, which does not record the end of a turn.

use std::path::Path;

use serde_json::Value;

use crate::agent::payload;
use crate::agent::turn::{Ending, TurnSpec, each_row, last_part, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: None,
    // Gemini's subagents end before the call that started them does.
    records_subagents: false,
    ending,
    task_in_row,
};

struct Message {
    id: String,
    is_from_model: bool,
    is_prompt: bool,
    /// Only the model's text is kept.
    text: Option<String>,
}

fn task_in_row(row: &Value) -> Option<String> {
    let text = text_of(&row["content"]).filter(|_| row["type"] == "user")?;
    let task = payload::without(&text, "<loaded_context>", "</loaded_context>");
    let task = payload::without(&task, "<session_context>", "</session_context>");
    (!task.trim().is_empty()).then_some(task)
}

fn is_prompt(row: &Value) -> bool {
    row["type"] == "user"
        && text_of(&row["content"]).is_some_and(|text| {
            !text.starts_with("<session_context>") && !text.contains("<state_snapshot>")
        })
}

/// Gemini takes a turn that failed or was cancelled out of its list again, which would leave the
/// reply before it as the last. So those endings are noted as their rows go by.
fn ending(transcript: &Path) -> Ending {
    let (mut messages, mut mishap, mut awaits_reply) = (Vec::new(), None, false);
    each_row(transcript, last_part(transcript, u64::MAX), |row| {
        match row["type"].as_str() {
            Some("user") if is_prompt(row) => (mishap, awaits_reply) = (None, true),
            Some("gemini") => {
                awaits_reply = text_of(&row["content"]).is_none() || row["toolCalls"][0].is_object()
            }
            Some("error") if awaits_reply => mishap = Some(Ending::Failed),
            Some("info") if row["content"].to_string().contains("Request cancelled") => {
                mishap = Some(Ending::Cancelled)
            }
            _ => {}
        }
        apply(&mut messages, row);
    });
    let latest_turn = || {
        messages
            .iter()
            .rev()
            .take_while(|message| !message.is_prompt)
    };
    match (
        mishap,
        latest_turn().find_map(|message| message.text.clone()),
    ) {
        (Some(mishap), _) => mishap,
        (None, Some(reply)) => Ending::Reply(reply),
        (None, None) if awaits_reply && !latest_turn().any(|it| it.is_from_model) => {
            Ending::Unanswered
        }
        (None, None) => Ending::Unknown,
    }
}

fn apply(messages: &mut Vec<Message>, row: &Value) {
    if let Some(id) = row["$rewindTo"].as_str() {
        let point = messages.iter().position(|message| message.id == id);
        messages.truncate(point.unwrap_or(0));
    } else if let Some(patch) = row.get("$patch") {
        put(messages, patch);
        for update in patch["updates"].as_array().into_iter().flatten() {
            put(messages, update);
        }
        for id in patch["removeIds"].as_array().into_iter().flatten() {
            messages.retain(|message| *id != message.id);
        }
    } else if let Some(all) = row["$set"]["messages"].as_array() {
        messages.clear();
        all.iter().for_each(|message| put(messages, message));
    } else {
        put(messages, row);
    }
}

/// Adds a message, or gives a known one its new content.
fn put(messages: &mut Vec<Message>, row: &Value) {
    let (Some(id), Some(content)) = (row["id"].as_str(), row.get("content")) else {
        return;
    };
    if let Some(known) = messages.iter_mut().rfind(|message| message.id == id) {
        known.text = text_of(content).filter(|_| known.is_from_model);
    } else if let Some(kind) = row["type"].as_str() {
        let is_from_model = kind == "gemini";
        messages.push(Message {
            id: id.to_owned(),
            is_prompt: is_prompt(row),
            is_from_model,
            text: text_of(content).filter(|_| is_from_model),
        });
    }
}
