//! The end of a turn and the last reply, in Codex's rollout file.

use std::path::Path;

use super::transcript::{MAX_FILE_CHAIN, Row, find_rollout};
use crate::agent::turn::{Progress, TurnSpec, each_row, text_of};

pub const SPEC: TurnSpec = TurnSpec {
    progress_in_row: Some(progress_in_row),
    records_subagents: true,
    last_reply,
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

/// After a fork or a rewind, the reply may be in the earlier file that this one points into.
fn last_reply(rollout: &Path) -> Option<String> {
    let mut file = rollout.to_owned();
    let mut bytes = u64::MAX;
    for _ in 0..MAX_FILE_CHAIN {
        let mut reply = None;
        let mut base = serde_json::Value::Null;
        each_row(&file, bytes, |row| {
            let payload = &row["payload"];
            if row["type"] == "session_meta" {
                base = payload["history_base"].clone();
            } else if row["type"] == "response_item" && payload["role"] == "assistant" {
                reply = text_of(&payload["content"]).or(reply.take());
            }
        });
        if reply.is_some() {
            return reply;
        }
        file = find_rollout(&file, base["thread_id"].as_str()?)?;
        bytes = base["end_byte_offset"].as_u64()?;
    }
    None
}
