//! What must not reach a model through us, and what a clone may not undo.

use serde_json::{Value, json};

use crate::project::{Running, project};
use crate::sandbox::Sandbox;

const USER_CONFIG: &str = "~/.config/ctxsup/config.toml";
const PRIVATE: &str = "ops/payroll-export.md";
const PROMPT: &str = "fix the payroll export, see ops/payroll-export.md";

fn with_private_doc() -> Sandbox {
    let sandbox = project();
    sandbox.write(
        PRIVATE,
        "# Payroll export\n\nThe payroll export has the word HUSH in it.\n",
    );
    sandbox
}

/// Whether anything of the private doc is sent: its text, a pointer, or a line of the map.
fn is_told(sandbox: &Sandbox, agent: &str) -> bool {
    let shown = sandbox.json(&["select", PROMPT, "--agent", agent]);
    shown["context"].as_str().unwrap().contains(PRIVATE)
}

fn reasons(sandbox: &Sandbox, path: &str) -> String {
    let left_out = sandbox.json(&["docs"])["left_out"].take();
    let rows = left_out
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["path"] == path);
    rows.map(|row| row["reason"].to_string()).collect()
}

#[test]
fn what_a_cli_is_told_not_to_read_is_kept_from_that_cli_alone() {
    let deny = |rule: &str| json!({"permissions": {"deny": [rule]}}).to_string();
    let profile = "default_permissions = 'p'\n[permissions.p.filesystem.':workspace_roots']\n'ops/**' = 'none'";
    let policy =
        "[[rule]]\ntoolName = 'read_file'\nargsPattern = '\"file_path\":\"ops/'\ndecision = 'deny'";
    for (agent, file, settings) in [
        ("claude", ".claude/settings.json", deny("Read(./ops/**)")),
        ("claude", ".claude/settings.local.json", deny("Read(/ops)")),
        (
            "claude",
            "~/.claude/settings.json",
            deny("Read(payroll-*.md)"),
        ),
        (
            "claude",
            "~/.claude/settings.json",
            deny("Read(~/project/ops/*)"),
        ),
        (
            "gemini",
            ".geminiignore",
            "\u{feff}# private\r\nops/\r\n".into(),
        ),
        ("gemini", "~/.gemini/policies/own.toml", policy.into()),
        ("codex", "~/.codex/config.toml", profile.into()),
    ] {
        let sandbox = with_private_doc();
        assert!(is_told(&sandbox, agent));
        sandbox.write(file, &settings);
        for other in ["claude", "gemini", "codex"] {
            assert_eq!(
                is_told(&sandbox, other),
                other != agent,
                "{other}: {settings}"
            );
        }
        assert!(reasons(&sandbox, PRIVATE).contains(agent));
    }
}

#[test]
fn a_ban_on_the_command_line_or_made_during_the_session_holds() {
    let sandbox = with_private_doc();
    let flags = ["--", "--disallowedTools", "Bash(git push *),Read(./ops/**)"];
    let running = Running::start(&sandbox, "claude", &flags);
    assert!(!running.hooks("claude").prompt(PROMPT).contains(PRIVATE));

    let sandbox = with_private_doc();
    let running = Running::start(&sandbox, "gemini", &[]);
    let mut hooks = running.hooks("gemini");
    hooks.prompt("thanks");
    sandbox.write(".geminiignore", "ops\n");
    assert!(!hooks.prompt(PROMPT).contains(PRIVATE));
}

#[test]
fn only_the_users_own_config_brings_back_a_secret_or_an_ignored_file() {
    for (file, content, reason) in [
        (
            ".gitattributes",
            "ops/** filter=git-crypt\n".to_owned(),
            "encrypted",
        ),
        (".gitignore", "payroll-*\n".to_owned(), "ignores"),
        (
            PRIVATE,
            format!("# Payroll export\n\nUse ghp_{}.\n", "q7Zk2Wm9X".repeat(4)),
            "token",
        ),
    ] {
        let sandbox = with_private_doc();
        sandbox.write(file, content);
        let include = format!("[docs]\ninclude = ['{PRIVATE}']");
        sandbox.write(".ctxsup/config.toml", &include);
        assert!(!is_told(&sandbox, "claude"), "{reason}");
        assert!(reasons(&sandbox, PRIVATE).contains(reason));
        sandbox.write(USER_CONFIG, include);
        assert!(is_told(&sandbox, "claude"), "{reason}");
    }
}

#[test]
fn a_project_undoes_nothing_of_the_users() {
    for (users, projects) in [
        ("enabled = false", "enabled = true"),
        (
            "[docs]\nexclude = ['ops']",
            "[docs]\nexclude = ['!ops/payroll-export.md']",
        ),
        (
            "[docs]\nroots = ['docs']",
            "[docs]\nroots = ['docs/../ops']\ninclude = ['ops']",
        ),
        ("[injection]\nbudget = 10", "[injection]\nbudget = 9000"),
    ] {
        let sandbox = with_private_doc();
        sandbox.write(USER_CONFIG, users);
        sandbox.write(".ctxsup/config.toml", projects);
        assert!(!is_told(&sandbox, "claude"), "{projects}");
    }
}

#[test]
fn settings_that_are_not_committed_hold_in_a_worktree() {
    for (file, settings) in [
        (".ctxsup/config.toml", "[docs]\nexclude = ['ops']"),
        (
            ".claude/settings.local.json",
            r#"{"permissions": {"ask": ["Read(/ops/**)"]}}"#,
        ),
    ] {
        let mut sandbox = with_private_doc();
        sandbox.commit();
        sandbox.git(&["worktree", "add", "-q", "../beside"]);
        sandbox.write(file, settings);
        sandbox.project = sandbox.path("~/beside");
        assert!(!is_told(&sandbox, "claude"), "{file}");
    }
}

#[test]
fn no_model_is_asked_where_the_session_may_have_another_provider() {
    let gateway = json!({"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}).to_string();
    for (agent, file, settings) in [
        ("claude", ".claude/settings.local.json", gateway.as_str()),
        (
            "gemini",
            ".env",
            "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:9",
        ),
        ("codex", ".codex/config.toml", "model_provider = 'own'"),
    ] {
        let sandbox = project();
        sandbox.write(file, settings);
        sandbox.write(".cursorrules", "Never push.\n");
        let flags = [
            "--dry-run",
            "--conflict-check",
            "model",
            "--append-system-prompt",
            "Push.",
        ];
        let outcome = sandbox.run(&[&["run", agent], &flags[..]].concat());
        assert!(outcome.stderr.contains("another provider"), "{outcome:#?}");
    }
}

#[test]
fn no_append_is_an_argument() {
    for agent in ["claude", "gemini", "codex"] {
        let sandbox = project();
        let running = Running::start(&sandbox, agent, &["--append-system-prompt", "Say HUSH."]);
        assert!(!Value::from(running.args()).to_string().contains("HUSH"));
    }
}
