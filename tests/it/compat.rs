//! What commit cda5d97 stored must still open, with nothing lost.
//!
//! The files in `fixtures/cda5d97` come from running that commit's binary, with its home folder
//! renamed to `/home/user`. Never regenerate them with a later binary. The DB has these sessions:
//!
//! | Name | Kind | Holds | Also has |
//! |---|---|---|---|
//! | `orders` | supervised Claude | migrations, icons | two appends, a pin, a mute, agent options |
//! | `release` | supervised Codex | release notes | an append |
//! | `claude-1` | lone hook | migrations | a transcript, a pin that is not sent yet |
//! | `gemini-1` | lone hook | release notes | a mute |
//!
//! `sessions.json` is what that binary's `sessions ID --json` printed for each of them.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, finish};

const ICONS_DOC: &str = "docs/icons.md";

/// The text of a fixture, with its paths moved into the sandbox.
fn fixture(sandbox: &Sandbox, name: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/fixtures/cda5d97");
    let text = fs::read_to_string(folder.join(name)).unwrap();
    text.replace("/home/user", sandbox.home.to_str().unwrap())
}

/// A home folder and a project as cda5d97 left them.
fn old_home() -> Sandbox {
    let sandbox = project();
    for (name, place) in [
        ("user-config.toml", "~/.config/ctxsup/config.toml"),
        ("project-config.toml", ".ctxsup/config.toml"),
        ("index.json", ".ctxsup/index.json"),
        ("transcript.jsonl", "~/lone-claude.jsonl"),
    ] {
        sandbox.write(place, fixture(&sandbox, name));
    }
    let file = sandbox.write("~/.local/state/ctxsup/sessions.db", "");
    let database = Connection::open(file).unwrap();
    database
        .execute_batch(&fixture(&sandbox, "sessions.sql"))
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

/// Goes on with a conversation of a lone hook, and returns the context that `prompt` is given.
fn continue_lone(sandbox: &Sandbox, agent: &'static str, turn: u32, prompt: &str) -> String {
    let conversation = format!("lone-{agent}");
    let transcript = sandbox.path(&format!("~/{conversation}.jsonl"));
    let mut hooks = Hooks {
        conversation,
        turn,
        ..Hooks::new(sandbox, agent)
    };
    let mut payload: Value = serde_json::from_slice(&hooks.next_prompt(prompt)).unwrap();
    payload["transcript_path"] = json!(transcript);
    hooks.call(payload.to_string().as_bytes())
}

#[test]
fn every_session_injection_pin_and_mute_is_shown_as_before() {
    let sandbox = old_home();
    let before: Vec<Value> = serde_json::from_str(&fixture(&sandbox, "sessions.json")).unwrap();
    let listed = sandbox.json(&["sessions"]);
    assert_eq!(listed.as_array().unwrap().len(), 4);
    for (position, session) in before.iter().enumerate() {
        assert_eq!(listed[position]["id"], session["id"]);
        let name = session["name"].as_str().unwrap();
        assert_keeps(&sandbox.json(&["sessions", name]), session, name);
    }
}

#[test]
fn every_append_can_be_restored() {
    let sandbox = old_home();
    let restore = |name| sandbox.ok(&["run", "claude", "--dry-run", "--session-restore", name]);
    let orders = restore("orders");
    let first = orders.find("Be terse.").expect(&orders);
    let second = orders.find("Explain each schema change.").expect(&orders);
    assert!(first < second, "{orders}");
    let release = restore("release");
    assert!(release.contains("Sign every tag."), "{release}");
    assert!(!release.contains("Be terse."), "{release}");
}

#[test]
fn a_lone_conversation_keeps_its_held_doc_and_gets_its_pinned_one() {
    let sandbox = old_home();
    assert_eq!(
        docs(&continue_lone(&sandbox, "claude", 2, MIGRATE)),
        [ICONS_DOC]
    );
    let session = sandbox.json(&["sessions", "claude-1"]);
    assert_eq!(session["context_paths"], json!([DB_DOC, ICONS_DOC]));
}

#[test]
fn a_lone_conversation_is_not_given_its_muted_doc() {
    let sandbox = old_home();
    assert!(!continue_lone(&sandbox, "gemini", 1, MIGRATE).contains(DB_DOC));
    sandbox.ok(&["mute", "--undo", "gemini-1", DB_DOC]);
    assert_eq!(
        docs(&continue_lone(&sandbox, "gemini", 2, MIGRATE)),
        [DB_DOC]
    );
}

#[test]
fn a_supervised_session_resumes_with_its_options_appends_and_ledger() {
    let sandbox = old_home();
    let running = Running {
        sandbox: &sandbox,
        id: sandbox.ok(&["resume", "orders", "-d"]).trim().into(),
    };
    running.await_status("idle");
    let args = running.args().join(" ");
    assert!(args.contains("--model opus"), "{args}");
    assert!(args.contains("--resume c15634"), "{args}");
    assert!(
        running
            .noted("append")
            .contains("Explain each schema change.")
    );

    assert_eq!(running.prompt(MIGRATE), "", "the doc is held");
    assert_eq!(running.prompt(RELEASE), "", "the doc is muted");
    sandbox.ok(&["mute", "--undo", &running.id, RELEASE_DOC]);
    assert_eq!(docs(&running.prompt(RELEASE)), [RELEASE_DOC]);
}

#[test]
fn the_configs_take_effect_with_one_warning_for_the_model_section() {
    let sandbox = old_home();
    let outcome = sandbox.run(&["select", MIGRATE]);
    assert!(outcome.stdout.contains(DB_DOC), "{outcome:?}");
    assert_eq!(
        outcome.stderr.matches("config.toml").count(),
        1,
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("delete the section `[model]`"),
        "{outcome:?}"
    );

    // The user's config turns the receipt on, and the project's turns it off again.
    let has_receipt = |conversation: &str| {
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.conversation = conversation.into();
        let reply = finish(&mut hooks.command(), &hooks.next_prompt(MIGRATE)).stdout;
        assert_eq!(docs(&context(&reply)), [DB_DOC]);
        reply.contains("systemMessage")
    };
    assert!(!has_receipt("with the project's config"));
    fs::remove_file(sandbox.path(".ctxsup/config.toml")).unwrap();
    assert!(has_receipt("without it"));
}

#[test]
fn the_index_is_still_current_and_serves_a_hook() {
    let sandbox = old_home();
    sandbox.ok(&["index", "--check"]);
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.flags = vec!["--index", ".ctxsup/index.json"];
    assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
}

#[test]
fn installed_hooks_still_run_and_are_recognised_as_ours() {
    for (agent, name, place) in [
        ("claude", "claude-settings.json", "~/.claude/settings.json"),
        ("gemini", "gemini-settings.json", "~/.gemini/settings.json"),
        ("codex", "codex-config.toml", "~/.codex/config.toml"),
    ] {
        let sandbox = old_home();
        std::os::unix::fs::symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
        let settings = fixture(&sandbox, name);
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

#[test]
fn deliveries_without_a_repository_count_for_the_one_that_they_were_made_in() {
    let listing = old_home().json(&["docs"]);
    let mut docs = listing["docs"].as_array().unwrap().iter();
    assert_eq!(docs.find(|doc| doc["path"] == DB_DOC).unwrap()["sent"], 2);
}
