//! Whatever breaks, the hook exits 0, the agent goes on, and no stored history is lost.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, finish, until};

const DB: &str = "~/.local/state/ctxsup/sessions.db";

fn history(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let injections = sandbox.json(&["sessions", session])["injections"].clone();
    injections
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["path"].as_str().unwrap().to_owned())
        .collect()
}

fn limit(command: &mut Command, resource: rustix::process::Resource, most: u64) -> &mut Command {
    let limit = rustix::process::Rlimit {
        current: Some(most),
        maximum: Some(most),
    };
    unsafe { command.pre_exec(move || Ok(rustix::process::setrlimit(resource, limit)?)) }
}

fn files_under(folder: &std::path::Path) -> Vec<std::path::PathBuf> {
    ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .flatten()
        .map(|entry| entry.into_path())
        .collect()
}

fn errors(log: &str) -> Vec<&str> {
    log.lines().filter(|line| line.contains("ERROR")).collect()
}

#[test]
fn sixteen_hooks_share_the_first_open_of_the_db() {
    let sandbox = project();
    // This lists the docs, and leaves the DB for the hooks to create.
    sandbox.ok(&["select", MIGRATE]);
    assert!(!sandbox.path(DB).exists());
    let contexts = Hooks::new(&sandbox, "claude").at_once(16, |number| {
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.conversation = format!("c{number}");
        hooks.next_prompt(MIGRATE)
    });
    assert_eq!(errors(&log(&sandbox)), [""; 0]);
    for context in &contexts {
        assert_eq!(docs(context), [DB_DOC]);
    }
    let sessions = sandbox.json(&["sessions"]);
    let sessions = sessions.as_array().unwrap();
    assert_eq!(sessions.len(), 16);
    for session in sessions {
        assert_eq!(session["context_paths"], json!([DB_DOC]));
    }
}

#[test]
fn a_locked_db_costs_one_prompt_its_context() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    running.prompt(RELEASE);
    let locker = Connection::open(sandbox.path(DB)).unwrap();
    locker.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_eq!(running.prompt(MIGRATE), "");
    assert_eq!(Hooks::new(&sandbox, "codex").prompt(MIGRATE), "");
    assert!(
        log(&sandbox).contains("sessions.db: database is locked"),
        "{}",
        log(&sandbox)
    );
    drop(locker);
    running.prompt(MIGRATE);
    assert_eq!(history(&sandbox, &running.id), [RELEASE_DOC, DB_DOC]);
}

#[test]
fn a_full_disk_loses_no_history() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt(RELEASE);
    for room in [0, 4096, 40_000] {
        assert_eq!(history(&sandbox, "first"), [RELEASE_DOC]);
        let payload =
            hooks.next_prompt("draw the icon on the icons grid, or the database migration");
        let outcome = finish(
            limit(&mut hooks.command(), rustix::process::Resource::Fsize, room),
            &payload,
        );
        assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""));
    }
    hooks.prompt(MIGRATE);
    assert_eq!(history(&sandbox, "first"), [RELEASE_DOC, DB_DOC]);
}

#[test]
fn a_read_only_db_is_left_as_it_is() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt(RELEASE);
    sandbox.ok(&["sessions"]);
    // A file's mode does not stop root. Byte 18 of the header is the format's write version, and
    // SQLite opens a file read-only when that is above 2.
    let mut bytes = fs::read(sandbox.path(DB)).unwrap();
    bytes[18] = 3;
    fs::write(sandbox.path(DB), &bytes).unwrap();
    assert_eq!(hooks.prompt(MIGRATE), "");
    assert!(log(&sandbox).contains("readonly"), "{}", log(&sandbox));
    assert_eq!(fs::read(sandbox.path(DB)).unwrap(), bytes);
    assert_eq!(history(&sandbox, "first"), vec![RELEASE_DOC.to_owned()]);
}

#[test]
fn a_damaged_db_is_set_aside_whole() {
    let damages: [fn(&mut Vec<u8>); 2] = [
        |bytes| *bytes = b"not a database".repeat(99),
        |bytes| bytes[4096..].fill(7),
    ];
    for (damage, with_log) in [(damages[0], true), (damages[0], false), (damages[1], false)] {
        let sandbox = project();
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.prompt(RELEASE);
        if !with_log {
            sandbox.ok(&["sessions"]);
        }
        let mut bytes = fs::read(sandbox.path(DB)).unwrap();
        damage(&mut bytes);
        fs::write(sandbox.path(DB), &bytes).unwrap();
        hooks.prompt(MIGRATE);
        assert_eq!(history(&sandbox, "first"), [DB_DOC]);
        let files = files_under(&sandbox.path("~/.local/state"));
        assert!(
            files
                .iter()
                .any(|file| fs::read(file).is_ok_and(|kept| kept == bytes)),
            "{files:?}"
        );
    }
}

