//! The last reply in Gemini's transcript, which does not record the end of a turn.

use std::path::Path;

use serde_json::Value;

use crate::agent::turn::{TurnSpec, each_row, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: None,
    // Gemini's subagents end before the call that started them does.
    records_subagents: false,
    last_reply,
};

struct Message {
    id: String,
    is_from_model: bool,
    /// Only the model's text is kept.
    text: Option<String>,
}

fn last_reply(transcript: &Path) -> Option<String> {
    let mut messages = Vec::new();
    each_row(transcript, u64::MAX, |row| apply(&mut messages, row));
    messages.into_iter().rev().find_map(|message| message.text)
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
            is_from_model,
            text: text_of(content).filter(|_| is_from_model),
        });
    }
}
