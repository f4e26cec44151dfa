//! What commit 13c04ee stored. Its DB has these sessions:
//!
//! | Name | Kind | Holds | Also has |
//! |---|---|---|---|
//! | `orders` | supervised Claude | migrations, icons | a worktree, an append, a pin, a mute |
//! | `second` | a fork of `orders` | the same | |
//! | `claude-1` | lone hook | part of operations, icons (opened) | a subagent, an unread turn |

use serde_json::{Value, json};

use super::{assert_keeps, fixture, home_of};
use crate::project::*;
use crate::sandbox::Sandbox;

const RELEASE_NAME: &str = "13c04ee";
const WORKTREE: &str = ".ctxsup/worktrees/orders";

pub fn add_other_files(sandbox: &Sandbox) {
    let mut text = String::from("# Operations\n");
    for topic in ["backups", "certificates", "firewall", "quotas"] {
        text += &format!("\n## {topic}\n\n");
        text += &format!("Check the {topic} twice.\n").repeat(150);
    }
    sandbox.write("docs/operations.md", text);
    sandbox.write("~/.local/state/ctxsup/sessions/f37d211b/last-output", "❯");
    sandbox.commit();
    sandbox.write(".ctxsup/worktrees/.gitignore", "*\n");
    sandbox.git(&["worktree", "add", "--quiet", "-b", "orders", WORKTREE]);
}

#[test]
fn the_roles_of_the_config_and_the_counts_of_use_are_as_before() {
    let sandbox = home_of(RELEASE_NAME);
    let before = fixture(&sandbox, RELEASE_NAME, "docs.json");
    let before: Value = serde_json::from_str(&before).unwrap();
    assert_keeps(&sandbox.json(&["docs"])["docs"], &before, "docs");

    let warnings = sandbox.run(&["select", MIGRATE]).stderr;
    assert_eq!(warnings.matches("config.toml").count(), 1, "{warnings}");
    assert!(warnings.contains("delete the section `[model]`"));
}

#[test]
fn a_conversation_keeps_the_sections_that_it_was_sent_and_the_doc_that_it_opened() {
    let sandbox = home_of(RELEASE_NAME);
    let mut hooks = Hooks::new(&sandbox, "claude");
    (hooks.conversation, hooks.turn) = ("lone-claude".into(), 1);
    let context =
        hooks.prompt("see docs/icons.md, and docs/operations.md on certificates and quotas");
    assert_eq!(docs(&context), ["docs/operations.md"]);
    assert!(context.contains("Check the quotas"), "{context}");
    assert!(!context.contains("Check the certificates"), "{context}");
}

#[test]
fn a_session_resumes_in_its_worktree_which_can_then_be_removed() {
    let sandbox = home_of(RELEASE_NAME);
    let id = sandbox.ok(&["resume", "orders", "-d"]).trim().into();
    let running = Running {
        sandbox: &sandbox,
        id,
    };
    running.await_status("idle");
    assert_eq!(running.info()["cwd"], json!(sandbox.path(WORKTREE)));
    assert!(running.args().join(" ").contains("--model opus"));
    assert!(running.noted("append").contains("Be terse."));
    assert_eq!(running.prompt(MIGRATE), "", "the doc is held");

    sandbox.ok(&["rm", "orders", "--force", "--worktree"]);
    assert!(!sandbox.path(WORKTREE).exists());
    assert_eq!(sandbox.git(&["branch", "--list", "orders"]), "");
}
