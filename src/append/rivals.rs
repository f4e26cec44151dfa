//! Two clauses that fill the same slot with values that exclude each other: "indent with tabs", "indent with spaces".

use super::clause::{Clause, Term};
use super::grammar::{Force, Light, Link, Trait};
use super::lexicon::Kind;

pub fn compete(a: &Clause, b: &Clause) -> bool {
    let is_open = |clause: &Clause| {
        let lists = clause
            .terms
            .iter()
            .any(|t| matches!(t.link, Link::Verb | Link::Complement) && t.is(Trait::Lists));
        clause.implied
            || clause.also
            || clause.either
            || lists && clause.bound.is_none() && !a.only && !b.only
    };
    if is_open(a) || is_open(b) || (a.force == Force::May && b.force == Force::May) {
        return false;
    }
    // Sentences that differ this much are about different things.
    if own(a, b).nth(4).is_some() && own(b, a).nth(4).is_some() {
        return false;
    }
    let mut pairs = own(a, b).flat_map(|x| own(b, a).map(move |y| (x, y)));
    pairs.any(|(x, y)| {
        let (one, other) = (
            Side {
                clause: a,
                value: x,
            },
            Side {
                clause: b,
                value: y,
            },
        );
        rivalry(one, other).is_some_and(|rivalry| same_frame(one, other, rivalry))
    })
}

/// The terms of `clause` that `other` lacks.
fn own<'a, 'b>(
    clause: &'b Clause<'a>,
    other: &'b Clause,
) -> impl Iterator<Item = &'b Term<'a>> + Clone {
    clause
        .terms
        .iter()
        .filter(|term| !term.is_weak() && term.link != Link::Even && !other.mentions(term))
}

#[derive(Clone, Copy)]
struct Side<'a, 'b> {
    clause: &'b Clause<'a>,
    value: &'b Term<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Rivalry {
    /// The lexicon lists both as values of one choice.
    Known,
    Numbers,
    /// Their place in the sentence has room for one only.
    Slot,
}

impl Side<'_, '_> {
    fn run(&self) -> impl Iterator<Item = &Term<'_>> {
        self.clause
            .terms
            .iter()
            .filter(|term| term.run == self.value.run)
    }

    fn verb_is(&self, wanted: Trait) -> bool {
        self.clause.verb().is_some_and(|verb| verb.is(wanted))
    }

    fn is_name(&self) -> bool {
        self.value.is(Trait::Code)
            || self.value.is(Trait::Capital)
            || self.value.word.kind().is_some_and(|k| k != Kind::Quality)
    }

    fn names_a_manner(&self) -> bool {
        self.is_name()
            && !self.value.link.is_circumstance()
            && self.run().any(|term| term.is(Trait::Manner))
    }

    /// Whether the clause says where something is or goes.
    fn locates(&self) -> bool {
        let clause = self.clause;
        let is_place = matches!(
            self.value.link,
            Link::In | Link::On | Link::Under | Link::To | Link::Near
        );
        let is_said = clause.statement && !clause.uses() && clause.light != Some(Light::Need);
        is_place
            && (self.verb_is(Trait::Locates)
                || clause.light == Some(Light::Keep)
                || is_said
                || clause.only)
    }

    /// Whether a known value is being chosen here, rather than saying where the clause applies.
    fn chooses(&self, kind: Kind) -> bool {
        let (clause, value) = (self.clause, self.value);
        let is_head = self.run().last().is_some_and(|last| {
            last.word.meaning.family == value.word.meaning.family
                || last.is_weak() && clause.uses()
                || value.word.implies(&last.word)
        });
        let has_plain_verb = clause.verb().is_none() || self.verb_is(Trait::Neutral);
        match value.link {
            link if link.is_circumstance() => false,
            Link::For | Link::Of | Link::From => false,
            Link::Subject => {
                is_head
                    && clause
                        .linked(Link::Complement)
                        .any(|term| value.word.implies(&term.word))
            }
            _ if kind == Kind::Choice => true,
            Link::Complement | Link::With | Link::As | Link::By => kind == Kind::Quality || is_head,
            Link::Object | Link::Verb if kind == Kind::Quality => {
                is_head || clause.verb().is_none() && !self.describes()
            }
            Link::Object => {
                is_head && (has_plain_verb || clause.statement || self.verb_is(Trait::Yields))
            }
            _ if kind == Kind::Quality => !clause.uses(),
            _ => {
                is_head
                    && (self.locates()
                        || clause.light == Some(Light::Make)
                        || self.verb_is(Trait::Yields))
            }
        }
    }

    /// Whether an adjective picks out the things meant, as in "keep *public* functions short".
    fn describes(&self) -> bool {
        self.clause.light == Some(Light::Keep)
            || self.clause.terms.iter().any(|term| term.link == Link::With)
    }

    fn number(&self) -> Option<Vec<u64>> {
        let text = self
            .value
            .word
            .text
            .trim_start_matches(['v', '$'])
            .trim_end_matches(".x")
            .replace(',', "");
        let spelled = "zero one two three four five six seven eight nine ten"
            .split(' ')
            .position(|n| text.eq_ignore_ascii_case(n));
        spelled.map(|n| vec![n as u64]).or_else(|| {
            text.split(['.', ':', '-'])
                .map(|part| part.parse().ok())
                .collect()
        })
    }
}

