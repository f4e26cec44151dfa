//! One question to Codex, by `codex exec`.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{home, overrides};
use crate::agent::one_shot::{CallOptions, OneShotCall, OneShotSpec, Printed, Reply, first_text};
use crate::files::write_private;
use crate::place::Place;

pub const SPEC: OneShotSpec = OneShotSpec {
    default_model: "gpt-6-luna",
    other_provider,
    prepare,
    read_reply,
    clean_up,
    prompt_in_row,
};

const UNWANTED_FEATURES: [&str; 8] = [
    "hooks",
    "shell_tool",
    "view_image",
    "goals",
    "apps",
    "plugins",
    "sleep_tool",
    "image_generation",
];
const SETTINGS: [&str; 10] = [
    "model_reasoning_effort=\"low\"",
    "developer_instructions=\"\"",
    "notify=[]",
    "web_search=\"disabled\"",
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
];

const PROVIDER_OPTIONS: [&str; 6] = [
    "--oss",
    "--local-provider",
    "-p",
    "--profile",
    "--remote",
    "--cloud",
];
const PROVIDER_KEYS: [&str; 6] = [
    "model_provider",
    "model_providers",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "profile",
];

fn other_provider(place: &Place) -> Option<String> {
    let arguments = super::options::GRAMMAR.read(&place.env.agent_args);
    if let Some(option) = arguments.into_iter().find(|it| it.is(&PROVIDER_OPTIONS)) {
        return option.name.map(|name| format!("`{name}`"));
    }
    let layers = overrides::config_layers(place, &mut Vec::new());
    // A call reads the user's file too, and with it the profile that it chooses.
    let has_profile = layers.last()?["profile"].is_string();
    let of_session = &layers[..layers.len() - if has_profile { 3 } else { 1 }];
    let key = PROVIDER_KEYS
        .iter()
        .find(|key| of_session.iter().any(|layer| !layer[key].is_null()))?;
    Some(format!("`{key}`"))
}

/// Removes the conversation that a Codex without `--ephemeral` has saved.
fn clean_up(call: &OneShotCall, printed: &str) {
    let started: Value =
        serde_json::from_str(printed.lines().next().unwrap_or_default()).unwrap_or_default();
    let today = chrono::Local::now().format("sessions/%Y/%m/%d").to_string();
    let mut saved = home::folder(call.place)
        .join(today)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    if let Some(thread) = started["thread_id"].as_str().filter(|id| !id.is_empty())
        && let Some(rollout) =
            saved.find(|file| file.file_name().to_string_lossy().contains(thread))
        && let Err(error) = std::fs::remove_file(rollout.path())
    {
        log::warn!("cannot remove {}: {error}", rollout.path().display());
    }
}

fn prepare(call: &OneShotCall) -> Result<CallOptions> {
    let mut options = CallOptions::default();
    options.add(&["exec", "--json", "--skip-git-repo-check"]);
    // 0.98 lacks the flag, and saves the call like any other conversation.
    if (call.query)(&["exec", "--help"]).is_none_or(|help| help.contains("--ephemeral")) {
        options.add(&["--ephemeral"]);
    }
    options.add(&["-s", "read-only", "-m", call.model]);
    for setting in SETTINGS {
        options.add(&["-c", setting]);
    }
    let instruction = call.scratch.join("instruction.md");
    write_private(&instruction, call.instruction.as_bytes())?;
    options.add(&["-c", &file_setting("model_instructions_file", &instruction)]);

    disable_features(call, &mut options)?;
    disable_mcp_servers(call, &mut options)?;
    if let Some(catalog) = catalog_without_tools(call) {
        let file = call.scratch.join("models.json");
        write_private(&file, catalog.to_string().as_bytes())?;
        options.add(&["-c", &file_setting("model_catalog_json", &file)]);
    }
    options.add(&["-"]);
    Ok(options)
}

fn file_setting(key: &str, file: &Path) -> String {
    format!(
        "{key}={}",
        toml::Value::from(file.to_string_lossy().as_ref())
    )
}

/// Codex fails on a feature that it does not know, so it is asked which it has.
fn disable_features(call: &OneShotCall, options: &mut CallOptions) -> Result<()> {
    let known = (call.query)(&["features", "list"]).context("`codex features list` failed")?;
    for name in known
        .lines()
        .filter_map(|line| line.split_whitespace().next())
    {
        if UNWANTED_FEATURES.contains(&name) {
            options.add(&["--disable", name]);
        }
    }
    Ok(())
}

/// No one setting switches them all off, short of ignoring the config with the user's provider.
fn disable_mcp_servers(call: &OneShotCall, options: &mut CallOptions) -> Result<()> {
    let servers = (call.query)(&["mcp", "list", "--json"]).context("`codex mcp list` failed")?;
    let servers: Vec<Value> =
        serde_json::from_str(&servers).context("`codex mcp list` printed no list")?;
    // They go in one table, because `-c` would split a key at a dot in a server's name.
    let names = servers.iter().filter_map(|server| server["name"].as_str());
    let switches: Value = names
        .map(|name| (name, json!({"enabled": false})))
        .collect();
    options.add(&["-c", &overrides::setting("mcp_servers", &switches)?]);
    Ok(())
}

/// The last tools come from the model's entry in Codex's catalog, and are most of a request's size.
fn catalog_without_tools(call: &OneShotCall) -> Option<Value> {
    let catalog = (call.query)(&["debug", "models", "--bundled"])?;
    let mut catalog: Value = serde_json::from_str(&catalog).ok()?;
    let models = catalog.get_mut("models")?.as_array_mut()?;
    let model = models
        .iter_mut()
        .find(|model| model["slug"] == call.model)?;
    model["tool_mode"] = Value::Null;
    model["apply_patch_tool_type"] = Value::Null;
    model["experimental_supported_tools"] = json!([]);
    model["supports_search_tool"] = false.into();
    Some(json!({"models": [model]}))
}

fn read_reply(printed: &Printed) -> Reply {
    let mut reply = Reply::Unreadable;
    for line in printed.stdout.lines() {
        let event: Value = serde_json::from_str(line).unwrap_or_default();
        if event["type"] == "turn.failed" {
            let message = event["error"]["message"].as_str().unwrap_or_default();
            return status_in(message).map_or(Reply::Unreadable, Reply::Status);
        }
        if event["item"]["type"] == "agent_message"
            && let Some(text) = event["item"]["text"].as_str()
        {
            reply = Reply::Text(text.to_owned());
        }
    }
    reply
}

/// Codex reports an HTTP error only in words, such as "unexpected status 401 Unauthorized".
fn status_in(message: &str) -> Option<u16> {
    let message = message.to_lowercase();
    if message.contains("usage limit") || message.contains("quota") {
        return Some(429);
    }
    let (_, rest) = message.split_once("status")?;
    rest.trim_start_matches([':', ' ']).get(..3)?.parse().ok()
}

fn prompt_in_row(row: &Value) -> Option<&str> {
    let message = &row["payload"];
    if row["type"] != "response_item" || message["role"] != "user" {
        return None;
    }
    first_text(&message["content"]).filter(|text| !text.starts_with("# AGENTS.md instructions"))
}
