//! Our hook as each CLI wants it declared.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::Agent;

/// A CLI gives up on our hook after this long. Codex allows no more for some events; the hook ends sooner by itself.
const TIMEOUT_SECONDS: u64 = 3;

impl Agent {
    pub fn prompt_event(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "UserPromptSubmit",
            Self::Gemini => "BeforeAgent",
        }
    }

    /// The events that keep the ledger right: the prompt, what resets a conversation, and the end of a turn.
    pub fn ledger_events(self) -> &'static [&'static str] {
        match self {
            Self::Claude => &["UserPromptSubmit", "SessionStart", "Stop", "SessionEnd"],
            Self::Gemini => &[
                "BeforeAgent",
                "SessionStart",
                "PreCompress",
                "AfterAgent",
                "SessionEnd",
            ],
            Self::Codex => &[
                "UserPromptSubmit",
                "SessionStart",
                "PostCompact",
                "Stop",
                "SessionEnd",
            ],
        }
    }

    /// The events that a supervisor wants: those of the ledger, and those that change the status.
    pub fn supervised_events(self) -> impl Iterator<Item = &'static str> {
        let status: &[&str] = match self {
            Self::Claude => &["PermissionRequest", "Notification", "PostToolUse"],
            Self::Gemini => &["Notification", "AfterTool"],
            Self::Codex => &["PermissionRequest", "PostToolUse", "Interrupt"],
        };
        // A supervisor sees the end for itself.
        self.ledger_events()
            .iter()
            .chain(status)
            .copied()
            .filter(|&event| event != "SessionEnd")
    }
}

/// The shell command that runs the hook of the ctxsup at `exe`.
pub fn command(agent: Agent, exe: &Path) -> Result<String> {
    let quoted = exe.to_str().and_then(|exe| shlex::try_quote(exe).ok());
    Ok(format!(
        "{} hook {agent}",
        quoted.with_context(|| format!("cannot name {} in a hook", exe.display()))?
    ))
}

/// One entry of an event's list of hooks, which runs `command`.
pub fn group(agent: Agent, event: &str, command: &str) -> Value {
    let mut handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    match agent {
        Agent::Gemini => {
            handler["timeout"] = (TIMEOUT_SECONDS * 1000).into();
            // Without a name, Gemini shows the whole command while it runs.
            handler["name"] = "ctxsup".into();
        }
        // Codex otherwise cuts the middle out of more than 10,000 bytes; we count UTF-16 units.
        Agent::Codex if event == agent.prompt_event() => {
            handler["additionalContextLimit"] = 0.into()
        }
        _ => {}
    }
    let mut group = json!({"hooks": [handler]});
    if event == "PreCompress" {
        // Spares a process before every model call.
        group["matcher"] = "manual".into();
    }
    group
}

/// A `hooks.json` for a supervised launch.
pub(super) fn file(agent: Agent, command: &str) -> String {
    let events = agent
        .supervised_events()
        .map(|event| (event.to_owned(), json!([group(agent, event, command)])));
    format!("{:#}\n", json!({"hooks": Value::Object(events.collect())}))
}
