//! Which copy of a rule each CLI is sent.

use std::os::unix::fs::symlink;

use crate::sandbox::Sandbox;

const RULE: &str =
    "- Keep money in integer cents (HERON-7).\n- Every endpoint validates its input.\n";

/// How many times `agent` is sent the text of [`RULE`] with `prompt`.
fn copies_sent(sandbox: &Sandbox, agent: &str, prompt: &str) -> usize {
    let selected = sandbox.json(&["select", prompt, "--agent", agent]);
    let context = selected["context"].as_str().unwrap_or_default();
    context.matches(RULE.trim_end()).count()
}

fn copies_by_cli(sandbox: &Sandbox) -> [usize; 3] {
    ["claude", "gemini", "codex"]
        .map(|agent| copies_sent(sandbox, agent, "cache the carrier prices"))
}

#[test]
fn a_rule_is_sent_once_and_not_at_all_if_the_clis_own_file_contains_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "CLAUDE.md",
        format!("# Project\n\nRun make.\n\n## Money\n\n{RULE}\n## More\n\nBe brief."),
    );
    sandbox.write(
        ".cursor/rules/money.mdc",
        format!("---\nalwaysApply: true\n---\n# Money\n{RULE}"),
    );
    sandbox.write(".kiro/steering/money.md", RULE);
    assert_eq!(copies_by_cli(&sandbox), [0, 1, 1]);
}

#[test]
fn agents_md_stands_for_a_cli_that_has_no_file_of_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", RULE);
    sandbox.write("~/.gemini/GEMINI.md", "Be brief.");
    assert_eq!(copies_by_cli(&sandbox), [0, 1, 0]);

    sandbox.write(".cursorrules", RULE);
    assert_eq!(copies_by_cli(&sandbox), [0, 1, 0]);
}

#[test]
fn agents_md_stands_beside_the_clis_own_file() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", RULE);
    sandbox.write("GEMINI.md", "Be brief.");
    assert_eq!(copies_sent(&sandbox, "gemini", "rename the logger"), 1);
}

#[test]
fn agents_md_may_be_a_link() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", RULE);
    symlink("CLAUDE.md", sandbox.path("AGENTS.md")).unwrap();
    assert_eq!(copies_by_cli(&sandbox), [0, 1, 0]);
}

#[test]
fn claude_is_not_sent_an_agents_md_that_its_settings_leave_out() {
    let sandbox = Sandbox::new();
    sandbox.write("AGENTS.md", RULE);
    let settings = r#"{"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": "claude-md"}}}}"#;
    sandbox.write("~/.claude/settings.json", settings);
    assert_eq!(copies_by_cli(&sandbox), [0, 1, 0]);
}

#[test]
fn of_a_folders_identical_instruction_files_one_is_sent() {
    let sandbox = Sandbox::new();
    for name in ["AGENTS.md", "CLAUDE.md", "GEMINI.md"] {
        sandbox.write(&format!("billing/{name}"), format!("# {name}\n\n{RULE}"));
    }
    sandbox.write("billing/invoice.py", "");
    assert_eq!(
        copies_sent(&sandbox, "codex", "tidy up billing/invoice.py"),
        1
    );
}
