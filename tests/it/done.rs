//! The end of a turn: when it counts, who is told, and how its reply is read.

use std::io::Write;

use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{Sandbox, until};

const TRANSCRIPT: &str = "~/transcript.jsonl";

fn add_rows(sandbox: &Sandbox, file: &str, rows: &[Value]) {
    let mut options = std::fs::File::options();
    let file = options.create(true).append(true).open(sandbox.path(file));
    let text: String = rows.iter().map(|row| format!("{row}\n")).collect();
    file.unwrap().write_all(text.as_bytes()).unwrap();
}

fn claude_says(id: &str, text: &str) -> Value {
    let message = json!({"id": id, "content": [{"type": "text", "text": text}]});
    json!({"type": "assistant", "uuid": text, "message": message})
}

fn claude_ends_turn() -> Value {
    json!({"type": "system", "subtype": "turn_duration", "uuid": "end"})
}

fn codex_event(kind: &str) -> Value {
    json!({"type": "event_msg", "payload": {"type": kind}})
}

fn note_calls(sandbox: &Sandbox) {
    sandbox.write(
        "~/.config/ctxsup/config.toml",
        "[notify]\non = ['done']\ncommand = ['sh', '-c', 'echo $CTXSUP_EVENT >> ~/called']",
    );
}

#[track_caller]
fn await_calls(sandbox: &Sandbox, expected: &str) {
    until(&format!("the calls are {expected:?}"), || {
        let calls = std::fs::read_to_string(sandbox.path("~/called")).ok()?;
        (calls == expected).then_some(())
    });
}

#[track_caller]
fn assert_still_at_work(running: &Running) {
    let waited = running
        .sandbox
        .run(&["wait", &running.id, "--timeout", "1.5"]);
    assert!(waited.stderr.contains("still at work"), "{waited:?}");
}

#[test]
fn a_turn_ends_once_after_the_users_stop_hook_has_let_go() {
    let sandbox = project();
    note_calls(&sandbox);
    let running = Running::start(&sandbox, "claude", &[]);
    let mut hooks = running.hooks("claude");
    hooks.prompt("make the tests pass");
    add_rows(&sandbox, TRANSCRIPT, &[claude_says("1", "Done.")]);
    hooks.event("Stop", json!({}));
    assert_still_at_work(&running);
    assert_eq!(running.info()["unread"], false);

    let rows = [claude_says("2", "Now they pass."), claude_ends_turn()];
    hooks.event("Stop", json!({}));
    add_rows(&sandbox, TRANSCRIPT, &rows);
    assert_eq!(sandbox.ok(&["wait", &running.id]), "idle\n");
    assert_eq!(running.info()["unread"], true);
    await_calls(&sandbox, "done\n");

    hooks.event("Stop", json!({}));
    hooks.event("Notification", json!({"notification_type": "idle_prompt"}));
    assert_eq!(sandbox.ok(&["capture", &running.id]), "Now they pass.\n");
    until("the status line has no mark", || {
        let line = running.tmux("display-message", &["-p", "#{E:status-left}"]);
        line.ends_with("idle\n").then_some(())
    });
    assert_eq!(running.info()["unread"], false);
    assert_eq!(sandbox.read("~/called"), "done\n");
}

#[test]
fn claudes_background_subagent_holds_the_turn_open_and_a_server_does_not() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    let mut hooks = running.hooks("claude");
    let with_task = |kind| json!({"background_tasks": [{"type": kind, "status": "running"}]});
    hooks.prompt("look into it");
    add_rows(&sandbox, TRANSCRIPT, &[claude_ends_turn()]);
    hooks.event("Stop", with_task("subagent"));
    hooks.event("Notification", json!({"notification_type": "idle_prompt"}));
    assert_still_at_work(&running);
    hooks.prompt("<task-notification>");
    hooks.event("Stop", with_task("shell"));
    assert_eq!(sandbox.ok(&["wait", &running.id]), "idle\n");
}

