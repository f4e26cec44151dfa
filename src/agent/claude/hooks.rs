//! Our hook as Claude Code wants it declared.

use serde_json::{Value, json};

use crate::agent::hooks::{HookSpec, TIMEOUT_SECONDS};

pub const PROMPT_EVENT: &str = "UserPromptSubmit";

pub const SPEC: HookSpec = HookSpec {
    ledger_events: &[PROMPT_EVENT, "SessionStart", "Stop"],
    exit_event: "SessionEnd",
    status_events: &["PermissionRequest", "Notification", "PostToolUse"],
    group,
    extra_socket_var: None,
};

fn group(_event: &str, command: &str) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}]})
}
