//! How resources are suggested to the model.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::describe;
use crate::sandbox::{CTXSUP, Sandbox, finish};

const SENTENCE: &str =
    "Consider using --agent <name> for domain expertise or --style <name> for perspective";

/// What the first prompt of a new conversation is given.
fn context(sandbox: &Sandbox, agent: &str, prompt: &str) -> String {
    static CONVERSATIONS: AtomicUsize = AtomicUsize::new(0);
    hook(
        sandbox,
        agent,
        &CONVERSATIONS.fetch_add(1, Ordering::Relaxed).to_string(),
        prompt,
    )
}

fn hook(sandbox: &Sandbox, agent: &str, conversation: &str, prompt: &str) -> String {
    let event = if agent == "gemini" {
        "BeforeAgent"
    } else {
        "UserPromptSubmit"
    };
    let payload = json!({"hook_event_name": event, "session_id": conversation, "cwd": sandbox.project, "prompt": prompt});
    let reply = finish(
        sandbox.command(CTXSUP).args(["hook", agent]),
        payload.to_string().as_bytes(),
    )
    .stdout;
    let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap_or_default()
        .into()
}

#[test]
fn a_resource_is_named_as_its_cli_invokes_it() {
    let sandbox = Sandbox::new();
    for path in [
        ".claude/agents/zebra.md",
        ".claude/commands/zoo/feed.md",
        ".claude/skills/paint/SKILL.md",
        ".claude/skills/deep/comb/SKILL.md",
        ".agents/skills/wash/SKILL.md",
        ".gemini/agents/vet.md",
        "~/.codex/prompts/count.md",
    ] {
        describe(&sandbox, path, "Zebra stripes");
    }
    sandbox.write(
        ".gemini/commands/zoo/open.toml",
        "description = 'Zebra stripes'\nprompt = 'Go'",
    );
    for (agent, names) in [
        (
            "claude",
            &[
                "zebra",
                "/zoo:feed",
                "/paint",
                "/comb (read .claude/skills/deep/comb/SKILL.md)",
            ][..],
        ),
        ("gemini", &["@vet", "/zoo:open", "wash"]),
        ("codex", &["$wash", "/prompts:count"]),
    ] {
        let context = context(&sandbox, agent, "zebra stripes");
        assert_eq!(
            context.matches(": Zebra stripes").count(),
            names.len(),
            "{context}"
        );
        assert!(
            names
                .iter()
                .all(|name| context.contains(&format!("- {name}: Zebra stripes"))),
            "{context}"
        );
    }
}

#[test]
fn at_most_five_of_a_kind_are_named_and_the_rest_counted() {
    let sandbox = Sandbox::new();
    (0..11).for_each(|n| {
        describe(
            &sandbox,
            &format!(".claude/agents/helper-{n}.md"),
            "Database upkeep",
        )
    });
    describe(
        &sandbox,
        ".claude/agents/z-database.md",
        &format!("The best one. {}", "More words. ".repeat(50)),
    );
    let context = context(&sandbox, "claude", "tune the database");
    assert!(
        context.contains("Agents:\n- z-database: The best one.")
            && context.contains("…\n- helper-"),
        "{context}"
    );
    assert!(
        context.matches("- helper-").count() == 4 && context.contains("and 7 more available"),
        "{context}"
    );
}

#[test]
fn each_is_suggested_once_per_conversation() {
    let sandbox = Sandbox::new();
    describe(&sandbox, ".claude/agents/zebra-keeper.md", "Zebras");
    describe(&sandbox, ".claude/agents/lion-tamer.md", "Lions");
    assert!(hook(&sandbox, "claude", "one", "feed the zebra").contains("zebra-keeper"));
    assert_eq!(hook(&sandbox, "claude", "one", "wash the zebra"), "");
    let both = hook(&sandbox, "claude", "one", "the lion chases the zebra");
    assert!(
        both.contains("lion-tamer") && !both.contains("zebra-keeper"),
        "{both}"
    );
    assert!(hook(&sandbox, "claude", "two", "feed the zebra").contains("zebra-keeper"));
}

#[test]
fn docs_come_first_and_a_broken_source_costs_neither() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/zebra.md", "# Zebra feeding\n\nFeed each zebra hay.");
    describe(&sandbox, ".claude/agents/zebra-keeper.md", "Zebras");
    for broken in [
        ".claude/skills",
        ".git/index",
        ".git/HEAD",
        "~/.claude/plugins/installed_plugins.json",
    ] {
        sandbox.write(broken, "broken");
    }
    let text = context(&sandbox, "claude", "feed the zebra");
    assert!(
        text.find("hay").unwrap() < text.find("zebra-keeper").unwrap(),
        "{text}"
    );
    sandbox.write(
        ".ctxsup/config.toml",
        "[integrations]\ndynamic_discovery = false",
    );
    let text = context(&sandbox, "claude", "feed the zebra");
    assert!(
        text.contains("hay") && !text.contains("zebra-keeper"),
        "{text}"
    );
}

fn thinkers() -> Sandbox {
    let sandbox = Sandbox::new();
    describe(
        &sandbox,
        ".claude/agents/security-expert.md",
        "Authentication and threats",
    );
    describe(&sandbox, ".claude/agents/api-architect.md", "API design");
    describe(&sandbox, ".claude/agents/painter.md", "Colours");
    describe(
        &sandbox,
        ".claude/output-styles/socratic.md",
        "Asks questions",
    );
    describe(
        &sandbox,
        ".claude/output-styles/devil's-advocate.md",
        "Argues against",
    );
    sandbox
}

#[test]
fn memory_think_gets_its_own_format_with_flag_examples() {
    let sandbox = thinkers();
    for verb in ["create", "add", "counter", "branch", "conclude"] {
        let text = context(
            &sandbox,
            "claude",
            &format!("memory think {verb} 'API authentication'"),
        );
        for part in [
            SENTENCE,
            "- --agent api-architect: API design",
            "--agent security-expert",
            "--style socratic",
            "--style \"devil's-advocate\"",
        ] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        assert!(
            !text.contains("painter") && !text.contains("has installed"),
            "{text}"
        );
    }
    assert!(!context(&sandbox, "claude", "memory thinking about the API").contains(SENTENCE));
}

#[test]
fn memory_think_names_at_most_five_agents_and_answers_every_time() {
    let sandbox = thinkers();
    (0..9).for_each(|n| describe(&sandbox, &format!(".claude/agents/api-{n}.md"), "API"));
    for prompt in ["/Memory  think create API", "memory think add API"] {
        assert_eq!(
            hook(&sandbox, "claude", "one", prompt)
                .matches("- --agent")
                .count(),
            5
        );
    }
}

#[test]
fn memory_think_without_a_topic_or_a_match_gives_guidance_and_no_empty_list() {
    let bare = context(&thinkers(), "claude", "memory think");
    assert!(
        bare.contains(SENTENCE) && bare.matches("- --agent").count() == 3,
        "{bare}"
    );
    let none = context(&Sandbox::new(), "claude", "memory think add 'gardening'");
    assert!(
        none.contains(SENTENCE) && !none.contains("Agents:") && !none.contains("styles:"),
        "{none}"
    );
}
