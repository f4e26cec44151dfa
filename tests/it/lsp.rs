//! Errors from language servers, with a fake server under a real supervisor.

mod faults;
mod session;

use self::session::*;
use crate::project::{Running, log};

const NOTHING: [&str; 0] = [];

#[test]
fn a_new_error_goes_once_while_it_stands_and_again_if_it_comes_back() {
    for (agent, mode) in [
        ("claude", "push"),
        ("gemini", "pull"),
        ("codex", "unversioned"),
    ] {
        let sandbox = with_server(mode);
        write_old(&sandbox, "a.py", "BAD old\n");
        let running = Running::start(&sandbox, agent, &[]);
        let actor = Actor::new(running.hooks(agent));
        assert_eq!(actor.step(), NOTHING);
        assert_eq!(starts(&sandbox).len(), 0);
        assert_eq!(actor.touch("a.py"), NOTHING);
        await_check(&sandbox, "BAD old\n");

        let sent = actor.breaks("a.py", "BAD new\nWARN\nBAD old\n");
        assert_eq!(sent, ["a.py:1: BAD new"], "{mode}");
        assert_eq!(actor.edit("a.py", "\nBAD new\nBAD old\n"), NOTHING);
        assert_eq!(actor.edit("a.py", "fixed\nBAD old\n"), NOTHING);
        let sent = actor.breaks("a.py", "BAD old\n\nBAD new\n");
        assert_eq!(sent, ["a.py:3: BAD new"], "{mode}");

        let rows = running.info()["hints"].take();
        assert_eq!(rows.as_array().unwrap().len(), 2);
        assert_eq!(rows[0]["kind"], "diagnostic");
        assert_eq!(rows[0]["reason"], "fake, line 1: BAD new");
        assert_eq!(starts(&sandbox).len(), 1);
        assert_eq!(log(&sandbox), "");
    }
}

#[test]
fn old_errors_are_known_from_git_in_a_file_that_was_never_read() {
    let sandbox = with_server("push");
    write_old(&sandbox, "clean.py", "BAD committed\n");
    sandbox.git(&["init", "-q"]);
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", "first"]);
    write_old(&sandbox, "dirty.py", "BAD uncommitted\n");
    write_old(&sandbox, "other.py", "BAD elsewhere\n");
    let running = Running::start(&sandbox, "codex", &[]);
    let actor = Actor::new(running.hooks("codex"));

    let sent = actor.breaks("clean.py", "BAD committed\nBAD 1\n");
    assert_eq!(sent, ["clean.py:2: BAD 1"]);
    let sent = actor.breaks("dirty.py", "BAD 2\nBAD uncommitted\n");
    assert_eq!(sent, ["dirty.py:1: BAD 2"]);
    assert_eq!(actor.breaks("new é.py", "BAD 3\n"), ["new é.py:1: BAD 3"]);
}

#[test]
fn a_late_report_goes_with_a_later_call_unless_the_text_has_changed_again() {
    for mode in ["push", "pull", "unversioned"] {
        let sandbox = with_server(mode);
        let running = Running::start(&sandbox, "claude", &[]);
        let actor = Actor::new(running.hooks("claude"));
        assert_eq!(actor.breaks("a.py", "BAD first\n"), ["a.py:1: BAD first"]);
        let hold = sandbox.write("~/hold", "");
        for text in ["BAD outdated\n", "\nBAD present\n"] {
            sandbox.write("a.py", text);
            assert_eq!(actor.touch("a.py"), NOTHING);
        }
        std::fs::remove_file(hold).unwrap();
        assert_eq!(actor.or_later(vec![]), ["a.py:2: BAD present"], "{mode}");
    }
}

#[test]
fn a_prompt_that_names_a_file_or_asks_for_it_gets_old_errors_too() {
    let sandbox = with_server("push");
    write_old(&sandbox, "src/a.py", "BAD a\n");
    write_old(&sandbox, "src/b.py", "BAD b\n");
    write_old(&sandbox, "src/c.py", "BAD c\n");
    sandbox.git(&["init", "-q"]);
    let running = Running::start(&sandbox, "claude", &[]);
    let mut actor = Actor::new(running.hooks("claude"));

    assert_eq!(actor.asks("look at @src/a.py."), ["src/a.py:1: BAD a"]);
    assert_eq!(actor.asks("and `b.py`?"), ["src/b.py:1: BAD b"]);
    assert_eq!(actor.asks("fix the type errors"), ["src/c.py:1: BAD c"]);

    // What the user breaks between two turns is not the agent's doing.
    sandbox.write("src/a.py", "BAD of the user's\n");
    assert_eq!(actor.hooks.prompt("thanks"), "");
    await_check(&sandbox, "BAD of the user's\n");
    assert_eq!(actor.touch("src/a.py"), NOTHING);
}

#[test]
fn ten_errors_are_listed_and_the_others_wait_until_those_are_fixed() {
    let sandbox = with_server("push");
    let running = Running::start(&sandbox, "claude", &[]);
    let actor = Actor::new(running.hooks("claude"));
    let text: String = (1..=12).map(|line| format!("BAD {line}\n")).collect();
    let sent = actor.breaks("a.py", &text);
    assert_eq!(sent[9..], ["a.py:10: BAD 10", "and 2 more"]);
    assert_eq!(actor.step(), NOTHING);
    let sent = actor.breaks("a.py", "BAD 11\nBAD 12\n");
    assert_eq!(sent, ["a.py:1: BAD 11", "a.py:2: BAD 12"]);
}

#[test]
fn a_subagent_hears_of_the_files_that_it_touches_and_has_its_own_ledger() {
    let sandbox = with_server("push");
    let running = Running::start(&sandbox, "claude", &[]);
    let parent = Actor::new(running.hooks("claude"));
    let subagent = Actor {
        hooks: running.hooks("claude"),
        subagent: Some("helper"),
    };
    assert_eq!(subagent.breaks("a.py", "BAD\n"), ["a.py:1: BAD"]);
    assert_eq!(parent.step(), NOTHING);
    assert_eq!(parent.or_later(parent.touch("a.py")), ["a.py:1: BAD"]);
    assert_eq!(subagent.touch("a.py"), NOTHING);
}

#[test]
fn a_server_starts_at_the_nearest_marker_of_its_language_inside_the_project() {
    let sandbox = with_server("push");
    for marker in ["~/pyproject.toml", "api/pyproject.toml", "web/package.json"] {
        sandbox.write(marker, "");
    }
    let running = Running::start(&sandbox, "claude", &[]);
    let actor = Actor::new(running.hooks("claude"));
    for path in ["api/src/a.py", "api/b.py", "web/c.py"] {
        let sent = actor.breaks(path, &format!("BAD in {path}\n"));
        assert_eq!(sent, [format!("{path}:1: BAD in {path}")]);
    }
    let roots: Vec<_> = starts(&sandbox);
    assert_eq!(roots, [sandbox.path("api"), sandbox.project.clone()]);
}

#[test]
fn a_server_is_told_of_a_new_file_before_it_checks_one_that_may_import_it() {
    let sandbox = with_server("push");
    let running = Running::start(&sandbox, "claude", &[]);
    let agent = Actor::new(running.hooks("claude"));
    agent.edit("main.py", "first\n");
    sandbox.write("helper.py", "made by a command\n");
    agent.touch("helper.py");
    agent.edit("main.py", "import helper\n");
    let log = session::server_log(&sandbox);
    let before = log.split("checked import helper").next().unwrap();
    assert!(
        before
            .lines()
            .any(|line| line.starts_with("told of") && line.ends_with("helper.py")),
        "{log}"
    );
}
