//! What speaks for and against sending a doc, and what each of those signals counts for.
//!
//! The weighted sum is the log of the odds that the doc is wanted. `scripts/fit-ranking.py` fits
//! the weights by logistic regression.

use serde::Serialize;

/// The signals of one doc for one prompt, or their weights. A signal that is a yes or no is 1 or 0.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Signals {
    /// Always 1.
    pub base: f32,
    /// The square root of the doc's BM25 score.
    pub words: f32,
    /// The highest `words` of any doc. A match says less when another doc matches better.
    pub best_words: f32,
    /// How much of the doc's title or file name the prompt says.
    pub name: f32,
    /// How many of the prompt's words its title, file name, tags or description has.
    pub labels: f32,
    /// Whether it shares at most one telling word with the prompt.
    pub passing_word: f32,
    /// The log of the prompt's length, since a long prompt matches more by chance.
    pub prompt_length: f32,
    /// Whether an earlier prompt has set the conversation's subject.
    pub later_turn: f32,
    /// The doc's BM25 score for that subject.
    pub subject: f32,
    pub rule: f32,
    pub record: f32,
}

const WEIGHTS: Signals = Signals {
    base: -3.92,
    words: 10.35,
    best_words: -4.85,
    name: 1.33,
    labels: 0.29,
    passing_word: -0.4,
    prompt_length: -0.65,
    later_turn: -0.86,
    subject: 0.82,
    rule: 0.93,
    record: -1.38,
};

impl Signals {
    pub fn log_odds(&self) -> f32 {
        WEIGHTS.base * self.base
            + WEIGHTS.words * self.words
            + WEIGHTS.best_words * self.best_words
            + WEIGHTS.name * self.name
            + WEIGHTS.labels * self.labels
            + WEIGHTS.passing_word * self.passing_word
            + WEIGHTS.prompt_length * self.prompt_length
            + WEIGHTS.later_turn * self.later_turn
            + WEIGHTS.subject * self.subject
            + WEIGHTS.rule * self.rule
            + WEIGHTS.record * self.record
    }
}
