//! Adds the clauses that follow from a sentence's stated ones. "Use tabs rather than spaces" gains
//! "do not use spaces", so that the comparison need not know every way to phrase a ban.

use super::clause::{Clause, ClauseTerm};
use super::dictionary::Word;
use super::grammar::{Bound, Firmness, LightVerb, Link, Tag};

/// The stated clauses in a form that is ready to compare, followed by the implied ones.
pub fn expand(mut clauses: Vec<Clause>) -> Vec<Clause> {
    for clause in &mut clauses {
        read_requests_as_asking(clause);
    }
    for at in 1..clauses.len() {
        let (earlier, later) = clauses.split_at_mut(at);
        complete_neighbours(&mut earlier[at - 1], &mut later[0]);
    }
    let mut implied = Vec::new();
    for clause in &mut clauses {
        // "Never exceed 80" is "at most 80".
        if clause.negative
            && let Some(bound) = clause.bound
        {
            clause.negative = false;
            clause.bound = Some(match bound {
                Bound::Lower => Bound::Upper,
                Bound::Upper => Bound::Lower,
            });
        }
        implied.extend(ban_on_alternative(clause));
        implied.extend(precondition(clause));
        implied.extend(waiver_of_asking(clause));
        implied.extend(ban_on_removed(clause));
        // The alternative now has a clause of its own, and reasons are not compared.
        clause
            .terms
            .retain(|term| !matches!(term.link, Link::Instead | Link::Because));
    }
    for mut clause in implied {
        clause.is_implied = true;
        clauses.push(clause);
    }
    clauses.retain(|clause| !clause.terms.is_empty() && !clause.is_fragment);
    clauses
}

/// "Without a request" and "when instructed" are about the user's consent, like "without asking".
fn read_requests_as_asking(clause: &mut Clause) {
    const REQUESTS: [&str; 4] = ["request", "instruction", "instruct", "prompt"];
    for term in &mut clause.terms {
        let is_precondition = matches!(term.link, Link::Without | Link::Until)
            || term.link.is_circumstance() && term.is(Tag::EndsInEd);
        if is_precondition && REQUESTS.iter().any(|request| term.word.means(request)) {
            term.word = Word::new("ask");
        }
    }
}

/// Copies of `terms` with another link.
fn relinked<'a: 'b, 'b>(
    terms: impl Iterator<Item = &'b ClauseTerm<'a>>,
    link: Link,
) -> Vec<ClauseTerm<'a>> {
    terms.map(|term| ClauseTerm { link, ..*term }).collect()
}

/// What a clause asks for, without its circumstances.
fn action<'a, 'b>(clause: &'b Clause<'a>) -> impl Iterator<Item = &'b ClauseTerm<'a>> {
    clause
        .terms
        .iter()
        .filter(|term| !term.link.is_circumstance())
}

/// Fills in what one of two neighbouring clauses leaves to the other.
fn complete_neighbours<'a>(first: &mut Clause<'a>, second: &mut Clause<'a>) {
    if second.then && !first.negative && !second.negative {
        // "Test, then commit" is "test before committing".
        first.terms.extend(relinked(action(second), Link::Before));
    } else if only_waives_asking(second) {
        // "Install what you like, no need to ask" is "no need to ask before installing".
        second.terms.extend(relinked(action(first), Link::Before));
    } else if only_waives_asking(first) {
        first.terms.extend(relinked(action(second), Link::Before));
    } else if second.refers_back && !second.has(Link::Object) {
        // In "read the lock file but never edit it", "it" is the lock file.
        let things = first
            .terms
            .iter()
            .filter(|term| matches!(term.link, Link::Object | Link::Subject));
        second.terms.extend(relinked(things, Link::Object));
    }
}

fn only_waives_asking(clause: &Clause) -> bool {
    clause.negative
        && clause
            .terms
            .iter()
            .all(|term| term.is(Tag::Approval) || term.is_vague())
}

