//! Codex's rollout file. After a fork or a rewind, newer versions start a file that points into the
//! earlier one; 0.98 notes a rewind in the same file, and does not record what a compaction kept.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::agent::transcript::{MARKER, Trace, TranscriptSpec, rows};

pub const SPEC: TranscriptSpec = TranscriptSpec {
    apply_row,
    mark_next_result,
    forgets_silently: false,
};

#[derive(Deserialize)]
pub struct Row<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    #[serde(borrow)]
    pub payload: Payload<'a>,
}

#[derive(Deserialize)]
pub struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Option<&'a str>,
    pub role: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    num_turns: Option<u64>,
    replacement_history: Option<Vec<Payload<'a>>>,
    history_base: Option<Base>,
}

#[derive(Deserialize)]
struct Base {
    thread_id: String,
    end_byte_offset: u64,
}

/// How the messages start that Codex writes in the user's role.
const NOT_PROMPTS: [&str; 5] = [
    "\"<environment_context>",
    "\"# AGENTS.md instructions",
    "\"<turn_aborted>",
    "\"<skill>",
    "\"<user_shell_command>",
];

/// How many files that point into one another are followed.
pub const MAX_FILE_CHAIN: u32 = 32;

/// How the summary starts that a compaction writes.
const SUMMARY: &str = "\"Another language model started";

/// How much of the user's newest messages a compaction keeps. Codex counts four bytes as a token.
const KEPT_TOKENS: usize = 20_000;

fn apply_row(trace: &mut Trace, row: &[u8], _at: u64) -> serde_json::Result<()> {
    apply_within(trace, row, MAX_FILE_CHAIN)
}

fn mark_next_result(trace: &mut Trace, delivery: &str) {
    trace.mark_one(delivery, "", trace.prompts);
}

/// The name that a subagent was given, such as `add_migration`, as words. With OpenAI's current
/// models the task itself is encrypted, and this is all that can be known of it.
pub fn task_name(rollout: &Path) -> Option<String> {
    let mut meta = serde_json::Value::Null;
    rows(rollout, 0..u64::MAX, |row, _| {
        meta = serde_json::from_slice(row).unwrap_or_default();
        ControlFlow::Break(())
    })?;
    let name = meta["payload"]["agent_path"].as_str()?.rsplit('/').next()?;
    Some(name.replace('_', " "))
}

/// `depth` bounds a chain of files that point into one another.
fn apply_within(trace: &mut Trace, row: &[u8], depth: u32) -> serde_json::Result<()> {
    let Row { kind, payload } = serde_json::from_slice(row)?;
    match (kind, payload.kind) {
        ("session_meta", _) => {
            trace.recognised = true;
            if let Some(base) = payload.history_base.filter(|_| depth > 0)
                && let Some(file) = find_rollout(&trace.file, &base.thread_id)
            {
                rows(&file, 0..base.end_byte_offset, |row, _| {
                    let _ = apply_within(trace, row, depth - 1);
                    ControlFlow::Continue(())
                });
            }
        }
        ("response_item", Some("message")) => add(trace, &payload, false),
        ("compacted", _) => {
            trace.keep(|_| false);
            trace.prompts = 0;
            match &payload.replacement_history {
                Some(kept) => kept.iter().for_each(|message| add(trace, message, true)),
                None => {
                    for prompt in prompts_after(&trace.file, row) {
                        trace.prompts += 1;
                        trace.mark(&prompt.text, "", trace.prompts);
                    }
                }
            }
        }
        ("event_msg", Some("thread_rolled_back")) => {
            let left = trace
                .prompts
                .saturating_sub(payload.num_turns.unwrap_or(u64::MAX));
            trace.prompts = left;
            trace.keep(|mark| mark.at <= left);
        }
        _ => {}
    }
    Ok(())
}

fn add(trace: &mut Trace, message: &Payload, compacted: bool) {
    let (Some(role @ ("user" | "developer")), Some(content)) = (message.role, message.content)
    else {
        return;
    };
    let content = content.get();
    trace.recognised = true;
    trace.prompts += u64::from(role == "user" && is_prompt(content));
    // A compaction cuts the middle out of the oldest message that it keeps, and its summary may
    // quote an id.
    if !compacted || !content.contains(" tokens truncated…") && !opens_with(content, SUMMARY) {
        trace.mark(content, "", trace.prompts);
    }
}

fn is_prompt(content: &str) -> bool {
    !NOT_PROMPTS.iter().any(|start| opens_with(content, start))
}

/// Whether a string in the JSON text `content` opens with `start`. A quote inside a string has a
/// backslash before it.
fn opens_with(content: &str, start: &str) -> bool {
    content
        .match_indices(start)
        .any(|(at, _)| !content[..at].ends_with('\\'))
}

#[derive(Default)]
struct Prompt {
    /// Empty unless it holds a delivery.
    text: String,
    tokens: usize,
}

