//! `ctxsup eval`

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::output;
use crate::agent::Agent;
use crate::config::Config;
use crate::engine::Preview;
use crate::paths::Paths;
use crate::select::Pick;
use crate::select::measures::{self, Measures, Outcome};
use crate::{select, text};

const MAX_CASES_BYTES: u64 = 64 << 20;
const OVERALL: &str = "overall";

#[derive(clap::Args)]
pub struct Args {
    /// One case a line: {"prompt": "...", "required": ["docs/db.md"], "acceptable": []}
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

pub fn run(args: Args, paths: &Paths, config: &Config) -> Result<()> {
    let cases = measures::parse_cases(&text::read(&args.cases, MAX_CASES_BYTES)?)
        .with_context(|| format!("invalid cases file {}", args.cases.display()))?;
    ensure!(
        config.enabled,
        "ctxsup is switched off here, by `enabled` or CTXSUP_DISABLE"
    );
    let open = || Preview::open(paths, config, args.agent, None);
    let mut preview = open()?;
    // Or the figures would depend on how far a background build had come.
    if select::model_present(paths, config) {
        super::index::build_caches(paths, config, preview.catalog())?;
        preview = open()?;
    }
    let named = cases
        .iter()
        .flat_map(|case| case.required.iter().chain(&case.acceptable));
    let unknown = named.filter(|path| preview.catalog().find(path).is_none());
    let mut warnings: BTreeSet<String> = unknown
        .map(|path| format!("{path} is not among the project's docs"))
        .collect();
    let mut outcomes = Vec::new();
    for case in &cases {
        let shown = preview.run(&case.prompt, false)?;
        let paths = |picks: &[Pick]| {
            picks
                .iter()
                .map(|pick| preview.catalog().docs()[pick.doc].path.clone())
                .collect()
        };
        outcomes.push(Outcome {
            case,
            docs: paths(&shown.docs),
            pointers: paths(&shown.pointers),
        });
        warnings.extend(shown.selection.failure);
    }
    warnings.iter().for_each(output::warn);

    let groups = by_kind(&outcomes);
    if args.json {
        output::json(&as_json(&groups, &outcomes))
    } else {
        print(&groups, &outcomes)
    }?;
    let overall = &groups[0].1;
    for (name, value, least) in [
        ("F1", overall.f1, args.min_f1),
        ("quiet", overall.quiet, args.min_quiet),
    ] {
        if let Some(least) = least {
            let value = value.with_context(|| format!("no case measures {name}"))?;
            ensure!(value >= least, "{name} is {value:.3}, under {least}");
        }
    }
    Ok(())
}

/// All the cases, then each kind in the order of the file.
fn by_kind<'a>(outcomes: &[Outcome<'a>]) -> Vec<(&'a str, Measures)> {
    let mut groups = vec![(OVERALL, Measures::of(&outcomes.iter().collect::<Vec<_>>()))];
    for kind in outcomes
        .iter()
        .filter_map(|outcome| outcome.case.kind.as_deref())
    {
        if groups.iter().all(|(known, _)| *known != kind) {
            let group: Vec<_> = outcomes
                .iter()
                .filter(|outcome| outcome.case.kind.as_deref() == Some(kind))
                .collect();
            groups.push((kind, Measures::of(&group)));
        }
    }
    groups
}

fn as_json(groups: &[(&str, Measures)], outcomes: &[Outcome]) -> Value {
    let kinds: Map<_, _> = groups[1..]
        .iter()
        .map(|(kind, measures)| ((*kind).to_owned(), json!(measures)))
        .collect();
    let cases = outcomes.iter().map(|it| {
        json!({"id": it.case.id, "docs": it.docs, "pointers": it.pointers, "missed": it.missed(), "wrong": it.wrong()})
    });
    json!({OVERALL: groups[0].1, "kinds": kinds, "cases": Value::from_iter(cases)})
}

fn print(groups: &[(&str, Measures)], outcomes: &[Outcome]) -> Result<()> {
    let mut rows = Vec::new();
    for outcome in outcomes {
        let id = outcome
            .case
            .id
            .as_str()
            .map_or_else(|| outcome.case.id.to_string(), str::to_owned);
        let missed = |path| {
            (
                if outcome.pointers.contains(path) {
                    "only pointed to"
                } else {
                    "missed"
                },
                path,
            )
        };
        let faults = outcome
            .missed()
            .into_iter()
            .map(missed)
            .chain(outcome.wrong().into_iter().map(|path| ("wrong", path)));
        let prompt = text::one_line(&outcome.case.prompt, 50);
        rows.extend(
            faults
                .map(|(fault, path)| vec![id.clone(), fault.into(), path.clone(), prompt.clone()]),
        );
    }
    if !rows.is_empty() {
        output::table(&rows)?;
        output::line("")?;
    }
    let head = [
        "KIND",
        "N",
        "RECALL",
        "PRECISION",
        "F1",
        "QUIET",
        "DOCS",
        "REACH",
        "SILENT",
    ];
    let mut rows = vec![head.map(String::from).to_vec()];
    for (kind, it) in groups {
        let ratios = [
            it.recall,
            it.precision,
            it.f1,
            it.quiet,
            it.docs,
            it.reach,
            it.silent,
        ];
        let ratios = ratios.map(|ratio| ratio.map_or("-".into(), |ratio| format!("{ratio:.3}")));
        rows.push(
            [(*kind).to_owned(), it.n.to_string()]
                .into_iter()
                .chain(ratios)
                .collect(),
        );
    }
    output::table(&rows)
}
