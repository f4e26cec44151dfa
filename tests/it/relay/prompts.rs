//! What Enter does, and what it must never do.

use super::{Codex, hookless, parts, pasted};
use crate::project::{DB_DOC, DB_TEXT, MIGRATE, RELEASE, RELEASE_DOC};
use crate::sandbox::until;

#[test]
fn docs_follow_the_prompt_that_needs_them_once() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    assert_eq!(codex.say("thanks é語"), "thanks é語");
    assert_eq!(
        codex.say(&format!("{MIGRATE} #skip")),
        format!("{MIGRATE} #skip")
    );
    assert_eq!(parts(&codex.say(MIGRATE)), (MIGRATE, vec![DB_DOC]));
    assert_eq!(codex.say(MIGRATE), MIGRATE);
    codex.await_ledger(&[DB_DOC]);
    assert_eq!(codex.info()["injections"][0]["via"], "tmux");
}

#[test]
fn docs_go_at_the_end_wherever_the_cursor_is() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    let prompt = format!("{MIGRATE}\ntwo\nthree");
    codex.draft(&format!("{prompt}{}", "\x1b[D".repeat(15)));
    assert_eq!(
        parts(&codex.submit("\x1b[13u")),
        (prompt.as_str(), vec![DB_DOC])
    );
}

#[test]
fn keys_behind_a_held_enter_keep_their_order() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.draft(&pasted(MIGRATE));
    codex.press(&format!("\r\r{RELEASE}"));
    assert_eq!(parts(&codex.nth("prompts", 0)), (MIGRATE, vec![DB_DOC]));
    codex.await_status("idle");
    assert_eq!(parts(&codex.submit("\r")), (RELEASE, vec![RELEASE_DOC]));
}

#[test]
fn a_long_paste_is_read_whole_and_a_line_end_in_it_submits_nothing() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    let prompt = format!("{MIGRATE}\r{}", "and so on\r".repeat(10_000));
    codex.press(&format!("\x1b[200~{}", &prompt[..50]));
    assert_eq!(
        parts(&codex.submit(&format!("{}\x1b[201~\r", &prompt[50..]))),
        (prompt.as_str(), vec![DB_DOC])
    );
}

#[test]
fn a_paste_without_brackets_goes_through_untouched() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.draft(&format!("{MIGRATE}\r\t{RELEASE}"));
    assert_eq!(codex.notes("prompts"), [MIGRATE]);
}

#[test]
fn commands_popups_and_recalled_prompts_get_nothing() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    let commands = [
        format!("/review {MIGRATE}"),
        format!("!echo {MIGRATE}"),
        format!("!echo {}", MIGRATE.repeat(9)),
    ];
    for (at, command) in commands.iter().enumerate() {
        codex.draft(&pasted(command));
        codex.press("\r");
        assert_eq!(&codex.nth("commands", at), command);
    }
    assert_eq!(
        codex.say(&format!("{MIGRATE} @file")),
        format!("{MIGRATE} @file")
    );
    let recalled = pasted(&codex.say(MIGRATE).replace(MIGRATE, RELEASE));
    assert_eq!(parts(&codex.say(&recalled)), (RELEASE, vec![DB_DOC]));
}

#[test]
fn a_doc_is_only_ever_text() {
    let sandbox = hookless();
    sandbox.write(
        DB_DOC,
        format!("{DB_TEXT}\x1b[201~\x0f\x03\n/quit\n!rm x\n$ship $HOME @file"),
    );
    sandbox.write(
        "~/.codex/skills/.system/shipping/SKILL.md",
        "---\nname: ship\n---\n",
    );
    let codex = Codex::start(&sandbox, &[]);
    assert!(
        codex
            .say(MIGRATE)
            .contains("\n[201~\n/quit\n!rm x\n＄ship $HOME @file\n")
    );
    assert_eq!(codex.notes("commands"), [""; 0]);
    assert_eq!(codex.notes("prompts").len(), 1);
}

#[test]
fn a_dialog_during_the_hold_is_not_answered_and_the_draft_stays() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    let prompt = format!("{MIGRATE} ASK");
    codex.draft(&pasted(&prompt));
    codex.press("\ry\r");
    codex.await_status("waiting");
    codex.draft("\x1b");
    assert_eq!(parts(&codex.submit("\r")), (prompt.as_str(), vec![DB_DOC]));
    assert_eq!(codex.notes("approvals"), [""; 0]);
    codex.await_ledger(&[DB_DOC]);
}

#[test]
fn docs_in_a_draft_that_is_thrown_away_are_sent_again() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.draft(&format!("{MIGRATE} ASK"));
    codex.press("\r");
    codex.await_status("waiting");
    codex.draft("\x1b\x15");
    codex.await_ledger(&[]);
    assert_eq!(parts(&codex.say(MIGRATE)).1, [DB_DOC]);
}

#[test]
fn the_users_own_enter_answers_a_dialog() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.say("SLOW");
    codex.draft("\x0f");
    codex.await_status("waiting");
    codex.draft("\r");
    assert_eq!(codex.notes("approvals"), ["\r"]);
}

#[test]
fn while_a_turn_runs_a_prompt_with_docs_goes_by_tab() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.say("SLOW");
    codex.draft(&pasted(MIGRATE));
    assert_eq!(parts(&codex.submit("\r\x18")), (MIGRATE, vec![DB_DOC]));
    assert_eq!(codex.notes("approvals"), [""; 0]);
}

#[test]
fn copy_mode_does_no_harm() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.tmux("copy-mode", &[]);
    assert_eq!(parts(&codex.say(MIGRATE)), (MIGRATE, vec![DB_DOC]));
}

#[test]
fn a_selector_that_never_answers_costs_the_docs_and_no_key() {
    let sandbox = hookless();
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", silent.local_addr().unwrap());
    let config = format!(
        "[selector]\nkind = 'openai'\nbase_url = '{url}'\napi_key_env = 'TERM'\ntimeout_ms = 60000\n"
    );
    sandbox.write("~/.config/ctxsup/config.toml", config);
    let codex = Codex::start(&sandbox, &[]);
    codex.draft(MIGRATE);
    codex.press("\r");
    silent.set_nonblocking(true).unwrap();
    let _asked = until("the selector is asked", || silent.accept().ok());
    codex.press("typed meanwhile");
    until("all keys have come", || {
        (codex.notes("keys").concat() == format!("{MIGRATE}\rtyped meanwhile")).then_some(())
    });
    assert_eq!(codex.notes("prompts"), [MIGRATE]);
}
