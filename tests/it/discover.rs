//! The user's agents, commands, skills and styles: what `ctxsup discover` finds, and which of them
//! are suggested for a prompt.

mod faults;
mod matching;
mod suggestions;
mod switches;

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish};

/// Writes a resource with nothing but a description.
fn describe(sandbox: &Sandbox, path: &str, description: &str) {
    sandbox.write(
        path,
        format!("---\ndescription: {description}\n---\nInstructions.\n"),
    );
}

/// Each item of a listing as `kind name scope`.
fn items(listing: &Value) -> Vec<String> {
    let row = |item: &Value| {
        ["kind", "name", "scope"]
            .map(|key| item[key].as_str().unwrap())
            .join(" ")
    };
    listing["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

fn found(sandbox: &Sandbox, agent: &str) -> Vec<String> {
    items(&sandbox.json(&["discover", "--agent", agent]))
}

#[test]
fn all_four_kinds_are_found_in_the_project_and_the_home_folder() {
    let sandbox = Sandbox::new();
    for path in [
        "~/.claude/agents/a.md",
        ".claude/agents/team/b.md",
        "~/.claude/commands/db/seed.md",
        "~/.claude/skills/memory/SKILL.md",
        "~/.claude/skills/memory/references/notes.md",
        ".claude/output-styles/devil's advocaté.md",
    ] {
        describe(&sandbox, path, "Does things");
    }
    sandbox.write(
        "~/.claude/skills/search/SKILL.md",
        "# Search\n\nFinds files.",
    );
    let expected = [
        "agent a global",
        "agent b project",
        "command db:seed global",
        "output-style devil's advocaté project",
        "skill memory global",
        "skill search global",
    ];
    assert_eq!(found(&sandbox, "claude"), expected);
    let table = sandbox.ok(&["discover"]);
    assert!(
        table.contains("command       /db:seed          global   Does things\n")
            && table.contains("Finds files."),
        "{table}"
    );
}

#[test]
fn keywords_are_declared_or_else_from_the_description_and_the_name_always_counts() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".claude/commands/a-one.md",
        "---\ndescription: Ignored\nkeywords: [Query Plan]\ntags: sql\n---",
    );
    describe(
        &sandbox,
        ".claude/commands/b-long.md",
        &format!("Tunes the {} zebra", "engine ".repeat(200)),
    );
    sandbox.write(".claude/commands/rotate-logs.md", "Compress old files.");
    let listing = sandbox.json(&["discover"]);
    let keywords = [0, 1, 2].map(|n| &listing["items"][n]["keywords"]);
    assert_eq!(
        keywords,
        [
            &json!(["query plan", "sql"]),
            &json!(["tunes", "engine", "long"]),
            &json!(["rotate", "logs"])
        ]
    );
    assert_eq!(
        listing["items"][2]["path"],
        ".claude/commands/rotate-logs.md"
    );
}

#[test]
fn a_local_resource_overrides_a_global_one_of_the_same_normalised_name() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "~/.claude/agents/other.md",
        "---\nname: Code Reviewer\ndescription: Global\n---",
    );
    describe(&sandbox, ".claude/agents/code_reviewer.md", "Local");
    describe(
        &sandbox,
        "~/.claude/commands/code-reviewer.md",
        "Another kind",
    );
    assert_eq!(
        found(&sandbox, "claude"),
        [
            "agent code_reviewer project",
            "command code-reviewer global"
        ]
    );
}

