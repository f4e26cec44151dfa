//! How the costs grow: with the length of a session, with the number of docs, and at launch.

use std::io::Write;

use serde_json::{Value, json};

use crate::corpus::Corpus;
use crate::stage::Stage;
use crate::timing::{Run, interleave, median, percentile, time};

pub fn long_session(corpus: &Corpus) {
    println!(
        "| Hook, 100 docs | From turn 10 | From turn 1,000, 100 MB transcript | Ratio |\n|---|---|---|---|"
    );
    let stage = || Stage::new(corpus, 100).indexed();
    for (name, stage) in [("Supervised", stage().supervised()), ("Lone", stage())] {
        let turn = |conversation: &str, number: usize| -> Run {
            let run = stage.turn(conversation, number, corpus.prompt(number));
            extend_transcript(&stage, conversation, number, &run.stdout);
            run
        };
        for number in 0..1000 {
            turn("long", number);
        }
        // Ten short sessions are played up to turn 9, and their turns 10 to 19 are timed.
        for number in 0..100 {
            turn(&format!("short{}", number / 10), number % 10);
        }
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

/// Adds a turn to a transcript in Claude's format: the hook's context, and an answer of 100 KB.
fn extend_transcript(stage: &Stage, conversation: &str, turn: usize, hook_reply: &str) {
    let reply: Value = serde_json::from_str(hook_reply).unwrap_or_default();
    let context = &reply["hookSpecificOutput"]["additionalContext"];
    let hook_row = json!({
        "type": "attachment",
        "uuid": format!("h{turn}"),
        "parentUuid": format!("a{}", turn.wrapping_sub(1)),
        "attachment": {"type": "hook_additional_context", "content": [context]},
    });
    let answer_row = json!({
        "type": "assistant",
        "uuid": format!("a{turn}"),
        "parentUuid": format!("h{turn}"),
        "message": "x".repeat(100_000),
    });
    let path = stage.path(&format!("{conversation}.jsonl"));
    let mut file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(path)
        .unwrap();
    file.write_all(format!("{hook_row}\n{answer_row}\n").as_bytes())
        .unwrap();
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
    let mut direct = Vec::new();
    let mut managed = Vec::new();
    for _ in 0..21 {
        direct.push(stage.start(&mut stage.command("claude")).0);
        managed.push(stage.start(&mut stage.ctxsup(&["run", "claude", "-d"])).0);
        // Each launch must start a tmux server of its own, so the last one has to be gone.
        stage.stop();
        std::thread::sleep(std::time::Duration::from_millis(200));
    }
    let [direct, managed] = [direct, managed].map(|times| percentile(times, 50));
    println!(
        "| Until the agent's first step | Run directly | `ctxsup run`, tmux server included | Added |\n|---|---|---|---|"
    );
    println!(
        "| median | {direct:.1} ms | {managed:.1} ms | {:+.1} ms |\n",
        managed - direct
    );
}
