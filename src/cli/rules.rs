//! `ctxsup rules`

use anyhow::Result;
use serde_json::json;

use super::output;
use crate::agent::Agent;
use crate::catalog::Catalog;
use crate::config::Config;
use crate::place::Place;
use crate::rules::Rules;
use crate::rules::listing::{self, Listed};
use crate::text;

const MAX_TEXT_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct Args {
    /// The agent, since none is sent a passage of the files that it loads by itself
    #[arg(long, value_enum, default_value_t)]
    agent: Agent,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, place: &Place, config: &Config) -> Result<()> {
    let catalog = Catalog::open(place, config, None, None)?;
    catalog.warnings().iter().for_each(output::warn);
    let listed = listing::all(&Rules::new(args.agent, place, &catalog), &catalog);
    if args.json {
        return output::json(&json!({"rules": listed}));
    }
    if listed.is_empty() {
        output::note("no rule applies by path, action or command; `ctxsup docs` shows the docs");
        return Ok(());
    }
    let mut rows = vec![["WHERE, OR ID", "WHEN", "RULE"].map(String::from).to_vec()];
    rows.extend(listed.iter().map(row));
    output::table(&rows)
}

fn row(rule: &Listed) -> Vec<String> {
    let what = match &rule.run[..] {
        [] => text::one_line(&rule.text, MAX_TEXT_CHARS),
        steps => format!("run `{}`", steps.join("`, `")),
    };
    vec![
        if rule.remembered {
            rule.id.clone()
        } else {
            format!("{}:{}", rule.path, rule.line)
        },
        text::one_line(&rule.occasion(), MAX_TEXT_CHARS),
        what,
    ]
}
