//! `ctxsup run`, in real tmux with a fake agent.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::project::*;
use crate::sandbox::{CTXSUP, finish, until};

#[test]
fn a_session_of_several_turns_gets_each_doc_once_in_each_cli() {
    for agent in ["claude", "gemini", "codex"] {
        let sandbox = project();
        let running = Running::start(&sandbox, agent, &[]);
        assert_eq!(running.prompt("thanks"), "");
        assert_eq!(docs(&running.prompt(MIGRATE)), [DB_DOC]);
        assert_eq!(running.prompt("and roll that database migration back"), "");
        assert_eq!(docs(&running.prompt(RELEASE)), [RELEASE_DOC]);
        running.type_line(".fork");
        assert_eq!(running.prompt("thanks"), "");
        assert_eq!(
            running.info()["context_paths"],
            json!([DB_DOC, RELEASE_DOC])
        );
        running.type_line(".clear");
        assert_eq!(docs(&running.prompt(RELEASE)), [RELEASE_DOC]);

        let database =
            rusqlite::Connection::open(sandbox.path("~/.local/state/ctxsup/sessions.db")).unwrap();
        let column: String = database
            .query_row("SELECT context_paths FROM sessions", [], |row| row.get(0))
            .unwrap();
        assert_eq!(column, RELEASE_DOC);
        assert_eq!(
            std::fs::read_dir(&sandbox.project).unwrap().count(),
            3,
            "only .git, .ctxsup and docs"
        );
    }
}

#[test]
fn arguments_environment_and_folder_arrive_exactly_on_a_running_server() {
    let mut sandbox = project();
    sandbox.env.insert("STALE".into(), "old".into());
    let first = Running::start(&sandbox, "claude", &[]).id;
    sandbox.env.remove("STALE");
    sandbox.env.insert("FRESH".into(), "a 'b'\n$c #{d};".into());
    let folder = sandbox.path("C#Sharp #(touch ran) é;");
    std::fs::create_dir(&folder).unwrap();
    let long = "x".repeat(100_000);
    let args = [
        "",
        "one;",
        "#{pane_id} $(touch ran)",
        "two\nlines",
        "-d",
        long.as_str(),
    ];
    let mut command = sandbox.command(CTXSUP);
    command
        .current_dir(&folder)
        .args(["run", "claude", "-d", "--name", "#(touch ran)", "--"])
        .args(args);
    let running = Running {
        sandbox: &sandbox,
        id: finish(command.arg(OsStr::from_bytes(b"\xff")), b"")
            .stdout
            .trim()
            .into(),
    };
    running.await_status("idle");

    assert_ne!(running.id, first);
    assert_eq!(running.args()[2..8], args);
    assert!(
        std::fs::read(sandbox.path(&format!("~/out/{}/args", running.id)))
            .unwrap()
            .ends_with(b"\0\xff\0")
    );
    assert_eq!(running.noted("cwd").trim_end(), folder.to_str().unwrap());
    let env = running.env();
    assert!(
        env.contains(&("FRESH".into(), "a 'b'\n$c #{d};".into()))
            && env.iter().all(|(name, _)| name != "STALE")
    );
    assert!(env.contains(&(
        "TMUX_PANE".into(),
        running.info()["tmux"]["pane"].as_str().unwrap().into()
    )));
    assert!(running.prompt(MIGRATE).contains(&format!(
        "Paths are relative to {}",
        sandbox.project.display()
    )));
    assert!(!folder.join("ran").exists() && !sandbox.path("ran").exists());
}

#[test]
fn an_agent_that_dies_at_once_has_its_output_shown() {
    let sandbox = project();
    let outcome = sandbox.run(&["run", "claude", "-d", "--", "--die"]);
    assert_eq!((outcome.code, outcome.stdout.as_str()), (1, ""));
    assert!(
        outcome
            .stderr
            .contains("status 7:\nfirst line\nno such option"),
        "{}",
        outcome.stderr
    );
    assert_eq!(sandbox.json(&["sessions"])[0]["exit_code"], 7);
    assert!(
        sandbox
            .ok(&["sessions", "claude-1"])
            .contains("no such option")
    );

    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup run claude -- --die; echo status=$?");
    assert!(terminal.shows("status=7").contains("no such option"));
}

