//! Starting Claude Code.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;

use super::options::Grammar;
use super::{Agent, Invocation, Launch, Route, hooks, settings};
use crate::paths::{Paths, update_private};
use crate::text;

pub const GRAMMAR: Grammar = Grammar {
    one: &[
        "--agent",
        "--agents",
        "--append-system-prompt",
        "--append-system-prompt-file",
        "--autocompact",
        "--debug-file",
        "--effort",
        "--environment",
        "--fallback-model",
        "--input-format",
        "--json-schema",
        "--max-budget-usd",
        "--max-turns",
        "--model",
        "-n",
        "--name",
        "--output-format",
        "--permission-mode",
        "--permission-prompt-tool",
        "--permission-prompts",
        "--plugin-dir",
        "--plugin-url",
        "--remote-control-session-name-prefix",
        "--session-id",
        "--setting-sources",
        "--settings",
        "--system-prompt",
        "--system-prompt-file",
        "--system-prompt-snapshot",
        "--teammate-mode",
    ],
    optional: &[
        "--cloud",
        "-d",
        "--debug",
        "--from-pr",
        "--prompt-suggestions",
        "--remote-control",
        "-r",
        "--resume",
        "--teleport",
        "-w",
        "--worktree",
    ],
    many: &[
        "--add-dir",
        "--allowedTools",
        "--allowed-tools",
        "--betas",
        "--disallowedTools",
        "--disallowed-tools",
        "--file",
        "--mcp-config",
        "--tools",
    ],
};

/// Options that pick a conversation, or make the launch one without a terminal.
pub const ONE_LAUNCH: &[&str] = &[
    "-c",
    "--continue",
    "-r",
    "--resume",
    "--fork-session",
    "--session-id",
    "--from-pr",
    "--teleport",
    "--cloud",
    "-w",
    "--worktree",
    "--file",
    "-p",
    "--print",
    "--input-format",
    "--output-format",
    "--json-schema",
    "--max-turns",
    "--max-budget-usd",
];

/// The folder of a company's settings and instructions.
pub const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

/// Our hooks go in as a plugin, because a second `--settings` would silently replace the user's own.
pub fn invocation(launch: &Launch) -> Result<Invocation> {
    let command = hooks::command(Agent::Claude, launch.exe)?;
    let plugin = launch
        .paths
        .state
        .join(format!("claude-plugin/{:016x}", text::hash(&command)));
    update_private(
        &plugin.join(".claude-plugin/plugin.json"),
        b"{\"name\": \"ctxsup\"}\n",
    )?;
    update_private(
        &plugin.join("hooks/hooks.json"),
        hooks::file(Agent::Claude, &command).as_bytes(),
    )?;

    let mut invocation = Invocation::new(Route::Hook);
    let mut add = |option: &str, value: OsString| invocation.args.extend([option.into(), value]);
    add("--plugin-dir", plugin.into());
    if let Some(text) = launch.system_prompt {
        add(
            "--system-prompt-file",
            launch.hand_over("system.md", text)?.into(),
        );
    }
    if let Some(block) = launch.block {
        add(
            "--append-system-prompt-file",
            launch.hand_over("append.md", block)?.into(),
        );
    }
    let resumes = GRAMMAR
        .read(launch.args)
        .iter()
        .any(|argument| argument.is(&["-c", "--continue", "-r", "--resume"]));
    if resumes && launch.block.or(launch.system_prompt).is_some() {
        // A resumed conversation otherwise keeps the system prompt that it was recorded with.
        add("--system-prompt-snapshot", "off".into());
    }
    Ok(invocation)
}

pub fn obstacle(paths: &Paths, args: &[OsString]) -> Option<String> {
    let read = GRAMMAR.read(args);
    if let Some(flag) = read
        .iter()
        .find(|argument| argument.is(&["--bare", "--safe-mode"]))
    {
        return flag.name.clone();
    }
    let file = |file: PathBuf| (settings::json(&file), file.display().to_string());
    let flag = read
        .iter()
        .rfind(|argument| argument.is(&["--settings"]))
        .and_then(|argument| argument.value());
    let flag = flag.map(|value| match serde_json::from_str(value) {
        Ok(inline) => (inline, "--settings".to_owned()),
        Err(_) => file(paths.cwd.join(value)),
    });
    let managed = file(PathBuf::from(MANAGED).join("managed-settings.json"));
    if managed.0["allowManagedHooksOnly"] == true {
        return Some(format!("allowManagedHooksOnly in {}", managed.1));
    }
    let local =
        ["settings.local.json", "settings.json"].map(|name| paths.cwd.join(".claude").join(name));
    let files = local
        .into_iter()
        .chain([Agent::Claude.home(paths).join("settings.json")])
        .map(file);
    let mut strongest_first = [managed].into_iter().chain(flag).chain(files);
    let (disabled, origin) = strongest_first
        .find_map(|(layer, origin)| Some((layer["disableAllHooks"].as_bool()?, origin)))?;
    disabled.then(|| format!("disableAllHooks in {origin}"))
}
