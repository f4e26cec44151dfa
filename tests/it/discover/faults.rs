//! A folder or file that cannot be read is skipped, and the other resources are still found.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{describe, found, items};
use crate::sandbox::{CTXSUP, Sandbox, finish};

fn skipped(listing: &Value) -> Vec<String> {
    let row = |file: &Value| {
        format!(
            "{}: {}",
            file["path"].as_str().unwrap(),
            file["reason"].as_str().unwrap()
        )
    };
    listing["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

#[test]
fn missing_folders_are_silent() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run(&["discover", "--json"]);
    assert_eq!(
        serde_json::from_str::<Value>(&outcome.stdout).unwrap(),
        json!({"items": [], "skipped": []})
    );
    assert_eq!(outcome.stderr, "");
    describe(&sandbox, ".claude/agents/a.md", "A");
    assert_eq!(found(&sandbox, "claude"), ["agent a project"]);
}

#[test]
fn each_bad_file_is_listed_with_its_reason_and_logged_once() {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("README", "# Ours"),
        ("bare", "---\nname: bare\n---\nText"),
        ("cut", "---\nname: cut\ntools: [Re"),
        ("empty", ""),
        ("zeros", "\0\0\0\0"),
    ] {
        sandbox.write(&format!(".claude/agents/{name}.md"), text);
    }
    sandbox.write(".claude/agents/large.md", "x".repeat((2 << 20) + 1));
    assert!(
        sandbox
            .command("mkfifo")
            .arg(".claude/agents/pipe.md")
            .status()
            .unwrap()
            .success()
    );
    describe(
        &sandbox,
        ".claude/agents/good.md",
        "Use when: colons appear",
    );
    describe(&sandbox, ".claude/agents/more/good.md", "Twice");
    sandbox.write(
        ".claude/agents/plain.md",
        "# Plain\n\n## Description\n\nReadable by anyone.",
    );
    sandbox.write(".claude/commands", "a file, not a folder");
    sandbox.write(".claude/skills/none/notes.md", "Notes");
    let listing = sandbox.json(&["discover"]);
    assert_eq!(
        items(&listing),
        ["agent good project", "agent plain project"]
    );
    let expected = [
        "agents/README.md: it is documentation",
        "agents/bare.md: it has no description",
        "agents/cut.md: its frontmatter is never closed",
        "agents/empty.md: it is empty",
        "agents/large.md: it is larger than 2048 KiB",
        "agents/pipe.md: it is not a regular file",
        "agents/zeros.md: it is not text",
        "agents/more/good.md: it has the same name as .claude/agents/good.md",
        "skills/none: it has no SKILL.md",
    ];
    assert_eq!(
        skipped(&listing),
        expected.map(|row| format!(".claude/{row}"))
    );
    assert_eq!(
        sandbox.run(&["discover"]).stderr.lines().count(),
        expected.len()
    );
    assert_eq!(
        sandbox
            .read("~/.local/state/ctxsup/ctxsup.log")
            .matches("cut.md")
            .count(),
        1
    );
}

#[test]
fn a_byte_order_mark_is_read_past_and_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".claude/agents/a.md",
        "\u{feff}---\r\ndescription: Marked\r\n---\r\n",
    );
    let outcome = sandbox.run(&["discover"]);
    assert!(
        outcome.stdout.contains("Marked")
            && outcome
                .stderr
                .contains("a.md starts with a byte order mark"),
        "{outcome:?}"
    );
}

#[test]
fn a_projects_links_cannot_lead_outside_it_or_to_other_files() {
    let sandbox = Sandbox::new();
    describe(&sandbox, "~/private/a.md", "Private");
    describe(&sandbox, "shared/b.md", "Shared");
    sandbox.write(".env", "KEY=1");
    sandbox.write(".git/notes.md", "Private");
    std::fs::create_dir_all(sandbox.path(".claude/commands")).unwrap();
    symlink("../../private", sandbox.path(".claude/agents")).unwrap();
    for (link, target) in [
        ("a.md", "../private/a.md"),
        ("b.md", "shared/b.md"),
        ("env.md", ".env"),
        ("git.md", ".git/notes.md"),
        ("gone.md", "gone"),
    ] {
        symlink(
            format!("../../{target}"),
            sandbox.path(".claude/commands").join(link),
        )
        .unwrap();
    }
    let listing = sandbox.json(&["discover"]);
    assert_eq!(
        items(&listing),
        vec!["command b project".to_owned()],
        "{listing}"
    );
    assert_eq!(skipped(&listing).len(), 5, "{listing}");
}

#[test]
fn a_folder_is_read_up_to_the_limit_with_a_warning() {
    let sandbox = Sandbox::new();
    (0..300).for_each(|n| describe(&sandbox, &format!(".claude/agents/a{n}.md"), "Agent"));
    describe(&sandbox, ".claude/commands/c.md", "Command");
    assert_eq!(found(&sandbox, "claude").len(), 301);
    sandbox.write(".ctxsup/config.toml", "[discovery]\nmax_files = 100");
    let listing = sandbox.json(&["discover"]);
    assert_eq!(items(&listing).len(), 101);
    assert_eq!(
        skipped(&listing),
        [
            ".claude/agents: it holds more than 100 files (`discovery.max_files`); the rest are left out"
        ]
    );
}

#[test]
fn a_folder_that_runs_out_of_time_is_reported_and_read_later() {
    let sandbox = Sandbox::new();
    describe(&sandbox, ".claude/agents/a.md", "A");
    sandbox.write(".ctxsup/config.toml", "[discovery]\ntimeout_ms = 0");
    assert!(
        skipped(&sandbox.json(&["discover"]))[0]
            .ends_with(".claude/agents: it could not be read to its end in time")
    );
    sandbox.write(".ctxsup/config.toml", "");
    let listing = sandbox.json(&["discover"]);
    assert_eq!((items(&listing).len(), skipped(&listing).len()), (1, 0));
}

#[test]
fn concurrent_scans_agree_and_a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::new();
    (0..20).for_each(|n| describe(&sandbox, &format!(".claude/agents/zebra-{n}.md"), "Stripes"));
    let scan = || {
        finish(
            sandbox
                .command(CTXSUP)
                .args(["discover", "zebra stripes", "--json"]),
            b"",
        )
        .stdout
    };
    let outputs = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(scan))
            .map(|it| it.join().unwrap())
    });
    assert_eq!(items(&serde_json::from_str(&outputs[0]).unwrap()).len(), 20);
    for cache in std::fs::read_dir(sandbox.path("~/.cache/ctxsup/resources")).unwrap() {
        std::fs::write(cache.unwrap().path(), "damaged beyond use").unwrap();
    }
    assert_eq!(outputs, [(); 8].map(|()| scan()));
}
