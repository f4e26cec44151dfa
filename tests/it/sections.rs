//! What an edit of a doc sends to a conversation that holds the doc, or a part of it.

use crate::project::*;
use crate::sandbox::Sandbox;

const INTRO: &str = "# Database migrations\n\nEvery migration needs a review.\n\n";
const ROLLBACK: &str = "## Rollbacks\n\nWrite a rollback for each step.\n\n";
const NAMING: &str = "## Naming\n\nStart the file with a date.\n\n";
const NAMED: &str = "follow docs/database-migrations.md";

fn write(sandbox: &Sandbox, sections: &[&str]) {
    sandbox.write(DB_DOC, sections.concat());
}

#[test]
fn a_doc_that_is_held_whole_gets_only_its_changes_and_each_of_them_once() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    write(&sandbox, &[INTRO, ROLLBACK, NAMING]);
    assert!(hooks.prompt(NAMED).contains("Write a rollback"));

    write(
        &sandbox,
        &["---\ntags: [sql]\n---\n", INTRO, NAMING, ROLLBACK],
    );
    assert_eq!(hooks.prompt(NAMED), "", "no section has changed");

    write(
        &sandbox,
        &[INTRO, ROLLBACK, &NAMING.replace("date", "number")],
    );
    let edited = hooks.prompt(NAMED);
    assert!(
        edited.contains("with a number") && edited.contains("(edited;"),
        "{edited}"
    );
    assert!(
        !edited.contains("rollback") && !edited.contains("review"),
        "{edited}"
    );
    assert_eq!(hooks.prompt(NAMED), "");

    write(&sandbox, &[INTRO, ROLLBACK, NAMING]);
    assert!(
        hooks.prompt(NAMED).contains("with a date"),
        "an undone edit is an edit"
    );

    write(&sandbox, &[INTRO, NAMING]);
    let shortened = hooks.prompt(NAMED);
    assert!(
        shortened.contains("(No longer in this doc: \"Rollbacks\")"),
        "{shortened}"
    );
    assert!(!shortened.contains("with a date"), "{shortened}");
    assert_eq!(hooks.prompt(NAMED), "");

    write(&sandbox, &[INTRO, ROLLBACK, NAMING]);
    assert!(hooks.prompt(NAMED).contains("Write a rollback"));
}

#[test]
fn a_section_of_a_long_doc_is_not_sent_again_after_an_edit_elsewhere() {
    let sandbox = project();
    let mut hooks = Hooks::new(&sandbox, "claude");
    let filler: String = (0..40)
        .map(|number| {
            format!(
                "## Part {number}\n\n{}\n\n",
                "Tables have owners. ".repeat(30)
            )
        })
        .collect();
    let prompt = format!("{NAMED} for the rollback");
    write(&sandbox, &[INTRO, &filler, ROLLBACK]);
    let first = hooks.prompt(&prompt);
    assert!(
        first.contains("Write a rollback") && !first.contains("owners"),
        "{first}"
    );

    write(
        &sandbox,
        &[
            INTRO,
            NAMING,
            &filler.replace("owners", "keepers"),
            ROLLBACK,
        ],
    );
    assert_eq!(hooks.prompt(&prompt), "");
    write(
        &sandbox,
        &[INTRO, &filler, &ROLLBACK.replace("each step", "every step")],
    );
    assert!(hooks.prompt(&prompt).contains("for every step"));
}
