//! Scores the resources against a prompt, and keeps those that match well enough.

use super::index::{Posting, ResourceIndex};
use super::words::{canonical, stands_alone};
use crate::catalog::Resources;
use crate::rank::bm25::rarity;
use crate::rank::prompt::{self, Prompt, Term};
use crate::rank::terms;

/// Only this much of each end of a long prompt is read, since people ask before or after a paste.
const END_BYTES: usize = 1000;

/// Two terms are close forms if one starts with the other and the shorter has at least this length.
const MIN_PREFIX_LENGTH: usize = 6;
/// What a close form counts for, against 1 for the term itself.
const CLOSE_FORM_WEIGHT: f32 = 0.9;
/// Rarity is computed as if there were this many more resources on other subjects. Otherwise
/// "database" would count for nothing for a user whose twelve agents are all about databases.
const IMAGINED_RESOURCES: usize = 300;
/// The least weight of a prompt's word that an author declared as a keyword, however common it is.
const MIN_KEYWORD_WEIGHT: f32 = 0.8;
/// The score is multiplied by this when the prompt has every word of the resource's name.
const WHOLE_NAME_FACTOR: f32 = 1.7;

/// The sizes of collection between which [`crowding`] rises from 0 to 1.
const FEW_RESOURCES: f32 = 12.0;
const MANY_RESOURCES: f32 = 400.0;
/// The score that a match needs at each of those sizes.
const MIN_SCORE_AMONG_FEW: f32 = 0.2;
const MIN_SCORE_AMONG_MANY: f32 = 0.85;
/// Among many resources, a match must also reach this share of the best score.
const MIN_SHARE_OF_BEST: f32 = 0.55;

/// Terms of everyday work. Any large collection has resources that mention them, so their weight
/// falls as the collection grows, down to [`MIN_ROUTINE_FACTOR`] of it.
const ROUTINE_TERMS: &str = "approv build comment commit diff error fail import merg oper plan \
    process push respons revert search ship status test track";
const MIN_ROUTINE_FACTOR: f32 = 0.45;

#[derive(Default)]
pub struct Matcher {
    index: ResourceIndex,
}

#[derive(Clone, Copy, Debug)]
pub struct ResourceMatch {
    /// The id to pass to [`Resources::get`].
    pub id: usize,
    pub score: f32,
}

/// How sure a match must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    /// The user did not ask for suggestions, so silence is better than a guess.
    Unasked,
    /// The user asked for candidates, so weak matches are listed too.
    Asked,
}

impl Matcher {
    /// Brings the matcher up to date with `resources`.
    pub fn sync(&mut self, resources: &Resources) {
        self.index.sync(resources);
    }

    /// The resources that suit `prompt`, best first, among those that are `eligible`.
    pub fn rank(
        &self,
        prompt: &str,
        bar: Bar,
        eligible: impl Fn(usize) -> bool,
    ) -> Vec<ResourceMatch> {
        let count = self.index.name_lengths.len();
        if count == 0 {
            return Vec::new();
        }
        let crowding = crowding(count);
        let min_score = match bar {
            Bar::Asked => MIN_SCORE_AMONG_FEW / 2.0,
            Bar::Unasked => {
                MIN_SCORE_AMONG_FEW + crowding * (MIN_SCORE_AMONG_MANY - MIN_SCORE_AMONG_FEW)
            }
        };
        let words = prompt_words(prompt, crowding);
        let prompt_weight: f32 = words.iter().map(|word| word.weight).sum();

        let mut matches = Vec::new();
        for (id, evidence) in self.gather_evidence(&words).iter().enumerate() {
            let score = evidence.score(self.index.name_lengths[id], prompt_weight);
            if score >= min_score && eligible(id) {
                matches.push(ResourceMatch { id, score });
            }
        }
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        if bar == Bar::Unasked
            && let Some(best) = matches.first()
        {
            let near_best = MIN_SHARE_OF_BEST * crowding.sqrt() * best.score;
            matches.retain(|found| found.score >= near_best);
        }
        matches
    }