fn rivalry(a: Side, b: Side) -> Option<Rivalry> {
    let (x, y) = (a.value, b.value);
    if x.is(Trait::Number) || y.is(Trait::Number) {
        return numbers_clash(a, b).then_some(Rivalry::Numbers);
    }
    if let (Some(kind), Some(_)) = (x.word.kind(), y.word.kind()) {
        let is_choice =
            x.word.meaning.family == y.word.meaning.family && a.chooses(kind) && b.chooses(kind);
        return is_choice.then_some(Rivalry::Known);
    }
    if x.word.kind() == Some(Kind::Quality) || y.word.kind() == Some(Kind::Quality) {
        return None;
    }
    let both = |test: &dyn Fn(Side) -> bool| test(a) && test(b);
    let fills = |side: Side| {
        let (clause, link) = (side.clause, side.value.link);
        let is_job = |term: &Term| {
            term.is(Trait::Ing)
                || term.is(Trait::Role)
                || term.is(Trait::Verb) && !term.is(Trait::Plural)
        };
        let has_job = clause.has(Link::As)
            || clause.linked(Link::For).any(is_job)
            || clause
                .linked(Link::Subject)
                .last()
                .is_some_and(|term| term.is(Trait::Ing) || term.is(Trait::Role));
        let is_bare =
            side.run().count() == 1 && !side.value.article && !side.value.is(Trait::Plural);
        match link {
            _ if side.names_a_manner() => true,
            Link::Object if clause.uses() => {
                has_job || clause.only || clause.has(Link::For) && (side.is_name() || is_bare)
            }
            Link::Object => {
                side.is_name()
                    && (clause.statement && side.verb_is(Trait::Neutral)
                        || side.verb_is(Trait::Yields))
            }
            Link::Complement | Link::As => side.is_name(),
            Link::With | Link::By => side.is_name() || is_bare && clause.verb().is_some(),
            Link::From => side.is_name() && (clause.light == Some(Light::Make) || clause.statement),
            _ => {
                side.locates()
                    && (side.is_name()
                        || side.verb_is(Trait::Locates)
                        || clause.light == Some(Light::Keep) && clause.statement)
            }
        }
    };
    let is_place = |side: Side| side.locates();
    let is_tool = |side: Side| {
        side.value.link == Link::With || side.value.link == Link::Object && side.clause.uses()
    };
    let is_same_slot = x.link == y.link || both(&is_place) || both(&is_tool);
    let is_exclusive = (a.clause.only || b.clause.only)
        && x.link == y.link
        && !x.link.is_circumstance()
        && both(&|side| side.is_name());
    (is_same_slot && both(&fills) || is_exclusive && !x.link.is_main()).then_some(Rivalry::Slot)
}

