//! Living with sessions: status, send, wait, stop, resume, rm, pin, mute, top and doctor.

use serde_json::json;

use crate::project::*;
use crate::sandbox::{CTXSUP, finish, until};

#[test]
fn status_follows_the_agents_events_and_a_wait_calls_the_user() {
    let sandbox = project();
    sandbox.write(
        "~/.config/ctxsup/config.toml",
        "[notify]\ncommand = ['sh', '-c', 'echo $CTXSUP_NAME >> ~/called']",
    );
    let running = Running::start(&sandbox, "claude", &["--name", "api"]);
    sandbox.ok(&["send", "api", "keep working"]);
    assert_eq!(running.info()["status"], "working");
    assert_eq!(sandbox.run(&["wait", "api", "--timeout", "0.1"]).code, 1);
    running.type_line(".event PermissionRequest");
    assert_eq!(sandbox.ok(&["wait", "api"]), "waiting\n");
    until("the user is called", || {
        std::fs::read(sandbox.path("~/called"))
            .ok()
            .filter(|called| called == b"api\n")
    });
    assert!(
        running
            .tmux("display-message", &["-p", "#{E:status-right}"])
            .contains("api is waiting")
    );

    let refused = sandbox.run(&["send", "api", "yes", "--timeout", "0.3"]);
    assert!(
        refused.code == 1 && refused.stderr.contains("waiting for your answer"),
        "{refused:?}"
    );
    running.type_line(".event Stop");
    running.await_status("idle");
    assert_eq!(running.noted("prompts"), "keep working\n");
}

#[test]
fn send_never_types_over_a_draft() {
    let sandbox = project();
    let running = Running::start(&sandbox, "gemini", &[]);
    running.tmux("send-keys", &["-l", "my draft"]);
    assert!(
        sandbox
            .run(&["send", &running.id, "hello", "--timeout", "1"])
            .stderr
            .contains("holds a draft")
    );
    running.prompt(" ends here");
    assert_eq!(
        finish(
            sandbox
                .command(CTXSUP)
                .args(["send", &running.id[..6], "-"]),
            b"- from stdin\n"
        )
        .code,
        0
    );
    running.noted("reply.2");
    assert_eq!(
        running.noted("prompts"),
        "my draft ends here\n- from stdin\n"
    );
}

#[test]
fn names_are_exact() {
    let sandbox = project();
    let longer = Running::start(&sandbox, "claude", &["--name", "api-2"]);
    assert!(
        sandbox
            .run(&["stop", "api"])
            .stderr
            .contains("no session is called `api`")
    );
    let api = Running::start(&sandbox, "claude", &["--name", "api"]);
    assert!(
        sandbox
            .run(&["run", "claude", "-d", "--name", "api"])
            .stderr
            .contains("is running")
    );
    assert_eq!(sandbox.run(&["rm", "api"]).code, 1);
    sandbox.ok(&["stop", "api"]);
    assert_eq!(api.info()["exit_code"], json!(143));
    assert_eq!(longer.info()["status"], json!("idle"));
    sandbox.ok(&["rm", "api"]);
    sandbox.ok(&["rm", "--force", "api-2"]);
    assert_eq!(sandbox.json(&["sessions"]), json!([]));
}

#[test]
fn after_the_server_is_killed_resume_reopens_the_conversation_with_its_appends_and_ledger() {
    let sandbox = project();
    let running = Running::start(
        &sandbox,
        "claude",
        &[
            "--append-system-prompt",
            "Be terse.",
            "--",
            "--model",
            "m",
            "secret task",
        ],
    );
    running.prompt(MIGRATE);
    assert_eq!(
        sandbox.ok(&["resume", &running.id, "-d"]).trim(),
        running.id
    );
    let before = running.info();
    finish(
        sandbox.command("tmux").args([
            "-S",
            before["tmux"]["socket"].as_str().unwrap(),
            "kill-server",
        ]),
        b"",
    );
    // A new tmux server reuses the pane id, which must not make the old session look alive.
    let other = Running::start(&sandbox, "codex", &[]);
    assert_eq!(other.info()["tmux"], before["tmux"]);
    assert_eq!(running.info()["status"], json!("exited"));
    assert!(
        sandbox
            .run(&["attach", &running.id])
            .stderr
            .contains("ctxsup resume")
    );

    std::fs::remove_file(sandbox.path(&format!("~/out/{}/append", running.id))).unwrap();
    let resumed = finish(
        sandbox
            .command(CTXSUP)
            .current_dir("/")
            .args(["resume", &running.id, "-d"]),
        b"",
    );
    assert_eq!(resumed.stdout.trim(), running.id, "{resumed:?}");
    running.await_status("idle");
    assert!(
        running.args().ends_with(
            &[
                "--resume",
                before["conversation"].as_str().unwrap(),
                "--model",
                "m"
            ]
            .map(String::from)
        )
    );
    assert!(
        running.noted("append").contains("Be terse.")
            && running.noted("cwd").ends_with("/project\n")
    );
    assert_eq!(running.prompt(MIGRATE), "");
    assert_eq!(sandbox.json(&["sessions"]).as_array().unwrap().len(), 2);
}

