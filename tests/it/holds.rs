//! Rules before their actions, and the calls that are held for a rule or a step.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{Sandbox, finish};

const CONTRIBUTING: &str = "# Contributing\n\n## Reporting bugs\n\nOpen an issue.\n\n\
    ## Commit messages\n\nAlways sign off a commit.\n\nRun `make lint` before every commit.\n\n\
    ## Pull requests\n\nYou must link the ticket in each pull request.\n";
const COMMIT: &str = "git add -A && git commit -m 'Fix it'";

fn repository() -> Sandbox {
    let sandbox = project();
    sandbox.write("CONTRIBUTING.md", CONTRIBUTING);
    sandbox.write("Makefile", "lint:\n\truff check .\ncheck: lint\n\tpytest\n");
    sandbox.write("a.py", "x = 1\n");
    sandbox.commit();
    sandbox
}

/// What the model is told if the call is held.
pub fn before(hooks: &Hooks, tool: &str, input: Value) -> Option<String> {
    let event = if hooks.agent == "gemini" {
        "BeforeTool"
    } else {
        "PreToolUse"
    };
    let call = json!({"tool_name": tool, "tool_input": input});
    let outcome = finish(&mut hooks.command(), &hooks.payload(event, call));
    assert_eq!(outcome.code, 0);
    let reply: Value = serde_json::from_str(&outcome.stdout).ok()?;
    let own = &reply["hookSpecificOutput"];
    assert!(
        reply["decision"] == "deny" || own["permissionDecision"] == "deny",
        "{reply}"
    );
    Some(
        reply["reason"]
            .as_str()
            .or(own["additionalContext"].as_str())?
            .to_owned(),
    )
}

pub fn shell(hooks: &Hooks, command: &str) -> Option<String> {
    let tool = if hooks.agent == "gemini" {
        "run_shell_command"
    } else {
        "Bash"
    };
    before(hooks, tool, json!({ "command": command }))
}

/// What the model is told once a command has run.
pub fn after(hooks: &Hooks, command: &str) -> String {
    let call =
        |tool| json!({"tool_name": tool, "tool_input": {"command": command}, "tool_response": ""});
    hooks.call(&match hooks.agent {
        "claude" => hooks.payload("PostToolBatch", json!({"tool_calls": [call("Bash")]})),
        "codex" => hooks.payload("PostToolUse", call("Bash")),
        _ => hooks.payload("AfterTool", call("run_shell_command")),
    })
}

#[test]
fn a_commit_is_held_once_for_its_rule_and_its_step_in_each_cli() {
    for agent in ["claude", "gemini", "codex"] {
        for is_supervised in [false, true] {
            let sandbox = repository();
            let running = is_supervised.then(|| Running::start(&sandbox, agent, &[]));
            let mut hooks = running.map_or(Hooks::new(&sandbox, agent), |it| it.hooks(agent));
            hooks.prompt("carry on");
            after(&hooks, "echo y >> a.py");
            assert_eq!(shell(&hooks, "echo 'git commit'"), None);

            let told = shell(&hooks, COMMIT).unwrap();
            for part in [
                "Nothing ran",
                "sign off",
                "`make lint` (CONTRIBUTING.md:11)",
            ] {
                assert!(told.contains(part), "{told}");
            }
            assert!(!told.contains("Open an issue"));
            assert_eq!(shell(&hooks, "make lint 2>&1 | tail"), None);
            assert_eq!(shell(&hooks, COMMIT), None);

            let holds = &sandbox.json(&["sessions"])[0]["holds"];
            assert_eq!(holds.as_array().unwrap().len(), 1);
            assert_eq!(
                [
                    &holds[0]["action"],
                    &holds[0]["steps"],
                    &holds[0]["followed"]
                ],
                [&json!("commit"), &json!(["make lint"]), &json!(true)]
            );
        }
    }
}

#[test]
fn a_rule_comes_early_at_a_sign_of_its_action_and_never_for_a_question() {
    let sandbox = repository();
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(hooks.prompt("what did that push change?"), "");
    assert_eq!(after(&hooks, "git status"), "");
    after(&hooks, "echo y >> a.py; make lint");
    assert!(after(&hooks, "git status").contains("sign off"));
    assert_eq!(shell(&hooks, COMMIT), None);
    assert!(hooks.prompt("open a PR").contains("link the ticket"));
    assert_eq!(shell(&hooks, "gh pr create --fill"), None);
}

