//! Our hook in a CLI's own settings, added and taken out on request.

mod file;
mod json;
mod toml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
pub use file::{Change, apply, lock};
use serde_json::Value;

use super::{Agent, codex, hooks, settings};
use crate::paths::Paths;

const INDEX: &str = ".ctxsup/index.json";

#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    User,
    Project,
}

/// The settings file that holds `agent`'s hooks.
pub fn settings_file(agent: Agent, scope: Scope, paths: &Paths) -> PathBuf {
    let mut folder = if scope == Scope::User {
        agent.home(paths)
    } else {
        paths.project.join(format!(".{agent}"))
    };
    if agent == Agent::Codex && scope == Scope::User && paths.var("CODEX_HOME").is_some() {
        // Codex 0.177 keys its trust on this path, and resolves symlinks in it only if it came from the variable.
        folder = folder.canonicalize().unwrap_or(folder);
    }
    folder.join(if agent == Agent::Codex {
        "config.toml"
    } else {
        "settings.json"
    })
}

/// The settings files that hold our hook: the user's, then the project's.
pub fn installed(agent: Agent, paths: &Paths) -> Vec<PathBuf> {
    let mut files = [Scope::User, Scope::Project]
        .map(|scope| settings_file(agent, scope, paths))
        .to_vec();
    files.dedup();
    let read = if agent == Agent::Codex {
        settings::toml
    } else {
        settings::json
    };
    files.retain(|file| {
        handlers(&read(file))
            .iter()
            .any(|handler| is_ours(handler.value))
    });
    files
}

/// The shell command to install, which runs `program`. Where that is missing, as on a teammate's machine, it says
/// nothing and succeeds: Gemini would show its complaint, and take its status of 127 as an order to block the prompt.
pub fn command(agent: Agent, scope: Scope, program: &Path, paths: &Paths) -> Result<String> {
    let hook = hooks::command(agent, program)?;
    let quoted = hook.rsplit_once(" hook ").map_or("", |(quoted, _)| quoted);
    let has_index = scope == Scope::Project && paths.project.join(INDEX).is_file();
    let index = if has_index {
        format!(" --index {INDEX}")
    } else {
        String::new()
    };
    Ok(format!(
        "command -v {quoted} >/dev/null && {hook}{index} || true"
    ))
}

/// The changes that leave the settings with `command` as our one hook or, given none, without any. Writes nothing.
pub fn plan(
    agent: Agent,
    scope: Scope,
    command: Option<&str>,
    paths: &Paths,
) -> Result<Vec<Change>> {
    let events = agent.ledger_events().iter();
    let groups: Vec<_> = events
        .filter_map(|&event| Some((event, hooks::group(agent, event, command?))))
        .collect();
    let file = settings_file(agent, scope, paths);
    let mut changes = vec![Change::open(&file, &file, scope == Scope::Project)?];
    let parse = if agent == Agent::Codex {
        toml::parse
    } else {
        json::parse
    };
    let edit = if agent == Agent::Codex {
        toml::edit
    } else {
        json::edit
    };

    let left_alone = |file: &Path| format!("cannot use {}, and left it as it is", file.display());
    let before = parse(changes[0].text()).with_context(|| left_alone(&file))?;
    let mut after = before.clone();
    if !holds_just(&before, &groups) {
        let text = edit(changes[0].text(), &groups).with_context(|| left_alone(&file))?;
        after = parse(&text).with_context(|| left_alone(&file))?;
        ensure!(
            holds_just(&after, &groups),
            "{}: it has more than one `hooks` key",
            left_alone(&file)
        );
        changes[0].set_text(text);
    }
    if agent == Agent::Codex {
        // Codex runs a hook only once the user's own config says that it is trusted.
        let user = settings_file(agent, Scope::User, paths);
        if user != file {
            changes.push(Change::open(&user, &file, false)?);
        }
        let last = changes.len() - 1;
        let text = toml::trust(
            changes[last].text(),
            &trust(&file, &before, &after, &groups),
        );
        changes[last].set_text(text.with_context(|| left_alone(&user))?);
    }
    for change in &mut changes {
        let holds_ours = |text: &str| {
            parse(text).is_ok_and(|all| handlers(&all).iter().any(|one| is_ours(one.value)))
        };
        change.settle(command.is_some(), holds_ours, paths);
    }
    changes.retain(|change| change.before != change.after);
    Ok(changes)
}

