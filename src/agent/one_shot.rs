//! Using a CLI as a plain text model: one question, one answer, on the user's own login.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::Result;
use memchr::memmem;
use serde_json::Value;

use super::transcript::{MARKER, rows};
use crate::place::Place;

/// Of a long transcript, only this many bytes at its start and at its end are searched for prompts.
const TRANSCRIPT_HEAD: u64 = 1 << 20;
const MAX_TASK_CHARS: usize = 200;
const TRANSCRIPT_TAIL: u64 = 8 << 20;

pub struct OneShotSpec {
    /// A cheap model, by the name that the CLI has for it.
    pub default_model: &'static str,
    /// The option or file that may point a session at another provider than the one in the user's
    /// settings, which is the one that a call would reach.
    pub other_provider: fn(&Place) -> Option<String>,
    /// Writes the files that a call needs. The question goes to the CLI's standard input.
    pub prepare: fn(&OneShotCall) -> Result<CallOptions>,
    pub read_reply: fn(&Printed) -> Reply,
    /// Removes what the CLI has saved of a call, given what it printed.
    pub clean_up: fn(&OneShotCall, &str),
    /// What the user typed, if this row of a transcript is a prompt.
    pub prompt_in_row: fn(&Value) -> Option<&str>,
}

pub struct OneShotCall<'a> {
    pub place: &'a Place,
    /// A random UUID.
    pub id: &'a str,
    pub model: &'a str,
    /// It takes the place of the CLI's system prompt.
    pub instruction: &'a str,
    /// The CLI's working directory. All calls share it, since the CLIs remember each folder that
    /// they have run in.
    pub folder: &'a Path,
    /// A folder that is removed after this call.
    pub scratch: &'a Path,
    /// Runs the CLI with these arguments, and returns its standard output if it succeeds.
    pub query: &'a dyn Fn(&[&str]) -> Option<String>,
}

#[derive(Default)]
pub struct CallOptions {
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, OsString)>,
}

impl CallOptions {
    pub(super) fn add(&mut self, args: &[&str]) {
        self.args.extend(args.iter().map(OsString::from));
    }
}

/// What a finished process left behind.
pub struct Printed {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
}

/// The CLI's own error messages are left out, because they may quote the question.
#[derive(Debug, PartialEq)]
pub enum Reply {
    Text(String),
    /// The model's server answered with this HTTP status, or the CLI reported its equivalent.
    Status(u16),
    Unreadable,
}

/// The prompts in a transcript, oldest first. Those in the middle of a long one are missing.
pub(super) fn prompts(spec: &OneShotSpec, transcript: &Path) -> Vec<String> {
    let length = transcript.metadata().map_or(0, |meta| meta.len());
    let mut prompts = Vec::new();
    let mut visit = |row: &[u8], _at: u64| {
        if may_be_prompt(row)
            && let Ok(row) = serde_json::from_slice(row)
            && let Some(text) = (spec.prompt_in_row)(&row)
        {
            prompts.extend(typed_part(text).map(str::to_owned));
        }
        ControlFlow::Continue(())
    };
    let head_end = rows(transcript, 0..length.min(TRANSCRIPT_HEAD), &mut visit).unwrap_or(0);
    let tail_start = head_end.max(length.saturating_sub(TRANSCRIPT_TAIL));
    rows(transcript, tail_start..length, &mut visit);
    prompts
}

/// The first prompt that has a few words, or else the very first.
pub(super) fn task(spec: &OneShotSpec, transcript: &Path) -> Option<String> {
    let mut task = None;
    rows(transcript, 0..TRANSCRIPT_HEAD, |row, _| {
        if may_be_prompt(row)
            && let Ok(row) = serde_json::from_slice(row)
            && let Some(text) = (spec.prompt_in_row)(&row).and_then(typed_part)
        {
            let line = crate::text::one_line(text, MAX_TASK_CHARS);
            if line.split(' ').count() > 2 {
                task = Some(line);
                return ControlFlow::Break(());
            }
            task.get_or_insert(line);
        }
        ControlFlow::Continue(())
    });
    task
}

/// Most of a transcript is the results of tools, and this saves parsing them.
pub(super) fn may_be_prompt(row: &[u8]) -> bool {
    let has = |word: &str| memmem::find(row, word.as_bytes()).is_some();
    has("\"user\"") && !has("\"tool_result\"") && !has("\"functionResponse\"")
}

/// The text without what hooks added to it. It is `None` for a message that the CLI wrote in the
/// user's name, which all three wrap in a tag.
pub(super) fn typed_part(text: &str) -> Option<&str> {
    let text = text.split("<hook_context>").next()?;
    let text = text.split(&format!("[{MARKER}")).next()?.trim();
    (!text.is_empty() && !text.starts_with('<')).then_some(text)
}

/// The text of a message's content, which is a string or a list of parts.
pub(super) fn first_text(content: &Value) -> Option<&str> {
    match content {
        Value::Array(parts) => parts.iter().find_map(|part| part["text"].as_str()),
        _ => content.as_str(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::agent::Agent;

    #[test]
    fn only_what_the_user_typed_is_read_from_each_transcript() {
        let claude = |text| json!({"type": "user", "message": {"content": text}});
        let gemini = |text| json!({"type": "user", "content": [{"text": text}]});
        let codex = |role, text| {
            let message = json!({"type": "message", "role": role, "content": [{"text": text}]});
            json!({"type": "response_item", "payload": message})
        };
        let transcripts = [
            (
                Agent::Claude,
                [
                    claude("first"),
                    claude("<command-name>/clear</command-name>"),
                    json!({"type": "user", "isMeta": true, "message": {"content": "a skill's text"}}),
                    claude("second"),
                ],
            ),
            (
                Agent::Gemini,
                [
                    gemini("<session_context>files</session_context>"),
                    gemini("first\n\n<hook_context>docs</hook_context>"),
                    json!({"type": "gemini", "content": "user"}),
                    gemini("second"),
                ],
            ),
            (
                Agent::Codex,
                [
                    codex("user", "# AGENTS.md instructions for /p"),
                    codex("user", "first\n\n[ctxsup:0123456789ab] docs"),
                    codex("assistant", "user"),
                    codex("user", "second"),
                ],
            ),
        ];
        for (agent, rows) in transcripts {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, rows.map(|row| format!("{row}\n")).concat()).unwrap();
            assert_eq!(
                agent.prompts_in(file.path()),
                ["first", "second"],
                "{agent}"
            );
        }
    }
}