#[test]
fn codexs_background_subagent_holds_the_turn_open() {
    let sandbox = project();
    let running = Running::start(&sandbox, "codex", &[]);
    let mut hooks = running.hooks("codex");
    hooks.prompt("look into it");
    add_rows(&sandbox, "~/sub.jsonl", &[codex_event("task_started")]);
    let start = json!({"hook_event_name": "SubagentStart", "session_id": hooks.conversation,
                       "agent_id": "sub", "transcript_path": sandbox.path("~/sub.jsonl")});
    hooks.call(start.to_string().as_bytes());
    hooks.event("Stop", json!({}));
    add_rows(&sandbox, TRANSCRIPT, &[codex_event("task_complete")]);
    assert_still_at_work(&running);
    add_rows(&sandbox, "~/sub.jsonl", &[codex_event("task_complete")]);
    assert_eq!(sandbox.ok(&["wait", &running.id]), "idle\n");
}

#[test]
fn an_unknown_dialog_is_waiting_until_it_is_closed() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    running.prompt("keep working");
    running.type_line(r".shell printf '\e[2J\e[H\e[?25lShall I?'; read; printf '\e[2J\e[H'");
    assert_eq!(sandbox.ok(&["wait", &running.id]), "waiting\n");
    let screen = sandbox.ok(&["capture", &running.id, "--screen"]);
    assert_eq!(screen, "Shall I?\n");
    running.type_line("");
    running.await_status("idle");

    if cfg!(target_os = "linux") {
        // By now the supervisor has stopped looking at the idle session.
        std::thread::sleep(std::time::Duration::from_secs(2));
        running.type_line(r".shell printf '\e[2J\e[HUpdate now?'; read");
        running.await_status("waiting");
    }
}

#[test]
fn a_turn_is_unread_until_the_user_looks_or_prompts() {
    let sandbox = project();
    let running = Running::start(&sandbox, "gemini", &["--name", "api"]);
    assert_eq!(running.info()["unread"], false);
    running.prompt("hello");
    running.await_status("idle");
    assert!(sandbox.ok(&["sessions"]).contains("idle, unread"));
    until("the status line has the mark", || {
        let line = running.tmux("display-message", &["-p", "#{E:status-right}"]);
        line.contains("api is unread").then_some(())
    });
    running.prompt("keep working");
    assert_eq!(running.info()["unread"], false);

    running.type_line(".event AfterAgent");
    running.await_status("idle");
    assert_eq!(running.info()["unread"], true);
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup attach api");
    until("the turn is read", || {
        (running.info()["unread"] == false).then_some(())
    });
}

#[test]
fn wait_takes_several_sessions() {
    let sandbox = project();
    let slow = Running::start(&sandbox, "claude", &["--name", "slow"]);
    Running::start(&sandbox, "claude", &["--name", "quick"]);
    slow.prompt("keep working");
    let first = sandbox.ok(&["wait", "slow", "quick", "--any"]);
    assert_eq!(first, "quick idle\n");
    let both = sandbox.run(&["wait", "slow", "quick", "--timeout", "0.1"]);
    assert!(both.stderr.contains("slow is still at work"), "{both:?}");
    assert_eq!(sandbox.run(&["wait", "quick", "typo", "--any"]).code, 1);
    sandbox.ok(&["stop", "slow"]);
    let both = sandbox.ok(&["wait", "slow", "quick"]);
    assert_eq!(both, "slow exited\nquick idle\n");
}

