//! Whether Gemini's main agent or one of its subagents made a tool call.
//!
//! The payload does not say. But while the hook runs, the call stands without a result in the last
//! message of its caller's transcript.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Deserialize;
use serde_json::Value;

use crate::files::open_regular;

/// Subagents that are at work have the newest transcripts, so no more than this many are read.
const MAX_SUBAGENTS: usize = 16;
/// How much of a transcript's end is searched. The next size is tried if no message starts in it.
const TAIL_BYTES: [u64; 3] = [16 << 10, 256 << 10, 16 << 20];

#[derive(Debug, PartialEq)]
pub enum Caller {
    Main,
    /// The subagent with this transcript.
    Subagent(PathBuf),
    /// Several subagents are making the very same call. This is the transcript of one of them.
    OneOfSeveral(PathBuf),
}

/// How well a transcript's open calls fit the one in the payload.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    None,
    /// Another hook, or the user in a dialog, may have changed the arguments.
    SameTool,
    SameCall,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "type")]
    _kind: String,
    #[serde(default, rename = "toolCalls")]
    calls: Vec<Call>,
}

#[derive(Deserialize)]
struct Call {
    name: String,
    #[serde(default)]
    args: Value,
    #[serde(default)]
    status: String,
}

/// `arguments` is the call's input as JSON.
pub fn find(main_transcript: &Path, conversation: &str, tool: &str, arguments: &str) -> Caller {
    let subagents = newest_transcripts(&main_transcript.with_file_name(conversation));
    if subagents.is_empty() {
        return Caller::Main;
    }
    let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
    let main_fit = fit(main_transcript, tool, &arguments);
    let main_modified = modified(main_transcript);

    let mut fitting = Vec::new();
    for (modified, file) in subagents {
        let fit = fit(&file, tool, &arguments);
        // A subagent that was cancelled leaves its call open for ever.
        let is_recent = modified >= main_modified;
        if fit > main_fit && (is_recent || fit == Fit::SameCall)
            || fit == main_fit && fit != Fit::None && is_recent
        {
            fitting.push((fit, file));
        }
    }
    let best = fitting.iter().map(|(fit, _)| *fit).max();
    fitting.retain(|(fit, _)| Some(*fit) == best);
    match fitting.len() {
        0 => Caller::Main,
        1 => Caller::Subagent(fitting.remove(0).1),
        _ => Caller::OneOfSeveral(fitting.remove(0).1),
    }
}

fn newest_transcripts(folder: &Path) -> Vec<(Option<SystemTime>, PathBuf)> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let file = entry.path();
        if file.extension().is_some_and(|ending| ending == "jsonl") {
            files.push((modified(&file), file));
        }
    }
    files.sort_unstable_by(|a, b| b.cmp(a));
    files.truncate(MAX_SUBAGENTS);
    files
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn fit(transcript: &Path, tool: &str, arguments: &Value) -> Fit {
    let mut best = Fit::None;
    for call in last_message(transcript).map_or(Vec::new(), |message| message.calls) {
        let has_ended = matches!(&*call.status, "success" | "error" | "cancelled");
        if call.name == tool && !has_ended {
            if call.args == *arguments {
                return Fit::SameCall;
            }
            best = Fit::SameTool;
        }
    }
    best
}

fn last_message(transcript: &Path) -> Option<Message> {
    let mut file = open_regular(transcript)?;
    let length = file.metadata().ok()?.len();
    for size in TAIL_BYTES {
        let mut tail = Vec::new();
        file.seek(SeekFrom::Start(length.saturating_sub(size)))
            .ok()?;
        file.by_ref().take(size).read_to_end(&mut tail).ok()?;
        let mut rows = tail.rsplit(|&byte| byte == b'\n');
        let message = rows.find_map(|row| serde_json::from_slice(row).ok());
        if message.is_some() || size >= length {
            return message;
        }
    }
    None
}
