//! Sentences that contradict each other: one forbids what the other asks for, they order two steps differently, or
//! they choose rival values.

use std::fmt;

use super::bans::forbids;
use super::clause::{Clause, Term};
use super::grammar::{Light, Link, Trait};
use super::lexicon::CONTRASTS;
use super::review::review;
use super::{Quote, Source, rivals};

/// An appended sentence that contradicts an earlier one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// The earlier sentence, from the base or from another append.
    pub base: Quote,
    pub append: Quote,
    pub category: Category,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// One sentence forbids what the other asks for.
    Directive,
    /// They choose different tools, styles or values.
    Preference,
    /// They state different things about the project.
    Fact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Severity {
    /// A preference is overridden, which is often the point of an append.
    Info,
    /// A directive is overridden, or a fact denied.
    Warn,
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Directive => "directive",
            Self::Preference => "preference",
            Self::Fact => "fact",
        })
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(if *self == Self::Info { "info" } else { "warn" })
    }
}

/// Finds the sentences of `appends` that contradict the base or an earlier append. Code blocks are not read, and of
/// appends that run to hundreds of sentences, only a part may be.
pub fn detect(base: &[Source], appends: &[Source]) -> Vec<Conflict> {
    review(base, appends).conflicts
}

impl Conflict {
    pub(super) fn new(base: Quote, append: Quote, category: Category) -> Self {
        let severity = if category == Category::Preference {
            Severity::Info
        } else {
            Severity::Warn
        };
        Self {
            base,
            append,
            category,
            severity,
        }
    }
}

/// How two sentences contradict each other, if they do.
pub fn between(one: &[Clause], other: &[Clause]) -> Option<Category> {
    let mut pairs = one.iter().flat_map(|a| other.iter().map(move |b| (a, b)));
    pairs.find_map(|(a, b)| {
        let category = match (a.negative, b.negative) {
            (true, true) => None,
            (true, false) => forbids(a, b).then_some(Category::Directive),
            (false, true) => forbids(b, a).then_some(Category::Directive),
            (false, false) if reorders(a, b) => Some(Category::Directive),
            (false, false) => rivals::compete(a, b).then_some(Category::Preference),
        }
        .filter(|_| !are_contrasted(a, b))?;
        let is_fact = |clause: &Clause| clause.statement && !clause.modal;
        let is_taste = |clause: &Clause| clause.light == Some(Light::Prefer);
        Some(match category {
            _ if is_taste(a) || is_taste(b) => Category::Preference,
            _ if is_fact(a) && is_fact(b) => Category::Fact,
            category => category,
        })
    })
}

fn are_contrasted(a: &Clause, b: &Clause) -> bool {
    let has = |clause: &Clause, word: &str| clause.terms.iter().any(|term| term.is_near_to(word));
    let only = |word: &str, here: &Clause, there: &Clause| has(here, word) && !has(there, word);
    CONTRASTS.iter().any(|[one, other]| {
        only(one, a, b) && only(other, b, a) || only(one, b, a) && only(other, a, b)
    })
}

/// Whether one clause puts first what the other puts last.
fn reorders(a: &Clause, b: &Clause) -> bool {
    let (Some([a_early, a_late]), Some([b_early, b_late])) = (steps(a), steps(b)) else {
        return false;
    };
    let within = |part: &[&Term], whole: &[&Term]| {
        part.iter()
            .all(|term| whole.iter().any(|other| other.is_near(term)))
    };
    let alike = |one: &[&Term], other: &[&Term]| within(one, other) || within(other, one);
    // Tests may well be run both before and after a change.
    let repeats = a
        .verb()
        .zip(b.verb())
        .is_some_and(|(one, other)| one.is_near(other) && one.is(Trait::Repeats));
    let meets = |early: &[&Term], late: &[&Term]| {
        !early.is_empty() && !late.is_empty() && alike(early, late)
    };
    // With "first" or one action said twice there is less to go on, so what there is has to match in full.
    let equal = |one: &[&Term], other: &[&Term]| within(one, other) && within(other, one);
    let is_thin =
        a_late.is_empty() || b_late.is_empty() || a.has(Link::After) != b.has(Link::After);
    let alike = |one: &[&Term], other: &[&Term]| {
        if is_thin {
            one.is_empty() || other.is_empty() || equal(one, other)
        } else {
            alike(one, other)
        }
    };
    alike(&a_early, &b_late)
        && alike(&b_early, &a_late)
        && (meets(&a_early, &b_late) || meets(&b_early, &a_late))
        && !(meets(&a_early, &b_early)
            && (a_late.is_empty() || b_late.is_empty() || alike(&a_late, &b_late)))
        && (!repeats || a.only || b.only)
}

/// What a clause puts earlier, and what later.
fn steps<'a, 'b>(clause: &'b Clause<'a>) -> Option<[Vec<&'b Term<'a>>; 2]> {
    let is_first = |term: &Term| term.word.text.eq_ignore_ascii_case("first");
    let link = [Link::Before, Link::After]
        .into_iter()
        .find(|link| clause.has(*link));
    let link = link.or_else(|| {
        clause
            .terms
            .last()
            .is_some_and(is_first)
            .then_some(Link::Before)
    })?;
    let main = clause
        .terms
        .iter()
        .filter(|term| term.link.is_main() && !is_first(term))
        .collect();
    let other = clause.linked(link).collect();
    Some(if link == Link::Before {
        [main, other]
    } else {
        [other, main]
    })
}