#[test]
fn a_supervisor_goes_on_when_its_db_and_caches_are_deleted() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    running.prompt(RELEASE);
    fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    for suffix in ["", "-wal", "-shm"] {
        fs::remove_file(sandbox.path(&format!("{DB}{suffix}"))).unwrap();
    }
    sandbox.write(DB_DOC, format!("{DB_TEXT}More.\n"));
    running.hooks("claude").prompt(MIGRATE);
    assert_eq!(history(&sandbox, &running.id), [DB_DOC]);
}

#[test]
fn damaged_caches_are_rebuilt() {
    let sandbox = project();
    Hooks::new(&sandbox, "claude").prompt(MIGRATE);
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0xff),
        Vec::clear,
    ];
    for (round, damage) in damages.into_iter().enumerate() {
        for file in files_under(&sandbox.path("~/.cache"))
            .iter()
            .filter(|file| file.is_file())
        {
            let mut bytes = fs::read(file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert_eq!(
            docs(
                &Hooks {
                    conversation: round.to_string(),
                    ..Hooks::new(&sandbox, "claude")
                }
                .prompt(MIGRATE)
            ),
            [DB_DOC]
        );
    }
}

#[test]
fn a_db_from_a_newer_release_is_refused_by_name_and_left_alone() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt(RELEASE);
    let database = Connection::open(sandbox.path(DB)).unwrap();
    let version: i32 = database
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    assert_eq!(hooks.prompt(MIGRATE), "");
    let outcome = sandbox.run(&["sessions"]);
    assert_eq!(outcome.code, 1);
    assert!(
        outcome
            .stderr
            .contains("sessions.db was written by a newer ctxsup\nhint: upgrade"),
        "{outcome:?}"
    );

    database
        .pragma_update(None, "user_version", version)
        .unwrap();
    assert_eq!(history(&sandbox, "first"), [RELEASE_DOC]);
}

#[test]
fn hooks_killed_at_any_point_leave_a_sound_db() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    // The kills come later and later, from before the hook has started until after it has ended.
    let (mut killed_early, mut got_through) = (0, 0);
    let mut delay = Duration::from_micros(200);
    for step in 0.. {
        if got_through == 3 {
            break;
        }
        assert!(delay < Duration::from_secs(3), "no hook got through");
        delay = delay.mul_f32(1.1);
        hooks.conversation = format!("c{step}");
        let mut child = hooks
            .command()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child
            .stdin
            .take()
            .unwrap()
            .write_all(&hooks.next_prompt(MIGRATE))
            .unwrap();
        std::thread::sleep(delay);
        child.kill().unwrap();
        let printed = !child.wait_with_output().unwrap().stdout.is_empty();
        let recorded = sandbox
            .run(&["sessions", &hooks.conversation])
            .stdout
            .contains(DB_DOC);
        assert!(
            printed || !recorded,
            "a doc that was never printed is in the history"
        );
        killed_early += usize::from(!printed);
        got_through += usize::from(recorded);
    }
    assert!(killed_early > 0, "no hook was killed before its reply");
    let database = Connection::open(sandbox.path(DB)).unwrap();
    assert_eq!(
        database.pragma_query_value(None, "integrity_check", |row| row.get(0)),
        Ok("ok".to_owned())
    );
    assert_eq!(docs(&hooks.prompt(RELEASE)), [RELEASE_DOC]);
}

#[test]
fn a_reply_that_was_not_taken_is_sent_again() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    for mut hooks in [
        running.hooks("claude"),
        Hooks {
            conversation: "lone".into(),
            ..Hooks::new(&sandbox, "claude")
        },
    ] {
        let mut child = hooks
            .command()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        child
            .stdin
            .take()
            .unwrap()
            .write_all(&hooks.next_prompt(MIGRATE))
            .unwrap();
        assert!(child.wait().unwrap().success());
        until("the doc is sent", || {
            (docs(&hooks.prompt(MIGRATE)) == [DB_DOC]).then_some(())
        });
        assert_eq!(history(&sandbox, &hooks.conversation), [DB_DOC]);
    }
}

