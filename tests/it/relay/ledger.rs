//! What the conversation holds, as its rollout shows it.

use super::{Codex, hookless, parts};
use crate::project::{DB_DOC, MIGRATE, RELEASE, RELEASE_DOC};

#[test]
fn a_rewind_and_a_new_conversation_get_their_docs_again() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.say(MIGRATE);
    codex.say(RELEASE);
    codex.await_ledger(&[DB_DOC, RELEASE_DOC]);
    codex.press("/rewind\r");
    codex.await_ledger(&[DB_DOC]);
    assert_eq!(parts(&codex.say(RELEASE)).1, [RELEASE_DOC]);
    codex.press("/new\r");
    codex.await_ledger(&[]);
    assert_eq!(parts(&codex.say(MIGRATE)).1, [DB_DOC]);
    codex.await_ledger(&[DB_DOC]);
}

#[test]
fn send_wait_stop_and_resume_keep_the_conversation_and_its_appends() {
    let sandbox = hookless();
    let append = "Keep \"quotes\", $HOME and `ticks`.";
    let codex = Codex::start(
        &sandbox,
        &["--via", "tmux", "--append-system-prompt", append],
    );
    sandbox.ok(&["send", &codex.id, MIGRATE]);
    sandbox.ok(&["wait", &codex.id, "--timeout", "30"]);
    assert_eq!(codex.notes("prompts")[0].matches(append).count(), 1);
    codex.await_ledger(&[DB_DOC]);
    sandbox.ok(&["stop", &codex.id]);
    sandbox.ok(&["resume", &codex.id, "-d"]);
    sandbox.ok(&["send", &codex.id, &format!("again, {MIGRATE}")]);
    assert_eq!(codex.nth("prompts", 1), format!("again, {MIGRATE}"));
    assert!(
        sandbox
            .path(&format!("~/out/rollout-{}.jsonl", codex.notes("args")[1]))
            .exists()
    );
    codex.await_status("idle");
    codex.press("/new\r");
    codex.await_ledger(&[]);
    assert_eq!(codex.say("hello").matches(append).count(), 1);
}

#[test]
fn the_same_prompt_can_be_sent_twice_in_a_row() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    for _ in 0..3 {
        sandbox.ok(&["send", &codex.id, "go on"]);
    }
    assert_eq!(codex.nth("prompts", 2), "go on");
}

#[test]
fn a_prompt_on_the_command_line_gets_its_docs() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &["--", MIGRATE]);
    assert_eq!(parts(&codex.nth("prompts", 0)), (MIGRATE, vec![DB_DOC]));
    codex.await_ledger(&[DB_DOC]);
}

#[test]
fn appends_too_long_for_an_argument_are_pasted_with_the_first_prompt() {
    let sandbox = hookless();
    let append: String = (0..9000).map(|n| format!("Rule {n} of many.\n")).collect();
    sandbox.write("~/long.md", &append);
    let file = format!("@{}", sandbox.path("~/long.md").display());
    let codex = Codex::start(&sandbox, &["--append-system-prompt", &file, "--", "hello"]);
    let prompt = codex.nth("prompts", 0);
    assert!(prompt.starts_with("hello\n\n") && prompt.contains(append.trim_end()));
    assert_eq!(codex.say("next"), "next");
}
