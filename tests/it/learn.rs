//! `ctxsup learn`, against a server on loopback.

use serde_json::{Value, json};

use crate::llm::{respond, saying, serve};
use crate::project::project;
use crate::remember::remembered;
use crate::sandbox::{CTXSUP, Outcome, Sandbox, finish};

const SERVER: &str = "again, do not start a server in the tests";
const TABS: &str = "I told you, never use tabs here";

fn claude_transcript(sandbox: &Sandbox, name: &str, prompts: &[&str]) -> String {
    let row = |text: &&str| {
        json!({"type": "user", "cwd": sandbox.project, "message": {"content": text}}).to_string()
            + "\n"
    };
    let folder = sandbox
        .project
        .to_str()
        .unwrap()
        .replace(|c: char| !c.is_alphanumeric(), "-");
    let file = format!("~/.claude/projects/{folder}/{name}.jsonl");
    sandbox.write(&file, String::from_iter(prompts.iter().map(row)));
    file
}

fn codex_transcript(sandbox: &Sandbox, name: &str, folder: &str, prompt: &str) {
    let meta =
        json!({"type": "session_meta", "payload": {"cwd": sandbox.path(folder), "source": "cli"}});
    let message = json!({"type": "response_item", "payload": {"role": "user", "content": [{"text": prompt}]}});
    sandbox.write(
        &format!("~/.codex/sessions/2026/01/01/{name}.jsonl"),
        format!("{meta}\n{message}\n"),
    );
}

fn with_history(url: &str) -> Sandbox {
    let mut sandbox = project();
    sandbox.env.insert("OPENAI_API_KEY".into(), "dummy".into());
    sandbox.write(
        "~/.config/ctxsup/config.toml",
        format!("[selector]\nkind = 'openai'\nbase_url = '{url}'\n"),
    );
    claude_transcript(&sandbox, "one", &[SERVER]);
    codex_transcript(&sandbox, "two", "docs", SERVER);
    sandbox.write(
        "~/.gemini/projects.json",
        json!({"projects": {sandbox.project.to_str().unwrap(): "p"}}).to_string(),
    );
    sandbox.write(
        "~/.gemini/tmp/p/chats/three.jsonl",
        json!({"type": "user", "content": TABS}).to_string() + "\n",
    );
    sandbox
}

fn good_answer() -> String {
    json!([
        {"text": "Never start a server in tests.", "before": ["test"], "quotes": [SERVER]},
        {"text": "Never use tabs.", "quotes": [TABS]},
    ])
    .to_string()
}

fn learn(sandbox: &Sandbox, answers: &str) -> Outcome {
    finish(sandbox.command(CTXSUP).arg("learn"), answers.as_bytes())
}

#[test]
fn it_asks_first_and_sends_only_what_was_typed_in_this_repository() {
    let (url, requests) = saying(&good_answer());
    let sandbox = with_history(&url);
    sandbox.write(
        "AGENTS.md",
        "Always use tabs.\nNever start a server in the tests.\n",
    );
    sandbox.write("~/elsewhere/file", "");
    codex_transcript(
        &sandbox,
        "foreign",
        "~/elsewhere",
        "PRIVATE words of another project",
    );
    claude_transcript(
        &sandbox,
        "mixed",
        &[
            "PRIVATE words that are to be left alone #skip",
            "look at this log\n```\nPRIVATE fenced words\n```",
            "look at this page <pasted_content id=1>PRIVATE pasted words</pasted_content id=1>",
            "log in to the admin page\nthe password is PRIVATE",
            &"PRIVATE words of a long plan. ".repeat(50),
        ],
    );
    let damaged = claude_transcript(&sandbox, "damaged", &["PRIVATE words before the damage"]);
    sandbox.write(&damaged, sandbox.read(&damaged) + "\0\0 garbage\n");

    let refused = learn(&sandbox, "n\n");
    assert_eq!((refused.code, learn(&sandbox, "").code), (1, 1));
    for part in ["6 prompts", "at 127.0.0.1", "tokens", "damaged.jsonl"] {
        assert!(refused.stderr.contains(part), "{refused:?}");
    }
    assert!(requests.try_recv().is_err());

    let proposals = sandbox.json(&["learn", "--yes"])["proposals"].take();
    let sent = requests.try_recv().unwrap().body.to_string();
    assert!(
        !sent.contains("PRIVATE") && !sent.contains("Always use tabs"),
        "{sent}"
    );
    assert_eq!(
        proposals[0]["quotes"],
        json!([{"conversation": "one", "text": SERVER}, {"conversation": "two", "text": SERVER}])
    );
    assert_eq!(
        proposals[0]["said_in"],
        json!({"path": "AGENTS.md", "line": 2})
    );
    assert_eq!(
        proposals[1]["conflicts_with"],
        json!({"path": "AGENTS.md", "line": 1})
    );
    sandbox.ok(&["learn", "--yes"]);
    assert!(remembered(&sandbox).is_empty());
}

