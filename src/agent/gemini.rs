//! Starting Gemini CLI. It has no flag for hooks or appended text, so both go through an extension of ours.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::options::Grammar;
use super::{Agent, Invocation, Launch, Route, hooks, settings};
use crate::paths::{Paths, update_private, write_private};

pub const GRAMMAR: Grammar = Grammar {
    one: &[
        "-m",
        "--model",
        "-p",
        "--prompt",
        "-i",
        "--prompt-interactive",
        "--approval-mode",
        "--session-file",
        "--session-id",
        "-o",
        "--output-format",
        "-e",
        "--extensions",
        "--policy",
        "--admin-policy",
        "--allowed-mcp-server-names",
        "--allowed-tools",
        "--include-directories",
    ],
    optional: &["-r", "--resume", "-w", "--worktree"],
    many: &[],
};

/// Options that hold a prompt, pick a conversation, or make the launch one without a terminal.
pub const ONE_LAUNCH: &[&str] = &[
    "-p",
    "--prompt",
    "-i",
    "--prompt-interactive",
    "-r",
    "--resume",
    "--session-file",
    "--session-id",
    "-w",
    "--worktree",
    "-o",
    "--output-format",
];

/// Set for a supervised Gemini alone. Gemini can strip a hook's environment, but never of names with this prefix.
const GATE: &str = "GEMINI_CLI_CTXSUP_SESSION";

fn extension(paths: &Paths) -> PathBuf {
    Agent::Gemini.home(paths).join("extensions/ctxsup")
}

/// The folder with a session's appended text.
pub fn context_folder(paths: &Paths, session: &str) -> PathBuf {
    extension(paths).join("sessions").join(session)
}

/// Gemini 0.72 takes `@word` in a context file for an import and replaces it, except in a file that is itself five
/// imports deep. A block with such a word is put at that depth, so that it arrives exactly.
fn write_context(folder: &Path, block: &str) -> Result<()> {
    let depth = if block.split_whitespace().any(|word| word.starts_with('@')) {
        5
    } else {
        0
    };
    for level in 0..depth {
        write_private(
            &folder.join(format!("{level}.md")),
            format!("@./{}.md", level + 1).as_bytes(),
        )?;
    }
    write_private(&folder.join(format!("{depth}.md")), block.as_bytes())
}

pub fn invocation(launch: &Launch) -> Result<Invocation> {
    let mut invocation = Invocation::new(Route::Hook);
    let folder = extension(launch.paths);
    if !folder.exists() {
        invocation.notices.push(format!(
            "note: added the Gemini extension {}, which does nothing outside ctxsup; delete the folder to remove it",
            folder.display()
        ));
    }
    // Gemini takes a status above 1, such as the 127 of a removed program, as an order to block the prompt.
    let command = format!(
        "[ -z \"${GATE}\" ] || {} || true",
        hooks::command(Agent::Gemini, launch.exe)?
    );
    update_private(
        &folder.join("hooks/hooks.json"),
        hooks::file(Agent::Gemini, &command).as_bytes(),
    )?;
    let manifest = json!({
        "name": "ctxsup",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Lets `ctxsup run gemini` add project docs to prompts. It does nothing in other sessions.",
        "contextFileName": format!("sessions/${{{GATE}:-none}}/0.md"),
    });
    update_private(
        &folder.join("gemini-extension.json"),
        format!("{manifest:#}\n").as_bytes(),
    )?;

    invocation.env.push((GATE.into(), launch.session.into()));
    if let Some(block) = launch.block {
        write_context(&context_folder(launch.paths, launch.session), block)?;
    }
    if let Some(text) = launch.system_prompt {
        invocation.env.push((
            "GEMINI_SYSTEM_MD".into(),
            launch.hand_over("system.md", text)?.into(),
        ));
    }
    Ok(invocation)
}

pub fn obstacle(paths: &Paths, args: &[OsString]) -> Option<String> {
    let read = GRAMMAR.read(args);
    let lists: Vec<&str> = read
        .iter()
        .filter(|a| a.is(&["-e", "--extensions"]))
        .filter_map(|a| a.value())
        .collect();
    if !lists.is_empty()
        && !lists
            .iter()
            .flat_map(|list| list.split(','))
            .any(|name| name.trim() == "ctxsup")
    {
        return Some("the list of extensions lacks it: add `-e ctxsup`".into());
    }
    let files = [
        paths.cwd.join(".gemini/settings.json"),
        Agent::Gemini.home(paths).join("settings.json"),
    ];
    let layers = files.map(|file| (settings::json(&file), file));
    type Blocks = fn(&Value) -> bool;
    let switches: [(&str, Blocks); 4] = [
        ("/hooksConfig/enabled", |value| value == false),
        ("/hooksConfig/disabled", |value| {
            value
                .as_array()
                .is_some_and(|names| names.contains(&"ctxsup".into()))
        }),
        ("/admin/extensions/enabled", |value| value == false),
        ("/security/allowedExtensions", |value| {
            value
                .as_array()
                .is_some_and(|patterns| !patterns.is_empty())
        }),
    ];
    switches.into_iter().find_map(|(pointer, blocks)| {
        let (value, file) = layers
            .iter()
            .find_map(|(layer, file)| Some((layer.pointer(pointer)?, file)))?;
        blocks(value).then(|| format!("{} in {}", pointer[1..].replace('/', "."), file.display()))
    })
}

/// The rule for the nearest folder decides, as in Gemini.
pub fn distrusts(paths: &Paths) -> bool {
    let file = paths
        .var("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        .map(PathBuf::from);
    let rules = settings::json(
        &file.unwrap_or_else(|| Agent::Gemini.home(paths).join("trustedFolders.json")),
    );
    let applying = rules
        .as_object()
        .into_iter()
        .flatten()
        .filter(|&(folder, level)| {
            let folder = Path::new(folder)
                .canonicalize()
                .unwrap_or_else(|_| folder.into());
            paths.cwd.starts_with(
                folder
                    .parent()
                    .filter(|_| level == "TRUST_PARENT")
                    .unwrap_or(&folder),
            )
        });
    let nearest = applying.max_by_key(|(folder, _)| folder.len());
    nearest.is_some_and(|(_, level)| level == "DO_NOT_TRUST")
        && paths.var("GEMINI_CLI_TRUST_WORKSPACE") != Some("true")
}
