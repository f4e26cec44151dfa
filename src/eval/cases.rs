//! Labelled prompts.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Case {
    /// Any JSON value. By default, the line's number.
    #[serde(default)]
    pub id: serde_json::Value,
    pub kind: Option<String>,
    /// Any JSON value. Cases that share one are the turns of a conversation, in the file's order.
    #[serde(default)]
    pub conversation: serde_json::Value,
    pub prompt: String,
    /// Docs that must be selected. With none, nothing should be.
    pub required: BTreeSet<String>,
    /// Docs that may be selected without counting as wrong.
    #[serde(default)]
    pub acceptable: BTreeSet<String>,
}

/// One case on each line that is not blank.
pub fn parse_cases(text: &str) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (line, number) in text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty())
    {
        let mut case: Case = serde_json::from_str(line).map_err(|error| {
            let cause = error.to_string();
            anyhow!(
                "line {number}: {}",
                cause
                    .rsplit_once(" at line ")
                    .map_or(cause.as_str(), |(cause, _)| cause)
            )
        })?;
        for paths in [&mut case.required, &mut case.acceptable] {
            *paths = paths
                .iter()
                .map(|path| crate::rank::references::normalize_path(path))
                .collect();
        }
        if case.id.is_null() {
            case.id = number.into();
        }
        cases.push(case);
    }
    ensure!(!cases.is_empty(), "it has no cases");
    Ok(cases)
}
