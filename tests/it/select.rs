//! `select` and `eval`.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{CTXSUP, Sandbox, finish};

const NONE: [&str; 0] = [];
const MIGRATIONS: &str = "docs/migrations.md";

pub fn conventions() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        MIGRATIONS,
        "# Database migrations\n\nEvery migration must be reversible. Never drop a column at once.\n",
    );
    sandbox.write(
        "docs/styling.md",
        "# Styling\n\nTake colours from the design tokens. Buttons have no margins.\n",
    );
    sandbox.write(
        "docs/testing.md",
        "# Testing\n\nWrite table-driven tests, and never sleep in a test.\n",
    );
    sandbox
}

pub fn listed(picks: &Value) -> Vec<String> {
    picks
        .as_array()
        .unwrap()
        .iter()
        .map(|pick| pick["path"].as_str().unwrap().to_owned())
        .collect()
}

fn docs(sandbox: &Sandbox, prompt: &str) -> Vec<String> {
    listed(&sandbox.json(&["select", prompt])["docs"])
}

#[test]
fn three_docs_are_enough_to_choose_and_to_stay_quiet() {
    let sandbox = conventions();
    let shown = sandbox.json(&["select", "add a migration for the orders table"]);
    assert_eq!(listed(&shown["docs"]), [MIGRATIONS]);
    assert_eq!(shown["docs"][0]["scope"], json!("project"));
    assert_eq!(shown["docs"][0]["reason"], json!("matches migration"));
    assert!(
        shown["context"]
            .as_str()
            .unwrap()
            .contains("must be reversible")
    );
    for prompt in ["thanks!", "", "continue", "?!", "🙂"] {
        assert_eq!(
            sandbox.json(&["select", prompt]),
            json!({"docs": [], "pointers": [], "map": [], "context": ""}),
            "{prompt}"
        );
    }
    let unrelated = sandbox.json(&["select", "write a haiku"]);
    assert_eq!(listed(&unrelated["docs"]), NONE);
    assert_eq!(listed(&unrelated["pointers"]), NONE);
}

#[test]
fn a_prompt_with_two_subjects_gets_both_docs_or_a_pointer_when_there_is_no_room() {
    let (sandbox, prompt) = (conventions(), "add a migration and its tests");
    let mut both = docs(&sandbox, prompt);
    both.sort();
    assert_eq!(both, [MIGRATIONS, "docs/testing.md"]);
    sandbox.write(".ctxsup/config.toml", "[injection]\nmax_docs = 1");
    let shown = sandbox.json(&["select", prompt]);
    assert_eq!(listed(&shown["docs"]).len(), 1);
    assert_eq!(listed(&shown["pointers"]).len(), 1);
}

#[test]
fn tags_synonyms_and_other_scripts_are_matched() {
    let sandbox = conventions();
    sandbox.write(
        "docs/money.md",
        "---\ntags: [refund, invoice]\n---\n# Money\n\nAmounts are integers.\n",
    );
    sandbox.write("docs/a.md", "# Accessibility\n\nLabel each input.\n");
    sandbox.write("docs/b.md", "# 部署流程\n\n部署之前必须备份。\n");
    let found = ["issue a refund", "check the a11y", "请说明部署流程"]
        .map(|prompt| docs(&sandbox, prompt).concat());
    assert_eq!(found, ["docs/money.md", "docs/a.md", "docs/b.md"]);
}

#[test]
fn a_huge_paste_does_not_drown_the_request() {
    let sandbox = conventions();
    let trace: String = (0..50_000)
        .map(|n| format!("    at Buttons.margins{n} (src/tokens/design.js:{n}:1)\n"))
        .collect();
    for prompt in [
        format!("write the database migration\n{trace}"),
        format!("{trace}write the database migration"),
    ] {
        let outcome = finish(
            sandbox.command(CTXSUP).args(["select", "-", "--json"]),
            prompt.as_bytes(),
        );
        assert_eq!(
            listed(&serde_json::from_str::<Value>(&outcome.stdout).unwrap()["docs"]),
            [MIGRATIONS]
        );
    }
}

#[test]
fn a_follow_up_is_read_with_the_previous_prompt() {
    let sandbox = conventions();
    let hook = |session: &str, prompt: &str| {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": sandbox.project, "prompt": prompt});
        finish(
            sandbox.command(CTXSUP).args(["hook", "claude"]),
            payload.to_string().as_bytes(),
        )
        .stdout
    };
    hook("one", "add a database migration for users");
    sandbox.write(
        MIGRATIONS,
        "# Database migrations\n\nEdited, so the conversation no longer holds it.\n",
    );
    assert_eq!(
        [
            hook("one", "thanks"),
            hook("two", "now the same for orders")
        ],
        ["", ""]
    );
    assert!(hook("one", "now the same for orders").contains("no longer holds it"));
}

