//! The part of the parser that finds a clause's verb, and with it the subject and the object.

use super::builder::Builder;
use super::clause::ClauseTerm;
use super::dictionary::Word;
use super::grammar::{Class, Firmness, LightVerb, Link, Tag};

/// Whether a word has the form in which a verb gives an order: no ending, and not a name.
pub fn is_base_form(word: &Word) -> bool {
    !word.is_any(&[
        Tag::Plural,
        Tag::EndsInIng,
        Tag::EndsInEd,
        Tag::Code,
        Tag::ProperName,
    ])
}

/// Reads a noun, verb, adjective or adverb.
pub fn content_word<'a>(builder: &mut Builder<'a>, word: Word<'a>, rest: &[Word<'a>]) {
    let follows_path = builder
        .last_in_phrase()
        .is_some_and(|last| last.is(Tag::Code) && last.word.text.contains('/'));
    // "The `web/` directory" says no more than `web/`.
    if follows_path && word.is(Tag::Folder) {
        return;
    }
    let is_adverb = word.is(Tag::Adverb)
        || word.text.len() > 6 && word.text.ends_with("ly") && !is_known_verb(&word);
    let is_complement = builder.link == Link::Complement && !builder.clause.has_verb();
    if is_adverb && !builder.link.is_circumstance() && !is_complement {
        return builder
            .clause
            .terms
            .push(ClauseTerm::new(word, Link::By, 0));
    }
    if builder.link == Link::Complement && is_passive_verb(builder, &word, rest) {
        builder.clause.reread_as_passive();
        builder.open(Link::Verb);
    } else if builder.link == Link::Object && is_active_verb(builder, &word, rest) {
        builder.clause.reread_as_subject();
        builder.open(Link::Verb);
    }
    builder.push(word);
    if builder.link == Link::Verb {
        builder.open_after_verb();
    }
}

fn may_be_verb(word: &Word) -> bool {
    word.class() == Class::Content && !word.is_any(&[Tag::Code, Tag::Number, Tag::ProperName])
}

fn is_known_verb(word: &Word) -> bool {
    may_be_verb(word) && word.is(Tag::Verb)
}

/// Whether a word after "be" is a verb, as in "logs are *stored*" and "mail is *sent* by".
fn is_passive_verb(builder: &Builder, word: &Word, rest: &[Word]) -> bool {
    let before_link = matches!(rest.first().map(Word::class), Some(Class::Link(_)));
    let is_irregular = is_known_verb(word) && builder.after_be && before_link;
    (word.is(Tag::EndsInEd) || is_irregular)
        && word.value_kind().is_none()
        && !builder.clause.has_verb()
        && !builder.after_article
        && builder.last_in_phrase().is_none()
}

/// Whether a word is the verb of an order ("*run* it") or a statement ("the server *listens*").
fn is_active_verb(builder: &Builder, word: &Word, rest: &[Word]) -> bool {
    let clause = &builder.clause;
    if clause.has_verb() || !may_be_verb(word) {
        return false;
    }
    let is_known = word.is(Tag::Verb);
    if let Some(subject) = builder.last_in_phrase() {
        // Either the subject or its verb ends in "s": "the server listens", "timestamps expire".
        let agrees = word.is(Tag::Plural) != subject.is(Tag::Plural)
            && !word.is_any(&[Tag::EndsInIng, Tag::EndsInEd]);
        let has_later_verb = rest
            .iter()
            .any(|later| matches!(later.class(), Class::Be | Class::Modal(_)));
        return is_known && agrees && !rest.is_empty() && !has_later_verb && !clause.negative;
    }
    let is_noun = builder.after_article
        || word.is(Tag::Plural) && !clause.is_statement
        || word.value_kind().is_some()
        || word.is(Tag::EndsInEd);
    if is_noun {
        return false;
    }
    let next = rest.first().map(Word::class);
    let has_object = matches!(next, Some(Class::Article | Class::All | Class::Link(_)));
    if builder.expects_noun {
        // "Avoid mocking the database" has a verb, and "avoid mocks" has none.
        word.is(Tag::EndsInIng) && (is_known || has_object)
    } else {
        is_known || has_object || !word.is(Tag::Vague)
    }
}