    /// Returns, for each resource, what it has in common with `words`.
    fn gather_evidence(&self, words: &[PromptWord]) -> Vec<Overlap> {
        let count = self.index.name_lengths.len();
        let mut evidence = vec![Overlap::default(); count];
        // An indexed term counts once, even if it is a form of several of the prompt's words.
        let mut counted = Vec::new();
        for word in words {
            for (form, closeness) in self.forms(&word.term) {
                if counted.contains(&form) {
                    continue;
                }
                counted.push(form);
                let postings = self.index.inverted.get(form);
                let strength =
                    closeness * rarity(postings.len(), count + IMAGINED_RESOURCES).sqrt();
                for posting in postings {
                    evidence[posting.resource as usize].add(word, posting, strength);
                }
            }
        }
        evidence
    }

    /// The term itself and its close forms, each with what it counts for.
    fn forms<'a>(&'a self, term: &'a str) -> Vec<(&'a str, f32)> {
        let mut forms = vec![(term, 1.0)];
        if term.len() < MIN_PREFIX_LENGTH || !term.is_ascii() || terms::is_common(term) {
            return forms;
        }
        for later in self.index.inverted.terms_after(term) {
            if !later.starts_with(term) {
                break;
            }
            forms.push((later, CLOSE_FORM_WEIGHT));
        }
        for length in MIN_PREFIX_LENGTH..term.len() {
            forms.push((&term[..length], CLOSE_FORM_WEIGHT));
        }
        forms
    }
}

/// How likely words are to match by chance: from 0 for a few resources to 1 for some hundreds.
fn crowding(resources: usize) -> f32 {
    let share = (resources as f32 / FEW_RESOURCES).ln() / (MANY_RESOURCES / FEW_RESOURCES).ln();
    share.clamp(0.0, 1.0)
}

/// A word of the prompt that resources are matched against.
struct PromptWord {
    /// Its position among the prompt's terms, which identifies it.
    position: usize,
    term: String,
    weight: f32,
    /// It turns up in requests on any subject.
    is_common: bool,
}

fn prompt_words(text: &str, crowding: f32) -> Vec<PromptWord> {
    let prompt = Prompt::parse(&prompt::ends(text, END_BYTES), &[]);
    let mut words = Vec::new();
    for (position, term) in prompt.terms.iter().enumerate() {
        if term.is_synonym {
            continue;
        }
        if stands_alone(&term.word, &prompt.request) || stands_alone(&term.word, &prompt.paste) {
            words.push(PromptWord {
                position,
                term: canonical(&term.text).to_owned(),
                weight: weight_of(term, crowding),
                is_common: terms::is_common(&term.text),
            });
        }
    }
    words
}

fn weight_of(term: &Term, crowding: f32) -> f32 {
    if ROUTINE_TERMS.split(' ').any(|routine| routine == term.text) {
        term.weight * (1.0 - 2.0 * crowding).max(MIN_ROUTINE_FACTOR)
    } else {
        term.weight
    }
}

/// What one resource has in common with the prompt.
#[derive(Clone, Default)]
struct Overlap {
    sum: f32,
    /// The total weight of the prompt's words that matched.
    matched_weight: f32,
    /// The position of the word that matched last, and the most that any form of it has gained.
    current_word: Option<usize>,
    current_gain: f32,
    matched_name_terms: u8,
    /// A keyword matched, or a word that is not common to all requests.
    is_specific: bool,
}

impl Overlap {
    /// Counts a match of one form of `word`. Only the best form of each word adds to the sum.
    fn add(&mut self, word: &PromptWord, posting: &Posting, strength: f32) {
        if self.current_word != Some(word.position) {
            self.current_word = Some(word.position);
            self.current_gain = 0.0;
            self.matched_weight += word.weight;
        }
        let weight = if posting.in_keywords {
            word.weight.max(MIN_KEYWORD_WEIGHT)
        } else {
            word.weight
        };
        let gain = weight * strength * posting.weight;
        if gain > self.current_gain {
            self.sum += gain - self.current_gain;
            self.current_gain = gain;
        }
        if posting.in_name {
            self.matched_name_terms = self.matched_name_terms.saturating_add(1);
        }
        self.is_specific |= posting.in_keywords || !word.is_common;
    }

    fn score(&self, name_length: u8, prompt_weight: f32) -> f32 {
        let is_named = name_length > 0 && self.matched_name_terms >= name_length;
        if !is_named && !self.is_specific {
            return 0.0;
        }
        // One matching word in a prompt of three says more than one in a prompt of thirty.
        let score = self.sum * (self.matched_weight / prompt_weight).powf(0.25);
        if is_named {
            score * WHOLE_NAME_FACTOR
        } else {
            score
        }
    }
}
