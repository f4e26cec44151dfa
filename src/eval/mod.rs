//! Labelled prompts, and the measures of how well a selection meets them.

mod cases;
mod conversations;
mod prompts;
mod ratios;

pub use cases::{Case, parse_cases};
pub use conversations::{GivenTurn, SentDoc, Tally, TurnVerdict};
pub use prompts::{GivenPrompt, Measures};
