//! Finds two clauses that choose values that exclude each other, such as "indent with tabs" and
//! "indent with spaces".

use super::clause::{Clause, ClauseTerm};
use super::grammar::{Bound, Firmness, Link, Tag};
use super::lexicon::ValueKind;
use super::slot::Slot;

/// Clauses that each have more terms of their own than this are about different things.
const MAX_DIFFERENT_TERMS: usize = 4;

/// Why two values exclude each other.
#[derive(Clone, Copy, PartialEq)]
enum Rivalry {
    /// The lexicon lists both in one family.
    SameFamily,
    Numbers,
    /// Their place in the sentence has room for one value only.
    SameSlot,
}

pub fn compete(a: &Clause, b: &Clause) -> bool {
    let says_only = a.only || b.only;
    let both_are_optional = a.firmness == Firmness::May && b.firmness == Firmness::May;
    if allows_other_values(a, says_only) || allows_other_values(b, says_only) || both_are_optional {
        return false;
    }
    if a.terms_beyond(b).count() > MAX_DIFFERENT_TERMS
        && b.terms_beyond(a).count() > MAX_DIFFERENT_TERMS
    {
        return false;
    }
    for value in a.terms_beyond(b) {
        let one = Slot { clause: a, value };
        for value in b.terms_beyond(a) {
            let other = Slot { clause: b, value };
            if let Some(rivalry) = rivalry(one, other)
                && have_same_topic(one, other, rivalry)
            {
                return true;
            }
        }
    }
    false
}

/// Whether a clause leaves room for more values: "also use X", "use X or Y", "it supports X".
fn allows_other_values(clause: &Clause, either_says_only: bool) -> bool {
    let has_open_verb = clause.terms.iter().any(|term| {
        matches!(term.link, Link::Verb | Link::Complement) && term.is(Tag::NonExclusive)
    });
    clause.is_implied
        || clause.also
        || clause.has_alternatives
        || has_open_verb && clause.bound.is_none() && !either_says_only
}

fn rivalry(a: Slot, b: Slot) -> Option<Rivalry> {
    if a.value.is(Tag::Number) || b.value.is(Tag::Number) {
        return numbers_clash(a, b).then_some(Rivalry::Numbers);
    }
    match (a.value.word.value_kind(), b.value.word.value_kind()) {
        (Some(kind), Some(_)) => {
            let are_chosen = a.is_chosen(kind) && b.is_chosen(kind);
            (a.value.word.shares_family(&b.value.word) && are_chosen).then_some(Rivalry::SameFamily)
        }
        (Some(ValueKind::Adjective), None) | (None, Some(ValueKind::Adjective)) => None,
        _ => fill_one_slot(a, b).then_some(Rivalry::SameSlot),
    }
}

fn fill_one_slot(a: Slot, b: Slot) -> bool {
    let link = a.value.link;
    let is_same_link = link == b.value.link;
    let is_same_slot =
        is_same_link || a.is_location() && b.is_location() || a.is_tool() && b.is_tool();
    // "Only" makes any preposition exclusive: "deploy only from `main`", "deploy from `dev`".
    let is_exclusive_by_only = (a.clause.only || b.clause.only)
        && is_same_link
        && !link.is_main()
        && !link.is_circumstance()
        && a.is_name()
        && b.is_name();
    is_same_slot && a.is_exclusive() && b.is_exclusive() || is_exclusive_by_only
}

fn numbers_clash(a: Slot, b: Slot) -> bool {
    let (Some(x), Some(y)) = (a.number(), b.number()) else {
        return false;
    };
    // Version 3.12 is a case of version 3.
    if x.starts_with(&y) || y.starts_with(&x) {
        return false;
    }
    match (a.clause.bound, b.clause.bound) {
        (one, other) if one == other => true,
        (Some(Bound::Lower), _) | (None, Some(Bound::Upper)) => x > y,
        _ => x < y,
    }
}

/// Whether the two clauses are about the same thing once their values are set aside.
fn have_same_topic(a: Slot, b: Slot, rivalry: Rivalry) -> bool {
    let shared: Vec<_> = a
        .clause
        .terms
        .iter()
        .filter(|term| b.clause.mentions(term))
        .collect();
    // Values of one family name their topic themselves. Others need a word in common.
    let has_common_word = match rivalry {
        Rivalry::SameFamily => true,
        Rivalry::Numbers => !shared.is_empty(),
        Rivalry::SameSlot => shared
            .iter()
            .any(|term| term.phrase != a.value.phrase || a.names_a_manner() && !term.is_vague()),
    };
    // "Tabs in Go" and "tabs in Python" agree on the convention, and differ only in scope.
    let is_convention = |term: &ClauseTerm| term.word.value_kind() == Some(ValueKind::Convention);
    let differ_in_scope = rivalry != Rivalry::Numbers
        && !is_convention(a.value)
        && shared.iter().any(|term| is_convention(term));
    if !has_common_word || differ_in_scope {
        return false;
    }
    let has_topic = is_convention(a.value) || shared.iter().any(|term| !term.is_vague());
    match (
        &extra_links(a, b, rivalry)[..],
        &extra_links(b, a, rivalry)[..],
    ) {
        ([], []) => true,
        ([], extra) => has_topic && covers_narrower_case(a.clause, extra, rivalry),
        (extra, []) => has_topic && covers_narrower_case(b.clause, extra, rivalry),
        _ => false,
    }
}

/// The links of the terms that one clause has beyond its value and beyond the other clause.
fn extra_links(slot: Slot, other: Slot, rivalry: Rivalry) -> Vec<Link> {
    let mut links = Vec::new();
    for term in slot.clause.terms_beyond(other.clause) {
        let is_neutral_verb = term.link == Link::Verb && term.is(Tag::NeutralVerb);
        if !is_neutral_verb && !is_part_of_value(term, slot, other, rivalry) {
            links.push(term.link);
        }
    }
    links
}

/// Whether a term belongs to the value, as "4" does in "4 spaces" and "hours" in "24 hours".
fn is_part_of_value(term: &ClauseTerm, slot: Slot, other: Slot, rivalry: Rivalry) -> bool {
    let value = slot.value;
    let is_in_phrase = term.phrase == value.phrase;
    match rivalry {
        Rivalry::SameFamily => {
            term.word.shares_family(&value.word)
                || value.word.implies(&term.word)
                || is_in_phrase && term.is(Tag::Number)
        }
        Rivalry::Numbers => {
            let is_comparable_unit = is_in_phrase
                && other
                    .phrase()
                    .any(|unit| unit.is(Tag::Unit) && unit.word.shares_family(&term.word));
            std::ptr::eq(term, value)
                || term.is(Tag::Measure)
                || is_comparable_unit
                || slot
                    .phrase()
                    .any(|neighbour| neighbour.word.implies(&term.word))
        }
        Rivalry::SameSlot => is_in_phrase,
    }
}

/// Whether a general clause also holds where the other one does, which has terms with the `extra`
/// links. "Always use tabs" covers "use spaces in Python", while a plain "use tabs" does not.
fn covers_narrower_case(general: &Clause, extra: &[Link], rivalry: Rivalry) -> bool {
    if general.has(Link::Unless) {
        return false;
    }
    let is_blanket = general.is_universal() || general.only || general.firmness == Firmness::Strong;
    let adds_no_scope = extra
        .iter()
        .all(|link| matches!(link, Link::Verb | Link::That));
    match rivalry {
        Rivalry::SameFamily => adds_no_scope || is_blanket,
        Rivalry::Numbers => adds_no_scope,
        Rivalry::SameSlot => false,
    }
}
