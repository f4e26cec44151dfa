//! Starting Gemini CLI. It has no flag for hooks or appended text, so both go through an extension
//! of ours.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::options::{self, GRAMMAR};
use super::{home, hooks, obstacles};
use crate::agent::hooks::command as hook_command;
use crate::agent::launch::{HookSupport, Invocation, Launch, LaunchSpec, Route};
use crate::files::{update_private, write_private};
use crate::notice::Notice;
use crate::place::Place;

pub const SPEC: LaunchSpec = LaunchSpec {
    grammar: GRAMMAR,
    one_launch_options: options::ONE_LAUNCH,
    resume_word: "--resume",
    named_conversation: options::named_conversation,
    fork_args: options::fork_args,
    add_prompt: options::add_prompt,
    has_tmux_route: false,
    prepare,
    hook_support,
    extra_session_folder: Some(context_folder),
};

/// Holds the session's id in a supervised Gemini, and the extension does nothing without it. Gemini
/// can strip a hook's environment, but it keeps the names that start with `GEMINI_CLI_`.
const SESSION_VAR: &str = "GEMINI_CLI_CTXSUP_SESSION";

fn extension(place: &Place) -> PathBuf {
    home::folder(place).join("extensions/ctxsup")
}

/// The folder with a session's appended text.
fn context_folder(place: &Place, session: &str) -> PathBuf {
    extension(place).join("sessions").join(session)
}

/// Gemini 0.72 takes `@word` in a context file for an import and replaces it, except in a file that
/// is itself five imports deep. An append with such a word is put at that depth, so that it arrives
/// exactly.
fn write_context(folder: &Path, append: &str) -> Result<()> {
    let depth = if append.split_whitespace().any(|word| word.starts_with('@')) {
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
    write_private(&folder.join(format!("{depth}.md")), append.as_bytes())
}

fn prepare(launch: &Launch) -> Result<Invocation> {
    let mut invocation = Invocation::new(Route::Hook);
    let folder = extension(launch.place);
    if !folder.exists() {
        invocation.notices.push(Notice::Note(format!(
            "added the Gemini extension {}, which does nothing outside ctxsup; \
             delete the folder to remove it",
            folder.display()
        )));
    }
    // Gemini takes a status above 1, such as the 127 of a removed program, as an order to block the
    // prompt.
    let command = format!(
        "[ -z \"${SESSION_VAR}\" ] || {} || true",
        hook_command(home::NAME, launch.exe)?
    );
    update_private(
        &folder.join("hooks/hooks.json"),
        hooks::SPEC.supervised_file(&command).as_bytes(),
    )?;
    let manifest = json!({
        "name": "ctxsup",
        "version": env!("CARGO_PKG_VERSION"),
        "description": "Lets `ctxsup run gemini` add project docs to prompts. \
                        It does nothing in other sessions.",
        "contextFileName": format!("sessions/${{{SESSION_VAR}:-none}}/0.md"),
    });
    update_private(
        &folder.join("gemini-extension.json"),
        format!("{manifest:#}\n").as_bytes(),
    )?;

    invocation
        .env
        .push((SESSION_VAR.into(), launch.session.into()));
    if let Some(append) = launch.append {
        write_context(&context_folder(launch.place, launch.session), append)?;
    }
    if let Some(text) = launch.system_prompt {
        invocation.env.push((
            "GEMINI_SYSTEM_MD".into(),
            launch.hand_over("system.md", text)?.into(),
        ));
    }
    invocation.args.extend_from_slice(launch.args);
    if let Some(cause) = obstacles::find(launch.place, launch.args) {
        let lost = match launch.append {
            Some(_) => "docs or appended text",
            None => "docs",
        };
        invocation.warn_of_blocked_hook(home::NAME, &cause, lost);
    }
    Ok(invocation)
}

fn hook_support(place: &Place, _command: &[OsString], _exe: &Path) -> Result<HookSupport> {
    Ok(obstacles::find(place, &[]).map_or(HookSupport::Works, HookSupport::Blocked))
}