fn numbers_clash(a: Side, b: Side) -> bool {
    let is_value = |side: Side| {
        let is_scope = side.value.link.is_circumstance() && side.value.link != Link::After
            || side.value.link == Link::Subject;
        side.value.is(Trait::Number)
            && !is_scope
            && !side
                .run()
                .next()
                .is_some_and(|first| first.is(Trait::Counts))
    };
    let (Some(x), Some(y)) = (a.number(), b.number()) else {
        return false;
    };
    if !is_value(a) || !is_value(b) || x.starts_with(&y) || y.starts_with(&x) {
        return false;
    }
    match (a.clause.bound, b.clause.bound) {
        (one, other) if one == other => true,
        (Some(true), _) | (None, Some(false)) => x > y,
        _ => x < y,
    }
}

/// Whether the two clauses are about the same thing once their values are set aside.
fn same_frame(a: Side, b: Side, rivalry: Rivalry) -> bool {
    let rest = |side: Side, other: Side| -> Vec<Link> {
        let is_part_of_value = |term: &Term| {
            let is_beside = term.run == side.value.run;
            let is_kin = term.word.meaning.family.is_some()
                && term.word.meaning.family == side.value.word.meaning.family;
            match rivalry {
                Rivalry::Known => {
                    is_kin
                        || side.value.word.implies(&term.word)
                        || is_beside && term.is(Trait::Number)
                }
                Rivalry::Numbers => {
                    std::ptr::eq(term, side.value)
                        || term.is(Trait::Measure)
                        || is_beside
                            && term.word.kind().is_some()
                            && other.run().any(|t| {
                                t.word.meaning.family == term.word.meaning.family
                                    && t.is(Trait::Unit)
                            })
                        || side.run().any(|t| t.word.implies(&term.word))
                }
                Rivalry::Slot => is_beside,
            }
        };
        let is_plain_verb = |term: &Term| term.link == Link::Verb && term.is(Trait::Neutral);
        own(side.clause, other.clause)
            .filter(|t| !is_part_of_value(t) && !is_plain_verb(t))
            .map(|t| t.link)
            .collect()
    };
    let shares = |test: &dyn Fn(&Term) -> bool| {
        a.clause
            .terms
            .iter()
            .any(|term| test(term) && b.clause.mentions(term))
    };
    if rivalry != Rivalry::Known
        && !shares(&|term| {
            rivalry == Rivalry::Numbers
                || term.run != a.value.run
                || a.names_a_manner() && !term.is_weak()
        })
    {
        return false;
    }
    // "Tabs in Go" and "tabs in Python" agree on the value, and differ in scope.
    if a.value.word.kind() != Some(Kind::Choice)
        && rivalry != Rivalry::Numbers
        && shares(&|t| t.word.kind() == Some(Kind::Choice))
    {
        return false;
    }
    // A rule for everything also covers the other's narrower case.
    let covers = |general: Side, extra: &[Link]| {
        let is_blanket = general.clause.is_universal()
            || general.clause.only
            || general.clause.force == Force::Strong;
        let is_aside = |link: &Link| matches!(link, Link::Verb | Link::That);
        let has_topic =
            shares(&|term| !term.is_weak()) || a.value.word.kind() == Some(Kind::Choice);
        has_topic
            && !general.clause.has(Link::Unless)
            && (extra.iter().all(is_aside) && rivalry != Rivalry::Slot
                || is_blanket && rivalry == Rivalry::Known)
    };
    match (&rest(a, b)[..], &rest(b, a)[..]) {
        ([], []) => true,
        ([], extra) => covers(a, extra),
        (extra, []) => covers(b, extra),
        _ => false,
    }
}
