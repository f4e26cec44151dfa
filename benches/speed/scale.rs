//! How the costs grow: with the length of a session, with the number of docs, and at launch.

use std::io::Write;

use serde_json::{Value, json};

use crate::corpus::Corpus;
use crate::stage::{Run, Stage, interleave, median, percentile, time};

pub fn long_session(corpus: &Corpus) {
    println!(
        "| Hook, 100 docs | From turn 10 | From turn 1,000, 100 MB transcript | Ratio |\n|---|---|---|---|"
    );
    let stage = || Stage::new(corpus, 100).indexed();
    for (name, stage) in [("Supervised", stage().supervised()), ("Lone", stage())] {
        // Each turn adds 100 KB to a transcript in Claude's format.
        let turn = |conversation: &str, number: usize| -> Run {
            let run = stage.turn(conversation, number, corpus.prompt(number));
            let reply: Value = serde_json::from_str(&run.stdout).unwrap_or_default();
            let context = json!({"type": "hook_additional_context", "content": [reply["hookSpecificOutput"]["additionalContext"]]});
            let [before, hook, answer] = [
                format!("a{}", number.wrapping_sub(1)),
                format!("h{number}"),
                format!("a{number}"),
            ];
            let hooked = json!({"type": "attachment", "uuid": hook, "parentUuid": before, "attachment": context});
            let answered = json!({"type": "assistant", "uuid": answer, "parentUuid": hook, "message": "x".repeat(100_000)});
            let file = std::fs::File::options()
                .append(true)
                .create(true)
                .open(stage.path(&format!("{conversation}.jsonl")));
            file.unwrap()
                .write_all(format!("{hooked}\n{answered}\n").as_bytes())
                .unwrap();
            run
        };
        (0..1000).for_each(|number| drop(turn("long", number)));
        // Turns 10 to 19 of ten short sessions.
        (0..100).for_each(|number| drop(turn(&format!("short{}", number / 10), number % 10)));
        let early = |round: usize| turn(&format!("short{}", round / 10), 10 + round % 10);
        let [early, late] = interleave(100, [&early, &|round| turn("long", 1000 + round)])
            .map(|runs| median(&runs));
        println!(
            "| {name} | {early:.1} ms | {late:.1} ms | {:.2}× |",
            late / early
        );
    }
    println!();
}

pub fn indexing(corpus: &Corpus) {
    println!("| `ctxsup index` | From nothing | Per doc | After one edit |\n|---|---|---|---|");
    let cases = [
        ("1,000 docs", 1000, false),
        ("10,000 docs (40 MB)", 10_000, false),
        ("250 docs (1 MB), with the model", 250, true),
    ];
    for (name, docs, with_model) in cases {
        let stage = Stage::new(corpus, docs);
        let stage = if with_model {
            stage.with_model()
        } else {
            stage
        };
        let index = || time(&mut stage.ctxsup(&["index"]), "").ms;
        let cold = index();
        stage.write("project/docs/part-0/page-0.md", &corpus.doc(docs));
        println!(
            "| {name} | {:.2} s | {:.2} ms | {:.2} s |",
            cold / 1e3,
            cold / docs as f64,
            index() / 1e3
        );
    }
    println!();
}

pub fn launch(corpus: &Corpus) {
    let stage = Stage::new(corpus, 100);
    let (direct, managed): (Vec<f64>, Vec<f64>) = (0..21)
        .map(|_| {
            let times = (
                stage.start(&mut stage.command("claude")).0,
                stage.start(&mut stage.ctxsup(&["run", "claude", "-d"])).0,
            );
            stage.stop();
            std::thread::sleep(std::time::Duration::from_millis(200));
            times
        })
        .unzip();
    let [direct, managed] = [direct, managed].map(|times| percentile(times, 50));
    println!(
        "| Until the agent's first step | Run directly | `ctxsup run`, tmux server included | Added |\n|---|---|---|---|"
    );
    println!(
        "| median | {direct:.1} ms | {managed:.1} ms | {:+.1} ms |\n",
        managed - direct
    );
}
