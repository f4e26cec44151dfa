//! Our hook as Claude Code wants it declared, and where `ctxsup install` puts it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::home;
use crate::agent::hook_edit::json;
use crate::agent::hook_edit::{InstallScope, InstallSpec};
use crate::agent::hooks::{HookSpec, TIMEOUT_SECONDS};
use crate::place::Place;

pub const PROMPT_EVENT: &str = "UserPromptSubmit";
pub const CALL_EVENT: &str = "PreToolUse";
/// The tool that starts a subagent, under its present name and its former one.
pub const DELEGATION_TOOLS: [&str; 2] = ["Agent", "Task"];

pub const SPEC: HookSpec = HookSpec {
    events: &[
        PROMPT_EVENT,
        "SessionStart",
        "Stop",
        // PostToolBatch comes once for all parallel calls, and also after a call that failed.
        "PostToolBatch",
        CALL_EVENT,
        "SubagentStart",
    ],
    exit_event: "SessionEnd",
    status_events: &["PermissionRequest", "Notification"],
    group,
    extra_socket_var: None,
};

fn group(event: &str, command: &str) -> Value {
    let handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECONDS});
    let mut group = json!({"hooks": [handler]});
    if event == CALL_EVENT {
        group["matcher"] = format!("Bash|Write|{}", DELEGATION_TOOLS.join("|")).into();
    }
    group
}

pub const INSTALL: InstallSpec = InstallSpec {
    settings_file,
    format: json::FORMAT,
    update_trust: None,
};

fn settings_file(scope: InstallScope, place: &Place) -> PathBuf {
    match scope {
        InstallScope::User => home::folder(place).join("settings.json"),
        InstallScope::Project => place.root.join(".claude/settings.json"),
    }
}