#[test]
fn capture_prints_the_last_reply_in_each_clis_transcript() {
    let mut of_subagent = claude_says("3", "A subagent's.");
    of_subagent["isSidechain"] = true.into();
    let claude = vec![
        claude_says("1", "Earlier."),
        claude_says("2", "One."),
        claude_says("2", "Two."),
        of_subagent,
    ];
    let parts = json!([{"text": "Hmm.", "thought": true}, {"text": "One.\n\nTwo."}]);
    let gemini = vec![
        json!({"id": "a", "type": "gemini", "content": "One."}),
        json!({"$patch": {"updates": [{"id": "a", "content": parts}]}}),
        json!({"id": "b", "type": "user", "content": "Again."}),
        json!({"id": "c", "type": "gemini", "content": "Taken back."}),
        json!({"$rewindTo": "b"}),
    ];
    let codex_says = |role, text| {
        let payload = json!({"type": "message", "role": role, "content": [{"text": text}]});
        json!({"type": "response_item", "payload": payload})
    };
    let codex = vec![
        codex_says("assistant", "Earlier."),
        codex_says("assistant", "One.\n\nTwo."),
        codex_says("user", "<subagent_notification>"),
    ];
    for (agent, rows) in [("claude", claude), ("gemini", gemini), ("codex", codex)] {
        let sandbox = project();
        let mut hooks = Hooks::new(&sandbox, agent);
        hooks.prompt("hello");
        let early = sandbox.run(&["capture", "first"]);
        assert!(early.stderr.contains("has not replied yet"), "{early:?}");
        add_rows(&sandbox, TRANSCRIPT, &rows);
        hooks.event(
            if agent == "gemini" {
                "AfterAgent"
            } else {
                "Stop"
            },
            json!({}),
        );
        assert_eq!(sandbox.ok(&["capture", "first"]), "One.\n\nTwo.\n");
    }
}

#[test]
fn a_turn_that_failed_or_was_cancelled_has_no_reply() {
    let user = |text: &str| json!({"type": "user", "uuid": text, "id": text, "content": text, "message": {"content": text}});
    let codex = |role: &str, text: &str| json!({"type": "response_item", "payload": {"type": "message", "role": role, "content": [{"text": text}]}});
    let gemini = |kind: &str, text: &str| json!({"type": kind, "id": text, "content": text});
    let api_error = json!({"type": "assistant", "uuid": "e", "isApiErrorMessage": true, "message": {"content": "API Error"}});
    let removal = json!({"$patch": {"removeIds": ["second"]}});
    for (agent, second_turn, problem) in [
        ("claude", vec![user("second"), api_error], "failed"),
        (
            "claude",
            vec![user("second"), user("[Request interrupted by user]")],
            "cancelled",
        ),
        ("claude", vec![user("second")], "no reply"),
        (
            "gemini",
            vec![user("second"), removal, gemini("error", "400")],
            "failed",
        ),
        (
            "gemini",
            vec![
                user("second"),
                gemini("info", "Request cancelled."),
                json!({"$rewindTo": "second"}),
            ],
            "cancelled",
        ),
        (
            "codex",
            vec![codex("user", "second"), codex_event("task_complete")],
            "failed",
        ),
        (
            "codex",
            vec![codex("user", "second"), codex_event("turn_aborted")],
            "cancelled",
        ),
    ] {
        let sandbox = project();
        let reply = match agent {
            "claude" => claude_says("1", "YES"),
            "gemini" => gemini("gemini", "YES"),
            _ => codex("assistant", "YES"),
        };
        add_rows(&sandbox, TRANSCRIPT, &[]);
        Hooks::new(&sandbox, agent).prompt("is it safe");
        add_rows(&sandbox, TRANSCRIPT, &[reply]);
        assert_eq!(sandbox.ok(&["capture", "first"]), "YES\n");
        add_rows(&sandbox, TRANSCRIPT, &second_turn);
        let outcome = sandbox.run(&["capture", "first"]);
        assert!(
            outcome.code == 1 && outcome.stderr.contains(problem),
            "{agent}: {outcome:?}"
        );
    }
}

#[test]
fn without_a_supervisor_a_turn_ends_when_the_transcript_says_so() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt("make the tests pass");
    add_rows(&sandbox, TRANSCRIPT, &[claude_says("1", "Done.")]);
    hooks.event("Stop", json!({}));
    assert_eq!(sandbox.run(&["wait", "first", "--timeout", "0.3"]).code, 1);
    add_rows(&sandbox, TRANSCRIPT, &[claude_ends_turn()]);
    assert_eq!(sandbox.ok(&["wait", "first"]), "idle\n");
}