#[test]
fn a_worktree_is_a_project_of_its_own() {
    let mut sandbox = project();
    sandbox.write(
        "~/tree/.git",
        format!(
            "gitdir: {}/.git/worktrees/tree\n",
            sandbox.project.display()
        ),
    );
    sandbox.write(
        "~/tree/docs/database-migrations.md",
        DB_TEXT.replace("Never", "In this tree, never"),
    );
    sandbox.project = sandbox
        .write("~/tree/src/main.rs", "")
        .parent()
        .unwrap()
        .into();
    assert!(
        Running::start(&sandbox, "claude", &[])
            .prompt(MIGRATE)
            .contains("In this tree")
    );
}

#[test]
fn a_pinned_doc_is_kept_held_and_a_muted_one_kept_out() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    sandbox.ok(&["pin", &running.id, "icons.md"]);
    sandbox.ok(&["mute", &running.id, DB_DOC]);
    assert_eq!(docs(&running.prompt("thanks")), ["docs/icons.md"]);
    assert_eq!(running.prompt(MIGRATE), "");
    running.type_line(".clear");
    sandbox.ok(&["mute", "--undo", &running.id, DB_DOC]);
    assert_eq!(docs(&running.prompt(MIGRATE)), ["docs/icons.md", DB_DOC]);
    sandbox.write(".env", "KEY=1");
    assert!(
        sandbox
            .run(&["pin", &running.id, ".env"])
            .stderr
            .contains("none of the docs")
    );
}

#[test]
fn top_follows_the_sessions_and_enter_attaches() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &["--name", "api"]);
    assert!(sandbox.run(&["top"]).stderr.contains("ctxsup sessions"));
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup top; echo status=$?");
    terminal.shows("idle");
    running.prompt(MIGRATE);
    terminal.shows(DB_DOC);
    terminal.type_line("");
    terminal.shows("api · idle");
    terminal.tmux(&["send-keys", "C-\\", "d"]);
    terminal.shows("q quit");
    terminal.tmux(&["send-keys", "q"]);
    terminal.shows("status=0");
}

#[test]
fn top_puts_those_that_need_the_user_first_and_its_keys_act_on_the_chosen_one() {
    let sandbox = project();
    let asking = Running::start(&sandbox, "claude", &["--name", "asking"]);
    asking.prompt("keep working");
    asking.type_line(r".shell printf '\e[2J\e[H Shall I?\n ❯ 1. Yes\n'; read");
    asking.await_status("waiting");
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup top");
    terminal.shows("Shall I?");

    terminal.type_line("n--name fresh");
    let screen = terminal.shows("2 running");
    assert!(screen.find("asking") < screen.find("fresh"), "{screen}");
    let fresh = terminal.session();
    terminal.type_line("js--not a flag");
    assert_eq!(fresh.noted("prompts"), "--not a flag\n");
    terminal.shows("1 unread");

    terminal.tmux(&["send-keys", "-l", "xy"]);
    terminal.shows("1 running, 1 waiting for you, 0 unread, 1 ended");
    terminal.tmux(&["send-keys", "-l", "e"]);
    terminal.shows("exited");
    terminal.tmux(&["send-keys", "-l", "jdy"]);
    terminal.shows("0 ended");
    assert_eq!(sandbox.json(&["sessions"])[0]["name"], "asking");
}

#[test]
fn what_a_removed_session_was_sent_goes_with_the_last_conversation_that_holds_it() {
    let sandbox = project();
    let first = Running::start(&sandbox, "claude", &[]);
    first.prompt(MIGRATE);
    let conversation = first.info()["conversation"].as_str().unwrap().to_owned();
    sandbox.ok(&["stop", &first.id]);
    let second = Running::start(&sandbox, "claude", &["--", "--resume", &conversation]);
    let injections = || -> u32 {
        let db = rusqlite::Connection::open(sandbox.path("~/.local/state/ctxsup/sessions.db"));
        let count = "SELECT count(*) FROM injections";
        db.unwrap().query_row(count, [], |row| row.get(0)).unwrap()
    };
    sandbox.ok(&["rm", &first.id]);
    assert_eq!(injections(), 1);
    sandbox.ok(&["rm", "--force", &second.id]);
    assert_eq!(injections(), 0);
}

#[test]
fn doctor_names_each_problem_with_its_fix() {
    let sandbox = project();
    assert_eq!(sandbox.json(&["doctor"])["ok"], true);
    Hooks::new(&sandbox, "claude").call(b"{broken");
    sandbox.write(".ctxsup/config.toml", "enabled = 3");
    std::fs::remove_file(sandbox.path("~/bin/codex")).unwrap();
    let outcome = sandbox.run(&["doctor"]);
    assert_eq!(outcome.code, 1);
    for expected in [
        ".ctxsup/config.toml",
        "npm install -g @openai/codex",
        "not a hook's JSON",
    ] {
        assert!(
            outcome.stdout.contains(expected),
            "{expected}: {}",
            outcome.stdout
        );
    }
}
