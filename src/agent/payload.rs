//! What the CLIs' hook payloads and replies have in common. Each CLI has its own payload type.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::event::{ContextId, Event, EventKind, StartReason};

/// How a CLI talks to its hooks.
pub struct PayloadSpec {
    /// The event in a payload, or `None` for an event that ctxsup has no use for.
    pub parse: fn(&[u8]) -> Result<Option<Event>>,
    /// What a hook prints to hold a call.
    pub hold: fn(&Reply) -> Value,
    /// The most UTF-16 units that a reply's context may have, if the CLI has such a limit.
    pub max_context: Option<usize>,
    /// Whether the CLI gives a subagent the instructions that were appended at launch.
    pub passes_appends_on: bool,
    /// Whether the CLI gives its model the text of a file that a prompt names with `@path`.
    pub attaches_mentions: bool,
    /// Whether the CLI says which parts of a prompt are long pastes.
    pub marks_pastes: bool,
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

/// Reads a payload, allowing for a byte order mark and for text that is not valid Unicode. The
/// result borrows from `bytes`, so a tool's large output is not copied. Only a payload that had to
/// be mended is put into `mended`.
pub(super) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8], mended: &'a mut String) -> Result<T> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    if let Ok(text) = str::from_utf8(bytes)
        && let Ok(decoded) = serde_json::from_str(text)
    {
        return Ok(decoded);
    }
    *mended = without_surrogates(&String::from_utf8_lossy(bytes));
    let decoded = serde_json::from_str(mended);
    // The error gives only the position, because serde's own message can quote the prompt.
    decoded.map_err(|error| {
        anyhow!(
            "the payload is not a hook's JSON ({:?} error at byte {})",
            error.classify(),
            error.column()
        )
    })
}

/// The text in one field of a tool's input or result. The shapes of those differ from tool to tool,
/// so anything unexpected reads as `None`.
pub(super) fn text_field(object: Option<&RawValue>, name: &str) -> Option<String> {
    let json = field(object, name)?.get();
    let text = serde_json::from_str(json);
    text.or_else(|_| serde_json::from_str(&without_surrogates(json)))
        .ok()
}

pub(super) fn field<'a>(object: Option<&'a RawValue>, name: &str) -> Option<&'a RawValue> {
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(object?.get()).ok()?;
    fields.remove(name)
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

/// The part of a payload that its reply depends on.
#[derive(Deserialize)]
struct AskedPayload {
    hook_event_name: String,
}

/// What we tell a CLI in answer to a hook.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    /// For the model.
    pub context: String,
    /// One line for the user, unless they have switched it off. A hold always has one.
    pub receipt: Option<String>,
    pub is_hold: bool,
}

impl PayloadSpec {
    /// What a hook prints in answer to `payload`. No reply ever allows a call.
    pub fn print(&self, payload: &[u8], reply: &Reply) -> Result<String> {
        if reply.is_hold {
            return Ok(escape_non_ascii(&(self.hold)(reply).to_string()));
        }
        let asked: AskedPayload = decode(payload, &mut String::new())?;
        let mut json = json!({"hookSpecificOutput": {"hookEventName": asked.hook_event_name, "additionalContext": reply.context}});
        if let Some(receipt) = &reply.receipt {
            json["systemMessage"] = receipt.as_str().into();
        }
        Ok(escape_non_ascii(&json.to_string()))
    }
}

/// A hold as Claude and Codex take it. They show the reason to the user, and the context only to
/// the model.
pub(super) fn deny_with_context(reply: &Reply) -> Value {
    json!({"hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": "deny",
        "permissionDecisionReason": reply.receipt,
        "additionalContext": reply.context,
    }})
}

/// Gemini decodes a hook's output chunk by chunk, which would break a character that lies across
/// two chunks. So a reply has only ASCII.
fn escape_non_ascii(json: &str) -> String {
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
