//! Appended sentences that only repeat what is already in force.
//!
//! Leaving out an instruction by mistake is far worse than sending one twice, so every doubt keeps the sentence.

use super::clause::{Clause, INHERITED, Term};
use super::grammar::{Class, Force, Light, Link, Trait};
use super::outline::Sentence;
use super::stem::Key;
use super::words::{self, Word};

/// Whether the text around an appended sentence would still make sense without it.
pub fn can_be_spared(sentence: &Sentence) -> bool {
    !sentence.structural && sentence.leads.is_empty() && !leans(sentence.rest)
}

/// Whether the text after a sentence may qualify it or point back at it.
fn leans(rest: &str) -> bool {
    let words = words::split(rest.split(". ").next().unwrap_or_default());
    let points_back = |word: &words::Word| {
        word.class() == Class::Pronoun
            || ["this", "that", "these", "those", "same", "exception"]
                .iter()
                .any(|w| word.text.eq_ignore_ascii_case(w))
    };
    let opener = words.first().map(words::Word::class);
    words.iter().take(3).any(points_back)
        || words.iter().any(|word| word.class() == Class::Pronoun)
        || matches!(
            opener,
            Some(
                Class::Link(_)
                    | Class::Break
                    | Class::Then
                    | Class::And
                    | Class::Or
                    | Class::Only
                    | Class::Comma
            )
        )
}

/// Whether a sentence is close enough to another that it might set it aside in a way that no rule here knows.
pub fn may_overrule(between: &[Clause], repeated: &[Clause], is_appended: bool) -> bool {
    let terms = || between.iter().flat_map(|clause| &clause.terms);
    let is_kin = |a: &Term, b: &Term| {
        let family = a.word.meaning.family;
        a.is_near(b) && !a.is_weak() || family.is_some() && family == b.word.meaning.family
    };
    let is_bare_choice = |clause: &Clause| {
        clause.uses() && clause.terms.iter().all(|term| term.link == Link::Object)
    };
    terms().any(|a| {
        repeated
            .iter()
            .flat_map(|clause| &clause.terms)
            .any(|b| is_kin(a, b))
    }) || is_appended && terms().any(|term| term.is(Trait::Revokes))
        || is_appended && between.iter().any(is_bare_choice) && repeated.iter().any(is_bare_choice)
}

/// Equal for sentences with the same content words, in any order.
pub fn fingerprint(clauses: &[Clause]) -> Key {
    let terms = clauses
        .iter()
        .flat_map(|clause| &clause.terms)
        .filter(|term| term.run != INHERITED);
    terms.fold(0, |sum: Key, term| sum.wrapping_add(term.word.meaning.same))
}

/// Whether the appended `text` says just what `sentence` does.
pub fn repeats(sentence: &Sentence, clauses: &[Clause], text: &str, appended: &[Clause]) -> bool {
    if clauses.is_empty() || clauses.len() != appended.len() {
        return false;
    }
    let is_verbatim = sentence.text.split_whitespace().eq(text.split_whitespace());
    stands_alone(sentence, &clauses[0])
        && literals(sentence.text).eq(literals(text))
        && clauses
            .iter()
            .zip(appended)
            .all(|(old, new)| says_the_same(old, new, is_verbatim))
}

/// Whether a sentence holds by itself, and not just as a step, under a topic or with an exception after it.
fn stands_alone(sentence: &Sentence, clause: &Clause) -> bool {
    let goes_beyond = |text: &str, narrows: &dyn Fn(&Word) -> bool| {
        words::split(text).iter().any(|word| {
            narrows(word)
                && !clause
                    .terms
                    .iter()
                    .any(|t| t.word.meaning.near == word.meaning.near)
        })
    };
    let is_telling = |word: &Word| {
        word.class() == Class::Content && !word.is(Trait::Weak) && !word.is(Trait::Label)
    };
    let qualifies = |word: &Word| {
        matches!(
            word.class(),
            Class::Link(Link::Unless | Link::If) | Class::Break | Class::Only
        ) || word.is(Trait::Revokes)
    };
    let is_step = sentence.structural
        && !sentence.headings.is_empty()
        && !clause.negative
        && clause.force != Force::Strong;
    !is_step
        && !sentence
            .headings
            .iter()
            .any(|(level, title)| *level > 1 && goes_beyond(title, &|word| word.is(Trait::Area)))
        && !sentence
            .leads
            .iter()
            .any(|(_, lead)| goes_beyond(lead, &is_telling))
        && !words::split(sentence.rest).iter().take(3).any(qualifies)
}

/// Quoted text and symbols, in which every character counts: `"yes"`, `*`, `_private`.
fn literals(text: &str) -> impl Iterator<Item = &str> {
    let is_literal = |chunk: &&str| {
        let bare = chunk.trim_end_matches(['.', ',', ':']);
        !chunk.contains(char::is_alphanumeric)
            || bare.starts_with('\'')
            || bare.starts_with('_') != bare.ends_with('_')
    };
    text.split(['"', '“', '”'])
        .skip(1)
        .step_by(2)
        .chain(text.split_whitespace().filter(is_literal))
}

