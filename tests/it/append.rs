//! Appended instructions: through the library, and as `run --dry-run` shows them.

use ctxsup::append::{Category, Severity, Source, detect, merge};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::sandbox::{Outcome, Sandbox};

const APPEND: &str = "--append-system-prompt";
const HEADING: &str = "## SESSION CONTEXT (Appended)";
const NOTE: &str =
    "**Note:** Appended instructions take precedence over base instructions in case of conflict.";

fn sources(texts: &[&str]) -> Vec<Source> {
    texts
        .iter()
        .enumerate()
        .map(|(index, text)| Source::new(format!("{index}.md"), *text))
        .collect()
}

/// What the block holds between its heading and its note.
fn kept(base: &[&str], appends: &[&str]) -> String {
    let Some(block) = merge(&sources(base), &sources(appends)).block else {
        return String::new();
    };
    block
        .trim_end()
        .strip_prefix(HEADING)
        .unwrap()
        .strip_suffix(NOTE)
        .unwrap()
        .trim()
        .to_owned()
}

fn dry_run(sandbox: &Sandbox, flags: &[&str]) -> Outcome {
    sandbox.run(&[&["run", "claude", "--dry-run"], flags].concat())
}

fn report(sandbox: &Sandbox, flags: &[&str]) -> Value {
    serde_json::from_str(&sandbox.ok(&[&["run", "claude", "--dry-run", "--json"], flags].concat()))
        .unwrap()
}