/// "Use A rather than B" forbids using B.
fn ban_on_alternative<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    if clause.negative {
        return None;
    }
    let at = clause
        .terms
        .iter()
        .position(|term| term.link == Link::Instead)?;
    let chosen = clause.terms[..at]
        .last()
        .or(clause.linked(Link::Object).next())?;
    let mut terms = Vec::new();
    if clause.terms[at].is(Tag::EndsInIng) && clause.terms[at].is(Tag::Verb) {
        // "Instead of throwing errors" has a verb and an object of its own.
        terms = relinked(clause.linked(Link::Instead), Link::Object);
        terms[0].link = Link::Verb;
    } else {
        // The alternative takes the place of the phrase that was chosen.
        for mut term in clause.terms.iter().copied() {
            if term.link == Link::Instead {
                term.link = chosen.link;
            }
            if term.phrase != chosen.phrase {
                terms.push(term);
            }
        }
    }
    Some(Clause {
        terms,
        negative: true,
        all: None,
        is_fragment: false,
        ..clause.clone()
    })
}

/// "Never A without B" and "A only after B" ask for B before A. "A without B" says that B is not
/// needed before A.
fn precondition<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    // "Don't ask before A" does not make A a precondition of asking.
    if clause.verb_is(Tag::Approval) {
        return None;
    }
    let link = precondition_link(clause)?;
    let mut terms = relinked(clause.linked(link), Link::Object);
    if needs_approval(clause, link) {
        // It makes no difference whose approval it is.
        terms.retain(|term| term.is(Tag::Approval));
    }
    if terms.len() > 1 && terms[0].is(Tag::EndsInIng) {
        terms[0].link = Link::Verb;
    }
    let guarded = action(clause).filter(|term| term.link != link);
    terms.extend(relinked(guarded, Link::Before));
    let is_waived = link == Link::Without && !clause.negative;
    Some(Clause {
        terms,
        negative: is_waived,
        firmness: if is_waived {
            Firmness::May
        } else {
            clause.firmness
        },
        ..Clause::default()
    })
}

/// The link of the terms that name a precondition, if there is one.
fn precondition_link(clause: &Clause) -> Option<Link> {
    use Link::*;
    let links = [
        Without, Until, Before, Unless, After, If, When, With, Object,
    ];
    links.into_iter().find(|&link| match link {
        Without => clause.has(link),
        Until | Before => clause.negative && clause.has(link),
        Unless => clause.negative && needs_approval(clause, link),
        // "Deploys need approval."
        Object => {
            let says_need = clause.is_statement && clause.light_verb == Some(LightVerb::Need);
            !clause.negative && says_need && needs_approval(clause, link)
        }
        // "Deploy only with approval."
        _ => !clause.negative && clause.only && needs_approval(clause, link),
    })
}

fn needs_approval(clause: &Clause, link: Link) -> bool {
    clause.linked(link).any(|term| term.is(Tag::Approval))
}

/// "Auto-commit" and "commit freely" say that there is no need to ask before committing.
fn waiver_of_asking<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    let is_unasked = (clause.unattended || clause.freely) && !clause.says_use();
    if !is_unasked || clause.negative || clause.terms.iter().any(|term| term.is(Tag::Approval)) {
        return None;
    }
    let mut terms = vec![ClauseTerm::new(Word::new("ask"), Link::Verb, 0)];
    terms.extend(relinked(action(clause), Link::Before));
    Some(Clause {
        terms,
        negative: true,
        firmness: Firmness::May,
        ..Clause::default()
    })
}

/// "Remove the comments" forbids having comments.
fn ban_on_removed<'a>(clause: &Clause<'a>) -> Option<Clause<'a>> {
    if clause.negative || !clause.verb_is(Tag::Removes) {
        return None;
    }
    let mut ban = clause.clone();
    ban.terms.retain(|term| term.link != Link::Verb);
    ban.negative = true;
    ban.is_removal = true;
    Some(ban)
}
