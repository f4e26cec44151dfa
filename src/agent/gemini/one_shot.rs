//! One question to Gemini CLI. No flag turns off its hooks or tools, so the settings of the folder
//! that it runs in do.

use std::fs;

use anyhow::Result;
use serde_json::{Value, json};

use super::home;
use crate::agent::one_shot::{CallOptions, OneShotCall, OneShotSpec, Printed, Reply, first_text};
use crate::agent::settings;
use crate::files::{create_private, update_private, write_private};

pub const SPEC: OneShotSpec = OneShotSpec {
    default_model: "flash-lite",
    provider_options: &[],
    prepare,
    read_reply,
    clean_up,
    prompt_in_row,
};

/// The exit status for a missing login. After an HTTP error it is the HTTP status modulo 256.
const NO_LOGIN: i32 = 41;
/// A saved chat's file name has this many characters of its session's id.
const ID_CHARS_IN_NAME: usize = 8;

fn prepare(call: &OneShotCall) -> Result<CallOptions> {
    // One harmless tool stays, because Google's API has refused an empty list of them.
    let settings = json!({
        "hooksConfig": {"enabled": false},
        "tools": {"core": ["glob"]},
        "context": {"includeDirectoryTree": false},
        "general": {"maxAttempts": 1},
    });
    let settings_file = call.folder.join(".gemini/settings.json");
    update_private(&settings_file, settings.to_string().as_bytes())?;
    // The search for GEMINI.md files in the folders above ends at a repository's root.
    create_private(&call.folder.join(".git"))?;
    let instruction = call.scratch.join("instruction.md");
    write_private(&instruction, call.instruction.as_bytes())?;

    let mut options = CallOptions::default();
    options.add(&["-m", call.model, "-o", "json", "--session-id", call.id]);
    options.add(&["-e", "none", "--allowed-mcp-server-names", "none"]);
    options.env = vec![
        ("GEMINI_SYSTEM_MD", instruction.into()),
        // A folder's settings count only if it is trusted.
        ("GEMINI_CLI_TRUST_WORKSPACE", "true".into()),
        ("GEMINI_CLI_NO_RELAUNCH", "1".into()),
        // After an error, Gemini writes a report there that holds the question.
        ("TMPDIR", call.scratch.into()),
    ];
    Ok(options)
}

fn read_reply(printed: &Printed) -> Reply {
    let output: Value = serde_json::from_str(&printed.stdout).unwrap_or_default();
    match (output["response"].as_str(), printed.code) {
        (Some(text), Some(0)) => Reply::Text(text.to_owned()),
        (_, Some(NO_LOGIN)) => Reply::Status(401),
        (_, Some(code @ 144..=255)) => Reply::Status(code as u16 + 256),
        _ => Reply::Unreadable,
    }
}

/// Gemini saves every chat, and has no option against it.
fn clean_up(call: &OneShotCall) {
    let home = home::folder(call.place);
    let projects = settings::json(&home.join("projects.json"));
    let Some(name) = projects["projects"][call.folder.to_string_lossy().as_ref()].as_str() else {
        return;
    };
    let chats = fs::read_dir(home.join("tmp").join(name).join("chats"));
    for chat in chats.into_iter().flatten().flatten() {
        if chat
            .file_name()
            .to_string_lossy()
            .contains(&call.id[..ID_CHARS_IN_NAME])
            && let Err(error) = fs::remove_file(chat.path())
        {
            log::warn!("cannot remove {}: {error}", chat.path().display());
        }
    }
}

fn prompt_in_row(row: &Value) -> Option<&str> {
    if row["type"] != "user" {
        return None;
    }
    // Where the two differ, `content` also has the files that the prompt names.
    first_text(&row["displayContent"]).or_else(|| first_text(&row["content"]))
}
