//! Times the hook, as a whole process, against `node -e 0` in the same run. That is the least that
//! a hook written for Node can cost.

mod corpus;
mod learning;
mod projects;
mod stage;
mod timing;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use serde_json::json;

use corpus::Corpus;
use stage::Stage;
use timing::{Run, percentile, time};

#[derive(Parser)]
struct Args {
    /// Run only the cases whose name has one of these words
    words: Vec<String>,
    /// The Markdown that the docs are cut from
    #[arg(long, default_value = "docs")]
    docs: PathBuf,
    /// The prompts, in the format of `ctxsup eval`
    #[arg(long, default_value = "benches/speed/prompts.jsonl")]
    cases: PathBuf,
    /// Time these binaries in turn, in place of this build
    #[arg(long = "binary", value_name = "FILE")]
    binaries: Vec<PathBuf>,
    /// Ignored; `cargo bench` passes it to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

/// One row of the table.
struct Case {
    name: &'static str,
    fill_project: fn(&Stage, &Corpus),
    is_supervised: bool,
    run_hook: fn(&Stage, &Corpus, round: usize) -> Run,
    rounds: usize,
    /// Stands for the time in which a user reads and types, where a turn leaves work behind.
    pause: Duration,
}

const PROMPT: Case = Case {
    name: "Prompt, supervised, 100 docs",
    fill_project: |stage, corpus| projects::write_docs(stage, corpus, 100),
    is_supervised: true,
    run_hook: prompt,
    rounds: 300,
    pause: Duration::ZERO,
};
const MONOREPO: Case = Case {
    name: "Prompt, supervised, 100,000 files",
    fill_project: projects::write_monorepo,
    rounds: 30,
    pause: Duration::from_millis(1500),
    ..PROMPT
};
const BEFORE_A_CALL: Case = Case {
    name: "Before a call, supervised",
    fill_project: projects::write_rules,
    run_hook: announce_a_command,
    ..PROMPT
};
const CASES: [Case; 11] = [
    PROMPT,
    Case {
        name: "Prompt, alone, 100 docs",
        is_supervised: false,
        ..PROMPT
    },
    Case {
        name: "Prompt, supervised, 10,000 docs",
        fill_project: |stage, corpus| projects::write_docs(stage, corpus, 10_000),
        ..PROMPT
    },
    Case {
        name: "Prompt, alone, 500 agents and commands",
        fill_project: projects::write_resources,
        is_supervised: false,
        ..PROMPT
    },
    MONOREPO,
    Case {
        name: "Prompt, alone, 100,000 files",
        is_supervised: false,
        ..MONOREPO
    },
    Case {
        name: "Tool call, supervised",
        run_hook: |stage, corpus, round| read_a_file(stage, round, corpus.excerpt(0, 200)),
        ..PROMPT
    },
    Case {
        name: "Tool call, alone",
        is_supervised: false,
        run_hook: |stage, corpus, round| read_a_file(stage, round, corpus.excerpt(0, 200)),
        ..PROMPT
    },
    BEFORE_A_CALL,
    Case {
        name: "Before a call, alone",
        is_supervised: false,
        ..BEFORE_A_CALL
    },
    Case {
        name: "Tool call, supervised, 1 MB result",
        run_hook: |stage, corpus, round| read_a_file(stage, round, &corpus.doc(0).repeat(250)),
        ..PROMPT
    },
];

fn main() {
    let args = Args::parse();
    let corpus = Corpus::read(&args.docs, &args.cases);
    // The commands run in scratch folders, where a relative path would name nothing.
    let mut binaries = Vec::from_iter(
        args.binaries
            .iter()
            .map(|file| file.canonicalize().unwrap()),
    );
    if binaries.is_empty() {
        binaries.push(env!("CARGO_BIN_EXE_ctxsup").into());
    }

    println!("| Hook | Median | p99 | Node | Faster than Node | Given context | Peak memory |");
    println!("|---|---|---|---|---|---|---|");
    for case in &CASES {
        if args.words.is_empty() || args.words.iter().any(|word| case.name.contains(word)) {
            measure(case, &binaries, &corpus);
        }
    }
    if args.words.is_empty() || args.words.iter().any(|word| word == "learn") {
        learning::measure(&binaries[0], &corpus);
    }
}

fn measure(case: &Case, binaries: &[PathBuf], corpus: &Corpus) {
    let mut series: Vec<(Stage, Vec<Run>)> = Vec::new();
    for binary in binaries {
        series.push((set_up(case, binary, corpus), Vec::new()));
    }
    let mut node_runs = Vec::new();
    for round in 0..case.rounds {
        node_runs.push(time(series[0].0.command("node").args(["-e", "0"]), ""));
        // What ran just before affects a process's time, so the binaries take turns at going first.
        for offset in 0..binaries.len() {
            let (stage, runs) = &mut series[(round + offset) % binaries.len()];
            runs.push((case.run_hook)(stage, corpus, round));
            std::thread::sleep(case.pause);
        }
    }

    let node = percentile(&node_runs, 50);
    for ((stage, runs), binary) in series.iter().zip(binaries) {
        let note = match binaries {
            [_] => String::new(),
            _ => format!(" ({})", binary.display()),
        };
        let (median, slowest) = (percentile(runs, 50), percentile(runs, 99));
        // A binary that sends less does less, so the share of hooks that sent something is shown.
        let served = runs.iter().filter(|run| !run.stdout.is_empty()).count();
        println!(
            "| {}{note} | {median:.1} ms | {slowest:.1} ms | {node:.1} ms | {:.1}× | {}% | {:.0} MB |",
            case.name,
            node / median,
            served * 100 / runs.len(),
            stage.peak_megabytes(corpus.prompt(0)),
        );
    }
}

fn set_up(case: &Case, binary: &Path, corpus: &Corpus) -> Stage {
    let mut stage = Stage::new(binary);
    (case.fill_project)(&stage, corpus);
    stage.commit();
    time(&mut stage.ctxsup(&["index", "--output", "/dev/null"]), "");
    if case.is_supervised {
        stage.supervise();
    }
    stage
}

/// Calls the hooks of a whole turn, and returns the run of the prompt's hook.
fn prompt(stage: &Stage, corpus: &Corpus, round: usize) -> Run {
    let conversation = corpus.conversation(round);
    let turn = json!({"prompt_id": round.to_string(), "prompt": corpus.prompt(round)});
    let run = stage.hook("UserPromptSubmit", &conversation, turn.clone());
    stage.hook("Stop", &conversation, turn);
    run
}

/// Reports that Claude has read a file to which no rule applies, as is true of most.
fn read_a_file(stage: &Stage, round: usize, content: &str) -> Run {
    let call = json!({
        "tool_name": "Read",
        "tool_input": {"file_path": stage.path(&format!("project/src/module_{round}.py"))},
        "tool_use_id": format!("call-{round}"),
        "tool_response": content,
    });
    let batch = json!({"prompt_id": "1", "tool_calls": [call]});
    stage.hook("PostToolBatch", "tools", batch)
}

/// Reports that Claude is about to run a command for which nothing is to be held.
fn announce_a_command(stage: &Stage, corpus: &Corpus, round: usize) -> Run {
    if round == 0 {
        prompt(stage, corpus, round);
    }
    let command = [
        "git status --short",
        "rg -n todo src | head",
        "cargo build 2>&1 | tail",
    ][round % 3];
    let call = json!({"prompt_id": "0", "tool_name": "Bash", "tool_input": {"command": command}});
    stage.hook("PreToolUse", &corpus.conversation(0), call)
}