#[test]
fn a_step_is_owed_only_for_code_that_it_has_not_seen() {
    for (done, commit, is_held) in [
        ("echo y >> a.py", COMMIT, true),
        ("make lint; echo y >> a.py", COMMIT, true),
        ("echo y >> docs/icons.md", COMMIT, false),
        ("echo y >> a.py; make check", COMMIT, false),
        ("echo y >> a.py; uv run ruff check a.py", COMMIT, false),
        ("echo y >> a.py", "make lint && git commit -am x", false),
        ("echo y >> a.py", "git -C /tmp commit -m x", false),
    ] {
        let sandbox = repository();
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.prompt("fix it and commit");
        after(&hooks, done);
        assert_eq!(shell(&hooks, commit).is_some(), is_held, "{done}; {commit}");
    }
}

#[test]
fn a_step_that_a_git_hook_runs_or_that_was_passed_over_twice_is_not_asked_for() {
    let sandbox = repository();
    let mut hooks = Hooks::new(&sandbox, "claude");
    let mut is_held = || {
        hooks.prompt("fix it and commit");
        after(&hooks, "echo y >> a.py");
        let is_held = shell(&hooks, COMMIT).is_some();
        assert_eq!(shell(&hooks, COMMIT), None);
        is_held
    };
    let hook = sandbox.write(".git/hooks/pre-commit", "#!/bin/sh\nmake lint\n");
    std::fs::set_permissions(&hook, PermissionsExt::from_mode(0o755)).unwrap();
    assert!(!is_held());
    std::fs::remove_file(hook).unwrap();
    assert_eq!([is_held(), is_held(), is_held()], [true, true, false]);
}

#[test]
fn a_push_waits_with_the_commit_beside_it() {
    let sandbox = repository();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt("fix it, commit and push");
    after(&hooks, "echo y >> a.py");
    assert!(shell(&hooks, COMMIT).is_some());
    assert!(
        shell(&hooks, "git push")
            .unwrap()
            .contains("waits for the one before")
    );
    assert_eq!(
        [shell(&hooks, COMMIT), shell(&hooks, "git push")],
        [None, None]
    );
}

#[test]
fn stated_rules_hold_a_command_and_a_new_file() {
    let sandbox = repository();
    sandbox.write(
        "docs/infra.md",
        "---\ncommands: [terraform apply]\n---\nPlan first.\n",
    );
    sandbox.write(
        "docs/api.md",
        "---\npaths: ['api/**']\n---\nVersion each route.\n",
    );
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt("carry on");
    assert_eq!(shell(&hooks, "terraform plan"), None);
    assert!(
        shell(&hooks, "terraform -chdir=x apply")
            .unwrap()
            .contains("Plan first")
    );
    let write = || {
        before(
            &hooks,
            "Write",
            json!({"file_path": sandbox.path("api/new.py")}),
        )
    };
    assert!(write().unwrap().contains("Version each route"));
    assert_eq!(write(), None);

    let rules = sandbox.json(&["rules"])["rules"]
        .as_array()
        .unwrap()
        .clone();
    assert!(
        rules
            .iter()
            .any(|rule| rule["run"] == json!(["make lint"]) && rule["line"] == 11)
    );
    assert!(
        rules
            .iter()
            .any(|rule| rule["commands"] == json!(["terraform apply"]))
    );
}

#[test]
fn nothing_is_held_when_switched_off_or_in_a_folder_that_is_not_trusted() {
    let sandbox = repository();
    let held = |agent| {
        let mut hooks = Hooks::new(&sandbox, agent);
        hooks.prompt("carry on");
        after(&hooks, "echo y >> a.py");
        shell(&hooks, COMMIT)
    };
    let distrust = json!({sandbox.project.to_str().unwrap(): "DO_NOT_TRUST"});
    sandbox.write("~/.gemini/trustedFolders.json", distrust.to_string());
    assert_eq!(held("gemini"), None);
    sandbox.write(".ctxsup/config.toml", "[injection]\nsteps = false\n");
    assert!(!held("codex").unwrap().contains("have not run"));
    sandbox.write(".ctxsup/config.toml", "[injection]\nhold = false\n");
    assert_eq!(held("claude"), None);
    assert!(after(&Hooks::new(&sandbox, "claude"), COMMIT).contains("sign off"));
}
