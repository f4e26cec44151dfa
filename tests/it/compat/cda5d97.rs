//! What commit cda5d97 stored. Its DB has these sessions:
//!
//! | Name | Kind | Holds | Also has |
//! |---|---|---|---|
//! | `orders` | supervised Claude | migrations, icons | two appends, a pin, a mute, agent options |
//! | `release` | supervised Codex | release notes | an append |
//! | `claude-1` | lone hook | migrations | a transcript, a pin that is not sent yet |
//! | `gemini-1` | lone hook | release notes | a mute |

use std::fs;

use serde_json::{Value, json};

use super::home_of;
use crate::project::*;
use crate::sandbox::{Sandbox, finish};

const RELEASE_NAME: &str = "cda5d97";
const ICONS_DOC: &str = "docs/icons.md";

/// Goes on with a conversation of a lone hook, and returns the context that `prompt` is given.
fn continue_lone(sandbox: &Sandbox, agent: &'static str, turn: u32, prompt: &str) -> String {
    let conversation = format!("lone-{agent}");
    let transcript = sandbox.path(&format!("~/{conversation}.jsonl"));
    let mut hooks = Hooks {
        conversation,
        turn,
        ..Hooks::new(sandbox, agent)
    };
    let mut payload: Value = serde_json::from_slice(&hooks.next_prompt(prompt)).unwrap();
    payload["transcript_path"] = json!(transcript);
    hooks.call(payload.to_string().as_bytes())
}

#[test]
fn every_append_can_be_restored() {
    let sandbox = home_of(RELEASE_NAME);
    let restore = |name| sandbox.ok(&["run", "claude", "--dry-run", "--session-restore", name]);
    let orders = restore("orders");
    let first = orders.find("Be terse.").expect(&orders);
    let second = orders.find("Explain each schema change.").expect(&orders);
    assert!(first < second, "{orders}");
    let release = restore("release");
    assert!(release.contains("Sign every tag."), "{release}");
    assert!(!release.contains("Be terse."), "{release}");
}

#[test]
fn a_lone_conversation_keeps_its_held_doc_and_gets_its_pinned_one() {
    let sandbox = home_of(RELEASE_NAME);
    assert_eq!(
        docs(&continue_lone(&sandbox, "claude", 2, MIGRATE)),
        [ICONS_DOC]
    );
    let session = sandbox.json(&["sessions", "claude-1"]);
    assert_eq!(session["context_paths"], json!([DB_DOC, ICONS_DOC]));
}

#[test]
fn a_lone_conversation_is_not_given_its_muted_doc() {
    let sandbox = home_of(RELEASE_NAME);
    assert!(!continue_lone(&sandbox, "gemini", 1, MIGRATE).contains(DB_DOC));
    sandbox.ok(&["mute", "--undo", "gemini-1", DB_DOC]);
    assert_eq!(
        docs(&continue_lone(&sandbox, "gemini", 2, MIGRATE)),
        [DB_DOC]
    );
}

#[test]
fn a_supervised_session_resumes_with_its_options_appends_and_ledger() {
    let sandbox = home_of(RELEASE_NAME);
    let running = Running {
        sandbox: &sandbox,
        id: sandbox.ok(&["resume", "orders", "-d"]).trim().into(),
    };
    running.await_status("idle");
    let args = running.args().join(" ");
    assert!(args.contains("--model opus"), "{args}");
    assert!(args.contains("--resume c15634"), "{args}");
    assert!(
        running
            .noted("append")
            .contains("Explain each schema change.")
    );

    assert_eq!(running.prompt(MIGRATE), "", "the doc is held");
    assert_eq!(running.prompt(RELEASE), "", "the doc is muted");
    sandbox.ok(&["mute", "--undo", &running.id, RELEASE_DOC]);
    assert_eq!(docs(&running.prompt(RELEASE)), [RELEASE_DOC]);
}

#[test]
fn the_configs_take_effect_with_one_warning_for_the_model_section() {
    let sandbox = home_of(RELEASE_NAME);
    let outcome = sandbox.run(&["select", MIGRATE]);
    assert!(outcome.stdout.contains(DB_DOC), "{outcome:?}");
    assert_eq!(
        outcome.stderr.matches("config.toml").count(),
        1,
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("delete the section `[model]`"),
        "{outcome:?}"
    );

    // The user's config turns the receipt on, and the project's turns it off again.
    let has_receipt = |conversation: &str| {
        let mut hooks = Hooks::new(&sandbox, "claude");
        hooks.conversation = conversation.into();
        let reply = finish(&mut hooks.command(), &hooks.next_prompt(MIGRATE)).stdout;
        assert_eq!(docs(&context(&reply)), [DB_DOC]);
        reply.contains("systemMessage")
    };
    assert!(!has_receipt("with the project's config"));
    fs::remove_file(sandbox.path(".ctxsup/config.toml")).unwrap();
    assert!(has_receipt("without it"));
}

#[test]
fn deliveries_without_a_repository_count_for_the_one_that_they_were_made_in() {
    let listing = home_of(RELEASE_NAME).json(&["docs"]);
    let mut docs = listing["docs"].as_array().unwrap().iter();
    assert_eq!(docs.find(|doc| doc["path"] == DB_DOC).unwrap()["sent"], 2);
}
