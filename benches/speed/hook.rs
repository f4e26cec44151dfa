//! What one prompt's hook costs.

use std::path::Path;

use serde_json::json;

use crate::corpus::Corpus;
use crate::stage::{CTXSUP, Stage};
use crate::timing::{Run, interleave, median, p99, time};

const ROUNDS: usize = 300;

/// Plays one turn. A new conversation starts every ten rounds, because a long one soon holds every
/// doc that it needs, and its hooks would have nothing to send.
fn turn(stage: &Stage, corpus: &Corpus, round: usize) -> Run {
    stage.turn(&format!("c{}", round / 10), round, corpus.prompt(round))
}

/// One way to use the hook, which is one row of the table.
struct Case {
    docs: usize,
    supervised: bool,
    with_model: bool,
}

const CASES: [(&str, Case); 5] = [
    (
        "Supervised, 100 docs, no model",
        Case {
            docs: 100,
            supervised: true,
            with_model: false,
        },
    ),
    (
        "Supervised, 100 docs, with the model",
        Case {
            docs: 100,
            supervised: true,
            with_model: true,
        },
    ),
    (
        "Supervised, 10,000 docs (40 MB), no model",
        Case {
            docs: 10_000,
            supervised: true,
            with_model: false,
        },
    ),
    (
        "Lone hook, 100 docs, no model",
        Case {
            docs: 100,
            supervised: false,
            with_model: false,
        },
    ),
    (
        "Lone hook, 100 docs, with the model",
        Case {
            docs: 100,
            supervised: false,
            with_model: true,
        },
    ),
];

/// One binary that is set up for one case, and the hooks that it has run.
struct Series {
    stage: Stage,
    runs: Vec<Run>,
}

impl Series {
    fn new(binary: &Path, case: &Case, corpus: &Corpus) -> Self {
        let mut stage = Stage::for_binary(binary, corpus, case.docs);
        if case.with_model {
            stage = stage.with_model();
        }
        stage = stage.indexed();
        if case.supervised {
            stage = stage.supervised();
        }
        Self {
            stage,
            runs: Vec::new(),
        }
    }

    fn percent_given_context(&self) -> usize {
        let served = self.runs.iter().filter(|run| !run.stdout.is_empty());
        served.count() * 100 / self.runs.len()
    }
}

/// Times each case against starting Node and, if there is one, against the `baseline` binary.
pub fn against_node(corpus: &Corpus, baseline: Option<&Path>) {
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for (_, case) in &CASES {
        ours.push(Series::new(Path::new(CTXSUP), case, corpus));
        if let Some(binary) = baseline {
            theirs.push(Series::new(binary, case, corpus));
        }
    }
    let empty = Stage::new(corpus, 0);
    let mut node = empty.command("node");
    node.args(["-e", "0"]);
    let mut trivial = empty.command("true");

    let mut node_runs = Vec::new();
    let mut trivial_runs = Vec::new();
    for round in 0..ROUNDS {
        trivial_runs.push(time(&mut trivial, ""));
        node_runs.push(time(&mut node, ""));
        for (position, series) in ours.iter_mut().enumerate() {
            let mut pair = vec![series];
            pair.extend(theirs.get_mut(position));
            // What ran just before affects a process's time, so the binaries take turns at going
            // first.
            if round % 2 == 1 {
                pair.reverse();
            }
            for series in pair {
                series.runs.push(turn(&series.stage, corpus, round));
            }
        }
    }

    println!(
        "| Case | Median | p99 | Faster than Node | Peak memory | Prompts given context | Idle supervisor |"
    );
    println!("|---|---|---|---|---|---|---|");
    let node_median = median(&node_runs);
    for (name, command, runs) in [
        ("`true`", &trivial, &trivial_runs),
        ("`node -e 0`", &node, &node_runs),
    ] {
        let cells = cost_cells(runs, node_median, empty.peak_memory(command, ""));
        println!("| {name} | {cells} | | |");
    }
    let payload = json!({
        "hook_event_name": "UserPromptSubmit",
        "session_id": "peak",
        "prompt": corpus.prompt(0),
    });
    for ((name, _), series) in CASES.iter().zip(&ours) {
        let stage = &series.stage;
        let idle = match stage.idle_supervisor() {
            Some(idle) => format!(
                "{:.0} MB, {:.1} ms of CPU in 3 s",
                idle.megabytes, idle.cpu_ms
            ),
            None => String::new(),
        };
        let peak = stage.peak_memory(&stage.ctxsup(&["hook", "claude"]), &payload.to_string());
        let cells = cost_cells(&series.runs, node_median, peak);
        println!(
            "| {name} | {cells} | {}% | {idle} |",
            series.percent_given_context()
        );
    }
    println!();
    if baseline.is_some() {
        print_comparison(&ours, &theirs);
    }
}

