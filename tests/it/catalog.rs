//! Which files are docs, and `ctxsup index`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish};

fn project(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    files
        .iter()
        .for_each(|(path, text)| drop(sandbox.write(path, text)));
    sandbox
}

fn index(sandbox: &Sandbox, roots: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["index", "--output", "-"], roots].concat())).unwrap()
}

fn paths(sandbox: &Sandbox, roots: &[&str]) -> Vec<String> {
    index(sandbox, roots)["docs"]
        .as_array()
        .unwrap()
        .iter()
        .map(|doc| doc["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn the_index_lists_declared_or_derived_titles_descriptions_and_tags() {
    let sandbox = project(&[
        (
            "docs/db.md",
            "---\ntitle: Data\ndescription: Use when: tables change\ntags: [sql, schema]\n---\n# Other",
        ),
        (
            "docs/web/error-pages.md",
            "# Errors in the app\n\nShow no stack.\n",
        ),
        ("~/.config/ctxsup/docs/mine.md", "# Mine"),
    ]);
    assert_eq!(sandbox.ok(&["index"]), "2 docs in .ctxsup/index.json\n");
    let expected = json!({"version": 1, "root": "..", "docs": [
        {"path": "docs/db.md", "title": "Data", "description": "Use when: tables change", "tags": ["sql", "schema"]},
        {"path": "docs/web/error-pages.md", "title": "Errors in the app", "description": "Show no stack.",
         "tags": ["error", "pages", "errors", "app", "web"]},
    ]});
    assert_eq!(
        serde_json::from_str::<Value>(&sandbox.read(".ctxsup/index.json")).unwrap(),
        expected
    );
}

#[test]
fn references_are_followed_from_the_roots_without_looping() {
    let sandbox = project(&[
        (
            "Readme.md",
            "[a](notes/a.md) [web](packages/web/) [log](CHANGELOG.md) [l](LICENSE-MIT.txt) [code](main.rs)",
        ),
        ("CLAUDE.md", "@notes/import.txt"),
        (
            "notes/a.md",
            "[back](../Readme.md) [b][1] [root](/c.md)\n\n[1]: b",
        ),
        ("notes/b.md", "[a](a.md)"),
        (".cursor/rules/r.mdc", ""),
        (".github/instructions/i.instructions.md", ""),
        (".kiro/steering/s.md", ""),
    ]);
    for file in [
        "c.md",
        "notes/import.txt",
        "packages/web/README.md",
        "notes/orphan.md",
        "CHANGELOG.md",
        "LICENSE-MIT.txt",
        "main.rs",
    ] {
        sandbox.write(file, "x");
    }
    symlink("CLAUDE.md", sandbox.path("AGENTS.md")).unwrap();
    let rules = [
        ".cursor/rules/r.mdc",
        ".github/instructions/i.instructions.md",
        ".kiro/steering/s.md",
    ];
    let docs = [
        "CLAUDE.md",
        "Readme.md",
        "c.md",
        "notes/a.md",
        "notes/b.md",
        "notes/import.txt",
        "packages/web/README.md",
    ];
    let roots = ["Readme.md", "AGENTS.md", ".cursor", ".github", ".kiro"];
    assert_eq!(paths(&sandbox, &roots), [&rules[..], &docs].concat());
}

#[test]
fn what_git_ignores_or_the_config_excludes_is_left_out() {
    let sandbox = project(&[
        (".gitignore", "\u{feff}*.local.md\r\nbuild/\r\n"),
        ("docs/.gitignore", "!keep.local.md"),
        (".git/info/exclude", "mine.md"),
        ("~/.config/git/ignore", "scratch.md"),
        (
            ".ctxsup/config.toml",
            "[docs]\nexclude = ['docs/archive', '*.draft.md']",
        ),
        ("README.md", "[built](build/x.md) [old](docs/archive/x.md)"),
    ]);
    for file in [
        "a.local.md",
        "keep.local.md",
        "mine.md",
        "scratch.md",
        "archive/x.md",
        "x.draft.md",
        "../build/x.md",
        "node_modules/x.md",
    ] {
        sandbox.write(&format!("docs/{file}"), "x");
    }
    assert_eq!(paths(&sandbox, &[]), ["README.md", "docs/keep.local.md"]);
}

#[test]
fn roots_replace_the_defaults_and_may_be_files_folders_or_globs() {
    let sandbox = project(&[(
        ".ctxsup/config.toml",
        "[docs]\nroots = ['./wiki/', 'pkg/*/docs', 'pkg/**/NOTES.md', '*.txt']",
    )]);
    for file in [
        "README.md",
        "a.txt",
        "wiki/a.md",
        "pkg/a/docs/deep/b.md",
        "pkg/a/src/NOTES.md",
        "pkg/a/c.md",
        "pkg/d.txt",
    ] {
        sandbox.write(file, "x");
    }
    assert_eq!(
        paths(&sandbox, &[]),
        [
            "a.txt",
            "pkg/a/docs/deep/b.md",
            "pkg/a/src/NOTES.md",
            "wiki/a.md"
        ]
    );
    assert_eq!(
        paths(&sandbox, &["README.md", "pkg/*/*.md"]),
        ["README.md", "pkg/a/c.md"]
    );
    assert_eq!(paths(&sandbox, &["."]).len(), 7);
    let from_inside = finish(
        sandbox
            .command(CTXSUP)
            .current_dir(sandbox.path("pkg/a"))
            .args(["index", "c.md", "-o", "i.json"]),
        b"",
    );
    assert_eq!(from_inside.stdout, "1 doc in i.json\n");
    let written: Value = serde_json::from_str(&sandbox.read("pkg/a/i.json")).unwrap();
    assert_eq!(written["root"], json!("../.."));
    assert_eq!(written["docs"][0]["path"], json!("pkg/a/c.md"));
    for (root, cause) in [
        ("typo", "there is no such file or folder"),
        ("..", "it is outside the project"),
    ] {
        let outcome = sandbox.run(&["index", root]);
        assert!(
            outcome.code == 1 && outcome.stderr.contains(&format!("{root}: {cause}")),
            "{outcome:?}"
        );
    }
}

#[test]
fn check_fails_on_a_stale_index_and_not_on_its_layout_or_the_branch() {
    let sandbox = project(&[
        ("docs/a.md", "# A\n\nOne\ntwo"),
        ("docs/b.md", "# B"),
        ("specs/001-x/spec.md", "# X"),
    ]);
    let check = || sandbox.run(&["index", "--check"]);
    assert!(check().code == 1 && check().stderr.contains("does not exist"));
    sandbox.ok(&["index"]);
    let compact = serde_json::from_str::<Value>(&sandbox.read(".ctxsup/index.json")).unwrap();
    let saved = format!("\u{feff}{compact}\r\n");
    sandbox.write(".ctxsup/index.json", &saved);
    sandbox.write("docs/a.md", "# A\r\n\r\nOne\r\ntwo");
    sandbox.write(".git/HEAD", "ref: refs/heads/001-x");
    assert_eq!(check().code, 0);
    sandbox.write("docs/a.md", "# New");
    fs::rename(sandbox.path("docs/b.md"), sandbox.path("docs/c.md")).unwrap();
    let stale = check();
    assert!(
        stale.code == 1
            && stale
                .stderr
                .contains("changed: docs/a.md\n  added: docs/c.md\n  removed: docs/b.md"),
        "{stale:?}"
    );
    assert_eq!(sandbox.read(".ctxsup/index.json"), saved);
}

#[test]
fn a_link_in_place_of_the_index_is_not_written_through() {
    let sandbox = project(&[("~/.profile", "mine"), (".ctxsup/config.toml", "")]);
    symlink("../../.profile", sandbox.path(".ctxsup/index.json")).unwrap();
    let outcome = sandbox.run(&["index"]);
    assert!(
        outcome.code == 1 && outcome.stderr.contains("a link leads it out"),
        "{outcome:?}"
    );
    assert_eq!(sandbox.read("~/.profile"), "mine");
}

#[test]
fn docs_are_read_in_the_encodings_that_people_save() {
    let sandbox = Sandbox::new();
    let text = "---\r\ntitle: Café\r\n---\r\n";
    sandbox.write("docs/bom.md", format!("\u{feff}{text}"));
    sandbox.write(
        "docs/utf16.md",
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox.write(
        "docs/windows.md",
        text.chars().map(|c| c as u8).collect::<Vec<_>>(),
    );
    let index = index(&sandbox, &[]);
    assert_eq!([0, 1, 2].map(|n| &index["docs"][n]["title"]), ["Café"; 3]);
}

#[test]
fn each_unreadable_file_is_skipped_with_its_cause_and_the_rest_are_listed() {
    let sandbox = project(&[
        ("~/out/secret.md", "x"),
        ("docs/binary.md", "\0\0\0\0\x01"),
        ("docs/two\nlines.md", "x"),
    ]);
    sandbox.write("docs/at-limit.md", "x".repeat(2 << 20));
    sandbox.write("docs/large.md", "x".repeat((2 << 20) + 1));
    assert!(
        sandbox
            .command("mkfifo")
            .arg("docs/pipe.md")
            .status()
            .unwrap()
            .success()
    );
    for (link, target) in [
        ("loop.md", "loop.md"),
        ("again", "."),
        ("out", "../../out"),
        ("s.md", "../../out/secret.md"),
    ] {
        symlink(target, sandbox.path("docs").join(link)).unwrap();
    }
    assert_eq!(paths(&sandbox, &[]), ["docs/at-limit.md"]);
    let expected = [
        r#""docs/two\nlines.md": its name has a control character"#,
        "docs/binary.md: it is not text",
        "docs/large.md: it is larger than 2048 KiB",
        "docs/loop.md: it is a link that leads nowhere",
        "docs/out: it is outside the project",
        "docs/pipe.md: it is not a regular file",
        "docs/s.md: it is outside the project",
    ];
    assert_eq!(
        sandbox.run(&["index"]).stderr,
        expected
            .map(|line| format!("warning: skipped {line}\n"))
            .concat()
    );
}

#[test]
fn the_cache_is_private_and_may_be_damaged_or_deleted() {
    let sandbox = project(&[("docs/a.md", "# A")]);
    let expected = index(&sandbox, &[]);
    for cache in fs::read_dir(sandbox.path("~/.cache/ctxsup/catalog")).unwrap() {
        let cache = cache.unwrap().path();
        assert_eq!(
            cache.metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );
        let good = fs::read(&cache).unwrap();
        let flipped = good
            .iter()
            .map(|&byte| if byte == b'A' { b'B' } else { byte })
            .collect();
        for damaged in [flipped, good[..good.len() / 2].to_vec(), Vec::new()] {
            fs::write(&cache, damaged).unwrap();
            assert_eq!(index(&sandbox, &[]), expected);
        }
    }
    fs::remove_dir_all(sandbox.path("~/.cache")).unwrap();
    assert_eq!(index(&sandbox, &[]), expected);
}

#[test]
fn more_than_100_000_docs_is_an_error_that_names_the_setting() {
    let sandbox = project(&[("README.md", "")]);
    for folder in 0..100 {
        let first = sandbox.write(&format!("docs/{folder}/0.md"), "");
        (1..1000)
            .for_each(|n| fs::hard_link(&first, first.with_file_name(format!("{n}.md"))).unwrap());
    }
    let outcome = sandbox.run(&["index"]);
    assert!(
        outcome.code == 1 && outcome.stderr.contains("`docs.roots`"),
        "{outcome:?}"
    );
}