#[test]
fn each_cli_has_its_own_resources() {
    let sandbox = Sandbox::new();
    for path in [
        ".claude/skills/c/SKILL.md",
        ".agents/skills/shared/SKILL.md",
        "~/.gemini/skills/g/SKILL.md",
        "~/.gemini/agents/helper.md",
        "~/.gemini/agents/nested/no.md",
        ".codex/skills/x/SKILL.md",
        "~/.codex/skills/.system/built-in/SKILL.md",
        "~/.codex/prompts/draft.md",
    ] {
        describe(&sandbox, path, "Does things");
    }
    sandbox.write(
        ".gemini/commands/git/fix.toml",
        "\u{feff}description = \"Fixes\"\r\nprompt = \"Go\"\r\n",
    );
    assert_eq!(found(&sandbox, "claude"), ["skill c project"]);
    assert_eq!(
        found(&sandbox, "gemini"),
        [
            "agent helper global",
            "command git:fix project",
            "skill g global",
            "skill shared project"
        ]
    );
    assert_eq!(
        found(&sandbox, "codex"),
        [
            "command prompts:draft global",
            "skill shared project",
            "skill x project"
        ]
    );

    sandbox.write(
        "~/.gemini/settings.json",
        r#"{"skills": {"disabled": ["g"]}}"#,
    );
    sandbox.write(
        "~/.codex/config.toml",
        format!(
            "[[skills.config]]\npath = {:?}\nenabled = false",
            sandbox.path(".codex/skills/x/SKILL.md")
        ),
    );
    assert_eq!(found(&sandbox, "gemini").len(), 3);
    assert_eq!(found(&sandbox, "codex").len(), 2);
}

#[test]
fn the_clis_own_variables_move_their_folders() {
    let mut sandbox = Sandbox::new();
    for (agent, variable, folder) in [
        ("claude", "CLAUDE_CONFIG_DIR", ""),
        ("codex", "CODEX_HOME", ""),
        ("gemini", "GEMINI_CLI_HOME", ".gemini"),
    ] {
        describe(
            &sandbox,
            &format!("~/.{agent}/skills/usual/SKILL.md"),
            "Usual",
        );
        describe(
            &sandbox,
            &format!("~/{agent}/{folder}/skills/moved/SKILL.md"),
            "Moved",
        );
        assert_eq!(found(&sandbox, agent), ["skill usual global"]);
        sandbox.env.insert(
            variable.into(),
            sandbox.home.join(agent).display().to_string(),
        );
        assert_eq!(found(&sandbox, agent), ["skill moved global"]);
    }
}

#[test]
fn a_subfolder_of_a_worktree_sees_its_own_resources_and_those_above() {
    let sandbox = Sandbox::new();
    sandbox.write("~/tree/.git", "gitdir: ../project/.git/worktrees/tree");
    describe(&sandbox, "~/tree/.claude/agents/top.md", "Top");
    describe(&sandbox, "~/tree/web/.claude/agents/near.md", "Near");
    describe(&sandbox, "~/.claude/agents/mine.md", "Mine");
    let from = |folder| {
        let outcome = finish(
            sandbox
                .command(CTXSUP)
                .current_dir(sandbox.path(folder))
                .args(["discover", "--json"]),
            b"",
        );
        items(&serde_json::from_str(&outcome.stdout).unwrap())
    };
    assert_eq!(
        from("~/tree/web"),
        [
            "agent mine global",
            "agent near project",
            "agent top project"
        ]
    );
    assert_eq!(from("~/"), ["agent mine global"]);
}

#[test]
fn a_worktree_takes_the_folders_that_it_lacks_from_the_main_checkout() {
    let mut sandbox = Sandbox::new();
    ["agents/main.md", "commands/main.md"]
        .into_iter()
        .for_each(|it| describe(&sandbox, &format!(".claude/{it}"), "Main"));
    sandbox.project = sandbox.home.join("tree");
    sandbox.write(".git", "gitdir: ../project/.git/worktrees/tree\n");
    sandbox.write("~/project/.git/worktrees/tree/commondir", "../..\n");
    assert_eq!(
        found(&sandbox, "claude"),
        [""; 0],
        "the repository does not know this worktree"
    );
    sandbox.write(
        "~/project/.git/worktrees/tree/gitdir",
        sandbox.path(".git").to_str().unwrap(),
    );
    fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    assert_eq!(
        found(&sandbox, "claude"),
        ["agent main project", "command main project"]
    );
    describe(&sandbox, ".claude/agents/own.md", "Own");
    assert_eq!(
        found(&sandbox, "claude"),
        ["agent own project", "command main project"]
    );
}