#[test]
fn the_agent_outlives_a_supervisor_that_hangs_or_is_killed() {
    for signal in [libc::SIGSTOP, libc::SIGKILL] {
        let sandbox = project();
        let running = Running::start(&sandbox, "claude", &[]);
        running.prompt(RELEASE);
        running.signal(1, signal);
        assert_eq!(running.prompt(RELEASE), "");
        assert_eq!(docs(&running.prompt(MIGRATE)), vec![DB_DOC]);
        assert_eq!(history(&sandbox, &running.id), [RELEASE_DOC, DB_DOC]);
        sandbox.ok(&["stop", &running.id]);
        assert_eq!(running.info()["status"], "exited");
    }
}

#[test]
fn a_supervisor_that_takes_the_call_and_never_answers_is_given_up() {
    let sandbox = project();
    let socket = sandbox.path("~/mute.sock");
    let listener = UnixListener::bind(&socket).unwrap();
    let mute = std::thread::spawn(move || {
        listener
            .accept()
            .map(|(mut stream, _)| (stream.write_all(b"\"Accepted\"\n"), stream))
    });
    let env = vec![("CTXSUP_SOCKET".into(), socket.display().to_string())];
    assert_eq!(
        Hooks {
            env,
            ..Hooks::new(&sandbox, "claude")
        }
        .prompt(MIGRATE),
        ""
    );
    assert!(
        log(&sandbox).contains("out of time") && mute.join().is_ok(),
        "{}",
        log(&sandbox)
    );
}

#[test]
fn a_binary_that_is_replaced_under_a_session_keeps_it_served() {
    let sandbox = project();
    let install = || {
        assert!(
            Command::new("cp")
                .arg(CTXSUP)
                .arg(sandbox.path("~/bin/new"))
                .status()
                .unwrap()
                .success()
        );
        fs::rename(sandbox.path("~/bin/new"), sandbox.path("~/bin/ctxsup")).unwrap();
    };
    install();
    let id = finish(
        sandbox
            .command(sandbox.path("~/bin/ctxsup"))
            .args(["run", "claude", "-d"]),
        b"",
    )
    .stdout
    .trim()
    .into();
    let running = Running {
        sandbox: &sandbox,
        id,
    };
    running.await_status("idle");
    running.prompt(RELEASE);
    install();
    running.prompt(MIGRATE);
    assert_eq!(history(&sandbox, &running.id), [RELEASE_DOC, DB_DOC]);

    // A hook that speaks a later version is told to work alone.
    let socket = running
        .env()
        .into_iter()
        .find(|(name, _)| name == "CTXSUP_SOCKET")
        .unwrap()
        .1;
    let mut stream = UnixStream::connect(socket).unwrap();
    writeln!(stream, "{}", json!({"version": 999})).unwrap();
    assert_eq!(
        BufReader::new(stream).lines().next().unwrap().unwrap(),
        "\"Declined\""
    );
}

#[test]
fn a_branch_switch_that_floods_the_watcher_is_caught_up_with() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    running.prompt(RELEASE);
    running.signal(1, libc::SIGSTOP);
    (0..9000).for_each(|n| drop(sandbox.write(&format!("{n}.c"), "x")));
    fs::rename(sandbox.path("docs"), sandbox.path("~/old-docs")).unwrap();
    sandbox.write(DB_DOC, DB_TEXT.replace("Never", "On this branch, never"));
    running.signal(1, libc::SIGCONT);
    assert!(running.prompt(MIGRATE).contains("On this branch"));
    sandbox.write(DB_DOC, DB_TEXT.replace("Never", "Later, never"));
    assert!(running.prompt(MIGRATE).contains("Later, never"));
}

#[test]
fn a_fifo_as_doc_transcript_or_config_does_not_hold_a_prompt_up() {
    let sandbox = project();
    let fifo = |path: &str| {
        assert!(
            Command::new("mkfifo")
                .arg(sandbox.path(path))
                .status()
                .unwrap()
                .success()
        )
    };
    fifo("docs/pipe.md");
    fifo("~/transcript.jsonl");
    std::os::unix::fs::symlink(".", sandbox.path("docs/loop")).unwrap();
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    fs::remove_file(sandbox.path(".ctxsup/config.toml")).unwrap();
    fifo(".ctxsup/config.toml");
    assert_eq!(hooks.prompt(RELEASE), "");
    assert!(log(&sandbox).contains("not a regular file"));
}

