//! What an earlier release stored must still open, with nothing lost.
//!
//! The files in `fixtures/COMMIT` come from running that commit's binary, with its home folder
//! renamed to `/home/user`. Never regenerate them with a later binary. `sessions.json` is what that
//! binary's `sessions ID --json` printed for each session.

mod cda5d97;
mod v13c04ee;

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::Value;

use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, finish};

const RELEASES: [&str; 2] = ["cda5d97", "13c04ee"];

/// The text of a fixture, with its paths moved into the sandbox.
fn fixture(sandbox: &Sandbox, release: &str, name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/fixtures");
    let text = fs::read_to_string(folder.join(release).join(name)).unwrap();
    text.replace("/home/user", sandbox.home.to_str().unwrap())
}

/// A home folder and a project as a release left them.
fn home_of(release: &str) -> Sandbox {
    let sandbox = project();
    for (name, place) in [
        ("user-config.toml", "~/.config/ctxsup/config.toml"),
        ("project-config.toml", ".ctxsup/config.toml"),
        ("index.json", ".ctxsup/index.json"),
    ] {
        sandbox.write(place, fixture(&sandbox, release, name));
    }
    if release == "cda5d97" {
        let transcript = fixture(&sandbox, release, "transcript.jsonl");
        sandbox.write("~/lone-claude.jsonl", transcript);
    } else {
        v13c04ee::add_other_files(&sandbox);
    }
    let file = sandbox.write("~/.local/state/ctxsup/sessions.db", "");
    let dump = fixture(&sandbox, release, "sessions.sql");
    Connection::open(file)
        .unwrap()
        .execute_batch(&dump)
        .unwrap();
    sandbox
}

/// Asserts that `now` says all that `before` said. Its objects may have gained fields.
fn assert_keeps(now: &Value, before: &Value, place: &str) {
    match (now, before) {
        (Value::Object(now), Value::Object(before)) => {
            for (key, value) in before {
                assert!(now.contains_key(key), "{place}.{key} is gone");
                assert_keeps(&now[key], value, &format!("{place}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(before)) if now.len() == before.len() => {
            for (position, value) in before.iter().enumerate() {
                assert_keeps(&now[position], value, &format!("{place}[{position}]"));
            }
        }
        _ => assert_eq!(now, before, "{place}"),
    }
}

#[test]
fn every_session_injection_pin_and_mute_is_shown_as_before() {
    for release in RELEASES {
        let sandbox = home_of(release);
        let before = fixture(&sandbox, release, "sessions.json");
        let before: Vec<Value> = serde_json::from_str(&before).unwrap();
        let listed = sandbox.json(&["sessions"]);
        assert_eq!(listed.as_array().unwrap().len(), before.len());
        for (position, session) in before.iter().enumerate() {
            assert_eq!(listed[position]["id"], session["id"]);
            let name = session["name"].as_str().unwrap();
            assert_keeps(&sandbox.json(&["sessions", name]), session, name);
        }
    }
}

#[test]
fn the_index_is_still_current_and_serves_a_hook() {
    for sandbox in RELEASES.map(home_of) {
        sandbox.ok(&["index", "--check"]);
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.flags = vec!["--index", ".ctxsup/index.json"];
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    }
}

#[test]
fn installed_hooks_still_run_and_are_recognised_as_ours() {
    RELEASES.into_iter().for_each(check_installed_hooks);
}

fn check_installed_hooks(release: &str) {
    for (agent, name, place) in [
        ("claude", "claude-settings.json", "~/.claude/settings.json"),
        ("gemini", "gemini-settings.json", "~/.gemini/settings.json"),
        ("codex", "codex-config.toml", "~/.codex/config.toml"),
    ] {
        let sandbox = home_of(release);
        std::os::unix::fs::symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
        let settings = fixture(&sandbox, release, name);
        let call = format!(" hook {agent}");
        let count_hooks = || {
            let now = fs::read_to_string(sandbox.path(place)).unwrap_or_default();
            now.matches(&call).count()
        };

        let command = settings
            .split('"')
            .find(|text| text.contains(&call))
            .unwrap();
        let payload = Hooks::new(&sandbox, agent).next_prompt(MIGRATE);
        let reply = finish(sandbox.command("sh").args(["-c", command]), &payload).stdout;
        assert_eq!(docs(&context(&reply)), [DB_DOC], "{agent}");

        sandbox.write(place, &settings);
        sandbox.ok(&["uninstall", agent]);
        assert_eq!(count_hooks(), 0, "uninstall left an old hook of {agent}");

        sandbox.ok(&["install", agent]);
        let in_a_fresh_install = count_hooks();
        sandbox.write(place, &settings);
        sandbox.ok(&["install", agent]);
        assert_eq!(
            count_hooks(),
            in_a_fresh_install,
            "install doubled a hook of {agent}"
        );
    }
}
