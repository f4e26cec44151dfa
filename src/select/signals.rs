//! What speaks for and against sending a doc, and what each of those signals counts for.
//!
//! The weighted sum is the log of the odds that the doc is wanted. `.ci/fit-ranking.py` fits the
//! weights by logistic regression, as docs/selection.md describes.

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
    /// The cosine of the prompt and the doc.
    pub meaning: f32,
    /// The mean `meaning` of the other docs. Some prompts are a little like every doc.
    pub usual_meaning: f32,
}

const BY_WORDS: Signals = Signals {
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
    meaning: 0.0,
    usual_meaning: 0.0,
};

const WITH_MODEL: Signals = Signals {
    base: -4.5,
    words: 8.06,
    best_words: -4.51,
    name: 0.75,
    labels: 0.12,
    passing_word: -0.22,
    prompt_length: -0.31,
    later_turn: -0.89,
    subject: 0.76,
    rule: 1.01,
    record: -1.43,
    meaning: 6.2,
    usual_meaning: -4.6,
};

impl Signals {
    /// The log of the odds. Without `has_meaning`, the last two signals are not known.
    pub fn log_odds(&self, has_meaning: bool) -> f32 {
        let weights = if has_meaning { WITH_MODEL } else { BY_WORDS };
        weights.base * self.base
            + weights.words * self.words
            + weights.best_words * self.best_words
            + weights.name * self.name
            + weights.labels * self.labels
            + weights.passing_word * self.passing_word
            + weights.prompt_length * self.prompt_length
            + weights.later_turn * self.later_turn
            + weights.subject * self.subject
            + weights.rule * self.rule
            + weights.record * self.record
            + weights.meaning * self.meaning
            + weights.usual_meaning * self.usual_meaning
    }
}
