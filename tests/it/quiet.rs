//! What is left out, cut short or marked, so that a session gets little besides what it needs.

use serde_json::json;

use crate::holds::after;
use crate::project::*;

#[test]
fn what_is_no_guidance_is_left_out_with_its_reason() {
    let sandbox = project();
    let cases = [
        ("bot/prompts/fix.md", "Fix the bug.", "a prompt"),
        (".github/workflows/review.md", "Review it.", "a prompt"),
        (
            "src/triage.md",
            "You are a triage bot. Label {{issue}}.",
            "a prompt",
        ),
        (
            "notes/monday.md",
            "## User\nhi\n## Assistant\nho\n## User\nhi\n## Assistant\nho\n",
            "a chat log",
        ),
        (
            "site/versioned_docs/version-1.0/a.md",
            "# A\n\nOld.",
            "an old version",
        ),
    ];
    for (path, text, _) in cases {
        sandbox.write(path, text);
    }
    sandbox.write(
        "docs/prompts/writing.md",
        "# Writing prompts\n\nKeep them short.",
    );
    let listed = sandbox.json(&["docs"]);
    for (path, _, reason) in cases {
        let mut left_out = listed["left_out"].as_array().unwrap().iter();
        let entry = left_out
            .find(|it| path.starts_with(it["path"].as_str().unwrap()))
            .expect(path);
        assert!(
            entry["reason"].as_str().unwrap().contains(reason),
            "{entry}"
        );
    }
    assert!(
        listed["docs"]
            .to_string()
            .contains("docs/prompts/writing.md")
    );
}

#[test]
fn a_doc_that_the_cli_attaches_is_not_sent_then_or_later() {
    let sandbox = project();
    let prompt = format!("follow @{DB_DOC} here");
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(hooks.prompt(&prompt), "");
    hooks.event("Stop", json!({}));
    assert_eq!(hooks.prompt(MIGRATE), "");
    assert_eq!(
        docs(&Hooks::new(&sandbox, "codex").prompt(&prompt)),
        [DB_DOC]
    );
}

#[test]
fn a_path_of_source_code_does_not_bring_the_readme() {
    let sandbox = project();
    sandbox.write(
        "README.md",
        "# Parser\n\nThe parser is in src/parser/lexer.rs, with its lexer.\n",
    );
    let context = Hooks::new(&sandbox, "claude").prompt("what does src/parser/lexer.rs do?");
    assert!(docs(&context).is_empty(), "{context}");
}

#[test]
fn the_words_of_a_request_for_a_review_do_not_bring_all_of_contributing() {
    let sandbox = project();
    sandbox.write(
        "CONTRIBUTING.md",
        "# Branch review\n\nA maintainer gives each branch a review within a week.\n",
    );
    let sent = |prompt| Hooks::new(&sandbox, "claude").prompt(prompt);
    let review = sent("can you review the branch?");
    assert!(docs(&review).is_empty(), "{review}");
    let question = sent("when does a branch get a review?");
    assert_eq!(docs(&question), ["CONTRIBUTING.md"]);
}

#[test]
fn past_the_turns_budget_further_rules_are_only_named() {
    let sandbox = project();
    for number in 0..6 {
        let rule = format!("Rule {number} holds for this file. ").repeat(250);
        sandbox.write(
            &format!("docs/rule{number}.md"),
            format!("---\npaths: ['{number}.css']\nrole: rule\n---\n{rule}"),
        );
        sandbox.write(&format!("{number}.css"), "");
    }
    sandbox.commit();
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt("carry on");
    let sent: String = (0..6)
        .map(|number| after(&hooks, &format!("cat {number}.css")))
        .collect();
    assert_eq!(docs(&sent), ["docs/rule0.md", "docs/rule1.md"]);
    assert!(sent.contains("- docs/rule5.md (rule)"));
    hooks.prompt("carry on");
    assert_eq!(docs(&after(&hooks, "cat 5.css")), ["docs/rule5.md"]);
}

#[test]
fn rules_that_always_apply_keep_to_the_turns_budget_too() {
    let sandbox = project();
    for number in 0..9 {
        let rule = format!("Rule {number} holds everywhere. ").repeat(300);
        sandbox.write(&format!(".clinerules/{number}.md"), rule);
    }
    let mut hooks = Hooks::new(&sandbox, "claude");
    hooks.prompt("carry on");
    let sent: String = (0..9).map(|_| after(&hooks, "cat a.css")).collect();
    assert!(
        sent.len() < 30_000 && sent.contains("- .clinerules/8.md (rule)"),
        "{}",
        sent.len()
    );
    assert!(!docs(&hooks.prompt("carry on")).is_empty());
}

#[test]
fn a_long_rule_arrives_hardly_longer_than_it_is() {
    let sandbox = project();
    let sections = (0..120).map(|number| {
        format!(
            "### Case {number}\n\n{}\n\n",
            format!("Mind {number}. ").repeat(10)
        )
    });
    let rule = format!(
        "# Style guide for templates\n\n## Conventions\n\n{}",
        String::from_iter(sections)
    );
    sandbox.write(
        "docs/style.md",
        format!("---\npaths: ['*.css']\n---\n{rule}"),
    );
    let hooks = Hooks::new(&sandbox, "claude");
    let sent = after(&hooks, "cat a.css") + &after(&hooks, "cat a.css");
    assert!(
        sent.contains("Case 119") && sent.len() < rule.len() + 800,
        "{} of {}",
        sent.len(),
        rule.len()
    );
}

#[test]
fn a_deleted_path_is_marked_and_a_made_up_one_is_not() {
    let sandbox = project();
    sandbox.write(
        DB_DOC,
        format!("{DB_TEXT}\nCopy `db/old.sql` to, say, `db/example.sql`.\n"),
    );
    sandbox.write("db/old.sql", "");
    sandbox.commit();
    assert!(
        !Hooks::new(&sandbox, "codex")
            .prompt(MIGRATE)
            .contains("deleted")
    );
    sandbox.git(&["rm", "-q", "db/old.sql"]);
    sandbox.commit();
    let context = Hooks::new(&sandbox, "claude").prompt(MIGRATE);
    assert!(
        context.contains("since deleted from the repository: db/old.sql)"),
        "{context}"
    );
}

#[test]
fn a_subagent_gets_the_standing_rules_only_once_it_changes_something() {
    let sandbox = project();
    sandbox.write(".cursorrules", "Never use tabs.");
    let hooks = Hooks::new(&sandbox, "claude");
    let runs = |command: &str| {
        let call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        hooks.call(&hooks.payload(
            "PostToolBatch",
            json!({"agent_id": "a1", "tool_calls": [call]}),
        ))
    };
    hooks.event("SubagentStart", json!({"agent_id": "a1"}));
    assert_eq!(runs("cat a.py"), "");
    assert_eq!(docs(&runs("echo x >> a.py")), [".cursorrules"]);
}
