//! The part of the parser that reads what joins phrases and clauses: prepositions, conjunctions,
//! commas and colons.

use super::builder::Builder;
use super::dictionary::Word;
use super::grammar::{Bound, Class, Firmness, LightVerb, Link, Tag};
use super::verbs::is_base_form;

/// Whether these words start with an order of their own, as opposed to continuing a list.
pub fn starts_an_order(words: &[Word]) -> bool {
    let is_urged = matches!(
        words.first().map(Word::class),
        Some(Class::Filler | Class::Just)
    );
    let mut words = words.iter().skip_while(|word| {
        matches!(
            word.class(),
            Class::Filler | Class::Just | Class::Person | Class::Also
        )
    });
    let Some(first) = words.next() else {
        return false;
    };
    match first.class() {
        Class::Not(_)
        | Class::Modal(Firmness::Strong)
        | Class::Skip
        | Class::Waived
        | Class::Then => true,
        Class::Light(_) => is_base_form(first),
        Class::Content if is_base_form(first) => match words.next().map(Word::class) {
            Some(Class::Article | Class::All | Class::Then | Class::Pronoun) => true,
            Some(Class::Comma) => false,
            Some(_) => first.is(Tag::Verb),
            // A verb at the very end is an order only after a word such as "please".
            None => first.is(Tag::Verb) && is_urged,
        },
        _ => false,
    }
}

pub fn preposition(builder: &mut Builder, word: Word, link: Link, rest: &[Word]) {
    let next = rest.first();
    let before_verb =
        next.is_some_and(|next| matches!(next.class(), Class::Light(_)) || next.is(Tag::Verb));
    let before_ing_verb = before_verb && next.is_some_and(|next| next.is(Tag::EndsInIng));
    let before_base_verb = before_verb && next.is_some_and(is_base_form);
    let before_amount = rest.len() > 1 && rest[0].is(Tag::Number);
    let clause = &mut builder.clause;
    let at_start = clause.terms.is_empty() && builder.link.is_main();
    let verb_is_turn = clause
        .verb()
        .is_some_and(|verb| verb.word.is_spelled(&["turn"]));
    match link {
        // The order starts only after "it is fine to" or "you are not to".
        Link::To | Link::Of
            if at_start && (link == Link::Of || clause.light_verb.is_none() || before_verb) =>
        {
            builder.after_be = false;
            builder.open(Link::Object);
        }
        // "Turn logging off" is "disable logging".
        Link::From if word.text == "off" && verb_is_turn => {
            clause.terms.retain(|term| term.link != Link::Verb);
            builder.skip(Word::new("disable"));
        }
        // "Keep secrets out of logs" is "do not write secrets in logs".
        Link::From if word.text != "from" && clause.light_verb == Some(LightVerb::Keep) => {
            clause.negative = !clause.negative;
            clause.light_verb = Some(LightVerb::Make);
            builder.open(Link::In);
        }
        // "Under 80 characters" and "within 5 seconds" are limits.
        Link::Under | Link::In if before_amount && word.text != "in" => {
            clause.bound = Some(Bound::Upper)
        }
        // "Save time by skipping the tests" also orders the skipping.
        Link::By if before_ing_verb => builder.finish_clause(),
        Link::Without | Link::Unless | Link::Before | Link::After | Link::Instead | Link::Even => {
            builder.open(link)
        }
        // The alternative has ended in "use tabs instead of spaces *in* Makefiles".
        _ if builder.link == Link::Instead && clause.has(Link::Instead) => builder.open(link),
        // The condition goes on in "when pushing *to* main".
        _ if builder.link.is_circumstance() && !link.is_circumstance() => builder.end_phrase(),
        // "Use Black to format" is "use Black for formatting".
        Link::To if before_base_verb && clause.says_use() => builder.open(Link::For),
        // "Prefer tabs to spaces" is "use tabs instead of spaces".
        Link::To if clause.light_verb == Some(LightVerb::Prefer) && clause.has(Link::Object) => {
            builder.open(Link::Instead)
        }
        _ => builder.open(link),
    }
}

/// Reads "over", as in "over 80 lines", "prefer tabs over spaces" or "send it over HTTPS".
pub fn over(builder: &mut Builder, rest: &[Word]) {
    if rest.first().is_some_and(|next| next.is(Tag::Number)) {
        builder.clause.bound = Some(Bound::Lower);
    } else if !builder.clause.verb_is(Tag::Verb) && builder.clause.has_main_part() {
        builder.open(Link::Instead);
    } else {
        builder.open(Link::With);
    }
}

/// Reads "and", "or" or a comma, which either continues a list or starts a new clause.
pub fn conjunction(builder: &mut Builder, class: Class, rest: &[Word]) {
    let clause = &builder.clause;
    // This comma ends a leading condition: "Before committing, run the tests".
    if class == Class::Comma && !clause.has_main_part() {
        return builder.open(Link::Object);
    }
    let next = rest.first().map(Word::class);
    let after_verb = clause
        .terms
        .last()
        .is_some_and(|term| term.link == Link::Verb);
    // "Use tabs, not spaces" is one clause.
    let rejects_alternative =
        !clause.negative && matches!(next, Some(Class::Not(_))) && !starts_an_order(&rest[1..]);
    // In "never push to main or delete a tag", "never" holds for both clauses.
    let shares_negation = clause.negative
        && !builder.negated_by_skip
        && matches!(next, Some(Class::Content | Class::Light(_)))
        && (class != Class::Comma || after_verb);
    let starts_clause =
        starts_an_order(rest) && !rejects_alternative && (class != Class::Or || shares_negation);

    if after_verb && next == Some(Class::Content) && class != Class::And {
        // The verbs of "edit or delete files" share their object.
        builder.open(Link::Verb);
    } else if starts_clause {
        let firmness = clause.firmness;
        builder.finish_clause();
        builder.clause.has_alternatives = class == Class::Or;
        if shares_negation {
            builder.clause.negative = true;
            builder.clause.firmness = firmness;
        }
        return;
    }
    builder.clause.has_alternatives |= class == Class::Or;
    builder.end_phrase();
    builder.in_list = true;
}

pub fn colon(builder: &mut Builder, rest: &[Word]) {
    let in_condition = builder.link.is_circumstance();
    let clause = &mut builder.clause;
    if clause.terms.is_empty() {
        return;
    }
    if clause.light_verb.is_some() || clause.negative {
        // "Use one tool: pnpm" goes on with the object.
        builder.open(Link::Object);
    } else if starts_an_order(rest) && !in_condition {
        // In "Tests: never mock", the words before the colon say where the order applies.
        clause.terms.retain(|term| !term.is(Tag::Label));
        for term in &mut clause.terms {
            term.link = Link::When;
        }
        builder.open(Link::Object);
    } else {
        // "Timeout: 30 seconds" is "the timeout is 30 seconds".
        clause.reread_as_subject();
        builder.after_be = !in_condition;
        builder.open_after_verb();
    }
}
