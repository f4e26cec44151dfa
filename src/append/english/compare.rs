//! Decides whether two sentences contradict each other: one forbids what the other asks for, they
//! put two steps in opposite orders, or they choose rival values.

use super::clause::Clause;
use super::grammar::LightVerb;
use super::lexicon::CONTRASTS;
use super::{bans, implied, ordering, rivals};
use crate::append::conflict::Category;

/// A parsed sentence.
pub struct Reading<'a> {
    /// Its stated and implied clauses.
    pub(super) clauses: Vec<Clause<'a>>,
    /// Whether its first clause forbids, by its own words or because of the text above it.
    pub is_negative: bool,
    /// A Bloom filter of its terms, in which the values of one family share a bit.
    topics: u128,
}

impl<'a> Reading<'a> {
    pub(super) fn new(stated: Vec<Clause<'a>>) -> Self {
        let is_negative = stated.first().is_some_and(|clause| clause.negative);
        let clauses = implied::expand(stated);
        let mut topics = 0;
        for term in clauses.iter().flat_map(|clause| &clause.terms) {
            let meaning = term.word.meaning;
            let topic = meaning.family.map_or(meaning.concept, u32::from);
            topics |= 1 << (topic % u128::BITS);
        }
        Self {
            clauses,
            is_negative,
            topics,
        }
    }

    /// A quick test. Sentences for which it is false cannot conflict.
    pub fn may_share_topic(&self, other: &Reading) -> bool {
        self.topics & other.topics != 0
    }

    /// How the two sentences contradict each other, if they do.
    pub fn conflict_with(&self, other: &Reading) -> Option<Category> {
        for a in &self.clauses {
            for b in &other.clauses {
                if let Some(category) = contradiction(a, b) {
                    return Some(category);
                }
            }
        }
        None
    }
}

fn contradiction(a: &Clause, b: &Clause) -> Option<Category> {
    let category = match (a.negative, b.negative) {
        (true, false) if bans::forbids(a, b) => Category::Directive,
        (false, true) if bans::forbids(b, a) => Category::Directive,
        (false, false) if ordering::is_reversed(a, b) => Category::Directive,
        (false, false) if rivals::compete(a, b) => Category::Preference,
        _ => return None,
    };
    let is_fact = |clause: &Clause| clause.is_statement && !clause.has_modal;
    let says_prefer = |clause: &Clause| clause.light_verb == Some(LightVerb::Prefer);
    if have_contrasting_scopes(a, b) {
        None
    } else if says_prefer(a) || says_prefer(b) {
        Some(Category::Preference)
    } else if is_fact(a) && is_fact(b) {
        Some(Category::Fact)
    } else {
        Some(category)
    }
}

/// Whether, for example, one clause is about new code and the other about existing code.
fn have_contrasting_scopes(a: &Clause, b: &Clause) -> bool {
    let says = |clause: &Clause, word: &str| clause.terms.iter().any(|term| term.word.means(word));
    let only_in_a = |word: &str| says(a, word) && !says(b, word);
    let only_in_b = |word: &str| says(b, word) && !says(a, word);
    CONTRASTS.iter().any(|[one, other]| {
        only_in_a(one) && only_in_b(other) || only_in_b(one) && only_in_a(other)
    })
}