/// The prompts that 0.98 is left with after the row `compaction`, worked out as it does on resume.
fn prompts_after(file: &Path, compaction: &[u8]) -> Vec<Prompt> {
    #[derive(Deserialize)]
    struct Part {
        #[serde(default)]
        text: String,
    }
    let mut prompts: Vec<Prompt> = Vec::new();
    rows(file, 0..u64::MAX, |row, _| {
        let Ok(Row { kind, payload }) = serde_json::from_slice(row) else {
            return ControlFlow::Continue(());
        };
        match (
            kind,
            payload.kind,
            payload.role,
            payload.content.map(RawValue::get),
        ) {
            ("response_item", Some("message"), Some("user"), Some(content))
                if is_prompt(content) =>
            {
                let parts: Vec<Part> = serde_json::from_str(content).unwrap_or_default();
                let text: String = parts.into_iter().map(|part| part.text).collect();
                let tokens = text.len().div_ceil(4);
                prompts.push(Prompt {
                    text: if text.contains(MARKER) {
                        text
                    } else {
                        String::new()
                    },
                    tokens,
                });
            }
            ("event_msg", Some("thread_rolled_back"), ..) => {
                prompts.truncate(
                    prompts
                        .len()
                        .saturating_sub(payload.num_turns.unwrap_or(u64::MAX) as usize),
                );
            }
            ("compacted", ..) => compact(&mut prompts),
            _ => {}
        }
        if row == compaction {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    prompts
}

/// Keeps the newest prompts that fit in [`KEPT_TOKENS`], and adds the summary.
fn compact(prompts: &mut Vec<Prompt>) {
    let mut room = KEPT_TOKENS;
    let mut kept = Vec::new();
    for mut prompt in prompts.drain(..).rev() {
        // An earlier summary has no tokens here, and is dropped.
        if room == 0 || prompt.tokens == 0 {
            continue;
        }
        if prompt.tokens > room {
            // Codex cuts the middle out of this one, so its delivery no longer counts.
            prompt.text.clear();
            prompt.tokens = room;
        }
        room -= prompt.tokens;
        kept.push(prompt);
    }
    prompts.extend(kept.into_iter().rev());
    // For a rewind, the summary counts as a prompt.
    prompts.push(Prompt::default());
}

/// The rollout of `thread`, looked for in the `YYYY/MM/DD` folders around the rollout `beside`.
pub fn find_rollout(beside: &Path, thread: &str) -> Option<PathBuf> {
    let ending = format!("{thread}.jsonl");
    let folders = [(beside.parent(), 1), (beside.ancestors().nth(4), 4)];
    folders.into_iter().find_map(|(folder, depth)| {
        let files = ignore::WalkBuilder::new(folder?)
            .standard_filters(false)
            .max_depth(Some(depth))
            .build();
        let mut files = files.flatten().map(ignore::DirEntry::into_path);
        files.find(|file| file != beside && file.to_string_lossy().ends_with(&ending))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::agent::transcript::script::{Script, delivery};

    fn message(role: &str, text: &str) -> Value {
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]})
    }

    fn turn(n: u32) -> [Value; 2] {
        [message("user", "hi"), message("developer", &delivery(n))]
            .map(|m| json!({"type": "response_item", "payload": m}))
    }

    #[test]
    fn a_rollback_and_a_compaction_drop_what_codex_drops() {
        let mut script = Script::new(apply_row);
        assert_eq!(script.add(&[turn(1), turn(2), turn(3)].concat()), [1, 2, 3]);
        let rollback =
            json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 2}});
        assert_eq!(script.add(&[rollback]), [1]);
        let kept = [
            message("user", &delivery(4)),
            message("user", &format!("{}…9 tokens truncated…", delivery(5))),
        ];
        assert_eq!(
            script.add(&[json!({"type": "compacted", "payload": {"replacement_history": kept}})]),
            [4]
        );
    }

    #[test]
    fn a_compaction_that_lists_nothing_keeps_the_newest_prompts_that_fit() {
        let mut script = Script::new(apply_row);
        let pasted = |n, bytes| json!({"type": "response_item", "payload": message("user", &(delivery(n) + &"x".repeat(bytes)))});
        let compacted = |at: u32| json!({"timestamp": at, "type": "compacted", "payload": {"message": delivery(1)}});
        let rollback =
            json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 2}});
        script.add(&[
            pasted(1, 10),
            pasted(2, 50_000),
            pasted(3, 50_000),
            pasted(4, 10),
        ]);
        assert_eq!(script.add(&[compacted(1), pasted(5, 10)]), [3, 4, 5]);
        assert_eq!(script.add(&[rollback]), [3, 4]);
        assert_eq!(script.add(&[pasted(6, 50_000), compacted(2)]), [4, 6]);
    }

    #[test]
    fn a_prompt_that_quotes_codexs_own_words_still_counts() {
        let mut script = Script::new(apply_row);
        let text = format!("why \"<skill>\" and …9 tokens truncated…? {}", delivery(2));
        script.add(&turn(1));
        assert_eq!(
            script.add(&[json!({"type": "response_item", "payload": message("user", &text)})]),
            [1, 2]
        );
        assert_eq!(
            script.add(&[json!({"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}})]),
            [1]
        );
    }

    #[test]
    fn a_new_file_holds_what_its_base_held_up_to_the_cut() {
        let mut script = Script::new(apply_row);
        script.add(&turn(1));
        let cut = script.file.metadata().unwrap().len();
        script.add(&turn(2));
        script.file = script.dir.path().join("2026/01/02/rollout-second.jsonl");
        std::fs::create_dir_all(script.file.parent().unwrap()).unwrap();
        let base = json!({"history_base": {"thread_id": "first", "end_byte_offset": cut}});
        script.add(&[json!({"type": "session_meta", "payload": base})]);
        assert_eq!(script.add(&turn(3)), [1, 3]);
    }
}
