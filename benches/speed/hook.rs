//! What one hook costs.

use std::path::Path;

use serde_json::json;

use crate::corpus::Corpus;
use crate::stage::{CTXSUP, Stage};
use crate::timing::{Run, interleave, median, p99, time};

const ROUNDS: usize = 300;

fn turn(stage: &Stage, corpus: &Corpus, round: usize) -> Run {
    stage.turn(&corpus.conversation(round), round, corpus.prompt(round))
}

/// One way to use the hook, which is one row of the table.
struct Case<'a> {
    docs: Docs<'a>,
    supervised: bool,
    with_model: bool,
}

#[derive(Clone, Copy)]
enum Docs<'a> {
    /// This many pieces of the corpus.
    Pieces(usize),
    /// A real project, with its own rules and folders.
    Project(&'a Path),
}

impl Case<'_> {
    fn name(&self) -> String {
        let route = if self.supervised {
            "Supervised"
        } else {
            "Lone hook"
        };
        let docs = match self.docs {
            Docs::Pieces(count) => format!("{count} docs"),
            Docs::Project(_) => "the project's own docs".to_owned(),
        };
        let model = if self.with_model {
            "with the model"
        } else {
            "no model"
        };
        format!("{route}, {docs}, {model}")
    }
}

fn cases(corpus: &Corpus) -> Vec<Case<'_>> {
    let mut usual_docs = vec![Docs::Pieces(100)];
    usual_docs.extend(corpus.project.as_deref().map(Docs::Project));
    let mut cases = Vec::new();
    for docs in usual_docs {
        for supervised in [true, false] {
            for with_model in [false, true] {
                cases.push(Case {
                    docs,
                    supervised,
                    with_model,
                });
            }
        }
    }
    cases.push(Case {
        docs: Docs::Pieces(10_000),
        supervised: true,
        with_model: false,
    });
    cases
}

/// One binary that is set up for one case, and the hooks that it has run.
struct Series {
    stage: Stage,
    runs: Vec<Run>,
}

impl Series {
    fn new(binary: &Path, case: &Case, corpus: &Corpus) -> Self {
        let mut stage = match case.docs {
            Docs::Pieces(count) => Stage::for_binary(binary, corpus, count),
            Docs::Project(folder) => Stage::for_binary(binary, corpus, 0).with_files_of(folder),
        };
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
    prompts_against_node(corpus, baseline);
    tool_calls_against_node(corpus);
}

fn prompts_against_node(corpus: &Corpus, baseline: Option<&Path>) {
    let cases = cases(corpus);
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for case in &cases {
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
    for round in 0..ROUNDS.max(corpus.prompt_count()) {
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
    for (case, series) in cases.iter().zip(&ours) {
        let name = case.name();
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
        print_comparison(&cases, &ours, &theirs);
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
fn print_comparison(cases: &[Case], ours: &[Series], theirs: &[Series]) {
    println!(
        "| Case | Baseline | This build | Ratio | Prompts given context (baseline, this build) |"
    );
    println!("|---|---|---|---|---|");
    for (position, case) in cases.iter().enumerate() {
        let name = case.name();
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

/// Times the hook that follows an agent's tool calls, when they bring no doc. That is most of them.
fn tool_calls_against_node(corpus: &Corpus) {
    let supervised = Stage::new(corpus, 100).indexed().supervised();
    let lone = Stage::new(corpus, 100).indexed();
    for stage in [&supervised, &lone] {
        for round in 0..ROUNDS {
            stage.write(&format!("project/src/module_{round}.py"), "");
        }
        let prompt = json!({"prompt_id": "1", "prompt": corpus.prompt(0)});
        stage.hook("UserPromptSubmit", "tools", prompt);
    }
    let short = corpus.excerpt(0, 200);
    let large: String = (0..250).map(|part| corpus.excerpt(part, 4000)).collect();
    let [node, others @ ..] = interleave(
        ROUNDS,
        [
            &|_| time(lone.command("node").args(["-e", "0"]), ""),
            &|round| read_a_file(&supervised, round, short),
            &|round| read_a_file(&supervised, round, &large),
            &|round| read_a_file(&lone, round, short),
            &|round| read_a_file(&lone, round, &large),
        ],
    );

    println!("| A tool call with nothing to add | Median | p99 | Faster than Node |");
    println!("|---|---|---|---|");
    let names = [
        "Supervised",
        "Supervised, with a 1 MB result",
        "Lone hook",
        "Lone hook, with a 1 MB result",
    ];
    for (name, runs) in names.iter().zip(&others) {
        let (ms, slowest) = (median(runs), p99(runs));
        let speedup = median(&node) / ms;
        println!("| {name} | {ms:.1} ms | {slowest:.1} ms | {speedup:.1}× |");
    }
    println!();
}

/// Reports that Claude has read a file, a new one in each round, to which no rule applies.
fn read_a_file(stage: &Stage, round: usize, content: &str) -> Run {
    let file = stage.path(&format!("project/src/module_{round}.py"));
    let call = json!({
        "tool_name": "Read",
        "tool_input": {"file_path": file},
        "tool_use_id": format!("call-{round}"),
        "tool_response": content,
    });
    let batch = json!({"prompt_id": "1", "tool_calls": [call]});
    let run = stage.hook("PostToolBatch", "tools", batch);
    assert_eq!(run.stdout, "", "the hook had something to add");
    run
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
