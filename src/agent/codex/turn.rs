//! The end of a turn and the last reply, in Codex's rollout file.

use std::path::Path;

use serde_json::Value;

use super::transcript::{MAX_FILE_CHAIN, Row, find_rollout};
use crate::agent::turn::{Ending, Progress, TurnSpec, each_row, last_part, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: Some(progress_in_row),
    records_subagents: true,
    ending,
    task_in_row: |_| None,
};

fn progress_in_row(row: &[u8]) -> Option<Progress> {
    let row: Row = serde_json::from_slice(row).ok()?;
    match (row.kind, row.payload.kind?) {
        ("event_msg", "task_complete" | "turn_aborted") => Some(Progress::Over),
        ("event_msg", "task_started") => Some(Progress::Running),
        ("response_item", "message") if row.payload.role != Some("assistant") => None,
        ("response_item", _) => Some(Progress::Running),
        _ => None,
    }
}

/// After a fork or a rewind, the turn may be in the earlier file that this one points into.
fn ending(rollout: &Path) -> Ending {
    let (mut file, mut end) = (rollout.to_owned(), u64::MAX);
    for _ in 0..MAX_FILE_CHAIN {
        let (mut ending, mut base) = (None, Value::Null);
        each_row(&file, last_part(&file, end), |row| {
            if row["type"] == "session_meta" {
                base = row["payload"]["history_base"].clone();
            }
            ending = after_row(row, ending.take());
        });
        let earlier = base["thread_id"]
            .as_str()
            .and_then(|thread| find_rollout(&file, thread));
        match (ending, earlier.zip(base["end_byte_offset"].as_u64())) {
            (None, Some(earlier)) => (file, end) = earlier,
            (ending, _) => return ending.unwrap_or_default(),
        }
    }
    Ending::Unknown
}

fn after_row(row: &Value, before: Option<Ending>) -> Option<Ending> {
    let payload = &row["payload"];
    let text = text_of(&payload["content"]);
    let is_prompt =
        (super::one_shot::SPEC.prompt_in_row)(row).is_some_and(|text| !text.starts_with('<'));
    match (payload["type"].as_str().unwrap_or_default(), before) {
        _ if is_prompt => Some(Ending::Unanswered),
        (_, before) if row["type"] == "response_item" && payload["role"] == "assistant" => {
            text.map(Ending::Reply).or(before)
        }
        // What the model said before a call was not its answer.
        (kind, _) if row["type"] == "response_item" && kind.ends_with("_call") => {
            Some(Ending::Unknown)
        }
        ("turn_aborted", _) => Some(Ending::Cancelled),
        // Codex does not record the error, only that the turn ended without an answer.
        ("task_complete", Some(Ending::Unanswered | Ending::Unknown)) => Some(Ending::Failed),
        (_, before) => before,
    }
}
