//! Finds two orders that put the same steps in opposite sequence, such as "lint before testing" and
//! "test before linting".

use super::clause::{Clause, ClauseTerm};
use super::grammar::{Link, Tag};

/// What a clause puts first and what it puts second. "Lint first" has no second step.
struct Steps<'a, 'b> {
    first: Vec<&'b ClauseTerm<'a>>,
    second: Vec<&'b ClauseTerm<'a>>,
}

/// Whether one clause puts first what the other puts second.
pub fn is_reversed(a: &Clause, b: &Clause) -> bool {
    let (Some(one), Some(other)) = (steps(a), steps(b)) else {
        return false;
    };
    // Tests may well be run both before and after a change, unless one clause says "only".
    if let (Some(verb), Some(other_verb)) = (a.verb(), b.verb())
        && verb.matches(other_verb)
        && verb.is(Tag::Repeatable)
        && !a.only
        && !b.only
    {
        return false;
    }
    // With a step missing, or with "before" set against "after", there is less evidence. The
    // steps that are there must then match in full.
    let lacks_a_step = one.second.is_empty() || other.second.is_empty();
    let needs_full_match = lacks_a_step || a.has(Link::After) != b.has(Link::After);
    let correspond = |x: &[&ClauseTerm], y: &[&ClauseTerm]| {
        if needs_full_match {
            x.is_empty() || y.is_empty() || is_within(x, y) && is_within(y, x)
        } else {
            is_within(x, y) || is_within(y, x)
        }
    };
    let is_swapped = correspond(&one.first, &other.second)
        && correspond(&other.first, &one.second)
        && (overlap(&one.first, &other.second) || overlap(&other.first, &one.second));
    let also_agree = overlap(&one.first, &other.first)
        && (lacks_a_step || correspond(&one.second, &other.second));
    is_swapped && !also_agree
}

fn is_within(part: &[&ClauseTerm], whole: &[&ClauseTerm]) -> bool {
    part.iter()
        .all(|term| whole.iter().any(|other| other.matches(term)))
}

/// Whether both steps are named, and one has all the words of the other.
fn overlap(x: &[&ClauseTerm], y: &[&ClauseTerm]) -> bool {
    !x.is_empty() && !y.is_empty() && (is_within(x, y) || is_within(y, x))
}

fn steps<'a, 'b>(clause: &'b Clause<'a>) -> Option<Steps<'a, 'b>> {
    let says_first = |term: &ClauseTerm| term.word.is_spelled(&["first"]);
    let action = clause
        .terms
        .iter()
        .filter(|term| term.link.is_main() && !says_first(term));
    if clause.has(Link::After) && !clause.has(Link::Before) {
        Some(Steps {
            first: clause.linked(Link::After).collect(),
            second: action.collect(),
        })
    } else if clause.has(Link::Before) || clause.terms.last().is_some_and(says_first) {
        Some(Steps {
            first: action.collect(),
            second: clause.linked(Link::Before).collect(),
        })
    } else {
        None
    }
}
