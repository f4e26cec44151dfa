//! Reasons to keep a sentence although it repeats an earlier one word for word.
//!
//! Leaving out an instruction by mistake is far worse than sending it twice, so every test here
//! errs on the side of keeping.

use super::clause::{Clause, ClauseTerm};
use super::compare::Reading;
use super::context::names_a_part;
use super::dictionary::Word;
use super::grammar::{Class, Firmness, Link, Tag};
use super::tokenizer;
use crate::append::markdown::HeadingLine;
use crate::append::outline::Sentence;

/// Whether the text after a sentence may qualify it or point back at it, as "Fix what it finds"
/// does after "Run the linter."
pub fn is_needed_by_next(sentence: &Sentence) -> bool {
    const POINTERS: [&str; 6] = ["this", "that", "these", "those", "same", "exception"];
    let next_sentence = sentence.following.split(". ").next().unwrap_or_default();
    let words = tokenizer::split(next_sentence);
    let continues_it = matches!(
        words.first().map(Word::class),
        Some(
            Class::Link(_)
                | Class::Break
                | Class::Then
                | Class::And
                | Class::Or
                | Class::Only
                | Class::Comma
        )
    );
    continues_it
        || words.iter().take(3).any(|word| word.is_spelled(&POINTERS))
        || words.iter().any(|word| word.class() == Class::Pronoun)
}

/// Whether an earlier sentence holds by itself, and not just as a step, under a lead-in such as
/// "When releasing:", or with an exception after it. Its headings are checked separately.
pub fn original_stands_alone(sentence: &Sentence, reading: &Reading) -> bool {
    let Some(clause) = reading.clauses.first() else {
        return false;
    };
    // "Do it twice" means something else in each place.
    let depends_on_place = reading
        .clauses
        .iter()
        .any(|one| one.refers_back && one.terms.len() < 3);
    // A numbered "never" or "always" is a rule. Other numbered items may be steps of a procedure.
    let is_rule = clause.negative || clause.firmness == Firmness::Strong;
    let is_step = sentence.is_step_or_quote && !sentence.headings.is_empty() && !is_rule;
    let has_exception = tokenizer::split(sentence.following)
        .iter()
        .take(3)
        .any(|word| {
            matches!(
                word.class(),
                Class::Link(Link::Unless | Link::If) | Class::Break | Class::Only
            ) || word.is(Tag::Revokes)
        });
    !depends_on_place
        && !is_step
        && !has_exception
        && !sentence.introduces_more
        && sentence
            .leads
            .iter()
            .all(|lead| is_general_label(lead.text))
}

/// Whether a heading leaves the meaning of the sentences below it as it is. "## Code style" does.
/// "## Billing" may confine them to one part of the project, and "## Don't" reverses them.
pub fn heading_is_general(heading: &HeadingLine) -> bool {
    if heading.level > 1 {
        return is_general_label(heading.title);
    }
    // A top-level heading usually names the project, so it counts only if it clearly says more.
    !tokenizer::split(heading.title)
        .iter()
        .any(|word| match word.class() {
            Class::Not(_) | Class::Banned | Class::Skip => true,
            Class::Link(link) => link.is_circumstance(),
            _ if heading.is_document_title() => word.is(Tag::ProjectPart),
            _ => names_a_part(word),
        })
}

/// Whether a heading or lead-in has only words such as "important", "project" and "rules".
fn is_general_label(text: &str) -> bool {
    tokenizer::split(text)
        .iter()
        .all(|word| match word.class() {
            // "New" and "existing" are vague elsewhere, but "## New code" is a scope.
            Class::Content => {
                word.is_any(&[Tag::Vague, Tag::Label]) && !word.is_spelled(&["new", "existing"])
            }
            Class::Filler | Class::Emphasis | Class::Article | Class::And | Class::Colon => true,
            Class::Modal(Firmness::Strong) => true,
            _ => false,
        })
}

/// Whether a sentence between an original and its repeat might set the original aside, in a way
/// that the conflict rules do not know. "Indent however you like" does so for "Indent with tabs".
pub fn may_overrule(between: &Reading, repeat: &Reading, between_is_appended: bool) -> bool {
    for term in terms(between) {
        let is_related = |other: &ClauseTerm| {
            term.matches(other) && !term.is_vague() || term.word.shares_family(&other.word)
        };
        if terms(repeat).any(is_related) {
            return true;
        }
    }
    // Appends are written to overrule, so less evidence is enough there: a sentence that could not
    // be parsed, a word such as "disregard", or "use X" against "use Y" for any two tools.
    let both_pick_a_tool = between.clauses.iter().any(only_picks_a_tool)
        && repeat.clauses.iter().any(only_picks_a_tool);
    between_is_appended
        && (between.clauses.is_empty()
            || terms(between).any(|term| term.is(Tag::Revokes))
            || both_pick_a_tool)
}

fn terms<'a, 'b>(reading: &'b Reading<'a>) -> impl Iterator<Item = &'b ClauseTerm<'a>> {
    reading.clauses.iter().flat_map(|clause| &clause.terms)
}

fn only_picks_a_tool(clause: &Clause) -> bool {
    clause.says_use() && clause.terms.iter().all(|term| term.link == Link::Object)
}
