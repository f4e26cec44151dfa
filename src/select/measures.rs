//! Labelled prompts, and the measures of how well a selection meets them.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Case {
    /// Any JSON value. By default, the line's number.
    #[serde(default)]
    pub id: serde_json::Value,
    pub kind: Option<String>,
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
                .map(|path| super::prompt::normalize_path(path))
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

/// What a case's prompt was given.
pub struct Outcome<'a> {
    pub case: &'a Case,
    pub docs: Vec<String>,
    pub pointers: Vec<String>,
}

impl Outcome<'_> {
    pub fn missed(&self) -> Vec<&String> {
        self.case
            .required
            .iter()
            .filter(|path| !self.docs.contains(path))
            .collect()
    }

    pub fn wrong(&self) -> Vec<&String> {
        let fits = |path: &String| {
            self.case.required.contains(path) || self.case.acceptable.contains(path)
        };
        self.docs.iter().filter(|path| !fits(path)).collect()
    }
}

/// Counts are pooled over the cases. A ratio with nothing to divide by is `None`.
#[derive(Debug, PartialEq, Serialize)]
pub struct Measures {
    pub n: usize,
    pub recall: Option<f64>,
    pub precision: Option<f64>,
    pub f1: Option<f64>,
    /// The share of the cases that need no doc which got none.
    pub quiet: Option<f64>,
    /// The mean number of docs for a prompt.
    pub docs: Option<f64>,
    /// Recall, with pointers counted as found.
    pub reach: Option<f64>,
    /// As `quiet`, without a pointer either.
    pub silent: Option<f64>,
}

impl Measures {
    pub fn of(outcomes: &[&Outcome]) -> Self {
        let sum = |count: &dyn Fn(&Outcome) -> usize| {
            outcomes.iter().map(|outcome| count(outcome)).sum::<usize>()
        };
        let ratio = |part: usize, whole: usize| (whole > 0).then(|| part as f64 / whole as f64);
        let (required, selected) = (sum(&|it| it.case.required.len()), sum(&|it| it.docs.len()));
        let recall = ratio(required - sum(&|it| it.missed().len()), required);
        let precision = ratio(selected - sum(&|it| it.wrong().len()), selected);
        let f1 = recall.map(|r| {
            precision
                .filter(|_| r > 0.0)
                .map_or(0.0, |p| 2.0 * r * p / (r + p))
        });
        let unreached = sum(&|it| {
            it.missed()
                .iter()
                .filter(|path| !it.pointers.contains(path))
                .count()
        });
        let needless = |test: &dyn Fn(&Outcome) -> bool| {
            sum(&|it| usize::from(it.case.required.is_empty() && test(it)))
        };
        Self {
            n: outcomes.len(),
            recall,
            precision,
            f1,
            quiet: ratio(needless(&|it| it.docs.is_empty()), needless(&|_| true)),
            docs: ratio(selected, outcomes.len()),
            reach: ratio(required - unreached, required),
            silent: ratio(
                needless(&|it| it.docs.is_empty() && it.pointers.is_empty()),
                needless(&|_| true),
            ),
        }
    }
}