/// The context that a hook gives for `payload` when it may use only 256 MiB of memory.
fn call_with_capped_memory(sandbox: &Sandbox, payload: &[u8]) -> String {
    let mut command = Hooks::new(sandbox, "claude").command();
    limit(&mut command, rustix::process::Resource::Data, 256 << 20);
    let outcome = finish(&mut command, payload);
    assert_eq!((outcome.code, outcome.stderr.as_str()), (0, ""));
    context(&outcome.stdout)
}

#[test]
fn the_largest_prompt_is_served_under_a_cap_on_memory() {
    let frame = "at frame 0x1f ";
    let paste = frame.repeat((16 << 20) / frame.len() - 100);
    let sandbox = project();
    sandbox.write("docs/too-large.md", "database migration ".repeat(120_000));
    let payload = Hooks::new(&sandbox, "claude").next_prompt(&format!("{MIGRATE}\n{paste}"));
    let context = call_with_capped_memory(&sandbox, &payload);
    assert_eq!(docs(&context), [DB_DOC], "{}", log(&sandbox));
}

#[test]
fn a_payload_larger_than_the_cap_on_memory_is_refused() {
    let payload = vec![b'['; 300 << 20];
    let sandbox = project();
    assert_eq!(call_with_capped_memory(&sandbox, &payload), "");
    let log = log(&sandbox);
    assert!(log.contains("the payload is larger than 16 MiB"), "{log}");
}

#[test]
fn what_is_stored_is_private_and_holds_no_prompt_or_environment() {
    let mut sandbox = project();
    sandbox.env.insert("API_KEY".into(), "sk-hunter2".into());
    let running = Running::start(
        &sandbox,
        "claude",
        &[
            "--append-system-prompt",
            "Be terse.",
            "--",
            "zanzibar in argv",
        ],
    );
    running.prompt(&format!("{MIGRATE} with the password xyzzy123"));
    running.hooks("claude").call(b"\"xyzzy123\"");
    assert!(
        !running
            .tmux("show-environment", &["-g"])
            .contains("hunter2")
    );
    for file in [
        files_under(&sandbox.path("~/.local/state/ctxsup")),
        files_under(&sandbox.path("~/.cache/ctxsup")),
    ]
    .concat()
    {
        let Ok(meta) = file.metadata() else { continue };
        assert_eq!(meta.permissions().mode() & 0o077, 0, "{file:?}");
        let text = String::from_utf8_lossy(&fs::read(&file).unwrap_or_default()).into_owned();
        assert!(
            !["hunter2", "xyzzy123", "zanzibar", MIGRATE]
                .iter()
                .any(|secret| text.contains(secret)),
            "{file:?}"
        );
    }
}

#[test]
fn names_reach_terminals_and_sql_as_text() {
    let mut sandbox = project();
    sandbox.project = sandbox.path("\x1b]0;owned\x07'; DROP TABLE sessions; --");
    fs::create_dir(&sandbox.project).unwrap();
    let mut hooks = Hooks {
        conversation: "'); DROP TABLE ledger; --".into(),
        ..Hooks::new(&sandbox, "claude")
    };
    sandbox.write(
        "../docs/database-migrations.md",
        format!("{DB_TEXT}\x1b[2J\x07"),
    );
    let context = hooks.prompt(MIGRATE);
    let shown = [
        context,
        sandbox.ok(&["sessions"]),
        sandbox.ok(&["sessions", "claude-1"]),
    ];
    assert!(shown[1].contains("DROP TABLE") && shown[2].contains(DB_DOC));
    assert!(
        shown.iter().all(|text| !text.contains(['\x1b', '\x07'])),
        "{shown:?}"
    );
    assert_eq!(
        sandbox.json(&["sessions"])[0]["cwd"],
        Value::from(sandbox.project.to_str())
    );
}

#[test]
fn a_payload_that_never_ends_is_given_up() {
    let sandbox = project();
    let mut command = Hooks::new(&sandbox, "claude").command();
    let mut hook = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    let _still_open = hook.stdin.take();
    assert!(hook.wait().unwrap().success());
    assert!(log(&sandbox).contains("out of time"), "{}", log(&sandbox));
}
