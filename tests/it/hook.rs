//! `ctxsup hook`, alone and through a supervisor: what a prompt is given, and when a doc is sent
//! a second time.

use serde_json::{Value, json};

use crate::project::*;
use crate::sandbox::{CTXSUP, Sandbox, finish};

/// Runs `test` for a lone hook, and for one that reaches a supervisor.
fn both_ways(agent: &'static str, test: impl Fn(&Sandbox, &mut Hooks)) {
    let sandbox = project();
    test(&sandbox, &mut Hooks::new(&sandbox, agent));
    let sandbox = project();
    let running = Running::start(&sandbox, agent, &[]);
    test(&sandbox, &mut running.hooks(agent));
    assert!(
        running.info()["turns"].as_u64() > Some(0),
        "the hooks did not reach the supervisor"
    );
}

fn held(sandbox: &Sandbox) -> Value {
    sandbox.json(&["sessions"])[0]["context_paths"].clone()
}

#[test]
fn each_doc_is_sent_once_and_small_talk_gets_nothing() {
    for agent in ["claude", "gemini", "codex"] {
        both_ways(agent, |sandbox, hooks| {
            for quiet in [
                "thanks",
                "",
                &format!("{MIGRATE} #skip"),
                &format!("<task-notification>{MIGRATE}"),
            ] {
                assert_eq!(hooks.prompt(quiet), "", "{quiet}");
            }
            let context = hooks.prompt(MIGRATE);
            assert!(
                context.contains(&format!("=== {DB_DOC} ===\n{DB_TEXT}")),
                "{context}"
            );
            assert_eq!(hooks.prompt("now roll that database migration back"), "");
            assert_eq!(docs(&hooks.prompt(RELEASE)), [RELEASE_DOC]);
            assert_eq!(held(sandbox), json!([DB_DOC, RELEASE_DOC]));
        });
    }
}

#[test]
fn the_reply_names_its_event_and_has_a_receipt() {
    let sandbox = project();
    for (agent, event) in [
        ("claude", "UserPromptSubmit"),
        ("gemini", "BeforeAgent"),
        ("codex", "UserPromptSubmit"),
    ] {
        let mut hooks = Hooks::new(&sandbox, agent);
        let payload = hooks.next_prompt(MIGRATE);
        let reply: Value =
            serde_json::from_str(&finish(&mut hooks.command(), &payload).stdout).unwrap();
        assert_eq!(reply["hookSpecificOutput"]["hookEventName"], event);
        assert_eq!(reply["systemMessage"], format!("ctxsup: added {DB_DOC}"));
    }
}

#[test]
fn docs_come_back_after_clear_and_compaction_and_not_after_resume() {
    for agent in ["claude", "codex"] {
        both_ways(agent, |sandbox, hooks| {
            hooks.prompt(MIGRATE);
            hooks.event("SessionStart", json!({"source": "resume"}));
            assert_eq!(hooks.prompt(MIGRATE), "");
            hooks.event("SessionStart", json!({"source": "compact"}));
            assert_eq!(held(sandbox), json!([]));
            assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
            hooks.conversation = "second".into();
            hooks.event("SessionStart", json!({"source": "clear"}));
            assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
        });
    }
}

#[test]
fn a_doc_that_is_added_edited_or_deleted_counts_from_the_next_prompt() {
    both_ways("claude", |sandbox, hooks| {
        hooks.prompt(MIGRATE);
        sandbox.write(DB_DOC, DB_TEXT.replace("Never", "Often"));
        let context = hooks.prompt(MIGRATE);
        assert!(
            context.contains("Often edit") && context.contains("replaces the earlier copy"),
            "{context}"
        );
        sandbox.write(
            "docs/new/webhook-retries.md",
            "# Webhook retries\n\nRetry a webhook five times.\n",
        );
        assert_eq!(
            docs(&hooks.prompt("make the webhook retries back off")),
            ["docs/new/webhook-retries.md"]
        );
        std::fs::remove_file(sandbox.path(RELEASE_DOC)).unwrap();
        assert_eq!(hooks.prompt(RELEASE), "");
    });
}

