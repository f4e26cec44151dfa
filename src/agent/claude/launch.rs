//! Starting Claude Code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::obstacles::{self, Policy};
use super::options::{self, GRAMMAR};
use super::{home, hooks};
use crate::agent::hooks::command as hook_command;
use crate::agent::launch::{HookSupport, Invocation, Launch, LaunchSpec, Route};
use crate::agent::options::add_last_word;
use crate::cache::Cache;
use crate::files::update_private;
use crate::place::Place;
use crate::stamp::Stamp;
use crate::{process, text};

pub const SPEC: LaunchSpec = LaunchSpec {
    grammar: GRAMMAR,
    one_launch_options: options::ONE_LAUNCH,
    resume_word: "--resume",
    named_conversation: options::named_conversation,
    fork_args: options::fork_args,
    add_prompt: add_last_word,
    has_tmux_route: false,
    prepare,
    hook_support,
    extra_session_folder: None,
};

const SNAPSHOT_OPTION: &str = "--system-prompt-snapshot";
const HELP_TIMEOUT: Duration = Duration::from_secs(8);

fn prepare(launch: &Launch) -> Result<Invocation> {
    let mut invocation = Invocation::new(Route::Hook);
    let mut add = |option: &str, value: OsString| invocation.args.extend([option.into(), value]);
    let policy = Policy::read();
    if policy.ban_on_plugins().is_none() {
        add("--plugin-dir", write_plugin(launch)?.into());
    }
    if let Some(text) = launch.system_prompt {
        let file = launch.hand_over("system.md", text)?;
        add("--system-prompt-file", file.into());
    }
    if let Some(append) = launch.append {
        let file = launch.hand_over("append.md", append)?;
        add("--append-system-prompt-file", file.into());
    }
    let resumes = GRAMMAR.has(launch.args, &["-c", "--continue", "-r", "--resume"]);
    let changes_prompt = launch.append.is_some() || launch.system_prompt.is_some();
    if resumes && changes_prompt && has_snapshot_option(launch) {
        // A resumed conversation otherwise keeps the system prompt that it was recorded with.
        add(SNAPSHOT_OPTION, "off".into());
    }
    invocation.args.extend_from_slice(launch.args);
    if let Some(cause) = obstacles::find(policy, launch.place, launch.args) {
        invocation.warn_of_blocked_hook(home::NAME, &cause, "docs");
    }
    Ok(invocation)
}

/// Writes a plugin that declares our hooks, and returns its folder. The hooks cannot go in by
/// `--settings`, because a second such flag would silently replace the user's own.
fn write_plugin(launch: &Launch) -> Result<PathBuf> {
    let command = hook_command(home::NAME, launch.exe)?;
    let name = format!("claude-plugin/{:016x}", text::hash(&command));
    let plugin = launch.place.env.state.join(name);
    let manifest = b"{\"name\": \"ctxsup\"}\n";
    update_private(&plugin.join(".claude-plugin/plugin.json"), manifest)?;
    let declared = hooks::SPEC.supervised_file(&command);
    update_private(&plugin.join("hooks/hooks.json"), declared.as_bytes())?;
    Ok(plugin)
}

fn hook_support(place: &Place, _command: &[OsString], _exe: &Path) -> Result<HookSupport> {
    let obstacle = obstacles::find(Policy::read(), place, &[]);
    Ok(obstacle.map_or(HookSupport::Works, HookSupport::Blocked))
}

/// Whether the installed Claude takes [`SNAPSHOT_OPTION`]. Older ones refuse to start with it, and
/// have no need of it.
fn has_snapshot_option(launch: &Launch) -> bool {
    let programs: Vec<_> = launch
        .command
        .iter()
        .map(|word| Stamp::at(word).digest)
        .collect();
    let cache = Cache::of_user(&launch.place.env, "claude", (launch.command, programs));
    let answer = cache.load_or(|| {
        let mut help = Command::new(&launch.command[0]);
        help.args(&launch.command[1..]).arg("--help");
        let output = process::output_by(&mut help, b"", Instant::now() + HELP_TIMEOUT)?;
        let help = String::from_utf8_lossy(&output.stdout);
        // A wrapper around Claude may print a help of its own, which says nothing either way.
        Ok(help.contains(SNAPSHOT_OPTION) || !help.contains("--append-system-prompt"))
    });
    answer
        .inspect_err(|error| log::warn!("cannot ask claude for its options: {error}"))
        .unwrap_or(true)
}
