//! `install` and `uninstall`, judged by the settings files they leave.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish};

/// Each agent, its settings file under a home or project folder, and its prompt event.
const AGENTS: [(&str, &str, &str); 3] = [
    ("claude", ".claude/settings.json", "UserPromptSubmit"),
    ("gemini", ".gemini/settings.json", "BeforeAgent"),
    ("codex", ".codex/config.toml", "UserPromptSubmit"),
];

const JSON: &str = r#"{
    // mine
    "zebra": "secret",
    "hooks": {
        "SessionStart": [
            {"hooks": [{"type": "command", "command": "greet"}]} /* also mine */
        ]
    },
    "apple": [1, 2]
}
"#;

const TOML: &str = r#"# mine
zebra = "secret"

[[hooks.SessionStart]] # also mine
[[hooks.SessionStart.hooks]]
type = "command"
command = "greet"

[apple]
pips = [1,2]
"#;

fn with_ctxsup_on_path() -> Sandbox {
    let sandbox = Sandbox::new();
    symlink(CTXSUP, sandbox.path("~/bin/ctxsup")).unwrap();
    sandbox
}

fn parse(sandbox: &Sandbox, file: &str) -> Value {
    let text = sandbox.read(file);
    let text = text.trim_start_matches('\u{feff}');
    if file.ends_with(".toml") {
        toml::from_str(text).unwrap()
    } else {
        jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap()
    }
}

fn commands(settings: &Value, event: &str) -> Vec<String> {
    let groups = settings["hooks"][event].as_array().into_iter().flatten();
    groups
        .flat_map(|group| group["hooks"].as_array().unwrap())
        .map(|hook| hook["command"].as_str().unwrap().into())
        .collect()
}

