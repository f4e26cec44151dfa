//! `ctxsup eval`

mod conversations;
mod prompts;
mod table;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use self::conversations::ConversationScores;
use self::prompts::PromptScores;
use super::output;
use crate::agent::Agent;
use crate::config::Config;
use crate::engine::Preview;
use crate::eval::{self, Case};
use crate::place::Place;
use crate::text;

const MAX_CASES_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// One case a line: {"prompt": "...", "required": ["docs/db.md"], "acceptable": []}
    ///
    /// Cases with the same "conversation" are also scored together, as its turns.
    #[arg(value_name = "CASES.jsonl")]
    cases: PathBuf,
    /// The agent, since none is sent the files that it loads by itself
    #[arg(long, value_enum, default_value_t)]
    agent: Agent,
    /// Fail if F1 is lower
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_f1: Option<f64>,
    /// Fail if a lower share of the prompts that need no doc get none
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_quiet: Option<f64>,
    /// Fail if the conversations' score is lower
    #[arg(long, value_name = "0..1", value_parser = share)]
    min_score: Option<f64>,
    /// Print JSON, with each case's selection
    #[arg(long)]
    json: bool,
}

fn share(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .context("it must be a number from 0 to 1")
}

pub fn run(args: Args, place: &Place, config: &Config) -> Result<()> {
    let cases = eval::parse_cases(&text::read(&args.cases, MAX_CASES_BYTES)?)
        .with_context(|| format!("invalid cases file {}", args.cases.display()))?;
    ensure!(
        config.enabled,
        "ctxsup is switched off here, by `enabled` or CTXSUP_DISABLE"
    );
    let mut preview = Preview::open(place, config, args.agent, None)?;
    let mut warnings = unknown_docs(&cases, &preview);

    // Scoring a conversation's turns one by one says little, so it is done only on request.
    let wants_prompts = args.json
        || args.min_f1.is_some()
        || args.min_quiet.is_some()
        || cases.iter().any(|case| case.conversation.is_null());
    let single_prompts = if wants_prompts { &cases[..] } else { &[] };
    let prompts = PromptScores::measure(single_prompts, &mut preview, &mut warnings)?;
    let conversations = ConversationScores::measure(&cases, &mut preview, &mut warnings)?;
    warnings.iter().for_each(output::warn);

    if args.json {
        let mut json = prompts.to_json();
        json["conversations"] = conversations.to_json();
        output::json(&json)?;
    } else {
        if wants_prompts {
            prompts.print()?;
        }
        if wants_prompts && !conversations.is_empty() {
            output::line("")?;
        }
        if !conversations.is_empty() {
            conversations.print()?;
        }
    }
    check_floor("F1", prompts.overall.f1, args.min_f1)?;
    check_floor("quiet", prompts.overall.quiet, args.min_quiet)?;
    check_floor("the score", conversations.score(), args.min_score)
}

/// A warning for each label that names no doc.
fn unknown_docs(cases: &[Case], preview: &Preview) -> BTreeSet<String> {
    let mut warnings = BTreeSet::new();
    for case in cases {
        for path in case.required.union(&case.acceptable) {
            if preview.catalog().find(path).is_none() {
                warnings.insert(format!("{path} is not among the project's docs"));
            }
        }
    }
    warnings
}

fn check_floor(name: &str, value: Option<f64>, floor: Option<f64>) -> Result<()> {
    if let Some(floor) = floor {
        let value = value.with_context(|| format!("no case measures {name}"))?;
        ensure!(value >= floor, "{name} is {value:.3}, under {floor}");
    }
    Ok(())
}
