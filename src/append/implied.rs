//! What a sentence says between the lines, as further clauses, so that one rule can compare many phrasings.

use super::clause::{Clause, Term};
use super::grammar::{Force, Light, Link, Trait};

use super::words;

/// A sentence's clauses, and those that follow from them.
pub fn clauses<'a>(stated: &[Clause<'a>]) -> Vec<Clause<'a>> {
    let mut clauses = stated.to_vec();
    for term in clauses.iter_mut().flat_map(|clause| &mut clause.terms) {
        // In "without a request" and "when instructed", the user has asked.
        let is_guard = matches!(term.link, Link::Without | Link::Until)
            || term.link.is_circumstance() && term.is(Trait::Ed);
        if is_guard
            && ["request", "instruction", "instruct", "prompt"]
                .iter()
                .any(|word| term.is_near_to(word))
        {
            term.word = words::word("ask");
        }
    }
    for at in 1..clauses.len() {
        let (earlier, later) = clauses.split_at_mut(at);
        connect(&mut earlier[at - 1], &mut later[0]);
    }
    for at in 0..clauses.len() {
        let clause = &mut clauses[at];
        // "Never exceed 80" is "at most 80".
        if let (true, Some(lower)) = (clause.negative, clause.bound) {
            (clause.negative, clause.bound) = (false, Some(!lower));
        }
        let found = [
            alternative(clause),
            guard(clause),
            unasked(clause),
            removal(clause),
        ];
        clause
            .terms
            .retain(|term| !matches!(term.link, Link::Instead | Link::Because));
        clauses.extend(found.into_iter().flatten().map(|clause| Clause {
            implied: true,
            ..clause
        }));
    }
    clauses.retain(|clause| !clause.terms.is_empty() && !clause.fragment);
    clauses
}

fn relinked<'a: 'b, 'b>(terms: impl Iterator<Item = &'b Term<'a>>, link: Link) -> Vec<Term<'a>> {
    terms.map(|term| Term { link, ..*term }).collect()
}

/// What a clause asks for, without its circumstances.
fn action<'a, 'b>(clause: &'b Clause<'a>) -> impl Iterator<Item = &'b Term<'a>> {
    clause
        .terms
        .iter()
        .filter(|term| !term.link.is_circumstance())
}

/// Lets one of two neighbouring clauses complete the other.
fn connect<'a>(first: &mut Clause<'a>, second: &mut Clause<'a>) {
    let only_asks = |clause: &Clause| {
        clause.negative
            && clause
                .terms
                .iter()
                .all(|term| term.is(Trait::Approval) || term.is_weak())
    };
    if second.then && !first.negative && !second.negative {
        first.terms.extend(relinked(action(second), Link::Before));
    } else if only_asks(second) {
        // "Install what you like, no need to ask"
        second.terms.extend(relinked(action(first), Link::Before));
    } else if only_asks(first) {
        first.terms.extend(relinked(action(second), Link::Before));
    } else if second.refers && !second.has(Link::Object) {
        second.terms.extend(relinked(
            first
                .terms
                .iter()
                .filter(|t| matches!(t.link, Link::Object | Link::Subject)),
            Link::Object,
        ));
    }
}

/// "Use A rather than B" forbids B.
fn alternative<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    let at = clause
        .terms
        .iter()
        .position(|term| term.link == Link::Instead)
        .filter(|_| !clause.negative)?;
    let chosen = clause.terms[..at]
        .last()
        .or_else(|| clause.linked(Link::Object).next())?;
    let has_own_verb = clause.terms[at].is(Trait::Ing) && clause.terms[at].is(Trait::Verb);
    let kept = |term: &&Term| {
        if has_own_verb {
            term.link == Link::Instead
        } else {
            term.run != chosen.run
        }
    };
    let mut terms: Vec<_> = clause.terms.iter().filter(kept).copied().collect();
    for (index, term) in terms
        .iter_mut()
        .filter(|term| term.link == Link::Instead)
        .enumerate()
    {
        term.link = if has_own_verb {
            [Link::Verb, Link::Object][index.min(1)]
        } else {
            chosen.link
        };
    }
    Some(Clause {
        terms,
        negative: true,
        all: None,
        fragment: false,
        ..clause.clone()
    })
}

/// "Never A without B" and "A only after B" ask for B before A; "A without B" waives it.
fn guard<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    let is_approval = |link| clause.linked(link).any(|term| term.is(Trait::Approval));
    let is_guard = |&link: &Link| match (link, clause.negative) {
        (Link::Without, _) | (Link::Until | Link::Before, true) => clause.has(link),
        (Link::Unless, true) => is_approval(link),
        (Link::After | Link::If | Link::When | Link::With, false) => {
            clause.only && is_approval(link)
        }
        (Link::Object, false) => {
            clause.light == Some(Light::Need) && clause.statement && is_approval(link)
        }
        _ => false,
    };
    use Link::*;
    let link = [
        Without, Until, Before, Unless, After, If, When, With, Object,
    ]
    .into_iter()
    .find(is_guard)?;
    // "Don't ask before A" is no guard on asking.
    if clause.verb().is_some_and(|verb| verb.is(Trait::Approval)) {
        return None;
    }
    let mut terms = relinked(
        clause
            .linked(link)
            .filter(|term| !is_approval(link) || term.is(Trait::Approval)),
        Object,
    );
    if terms.len() > 1 && terms[0].is(Trait::Ing) {
        terms[0].link = Verb;
    }
    terms.extend(relinked(
        action(clause).filter(|term| term.link != link),
        Before,
    ));
    let negative = link == Without && !clause.negative;
    Some(Clause {
        terms,
        negative,
        force: if negative { Force::May } else { clause.force },
        ..Clause::default()
    })
}

/// "Auto-commit" and "commit freely" waive asking.
fn unasked<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    let is_unasked = (clause.unattended || clause.free) && !clause.uses();
    if !is_unasked || clause.negative || clause.terms.iter().any(|term| term.is(Trait::Approval)) {
        return None;
    }
    let mut terms = vec![Term {
        word: words::word("ask"),
        link: Link::Verb,
        run: 0,
        list: 0,
        article: false,
    }];
    terms.extend(relinked(action(clause), Link::Before));
    Some(Clause {
        terms,
        negative: true,
        force: Force::May,
        ..Clause::default()
    })
}

/// "Remove the comments" is against having comments.
fn removal<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    clause
        .verb()
        .filter(|verb| verb.is(Trait::Removes) && !clause.negative)?;
    let terms = clause
        .terms
        .iter()
        .filter(|term| term.link != Link::Verb)
        .copied()
        .collect();
    Some(Clause {
        terms,
        negative: true,
        removal: true,
        ..clause.clone()
    })
}
