//! What a CLI's transcript says about the latest turn: whether it is over, and what the reply was.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use serde_json::Value;

use super::transcript::rows;

/// The rows that say how far a turn has got are looked for in this much of a transcript's end.
/// Each larger size is tried only if the one before had none.
const TAIL_BYTES: [u64; 3] = [16 << 10, 256 << 10, 4 << 20];

type ReadRow = fn(&[u8]) -> Option<Progress>;

pub struct TurnSpec {
    /// What one row says about the turn, if anything. It is `None` for a CLI that never records
    /// the end of a turn.
    pub progress_in_row: Option<ReadRow>,
    /// Whether a subagent's own transcript records the end of its work in the same way.
    pub records_subagents: bool,
    /// What has come of the main agent's latest turn in a transcript.
    pub ending: fn(&Path) -> Ending,
    /// The task, if this row of a subagent's transcript has it. It is `None` throughout for a CLI
    /// that gives the task to a hook.
    pub task_in_row: fn(&Value) -> Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Running,
    /// The CLI has left the turn, which it does only after the user's Stop hooks have let go.
    Over,
    Unknown,
}

#[derive(Debug, Default, PartialEq)]
pub enum Ending {
    /// The transcript shows no turn, or one in which the model has only called tools.
    #[default]
    Unknown,
    /// It shows the prompt and nothing after it.
    Unanswered,
    Reply(String),
    Failed,
    Cancelled,
}

impl TurnSpec {
    /// The task in a subagent's own transcript.
    pub fn task(&self, transcript: &Path) -> Option<String> {
        let mut task = None;
        each_row(transcript, 0..TAIL_BYTES[1], |row| {
            task = task.take().or_else(|| (self.task_in_row)(row))
        });
        task
    }

    /// How far the latest turn in a transcript has got.
    pub fn progress(&self, transcript: &Path) -> Progress {
        let (Some(progress_in_row), Ok(meta)) = (self.progress_in_row, transcript.metadata())
        else {
            return Progress::Unknown;
        };
        for tail in TAIL_BYTES {
            let start = meta.len().saturating_sub(tail);
            let mut latest = None;
            // The first row may be cut, and then says nothing.
            rows(transcript, start..meta.len(), |row, _| {
                latest = progress_in_row(row).or(latest);
                ControlFlow::Continue(())
            });
            if let Some(progress) = latest {
                return progress;
            }
            if start == 0 {
                break;
            }
        }
        Progress::Unknown
    }
}

/// The part of a transcript up to `end` in which the latest turn's ending is looked for.
pub(super) fn last_part(transcript: &Path, end: u64) -> Range<u64> {
    const BYTES: u64 = 16 << 20;
    let end = end.min(transcript.metadata().map_or(0, |meta| meta.len()));
    end.saturating_sub(BYTES)..end
}

/// Gives `visit` each row of JSON within these bytes of a transcript.
pub(super) fn each_row(transcript: &Path, bytes: Range<u64>, mut visit: impl FnMut(&Value)) {
    rows(transcript, bytes, |row, _| {
        if let Ok(row) = serde_json::from_slice(row) {
            visit(&row);
        }
        ControlFlow::Continue(())
    });
}

/// The text in a message's content, which is a string or a list of parts. It is `None` for a
/// message that only thinks or calls tools.
pub(super) fn text_of(content: &Value) -> Option<String> {
    let mut text = content.as_str().unwrap_or_default().to_owned();
    for part in content.as_array().into_iter().flatten() {
        if part["thought"] != true {
            text.push_str(part["text"].as_str().unwrap_or_default());
        }
    }
    (!text.trim().is_empty()).then_some(text)
}
