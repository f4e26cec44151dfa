//! Times whole ctxsup processes against baselines in the same run, and prints Markdown tables.

mod append;
mod corpus;
mod hook;
mod monorepo;
mod parsers;
mod relay;
mod scale;
mod stage;
mod timing;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// Run only these parts
    #[arg(value_parser = ["hook", "paste", "resources", "transcript", "index", "monorepo", "launch", "append", "relay", "parsers"])]
    parts: Vec<String>,
    /// The Markdown that the docs are cut from
    #[arg(long, default_value = "docs")]
    docs: PathBuf,
    /// The prompts, in the format of `ctxsup eval`: a file, or a folder with such files
    #[arg(long, default_value = "benches/speed/prompts.jsonl")]
    cases: PathBuf,
    /// Another ctxsup binary, which the hook part times in turn with this one
    #[arg(long, value_name = "BINARY")]
    baseline: Option<PathBuf>,
    /// Ignored; `cargo bench` passes it to every benchmark
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let corpus = &corpus::Corpus::read(&args.docs, &args.cases);
    // The commands run in scratch folders, where a relative path would name nothing.
    let baseline = args.baseline.map(|binary| {
        let found = binary.canonicalize();
        found.unwrap_or_else(|error| panic!("--baseline {}: {error}", binary.display()))
    });
    let parts: [(&str, &dyn Fn()); 10] = [
        ("hook", &|| hook::against_node(corpus, baseline.as_deref())),
        ("paste", &|| hook::long_paste(corpus)),
        ("resources", &|| hook::many_resources(corpus)),
        ("transcript", &|| scale::long_session(corpus)),
        ("index", &|| scale::indexing(corpus)),
        ("monorepo", &|| monorepo::run(corpus)),
        ("launch", &|| scale::launch(corpus)),
        ("append", &append::run),
        ("relay", &relay::run),
        ("parsers", &|| parsers::run(corpus)),
    ];
    for (name, run) in parts {
        if args.parts.is_empty() || args.parts.iter().any(|part| part == name) {
            run();
        }
    }
}
