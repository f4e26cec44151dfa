//! One question to Claude Code, in print mode.

use anyhow::Result;
use serde_json::Value;

use crate::agent::one_shot::{CallOptions, OneShotCall, OneShotSpec, Printed, Reply, first_text};

pub const SPEC: OneShotSpec = OneShotSpec {
    default_model: "haiku",
    provider_options: &["--settings"],
    prepare,
    read_reply,
    clean_up: |_| {},
    prompt_in_row,
};

fn prepare(call: &OneShotCall) -> Result<CallOptions> {
    let mut options = CallOptions::default();
    // Safe mode drops hooks, MCP servers and CLAUDE.md. Unlike `--bare`, it keeps the login.
    options.add(&[
        "-p",
        "--safe-mode",
        "--tools",
        "",
        "--no-session-persistence",
    ]);
    options.add(&["--model", call.model, "--effort", "low"]);
    options.add(&[
        "--system-prompt",
        call.instruction,
        "--output-format",
        "json",
    ]);
    options.env = vec![
        ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1".into()),
        // It would otherwise retry an exhausted quota for minutes.
        ("CLAUDE_CODE_MAX_RETRIES", "0".into()),
    ];
    Ok(options)
}

fn read_reply(printed: &Printed) -> Reply {
    let output: Value = serde_json::from_str(&printed.stdout).unwrap_or_default();
    // With `verbose` in the user's settings, the result is the last of a list of messages.
    let result = output
        .as_array()
        .and_then(|messages| messages.last())
        .unwrap_or(&output);
    let status = result["api_error_status"]
        .as_u64()
        .and_then(|status| status.try_into().ok());
    match (result["result"].as_str(), status) {
        (_, Some(status)) => Reply::Status(status),
        (Some(text), None) if result["is_error"] != true => Reply::Text(text.to_owned()),
        (Some(message), None) if message.contains("/login") => Reply::Status(401),
        _ => Reply::Unreadable,
    }
}

fn prompt_in_row(row: &Value) -> Option<&str> {
    let flags = ["isMeta", "isSidechain", "isCompactSummary"];
    if row["type"] != "user" || flags.iter().any(|flag| row[flag] == true) {
        return None;
    }
    first_text(&row["message"]["content"]).filter(|text| !text.starts_with("[Request interrupted"))
}