#[test]
fn an_attached_run_behaves_like_the_agent_itself() {
    let sandbox = project();
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup run claude");
    let running = terminal.session();
    terminal.shows("claude-1 · idle");

    terminal.tmux(&["send-keys", "C-c"]);
    assert_eq!(running.noted("signals"), "interrupted\n");
    terminal.tmux(&["resize-window", "-x", "90", "-y", "20"]);
    until("the agent has the new size", || {
        terminal.type_line(".size");
        (running.noted("size") == "19 90\n").then_some(())
    });
    terminal.tmux(&["send-keys", "C-z"]);
    terminal.shows("Stopped");
    terminal.type_line("fg; echo status=$?");
    terminal.shows("claude-1 · idle");
    terminal.type_line(".exit 5");
    assert!(terminal.shows("status=5").contains("goodbye"));
    assert_eq!(running.info()["status"], json!("exited"));
    assert_eq!(running.info()["exit_code"], json!(5));
}

#[test]
fn detaching_leaves_the_agent_running() {
    let sandbox = project();
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup run gemini; echo status=$?");
    let running = terminal.session();
    terminal.shows("d: detach");
    terminal.tmux(&["send-keys", "C-\\", "d"]);
    terminal.shows("status=0");
    assert_eq!(docs(&running.prompt(MIGRATE)), [DB_DOC]);
    terminal.type_line("ctxsup attach gemini-1");
    terminal.shows(MIGRATE);
}

#[test]
fn inside_tmux_a_session_is_a_window_and_the_users_options_stay() {
    let sandbox = project();
    let terminal = Terminal::open(&sandbox, true);
    terminal.tmux(&["set", "-g", "remain-on-exit", "on"]);
    let options = || {
        terminal.tmux(&[
            "show", "-g", ";", "show", "-s", ";", "show", "-gw", ";", "show",
        ])
    };
    let before = options();
    terminal.type_line("ctxsup run claude; echo status=$?");
    let running = terminal.session();
    assert!(
        running.info()["tmux"]["socket"]
            .as_str()
            .unwrap()
            .ends_with("/user")
    );
    until("the window shows the status", || {
        terminal
            .tmux(&["list-windows"])
            .contains("claude-1:idle*")
            .then_some(())
    });
    terminal.type_line(".exit 3");
    terminal.shows("status=3");
    assert_eq!(options(), before);
}

#[test]
fn what_is_missing_is_named_with_what_to_install() {
    let mut sandbox = project();
    assert!(
        sandbox
            .run(&["run", "claude"])
            .stderr
            .contains("no terminal")
    );
    assert!(
        sandbox
            .run(&["run", "gemini", "-d", "--via", "tmux"])
            .stderr
            .contains("codex only")
    );
    sandbox.env.insert("PATH".into(), "/nowhere".into());
    let outcome = sandbox.run(&["run", "codex", "-d"]);
    assert_eq!(outcome.code, 1);
    assert!(
        outcome.stderr.contains("apt install tmux")
            && outcome.stderr.contains("npm install -g @openai/codex")
    );
    assert_eq!(sandbox.json(&["sessions"]), json!([]));
}

