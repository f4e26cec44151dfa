//! Reading from Codex's rollout file whether a turn runs.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde_json::Value;

use super::transcript::Row;

/// A longer row is a tool's output or an image, and is passed over in pieces.
const MAX_ROW: u64 = 8 << 20;

pub struct Rollout {
    pub file: PathBuf,
    /// What `codex resume` takes.
    pub id: String,
    pub turn_runs: bool,
    offset: u64,
    /// Whether this version records a turn's start and end. 0.98 does not.
    marks_turns: bool,
    /// Whether the model has had the last word, with no tool call left to answer.
    answered: bool,
    calling: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct RolloutNews {
    pub grew: bool,
    pub prompted: bool,
}

impl Rollout {
    /// `None` for a subagent's file, and for one whose first row is not written yet.
    pub fn open(file: PathBuf) -> Option<Self> {
        let mut first = String::new();
        BufReader::new(File::open(&file).ok()?.take(MAX_ROW))
            .read_line(&mut first)
            .ok()?;
        let meta = serde_json::from_str::<Value>(&first).ok()?["payload"].take();
        let id = meta["id"]
            .as_str()
            .filter(|_| !meta["source"].is_object())?
            .to_owned();
        Some(Self {
            file,
            id,
            turn_runs: false,
            offset: 0,
            marks_turns: false,
            answered: false,
            calling: false,
        })
    }

    /// Skips what the file holds so far. The last turn of a reopened conversation may never have
    /// ended, and would otherwise count as running.
    pub fn skip_history(&mut self) {
        self.offset = self.file.metadata().map_or(0, |meta| meta.len());
    }

    /// Called when the turn seems to be over. It is then taken to be over, unless this version of
    /// Codex records the end of a turn itself.
    pub fn doubt_turn(&mut self) {
        self.turn_runs &= self.marks_turns;
    }

    /// Reads the rows that were added since the last call.
    pub fn read_on(&mut self) -> RolloutNews {
        let mut news = RolloutNews::default();
        let Some(mut reader) = self.unread_part() else {
            return news;
        };
        let mut row = Vec::new();
        while reader
            .by_ref()
            .take(MAX_ROW)
            .read_until(b'\n', &mut row)
            .is_ok()
        {
            // A line without its end is still being written.
            if !row.ends_with(b"\n") && (row.len() as u64) < MAX_ROW {
                break;
            }
            self.offset += row.len() as u64;
            news.grew = true;
            if let Ok(row) = serde_json::from_slice(&row) {
                news.prompted |= self.apply(&row);
            }
            row.clear();
        }
        news
    }

    fn unread_part(&self) -> Option<BufReader<File>> {
        if self.file.metadata().ok()?.len() <= self.offset {
            return None;
        }
        let mut file = File::open(&self.file).ok()?;
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        Some(BufReader::new(file))
    }

    /// Says whether the row starts a turn.
    fn apply(&mut self, row: &Row) -> bool {
        match (row.kind, row.payload.kind.unwrap_or_default()) {
            ("event_msg", kind @ ("task_started" | "user_message")) => {
                self.marks_turns |= kind == "task_started";
                self.turn_runs = true;
                self.answered = false;
                self.calling = false;
                return true;
            }
            ("event_msg", "task_complete" | "turn_aborted") => self.turn_runs = false,
            // Codex writes a token count at the end of each response.
            ("event_msg", "token_count") if self.answered && !self.calling => self.doubt_turn(),
            ("response_item", "message") => self.answered = row.payload.role == Some("assistant"),
            ("response_item", "function_call" | "custom_tool_call" | "local_shell_call") => {
                self.turn_runs = true;
                self.calling = true;
            }
            ("response_item", kind) if kind.ends_with("_output") => {
                self.answered = false;
                self.calling = false;
            }
            _ => {}
        }
        false
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use serde_json::json;

    use super::*;

    fn rollout(source: Value) -> (tempfile::TempDir, File, Option<Rollout>) {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("rollout-1.jsonl");
        let mut file = File::create(&path).unwrap();
        writeln!(
            file,
            "{}",
            json!({"type": "session_meta", "payload": {"id": "one", "source": source}})
        )
        .unwrap();
        (dir, file, Rollout::open(path))
    }

    /// Whether a turn runs after each row.
    fn runs(rows: &[&str]) -> Vec<bool> {
        let (_dir, mut file, rollout) = rollout("cli".into());
        let mut rollout = rollout.unwrap();
        let after = |name: &&str| {
            let kind = if name.contains("call") || *name == "message" {
                "response_item"
            } else {
                "event_msg"
            };
            writeln!(
                file,
                "{}",
                json!({"type": kind, "payload": {"type": name, "role": "assistant"}})
            )
            .unwrap();
            assert!(rollout.read_on().grew);
            rollout.turn_runs
        };
        rows.iter().map(after).collect()
    }

    #[test]
    fn without_a_recorded_end_a_turn_lasts_until_an_answer_with_no_call() {
        let turn = [
            "user_message",
            "token_count",
            "message",
            "function_call",
            "token_count",
            "function_call_output",
        ];
        let seen = runs(&[&turn[..], &["token_count", "message", "token_count"]].concat());
        assert_eq!(
            seen,
            [true, true, true, true, true, true, true, true, false]
        );
    }

    #[test]
    fn a_tool_call_shows_that_a_turn_which_seemed_over_is_not() {
        assert_eq!(
            runs(&["user_message", "message", "token_count", "function_call"]),
            [true, true, false, true]
        );
    }

    #[test]
    fn a_recorded_end_is_waited_for() {
        assert_eq!(
            runs(&["task_started", "message", "token_count", "task_complete"]),
            [true, true, true, false]
        );
    }

    #[test]
    fn a_subagents_rollout_is_not_the_conversation() {
        assert!(rollout(json!({"subagent": "review"})).2.is_none());
    }
}
