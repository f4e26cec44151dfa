//! One question to Gemini CLI. No flag turns off its hooks or tools, so the settings of the folder
//! that it runs in do.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::home;
use crate::agent::one_shot::{CallOptions, OneShotCall, OneShotSpec, Printed, Reply, first_text};
use crate::agent::settings;
use crate::files::{create_private, update_private, write_private};
use crate::place::Place;
use crate::text;

pub const SPEC: OneShotSpec = OneShotSpec {
    default_model: "flash-lite",
    other_provider,
    prepare,
    read_reply,
    clean_up,
    prompt_in_row,
};

/// The exit status for a missing login. After an HTTP error it is the HTTP status modulo 256.
const NO_LOGIN: i32 = 41;
/// A saved chat's file name has this many characters of its session's id.
const ID_CHARS_IN_NAME: usize = 8;

/// The variables that a project's `.env` may pass to a call. None of them names a server.
const ACCOUNT_VARS: [&str; 4] = [
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_LOCATION",
    "GOOGLE_CLOUD_PROJECT",
];

fn other_provider(place: &Place) -> Option<String> {
    let home = home::folder(place);
    let settings_file = place.cwd.join(".gemini/settings.json");
    if !settings_file.starts_with(&home)
        && !settings::json(&settings_file)["security"]["auth"].is_null()
    {
        return Some(settings_file.display().to_string());
    }
    // Gemini reads only the nearest `.env`. So a call would miss what the project's sets, and
    // would take what the session passes over.
    let files = [
        project_env_file(place)?,
        home.join(".env"),
        place.env.home.join(".env"),
    ];
    let names_a_server = |(name, _): &(String, String)| {
        let is_geminis = ["GOOGLE_", "GEMINI_", "CODE_ASSIST_"]
            .iter()
            .any(|start| name.starts_with(start));
        let is_address = ["_URL", "_ENDPOINT", "_USE_VERTEXAI", "_USE_GCA"]
            .iter()
            .any(|end| name.ends_with(end));
        (is_geminis && is_address) || name.eq_ignore_ascii_case("https_proxy")
    };
    let file = files
        .iter()
        .find(|file| new_variables(file, place).iter().any(names_a_server))?;
    Some(file.display().to_string())
}

/// The `.env` that Gemini reads in the session's folder, unless it is the user's own.
fn project_env_file(place: &Place) -> Option<PathBuf> {
    let folders = place
        .cwd
        .ancestors()
        .take_while(|folder| *folder != place.env.home);
    let mut files = folders.flat_map(|folder| [folder.join(".gemini/.env"), folder.join(".env")]);
    files.find(|file| file.is_file())
}

/// What a `.env` sets that the environment does not.
fn new_variables(file: &Path, place: &Place) -> Vec<(String, String)> {
    let content = text::read(file, text::MAX_FILE).unwrap_or_default();
    let variables = dotenvy::from_read_iter(content.as_bytes()).flatten();
    variables
        .filter(|(name, _)| place.env.var(name).is_none())
        .collect()
}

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
    // The call runs in another folder, where Gemini would not find the project's key.
    for (name, value) in project_env_file(call.place)
        .iter()
        .flat_map(|file| new_variables(file, call.place))
    {
        options.env.extend(
            ACCOUNT_VARS
                .into_iter()
                .find(|known| *known == name)
                .map(|name| (name, value.into())),
        );
    }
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
fn clean_up(call: &OneShotCall, _printed: &str) {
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
