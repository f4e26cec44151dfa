//! Docs and rules as people write them: each markup, and each tool's globs.

use crate::sandbox::Sandbox;

fn sent(sandbox: &Sandbox, prompt: &str) -> Vec<String> {
    let selection = sandbox.json(&["select", prompt, "--agent", "codex"]);
    let docs = selection["docs"].as_array().unwrap().iter();
    docs.map(|doc| doc["path"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn each_markup_gives_a_title_and_a_description_with_any_line_ends() {
    let pages = [
        (
            "adoc",
            "[[q]]\n= Queues\n:toc: left\n\nFailed scans are parked.\n",
        ),
        (
            "rst",
            ".. _q:\n\nQueues\n======\n\n.. contents::\n\nFailed scans are parked.\n",
        ),
        (
            "mdx",
            "import A from 'a'\n\n# Queues\n\n<A b={1} />\nFailed scans are parked.\n",
        ),
    ];
    let sandbox = Sandbox::new();
    for (extension, text) in pages {
        sandbox.write(&format!("docs/unix.{extension}"), text);
        let windows = format!("\u{feff}{}", text.replace('\n', " \r\n"));
        sandbox.write(
            &format!("docs/windows.{}", extension.to_uppercase()),
            windows,
        );
    }
    let index: serde_json::Value =
        serde_json::from_str(&sandbox.ok(&["index", "--output", "-"])).unwrap();
    let docs = index["docs"].as_array().unwrap();
    assert_eq!(docs.len(), 6);
    for doc in docs {
        assert_eq!(doc["title"], "Queues", "{doc}");
        assert_eq!(doc["description"], "Failed scans are parked.", "{doc}");
    }
}

#[test]
fn a_negated_glob_keeps_a_rule_from_the_files_that_it_names() {
    let sandbox = Sandbox::new();
    let rule = ".windsurf/rules/layers.md";
    sandbox.write(
        rule,
        "---\ntrigger: glob\nglobs: src/**/*.ts, !**/*.test.ts\n---\nImport no adapter.\n",
    );
    assert_eq!(sent(&sandbox, "tidy src/core/price.ts"), [rule]);
    assert_eq!(sent(&sandbox, "tidy src/core/price.test.ts"), [""; 0]);
}

#[test]
fn a_rule_for_reviews_alone_is_not_sent() {
    let sandbox = Sandbox::new();
    for agent in ["coding-agent", "code-review"] {
        sandbox.write(
            &format!(".github/instructions/no-{agent}.instructions.md"),
            format!("---\napplyTo: '**'\nexcludeAgent: {agent}\n---\nNot for {agent}.\n"),
        );
    }
    assert_eq!(
        sent(&sandbox, "tidy src/core/price.ts"),
        [".github/instructions/no-code-review.instructions.md"]
    );
}

#[test]
fn nested_rules_and_instruction_files_apply_to_their_folder_alone() {
    let sandbox = Sandbox::new();
    let nested = [
        "web/.clinerules",
        "web/.cursor/rules/ui.mdc",
        "web/src/CLAUDE.md",
    ];
    sandbox.write(nested[0], "Use named exports.\n");
    sandbox.write(
        nested[1],
        "---\nglobs: web/src/*.tsx\n---\nOne component per file.\n",
    );
    sandbox.write(nested[2], "Colours come from the theme.\n");
    // The rules are committed, because a new file in their folder would make them apply too.
    sandbox.commit();
    let mut docs = sent(&sandbox, "tidy web/src/Basket.tsx");
    docs.sort();
    assert_eq!(docs, nested);
    assert_eq!(sent(&sandbox, "tidy api/src/Basket.tsx"), [""; 0]);
}

#[test]
fn each_tools_own_meaning_of_a_rule_holds() {
    let sandbox = Sandbox::new();
    sandbox.write(".clinerules/off.md", "---\npaths: []\n---\nSwitched off.");
    sandbox.write(".cursor/rules/ledger/RULE.md", "Count twice.");
    let top_only = ".github/instructions/top.instructions.md";
    sandbox.write(top_only, "---\napplyTo: '*.py'\n---\nKeep it thin.");
    sandbox.commit();
    assert!(sent(&sandbox, "tidy src/x.py").is_empty());
    assert_eq!(sent(&sandbox, "tidy ./x.py"), [top_only]);
    assert_eq!(
        sent(&sandbox, "follow @ledger"),
        [".cursor/rules/ledger/RULE.md"]
    );
}
