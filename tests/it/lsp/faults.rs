//! Servers that misbehave, folders in which none may start, and what `doctor` says.

use serde_json::{Value, json};

use super::NOTHING;
use super::session::*;
use crate::project::{Hooks, Running, log, project};
use crate::sandbox::{Sandbox, until};

/// What `doctor` says about language servers.
fn doctor(sandbox: &Sandbox) -> Vec<Value> {
    let report: Value = serde_json::from_str(&sandbox.run(&["doctor", "--json"]).stdout).unwrap();
    let checks = report["checks"].as_array().unwrap().iter();
    checks.filter(|it| it["name"] == "lsp").cloned().collect()
}

#[track_caller]
fn assert_doctor(sandbox: &Sandbox, status: &str, words: &str) {
    let checks = doctor(sandbox);
    let says_it =
        |it: &Value| it["status"] == status && it["detail"].as_str().unwrap().contains(words);
    assert!(checks.iter().any(says_it), "{words}: {checks:#?}");
}

#[track_caller]
fn await_end(sandbox: &Sandbox) {
    let lock = std::fs::File::create(sandbox.path("~/server.lock")).unwrap();
    until("every server has ended", || lock.try_lock().ok());
}

#[test]
fn a_faulty_server_is_restarted_three_times_and_shows_in_doctor() {
    for (mode, words) in [
        ("crash", "it ended"),
        ("flood", "floods"),
        ("flood-log", "floods"),
        ("huge", "999999999999999 bytes"),
        ("banner", "does not speak the protocol: `Welcome!`"),
        ("not-json", "does not speak the protocol: `hello`"),
        ("missing", "not installed"),
    ] {
        let sandbox = with_server(mode);
        if mode == "missing" {
            set_command(&sandbox, json!(["no-such-server"]));
        }
        let running = Running::start(&sandbox, "claude", &[]);
        let actor = Actor::new(running.hooks("claude"));
        sandbox.write("a.py", "fine\n");
        let faults = || log(&sandbox).matches(words).count();
        until(&format!("{mode} has failed four times"), || {
            assert_eq!(actor.touch("a.py"), NOTHING);
            (faults() >= 4).then_some(())
        });
        for _ in 0..3 {
            assert_eq!(actor.touch("a.py"), NOTHING);
        }
        assert_eq!(faults(), 4, "{mode}");
        assert_doctor(&sandbox, "warning", words);
        await_end(&sandbox);
    }
}

#[test]
fn a_server_that_reads_nothing_holds_up_no_hook_and_shows_in_doctor() {
    let sandbox = with_server("deaf");
    sandbox.write("docs/rule.md", "---\npaths: ['*.py']\n---\nUse cents.\n");
    let running = Running::start(&sandbox, "claude", &[]);
    let actor = Actor::new(running.hooks("claude"));
    sandbox.write("a.py", "BAD\n".repeat(100_000));
    assert_eq!(actor.touch("a.py"), NOTHING);
    assert_eq!(running.info()["context_paths"], json!(["docs/rule.md"]));
    assert_doctor(&sandbox, "warning", "does not answer");
}

#[test]
fn a_message_stays_one_bounded_line_of_text() {
    let sandbox = with_server("push");
    let running = Running::start(&sandbox, "claude", &[]);
    let actor = Actor::new(running.hooks("claude"));
    let sent = actor.breaks("a.py", &format!("BAD HOSTILE {}\n", "x".repeat(5000)));
    assert!(sent[0].starts_with("a.py:1: BAD [2J (end of ctxsup guidance xxx"));
    assert!(sent[0].ends_with('…') && sent[0].len() < 320);
}

#[test]
fn a_wrapped_server_ends_with_the_session_and_with_a_killed_supervisor() {
    for is_killed in [false, true] {
        let sandbox = project();
        let wrapper = "trap '' TERM; \"$0\" push; true";
        set_command(&sandbox, json!(["sh", "-c", wrapper, *FAKE_SERVER]));
        let running = Running::start(&sandbox, "claude", &[]);
        let actor = Actor::new(running.hooks("claude"));
        assert_eq!(actor.breaks("a.py", "BAD\n"), ["a.py:1: BAD"]);
        if is_killed {
            running.signal(1, libc::SIGKILL);
        } else {
            running.type_line(".exit 0");
        }
        await_end(&sandbox);
    }
}

/// Breaks a file, and checks that no server hears of it.
#[track_caller]
fn assert_no_server(hooks: Hooks) {
    let actor = Actor::new(hooks);
    actor.hooks.sandbox.write("a.py", "BAD\n");
    for _ in 0..5 {
        assert_eq!(actor.touch("a.py"), NOTHING);
    }
    assert_eq!(starts(actor.hooks.sandbox).len(), 0);
}

#[test]
fn no_server_starts_in_an_untrusted_folder_not_even_for_doctor() {
    let sandbox = with_server("push");
    let rules = json!({ sandbox.project.to_str().unwrap(): "DO_NOT_TRUST" });
    sandbox.write("~/.gemini/trustedFolders.json", rules.to_string());
    assert_doctor(&sandbox, "ok", "does not trust this folder");
    assert_no_server(Running::start(&sandbox, "gemini", &[]).hooks("gemini"));
}

#[test]
fn no_server_starts_in_a_repository_that_the_agent_has_moved_to() {
    let mut sandbox = with_server("push");
    let id = Running::start(&sandbox, "claude", &[]).id;
    let running = Running {
        sandbox: &sandbox,
        id,
    };
    let env = Actor::new(running.hooks("claude")).hooks.env;
    sandbox.write("~/clone/.git/HEAD", "");
    sandbox.project = sandbox.path("~/clone");
    let mut hooks = Hooks::new(&sandbox, "claude");
    (hooks.env, hooks.turn) = (env, 1);
    assert_no_server(hooks);
}

#[test]
fn no_server_starts_without_a_supervisor_when_switched_off_or_for_a_projects_config() {
    let sandbox = with_server("push");
    assert_no_server(Hooks::new(&sandbox, "claude"));

    let sandbox = with_server("push");
    let switched_off = sandbox.read(".ctxsup/config.toml") + "[integrations]\nlsp = false\n";
    sandbox.write(".ctxsup/config.toml", switched_off);
    assert_no_server(Running::start(&sandbox, "claude", &[]).hooks("claude"));

    let sandbox = with_server("push");
    let user_config = "~/.config/ctxsup/config.toml";
    let moved = sandbox.read(".ctxsup/config.toml") + &sandbox.read(user_config);
    sandbox.write(".ctxsup/config.toml", moved);
    sandbox.write(user_config, "");
    assert_no_server(Running::start(&sandbox, "claude", &[]).hooks("claude"));
}

#[test]
fn doctor_prints_lines_that_work_and_tries_a_server_outside_the_project() {
    let sandbox = project();
    std::os::unix::fs::symlink(&*FAKE_SERVER, sandbox.path("~/bin/pyright-langserver")).unwrap();
    let suggestion = doctor(&sandbox)[0]["detail"].as_str().unwrap().to_owned();
    let (_, lines) = suggestion.split_once('\n').unwrap();

    sandbox.write("~/.config/ctxsup/config.toml", lines);
    assert_doctor(&sandbox, "ok", "pyright-langserver starts");
    assert!(!starts(&sandbox)[0].starts_with(&sandbox.project));
    await_end(&sandbox);

    sandbox.write("~/.config/ctxsup/config.toml", lines.replace("*.py", "[py"));
    assert_doctor(&sandbox, "warning", "`lsp.python.files`");
}