#[test]
fn a_long_doc_goes_by_sections_within_the_limit() {
    both_ways("claude", |sandbox, hooks| {
        let topics = [
            "Invoices",
            "Refunds",
            "Coupons",
            "Taxes",
            "Currencies",
            "Receipts",
        ];
        let section = |topic: &&str| {
            format!(
                "## Billing {topic}\n\n{}\n\n",
                format!("{topic} 😀 follow rule. ").repeat(120)
            )
        };
        sandbox.write(
            "docs/billing.md",
            format!(
                "# Billing\n\n{}",
                topics.iter().map(section).collect::<String>()
            ),
        );
        let first = hooks.prompt("change how billing refunds work");
        assert!(
            first.contains("## Billing Refunds") && first.encode_utf16().count() <= 10_000,
            "{first}"
        );
        let second = hooks.prompt("change how billing currencies work, and refunds");
        assert_eq!(
            (first + &second).matches("## Billing Currencies").count(),
            1
        );
        assert!(!second.contains("## Billing Refunds"));
    });
}

#[test]
fn one_prompt_through_many_hooks_at_once_gets_one_injection() {
    for agent in ["claude", "gemini"] {
        both_ways(agent, |sandbox, hooks| {
            let payload = hooks.next_prompt(MIGRATE);
            let mut contexts = hooks.at_once(8, |_| payload.clone());
            contexts.retain(|context| !context.is_empty());
            assert_eq!(contexts.len(), 1);
            let session = sandbox.json(&["sessions", "first"]);
            assert_eq!(session["turns"], json!(1));
            assert_eq!(session["injections"].as_array().unwrap().len(), 1);
        });
    }
}

#[test]
fn global_docs_come_first_and_an_index_is_the_projects_list() {
    both_ways("claude", |sandbox, hooks| {
        let global = sandbox.write(
            "~/.config/ctxsup/docs/mine.md",
            "---\nalwaysApply: true\n---\nBe brief.\n",
        );
        sandbox.write(
            "list.json",
            json!({"docs": [{ "path": DB_DOC }]}).to_string(),
        );
        hooks.flags = vec!["--index", "list.json"];
        assert_eq!(
            docs(&hooks.prompt(MIGRATE)),
            [global.to_str().unwrap(), DB_DOC]
        );
        assert_eq!(hooks.prompt(RELEASE), "");
    });
}

#[test]
fn what_a_cli_loads_by_itself_is_sent_only_to_the_others() {
    let sandbox = project();
    sandbox.write("CLAUDE.md", format!("@{DB_DOC}\n"));
    assert!(!docs(&Hooks::new(&sandbox, "claude").prompt(MIGRATE)).contains(&DB_DOC));
    assert!(docs(&Hooks::new(&sandbox, "codex").prompt(MIGRATE)).contains(&DB_DOC));
}

#[test]
fn a_distrusted_folder_gives_only_global_docs() {
    let sandbox = project();
    let global = sandbox.write("~/.config/ctxsup/docs/database-migrations.md", DB_TEXT);
    let folder = sandbox.project.to_str().unwrap();
    sandbox.write(
        "~/.gemini/trustedFolders.json",
        json!({ folder: "DO_NOT_TRUST" }).to_string(),
    );
    sandbox.write(
        "~/.codex/config.toml",
        format!("[projects.{folder:?}]\ntrust_level = 'untrusted'"),
    );
    for agent in ["gemini", "codex"] {
        assert_eq!(
            docs(&Hooks::new(&sandbox, agent).prompt(MIGRATE)),
            [global.to_str().unwrap()]
        );
    }
}

#[test]
fn either_off_switch_stops_injection_at_once() {
    both_ways("claude", |sandbox, hooks| {
        sandbox.write(".ctxsup/config.toml", "enabled = false");
        assert_eq!(hooks.prompt(MIGRATE), "");
        sandbox.write(".ctxsup/config.toml", "enabled = true\n");
        hooks.env.push(("CTXSUP_DISABLE".into(), "1".into()));
        assert_eq!(hooks.prompt(MIGRATE), "");
        hooks.env.pop();
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    });
}

