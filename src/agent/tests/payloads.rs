use serde_json::json;

use crate::agent::dispatch::Agent::{self, Claude, Codex, Gemini};
use crate::agent::event::{Briefing, EventKind, StartReason, ToolCalls};

fn kind_of(agent: Agent, name: &str, mut fields: serde_json::Value) -> Option<EventKind> {
    fields["hook_event_name"] = name.into();
    fields["session_id"] = "s".into();
    fields["transcript_path"] = serde_json::Value::Null;
    agent
        .parse_payload(fields.to_string().as_bytes())
        .unwrap()
        .map(|event| event.kind)
}

#[test]
fn every_payload_kind_of_each_cli_has_its_meaning() {
    let source = |source| json!({ "source": source });
    let trigger = |trigger| json!({ "trigger": trigger });
    let notice = |kind| json!({ "notification_type": kind });
    let (none, prompt) = (|| json!({}), || json!({"prompt": "hi"}));
    let tools = || Some(EventKind::Tools(ToolCalls::default()));
    let briefing = |task: &str| {
        Some(EventKind::Briefing(Briefing {
            task: task.into(),
            ..Briefing::default()
        }))
    };
    let mut table = vec![
        (
            Claude,
            "UserPromptSubmit",
            prompt(),
            Some(EventKind::Prompt("hi".into())),
        ),
        (Claude, "UserPromptExpansion", prompt(), None),
        (Claude, "InstructionsLoaded", none(), None),
        (
            Claude,
            "Notification",
            notice("idle_prompt"),
            Some(EventKind::Idle),
        ),
        (
            Claude,
            "Notification",
            notice("permission_prompt"),
            Some(EventKind::Waiting),
        ),
        (Claude, "Notification", notice("auth_success"), None),
        (Claude, "PostCompact", trigger("auto"), None),
        (
            Claude,
            "SubagentStart",
            json!({"agent_id": "a"}),
            briefing(""),
        ),
        (Claude, "SubagentStop", json!({"agent_id": "a"}), None),
        (Claude, "PostToolBatch", json!({"agent_id": "a"}), tools()),
        (
            Gemini,
            "BeforeAgent",
            prompt(),
            Some(EventKind::Prompt("hi".into())),
        ),
        (Gemini, "UserPromptSubmit", prompt(), None),
        (Gemini, "AfterAgent", prompt(), Some(EventKind::Finished)),
        (Gemini, "BeforeModel", json!({}), None),
        (
            Gemini,
            "Notification",
            notice("ToolPermission"),
            Some(EventKind::Waiting),
        ),
        (Gemini, "PreCompress", trigger("auto"), None),
        (
            Gemini,
            "PreCompress",
            trigger("manual"),
            Some(EventKind::Compacting),
        ),
        (
            Codex,
            "UserPromptSubmit",
            prompt(),
            Some(EventKind::Prompt("hi".into())),
        ),
        (
            Codex,
            "UserPromptSubmit",
            json!({"prompt": "hi", "agent_id": "a"}),
            briefing("hi"),
        ),
        (
            Codex,
            "PostCompact",
            trigger("manual"),
            Some(EventKind::Compacted),
        ),
        (
            Claude,
            "SessionStart",
            source("compact"),
            Some(EventKind::Compacted),
        ),
        (
            Codex,
            "SessionStart",
            source("compact"),
            Some(EventKind::Compacting),
        ),
        (Codex, "Interrupt", none(), Some(EventKind::Idle)),
    ];
    for agent in [Claude, Codex] {
        table.extend([
            (
                agent,
                "SessionStart",
                source("fork"),
                Some(EventKind::Started(StartReason::Forked)),
            ),
            (agent, "PreCompact", trigger("auto"), None),
            (agent, "PermissionRequest", none(), Some(EventKind::Waiting)),
            (agent, "PostToolUse", none(), tools()),
            (agent, "Stop", none(), Some(EventKind::Finished)),
        ]);
    }
    for agent in Agent::ALL {
        table.extend([
            (
                agent,
                "SessionStart",
                source("startup"),
                Some(EventKind::Started(StartReason::Opened)),
            ),
            (
                agent,
                "SessionStart",
                source("resume"),
                Some(EventKind::Started(StartReason::Opened)),
            ),
            (
                agent,
                "SessionStart",
                source("clear"),
                Some(EventKind::Started(StartReason::Cleared)),
            ),
            (
                agent,
                "SessionEnd",
                json!({"reason": "other"}),
                Some(EventKind::Ended),
            ),
            (agent, "AnEventOfNextYear", none(), None),
        ]);
    }
    for (agent, name, fields, expected) in table {
        assert_eq!(
            kind_of(agent, name, fields.clone()),
            expected,
            "{agent} {name} {fields}"
        );
    }
}

#[test]
fn only_the_users_own_words_count_as_the_prompt() {
    let assert_typed = |agent: Agent, prompt: &str, typed: &str| {
        let event = agent.spec().hooks.events[0];
        let kind = kind_of(agent, event, json!({ "prompt": prompt }));
        assert_eq!(kind, Some(EventKind::Prompt(typed.into())));
    };
    assert_typed(
        Gemini,
        "see @f.md\n--- Content from referenced files ---\nsecret",
        "see @f.md",
    );
    assert_typed(
        Gemini,
        "<hook_context>theirs</hook_context>\n\nmine",
        "mine",
    );
    assert_typed(
        Claude,
        "\n<pasted_content id=\"7\">\ntrace\n</pasted_content id=\"7\">\nwhy",
        "trace\n\nwhy",
    );
    for agent in Agent::ALL {
        assert_typed(agent, "<task-notification>\n<task-id>1</task-id>", "");
        assert_typed(agent, "<div> is broken", "<div> is broken");
    }
}

#[test]
fn half_an_emoji_does_not_cost_the_prompt() {
    let payload =
        br#"{"hook_event_name":"BeforeAgent","session_id":"s","prompt":"a \ud83d \\ud83d"}"#;
    assert_eq!(
        Gemini.parse_payload(payload).unwrap().unwrap().kind,
        EventKind::Prompt("a \u{fffd} \\ud83d".into())
    );
}

#[test]
fn an_error_never_quotes_the_payload() {
    assert!(
        !format!(
            "{:#}",
            Claude.parse_payload(br#""my secret prompt""#).unwrap_err()
        )
        .contains("secret")
    );
}

#[test]
fn a_reply_is_ascii_and_reads_back_whole() {
    let reply = crate::agent::payload::Reply {
        context: "語 😀".into(),
        receipt: Some("é".into()),
        is_hold: false,
    };
    let reply = Gemini
        .spec()
        .payload
        .print(br#"{"hook_event_name":"BeforeAgent"}"#, &reply)
        .unwrap();
    assert!(reply.is_ascii());
    let expected = json!({"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": "語 😀"}, "systemMessage": "é"});
    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&reply).unwrap(),
        expected
    );
}
