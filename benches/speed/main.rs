//! Times whole ctxsup processes against baselines in the same run, and prints Markdown tables.

mod append;
mod corpus;
mod hook;
mod relay;
mod scale;
mod stage;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Args {
    /// Run only these parts
    #[arg(value_parser = ["hook", "paste", "resources", "transcript", "index", "launch", "append", "relay"])]
    parts: Vec<String>,
    /// The Markdown that the docs are cut from
    #[arg(long, default_value = "docs")]
    docs: PathBuf,
    /// The prompts, in the format of `ctxsup eval`
    #[arg(long, default_value = "benches/speed/prompts.jsonl")]
    cases: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let args = Args::parse();
    let corpus = &corpus::Corpus::read(&args.docs, &args.cases);
    let parts: [(&str, &dyn Fn()); 8] = [
        ("hook", &|| hook::against_node(corpus)),
        ("paste", &|| hook::long_paste(corpus)),
        ("resources", &|| hook::many_resources(corpus)),
        ("transcript", &|| scale::long_session(corpus)),
        ("index", &|| scale::indexing(corpus)),
        ("launch", &|| scale::launch(corpus)),
        ("append", &append::run),
        ("relay", &relay::run),
    ];
    for (_, run) in parts
        .iter()
        .filter(|(name, _)| args.parts.is_empty() || args.parts.iter().any(|part| part == name))
    {
        run();
    }
}
