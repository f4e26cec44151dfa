//! Telling sessions apart, answering them from outside, and getting them back after tmux has ended.

use serde_json::json;

use crate::project::*;
use crate::sandbox::{CTXSUP, until};
use crate::side_by_side::{TREE, commit, repository, start_in_worktree};

const QUESTION: &str = "Run $(touch ran) #{pane_id}?";

/// Has the fake agent show a dialog and note the next key.
fn ask(running: &Running) {
    running.sandbox.write(
        "~/dialog",
        format!("─────\n {QUESTION}\n ❯ 1. Yes\n   2. No\n"),
    );
    running.type_line(".shell cat ~/dialog; read -n1 key; echo $key >~/key");
    running
        .hooks("claude")
        .event("PermissionRequest", json!({}));
    running.await_status("waiting");
}

#[test]
fn sessions_are_named_after_their_branch_and_show_their_task_and_their_clash() {
    let sandbox = repository();
    let first = start_in_worktree(&sandbox);
    Running::start(&sandbox, "claude", &["--worktree", "try/two"]);
    assert_eq!(start_in_worktree(&sandbox).info()["name"], "api-2");
    let row = json!({"type": "user", "message": {"content": "fix the\n\u{1b}[2Jlogin page"}});
    sandbox.write("~/transcript.jsonl", format!("{row}\n"));
    first.hooks("claude").prompt("thanks");
    assert_eq!(first.info()["task"], "fix the [2Jlogin page");

    commit(&sandbox, TREE, "a.py", "x = 1\n");
    assert_eq!(first.info()["conflicts"], json!([]));
    commit(&sandbox, ".ctxsup/worktrees/try-two", "a.py", "x = 2\n");
    assert_eq!(
        first.info()["conflicts_with"],
        json!([{"branch": "try/two", "paths": ["a.py"]}])
    );
    assert!(
        sandbox
            .ok(&["sessions"])
            .contains("try/two conflicts with api in a.py")
    );
}

#[test]
fn a_question_reaches_the_notify_command_as_text_and_is_answered_from_top() {
    let sandbox = repository();
    sandbox.write(
        "~/.config/ctxsup/config.toml",
        "[notify]\ncommand = ['sh', '-c', 'printenv CTXSUP_QUESTION >~/asked']\n",
    );
    let running = start_in_worktree(&sandbox);
    ask(&running);
    let read = |file| {
        until(file, || {
            std::fs::read_to_string(sandbox.path(file))
                .ok()
                .filter(|it| !it.is_empty())
        })
    };
    assert_eq!(read("~/asked").trim(), QUESTION);
    assert_eq!(
        sandbox
            .run(&["answer", "api", "1", "--question", "Another?"])
            .code,
        1
    );
    assert_eq!(sandbox.run(&["answer", "api", "3"]).code, 1);

    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup top");
    terminal.shows(&format!("asks: {QUESTION}"));
    terminal.shows("2. No");
    terminal.tmux(&["send-keys", "a"]);
    terminal.shows("answer api");
    terminal.tmux(&["send-keys", "2"]);
    assert_eq!(read("~/key"), "2\n");
    assert!(!sandbox.path(TREE).join("ran").exists());
}

#[test]
fn top_ignores_a_paste_and_shows_the_diff_and_merges_after_its_program_was_replaced() {
    let sandbox = repository();
    let running = start_in_worktree(&sandbox);
    commit(&sandbox, TREE, "a.py", "x = 1\n");
    let program = sandbox.path("~/installed");
    std::fs::hard_link(CTXSUP, &program)
        .or_else(|_| std::fs::copy(CTXSUP, &program).map(drop))
        .unwrap();
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("PAGER=cat ~/installed top");
    terminal.shows("↑1 ↓0");
    std::fs::remove_file(&program).unwrap();
    std::os::unix::fs::symlink(CTXSUP, &program).unwrap();

    terminal.tmux(&["set-buffer", "xy", ";", "paste-buffer", "-p"]);
    terminal.shows("the paste was ignored");
    assert_eq!(running.info()["status"], "idle");
    for (key, shown) in [
        ("v", "Enter returns"),
        ("Enter", "COMMITS"),
        ("m", "merge api"),
        ("y", "merged api into main"),
    ] {
        terminal.tmux(&["send-keys", key]);
        assert_eq!(terminal.shows(shown).contains("+x = 1"), key == "v");
    }
    assert_eq!(sandbox.read("a.py"), "x = 1\n");
}

#[test]
fn resume_all_reopens_what_tmux_took_along_and_not_what_the_user_ended() {
    let sandbox = project();
    let [stopped, exited, closed, killed, also_killed] =
        [(); 5].map(|()| Running::start(&sandbox, "claude", &[]));
    sandbox.ok(&["stop", &stopped.id]);
    exited.type_line(".exit 0");
    closed.tmux("kill-pane", &[]);
    exited.await_status("exited");
    closed.await_status("exited");
    let socket = killed.info()["tmux"]["socket"].as_str().unwrap().to_owned();
    sandbox
        .command("tmux")
        .args(["-S", &socket, "kill-server"])
        .status()
        .unwrap();
    killed.await_status("exited");
    also_killed.await_status("exited");

    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup top");
    assert_eq!(terminal.shows("q quit").matches("interrupted").count(), 2);
    assert_eq!(
        sandbox.ok(&["resume", "--all"]),
        format!("{}\n{}\n", killed.id, also_killed.id)
    );
    killed.await_status("idle");
    assert_eq!(sandbox.ok(&["resume", "--all"]), "");
}