#[test]
fn rules_apply_always_by_any_of_their_globs_or_by_name() {
    let sandbox = Sandbox::new();
    sandbox.write(
        ".cursor/rules/web.mdc",
        "---\nglobs: *.tsx, api/**/*.go, infra/\n---\nWidgets are pure.\n",
    );
    sandbox.write(
        ".cursor/rules/audit.mdc",
        "---\nalwaysApply: false\n---\n# Audit\n\nKeep the audit trail.\n",
    );
    for file in [
        "src/new/Card.tsx",
        "`./api/v1/a.go:12`",
        "infra\\main.tf",
        &sandbox.path("api/b.go").display().to_string(),
    ] {
        assert_eq!(
            docs(&sandbox, &format!("create {file}.")),
            [".cursor/rules/web.mdc"],
            "{file}"
        );
    }
    for prompt in [
        "edit web/api/a.go",
        "edit /elsewhere/Card.tsx",
        "are widgets pure?",
        "keep the audit trail",
    ] {
        assert_eq!(docs(&sandbox, prompt), NONE, "{prompt}");
    }
    assert_eq!(
        docs(&sandbox, "follow @audit here"),
        [".cursor/rules/audit.mdc"]
    );
    sandbox.write(".kiro/steering/tone.md", "Be brief.\n");
    assert_eq!(docs(&sandbox, "hello"), [".kiro/steering/tone.md"]);
}

#[test]
fn of_a_long_doc_the_sections_that_bear_on_the_prompt_are_sent() {
    let sandbox = conventions();
    let filler = |n| {
        format!(
            "## Part {n}\n\n{}\n\n",
            "Unrelated prose goes here. ".repeat(40)
        )
    };
    let parts: String = (0..30).map(filler).collect();
    sandbox.write(
        "docs/handbook.md",
        format!("# Handbook\n\n{parts}## Rotating certificates\n\nRotate certificates monthly.\n"),
    );
    let context =
        sandbox.json(&["select", "rotate the certificates as the handbook says"])["context"]
            .to_string();
    assert!(context.contains("certificates monthly"), "{context}");
    assert!(context.len() < 3000, "{context}");
}

#[test]
fn an_updated_or_damaged_cache_ranks_as_a_fresh_one() {
    let sandbox = conventions();
    let explained = || {
        sandbox.json(&[
            "select",
            "deploy the reversible migration and test the colours",
            "--explain",
        ])
    };
    let before = explained();
    sandbox.write(
        "docs/deploying.md",
        "# Deploying\n\nDeploy after each migration.\n",
    );
    sandbox.write("docs/testing.md", "# Testing\n\nTest the colours too.\n");
    fs::remove_file(sandbox.path("docs/styling.md")).unwrap();
    let updated = explained();
    assert_ne!(updated, before);
    let cache = sandbox
        .path("~/.cache/ctxsup/search")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    fs::write(cache, "damaged").unwrap();
    assert_eq!(explained(), updated);
}

#[test]
fn explain_gives_a_reason_for_every_doc() {
    let sandbox = conventions();
    sandbox.write(
        ".cursor/rules/go.mdc",
        "---\nglobs: *.go\n---\nWrap errors.\n",
    );
    let shown = sandbox.ok(&["select", "add a migration", "--explain"]);
    for (path, why) in [
        (MIGRATIONS, "matches migration"),
        ("styling.md", "nothing in common"),
        ("go.mdc", "only to *.go"),
    ] {
        assert!(
            shown
                .lines()
                .any(|line| line.contains(path) && line.contains(why)),
            "{shown}"
        );
    }
}

#[test]
fn eval_scores_cases_and_fails_under_a_floor() {
    let sandbox = conventions();
    let cases = [
        json!({"kind": "direct", "prompt": "add a migration", "required": ["docs\\migrations.md"]}),
        json!({"kind": "direct", "prompt": "fix the styling", "required": ["docs/gone.md"]}),
        json!({"id": "n", "prompt": "thanks", "required": []}),
    ];
    sandbox.write(
        "cases.jsonl",
        format!(
            "\u{feff}{}\r\n\r\n",
            cases.map(|case| case.to_string()).join("\r\n")
        ),
    );
    let scores = sandbox.json(&["eval", "cases.jsonl", "--min-f1", "0.5"]);
    let overall = &scores["overall"];
    assert_eq!(
        ["recall", "precision", "f1", "quiet"].map(|name| overall[name].as_f64().unwrap()),
        [0.5, 0.5, 0.5, 1.0]
    );
    assert_eq!(scores["kinds"]["direct"]["n"], json!(2));
    assert_eq!(scores["cases"][1]["wrong"], json!(["docs/styling.md"]));
    let failed = sandbox.run(&["eval", "cases.jsonl", "--min-f1", "0.6"]);
    assert!(
        failed.code == 1
            && failed.stderr.contains("F1 is 0.500")
            && failed.stderr.contains("docs/gone.md"),
        "{failed:?}"
    );

    sandbox.write("cases.jsonl", "\n{\"prompt\": \"x\"}");
    assert!(
        sandbox
            .run(&["eval", "cases.jsonl"])
            .stderr
            .contains("cases.jsonl: line 2: missing field `required`")
    );
}
