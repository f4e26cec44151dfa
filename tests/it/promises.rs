//! Nothing outside the project is read or written, and a hung or upgraded tmux loses no session.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::project::*;
use crate::sandbox::{Sandbox, until};

const SECRET: &str = "machine x login me CANARY";

fn project_with_link(link: &str, target: &str) -> Sandbox {
    let sandbox = project();
    sandbox.write("~/private", SECRET);
    let _ = fs::remove_file(sandbox.path(link));
    fs::create_dir_all(sandbox.path(link).parent().unwrap()).unwrap();
    symlink(target, sandbox.path(link)).unwrap();
    sandbox
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str]) {
    let outcome = sandbox.run(args);
    assert_eq!(outcome.code, 1, "{outcome:?}");
    assert!(outcome.stderr.contains("out of the project"), "{outcome:?}");
    assert!(!format!("{outcome:?}{}", log(sandbox)).contains("CANARY"));
    assert_eq!(sandbox.read("~/private"), SECRET);
}

#[test]
fn an_append_does_not_follow_a_projects_link_to_a_private_file() {
    let sandbox = project_with_link("concise", "../private");
    let append = ["run", "claude", "--dry-run", "--append-system-prompt"];
    for argument in ["@concise", "concise"] {
        assert_refused(&sandbox, &[&append[..], &[argument]].concat());
    }
    let named_by_the_user = sandbox.ok(&[&append[..], &["@../private"]].concat());
    assert!(named_by_the_user.contains("CANARY"));
}

#[test]
fn a_projects_config_is_not_read_through_a_link_to_a_private_file() {
    let sandbox = project_with_link(".ctxsup/config.toml", "../../private");
    assert_eq!(Hooks::new(&sandbox, "claude").prompt(MIGRATE), "");
    assert_refused(&sandbox, &["select", MIGRATE]);
}

#[test]
fn install_and_index_write_through_no_link_that_leaves_the_project() {
    let sandbox = project_with_link(".claude/settings.json", "../../new-file");
    assert_refused(&sandbox, &["install", "claude", "--project"]);
    assert!(!sandbox.path("~/new-file").exists());
    let sandbox = project_with_link(".ctxsup/index.json", "../../private");
    assert_refused(&sandbox, &["index"]);
}

#[test]
fn a_log_and_a_db_that_block_do_not_hold_the_hook() {
    let sandbox = project();
    let state = sandbox.path("~/.local/state/ctxsup");
    fs::create_dir_all(&state).unwrap();
    let mut mkfifo = sandbox.command("mkfifo");
    mkfifo.args([state.join("sessions.db"), state.join("ctxsup.log")]);
    assert!(mkfifo.status().unwrap().success());
    assert_eq!(Hooks::new(&sandbox, "claude").prompt(MIGRATE), "");
}

#[test]
fn a_claude_too_old_to_load_agents_md_is_sent_it() {
    for (version, expected) in [("2.1.257", &["AGENTS.md"][..]), ("2.1.358", &[])] {
        let sandbox = project();
        sandbox.write("AGENTS.md", "Never commit to main.\n");
        let program = sandbox.write(&format!("~/claude/versions/{version}"), "");
        fs::rename(sandbox.path("~/bin/claude"), &program).unwrap();
        symlink(program, sandbox.path("~/bin/claude")).unwrap();
        assert_eq!(
            docs(&Hooks::new(&sandbox, "claude").prompt("hello")),
            expected
        );
    }
}

#[test]
fn the_part_of_agents_md_that_codex_cuts_off_is_offered_and_the_rest_is_not() {
    let sandbox = project();
    let section = |title: &str| {
        format!(
            "## {title}\n\n{}\n\n",
            format!("{title}: no import. ").repeat(40)
        )
    };
    let start = section("Zebra stripes come first") + &section("Other").repeat(45);
    sandbox.write("AGENTS.md", start + &section("Zebra stripes come last"));
    let context = Hooks::new(&sandbox, "codex").prompt("what does AGENTS.md say of zebra stripes?");
    assert!(
        context.contains("come last") && !context.contains("come first"),
        "{context}"
    );
}

#[test]
fn a_marker_in_the_home_folder_does_not_make_it_the_project() {
    let sandbox = project();
    fs::remove_dir_all(sandbox.path(".git")).unwrap();
    fs::remove_dir_all(sandbox.path(".ctxsup")).unwrap();
    sandbox.write("~/.ctxsup/config.toml", "");
    sandbox.write("~/docs/private.md", format!("{DB_TEXT}{SECRET}"));
    let context = Hooks::new(&sandbox, "claude").prompt(MIGRATE);
    assert_eq!(docs(&context), [DB_DOC]);
    assert!(!context.contains("private"), "{context}");
}

#[test]
fn json_output_holds_nothing_that_a_terminal_acts_on() {
    let sandbox = project();
    sandbox.write("CLAUDE.md", "x \u{9b}2J \u{7f} y\n");
    let printed = sandbox.ok(&["run", "claude", "--dry-run", "--json"]);
    assert!(!printed.contains(['\u{9b}', '\u{7f}']));
    let parsed: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert!(parsed["prompt"].as_str().unwrap().contains('\u{9b}'));
}

