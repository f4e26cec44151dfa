//! Our hook as Gemini CLI wants it declared, and where `ctxsup install` puts it.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::home;
use crate::agent::hook_edit::json;
use crate::agent::hook_edit::{InstallScope, InstallSpec};
use crate::agent::hooks::{HookSpec, TIMEOUT_SECONDS};
use crate::place::Place;

pub const PROMPT_EVENT: &str = "BeforeAgent";
pub const CALL_EVENT: &str = "BeforeTool";

pub const SPEC: HookSpec = HookSpec {
    events: &[
        PROMPT_EVENT,
        "SessionStart",
        "PreCompress",
        "AfterAgent",
        "AfterTool",
        CALL_EVENT,
    ],
    exit_event: "SessionEnd",
    status_events: &["Notification"],
    group,
    // Gemini can strip a hook's environment, but it keeps the names that start with `GEMINI_CLI_`.
    extra_socket_var: Some("GEMINI_CLI_CTXSUP_SOCKET"),
};

fn group(event: &str, command: &str) -> Value {
    let handler = json!({
        "type": "command",
        "command": command,
        "timeout": TIMEOUT_SECONDS * 1000,
        // Without a name, Gemini shows the whole command while it runs.
        "name": "ctxsup",
    });
    let mut group = json!({"hooks": [handler]});
    if event == "PreCompress" {
        // Without a matcher, Gemini would start our hook before every model call.
        group["matcher"] = "manual".into();
    } else if event == CALL_EVENT {
        group["matcher"] = "^(run_shell_command|write_file)$".into();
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
        InstallScope::Project => place.root.join(".gemini/settings.json"),
    }
}
