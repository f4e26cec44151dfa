//! What a prompt costs in a repository of 100,000 files, 2,000 docs and 300 globs.

use std::fs;
use std::time::Duration;

use crate::corpus::Corpus;
use crate::stage::Stage;
use crate::timing::{Run, interleave, median, time};

const PACKAGES: usize = 100;
const FOLDERS_PER_PACKAGE: usize = 98;
const FILES_PER_FOLDER: usize = 10;
const DOCS_PER_PACKAGE: usize = 17;
const RULES_PER_PACKAGE: usize = 3;
const EDITED_FILES: usize = 10;
const ROUNDS: usize = 30;
const COLD_ROUNDS: usize = 3;
/// Stands for the time in which a user reads and types. The work that a turn leaves for the
/// background ends within it.
const PAUSE: Duration = Duration::from_millis(1500);

fn git(stage: &Stage, args: &[&str]) {
    let identity = [
        "-c",
        "user.name=bench",
        "-c",
        "user.email=bench@example.com",
        "-c",
        "gc.auto=0",
    ];
    time(stage.command("git").args(identity).args(args), "");
}

fn committed(stage: Stage) -> Stage {
    git(&stage, &["init", "--quiet"]);
    git(&stage, &["add", "."]);
    git(&stage, &["commit", "--quiet", "--message", "start"]);
    stage
}

fn monorepo(corpus: &Corpus) -> Stage {
    let stage = Stage::new(corpus, 0);
    for package in 0..PACKAGES {
        let root = format!("project/packages/p{package}");
        stage.write(&format!("{root}/package.json"), "{}");
        for folder in 0..FOLDERS_PER_PACKAGE {
            for file in 0..FILES_PER_FOLDER {
                stage.write(&format!("{root}/src/m{folder}/f{file}.ts"), "");
            }
        }
        for doc in 0..DOCS_PER_PACKAGE {
            let path = match doc {
                0..5 => format!("{root}/src/m{doc}/README.md"),
                _ => format!("{root}/docs/page-{doc}.md"),
            };
            stage.write(&path, &corpus.doc(package * DOCS_PER_PACKAGE + doc));
        }
        for rule in 0..RULES_PER_PACKAGE {
            let number = package * RULES_PER_PACKAGE + rule;
            let text = format!(
                "---\nglobs: **/*.kind{number}.ts\n---\n# Kind {number}\n\nRule {number}.\n"
            );
            let owner = if rule == 0 { "project" } else { &root };
            stage.write(&format!("{owner}/.cursor/rules/kind-{number}.mdc"), &text);
        }
    }
    let stage = committed(stage);
    for package in 0..EDITED_FILES {
        stage.write(
            &format!("project/packages/p{package}/src/m9/f0.ts"),
            "edited",
        );
    }
    stage
}

fn turn(stage: &Stage, corpus: &Corpus, series: &str, round: usize) -> Run {
    stage.turn(
        &format!("{series}{}", round / 10),
        round,
        corpus.prompt(round),
    )
}

pub fn run(corpus: &Corpus) {
    let large = monorepo(corpus);
    let cold_catalog = |_| {
        let _ = fs::remove_dir_all(large.path(".cache"));
        time(&mut large.ctxsup(&["docs", "--json"]), "")
    };
    let [cold] = interleave(COLD_ROUNDS, [&cold_catalog]);
    let listing: serde_json::Value = serde_json::from_str(&cold[0].stdout).unwrap();
    let docs = listing["docs"].as_array().unwrap().len();

    let large = large.indexed();
    let start_node = |_| {
        std::thread::sleep(PAUSE);
        time(large.command("node").args(["-e", "0"]), "")
    };
    let [node, lone] = interleave(
        ROUNDS,
        [&start_node, &|round| turn(&large, corpus, "lone", round)],
    );

    let large = large.supervised();
    let small = committed(Stage::new(corpus, 100)).indexed().supervised();
    // Each prompt follows a pause, because a processor that was idle is slower.
    let after_pause = |stage, pause, round| {
        std::thread::sleep(pause);
        turn(stage, corpus, "c", round)
    };
    let [in_small, in_large] = interleave(
        ROUNDS,
        [&|round| after_pause(&small, PAUSE, round), &|round| {
            after_pause(&large, PAUSE / 3, round)
        }],
    );

    println!("| 100,000 files, {docs} docs, 300 globs | Median | Against | Ratio |");
    println!("|---|---|---|---|");
    for (name, runs, baseline_name, baseline) in [
        (
            "Supervised prompt",
            &in_large,
            "the same with 100 docs",
            &in_small,
        ),
        ("Lone hook", &lone, "`node -e 0`", &node),
        ("Cold catalog", &cold, "`node -e 0`", &node),
    ] {
        let (ms, baseline_ms) = (median(runs), median(baseline));
        println!(
            "| {name} | {ms:.1} ms | {baseline_name}, {baseline_ms:.1} ms | {:.2} |",
            ms / baseline_ms
        );
    }
    println!();
}
