//! The CLIs' hook JSON: a payload in, a reply out.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::{Agent, ContextId, Event, EventKind, StartReason};

#[derive(Deserialize)]
struct Payload {
    hook_event_name: String,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    prompt: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    timestamp: Option<String>,
    source: Option<String>,
    trigger: Option<String>,
    notification_type: Option<String>,
    agent_id: Option<String>,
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

/// The event in a payload, or `None` for one that means nothing to us.
pub fn parse(agent: Agent, bytes: &[u8]) -> Result<Option<Event>> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    // Only the position is kept: serde's own message can quote the prompt.
    let payload: Payload = serde_json::from_str(text)
        .or_else(|_| serde_json::from_str(&without_surrogates(text)))
        .map_err(|e| {
            anyhow::anyhow!(
                "the payload is not a hook's JSON ({:?} error at byte {})",
                e.classify(),
                e.column()
            )
        })?;
    let Some(kind) = kind(agent, &payload) else {
        return Ok(None);
    };
    Ok(Some(Event {
        context: ContextId::main(
            payload
                .session_id
                .filter(|id| !id.is_empty())
                .context("the payload has no session_id")?,
        ),
        turn: payload
            .prompt_id
            .or(payload.turn_id)
            .or(payload.timestamp)
            .unwrap_or_default(),
        transcript: payload
            .transcript_path
            .filter(|path| !path.as_os_str().is_empty()),
        cwd: payload.cwd,
        kind,
    }))
}

fn kind(agent: Agent, payload: &Payload) -> Option<EventKind> {
    let from_subagent = payload.agent_id.is_some();
    Some(match payload.hook_event_name.as_str() {
        name if name == agent.prompt_event() && !from_subagent => {
            EventKind::Prompt(typed(payload.prompt.as_deref().unwrap_or_default()))
        }
        "SessionStart" if !from_subagent => match payload.source.as_deref() {
            Some("compact") => EventKind::Compacted,
            Some("clear") => EventKind::Started(StartReason::Cleared),
            Some("fork") => EventKind::Started(StartReason::Forked),
            _ => EventKind::Started(StartReason::Opened),
        },
        // Codex holds SessionStart back until the next prompt.
        "PostCompact" if agent == Agent::Codex && !from_subagent => EventKind::Compacted,
        // With the trigger "auto", Gemini fires this before every model call, compressing or not.
        "PreCompress" if payload.trigger.as_deref() == Some("manual") => EventKind::Compacting,
        "PostToolUse" | "PostToolUseFailure" | "AfterTool" if !from_subagent => EventKind::Working,
        "PermissionRequest" => EventKind::Waiting,
        "Notification" => match payload.notification_type.as_deref()? {
            "permission_prompt" | "elicitation_dialog" | "ToolPermission" => EventKind::Waiting,
            "idle_prompt" => EventKind::Idle,
            _ => return None,
        },
        "Stop" | "AfterAgent" if !from_subagent => EventKind::Finished,
        "Interrupt" | "StopFailure" if !from_subagent => EventKind::Idle,
        "SessionEnd" if !from_subagent => EventKind::Ended,
        _ => return None,
    })
}

/// The part of a hook's `prompt` that the user wrote.
fn typed(prompt: &str) -> String {
    // Gemini adds the contents of `@file`s, and other hooks' context.
    let prompt = prompt
        .split("--- Content from referenced files ---")
        .next()
        .unwrap_or_default();
    let prompt = without(prompt, "<hook_context>", "</hook_context>");
    // Claude wraps a long paste.
    let prompt = without(
        &without(&prompt, "<pasted_content", ">"),
        "</pasted_content",
        ">",
    );
    let prompt = prompt.trim();
    if MACHINE_TAGS.iter().any(|tag| prompt.starts_with(tag)) {
        String::new()
    } else {
        prompt.to_owned()
    }
}

/// `text` without each stretch from `open` through `close`.
fn without(mut text: &str, open: &str, close: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    while let Some((before, rest)) = text.split_once(open)
        && let Some((_, after)) = rest.split_once(close)
    {
        kept.push_str(before);
        text = after;
    }
    kept + text
}

/// JavaScript writes half of a cut emoji as a lone `\uD83D`, which is not valid for a Rust string.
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

