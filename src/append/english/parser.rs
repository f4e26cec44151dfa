//! Groups words into clauses, in one pass from left to right. It expects orders and plain
//! statements, and never fails.

use super::builder::Builder;
use super::clause::Clause;
use super::dictionary::Word;
use super::grammar::{Class, Firmness, LightVerb, Link, Tag};
use super::{connectives, verbs};

pub fn parse<'a>(words: &[Word<'a>]) -> Vec<Clause<'a>> {
    let has_number = words.iter().any(|word| word.is(Tag::Number));
    let mut builder = Builder::default();
    for (at, &word) in words.iter().enumerate() {
        let rest = &words[at + 1..];
        if builder.link.is_circumstance() && starts_main_clause(&builder.clause, word) {
            builder.open(Link::Object);
        }
        match word.class() {
            // Without a number, a word such as "limit" is an ordinary word.
            Class::Bound(_) if !has_number => verbs::content_word(&mut builder, word, rest),
            _ => read_word(&mut builder, word, rest),
        }
    }
    builder.finish_clause();
    builder.finished
}

/// Whether `word` ends a condition that has no comma, as in "when testing *never* use the network".
fn starts_main_clause(clause: &Clause, word: Word) -> bool {
    match word.class() {
        Class::Banned => true,
        Class::Not(Firmness::Strong)
        | Class::Modal(Firmness::Strong)
        | Class::Light(LightVerb::Use) => {
            verbs::is_base_form(&word) && !clause.has_main_part() && !clause.terms.is_empty()
        }
        _ => false,
    }
}

/// Reads one word. `rest` is the words after it.
fn read_word<'a>(builder: &mut Builder<'a>, mut word: Word<'a>, rest: &[Word<'a>]) {
    let next = rest.first().map(Word::class);
    let before_link = matches!(next, Some(Class::Link(_)));
    let before_ing = rest.first().is_some_and(|next| next.is(Tag::EndsInIng));
    // In "when the tests are not green", the verb and the negation belong to the condition, and
    // must not change the clause as a whole.
    let in_condition = builder.link.is_circumstance();
    let clause = &mut builder.clause;
    match word.class() {
        Class::Content if word.is(Tag::Resides) && before_link && !in_condition => {
            verbs::be(builder, rest)
        }
        Class::Content => verbs::content_word(builder, word, rest),
        Class::Emphasis if next == Some(Class::Content) => verbs::content_word(builder, word, rest),
        Class::Stop if before_ing && !in_condition => builder.negate(Firmness::Plain),
        Class::Stop => {
            word.meaning.class = Class::Content;
            verbs::content_word(builder, word, rest);
        }

        Class::Person => {
            let follows_object = clause.has_verb() && clause.has(Link::Object) && !builder.after_be;
            if follows_object && !in_condition && !builder.in_list {
                builder.open(Link::That);
            }
        }
        Class::Pronoun => {
            // The "it" of "it is fine to" points at nothing.
            let is_placeholder = word.is_spelled(&["it"]) && next == Some(Class::Be);
            clause.refers_back |= !is_placeholder;
        }
        Class::Filler | Class::Emphasis => {}
        Class::Just => clause.only |= clause.has_verb(),
        Class::Only => clause.only = true,
        Class::Also => clause.also = true,
        Class::Unattended => clause.unattended = true,
        Class::Freely => {
            clause.freely = true;
            if clause.has_main_part() && word.is_spelled(&["wherever"]) {
                builder.open(Link::Even);
            }
        }
        Class::Article | Class::All => determiner(builder, word, next),

        Class::Not(_) | Class::Banned | Class::Waived | Class::UpToDate | Class::Untouched
            if in_condition =>
        {
            builder.push(word)
        }
        Class::Not(firmness) => negation(builder, word, firmness, rest),
        Class::Skip => builder.skip(word),
        Class::Banned => {
            builder.negate(Firmness::Plain);
            builder.clause.has_modal = true;
        }
        Class::Waived => builder.negate(Firmness::May),
        Class::UpToDate | Class::Untouched => verbs::edit_state(builder, word),

        Class::Modal(Firmness::Hedged) => clause.firmness = Firmness::Hedged,
        Class::Modal(_) | Class::Be | Class::Light(_) if in_condition => builder.end_phrase(),
        Class::Modal(firmness) => verbs::modal(builder, word, firmness, rest),
        Class::Be => verbs::be(builder, rest),
        Class::Light(light) => verbs::light_verb(builder, word, light),

        Class::Link(link) => connectives::preposition(builder, word, link, rest),
        Class::Over => connectives::over(builder, rest),
        Class::Bound(bound) => {
            clause.bound = Some(bound);
            builder.end_phrase();
        }
        // What is in parentheses is taken for an explanation, which is not compared.
        Class::OpenParenthesis => {
            builder.outer_link = Some(builder.link);
            builder.open(Link::Because);
        }
        Class::CloseParenthesis => {
            let link = builder.outer_link.take().unwrap_or(builder.link);
            builder.open(link);
        }
        Class::And | Class::Or | Class::Comma | Class::Break | Class::Colon
            if builder.outer_link.is_some() =>
        {
            builder.end_phrase()
        }
        Class::And | Class::Or | Class::Comma => {
            connectives::conjunction(builder, word.class(), rest)
        }
        Class::Colon => connectives::colon(builder, rest),
        Class::Break => builder.finish_clause(),
        Class::Then => {
            if next.is_some() && clause.has_main_part() {
                builder.finish_clause();
            }
            builder.clause.then = true;
        }
    }
}

/// Reads an article, or a word such as "all".
fn determiner<'a>(builder: &mut Builder<'a>, word: Word<'a>, next: Option<Class>) {
    let clause = &mut builder.clause;
    if word.class() == Class::All {
        // "Do not run all tests" forbids less than "do not run any tests", so "all" is kept as a
        // term that an order has to match.
        let is_any = word.text.to_lowercase().starts_with("any");
        if clause.negative && !builder.link.is_circumstance() && !is_any {
            return builder.push(word);
        }
        let is_in_subject = !clause.has_verb() && builder.link.is_main();
        clause.all = Some(if is_in_subject {
            Link::Subject
        } else {
            builder.link
        });
    }
    if word.is_spelled(&["this", "these", "those"]) {
        clause.refers_back |= next != Some(Class::Content) || clause.has_verb();
    }
    builder.end_phrase();
    builder.after_article = true;
}

fn negation(builder: &mut Builder, word: Word, firmness: Firmness, rest: &[Word]) {
    let clause = &builder.clause;
    let has_verb = clause.has_verb() || builder.after_be;
    let has_object = clause
        .terms
        .last()
        .is_some_and(|term| !matches!(term.link, Link::Subject | Link::Verb));
    // In "use tabs, not spaces", the negation only turns down an alternative.
    if has_verb && has_object && builder.in_list && !connectives::starts_an_order(rest) {
        return builder.open(Link::Instead);
    }
    builder.negate(firmness);
    let is_symbol = !word.text.is_ascii();
    builder.expects_noun = firmness == Firmness::Soft || word.is_spelled(&["no"]) || is_symbol;
}
