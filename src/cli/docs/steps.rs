//! The part of `ctxsup docs` that says how well each step is kept.

use anyhow::Result;
use serde_json::{Value, json};

use super::Usage;
use crate::cli::output;
use crate::rules::Rules;
use crate::store::DocUsage;

/// Each step once, with the first place that requires it.
fn listed<'a>(rules: &'a Rules, usage: &Usage) -> Vec<(&'a str, String, DocUsage)> {
    let mut listed: Vec<(&str, String, DocUsage)> = Vec::new();
    for step in &rules.actions.steps {
        if listed.iter().all(|(command, ..)| *command != step.command) {
            let origin = format!("{}:{}", rules.actions.docs[step.doc].path, step.line);
            listed.push((
                &step.command,
                origin,
                usage.get(&step.command).copied().unwrap_or_default(),
            ));
        }
    }
    listed
}

pub fn to_json(rules: &Rules, usage: &Usage) -> Value {
    let steps = listed(rules, usage).into_iter();
    steps.map(|(command, origin, used)| json!({"command": command, "origin": origin, "held": used.held, "kept": used.kept})).collect()
}

pub fn print(rules: &Rules, usage: &Usage) -> Result<()> {
    let mut rows = Vec::new();
    for (command, origin, DocUsage { held, kept, .. }) in listed(rules, usage) {
        let record = if held == 0 {
            "never skipped".into()
        } else {
            format!("skipped {held}, then run {kept}")
        };
        rows.push(vec![String::new(), command.to_owned(), origin, record]);
    }
    if !rows.is_empty() {
        output::line(format!(
            "\nSteps: commands that must have run ({})",
            rows.len()
        ))?;
    }
    output::table(&rows)
}
