//! Which resources a prompt matches.

use super::describe;
use crate::sandbox::Sandbox;

fn collection() -> Sandbox {
    let sandbox = Sandbox::new();
    for (path, description) in [
        (
            "~/.claude/agents/typescript-expert.md",
            "TypeScript types, generics and interfaces",
        ),
        (
            ".claude/agents/react-specialist.md",
            "React components and hooks. Use it to rename or update props",
        ),
        (
            ".claude/skills/dependency-upgrade/SKILL.md",
            "Upgrades dependencies",
        ),
        (".claude/agents/java-pro.md", "Spring services"),
        (
            "~/.claude/commands/commit.md",
            "Create a git commit with a good message",
        ),
        ("~/.claude/commands/review.md", "Review a pull request"),
        ("~/.claude/output-styles/concise.md", "Brief answers"),
        (
            "~/.claude/output-styles/verbose.md",
            "Detailed explanations",
        ),
    ] {
        describe(&sandbox, path, description);
    }
    sandbox.write(
        ".claude/agents/db.md",
        "---\nname: \"Database Architect\"\ndescription: \"PostgreSQL schema design and optimisation\"\n---",
    );
    sandbox.write(".claude/commands/rotate-logs.md", "Compress old files.");
    sandbox
}

fn matches(sandbox: &Sandbox, prompt: &str) -> Vec<String> {
    let listing = sandbox.json(&["discover", prompt]);
    listing["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn a_word_of_the_name_or_description_matches_in_any_close_form() {
    let sandbox = collection();
    for (prompt, name) in [
        ("convert this module to typescript", "typescript-expert"),
        (
            "define an interface for the invoice payload",
            "typescript-expert",
        ),
        ("the database is slow", "Database Architect"),
        ("draft a schema for orders", "Database Architect"),
        (
            "our postgres instance keeps timing out under load every Monday",
            "Database Architect",
        ),
        ("tune postgresql", "Database Architect"),
        ("optimize it", "Database Architect"),
        ("commit this", "commit"),
        ("help me with git", "commit"),
        ("keep it brief", "concise"),
        ("give me a detailed response", "verbose"),
        ("the log needs rotating", "rotate-logs"),
    ] {
        assert_eq!(matches(&sandbox, prompt), [name], "{prompt}");
    }
}

#[test]
fn everyday_prompts_and_parts_of_words_match_nothing() {
    let sandbox = collection();
    for prompt in [
        "yes, go ahead",
        "rename foo to bar",
        "thanks",
        "",
        "write a script",
        "is JavaScript reactive?",
        "open date.ts",
        "ask an expert",
        "digital",
        "bump the version",
    ] {
        assert_eq!(matches(&sandbox, prompt), [""; 0], "{prompt}");
    }
}

#[test]
fn the_best_match_comes_first() {
    assert_eq!(
        matches(&collection(), "review the React hooks in these components"),
        ["react-specialist", "review"]
    );
}

#[test]
fn in_a_large_collection_one_shared_word_is_not_enough() {
    let sandbox = collection();
    describe(
        &sandbox,
        ".claude/agents/plotter.md",
        "Draws bar charts and histograms",
    );
    (0..400).for_each(|n| {
        describe(
            &sandbox,
            &format!(".claude/agents/other{n}x.md"),
            &format!("Knows topic{n}x and field{n}x"),
        )
    });
    assert_eq!(matches(&sandbox, "rename foo to bar"), [""; 0]);
    assert_eq!(matches(&sandbox, "draw a bar chart"), ["plotter"]);
}

#[test]
fn a_resource_that_the_model_may_not_invoke_is_listed_and_never_matches() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".claude/skills/deploy/SKILL.md",
        "---\ndescription: Deploys\ndisable-model-invocation: true\n---",
    );
    describe(&sandbox, ".codex/skills/deploy/SKILL.md", "Deploys");
    sandbox.write(
        ".codex/skills/deploy/agents/openai.yaml",
        "policy:\n  allow_implicit_invocation: false\n",
    );
    for agent in ["claude", "codex"] {
        assert_eq!(super::found(&sandbox, agent), ["skill deploy project"]);
        assert_eq!(
            super::items(&sandbox.json(&["discover", "deploy", "--agent", agent])),
            [""; 0]
        );
    }
}