fn says_the_same(old: &Clause, new: &Clause, is_verbatim: bool) -> bool {
    // A rule for everything covers the same rule under a heading, and not the reverse.
    let scope = |clause: &Clause| {
        clause
            .terms
            .iter()
            .filter(|t| t.run == INHERITED)
            .map(|t| t.word.meaning.same)
            .collect::<Vec<_>>()
    };
    if old.negative != new.negative
        || new.refers && new.terms.len() < 3
        || !scope(old).iter().all(|key| scope(new).contains(key))
    {
        return false;
    }
    if is_verbatim {
        return true;
    }
    let marks = |c: &Clause| {
        (
            c.free,
            c.unattended,
            c.only,
            c.also,
            c.then,
            c.refers,
            c.bound,
            c.either,
            c.residue,
        )
    };
    let is_as_firm = match (old.force, new.force) {
        (Force::Plain | Force::Strong, Force::Plain | Force::Strong) => true,
        (Force::Soft, Force::Plain) => old.light == Some(Light::Prefer),
        (Force::Soft, Force::Hedged) | (Force::Hedged, Force::Soft) => true,
        (old, new) => old == new,
    };
    // "Run all tests" asks for more than "run tests".
    let widens = new.all == Some(Link::Object)
        && old.all.is_none()
        && old.force != Force::Strong
        && !new.negative;
    let words = |clause: &Clause| {
        clause
            .terms
            .iter()
            .filter(|term| term.run != INHERITED)
            .count()
    };
    let (old_terms, new_terms) = (&old.terms[..words(old)], &new.terms[..words(new)]);
    let mut unused: Vec<&Term> = old_terms.iter().collect();
    let mut partner = |term: &Term| {
        Some(unused.remove(unused.iter().position(|other| is_same_word(other, term))?))
    };
    let Some(pairs) = new_terms
        .iter()
        .map(|term| Some((partner(term)?, term)))
        .collect::<Option<Vec<_>>>()
    else {
        return false;
    };
    unused.is_empty()
        && marks(old) == marks(new)
        && is_as_firm
        && !widens
        && same_verb(old, new)
        && same_shape(old, new, &pairs)
}

fn is_same_word(a: &Term, b: &Term) -> bool {
    let bare = |text: &str| text.trim_end_matches("()").trim_end_matches('/').to_owned();
    let is_identifier = |term: &Term| {
        term.is(Trait::Proper)
            && term.word.kind().is_none()
            && term.word.text.chars().skip(1).any(char::is_uppercase)
    };
    let is_literal = [a, b]
        .iter()
        .any(|term| term.is(Trait::Code) || is_identifier(term));
    a.word.meaning.same == b.word.meaning.same
        && (!is_literal || bare(a.word.text) == bare(b.word.text))
}

/// Whether the light verbs, which are not among the terms, come to the same.
fn same_verb(old: &Clause, new: &Clause) -> bool {
    let either = |test: &dyn Fn(&Clause, &Clause) -> bool| test(old, new) || test(new, old);
    let ends_in_quality = |clause: &Clause| {
        clause.terms.last().is_some_and(|last| {
            last.word.kind().is_some() || last.list != 0 || clause.bound.is_some()
        })
    };
    let has_means = |clause: &Clause| {
        clause.has(Link::With)
            || clause
                .terms
                .iter()
                .any(|t| t.link == Link::In && t.word.kind().is_some())
    };
    old.light == new.light
        || old.uses() && new.uses()
        || either(&|a, b| match (a.light, b.light) {
            (Some(Light::Need), Some(Light::Make)) => a.statement,
            (Some(Light::Keep), _) => ends_in_quality(a) || b.light.is_none() && b.verb().is_none(),
            (Some(Light::Use | Light::Prefer), Some(Light::Make)) => has_means(b),
            (Some(Light::Use | Light::Prefer), None) => {
                has_means(b)
                    || b.verb().is_none()
                    || a.terms.iter().any(|t| t.link == Link::Subject)
            }
            (Some(Light::Make), None) => b.verb().is_none(),
            _ => false,
        })
}

/// Whether the same words also stand in the same relations.
fn same_shape(old: &Clause, new: &Clause, pairs: &[(&Term, &Term)]) -> bool {
    use Link::*;
    let keeps = old.light == Some(Light::Keep) || new.light == Some(Light::Keep);
    let link_holds = |&(a, b): &(&Term, &Term)| match (a.link, b.link) {
        (Object, Object) => {
            a.is(Trait::Plural) == b.is(Trait::Plural) || old.all.is_some() || new.all.is_some()
        }
        (one, other) if one == other => true,
        (In, Under) | (Under, In) => true,
        (For, In | On | To) | (In | On | To, For) => {
            old.light.is_some() && new.light.is_some() && a.word.kind().is_none()
        }
        (one, other) if one.is_main() && other.is_main() => true,
        (main, other) | (other, main) if main.is_main() => {
            matches!(other, For | With | In | Of | As | To | On)
        }
        _ => false,
    };
    let pair_holds = |(a, b): (&Term, &Term), (c, d): (&Term, &Term)| {
        let is_swapped = a.link != b.link && a.link == d.link && b.link == c.link;
        // The pairs are in the new clause's order, so `b` comes before `d`.
        let is_reversed =
            a.link == c.link && b.link == d.link && std::ptr::from_ref(a) > std::ptr::from_ref(c);
        let is_regrouped =
            a.link == c.link && b.link == d.link && (a.run == c.run) != (b.run == d.run);
        let is_plain_list =
            a.list != 0 && a.list == c.list && b.list == d.list && a.run != c.run && b.run != d.run;
        !is_swapped
            && (keeps && a.link.is_main()
                || !is_regrouped && (!is_reversed || is_plain_list && !old.then))
    };
    pairs.iter().all(link_holds)
        && pairs
            .iter()
            .enumerate()
            .all(|(at, &one)| pairs[at + 1..].iter().all(|&other| pair_holds(one, other)))
}