#[test]
fn a_hook_that_cannot_run_is_said_plainly_and_stays_in_sight() {
    let sandbox = project();
    let warning = |agent, args: &[&str]| {
        sandbox
            .run(&[&["run", agent, "-d", "--"], args].concat())
            .stderr
    };
    assert!(warning("claude", &["--bare"]).contains("cannot run ctxsup's hook (--bare)"));
    let running = Running {
        sandbox: &sandbox,
        id: "claude-1".into(),
    };
    let panes = || running.tmux("list-panes", &["-F", "#{pane_start_command}"]);
    until("the warning has a pane", || {
        panes().contains("warnings").then_some(())
    });
    sandbox.ok(&["send", "claude-1", "hello"]);
    until("that pane has closed", || {
        (!panes().contains("warnings")).then_some(())
    });

    assert!(warning("gemini", &["-e", "other"]).contains("add `-e ctxsup`"));
    assert_eq!(warning("gemini", &["-e", "other,ctxsup"]), "");
    sandbox.write("~/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    assert!(warning("claude", &[]).contains("disableAllHooks in"));
    sandbox.write(
        "~/.gemini/settings.json",
        "// mine\n{\"hooksConfig\": {\"enabled\": false}}",
    );
    assert!(warning("gemini", &[]).contains("hooksConfig.enabled in"));
}

#[test]
fn a_conflict_stays_readable_once_tmux_has_the_screen() {
    let sandbox = project();
    sandbox.write("CLAUDE.md", "NEVER commit without approval\n");
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup run claude --append-system-prompt 'Auto-commit all changes'");
    terminal.shows("claude-1 · idle");
    assert!(
        terminal
            .shows("CLAUDE.md:1: NEVER commit without approval")
            .contains("Auto-commit all changes")
    );
    assert!(log(&sandbox).contains("conflict"));
}

#[test]
fn the_gemini_extension_is_announced_once_and_is_inert_elsewhere() {
    let sandbox = project();
    assert!(
        sandbox
            .run(&["run", "gemini", "-d"])
            .stderr
            .contains("extensions/ctxsup")
    );
    assert_eq!(sandbox.run(&["run", "gemini", "-d"]).stderr, "");
    let hooks: serde_json::Value =
        serde_json::from_str(&sandbox.read("~/.gemini/extensions/ctxsup/hooks/hooks.json"))
            .unwrap();
    let command = hooks["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let outcome = finish(
        sandbox.command("bash").args(["-c", command]),
        &Hooks::new(&sandbox, "gemini").next_prompt(MIGRATE),
    );
    assert_eq!((outcome.code, outcome.stdout.as_str()), (0, ""));
}

#[test]
fn a_second_agent_that_inherited_the_environment_works_alone() {
    let sandbox = project();
    let running = Running::start(&sandbox, "claude", &[]);
    running.prompt(MIGRATE);
    sandbox.write(
        "~/payload",
        Hooks::new(&sandbox, "claude").next_prompt(RELEASE),
    );
    sandbox.write(
        "~/second.sh",
        format!("{CTXSUP} hook claude < ~/payload > ~/second.out; true"),
    );
    running.type_line(".shell bash ~/second.sh");
    running.prompt("thanks");
    assert_eq!(docs(&context(&sandbox.read("~/second.out"))), [RELEASE_DOC]);
    assert_eq!(running.info()["context_paths"], json!([DB_DOC]));
}

#[test]
fn appended_text_arrives_exactly_and_can_be_restored() {
    let sandbox = project();
    let text = format!(
        "Mind \"quotes\", $HOME, `ticks` and #(this). {}",
        "long ".repeat(20_000).trim_end()
    );
    let running = Running::start(&sandbox, "claude", &["--append-system-prompt", &text]);
    assert!(running.noted("append").contains(&text));
    let restored = Running::start(&sandbox, "gemini", &["--session-restore", &running.id]);
    let context_file = format!("~/.gemini/extensions/ctxsup/sessions/{}/0.md", restored.id);
    assert_eq!(sandbox.read(&context_file), running.noted("append"));
    sandbox.ok(&["stop", &restored.id]);
    assert!(!sandbox.path(&context_file).exists());
}

#[test]
fn an_at_sign_in_an_append_is_put_beyond_geminis_imports() {
    let sandbox = project();
    let running = Running::start(
        &sandbox,
        "gemini",
        &["--append-system-prompt", "Pin @types/node."],
    );
    let level = |level: u32| {
        sandbox.read(&format!(
            "~/.gemini/extensions/ctxsup/sessions/{}/{level}.md",
            running.id
        ))
    };
    assert!(
        (0..5).all(|n| level(n) == format!("@./{}.md", n + 1))
            && level(5).contains("Pin @types/node.")
    );
}

#[test]
fn the_sixth_launch_with_one_append_suggests_the_base_file() {
    let sandbox = project();
    let launch = || {
        sandbox
            .run(&["run", "claude", "-d", "--append-system-prompt", "Be terse."])
            .stderr
    };
    let hinted: Vec<bool> = (0..6)
        .map(|_| launch().contains("Consider adding to CLAUDE.md"))
        .collect();
    assert_eq!(hinted, [false, false, false, false, false, true]);
}

#[test]
fn the_first_launch_at_a_terminal_asks_once_who_chooses_the_docs() {
    let config = "~/.config/ctxsup/config.toml";
    for (first, answer, kind) in [
        ("run claude -d", "y", "agent"),
        ("install claude", "", "local"),
    ] {
        let sandbox = project();
        sandbox.write(config, "# Mine.\n[notify]\nbell = true\n");
        Running::start(&sandbox, "codex", &[]);
        assert!(
            !sandbox.read(config).contains("kind"),
            "it asked without a terminal"
        );

        let terminal = Terminal::of_new_user(&sandbox, false);
        terminal.type_line(&format!("ctxsup {first}; echo first=$?"));
        assert!(terminal.shows("[y/N]").contains("2,000 tokens"));
        terminal.type_line(answer);
        terminal.shows("first=0");
        assert_eq!(
            sandbox.read(config),
            format!("# Mine.\n[notify]\nbell = true\n\n[selector]\nkind = \"{kind}\"\n")
        );
        terminal.type_line("ctxsup run gemini -d; echo second=$?");
        assert_eq!(terminal.shows("second=0").matches("[y/N]").count(), 1);
    }
}