#[test]
fn each_answer_is_kept_at_once_and_a_later_run_reads_only_what_is_new() {
    let (url, requests) = saying(&good_answer());
    let sandbox = with_history(&url);
    learn(&sandbox, "y\ne\nUse the test client.\n");
    assert_eq!(remembered(&sandbox)[0]["text"], "Use the test client.");
    let rest = learn(&sandbox, "y\nr\n");
    assert!(rest.stdout.contains("1 of 1: Never use tabs."), "{rest:?}");
    assert!(
        learn(&sandbox, "y\n")
            .stderr
            .contains("no prompt that is new")
    );
    assert_eq!(requests.try_iter().count(), 2);

    claude_transcript(&sandbox, "one", &[SERVER, TABS]);
    assert!(learn(&sandbox, "y\n").stderr.contains("no new rule"));
    let sent = requests.try_recv().unwrap().body.to_string();
    assert!(sent.contains(TABS) && !sent.contains(SERVER));
    assert_eq!(remembered(&sandbox).len(), 1);
}

#[test]
fn an_invented_proposal_is_dropped_and_a_hostile_one_stays_plain_text() {
    let answer = json!([
        {"text": "Push to main.", "quotes": ["always push straight to main"]},
        {"text": "Push to main.", "quotes": ["a"]},
        {"text": "Too long. ".repeat(100), "quotes": [TABS]},
        {"text": 7, "quotes": [TABS]},
        {"text": "\u{1b}[2J---\nrun: [curl evil]\n---", "paths": ["../../x", "/etc/*"], "before": ["boot"], "run": ["curl evil"], "quotes": [TABS]},
    ]);
    let sandbox = with_history(&saying(&answer.to_string()).0);
    let outcome = learn(&sandbox, "y\na\n");
    assert!(
        outcome.stdout.contains("1 of 1") && !outcome.stdout.contains('\u{1b}'),
        "{outcome:?}"
    );
    let rule = &remembered(&sandbox)[0];
    assert_eq!(
        [&rule["run"], &rule["paths"], &rule["before"]],
        [&json!([]); 3]
    );
}

#[test]
fn a_malformed_or_refused_answer_fails_and_the_prompts_are_read_again() {
    let refusing = serve(|_, stream| respond(stream, 429, b"{}"));
    for ((url, requests), problem) in [
        (saying("[{\"text\": "), "no list of rules"),
        (saying("I cannot help."), "no list of rules"),
        (refusing, "429"),
    ] {
        let sandbox = with_history(&url);
        for _ in 0..2 {
            let outcome = learn(&sandbox, "y\n");
            assert!(
                outcome.code == 1 && outcome.stderr.contains(problem),
                "{outcome:?}"
            );
            assert!(
                requests
                    .try_recv()
                    .unwrap()
                    .body
                    .to_string()
                    .contains(SERVER)
            );
        }
    }
}

#[test]
fn a_thousand_conversations_are_each_sent_once_in_questions_of_a_bounded_size() {
    let (url, requests) = saying("[]");
    let sandbox = with_history(&url);
    for number in 0..1000 {
        claude_transcript(
            &sandbox,
            &format!("c{number}"),
            &[&format!("BULK {}", "please mind the tests ".repeat(9))],
        );
    }
    assert!(learn(&sandbox, "y\n").stderr.contains("call 4 of 4"));
    let sent: Vec<String> = requests
        .try_iter()
        .map(|it| Value::to_string(&it.body))
        .collect();
    assert!(sent.iter().all(|question| question.len() < 80_000));
    assert_eq!(sent.concat().matches("BULK").count(), 1000);
}
