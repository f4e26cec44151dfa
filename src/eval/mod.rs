//! Labelled prompts, and the measures of how well a selection meets them.

mod cases;
mod conversations;
mod prompts;

pub use cases::{Case, parse_cases};
pub use conversations::{GivenTurn, SentDoc, Tally, TurnVerdict};
pub use prompts::{GivenPrompt, Measures};

/// It is `None` if there is nothing to divide by.
fn ratio(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// It is `None` if nothing was required, and 0 if something was and none of that was sent.
fn harmonic_mean(recall: Option<f64>, precision: Option<f64>) -> Option<f64> {
    let recall = recall?;
    match precision {
        Some(precision) if recall > 0.0 => Some(2.0 * recall * precision / (recall + precision)),
        _ => Some(0.0),
    }
}