/// One command in an event's list of hooks.
struct Handler<'a> {
    event: &'a str,
    /// The index of its group in the list, and its own in the group.
    place: (usize, usize),
    group: &'a Value,
    value: &'a Value,
}

fn handlers(settings: &Value) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (outer, group) in groups.as_array().into_iter().flatten().enumerate() {
            let values = group["hooks"].as_array().into_iter().flatten().enumerate();
            found.extend(values.map(|(inner, value)| Handler {
                event,
                place: (outer, inner),
                group,
                value,
            }));
        }
    }
    found
}

fn holds_just(settings: &Value, groups: &[(&str, Value)]) -> bool {
    let ours: Vec<_> = handlers(settings)
        .into_iter()
        .filter(|handler| is_ours(handler.value))
        .collect();
    let has = |(event, group): &(&str, Value)| {
        ours.iter()
            .any(|one| one.event == *event && one.group == group)
    };
    ours.len() == groups.len() && groups.iter().all(has)
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(is_our_command)
}

/// Whether a command runs our hook and nothing else. One that the user has made part of their own is theirs.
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
    matches!(call, ["hook", agent] | ["hook", agent, "--index", _] if Agent::ALL.iter().any(|known| known.name() == *agent))
}

/// What to do to Codex's records of trusted hooks, which it keeps by file, event and position.
struct Trust {
    dropped: Vec<String>,
    /// The user's own hooks move up when ours is taken out from before them.
    moved: Vec<(String, String)>,
    /// Keys and hashes.
    granted: Vec<(String, String)>,
}

fn trust(file: &Path, before: &Value, after: &Value, groups: &[(&str, Value)]) -> Trust {
    let key = |Handler {
                   event,
                   place: (outer, inner),
                   ..
               }: &Handler| {
        format!(
            "{}:{}:{outer}:{inner}",
            file.display(),
            codex::snake_case(event)
        )
    };
    let split = |settings| {
        handlers(settings)
            .into_iter()
            .partition::<Vec<_>, _>(|handler| is_ours(handler.value))
    };
    let ((old_ours, old_theirs), (new_ours, new_theirs)) = (split(before), split(after));
    let hash = |handler: &Handler| {
        let (event, group) = groups.iter().find(|(event, _)| *event == handler.event)?;
        Some((key(handler), codex::trusted_hash(event, group)))
    };
    let granted: Vec<_> = new_ours.iter().filter_map(hash).collect();
    Trust {
        dropped: old_ours
            .iter()
            .map(key)
            .filter(|_| before != after)
            .collect(),
        moved: old_theirs
            .iter()
            .map(key)
            .zip(new_theirs.iter().map(key))
            .filter(|(old, new)| old != new)
            .collect(),
        granted,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::write_private;

    #[test]
    fn only_a_command_that_does_nothing_but_run_the_hook_is_ours() {
        let (_dir, paths) = Paths::scratch();
        assert!(is_our_command(
            &command(
                Agent::Codex,
                Scope::User,
                Path::new("/my hook dir/cs"),
                &paths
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
            let (_dir, paths) = Paths::scratch();
            write_private(&settings_file(agent, Scope::User, &paths), b"").unwrap();
            apply(
                &plan(agent, Scope::Project, Some("ctxsup hook claude"), &paths).unwrap(),
                &paths,
            )
            .unwrap();
            assert_eq!(
                installed(agent, &paths),
                [settings_file(agent, Scope::Project, &paths)]
            );
        }
    }
}
