//! Starting Claude Code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::options::{self, GRAMMAR};
use super::{home, hooks};
use crate::agent::hooks::command as hook_command;
use crate::agent::launch::{HookSupport, Invocation, Launch, LaunchSpec, Route};
use crate::agent::settings;
use crate::paths::{Paths, update_private};
use crate::text;

pub const SPEC: LaunchSpec = LaunchSpec {
    grammar: GRAMMAR,
    one_launch_options: options::ONE_LAUNCH,
    resume_word: "--resume",
    named_conversation: options::named_conversation,
    has_tmux_route: false,
    prepare,
    hook_support,
    extra_session_folder: None,
};

fn prepare(launch: &Launch) -> Result<Invocation> {
    let mut invocation = Invocation::new(Route::Hook);
    let mut add = |option: &str, value: OsString| invocation.args.extend([option.into(), value]);
    add("--plugin-dir", write_plugin(launch)?.into());
    if let Some(text) = launch.system_prompt {
        let file = launch.hand_over("system.md", text)?;
        add("--system-prompt-file", file.into());
    }
    if let Some(append) = launch.append {
        let file = launch.hand_over("append.md", append)?;
        add("--append-system-prompt-file", file.into());
    }
    let resumes = GRAMMAR.has(launch.args, &["-c", "--continue", "-r", "--resume"]);
    if resumes && (launch.append.is_some() || launch.system_prompt.is_some()) {
        // A resumed conversation otherwise keeps the system prompt that it was recorded with.
        add("--system-prompt-snapshot", "off".into());
    }
    invocation.args.extend_from_slice(launch.args);
    if let Some(cause) = obstacle(launch.paths, launch.args) {
        invocation.warn_of_blocked_hook(home::NAME, &cause, "docs");
    }
    Ok(invocation)
}

/// Writes a plugin that declares our hooks, and returns its folder. The hooks cannot go in by
/// `--settings`, because a second such flag would silently replace the user's own.
fn write_plugin(launch: &Launch) -> Result<PathBuf> {
    let command = hook_command(home::NAME, launch.exe)?;
    let name = format!("claude-plugin/{:016x}", text::hash(&command));
    let plugin = launch.paths.state.join(name);
    let manifest = b"{\"name\": \"ctxsup\"}\n";
    update_private(&plugin.join(".claude-plugin/plugin.json"), manifest)?;
    let declared = hooks::SPEC.supervised_file(&command);
    update_private(&plugin.join("hooks/hooks.json"), declared.as_bytes())?;
    Ok(plugin)
}

fn hook_support(paths: &Paths, _command: &[OsString], _exe: &Path) -> Result<HookSupport> {
    Ok(obstacle(paths, &[]).map_or(HookSupport::Works, HookSupport::Blocked))
}

/// The flag or setting that keeps the CLI from running our hook, if there is one.
fn obstacle(paths: &Paths, args: &[OsString]) -> Option<String> {
    for argument in GRAMMAR.read(args) {
        if argument.is(&["--bare", "--safe-mode"]) {
            return argument.name;
        }
    }
    let managed = Layer::read(&Path::new(home::MANAGED).join("managed-settings.json"));
    if managed.settings["allowManagedHooksOnly"] == true {
        return Some(format!("allowManagedHooksOnly in {}", managed.origin));
    }

    let mut strongest_first = vec![managed];
    if let Some(value) = GRAMMAR.last_value(args, &["--settings"]) {
        // The flag takes either JSON or the name of a file.
        strongest_first.push(match serde_json::from_str(&value) {
            Ok(settings) => Layer {
                settings,
                origin: "--settings".into(),
            },
            Err(_) => Layer::read(&paths.cwd.join(value)),
        });
    }
    strongest_first.extend([
        Layer::read(&paths.cwd.join(".claude/settings.local.json")),
        Layer::read(&paths.cwd.join(".claude/settings.json")),
        Layer::read(&home::folder(paths).join("settings.json")),
    ]);
    for layer in strongest_first {
        if let Some(disabled) = layer.settings["disableAllHooks"].as_bool() {
            return disabled.then(|| format!("disableAllHooks in {}", layer.origin));
        }
    }
    None
}

/// One source of settings, with its name for a message.
struct Layer {
    settings: Value,
    origin: String,
}

impl Layer {
    fn read(file: &Path) -> Self {
        Self {
            settings: settings::json(file),
            origin: file.display().to_string(),
        }
    }
}
