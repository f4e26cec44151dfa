use super::super::Rules;
use crate::agent::Agent;
use crate::agent::tools::Action::{self, *};
use crate::catalog::Catalog;
use crate::config::Config;
use crate::place::Place;

fn read(files: &[(&str, &str)]) -> Rules {
    let (_dir, place) = Place::scratch();
    for (path, text) in files {
        let file = place.root.join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let catalog = Catalog::open(&place, &Config::default(), None, None).unwrap();
    Rules::new(Agent::Claude, &place, &catalog)
}

fn steps(text: &str) -> Vec<(String, Action)> {
    let steps = read(&[("CONTRIBUTING.md", text)]).actions.steps;
    steps
        .into_iter()
        .map(|step| (step.command, step.before[0]))
        .collect()
}

#[test]
fn a_passage_has_its_action_and_its_lines_in_every_markup() {
    for (name, text, line) in [
        (
            "CONTRIBUTING.md",
            "# Guide\n\n## Bugs\n\nPlease open an issue.\n\n## Commits\n\nSign each one.\n",
            9,
        ),
        (
            "CONTRIBUTING.md",
            "\u{feff}---\r\ntitle: Guide\r\n---\r\n# Guide\r\n## Commits\r\nSign each one.\r\n",
            6,
        ),
        (
            "CONTRIBUTING.rst",
            "Guide\n=====\n\nCommits\n-------\n\nSign each one.\n",
            7,
        ),
        (
            "CONTRIBUTING.adoc",
            "= Guide\n\n== Commits\n\nSign each one.\n",
            5,
        ),
    ] {
        let passages = read(&[(name, text)]).actions.passages;
        let found: Vec<_> = passages
            .iter()
            .map(|it| (&*it.text, &it.before[..], it.lines.0))
            .collect();
        assert_eq!(found, [("Sign each one.", &[Commit][..], line)], "{text}");
    }
}

#[test]
fn a_manual_and_a_release_checklist_are_no_rules() {
    let text = "## Commits\n\nAlways run `make lint` before you commit.\n";
    let release = "# Guide\n\n## Releasing\n\n### Commits\n\nRun `make dist` before you commit.\n";
    let rules = read(&[
        ("README.md", text),
        ("docs/usage.md", text),
        ("CONTRIBUTING.md", release),
    ]);
    assert!(rules.actions.passages.is_empty() && rules.actions.steps.is_empty());
}

#[test]
fn a_step_is_read_from_a_sentence_a_heading_or_a_list() {
    for (text, before) in [
        ("Run `make\nlint` before every commit.", Commit),
        ("Never push without running `make lint` before pushing.", Pr),
        (
            "# A\n## Before you commit\n\n```sh\n$ make lint  # the style\nok\n```",
            Commit,
        ),
        ("Before opening a pull request:\n\n- `make lint`\n", Pr),
        (
            "1. Fork it.\n2. Run `make lint`.\n3. Open a pull request.\n",
            Pr,
        ),
    ] {
        assert_eq!(steps(text), [("make lint".to_owned(), before)], "{text}");
    }
}

#[test]
fn what_is_optional_conditional_or_done_once_is_no_step() {
    for text in [
        "Do not run `make lint` before committing.",
        "If you changed the schema, run `make codegen` before you commit.",
        "You can run `make lint` before you commit.",
        "Run `pre-commit install` before your first commit.",
        "Run `pytest <file>` before you commit.",
        "Update `CHANGES.md` before you push.",
    ] {
        assert_eq!(steps(text), [], "{text}");
    }
}

#[test]
fn a_step_counts_as_run_through_a_task_or_an_alternative() {
    let rules = read(&[
        (
            "AGENTS.md",
            "Run `npm run lint` or `just style` before committing.",
        ),
        (
            "package.json",
            r#"{"scripts": {"lint": "eslint .", "ci": "npm run lint && jest"}}"#,
        ),
        (
            "Makefile",
            "all: check\ncheck:\n\t@pnpm run ci\nclean:\n\trm -r dist\n",
        ),
    ]);
    let is_run_by = |script: &str| {
        let typed = crate::rules::typed::Typed::all_in(script);
        typed
            .iter()
            .any(|typed| rules.actions.steps[0].is_run_by(typed))
    };
    for script in [
        "cd . && yarn lint --fix | tail",
        "npx eslint src/a.ts",
        "make -j2 all",
        "just style",
    ] {
        assert!(is_run_by(script), "{script}");
    }
    for script in ["make clean", "echo npm run lint", "npm test"] {
        assert!(!is_run_by(script), "{script}");
    }
}

#[test]
fn a_tool_and_the_way_to_run_it_are_one_step_and_an_aside_is_none() {
    let text = "Before committing, code must pass `gofmt` (run `make fmt`).\n\n\
        Before committing, check the message (the logic is in `make verify`).\n";
    assert_eq!(steps(text), [("make fmt".to_owned(), Commit)]);
}
