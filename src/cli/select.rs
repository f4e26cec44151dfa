//! `ctxsup select`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use super::output;
use crate::agent::Agent;
use crate::catalog::Doc;
use crate::config::Config;
use crate::engine::{Preview, Shown};
use crate::place::Place;
use crate::sources::{Explanation, Pick, docs_in_map};

/// The rows of `--explain` for docs that were left. `--json` has them all.
const LEFT_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// The prompt, or - to read it from standard input
    prompt: String,
    /// The agent, since none is sent the files that it loads by itself
    #[arg(long, value_enum, default_value_t)]
    agent: Agent,
    /// Take the project's docs from this index.json
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
    /// Show why each doc was taken or left
    #[arg(long)]
    explain: bool,
    /// Print JSON, with the text that would be injected
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    let prompt = output::text_or_stdin(&args.prompt)?;
    let mut preview = Preview::open(place, config, args.agent, args.index.as_deref())?;
    let shown = preview.run(&prompt, args.explain)?;
    let docs = preview.catalog().docs();
    preview
        .catalog()
        .warnings()
        .iter()
        .chain(&shown.selection.failure)
        .for_each(output::warn);
    if args.json {
        return output::json(&as_json(&shown, docs));
    }
    if let Some(explanation) = shown
        .selection
        .explanation
        .as_ref()
        .filter(|_| !docs.is_empty())
    {
        return explain(explanation, &shown);
    }
    let row = |kind: &str, pick: &Pick| {
        vec![
            kind.into(),
            pick.doc.path.clone(),
            format!("{:.2}", pick.score),
            pick.reason.clone(),
        ]
    };
    let taken = shown.docs.iter().map(|pick| row("doc", pick));
    let rows: Vec<_> = taken
        .chain(shown.pointers.iter().map(|pick| row("pointer", pick)))
        .collect();
    match docs.len() {
        _ if !rows.is_empty() => {}
        _ if !config.enabled => {
            output::note("ctxsup is switched off here, by `enabled` or CTXSUP_DISABLE")
        }
        0 => output::note(format!(
            "no docs found in {}: `ctxsup docs` shows what was left out and why",
            place.root.display()
        )),
        count => output::note(format!("no doc applies ({count} considered)")),
    }
    output::table(&rows)?;
    match docs_in_map(&shown.context, docs).len() {
        0 => {}
        count => output::note(format!(
            "a map of {count} rules and guides is sent too; --json shows it"
        )),
    }
    Ok(())
}

fn outcome(shown: &Shown, path: &str) -> &'static str {
    let among = |picks: &[Pick]| picks.iter().any(|pick| pick.doc.path == path);
    match (among(&shown.docs), among(&shown.pointers)) {
        (true, _) => "doc",
        (_, true) => "pointer",
        _ => "left",
    }
}

/// The selector's reason, and the budget's where that overruled it.
fn why(shown: &Shown, path: &str, reason: &str) -> String {
    let wanted = shown
        .selection
        .docs
        .iter()
        .any(|pick| pick.doc.path == path);
    if wanted && outcome(shown, path) != "doc" {
        format!("no room in the budget; {reason}")
    } else {
        reason.to_owned()
    }
}

fn as_json(shown: &Shown, docs: &[Doc]) -> Value {
    let round = |score: f32| (f64::from(score) * 1000.0).round() / 1000.0;
    let taken = shown.docs.iter().map(
        |Pick {
             doc, score, reason, ..
         }| {
            json!({"path": doc.path, "scope": doc.scope, "score": round(*score), "reason": reason})
        },
    );
    let pointers = shown
        .pointers
        .iter()
        .map(|pick| json!({"path": pick.doc.path, "score": round(pick.score)}));
    let mut all = json!({"docs": Value::from_iter(taken), "pointers": Value::from_iter(pointers)});
    let map = docs_in_map(&shown.context, docs);
    all["map"] = map.iter().map(|doc| doc.path.as_str()).collect();
    all["context"] = shown.context.as_str().into();
    if let Some(Explanation {
        method,
        words,
        verdicts,
    }) = &shown.selection.explanation
    {
        let verdicts = verdicts.iter().map(|verdict| {
            json!({
                "path": verdict.path,
                "outcome": outcome(shown, &verdict.path),
                "score": verdict.score.map(round),
                "lexical": verdict.lexical.map(round),
                "reason": why(shown, &verdict.path, &verdict.why),
            })
        });
        all["explain"] =
            json!({"method": method, "words": words, "docs": Value::from_iter(verdicts)});
    }
    all
}

fn explain(explanation: &Explanation, shown: &Shown) -> Result<()> {
    output::line(format!(
        "ranked by: {}\nsearched for: {}\n",
        explanation.method,
        explanation.words.join(" ")
    ))?;
    let number = |score: Option<f32>| score.map_or("-".into(), |score| format!("{score:.2}"));
    let mut rows = vec![
        ["", "PATH", "SCORE", "WORDS", "WHY"]
            .map(String::from)
            .to_vec(),
    ];
    let listed = shown.selection.docs.len() + shown.selection.pointers.len() + LEFT_SHOWN;
    for verdict in explanation.verdicts.iter().take(listed) {
        rows.push(vec![
            outcome(shown, &verdict.path).into(),
            verdict.path.clone(),
            number(verdict.score),
            number(verdict.lexical),
            why(shown, &verdict.path, &verdict.why),
        ]);
    }
    output::table(&rows)?;
    match explanation.verdicts.len().saturating_sub(listed) {
        0 => Ok(()),
        more => output::line(format!("and {more} more left, which --json lists")),
    }
}