/// The cells from "Median" to "Peak memory".
fn cost_cells(runs: &[Run], node_median: f64, peak_megabytes: Option<f64>) -> String {
    let peak = match peak_megabytes {
        Some(megabytes) => format!("{megabytes:.0} MB"),
        None => "not measured".into(),
    };
    let speedup = node_median / median(runs);
    format!(
        "{:.1} ms | {:.1} ms | {speedup:.1}× | {peak}",
        median(runs),
        p99(runs)
    )
}

/// The share of prompts that got context is shown too, because a binary that sends less does less.
fn print_comparison(ours: &[Series], theirs: &[Series]) {
    println!(
        "| Case | Baseline | This build | Ratio | Prompts given context (baseline, this build) |"
    );
    println!("|---|---|---|---|---|");
    for (position, (name, _)) in CASES.iter().enumerate() {
        let before = median(&theirs[position].runs);
        let now = median(&ours[position].runs);
        println!(
            "| {name} | {before:.2} ms | {now:.2} ms | {:.2}× | {}%, {}% |",
            now / before,
            theirs[position].percent_given_context(),
            ours[position].percent_given_context(),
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
    let bare = Stage::new(corpus, 100).indexed().supervised();
    let rich = Stage::new(corpus, 100);
    for number in 0..1000 {
        write_resource(&rich, corpus, number);
    }
    let rich = rich.indexed().supervised();
    let [without, with] = interleave(
        ROUNDS,
        [&|round| turn(&bare, corpus, round), &|round| {
            turn(&rich, corpus, round)
        }],
    )
    .map(|runs| median(&runs));
    let hits = cache_hit_percent(&rich);
    println!("| Supervised, 100 docs | No resources | 1,000 resources | Added | Cache hits |");
    println!("|---|---|---|---|---|");
    println!(
        "| median | {without:.2} ms | {with:.2} ms | {:+.2} ms | {hits:.1}% |\n",
        with - without
    );
}

/// Writes a user's agent or command, described by words from the corpus.
fn write_resource(stage: &Stage, corpus: &Corpus, number: usize) {
    let words: Vec<&str> = corpus
        .excerpt(number, 400)
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| word.len() > 1)
        .collect();
    let name = format!("{}-{number}", words[..2].join("-"));
    let folder = ["agents", "commands"][number % 2];
    stage.write(
        &format!(".claude/{folder}/{name}.md"),
        &format!("---\nname: {name}\ndescription: {}\n---\n", words.join(" ")),
    );
}

/// Stops the supervisor, which then logs how many resource lookups hit its cache, of how many.
fn cache_hit_percent(stage: &Stage) -> f64 {
    time(&mut stage.ctxsup(&["stop", "claude-1"]), "");
    let log = std::fs::read_to_string(stage.path(".local/state/ctxsup/ctxsup.log")).unwrap();
    let line = log
        .lines()
        .find(|line| line.contains("resource lookups"))
        .unwrap();
    let message = line.rsplit(": ").next().unwrap();
    let counts: Vec<f64> = message
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    counts[0] * 100.0 / counts[1]
}