#[test]
fn enabled_plugins_count_under_their_prefix() {
    let sandbox = Sandbox::new();
    for path in [
        "on/agents/web/a.md",
        "on/extra/b.md",
        "on/skills/s/SKILL.md",
        "old/agents/stale.md",
        "off/agents/c.md",
    ] {
        describe(&sandbox, &format!("~/plugins/{path}"), "Does things");
    }
    sandbox.write(
        "~/plugins/on/.claude-plugin/plugin.json",
        r#"{"name": "kit", "commands": ["./extra/b.md", "../off/agents"]}"#,
    );
    let install = |folder: &str| sandbox.home.join("plugins").join(folder);
    let installed = json!({"version": 2, "plugins": {
        "kit@shop": [{"installPath": install("old"), "projectPath": "/elsewhere"}, {"installPath": install("on")}],
        "off@shop": {"installPath": install("off")},
    }});
    sandbox.write(
        "~/.claude/plugins/installed_plugins.json",
        installed.to_string(),
    );
    sandbox.write(
        "~/.claude/settings.json",
        r#"{"enabledPlugins": {"kit@shop": true, "off@shop": false}}"#,
    );
    assert_eq!(
        found(&sandbox, "claude"),
        [
            "agent kit:web:a global",
            "command kit:b global",
            "skill kit:s global"
        ]
    );
    sandbox.write(
        ".claude/settings.local.json",
        r#"{"enabledPlugins": {"kit@shop": false, "off@shop": true}}"#,
    );
    assert_eq!(found(&sandbox, "claude"), ["agent off:c project"]);
}

#[test]
fn gemini_extensions_count_where_they_are_enabled() {
    let sandbox = Sandbox::new();
    assert_eq!(found(&sandbox, "gemini"), [""; 0]);
    sandbox.write(
        "~/.gemini/extensions/kit/gemini-extension.json",
        r#"{"name": "kit"}"#,
    );
    sandbox.write(
        "~/.gemini/extensions/kit/commands/deploy.toml",
        "prompt = 'Deploy'",
    );
    assert_eq!(found(&sandbox, "gemini"), ["command deploy global"]);
    let switches = json!({"kit": {"overrides": [format!("!{}/*", sandbox.home.display())]}});
    sandbox.write(
        "~/.gemini/extensions/extension-enablement.json",
        switches.to_string(),
    );
    assert_eq!(found(&sandbox, "gemini"), [""; 0]);
}

#[test]
fn the_users_own_folders_may_link_anywhere() {
    let sandbox = Sandbox::new();
    describe(&sandbox, "~/dotfiles/claude/agents/a.md", "A");
    describe(&sandbox, "~/elsewhere/b.md", "B");
    symlink("dotfiles/claude", sandbox.path("~/.claude")).unwrap();
    symlink(
        "../../../elsewhere/b.md",
        sandbox.path("~/.claude/agents/b.md"),
    )
    .unwrap();
    symlink(".", sandbox.path("~/.claude/agents/loop")).unwrap();
    assert_eq!(
        found(&sandbox, "claude"),
        ["agent a global", "agent b global"]
    );
}

#[test]
fn an_added_edited_or_deleted_resource_counts_at_once() {
    let sandbox = Sandbox::new();
    let description =
        || sandbox.json(&["discover", "zebra or horse"])["items"][0]["description"].clone();
    assert_eq!(description(), Value::Null);
    for text in ["zebra", "horse"] {
        describe(&sandbox, ".claude/agents/a.md", text);
        assert_eq!(description(), text);
    }
    fs::remove_file(sandbox.path(".claude/agents/a.md")).unwrap();
    assert_eq!(description(), Value::Null);
}

#[test]
fn discovery_can_be_switched_off() {
    let sandbox = Sandbox::new();
    describe(&sandbox, ".claude/agents/zebra.md", "Zebra");
    sandbox.write(
        ".ctxsup/config.toml",
        "[integrations]\ndynamicDiscovery = false",
    );
    assert_eq!(
        sandbox.json(&["discover"]),
        json!({"items": [], "skipped": [], "disabled": true})
    );
    assert!(!sandbox.path("~/.cache/ctxsup/resources").exists());
}
