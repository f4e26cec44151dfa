//! Starting Codex. Hooks and their trust go in as `-c` overrides for one launch.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail};
use serde_json::{Map, Value, json};

use super::options::{self, GRAMMAR};
use super::overrides::{self, setting};
use super::{home, hooks, probe, trust};
use crate::agent::hooks::command as hook_command;
use crate::agent::launch::{HookSupport, Invocation, Launch, LaunchSpec, Route};
use crate::agent::options::add_last_word;
use crate::notice::Hinted;
use crate::place::Place;

pub const SPEC: LaunchSpec = LaunchSpec {
    grammar: GRAMMAR,
    one_launch_options: options::ONE_LAUNCH,
    resume_word: "resume",
    named_conversation: options::named_conversation,
    fork_args: options::fork_args,
    add_prompt: add_last_word,
    has_tmux_route: true,
    prepare,
    hook_support,
    extra_session_folder: None,
};

/// Linux refuses a single argument of 128 KiB.
pub const MAX_ARGUMENT: usize = (128 << 10) - 1;

fn prepare(launch: &Launch) -> Result<Invocation> {
    let is_interactive = options::is_interactive(launch.args);
    let mut ours = Vec::new();
    let mut invocation = Invocation::new(Route::Tmux);
    if launch.route != Some(Route::Tmux) {
        match hook_overrides(launch.place, launch.command, launch.args, launch.exe)? {
            Hooks::Overrides(hooks) => {
                ours = hooks;
                invocation.route = Route::Hook;
            }
            Hooks::Unavailable(cause) if launch.route.is_some() => {
                bail!(Hinted::new(
                    cause,
                    "leave `--via hook` out, and docs go through tmux"
                ))
            }
            Hooks::Unavailable(cause) => log::info!("docs go through tmux: {cause}"),
        }
    }
    // Codex takes further instructions only as an argument, which every user of the machine can
    // read. So the append goes with the first prompt.
    invocation.deferred_append = launch.append.map(str::to_owned);
    let has_no_prompt = !is_interactive && options::prompt_position(launch.args).is_none();
    if launch.append.is_some() && invocation.route == Route::Tmux && has_no_prompt {
        bail!(Hinted::new(
            "this codex has no hooks, so an append can only go with a prompt",
            "give the prompt as an argument"
        ));
    }
    if let Some(text) = launch.system_prompt {
        let file = launch.hand_over("system.md", text)?;
        ours.push(setting("model_instructions_file", &json!(file.to_str()))?);
    }
    invocation.args = overrides::insert(launch.args, ours);

    // The relay finds the conversation's rollout among the files that its Codex has open. A shared
    // background server would have those of other panes open too.
    let chooses_server = GRAMMAR.has(launch.args, &["--no-daemon", "--remote", "--cloud"]);
    if invocation.route == Route::Tmux
        && is_interactive
        && !chooses_server
        && probe::has_daemon(launch.place, launch.command)
    {
        invocation.args.insert(0, "--no-daemon".into());
    }
    Ok(invocation)
}

fn hook_support(place: &Place, command: &[OsString], exe: &Path) -> Result<HookSupport> {
    Ok(match hook_overrides(place, command, &[], exe)? {
        Hooks::Overrides(_) => HookSupport::Works,
        Hooks::Unavailable(cause) => HookSupport::FallsBackToTmux(cause.into()),
    })
}

enum Hooks {
    /// The overrides that add our hooks, and trust them and no others.
    Overrides(Vec<String>),
    /// Why this Codex cannot run our hooks.
    Unavailable(&'static str),
}

fn hook_overrides(
    place: &Place,
    command: &[OsString],
    args: &[OsString],
    exe: &Path,
) -> Result<Hooks> {
    for (key, _) in overrides::given(args) {
        if key == "hooks" || key.starts_with("hooks.") {
            return Ok(Hooks::Unavailable(
                "the command line sets `hooks` itself, and ours would replace them",
            ));
        }
    }
    let hook = hook_command(home::NAME, exe)?;
    let mut ours = Vec::new();
    let mut hashes = probe::Hashes::new();
    for event in hooks::SPEC.supervised_events() {
        let group = hooks::group(event, &hook);
        let key = trust::key(Path::new("/<session-flags>/config.toml"), event, 0, 0);
        hashes.insert(key, trust::trusted_hash(event, &group));
        ours.push(setting(&format!("hooks.{event}"), &json!([group]))?);
    }
    let Some(reported) = probe::hooks(place, command, args, &ours) else {
        return Ok(Hooks::Unavailable(
            "this codex has no hooks, or they are switched off",
        ));
    };
    // The hashes that Codex itself reports replace those that we worked out.
    hashes.extend(reported);
    let mut state = Map::new();
    for (key, hash) in hashes {
        state.insert(key, json!({ "trusted_hash": hash }));
    }
    ours.push(setting("hooks.state", &Value::Object(state))?);
    Ok(Hooks::Overrides(ours))
}
