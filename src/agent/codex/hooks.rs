//! Our hook as Codex wants it declared.

use serde_json::{Value, json};

use crate::agent::hooks::{HookSpec, TIMEOUT_SECONDS};

pub const PROMPT_EVENT: &str = "UserPromptSubmit";
/// The events whose reply may carry context.
const CONTEXT_EVENTS: [&str; 4] = [PROMPT_EVENT, "PreToolUse", "PostToolUse", "SubagentStart"];

pub const SPEC: HookSpec = HookSpec {
    events: &[
        PROMPT_EVENT,
        "SessionStart",
        "PostCompact",
        "Stop",
        "PreToolUse",
        "PostToolUse",
        "SubagentStart",
    ],
    exit_event: "SessionEnd",
    status_events: &["PermissionRequest", "Interrupt"],
    group,
    extra_socket_var: None,
};

pub fn group(event: &str, command: &str) -> Value {
    let mut handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    if CONTEXT_EVENTS.contains(&event) {
        // By default Codex cuts the middle out of more than 10,000 bytes. Our budget counts UTF-16
        // units, so a reply can be longer than that.
        handler["additionalContextLimit"] = 0.into();
    }
    json!({"hooks": [handler]})
}
