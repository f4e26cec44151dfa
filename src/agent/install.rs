//! Our hook in a CLI's own settings, added and taken out on request.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::dispatch::Agent;
use super::hook_edit::HookEdit;
pub use super::hook_edit::InstallScope;
pub use super::hook_edit::change::{Change, apply, lock};
use super::hook_edit::handlers::{self, HookEntry};
use super::hooks;
use crate::place::Place;

const INDEX: &str = ".ctxsup/index.json";

/// The settings file that holds `agent`'s hooks.
pub fn settings_file(agent: Agent, scope: InstallScope, place: &Place) -> PathBuf {
    (agent.spec().install.settings_file)(scope, place)
}

/// The settings files that hold our hook: the user's, then the project's.
pub fn installed(agent: Agent, place: &Place) -> Vec<PathBuf> {
    let mut files = vec![
        settings_file(agent, InstallScope::User, place),
        settings_file(agent, InstallScope::Project, place),
    ];
    files.dedup();
    let read = agent.spec().install.format.read;
    files.retain(|file| holds_our_hook(&read(file)));
    files
}

/// The shell command to install, which runs `program`. Where the program is missing, as on a
/// teammate's machine, the command prints nothing and succeeds. Otherwise Gemini would show the
/// shell's error, and take the status of 127 as an order to block the prompt.
pub fn command(agent: Agent, scope: InstallScope, program: &Path, place: &Place) -> Result<String> {
    let hook = hooks::command(agent.name(), program)?;
    let quoted = hooks::shell_word(program)?;
    let has_index = scope == InstallScope::Project && place.root.join(INDEX).is_file();
    let index = if has_index {
        format!(" --index {INDEX}")
    } else {
        String::new()
    };
    Ok(format!(
        "command -v {quoted} >/dev/null && {hook}{index} || true"
    ))
}

/// The changes that leave the settings with `command` as our one hook or, given none, without any.
/// Nothing is written.
pub fn plan(
    agent: Agent,
    scope: InstallScope,
    command: Option<&str>,
    place: &Place,
) -> Result<Vec<Change>> {
    let spec = &agent.spec().install;
    let groups = wanted_groups(agent, command);
    let file = settings_file(agent, scope, place);
    if scope == InstallScope::Project {
        place.check_links(&file)?;
    }
    let mut change = Change::open(&file, &file, scope == InstallScope::Project)?;

    let before = (spec.format.parse)(change.text()).with_context(|| unusable(&file))?;
    let mut after = before.clone();
    if !handlers::holds_exactly(&before, &groups, is_our_command) {
        let text = (spec.format.edit)(change.text(), &groups, is_our_command)
            .with_context(|| unusable(&file))?;
        after = (spec.format.parse)(&text).with_context(|| unusable(&file))?;
        ensure!(
            handlers::holds_exactly(&after, &groups, is_our_command),
            "{}: it has more than one `hooks` key",
            unusable(&file)
        );
        change.set_text(text);
    }
    let mut changes = vec![change];

    if let Some(update_trust) = spec.update_trust {
        let user_file = settings_file(agent, InstallScope::User, place);
        if user_file != file {
            changes.push(Change::open(&user_file, &file, false)?);
        }
        let edit = HookEdit {
            file: &file,
            before: &before,
            after: &after,
            is_ours: is_our_command,
        };
        let last = changes.len() - 1;
        let user_change = &mut changes[last];
        let text = update_trust(user_change.text(), &edit).with_context(|| unusable(&user_file))?;
        user_change.set_text(text);
    }

    let holds_hook = |text: &str| holds_our_hook(&(spec.format.parse)(text).unwrap_or_default());
    for change in &mut changes {
        if command.is_some() {
            change.prepare_receipt(holds_hook, &place.env);
        } else {
            change.restore_original(&place.env);
        }
    }
    changes.retain(|change| change.before != change.after);
    Ok(changes)
}

/// The hooks that run `command`, one for each event. Without a command there are none.
fn wanted_groups(agent: Agent, command: Option<&str>) -> Vec<HookEntry> {
    let Some(command) = command else {
        return Vec::new();
    };
    let hooks = &agent.spec().hooks;
    hooks
        .installed_events()
        .map(|event| (event, (hooks.group)(event, command)))
        .collect()
}

fn unusable(file: &Path) -> String {
    format!("cannot use {}, and left it as it is", file.display())
}

fn holds_our_hook(settings: &Value) -> bool {
    let (ours, _) = handlers::partition(settings, is_our_command);
    !ours.is_empty()
}

/// Whether a command runs our hook and nothing else. A longer command that the user has built
/// around the hook is left alone.
fn is_our_command(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let call = match words.strip_suffix(&["||", "true"]).unwrap_or(&words) {
        [
            "command",
            "-v",
            wanted,
            ">/dev/null",
            "&&",
            program,
            call @ ..,
        ] if wanted == program => call,
        [program, call @ ..] if Path::new(program).ends_with("ctxsup") => call,
        _ => return false,
    };
    match call {
        ["hook", agent] | ["hook", agent, "--index", _] => agent.parse::<Agent>().is_ok(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::write_private;

    #[test]
    fn only_a_command_that_does_nothing_but_run_the_hook_is_ours() {
        let (_dir, place) = Place::scratch();
        assert!(is_our_command(
            &command(
                Agent::Codex,
                InstallScope::User,
                Path::new("/my hook dir/cs"),
                &place
            )
            .unwrap()
        ));
        assert!(is_our_command("~/bin/ctxsup hook claude --index x.json"));
        for theirs in [
            "ctxsup hook claude | tee log",
            "lint && ctxsup hook claude",
            "other hook claude",
            "ctxsup index",
        ] {
            assert!(!is_our_command(theirs), "{theirs}");
        }
    }

    #[test]
    fn installed_lists_the_files_that_hold_the_hook() {
        for agent in Agent::ALL {
            let (_dir, place) = Place::scratch();
            write_private(&settings_file(agent, InstallScope::User, &place), b"").unwrap();
            apply(
                &plan(
                    agent,
                    InstallScope::Project,
                    Some("ctxsup hook claude"),
                    &place,
                )
                .unwrap(),
                &place.env,
            )
            .unwrap();
            assert_eq!(
                installed(agent, &place),
                [settings_file(agent, InstallScope::Project, &place)]
            );
        }
    }
}