#[test]
fn install_merges_repeats_safely_and_uninstall_gives_back_every_byte() {
    for (agent, file, event) in AGENTS {
        let (usual, bare, inline) = match agent {
            "codex" => (
                TOML,
                "[hooks]\nStop = []",
                "hooks = { Stop = [{ hooks = [{ command = 'greet' }] }] }\n",
            ),
            _ => (JSON, "{}", r#"{"a":1,"hooks":{"SessionStart":[]}}"#),
        };
        let windows = format!("\u{feff}{}", usual.replace('\n', "\r\n"));
        for original in [usual, &windows, bare, inline, ""] {
            let (sandbox, file) = (Sandbox::new(), format!("~/{file}"));
            sandbox.write(&file, original);
            sandbox.ok(&["install", agent]);
            let installed = sandbox.read(&file);
            assert_eq!(
                commands(&parse(&sandbox, &file), event).len(),
                1,
                "{installed}"
            );
            if original.contains("mine") {
                let mut lines = installed.split('\n');
                let is_kept =
                    |line: &str| lines.any(|kept| kept.replace(',', "") == line.replace(',', ""));
                assert!(original.split_terminator('\n').all(is_kept), "{installed}");
            }
            assert!(sandbox.ok(&["install", agent]).contains("already"));
            assert_eq!(sandbox.read(&file), installed);
            sandbox.ok(&["uninstall", agent]);
            assert_eq!(sandbox.read(&file), original);
        }
    }
}

#[test]
fn uninstall_keeps_what_the_user_changed_since() {
    for (agent, file, _) in AGENTS {
        let (sandbox, file) = (Sandbox::new(), format!("~/{file}"));
        let original = if agent == "codex" { TOML } else { JSON };
        sandbox.write(&file, original);
        sandbox.ok(&["install", agent]);
        sandbox.write(&file, sandbox.read(&file).replace("secret", "changed"));
        sandbox.ok(&["uninstall", agent]);
        assert_eq!(sandbox.read(&file), original.replace("secret", "changed"));
    }
}

#[test]
fn a_project_gets_one_portable_hook_that_passes_its_index_and_leaves_no_trace() {
    for (agent, file, event) in AGENTS {
        let sandbox = with_ctxsup_on_path();
        sandbox.ok(&["install", agent, "--project"]);
        assert!(!sandbox.read(file).contains("--index"));
        sandbox.write(".ctxsup/index.json", "{}");
        sandbox.ok(&["install", agent, "--project"]);
        let wanted = format!(
            "command -v ctxsup >/dev/null && ctxsup hook {agent} --index .ctxsup/index.json || true"
        );
        assert_eq!(commands(&parse(&sandbox, file), event), [wanted]);
        assert!(
            !sandbox
                .read(file)
                .contains(&*sandbox.home.to_string_lossy())
        );
        sandbox.ok(&["uninstall", agent, "--project"]);
        assert!(
            !sandbox.path(&format!(".{agent}")).exists()
                && !sandbox.path(&format!("~/.{agent}")).exists()
        );
        assert!(
            sandbox
                .ok(&["uninstall", agent, "--project"])
                .contains("no hook")
        );
    }
}

#[test]
fn the_installed_command_injects_and_is_silent_once_ctxsup_is_gone() {
    let sandbox = with_ctxsup_on_path();
    sandbox.write(
        "docs/migrations.md",
        "# Database migrations\n\nEvery database migration needs a rollback script.",
    );
    sandbox.ok(&["install", "gemini"]);
    let settings = parse(&sandbox, "~/.gemini/settings.json");
    assert_eq!(
        settings["hooks"]["BeforeAgent"][0]["hooks"][0]["timeout"], 3000,
        "Gemini counts milliseconds"
    );
    let payload = json!({"hook_event_name": "BeforeAgent", "session_id": "s", "cwd": sandbox.project, "prompt": "write a database migration"});
    let run = || {
        finish(
            sandbox
                .command("sh")
                .arg("-c")
                .arg(&commands(&settings, "BeforeAgent")[0]),
            payload.to_string().as_bytes(),
        )
    };
    assert!(run().stdout.contains("rollback script"));
    fs::remove_file(sandbox.path("~/bin/ctxsup")).unwrap();
    let outcome = run();
    assert_eq!(outcome.code, 0, "{outcome:?}");
    assert_eq!(outcome.stdout, "");
    assert_eq!(outcome.stderr, "");
}

#[test]
fn codex_trusts_our_hook_and_goes_on_trusting_the_users() {
    let (sandbox, file) = (Sandbox::new(), "~/.codex/config.toml");
    let key = |group: usize| format!("{}:stop:{group}:0", sandbox.path(file).display());
    sandbox.ok(&["install", "codex"]);
    assert!(
        parse(&sandbox, file)["hooks"]["state"][key(0)]["trusted_hash"]
            .as_str()
            .unwrap()
            .starts_with("sha256:")
    );
    let theirs = format!(
        "\n[[hooks.Stop]]\nhooks = [{{ command = 'mine' }}]\n[hooks.state.'{}']\ntrusted_hash = 'x'\n",
        key(1)
    );
    sandbox.write(file, sandbox.read(file) + &theirs);
    sandbox.ok(&["uninstall", "codex"]);
    let wanted = json!({"Stop": [{"hooks": [{"command": "mine"}]}], "state": {key(0): {"trusted_hash": "x"}}});
    assert_eq!(parse(&sandbox, file)["hooks"], wanted);
}

#[test]
fn codex_trust_is_keyed_on_the_real_path_of_a_linked_codex_home() {
    let mut sandbox = Sandbox::new();
    let real = sandbox.write("~/real/config.toml", "");
    symlink("real", sandbox.path("~/link")).unwrap();
    sandbox.env.insert(
        "CODEX_HOME".into(),
        sandbox.path("~/link").display().to_string(),
    );
    sandbox.ok(&["install", "codex"]);
    assert!(
        sandbox
            .read("~/real/config.toml")
            .contains(&format!("{}:stop:0:0", real.display()))
    );
}

#[test]
fn a_symlink_and_the_files_mode_survive_in_the_folder_that_the_environment_names() {
    let mut sandbox = Sandbox::new();
    sandbox.env.insert(
        "CLAUDE_CONFIG_DIR".into(),
        sandbox.path("~/work").display().to_string(),
    );
    let real = sandbox.write("~/dotfiles/claude.json", "{}");
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(sandbox.path("~/work")).unwrap();
    symlink(
        "../dotfiles/claude.json",
        sandbox.path("~/work/settings.json"),
    )
    .unwrap();
    sandbox.ok(&["install", "claude"]);
    assert!(
        sandbox.path("~/work/settings.json").is_symlink() && !sandbox.path("~/.claude").exists()
    );
    assert!(
        sandbox
            .read("~/dotfiles/claude.json")
            .contains("hook claude")
    );
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn settings_that_cannot_be_parsed_or_written_are_left_alone() {
    for (agent, file, content, mode, cause) in [
        (
            "claude",
            "~/.claude/settings.json",
            &b"{\"a\": 1 \"b\": 2}"[..],
            0o644,
            "line 1",
        ),
        (
            "claude",
            "~/.claude/settings.json",
            b"[]",
            0o644,
            "not a JSON object",
        ),
        (
            "claude",
            "~/.claude/settings.json",
            b"{\"hooks\": {\"Stop\": 1}}",
            0o644,
            "`hooks.Stop` is not a list",
        ),
        (
            "claude",
            "~/.claude/settings.json",
            b"{\"hooks\": {}, \"hooks\": {}}",
            0o644,
            "more than one",
        ),
        (
            "gemini",
            "~/.gemini/settings.json",
            b"\xff\xfe{\0}\0",
            0o644,
            "not UTF-8",
        ),
        (
            "gemini",
            "~/.gemini/settings.json",
            b"{}",
            0o444,
            "read-only",
        ),
        (
            "codex",
            "~/.codex/config.toml",
            b"model = ",
            0o644,
            "line 1",
        ),
        (
            "codex",
            "~/.codex/config.toml",
            b"hooks = true",
            0o644,
            "`hooks` is not a table",
        ),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.write(file, content);
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let outcome = sandbox.run(&["install", agent]);
        assert!(
            outcome.code == 1
                && outcome.stderr.contains(&file[2..])
                && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
        assert_eq!(fs::read(&path).unwrap(), content);
    }
}

#[test]
fn a_project_is_not_changed_if_its_hook_cannot_be_trusted() {
    let sandbox = with_ctxsup_on_path();
    fs::set_permissions(
        sandbox.write("~/.codex/config.toml", ""),
        Permissions::from_mode(0o444),
    )
    .unwrap();
    assert_eq!(sandbox.run(&["install", "codex", "--project"]).code, 1);
    assert!(!sandbox.path(".codex/config.toml").exists());
}

#[test]
fn a_dry_run_shows_only_the_changed_lines_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", JSON);
    let shown = sandbox.ok(&["install", "claude", "--dry-run"]);
    assert!(
        shown.contains("hook claude") && !shown.contains("secret"),
        "{shown}"
    );
    assert_eq!(sandbox.read("~/.claude/settings.json"), JSON);
    assert!(!sandbox.path("~/.local/state/ctxsup/installs").exists());
}

#[test]
fn installs_at_the_same_time_leave_one_hook() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/settings.json", JSON);
    std::thread::scope(|scope| {
        (0..6).for_each(|_| drop(scope.spawn(|| sandbox.ok(&["install", "claude"]))))
    });
    assert_eq!(
        commands(&parse(&sandbox, "~/.claude/settings.json"), "SessionStart").len(),
        2
    );
    sandbox.ok(&["uninstall", "claude"]);
    assert_eq!(sandbox.read("~/.claude/settings.json"), JSON);
}
