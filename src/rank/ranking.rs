//! Puts the docs in order by their signals, and decides which are sure enough to be sent and which
//! likely enough for a pointer. Scores and bars are logs of odds.

use super::focus::Nearness;
use super::lexical::Match;
use super::prompt::Prompt;
use super::signals::Signals;
use crate::catalog::Role;

/// The best doc is sent from this score on. The bar is higher once the conversation has a subject,
/// because most later prompts are corrections and chores.
const FIRST_TURN_BAR: f32 = -1.3;
const LATER_TURN_BAR: f32 = -0.8;
/// Another doc is sent if it is this close to the best, or this far above the bar.
const NEAR_TIE: f32 = 0.3;
const CLEAR_OF_BAR: f32 = 1.0;
const POINTER_BAR: f32 = -1.4;
/// A prompt with more terms than this matches any long doc by chance, so it must also say this much
/// of a doc's title or file name.
const LONG_PROMPT_TERMS: f32 = 20.0;
const MIN_SHARE_OF_NAME: f32 = 0.5;
/// Added for a package's doc when the work is in that package, and taken off when it is in another.
const PACKAGE_SHIFT: f32 = 0.7;
/// Enough to fill the map, and to offer the LLM its candidates when many of the best are held.
const KEPT: usize = 256;

/// What is known of a doc that may be sent.
#[derive(Clone, Copy, Debug)]
pub struct DocFacts {
    pub doc: usize,
    pub role: Role,
    pub is_manual_rule: bool,
    /// Whether it is the project's README or CONTRIBUTING, which has words in common with most prompts.
    pub is_general: bool,
    pub nearness: Nearness,
    pub words: Match,
    /// Its BM25 score for the conversation's subject.
    pub subject: f32,
}

#[derive(Clone, Copy, Debug)]
pub struct Scored {
    pub facts: DocFacts,
    pub signals: Signals,
    pub score: f32,
}

impl Scored {
    pub fn doc(&self) -> usize {
        self.facts.doc
    }

    /// The score as users see it, from 0 to 1.
    pub fn chance(&self) -> f32 {
        chance(self.score)
    }

    /// Whether the prompt bears on the doc at all.
    pub fn has_evidence(&self) -> bool {
        self.facts.words.has_telling_word || self.facts.words.name > 0.0
    }
}

/// Why a ranked doc is not sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    NoSubject,
    NothingInCommon,
    OnlyByName,
    ByChance,
    /// With the chance that it would have needed.
    UnderBar(f32),
    PassingWord,
    Outranked,
}

#[derive(Debug)]
pub struct Ranking {
    /// Best first; only the best few, unless all were asked for.
    pub order: Vec<Scored>,
    has_substance: bool,
    is_long: bool,
    bar: f32,
}

impl Ranking {
    pub fn new(prompt: &Prompt, is_later_turn: bool, docs: &[DocFacts], keep_all: bool) -> Self {
        let best_text = docs.iter().map(|doc| doc.words.text).fold(0.0, f32::max);
        let of_prompt = Signals {
            base: 1.0,
            best_words: best_text.sqrt(),
            prompt_length: prompt.length.ln_1p(),
            later_turn: f32::from(is_later_turn),
            ..Signals::default()
        };
        let mut order: Vec<Scored> = docs.iter().map(|doc| rank(doc, of_prompt)).collect();
        let by_score =
            |a: &Scored, b: &Scored| b.score.total_cmp(&a.score).then(a.doc().cmp(&b.doc()));
        if !keep_all && order.len() > KEPT {
            order.select_nth_unstable_by(KEPT, by_score);
            order.truncate(KEPT);
        }
        order.sort_unstable_by(by_score);
        Self {
            order,
            has_substance: prompt.has_substance(),
            is_long: prompt.length > LONG_PROMPT_TERMS,
            bar: if is_later_turn {
                LATER_TURN_BAR
            } else {
                FIRST_TURN_BAR
            },
        }
    }

    /// Why the doc's text is not sent, or `None` if it is.
    pub fn doubt(&self, scored: &Scored) -> Option<Doubt> {
        let DocFacts { role, nearness, .. } = scored.facts;
        let best = self.order.first().map_or(scored.score, |best| best.score);
        let stands_alone =
            scored.score >= self.bar + CLEAR_OF_BAR && nearness != Nearness::InOtherPackage;
        if !self.has_substance {
            Some(Doubt::NoSubject)
        } else if !scored.has_evidence() {
            Some(Doubt::NothingInCommon)
        } else if scored.facts.is_manual_rule {
            Some(Doubt::OnlyByName)
        } else if !scored.facts.words.has_telling_word {
            Some(Doubt::NothingInCommon)
        } else if scored.score < self.bar_for(&scored.facts) {
            Some(Doubt::UnderBar(chance(self.bar_for(&scored.facts))))
        } else if self.is_long
            && (scored.facts.is_general || scored.facts.words.name < MIN_SHARE_OF_NAME)
        {
            Some(Doubt::ByChance)
        } else if role >= Role::Manual && scored.facts.words.is_passing {
            Some(Doubt::PassingWord)
        } else if scored.score < best - NEAR_TIE && !stands_alone {
            Some(Doubt::Outranked)
        } else {
            None
        }
    }

    /// A manual, a record or a README shares words with many prompts that do not need it.
    fn bar_for(&self, facts: &DocFacts) -> f32 {
        if facts.is_general || facts.role >= Role::Manual {
            self.bar + CLEAR_OF_BAR
        } else {
            self.bar
        }
    }

    /// Whether a doc that is not in doubt is well above the bar too.
    pub fn is_plain(&self, scored: &Scored) -> bool {
        !self.is_long && !scored.facts.is_general && scored.score >= self.bar + CLEAR_OF_BAR
    }

    /// The docs from the likeliest down, whether or not they deserve anything. A doc that is
    /// missing here is less likely than all that are listed.
    pub fn likeliest(&self) -> impl Iterator<Item = usize> {
        // Any word in common is a better guess than none.
        let is_a_guess = |scored: &&Scored| {
            scored.facts.words.text > 0.0
                || scored.has_evidence()
                || scored.facts.role == Role::Rule
        };
        self.order.iter().filter(is_a_guess).map(Scored::doc)
    }

    /// The docs that deserve at least a pointer, best first.
    pub fn likely(&self) -> impl Iterator<Item = &Scored> {
        let over_bar = self
            .order
            .iter()
            .take_while(|scored| scored.score >= POINTER_BAR);
        over_bar.filter(|scored| self.has_substance && scored.has_evidence())
    }
}

fn rank(facts: &DocFacts, of_prompt: Signals) -> Scored {
    let signals = Signals {
        words: facts.words.text.sqrt(),
        name: facts.words.name,
        labels: facts.words.labels,
        passing_word: f32::from(facts.words.is_passing),
        subject: facts.subject,
        rule: f32::from(facts.role == Role::Rule),
        record: f32::from(facts.role == Role::Record),
        ..of_prompt
    };
    // Once work is under way, a prompt that shares words with the product's manual is mostly a
    // chore in that feature's code. The manual then needs as much evidence as a record.
    let mut weighed = signals;
    if facts.role == Role::Manual && signals.later_turn > 0.0 {
        weighed.record = 1.0;
    }
    let shift = match facts.nearness {
        Nearness::Unknown => 0.0,
        Nearness::InPackage => PACKAGE_SHIFT,
        Nearness::InOtherPackage => -PACKAGE_SHIFT,
    };
    Scored {
        facts: *facts,
        signals,
        score: weighed.log_odds() + shift,
    }
}

fn chance(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds).exp())
}
