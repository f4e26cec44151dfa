//! Selection on what people type: chores, changes of subject, names, and docs with several
//! versions.

use serde_json::Value;

use crate::project::{DB_DOC, Hooks, MIGRATE, RELEASE, RELEASE_DOC, docs, project};
use crate::sandbox::{CTXSUP, Sandbox, finish};
use crate::select::listed;

const NONE: [&str; 0] = [];
const LOGGING: &str = "site/logging.md";

fn with_manuals() -> Sandbox {
    let sandbox = project();
    for (path, text) in [
        (
            LOGGING,
            "# Logging\n\nAdd a handler to configure logging. Email errors to admins. Use the debug level sparingly.",
        ),
        (
            "site/templates.md",
            "# Templates\n\nTemplates are rendered with escaping on. Register filters at startup.",
        ),
        (
            "site/comments.md",
            "# Comments\n\nReaders post comments under articles. Moderators remove spam.",
        ),
    ] {
        sandbox.write(path, format!("---\nrole: manual\n---\n{text}\n"));
    }
    sandbox
}

fn select_in(sandbox: &Sandbox, folder: &str, prompt: &str) -> Value {
    let mut command = sandbox.command(CTXSUP);
    command
        .current_dir(sandbox.project.join(folder))
        .args(["select", prompt, "--json"]);
    serde_json::from_str(&finish(&mut command, b"").stdout).unwrap()
}

fn sent(sandbox: &Sandbox, prompt: &str) -> Vec<String> {
    listed(&select_in(sandbox, "", prompt)["docs"])
}

#[test]
fn a_chore_that_shares_a_word_with_a_manuals_title_gets_no_text() {
    let sandbox = with_manuals();
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    for chore in [
        "clean up the logging you added",
        "remove the comments",
        "fix the typo in that template",
    ] {
        assert_eq!(docs(&hooks.prompt(chore)), NONE, "{chore}");
        assert_eq!(sent(&sandbox, chore), NONE, "{chore}");
    }
}

#[test]
fn a_real_change_of_subject_brings_its_doc() {
    let sandbox = with_manuals();
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(docs(&hooks.prompt(MIGRATE)), [DB_DOC]);
    assert_eq!(docs(&hooks.prompt(RELEASE)), [RELEASE_DOC]);
    let about_the_manual = "configure a logging handler that emails errors to admins";
    assert_eq!(docs(&hooks.prompt(about_the_manual)), [LOGGING]);
}

#[test]
fn a_passing_word_brings_no_further_slice_of_a_long_doc() {
    let sandbox = project();
    let filler = "Unrelated prose goes here. ".repeat(40);
    let parts: String = (0..30)
        .map(|n| format!("## Part {n}\n\n{filler}\n\n"))
        .collect();
    sandbox.write(
        "docs/certificates.md",
        format!("# Certificates\n\n{parts}## Rotating\n\nRotate certificates monthly.\n\n## Contacts\n\nAsk the vendor.\n"),
    );
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert!(hooks.prompt("rotate the certificates").contains("monthly"));
    assert_eq!(hooks.prompt("commit that, without the vendor folder"), "");
}

#[test]
fn of_two_docs_that_match_alike_the_rule_is_sent_and_not_the_record() {
    let sandbox = project();
    for (name, role) in [("a", "record"), ("b", "rule")] {
        let text =
            format!("---\nrole: {role}\n---\n# Notes {name}\n\nRetry a webhook with backoff.\n");
        sandbox.write(&format!("docs/{name}.md"), text);
    }
    assert_eq!(
        sent(&sandbox, "sign the webhook payload and the receipt"),
        ["docs/b.md"]
    );
}

#[test]
fn another_clis_instructions_are_ranked_only_for_a_cli_without_its_own() {
    let sandbox = project();
    sandbox.write("GEMINI.md", "# Webhooks\n\nSign each webhook payload.\n");
    let prompt = "sign the webhook payload";
    let mut hooks = Hooks::new(&sandbox, "claude");
    assert_eq!(docs(&hooks.prompt(prompt)), ["GEMINI.md"]);
    sandbox.write(
        "CLAUDE.md",
        "# Shop\n\nEvery request carries a signature.\n",
    );
    hooks.conversation = "second".into();
    assert_eq!(docs(&hooks.prompt(prompt)), NONE);
}

#[test]
fn a_doc_is_named_by_its_file_name_or_its_number() {
    let sandbox = project();
    let (task, decision, style) = (
        "work/tasks/027-zebra.md",
        "docs/decisions/0009-yak.md",
        "docs/house-style.md",
    );
    for path in [task, decision, style, "work/tasks/2026-01-05-gnu.md"] {
        sandbox.write(path, format!("# Untitled\n\nLorem ipsum {}.\n", path.len()));
    }
    for (prompt, expected) in [
        ("start on task 027", task),
        ("finish task #27", task),
        ("does that follow ADR 9?", decision),
        ("see house-style.md", style),
        ("did you follow@house-style", style),
        ("keep to house-style here", style),
        ("house-style.mdを読んで", style),
    ] {
        let shown = select_in(&sandbox, "", prompt);
        assert_eq!(listed(&shown["docs"]), [expected], "{prompt}");
        assert_eq!(
            shown["docs"][0]["reason"], "named in the prompt",
            "{prompt}"
        );
    }
    for prompt in ["look at line 27", "fix issue 9", "open house-style.css"] {
        let shown = select_in(&sandbox, "", prompt).to_string();
        assert!(!shown.contains("named in the prompt"), "{prompt}: {shown}");
    }
}

