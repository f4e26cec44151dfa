//! Whether an order does what a ban forbids: "never push to main", "push the fix to main".

use super::clause::{Clause, INHERITED, Term};
use super::grammar::{Force, Light, Link, Trait};
use super::lexicon::Kind;

/// The terms that tell one instruction from another.
fn telling<'a, 'b>(clause: &'b Clause<'a>) -> impl Iterator<Item = &'b Term<'a>> + Clone {
    clause
        .terms
        .iter()
        .filter(|term| !term.is_weak() && term.link != Link::Even)
}

/// Whether doing as `order` says would break `ban`.
pub fn forbids(ban: &Clause, order: &Clause) -> bool {
    let is_denial = ban.terms.iter().all(|term| term.link == Link::Complement);
    if is_denial || ban.force == Force::May && order.force == Force::May {
        return false;
    }
    let is_exemption =
        |term: &&Term| matches!(term.link, Link::Without | Link::Unless | Link::Until);
    let is_met = |term: &Term| {
        order
            .terms
            .iter()
            .any(|other| other.is_near(term) && other.link != Link::Without)
    };
    let mut exemptions = ban.terms.iter().filter(is_exemption).peekable();
    if exemptions.peek().is_some() {
        // Only a blanket order that says nothing of the exemption is sure to go past it.
        let is_blanket = (order.is_universal() || order.unattended)
            && !order
                .terms
                .iter()
                .any(|term| matches!(term.link, Link::With | Link::If));
        let needs_leave = exemptions.clone().all(|term| term.link == Link::Unless)
            || exemptions.clone().any(|t| t.is(Trait::Approval));
        if !is_blanket || !needs_leave || exemptions.any(is_met) {
            return false;
        }
    }
    let mut banned: Vec<_> = telling(ban).filter(|term| !is_exemption(term)).collect();
    if !banned.iter().any(|term| term.link.is_main()) {
        // "Do not create new files" and "never write to /etc" rest on their light verb.
        banned = ban
            .terms
            .iter()
            .filter(|term| !is_exemption(term))
            .collect();
        if ban.light.is_none() || ban.light != order.light {
            return false;
        }
    }
    // "Put X in Y" is done by any order that gives Y an X.
    if order.has(Link::With) || order.light == Some(Light::Make) {
        banned.retain(|term| {
            term.link != Link::Verb || !term.is_near_to("put") || !ban.has(Link::In)
        });
    }
    // Whether a command is "run" or "called" makes no difference.
    if ban
        .linked(Link::Object)
        .next()
        .is_some_and(|object| object.is(Trait::Code))
    {
        banned.retain(|term| {
            term.link != Link::Verb || !term.is_near_to("run") && !term.is_near_to("call")
        });
    }
    let is_done = |term: &Term| {
        order
            .terms
            .iter()
            .any(|other| fulfils(ban, term, order, other))
    };
    let holds = |term: &&Term| match term.list {
        0 => is_done(term),
        list => banned.iter().any(|one| {
            one.list == list
                && banned
                    .iter()
                    .filter(|t| t.run == one.run)
                    .all(|t| is_done(t))
        }),
    };
    let is_adjective = |term: &Term| {
        term.link == Link::Object
            && term.list == 0
            && banned
                .iter()
                .rfind(|last| last.run == term.run)
                .is_some_and(|last| !last.is_near(term))
    };
    let (core, scope): (Vec<&Term>, Vec<&Term>) = banned
        .iter()
        .partition(|term| term.link.is_main() && !is_adjective(term));
    if banned.is_empty()
        || core.is_empty() && !scope.iter().all(holds)
        || !core.iter().all(holds)
        || order.linked(Link::Unless).any(|term| ban.mentions(term))
    {
        return false;
    }
    let beyond = || telling(order).filter(|term| !ban.mentions(term));
    if ban.removal {
        return matches!(order.light, Some(Light::Keep | Light::Make))
            && beyond().next().is_none()
            && scope.iter().all(holds);
    }
    // A verb is banned for its weak object only: "never delete files" says nothing of branches.
    let mut objects = ban.linked(Link::Object).peekable();
    if scope.is_empty() && objects.peek().is_some() && objects.clone().all(Term::is_weak) {
        let is_file = |term: &Term| term.is(Trait::Code) && term.word.text.contains(['.', '/']);
        let is_meant = |term: &Term| {
            order.mentions(term)
                || term.word.text.starts_with("file") && order.linked(Link::Object).any(is_file)
        };
        if ban.refers || !objects.last().is_some_and(is_meant) {
            return false;
        }
    }
    // A description of something else gives no order.
    if order.statement
        && (!order.modal || order.only)
        && beyond().any(|term| term.link == Link::Subject)
        && order.all != Some(Link::Subject)
    {
        return false;
    }
    // One word in common says little, unless the order is firm or has little else to say.
    let is_firm = order.modal || order.is_universal() || order.unattended || order.implied;
    let is_about_it = (ban.statement || !order.statement)
        && beyond().filter(|term| !term.link.is_circumstance()).count() <= 2;
    if banned.len() == 1 && !is_firm && !is_about_it && !banned[0].is(Trait::Code) {
        return false;
    }
    // Leave to create tables unasked is no leave to drop them.
    if ban.has(Link::Before)
        && beyond().any(|term| {
            term.link == Link::Before && term.is(Trait::Verb) && !term.is(Trait::Neutral)
        })
    {
        return false;
    }
    if scope.iter().all(holds) {
        // A mere preference leaves room for a special case.
        let is_special = beyond().any(|term| !term.link.is_main()) && !order.is_universal();
        return !(matches!(ban.force, Force::Soft | Force::Hedged)
            && is_special
            && scope.iter().all(|term| term.link.is_main()));
    }
    // The ban is the narrower of the two, so the order has to reach everywhere.
    let missed = || scope.iter().filter(|term| !holds(term));
    if missed().all(|term| term.link == Link::Before) && order.has(Link::Before) {
        return beyond().all(|term| term.link != Link::Before || term.is(Trait::Neutral))
            && order.linked(Link::Before).any(|term| ban.mentions(term));
    }
    let is_place = |term: &&Term| {
        matches!(term.link, Link::In | Link::For | Link::On | Link::To) || term.run == INHERITED
    };
    let is_waiver = ban.implied && ban.force == Force::May;
    let is_blanket = order.is_universal() || order.force == Force::Strong;
    beyond().next().is_none()
        && (is_waiver && is_blanket
            || (order.free || order.all == Some(Link::Object))
                && missed().all(|term| matches!(term.link, Link::That | Link::Object))
            || missed().all(is_place) && (order.free || is_blanket && order.verb().is_none()))
}