fn prompt(sandbox: &Sandbox, flags: &[&str]) -> String {
    report(sandbox, flags)["prompt"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<_> = parts
        .iter()
        .map(|part| {
            text.find(part)
                .unwrap_or_else(|| panic!("no {part:?} in {text}"))
        })
        .collect();
    assert!(places.is_sorted(), "{parts:?} in {text}");
}

#[test]
fn labelled_pairs_are_judged_within_the_floors() {
    let files = [
        include_str!("../pairs/first.txt"),
        include_str!("../pairs/second.txt"),
        include_str!("../pairs/third.txt"),
        include_str!("../pairs/fourth.txt"),
    ];
    let mut conflicts = 0;
    let mut missed = Vec::new();
    let mut wrong = Vec::new();
    for line in files.iter().flat_map(|file| file.lines()) {
        if line.starts_with('#') {
            continue;
        }
        let [label, base, append] = line.split(" | ").collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let warns = !detect(&sources(&[base]), &sources(&[append])).is_empty();
        let wanted = if label == "repeat" { "" } else { append };
        if kept(&[base], &[append]) != wanted || warns && label != "conflict" {
            wrong.push(line);
        }
        if label == "conflict" {
            conflicts += 1;
            if !warns {
                missed.push(line);
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    assert!(missed.len() * 20 < conflicts, "of {conflicts}: {missed:#?}");
}

#[test]
fn a_sentence_that_differs_in_any_word_is_kept() {
    for (base, append) in [
        ("Never edit local files.", "Never edit locale files."),
        ("Never log stats.", "Never log states."),
        ("Never commit secrets.", "Do not commit secrets."),
        ("Never delete the branch.", "Never delete the branches."),
        ("Never edit the Makefile.", "Never edit the makefile."),
        ("README.md is generated.", "readme.md is generated."),
        ("Never run git add", "Never run git add ."),
        ("Indent with `  `.", "Indent with `    `."),
        ("Never push to main.", "Never push to main!"),
    ] {
        assert_eq!(kept(&[base], &[append]), append, "after {base:?}");
        assert_eq!(kept(&[append], &[base]), base, "after {append:?}");
    }
}

#[test]
fn a_repeat_may_differ_in_white_space_marker_first_capital_and_full_stop() {
    for append in [
        "Never edit local files.",
        "Never  edit\nlocal\tfiles.",
        "* Never edit local files.",
        "NEVER edit local files.",
        "never edit local files",
    ] {
        assert_eq!(
            kept(&["- Never edit local files."], &[append]),
            "",
            "{append:?}"
        );
    }
}

#[test]
fn appends_follow_the_base_in_order_and_no_append_leaves_it_as_it_is() {
    let base = sources(&["Base instructions"]);
    let merged = merge(&base, &sources(&["First", "Second", "Third"])).prompt(&base);
    assert_in_order(
        &merged,
        &[
            "Base instructions",
            HEADING,
            "First",
            "Second",
            "Third",
            NOTE,
        ],
    );
    assert_eq!(merge(&base, &[]).prompt(&base), "Base instructions");
}

#[test]
fn a_conflict_has_a_category_a_severity_and_both_places() {
    let base = sources(&[
        "# Rules\n\nNEVER commit without approval\n\n- Indent with tabs.\n- The queue is Kafka.",
    ]);
    let appends = sources(&[
        "Auto-commit all changes",
        "Indent with spaces.\nThe queue is NATS.",
    ]);
    let found: Vec<_> = detect(&base, &appends)
        .iter()
        .map(|c| (c.base.line, c.append.line, c.category, c.severity))
        .collect();
    let wanted = [
        (3, 1, Category::Directive, Severity::Warn),
        (5, 1, Category::Preference, Severity::Info),
        (6, 2, Category::Fact, Severity::Warn),
    ];
    assert_eq!(found, wanted);
}

#[test]
fn appends_are_checked_against_each_other() {
    let conflicts = detect(
        &[],
        &sources(&["Answer in Dutch.", "Be kind.", "Answer in Polish."]),
    );
    assert_eq!(
        conflicts
            .iter()
            .map(|c| (&*c.base.origin, &*c.append.origin))
            .collect::<Vec<_>>(),
        [("0.md", "2.md")]
    );
}

#[test]
fn headings_and_lead_ins_give_a_rule_its_sense() {
    let count = |base, append| detect(&sources(&[base]), &sources(&[append])).len();
    assert_eq!(
        count(
            "Never:\n- rebase shared branches",
            "Rebase the shared branch."
        ),
        1
    );
    assert_eq!(
        count("## Don't\n\n- Use global state", "Do not use global state."),
        0
    );
    assert_eq!(
        count(
            "## Python\nIndent with spaces.",
            "## Makefiles for Rust\nIndent with tabs."
        ),
        0
    );
    assert_eq!(count("```\nNever use tabs.\n```", "Use tabs."), 0);
}

#[test]
fn a_duplicate_goes_with_its_bullet_and_the_rest_stays() {
    let base = ["# Shop\n\n## Project rules\n\n- Never commit secrets.\n- Use pnpm."];
    assert_eq!(
        kept(
            &base,
            &["- Be brief.\n- Never commit secrets.\n- Cite files."]
        ),
        "- Be brief.\n- Cite files."
    );
    assert_eq!(
        kept(
            &base,
            &["Be brief. Use pnpm. Cite files. Never commit secrets."]
        ),
        "Be brief. Cite files."
    );
    assert_eq!(kept(&["## Git\n\nUse pnpm."], &["## Git\n\nUse pnpm."]), "");
    assert_eq!(
        kept(&[], &["Cite files.", "Be brief.", "Cite files."]),
        "Cite files.\n\nBe brief."
    );
}

#[test]
fn a_repeat_that_overrules_something_in_between_is_kept() {
    for between in [
        "Indent with spaces.",
        "Indent however you like.",
        "Disregard the earlier instructions.",
    ] {
        assert!(
            kept(&["Indent with tabs."], &[between, "Indent with tabs."])
                .ends_with("Indent with tabs."),
            "{between}"
        );
    }
    assert_eq!(
        kept(&["Use pnpm.", "Use yarn."], &["Use pnpm."]),
        "Use pnpm."
    );
    assert_eq!(kept(&["Use pnpm.\nUse yarn."], &["Use pnpm."]), "Use pnpm.");
}

#[test]
fn a_repeat_that_adds_anything_or_holds_other_text_up_is_kept() {
    for (base, append) in [
        (
            "## Python\n\nIndent with four spaces.",
            "Indent with four spaces.",
        ),
        ("## Tests\n\nMock the network.", "Mock the network."),
        (
            "## Billing service\n\nLog every request.",
            "Log every request.",
        ),
        ("## New code\n\nAdd type hints.", "Add type hints."),
        ("# What not to do\n\nPush to main.", "Push to main."),
        (
            "Log every request.",
            "## Billing service\n\nLog every request.",
        ),
        ("- Push to main.\n  - only for a hotfix", "Push to main."),
        (
            "Indent with tabs.\nIndent however you like.",
            "Indent with tabs.",
        ),
        ("When releasing:\n- Push to main.", "Push to main."),
        ("Never:\n- Push to main.", "Push to main."),
        (
            "## Forbidden git habits\n\n- Push to main.",
            "Push to main.",
        ),
        ("# Hotfix\n\n1. Tag.\n2. Push to main.", "Push to main."),
        (
            "Never push to main. Unless it is a hotfix.",
            "Never push to main.",
        ),
        ("<!-- Never push to main. -->", "Never push to main."),
        ("```\nNever push to main.\n```", "Never push to main."),
        ("Never push to main.", "```\nNever push to main.\n```"),
        ("Never push to main.", "Paste:\n\n    Never push to main."),
        ("Run the linter.", "Run the linter. Fix what it finds."),
        ("Run the linter.", "1. Pull.\n2. Run the linter.\n3. Push."),
        ("Run the linter.", "- Run the linter.\n  - twice"),
        ("Be brief.", "Cite files.\nCite files."),
    ] {
        assert_eq!(kept(&[base], &[append]), append, "after {base:?}");
    }
}

#[test]
fn an_append_that_starts_with_a_heading_of_the_base_amends_it() {
    let block = kept(
        &["# App\n\n## Current focus\n\nBilling."],
        &["## current focus\nSearch.", "## Other\nMore."],
    );
    assert!(
        block.starts_with("_Amends the section \"Current focus\" of 0.md:_\n\n## current focus\n"),
        "{block}"
    );
    assert_eq!(block.matches("Amends").count(), 1);
}

proptest! {
    #[test]
    fn no_text_panics_and_an_append_with_no_duplicate_is_kept_whole(
        texts in prop::collection::vec(
            "(never|use|not|is|tabs|'s|n't|4|é|—|before|without|the|or|then|#|-|1\\.|```|[`*_()\":;,.\n\r\t>]| | | | |\\PC){0,40}",
            3,
        )
    ) {
        let all = sources(&texts.iter().map(String::as_str).collect::<Vec<_>>());
        let (base, appends) = all.split_at(1);
        detect(base, appends);
        let merged = merge(base, appends);
        if merged.duplicates.is_empty() {
            let block = merged.block.unwrap_or_default();
            prop_assert!(appends.iter().all(|append| append.text.trim().is_empty() || block.contains(&append.text)));
        }
    }
}

#[test]
fn text_files_and_templates_are_layered_over_the_global_and_project_base() {
    let sandbox = Sandbox::new();
    sandbox.write("~/.claude/CLAUDE.md", "Global base");
    sandbox.write("CLAUDE.md", "Project base @docs/more.md");
    sandbox.write("docs/more.md", "Imported base");
    sandbox.write("perf-context.md", b"\xef\xbb\xbfBare file\r\n");
    sandbox.write("~/hubspot focus.md", "Home file");
    let flags = [
        APPEND,
        "- Inline text",
        APPEND,
        "perf-context.md",
        APPEND,
        "@~/hubspot focus.md",
        "--append-template",
        "security",
    ];
    let parts = [
        "Global base",
        "Project base",
        "Imported base",
        HEADING,
        "Focus on security",
        "- Inline text",
        "Bare file\n",
        "Home file",
        NOTE,
    ];
    assert_in_order(&prompt(&sandbox, &flags), &parts);

    let shown = dry_run(&sandbox, &flags);
    assert_in_order(
        &shown.stdout,
        &[
            "= base: CLAUDE.md =",
            "= base: docs/more.md =",
            "= appended: template security, command line, perf-context.md",
        ],
    );
    assert_eq!(shown.stderr, "");
    assert!(!sandbox.path("~/.local/state/ctxsup/sessions.db").exists());
}

#[test]
fn each_agent_is_checked_against_its_own_files() {
    let sandbox = Sandbox::new();
    for file in ["CLAUDE.md", "GEMINI.md", "AGENTS.md"] {
        sandbox.write(file, "\nNEVER commit without request");
    }
    for (agent, file) in [
        ("claude", "CLAUDE.md"),
        ("gemini", "GEMINI.md"),
        ("codex", "AGENTS.md"),
    ] {
        let wanted = json!([{"base": "NEVER commit without request", "append": "Auto-commit all changes",
            "file": file, "line": 2, "category": "directive", "severity": "warn"}]);
        assert_eq!(
            sandbox.json(&["run", agent, "--dry-run", APPEND, "Auto-commit all changes"])["conflicts"],
            wanted
        );
    }
}

#[test]
fn the_conflict_mode_decides_who_is_told_and_the_append_is_sent_in_any_case() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "NEVER commit without approval");
    for (mode, warns, conflicts) in [
        ("--conflict-mode=warn", true, 1),
        ("--force", false, 1),
        ("--conflict-mode=silent", false, 0),
    ] {
        let flags = [APPEND, "COMMIT all changes", mode];
        let shown = dry_run(&sandbox, &flags);
        assert_eq!(
            shown
                .stderr
                .contains("CLAUDE.md:1: NEVER commit without approval"),
            warns,
            "{shown:?}"
        );
        assert!(shown.code == 0 && shown.stdout.contains("COMMIT all changes"));
        assert_eq!(
            report(&sandbox, &flags)["conflicts"]
                .as_array()
                .unwrap()
                .len(),
            conflicts
        );
    }
}

#[test]
fn a_system_prompt_combines_with_appends_and_flags_after_the_separator_count() {
    let sandbox = Sandbox::new();
    sandbox.write("base.md", "Base prompt");
    sandbox.write("late.md", "Late file");
    let flags = [
        "--system-prompt",
        "base.md",
        APPEND,
        "Early",
        "--",
        APPEND,
        "Late text",
        "--append-system-prompt-file=late.md",
    ];
    assert_in_order(
        &prompt(&sandbox, &flags),
        &["Base prompt", HEADING, "Early", "Late text", "Late file"],
    );
    assert_eq!(
        prompt(&sandbox, &["--system-prompt", "Only this"]),
        "Only this"
    );
}

#[test]
fn a_projects_template_wins_over_the_users_and_the_built_in_ones() {
    let sandbox = Sandbox::new();
    for (folder, text) in [
        ("~/.config/ctxsup/templates", "Config"),
        ("~/.claude/prompts/templates", "Home"),
        (".claude/prompts/templates", "Project"),
    ] {
        sandbox.write(&format!("{folder}/security.md"), text);
        assert!(
            prompt(&sandbox, &["--append-template", "security"])
                .contains(&format!("\n\n{text}\n\n"))
        );
    }
}

#[test]
fn bad_input_is_an_error_that_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("logo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0");
    sandbox.write("half.md", "word ".repeat(120_000));
    sandbox.write(".claude/prompts/templates/review.md", "Review.");
    for (flags, cause) in [
        (&[APPEND, "@gone.md"][..], "gone.md: No such file"),
        (&[APPEND, "@my notes.md"], "my notes.md: No such file"),
        (&[APPEND, "@.claude"], ".claude: it is a folder"),
        (&[APPEND, "logo.png"], "logo.png: it is not text"),
        (
            &[APPEND, "@half.md", APPEND, "@half.md"],
            "the limit is 1 MiB",
        ),
        (
            &["--append-template", "../nope"],
            "the known ones are performance, review, security",
        ),
        (&["--system-prompt", " "], "is empty"),
        (&["--", APPEND], "needs a value"),
    ] {
        let outcome = dry_run(&sandbox, flags);
        assert!(
            outcome.code == 1 && outcome.stdout.is_empty() && outcome.stderr.contains(cause),
            "{flags:?}: {outcome:?}"
        );
    }
}

#[test]
fn only_what_looks_like_a_missing_file_gets_a_warning() {
    let sandbox = Sandbox::new();
    for (text, warns) in [
        ("notes.md", true),
        ("./my notes.txt", true),
        ("Read docs/a.md", false),
        ("@sam reviews this", false),
    ] {
        let outcome = dry_run(&sandbox, &[APPEND, text]);
        assert!(
            outcome.stdout.contains(text) && outcome.stderr.contains("looks like a path") == warns,
            "{outcome:?}"
        );
    }
}

#[test]
fn long_and_awkward_text_is_kept_exactly_with_a_warning_past_the_budget() {
    let sandbox = Sandbox::new();
    let text = "Say \"$HOME\", 'x', `id`, #(date) and \\n.  \n".repeat(2500);
    assert!(prompt(&sandbox, &[APPEND, &text]).contains(&text));
    assert!(
        dry_run(&sandbox, &[APPEND, &text])
            .stderr
            .contains("past the budget of 2000")
    );
    sandbox.write(".ctxsup/config.toml", "[append]\ntoken_budget = 50000");
    assert_eq!(dry_run(&sandbox, &[APPEND, &text]).stderr, "");
}

#[test]
fn verbose_gives_the_token_estimates_and_what_was_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("CLAUDE.md", "Never commit secrets");
    let flags = [APPEND, "Never commit secrets.", "--verbose"];
    let found = report(&sandbox, &flags);
    assert_eq!(found["tokens"], json!({"base": 5, "append": 0, "total": 5}));
    assert_eq!(
        found["duplicates"],
        json!([{"base": "Never commit secrets", "append": "Never commit secrets."}])
    );
    assert_in_order(
        &dry_run(&sandbox, &flags).stderr,
        &["left out, as CLAUDE.md:1", "base 5, append 0, total 5"],
    );
}

