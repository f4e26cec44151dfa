//! One question to Claude Code, in print mode.

use anyhow::Result;
use serde_json::Value;

use super::obstacles::Layer;
use crate::agent::limits::settings_folders;
use crate::agent::one_shot::{CallOptions, OneShotCall, OneShotSpec, Printed, Reply, first_text};
use crate::place::Place;

pub const SPEC: OneShotSpec = OneShotSpec {
    default_model: "haiku",
    other_provider,
    prepare,
    read_reply,
    clean_up: |_, _| {},
    prompt_in_row,
};

/// How the variables start that choose a server or an account.
const PROVIDER_VARS: [&str; 9] = [
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CLAUDE_CODE_OAUTH",
    "CLAUDE_CODE_USE_",
    "CLOUD_ML_",
    "GOOGLE_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
];
const PROVIDER_KEYS: [&str; 5] = [
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "forceLoginMethod",
    "forceLoginOrgUUID",
];

fn other_provider(place: &Place) -> Option<String> {
    let args = &place.env.agent_args;
    if super::options::GRAMMAR.has(args, &["--setting-sources"]) {
        return Some("`--setting-sources`".into());
    }
    let mut layers = Vec::from_iter(Layer::of_flag(place, args));
    for (folder, _) in settings_folders(place) {
        let folder = folder.join(".claude");
        if folder != super::home::folder(place) {
            layers.extend(
                ["settings.json", "settings.local.json"]
                    .map(|name| Layer::read(&folder.join(name))),
            );
        }
    }
    layers
        .into_iter()
        .find(|layer| names_a_provider(&layer.settings))
        .map(|layer| layer.origin)
}

fn names_a_provider(settings: &Value) -> bool {
    let mut vars = settings["env"]
        .as_object()
        .into_iter()
        .flat_map(|env| env.keys());
    let is_for_provider = |name: &String| {
        !name.ends_with("_MODEL")
            && PROVIDER_VARS
                .iter()
                .any(|start| name.to_uppercase().starts_with(start))
    };
    vars.any(is_for_provider) || PROVIDER_KEYS.iter().any(|key| !settings[key].is_null())
}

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