#[test]
fn a_bare_source_file_name_matches_its_globs() {
    let sandbox = project();
    sandbox.write(
        ".cursor/rules/ts.mdc",
        "---\nglobs: src/**/*.ts\n---\nNo any.\n",
    );
    assert_eq!(sent(&sandbox, "fix total.ts"), [".cursor/rules/ts.mdc"]);
    assert_eq!(sent(&sandbox, "fix total.py"), NONE);
}

fn with_packages() -> Sandbox {
    let sandbox = project();
    for package in ["shop", "till"] {
        sandbox.write(&format!("apps/{package}/package.json"), "{}");
        let text = format!("# Caching\n\nThe {package} must expire cached prices hourly.\n");
        sandbox.write(&format!("apps/{package}/docs/notes.md"), text);
    }
    sandbox.commit();
    sandbox
}

#[test]
fn of_several_docs_with_one_name_the_nearest_is_sent_or_else_all_are_pointed_to() {
    let sandbox = with_packages();
    let near = select_in(&sandbox, "apps/till", "read notes.md");
    assert_eq!(listed(&near["docs"]), ["apps/till/docs/notes.md"]);
    let named = select_in(&sandbox, "", "@notes.md");
    let mut offered = [listed(&named["docs"]), listed(&named["pointers"])].concat();
    offered.retain(|path| path.starts_with("apps/"));
    assert_eq!(offered.len(), 2, "{named}");
    assert!(
        !named.to_string().contains("named in the prompt"),
        "{named}"
    );
}

#[test]
fn a_packages_doc_wins_where_the_work_is() {
    let sandbox = with_packages();
    let from_folder = select_in(&sandbox, "apps/till", "expire the cached prices sooner");
    assert_eq!(listed(&from_folder["docs"]), ["apps/till/docs/notes.md"]);
    let by_path = sent(
        &sandbox,
        "expire the cached prices sooner in apps/shop/a.js",
    );
    assert_eq!(by_path, ["apps/shop/docs/notes.md"]);
}

#[test]
fn a_rule_for_a_whole_folder_applies_when_the_agent_works_there() {
    let sandbox = with_packages();
    sandbox.write(
        ".cursor/rules/till.mdc",
        "---\nglobs: apps/till/**\n---\nCount in cents.\n",
    );
    let sent_in = |folder, prompt| listed(&select_in(&sandbox, folder, prompt)["docs"]);
    assert_eq!(
        sent_in("apps/till", "speed up the scanner"),
        [".cursor/rules/till.mdc"]
    );
    assert_eq!(sent_in("apps/till", "thanks"), NONE);
    assert_eq!(sent_in("apps/shop", "speed up the scanner"), NONE);
}

#[test]
fn a_prompt_gets_the_translation_in_its_language_or_else_the_original() {
    let sandbox = project();
    for (language, text) in [
        (
            "en",
            "Add the CORS middleware and list each origin that is allowed.",
        ),
        (
            "de",
            "Binde die CORS Middleware ein und nenne die Berechtigungen für jede Seite.",
        ),
        ("ja", "CORS の middleware を追加してください。"),
    ] {
        sandbox.write(
            &format!("docs/{language}/cors.md"),
            format!("# CORS\n\n{text}\n"),
        );
        sandbox.write(
            &format!("docs/{language}/index.md"),
            format!("# Home {language}\n"),
        );
    }
    for (prompt, language) in [
        ("set up the CORS middleware", "en"),
        ("prüfe bitte die Berechtigung für CORS", "de"),
        ("ajoute le middleware pour CORS", "en"),
    ] {
        let shown = select_in(&sandbox, "", prompt);
        assert_eq!(
            listed(&shown["docs"]),
            [format!("docs/{language}/cors.md")],
            "{prompt}"
        );
        assert_eq!(listed(&shown["pointers"]), NONE, "{prompt}");
    }
}

#[test]
fn a_retired_doc_gives_way_to_its_successor_unless_it_is_named() {
    let sandbox = project();
    let (old, new) = ("docs/adr/0003-jobs.md", "docs/adr/0009-queue.md");
    sandbox.write(
        old,
        "# 3. Background jobs\n\n## Status\n\nSuperseded by [ADR 9](0009-queue.md)\n\n## Decision\n\nBackground jobs are forked.\n",
    );
    sandbox.write(
        new,
        "# 9. One queue\n\n## Status\n\nAccepted\n\n## Decision\n\nUse the queue.\n",
    );
    assert_eq!(sent(&sandbox, "add a background job for receipts"), [new]);
    assert_eq!(sent(&sandbox, "what did ADR 3 say?")[0], old);
}