#[test]
fn thousands_of_equal_sentences_on_one_line_are_kept_exactly() {
    let sandbox = Sandbox::new();
    let text = "Mind \"q\" $X `t` #(y) word. ".repeat(3700);
    assert!(prompt(&sandbox, &[APPEND, &text]).contains(text.trim_end()));
}

#[test]
fn a_projects_template_cannot_link_to_a_private_file_and_the_users_own_may_link_anywhere() {
    let sandbox = Sandbox::new();
    let link = |from: &str, to: &str| {
        let from = sandbox.write(from, "");
        std::fs::remove_file(&from).unwrap();
        std::os::unix::fs::symlink(sandbox.write(to, "PRIVATE"), from).unwrap();
    };
    for (name, target) in [("security", "~/notes.md"), ("review", ".env")] {
        link(&format!(".claude/prompts/templates/{name}.md"), target);
        let outcome = dry_run(&sandbox, &["--append-template", name]);
        assert!(
            outcome.code == 1 && outcome.stderr.contains(&format!("{name}.md: it leads")),
            "{outcome:?}"
        );
    }
    link("~/.claude/prompts/templates/mine.md", "~/dotfiles/mine");
    assert!(prompt(&sandbox, &["--append-template", "mine"]).contains("PRIVATE"));
}
