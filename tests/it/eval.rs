//! `eval` on whole conversations.

use serde_json::json;

use crate::sandbox::Sandbox;

/// Each doc is attached by its globs or not at all, so that the ranking plays no part.
fn project_with_conversations() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, keys) in [
        ("always", "alwaysApply: true"),
        ("sql", "globs: db/*.sql"),
        ("css", "globs: web/*.css"),
        ("manual", "inclusion: manual"),
    ] {
        let text = format!("---\n{keys}\n---\nKeep to the {name} rule.\n");
        sandbox.write(&format!("docs/{name}.md"), text);
    }
    let turn = |conversation: &str, prompt: &str, required: &[&str]| {
        json!({"conversation": conversation, "prompt": prompt, "required": required}).to_string()
    };
    let cases = [
        turn("a", "change db/orders.sql", &["docs/sql.md"]),
        turn("b", "change web/site.css", &["docs/manual.md"]),
        turn("a", "go on", &["docs/sql.md"]),
    ];
    sandbox.write("cases.jsonl", cases.join("\n"));
    sandbox
}

#[test]
fn a_conversation_keeps_what_its_earlier_turns_were_sent() {
    let scores = project_with_conversations().json(&["eval", "cases.jsonl"]);
    let conversations = &scores["conversations"];
    assert_eq!(conversations["n"], 2);
    for measure in ["wanted", "in_time", "score"] {
        assert_eq!(conversations[measure], 0.5, "{measure}: {scores:#}");
    }
    assert!(conversations["standing"].as_u64() > Some(0));
    let turns = &conversations["turns"];
    assert_eq!(turns[1]["docs"], json!([]));
    assert_eq!(turns[1]["missed"], json!([]));
    assert_eq!(turns[2]["missed"], json!(["docs/manual.md"]));
    assert_eq!(turns[2]["wrong"], json!(["docs/css.md"]));
    // By itself, the same prompt is the first of a conversation.
    assert_eq!(scores["cases"][2]["missed"], json!(["docs/sql.md"]));
}

#[test]
fn a_score_under_the_floor_fails_and_so_does_having_none() {
    let sandbox = project_with_conversations();
    let table = sandbox.ok(&["eval", "cases.jsonl", "--min-score", "0.5"]);
    assert!(
        table.contains("IN TIME") && !table.contains("F1"),
        "{table}"
    );

    let low = sandbox.run(&["eval", "cases.jsonl", "--min-score", "0.6"]);
    assert_eq!(low.code, 1);
    assert!(low.stderr.contains("the score is 0.500, under 0.6"));

    sandbox.write("cases.jsonl", r#"{"prompt": "hello", "required": []}"#);
    let none = sandbox.run(&["eval", "cases.jsonl", "--min-score", "0.1"]);
    assert_eq!(none.code, 1);
    assert!(none.stderr.contains("no case measures the score"));
}