/// Whether a ban on editing covers the verb `other`, as it does "rename".
fn edits(term: &Term, other: &Term) -> bool {
    term.link == Link::Verb
        && other.link == Link::Verb
        && other.is(Trait::Changes)
        && term.is_near_to("edit")
}

/// Whether `other`, in an order, is the very thing that `term` names in a ban.
fn fulfils(ban: &Clause, term: &Term, order: &Clause, other: &Term) -> bool {
    if !term.is_near(other) && !edits(term, other) {
        return false;
    }
    if other.link == Link::Verb && (term.is(Trait::Proper) || term.is(Trait::Code)) {
        return false;
    }
    let is_foreign = |next: &Term| !next.is_weak() && !ban.mentions(next);
    // In "commit messages", nothing is committed.
    let mut following = order
        .terms
        .iter()
        .skip_while(|t| !std::ptr::eq(*t, other))
        .skip(1)
        .take_while(|t| t.run == other.run);
    let is_modifier = following.any(|next| is_foreign(next) && !other.word.implies(&next.word));
    if !term.link.is_main() {
        return match (term.link, other.link) {
            (_, Link::Without | Link::Unless | Link::Until) => false,
            (Link::Before, Link::After)
            | (Link::After, Link::Before)
            | (Link::To, Link::From)
            | (Link::From, Link::To) => false,
            (link, _) if link.is_circumstance() => true,
            (link, other) => link == Link::For || !matches!(other, Link::Before | Link::After),
        };
    }
    if other.link.is_circumstance() || is_modifier && !term.is(Trait::Code) {
        return false;
    }
    let does_else = order
        .verb()
        .is_some_and(|verb| is_foreign(verb) && !verb.is(Trait::Neutral));
    match other.link {
        Link::Verb | Link::With | Link::By => true,
        _ if ban.verb().is_some_and(|verb| {
            order.mentions(verb) || order.verb().is_some_and(|done| edits(verb, done))
        }) && term.link != Link::Verb =>
        {
            true
        }
        Link::Object => !does_else,
        Link::Subject => {
            term.link == Link::Subject || !telling(order).any(|t| t.link.is_main() && is_foreign(t))
        }
        Link::Complement | Link::As => !does_else,
        Link::In if other.word.kind() == Some(Kind::Choice) && !does_else => true,
        Link::In | Link::Of if order.verb().is_some_and(|verb| verb.is(Trait::Neutral)) => true,
        _ => {
            ban.has(Link::With)
                || term.link == Link::Subject
                || ban.terms.iter().any(|t| t.link == Link::Subject)
        }
    }
}
