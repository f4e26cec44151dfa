//! What one prompt's hook costs.

use serde_json::json;

use crate::corpus::Corpus;
use crate::stage::{Run, Stage, interleave, median, peak_memory, percentile, time};

const ROUNDS: usize = 300;

/// A conversation has ten prompts, so that docs keep being sent.
fn turn(stage: &Stage, corpus: &Corpus, round: usize) -> Run {
    stage.turn(&format!("c{}", round / 10), round, corpus.prompt(round))
}

pub fn against_node(corpus: &Corpus) {
    let small = || Stage::new(corpus, 100);
    let stages = [
        (
            "Supervised, 100 docs, no model",
            small().indexed().supervised(),
        ),
        (
            "Supervised, 100 docs, with the model",
            small().with_model().indexed().supervised(),
        ),
        (
            "Supervised, 10,000 docs (40 MB), no model",
            Stage::new(corpus, 10_000).indexed().supervised(),
        ),
        ("Lone hook, 100 docs, no model", small().indexed()),
        (
            "Lone hook, 100 docs, with the model",
            small().with_model().indexed(),
        ),
    ];
    let any = &stages[3].1;
    let node = || {
        let mut node = any.command("node");
        node.args(["-e", "0"]);
        node
    };
    let of = |at: usize, round: usize| turn(&stages[at].1, corpus, round);
    let [trivial, by_node, hooks @ ..] = interleave(
        ROUNDS,
        [
            &|_| time(&mut any.command("true"), ""),
            &|_| time(&mut node(), ""),
            &|r| of(0, r),
            &|r| of(1, r),
            &|r| of(2, r),
            &|r| of(3, r),
            &|r| of(4, r),
        ],
    );

    println!(
        "| Case | Median | p99 | Faster than Node | Peak memory | Prompts given context | Idle supervisor |\n|---|---|---|---|---|---|---|"
    );
    let row = |name: &str, runs: &[Run], peak: Option<f64>, rest: &str| {
        let (middle, worst) = (median(runs), percentile(runs.iter().map(|run| run.ms), 99));
        let peak = peak.map_or("not measured".into(), |peak| format!("{peak:.0} MB"));
        println!(
            "| {name} | {middle:.1} ms | {worst:.1} ms | {:.1}× | {peak} | {rest} |",
            median(&by_node) / middle
        );
    };
    row(
        "`true`",
        &trivial,
        peak_memory(any, &any.command("true"), ""),
        "|",
    );
    row("`node -e 0`", &by_node, peak_memory(any, &node(), ""), "|");
    for ((name, stage), runs) in stages.iter().zip(hooks) {
        let served = runs.iter().filter(|run| !run.stdout.is_empty()).count() * 100 / ROUNDS;
        let rest = stage
            .at_rest()
            .map(|(memory, cpu)| format!("{memory:.0} MB, {cpu:.1} ms of CPU in 3 s"));
        let payload = json!({"hook_event_name": "UserPromptSubmit", "session_id": "peak", "prompt": corpus.prompt(0)});
        let peak = peak_memory(
            stage,
            &stage.ctxsup(&["hook", "claude"]),
            &payload.to_string(),
        );
        row(
            name,
            &runs,
            peak,
            &format!("{served}% | {}", rest.unwrap_or_default()),
        );
    }
    println!();
}

pub fn long_paste(corpus: &Corpus) {
    println!("| Supervised | Short prompt | With a 16 KB paste | Ratio |\n|---|---|---|---|");
    let stages = [
        ("100 docs, no model", Stage::new(corpus, 100)),
        (
            "100 docs, with the model",
            Stage::new(corpus, 100).with_model(),
        ),
        ("10,000 docs, no model", Stage::new(corpus, 10_000)),
    ];
    for (name, stage) in stages {
        let stage = stage.indexed().supervised();
        let pasted = |round: usize| {
            let paste: String = (0..4)
                .map(|part| corpus.excerpt(round * 4 + part, 4000))
                .collect();
            stage.turn(
                &format!("p{}", round / 10),
                round,
                &format!("{}\n\n{paste}", corpus.prompt(round)),
            )
        };
        let [short, long] = interleave(ROUNDS, [&|round| turn(&stage, corpus, round), &pasted])
            .map(|runs| median(&runs));
        println!(
            "| {name} | {short:.1} ms | {long:.1} ms | {:.1}× |",
            long / short
        );
    }
    println!();
}

pub fn many_resources(corpus: &Corpus) {
    let (bare, rich) = (
        Stage::new(corpus, 100).indexed().supervised(),
        Stage::new(corpus, 100),
    );
    for number in 0..1000 {
        let words: Vec<&str> = corpus
            .excerpt(number, 400)
            .split(|c: char| !c.is_alphabetic())
            .filter(|w| w.len() > 1)
            .collect();
        let (name, folder) = (
            format!("{}-{number}", words[..2].join("-")),
            ["agents", "commands"][number % 2],
        );
        rich.write(
            &format!(".claude/{folder}/{name}.md"),
            &format!("---\nname: {name}\ndescription: {}\n---\n", words.join(" ")),
        );
    }
    let rich = rich.indexed().supervised();
    let [without, with] = interleave(
        ROUNDS,
        [&|r| turn(&bare, corpus, r), &|r| turn(&rich, corpus, r)],
    )
    .map(|runs| median(&runs));
    time(&mut rich.ctxsup(&["stop", "claude-1"]), "");
    let log = std::fs::read_to_string(rich.path(".local/state/ctxsup/ctxsup.log")).unwrap();
    let counts = log
        .lines()
        .find(|line| line.contains("resource lookups"))
        .unwrap()
        .rsplit(": ")
        .next()
        .unwrap();
    let counts: Vec<f64> = counts
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    println!(
        "| Supervised, 100 docs | No resources | 1,000 resources | Added | Cache hits |\n|---|---|---|---|---|"
    );
    println!(
        "| median | {without:.2} ms | {with:.2} ms | {:+.2} ms | {:.1}% |\n",
        with - without,
        counts[0] * 100.0 / counts[1]
    );
}
