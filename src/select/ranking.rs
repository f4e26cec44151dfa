//! Adds the scores by words and by meaning into one order, and sets the bars: the scores that a doc
//! needs to be taken or pointed to.

use super::lexical::Scores;
use super::prompt::Prompt;
use super::semantic::SemanticScores;

/// For a doc that has no vectors yet, this share of its lexical score stands in for its cosine.
const STAND_IN: f32 = 0.6;
/// Enough to offer the LLM its candidates when the conversation already holds many of the best.
const KEPT: usize = 256;

/// The best doc must reach a bar. It rises with whatever makes a high score come about by chance.
struct Rule {
    base: f32,
    /// Times the log of the number of docs, up to [`MANY_DOCS`].
    per_docs: f32,
    /// Times the mean score of the other docs.
    per_background: f32,
    /// A best doc that misses the bar by less than this, minus the likeness to a routine prompt, is
    /// still pointed to.
    near_miss: f32,
    /// With this share of the best doc's score, another doc is taken too.
    close: f32,
}

const LEXICAL: Rule = Rule {
    base: 0.49,
    per_docs: 0.02,
    per_background: 0.5,
    near_miss: 0.06,
    close: 0.92,
};
const WITH_MODEL: Rule = Rule {
    base: 0.13,
    per_docs: 0.04,
    per_background: 0.75,
    near_miss: 0.42,
    close: 0.95,
};
const MANY_DOCS: usize = 200;
/// Times the likeness to a routine prompt.
const PER_ROUTINE: f32 = 1.5;
/// Times the log of the prompt's length. It lowers the bar: a long prompt is seldom small talk.
const PER_LENGTH: f32 = 0.05;

/// Shares of the best doc's score. With the first, a doc is taken too if the prompt names it and it
/// reaches the bar by itself ("add an endpoint and its tests"); with the second, a doc is pointed
/// to.
const CLOSE_IF_NAMED: f32 = 0.65;
const LIKELY: f32 = 0.5;

#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    pub doc: usize,
    pub score: f32,
    pub lexical: f32,
    pub semantic: Option<f32>,
    named: bool,
}

#[derive(Debug)]
pub struct Ranking {
    /// Best first; only the best few, unless all were asked for.
    pub order: Vec<Ranked>,
    /// The least score with which a doc is taken, and with which it is pointed to.
    pub take_at: f32,
    pub point_at: f32,
    take_named_at: f32,
}

impl Ranking {
    pub fn new(
        prompt: &Prompt,
        by_words: &Scores,
        reading: Option<&SemanticScores>,
        in_the_running: impl Fn(usize) -> bool,
        keep_all: bool,
    ) -> Self {
        let rank = |(doc, &lexical): (usize, &f32)| {
            let semantic = reading.and_then(|reading| reading.scores[doc]);
            let meaning = reading.map_or(0.0, |_| semantic.unwrap_or(STAND_IN * lexical));
            Ranked {
                doc,
                score: lexical + meaning,
                lexical,
                semantic,
                named: by_words.named[doc],
            }
        };
        let mut order: Vec<Ranked> = by_words.scores.iter().enumerate().map(rank).collect();
        let (docs, sum) = (
            order.len(),
            order.iter().map(|ranked| ranked.score).sum::<f32>(),
        );
        let best_of_all = order.iter().map(|ranked| ranked.score).fold(0.0, f32::max);
        // The mean score of the other docs. It counts one extra doc with a score of zero, so that a
        // single other doc does not set the bar.
        let background = (sum - best_of_all) / docs.max(1) as f32;

        let by_score = |a: &Ranked, b: &Ranked| b.score.total_cmp(&a.score).then(a.doc.cmp(&b.doc));
        order.retain(|ranked| in_the_running(ranked.doc));
        if !keep_all && order.len() > KEPT {
            order.select_nth_unstable_by(KEPT, by_score);
            order.truncate(KEPT);
        }
        order.sort_unstable_by(by_score);

        let rule = if reading.is_some() {
            WITH_MODEL
        } else {
            LEXICAL
        };
        let routine = reading.map_or(0.0, |reading| reading.routine);
        let bar = rule.base
            + rule.per_docs * (docs.clamp(1, MANY_DOCS) as f32).ln()
            + rule.per_background * background
            + PER_ROUTINE * routine
            - PER_LENGTH * prompt.length.ln_1p();
        let best = order.first().map_or(0.0, |first| first.score);
        let at_least = |bar: f32, share: f32| match prompt.has_substance() {
            false => f32::INFINITY,
            true if best >= bar => share * best,
            true => bar,
        };
        let take_named_at = at_least(bar, CLOSE_IF_NAMED).max(bar);
        Self {
            take_at: at_least(bar, rule.close),
            point_at: at_least(bar - (rule.near_miss - routine).max(0.0), LIKELY),
            take_named_at,
            order,
        }
    }

    pub fn takes(&self, ranked: &Ranked) -> bool {
        ranked.score >= self.take_at || (ranked.named && ranked.score >= self.take_named_at)
    }
}