#[test]
fn a_stopped_tmux_server_hangs_no_command_and_ends_no_session() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    let server: i32 = running
        .tmux("display-message", &["-p", "#{pid}"])
        .trim()
        .parse()
        .unwrap();
    assert_eq!(unsafe { libc::kill(server, libc::SIGSTOP) }, 0);
    let waited = sandbox.run(&["wait", &running.id]);
    let second = sandbox.run(&["run", "claude", "-d"]);
    assert_eq!(unsafe { libc::kill(server, libc::SIGCONT) }, 0);

    assert_eq!(waited.stdout, "idle\n");
    assert!(second.stderr.contains("stopped or hung"), "{second:?}");
    assert_eq!(docs(&running.prompt(MIGRATE)), [DB_DOC]);
}

#[test]
fn a_session_outlives_an_upgrade_to_a_tmux_that_cannot_talk_to_its_server() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    let installed = sandbox.path("~/bin/tmux");
    fs::rename(&installed, sandbox.path("~/old-tmux")).unwrap();
    fs::write(
        &installed,
        "#!/bin/sh\necho 'server exited unexpectedly' >&2; exit 1\n",
    )
    .unwrap();
    fs::set_permissions(&installed, PermissionsExt::from_mode(0o755)).unwrap();

    let status = running.info()["status"].clone();
    let sent = sandbox.run(&["send", &running.id, MIGRATE]);
    fs::rename(sandbox.path("~/old-tmux"), &installed).unwrap();
    assert_eq!((status, sent.code), (json!("idle"), 0), "{sent:?}");
    assert_eq!(docs(&context(&running.noted("reply.1"))), [DB_DOC]);
}

#[test]
fn send_submits_a_text_that_ends_in_a_backslash_and_repeats_an_enter_that_was_lost() {
    let sandbox = project();
    // Like the real CLIs, this one takes an Enter after a backslash for a new line. It also loses
    // the first Enter, as they can on a busy machine.
    let agent = sandbox.read("~/bin/claude").replace(
        "IFS= read -r line || exit 0",
        r#"stty -icanon -echo; line= enters=0
           while IFS= read -r -N 1 key; do
             if [[ $key != [$'\r\n'] ]]; then line+=$key; printf %s "$key"; continue; fi
             [[ $line == *\\$'\e[201~' ]] || ((++enters < 2)) || break
           done
           echo; line=${line//\\/%}"#,
    );
    sandbox.write("~/bin/claude", agent);
    let running = Running::start(&sandbox, "claude", &[]);
    sandbox.ok(&["send", &running.id, "the folder is C:\\temp\\"]);
    assert_eq!(running.noted("prompts").trim(), "the folder is C:%temp%");
}

#[test]
fn send_repeats_a_paste_that_was_dropped_and_not_one_that_is_late() {
    let drop = "IFS= read -r -d '~' _; IFS= read -r -d '~' _";
    let away = |shown: &str, seconds: &str| {
        format!(r"{drop}; printf '\e7\e[?1049h\e[H{shown}'; sleep {seconds}; printf '\e[?1049l\e8'")
    };
    for at_first in [
        drop,
        "sleep 7",
        &away("half drawn", "0.5"),
        &away("⠋ Resuming session...", "6"),
    ] {
        let sandbox = project();
        let editor = format!(
            r#"stty -icanon -echo; line=; [[ -n $begun ]] || {{ {at_first}; }}; begun=1
               while IFS= read -r -N 1 key && [[ $key != [$'\r\n'] ]]; do
                 case $key in
                   $'\e') read -r -d '~' _ ;;
                   $'\x7f') line=${{line%?}}; printf '\b \b' ;;
                   *) line+=$key; printf %s "$key" ;;
                 esac
               done; echo"#
        );
        let agent = sandbox
            .read("~/bin/claude")
            .replace("IFS= read -r line || exit 0", &editor);
        sandbox.write("~/bin/claude", agent);
        let running = Running::start(&sandbox, "claude", &[]);
        sandbox.ok(&["send", &running.id, "say it once"]);
        assert_eq!(running.noted("prompts"), "say it once\n");
    }
}

#[test]
fn a_launch_removes_the_files_of_sessions_that_are_gone_and_no_others() {
    let sandbox = project();
    let live = Running::start(&sandbox, "claude", &["--append-system-prompt", "Be brief."]);
    let state = sandbox.path("~/.local/state/ctxsup");
    let dead_folder = sandbox.write("~/.local/state/ctxsup/sessions/0badc0de/append.md", "x");
    let dead_socket = state.join("run/dead.sock");
    drop(std::os::unix::net::UnixListener::bind(&dead_socket).unwrap());
    let long_ago = SystemTime::now() - Duration::from_secs(3600);
    let stamp = chrono::DateTime::<chrono::Utc>::from(long_ago).format("%Y%m%d%H%M");
    for socket in fs::read_dir(state.join("run")).unwrap() {
        let mut touch = sandbox.command("touch");
        touch
            .env("TZ", "UTC")
            .args(["-t", &stamp.to_string()])
            .arg(socket.unwrap().path());
        assert!(touch.status().unwrap().success());
    }

    Running::start(&sandbox, "claude", &[]);
    until("the leftovers are gone", || {
        (!dead_folder.exists() && !dead_socket.exists()).then_some(())
    });
    assert!(
        state
            .join("sessions")
            .join(&live.id)
            .join("append.md")
            .exists()
    );
    assert_eq!(fs::read_dir(state.join("run")).unwrap().count(), 2);
}
