//! What the CLIs' hook payloads and replies have in common. Each CLI has its own payload type.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::event::{ContextId, Event, EventKind, StartReason};

/// How a CLI talks to its hooks.
pub struct PayloadSpec {
    /// The event in a payload, or `None` for an event that ctxsup has no use for.
    pub parse: fn(&[u8]) -> Result<Option<Event>>,
    /// What a prompt hook prints to give `context` to the model and show `receipt` to the user.
    pub prompt_reply: fn(context: &str, receipt: Option<&str>) -> String,
}

/// The tags that open a prompt which the CLI wrote itself.
const MACHINE_TAGS: [&str; 8] = [
    "<task-notification",
    "<system-reminder",
    "<teammate-message",
    "<local-command-",
    "<bash-stdout",
    "<subagent_notification",
    "<turn_aborted",
    "<user_shell_command",
];

/// Reads a payload, allowing for a byte order mark and for text that is not valid Unicode.
pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let decoded =
        serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_surrogates(text)));
    // The error gives only the position, because serde's own message can quote the prompt.
    decoded.map_err(|error| {
        anyhow!(
            "the payload is not a hook's JSON ({:?} error at byte {})",
            error.classify(),
            error.column()
        )
    })
}

/// The context of the main agent in the conversation that a payload names.
pub(super) fn main_context(session_id: Option<String>) -> Result<ContextId> {
    let id = session_id.filter(|id| !id.is_empty());
    Ok(ContextId::main(
        id.context("the payload has no session_id")?,
    ))
}

/// A payload's transcript path. An empty one means that there is no transcript.
pub(super) fn transcript(path: Option<PathBuf>) -> Option<PathBuf> {
    path.filter(|path| !path.as_os_str().is_empty())
}

/// What a `SessionStart` event with this `source` means.
pub(super) fn session_start(source: Option<&str>) -> EventKind {
    match source {
        Some("compact") => EventKind::Compacted,
        Some("clear") => EventKind::Started(StartReason::Cleared),
        Some("fork") => EventKind::Started(StartReason::Forked),
        _ => EventKind::Started(StartReason::Opened),
    }
}

/// The event for a prompt. Its text is left empty if the CLI wrote the prompt itself.
pub(super) fn prompt(text: &str) -> EventKind {
    let text = text.trim();
    let is_from_machine = MACHINE_TAGS.iter().any(|tag| text.starts_with(tag));
    EventKind::Prompt(if is_from_machine { "" } else { text }.to_owned())
}

/// `text` without each stretch from `open` through `close`.
pub(super) fn without(mut text: &str, open: &str, close: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once(open)
        && let Some((_, after)) = rest.split_once(close)
    {
        kept.push_str(before);
        text = after;
    }
    kept + text
}

/// Replaces each escaped surrogate with U+FFFD. JavaScript writes half of a cut emoji as a lone
/// `\uD83D`, which is not valid for a Rust string.
fn without_surrogates(json: &str) -> String {
    let mut bytes = json.as_bytes().to_vec();
    let mut at = 0;
    while let Some(found) = bytes.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        if let Some(
            escape @ [
                _,
                b'u',
                b'd' | b'D',
                b'8'..=b'9' | b'a'..=b'f' | b'A'..=b'F',
                _,
                _,
            ],
        ) = bytes.get_mut(at..at + 6)
        {
            escape.copy_from_slice(br"\ufffd");
        }
        at += 2;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A reply to `event` that gives `context` to the model and shows `receipt` to the user.
pub(super) fn context_reply(event: &str, context: &str, receipt: Option<&str>) -> String {
    let output = json!({"hookEventName": event, "additionalContext": context});
    let mut reply = json!({ "hookSpecificOutput": output });
    if let Some(receipt) = receipt {
        reply["systemMessage"] = receipt.into();
    }
    ascii_json(&reply)
}

/// JSON with every other character escaped. Gemini decodes a hook's output chunk by chunk, which
/// would break a character that lies across two chunks.
fn ascii_json(value: &Value) -> String {
    let json = value.to_string();
    let mut ascii = String::with_capacity(json.len());
    for c in json.chars() {
        if c.is_ascii() {
            ascii.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(ascii, "\\u{unit:04x}");
            }
        }
    }
    ascii
}