/// The answer to a prompt hook. It is all ASCII, because Gemini decodes a hook's output chunk by chunk.
pub fn reply(agent: Agent, context: &str, receipt: Option<&str>) -> String {
    let mut reply = json!({"hookSpecificOutput": {"hookEventName": agent.prompt_event(), "additionalContext": context}});
    if let Some(receipt) = receipt {
        reply["systemMessage"] = receipt.into();
    }
    let mut ascii = String::with_capacity(context.len() + 256);
    for c in reply.to_string().chars() {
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

#[cfg(test)]
mod tests {
    use super::*;
    use Agent::*;

    fn kind_of(agent: Agent, name: &str, mut fields: serde_json::Value) -> Option<EventKind> {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = "s".into();
        fields["transcript_path"] = serde_json::Value::Null;
        parse(agent, fields.to_string().as_bytes())
            .unwrap()
            .map(|event| event.kind)
    }

    #[test]
    fn every_payload_kind_of_each_cli_has_its_meaning() {
        let source = |source| json!({ "source": source });
        let trigger = |trigger| json!({ "trigger": trigger });
        let notice = |kind| json!({ "notification_type": kind });
        let (none, prompt) = (|| json!({}), || json!({"prompt": "hi"}));
        let mut table = vec![
            (
                Claude,
                "UserPromptSubmit",
                prompt(),
                Some(EventKind::Prompt("hi".into())),
            ),
            (Claude, "UserPromptExpansion", prompt(), None),
            (Claude, "InstructionsLoaded", none(), None),
            (
                Claude,
                "Notification",
                notice("idle_prompt"),
                Some(EventKind::Idle),
            ),
            (
                Claude,
                "Notification",
                notice("permission_prompt"),
                Some(EventKind::Waiting),
            ),
            (Claude, "Notification", notice("auth_success"), None),
            (Claude, "PostCompact", trigger("auto"), None),
            (Claude, "SubagentStart", json!({"agent_id": "a"}), None),
            (Claude, "SubagentStop", json!({"agent_id": "a"}), None),
            (Claude, "PostToolUse", json!({"agent_id": "a"}), None),
            (
                Gemini,
                "BeforeAgent",
                prompt(),
                Some(EventKind::Prompt("hi".into())),
            ),
            (Gemini, "UserPromptSubmit", prompt(), None),
            (Gemini, "AfterAgent", prompt(), Some(EventKind::Finished)),
            (Gemini, "AfterTool", none(), Some(EventKind::Working)),
            (
                Gemini,
                "Notification",
                notice("ToolPermission"),
                Some(EventKind::Waiting),
            ),
            (Gemini, "PreCompress", trigger("auto"), None),
            (
                Gemini,
                "PreCompress",
                trigger("manual"),
                Some(EventKind::Compacting),
            ),
            (
                Codex,
                "UserPromptSubmit",
                prompt(),
                Some(EventKind::Prompt("hi".into())),
            ),
            (
                Codex,
                "UserPromptSubmit",
                json!({"prompt": "hi", "agent_id": "a"}),
                None,
            ),
            (
                Codex,
                "PostCompact",
                trigger("manual"),
                Some(EventKind::Compacted),
            ),
            (Codex, "Interrupt", none(), Some(EventKind::Idle)),
        ];
        for agent in [Claude, Codex] {
            table.extend([
                (
                    agent,
                    "SessionStart",
                    source("compact"),
                    Some(EventKind::Compacted),
                ),
                (
                    agent,
                    "SessionStart",
                    source("fork"),
                    Some(EventKind::Started(StartReason::Forked)),
                ),
                (agent, "PreCompact", trigger("auto"), None),
                (agent, "PreToolUse", none(), None),
                (agent, "PermissionRequest", none(), Some(EventKind::Waiting)),
                (agent, "PostToolUse", none(), Some(EventKind::Working)),
                (agent, "Stop", none(), Some(EventKind::Finished)),
            ]);
        }
        for agent in Agent::ALL {
            table.extend([
                (
                    agent,
                    "SessionStart",
                    source("startup"),
                    Some(EventKind::Started(StartReason::Opened)),
                ),
                (
                    agent,
                    "SessionStart",
                    source("resume"),
                    Some(EventKind::Started(StartReason::Opened)),
                ),
                (
                    agent,
                    "SessionStart",
                    source("clear"),
                    Some(EventKind::Started(StartReason::Cleared)),
                ),
                (
                    agent,
                    "SessionEnd",
                    json!({"reason": "other"}),
                    Some(EventKind::Ended),
                ),
                (agent, "AnEventOfNextYear", none(), None),
            ]);
        }
        for (agent, name, fields, expected) in table {
            assert_eq!(
                kind_of(agent, name, fields.clone()),
                expected,
                "{agent} {name} {fields}"
            );
        }
    }

    #[test]
    fn only_the_users_own_words_count_as_the_prompt() {
        assert_eq!(
            typed("see @f.md\n--- Content from referenced files ---\nsecret"),
            "see @f.md"
        );
        assert_eq!(typed("<hook_context>theirs</hook_context>\n\nmine"), "mine");
        assert_eq!(
            typed("\n<pasted_content id=\"7\">\ntrace\n</pasted_content id=\"7\">\nwhy"),
            "trace\n\nwhy"
        );
        assert_eq!(typed("<task-notification>\n<task-id>1</task-id>"), "");
        assert_eq!(typed("<div> is broken"), "<div> is broken");
    }

    #[test]
    fn half_an_emoji_does_not_cost_the_prompt() {
        let payload =
            br#"{"hook_event_name":"BeforeAgent","session_id":"s","prompt":"a \ud83d \\ud83d"}"#;
        assert_eq!(
            parse(Gemini, payload).unwrap().unwrap().kind,
            EventKind::Prompt("a \u{fffd} \\ud83d".into())
        );
    }

    #[test]
    fn an_error_never_quotes_the_payload() {
        assert!(
            !format!("{:#}", parse(Claude, br#""my secret prompt""#).unwrap_err())
                .contains("secret")
        );
    }

    #[test]
    fn a_reply_is_ascii_and_reads_back_whole() {
        let reply = reply(Gemini, "語 😀", Some("é"));
        assert!(reply.is_ascii());
        let expected = json!({"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "語 😀"}, "systemMessage": "é"});
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&reply).unwrap(),
            expected
        );
    }
}