/// Adds a prompt to Claude's transcript, with the context that it was given.
fn transcribe(sandbox: &Sandbox, turn: u32, parent: Option<u32>, context: &str) {
    let attachment = json!({"type": "hook_additional_context", "content": [context]});
    let prompt = json!({"type": "user", "uuid": format!("u{turn}"), "parentUuid": parent.map(|p| format!("h{p}"))});
    let hook = json!({"type": "attachment", "uuid": format!("h{turn}"), "parentUuid": format!("u{turn}"), "attachment": attachment});
    let earlier = std::fs::read_to_string(sandbox.path("~/transcript.jsonl")).unwrap_or_default();
    sandbox.write("~/transcript.jsonl", format!("{earlier}{prompt}\n{hook}\n"));
}

#[test]
fn the_transcript_withdraws_what_was_blocked_or_rewound_and_shows_a_forks_parent() {
    both_ways("claude", |sandbox, hooks| {
        transcribe(sandbox, 1, None, &hooks.prompt(RELEASE));
        let blocked = hooks.prompt(MIGRATE);
        let again = hooks.prompt(MIGRATE);
        assert_eq!((docs(&blocked), docs(&again)), (vec![DB_DOC], vec![DB_DOC]));
        transcribe(sandbox, 3, Some(1), &again);
        assert_eq!(hooks.prompt(MIGRATE), "");

        transcribe(sandbox, 4, Some(1), "");
        hooks.event("Stop", json!({}));
        assert_eq!(held(sandbox), json!([RELEASE_DOC]));

        hooks.conversation = "fork".into();
        assert_eq!(hooks.prompt(RELEASE), "");
        assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    });
}

#[test]
fn a_turn_that_ended_keeps_its_docs_though_the_transcript_lags() {
    both_ways("claude", |sandbox, hooks| {
        transcribe(sandbox, 0, None, "");
        hooks.prompt(MIGRATE);
        hooks.event("Stop", json!({}));
        assert_eq!(hooks.prompt(MIGRATE), "");
    });
}

#[test]
fn bad_input_is_logged_and_never_blocks_the_prompt() {
    let sandbox = project();
    let good = Hooks::new(&sandbox, "claude").next_prompt(MIGRATE);
    let huge = [&good[..], &vec![b' '; 16 << 20]].concat();
    let cases: [(&[&str], &[u8], &str); 7] = [
        (&["claude"], b"{broken", "not a hook's JSON"),
        (&["claude"], b"", "not a hook's JSON"),
        (&["claude"], &huge, "larger than 16 MiB"),
        (
            &["claude", "--index", "missing.json"],
            &good,
            "missing.json",
        ),
        (&["claude", "--wrong"], &good, "--wrong"),
        (&["cursor"], &good, "cursor"),
        (&[], &good, "wrong usage"),
    ];
    for (args, payload, cause) in cases {
        let outcome = finish(sandbox.command(CTXSUP).arg("hook").args(args), payload);
        assert_eq!(outcome.code, 0, "{cause}");
        assert_eq!(outcome.stdout, "", "{cause}");
        assert_eq!(outcome.stderr, "", "{cause}");
        assert!(
            log(&sandbox).lines().last().unwrap().contains(cause),
            "{cause}: {}",
            log(&sandbox)
        );
    }
    sandbox.write(".ctxsup/config.toml", "enabled = ");
    assert_eq!(Hooks::new(&sandbox, "claude").call(&good), "");
    assert!(log(&sandbox).contains(".ctxsup/config.toml"));
}

#[test]
fn sessions_shows_what_was_injected_when_and_why() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "codex");
    hooks.prompt("thanks");
    hooks.prompt(MIGRATE);
    let injection = &sandbox.json(&["sessions", "codex-1"])["injections"][0];
    assert_eq!(injection["turn"], json!(2));
    assert_eq!(injection["path"], json!(DB_DOC));
    assert_eq!(injection["via"], json!("hook"));
    assert!(
        injection["tokens"].as_u64() > Some(10)
            && injection["reason"].as_str().unwrap().contains("migration")
    );
    assert!(chrono::DateTime::parse_from_rfc3339(injection["at"].as_str().unwrap()).is_ok());
    assert!(
        sandbox
            .ok(&["sessions", "codex-1"])
            .lines()
            .last()
            .unwrap()
            .contains(DB_DOC)
    );
    hooks.event("SessionEnd", json!({}));
    let table = sandbox.ok(&["sessions"]);
    assert!(
        table.starts_with("ID") && table.contains("exited") && !table.contains('\x1b'),
        "{table}"
    );
}