/// Reads a verb such as "use", "write" or "keep".
pub fn light_verb<'a>(builder: &mut Builder<'a>, word: Word<'a>, light: LightVerb) {
    let is_noun = builder.after_article && builder.last_in_phrase().is_none();
    let clause = &mut builder.clause;
    let has_object = clause.terms.iter().any(|term| term.link != Link::Subject)
        && (clause.has_verb() || builder.after_be);
    // "Format code using Black" is "format code with Black".
    if light == LightVerb::Use && word.is(Tag::EndsInIng) && has_object {
        return builder.open(Link::With);
    }
    let is_main_verb = !is_noun
        && clause.light_verb.is_none()
        && (clause.verb().is_none() || builder.link.is_main() && !builder.after_article);
    if !is_main_verb && !builder.after_be && clause.has_main_part() {
        // The noun in "retry a write" is a term. "The use of" and "to add a test" add nothing.
        if builder.link.is_main() && is_noun && light != LightVerb::Use {
            builder.push(word);
        } else {
            builder.end_phrase();
        }
        return;
    }
    if !builder.after_be {
        clause.reread_as_subject();
    } else if light != LightVerb::Need {
        // "Redis is used" is "use Redis".
        clause.reread_as_passive();
    }
    clause.light_verb = Some(light);
    if light == LightVerb::Prefer && clause.firmness == Firmness::Plain {
        clause.firmness = Firmness::Soft;
    }
    builder.open(Link::Object);
}

/// Reads a form of "be".
pub fn be(builder: &mut Builder, rest: &[Word]) {
    builder.clause.reread_as_subject();
    builder.after_be = true;
    // Any article that is longer than "a" or "an" is definite: "the", "our".
    let is_definite = rest
        .first()
        .is_some_and(|next| next.class() == Class::Article && next.text.len() > 2);
    // "`main` is the default branch" is read as "the default branch is `main`".
    if let [name] = &mut builder.clause.terms[..]
        && is_definite
        && (name.word.is_any(&[Tag::Code, Tag::Capital]) || name.word.value_kind().is_some())
    {
        name.link = Link::Complement;
        builder.open(Link::Subject);
    } else {
        builder.open(Link::Complement);
    }
}

/// Reads a word such as "must", "always" or "may".
pub fn modal<'a>(builder: &mut Builder<'a>, word: Word<'a>, firmness: Firmness, rest: &[Word]) {
    let clause = &mut builder.clause;
    // "Do not always X" is not a firm ban, so "always" is kept as a term that an order must match.
    if firmness == Firmness::Strong && clause.negative && clause.terms.is_empty() {
        return builder.push(word);
    }
    clause.has_modal = true;
    if firmness != Firmness::Plain && clause.firmness != Firmness::May {
        clause.firmness = firmness;
    }
    let verb_may_follow = rest.iter().any(|later| later.class() == Class::Content);
    if verb_may_follow && !builder.after_be && clause.light_verb.is_none() {
        clause.reread_as_subject();
        builder.open(Link::Object);
    }
}

/// Reads "keep X up to date" as "edit X", and "leave X untouched" as "do not edit X".
pub fn edit_state<'a>(builder: &mut Builder<'a>, word: Word<'a>) {
    let clause = &mut builder.clause;
    if clause.verb().is_some() {
        return builder.push(word);
    }
    if word.class() == Class::Untouched {
        clause.negative = !clause.negative;
    }
    clause.light_verb = None;
    clause.has_modal = true;
    builder.open(Link::Verb);
    builder.push(Word::new("edit"));
    builder.open(Link::Object);
}
