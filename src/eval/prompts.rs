//! The measures of how well single prompts were served, each as the first of a conversation.

use serde::Serialize;

use super::cases::Case;
use super::{harmonic_mean, ratio};

/// What a case's prompt was given.
pub struct GivenPrompt<'a> {
    pub case: &'a Case,
    pub docs: Vec<String>,
    pub pointers: Vec<String>,
}

impl GivenPrompt<'_> {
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
    pub fn of(outcomes: &[&GivenPrompt]) -> Self {
        let sum = |count: &dyn Fn(&GivenPrompt) -> usize| {
            outcomes.iter().map(|outcome| count(outcome)).sum::<usize>()
        };
        let (required, selected) = (sum(&|it| it.case.required.len()), sum(&|it| it.docs.len()));
        let recall = ratio(required - sum(&|it| it.missed().len()), required);
        let precision = ratio(selected - sum(&|it| it.wrong().len()), selected);
        let f1 = harmonic_mean(recall, precision);
        let unreached = sum(&|it| {
            it.missed()
                .iter()
                .filter(|path| !it.pointers.contains(path))
                .count()
        });
        let needless = |test: &dyn Fn(&GivenPrompt) -> bool| {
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
