//! Applies the headings and lead-ins above a sentence to its clauses.

use super::clause::{Clause, ClauseTerm, HEADING_PHRASE};
use super::compare::Reading;
use super::dictionary::Word;
use super::grammar::{Class, Link, Tag};
use super::lexicon::ValueKind;
use super::{parser, tokenizer};
use crate::append::markdown::HeadingLine;
use crate::append::outline::{Lead, Sentence};

/// A sentence of more words than this is not parsed, because the result would be a guess.
const MAX_WORDS: usize = 60;

/// What the text above the latest sentence means for it. One context serves a whole source, because
/// the next sentence usually has the same headings, which then need not be read again.
#[derive(Default)]
pub struct Context<'a> {
    headings: Vec<HeadingLine<'a>>,
    leads: Vec<Lead<'a>>,
    /// The text above forbids what follows, as "Never:" does.
    negates: bool,
    /// The words that confine what follows, such as "Python" in "## Python".
    scope: Vec<Word<'a>>,
}

impl<'a> Context<'a> {
    /// Parses a sentence. A question or a very long sentence gets no clauses.
    pub fn read(&mut self, sentence: &Sentence<'a, '_>) -> Reading<'a> {
        let words = tokenizer::split(sentence.text);
        if words.len() > MAX_WORDS || sentence.text.ends_with('?') {
            return Reading::new(Vec::new());
        }
        if self.headings != sentence.headings || self.leads != sentence.leads {
            *self = Self::above(sentence);
        }
        let mut clauses = parser::parse(&words);
        for (index, clause) in clauses.iter_mut().enumerate() {
            let is_first = index == 0;
            clause.negative |= self.negates && is_first;
            clause.is_fragment = !is_instruction(clause, sentence.text, is_first);
            for word in &self.scope {
                clause
                    .terms
                    .push(ClauseTerm::new(*word, Link::When, HEADING_PHRASE));
            }
        }
        Reading::new(clauses)
    }

    fn above(sentence: &Sentence<'a, '_>) -> Self {
        let mut context = Self {
            headings: sentence.headings.to_vec(),
            leads: sentence.leads.to_vec(),
            ..Self::default()
        };
        for heading in sentence.headings {
            if !heading.is_document_title() {
                context.add(heading.title);
            }
        }
        for lead in sentence.leads {
            context.add(lead.text);
        }
        context
    }

    /// Takes in one heading or lead-in.
    fn add(&mut self, text: &'a str) {
        let words = tokenizer::split(text);
        let forbids = words
            .iter()
            .any(|word| matches!(word.class(), Class::Not(_) | Class::Banned));
        // "Dos and don'ts" forbids only some of what follows.
        let is_mixed = words
            .iter()
            .any(|word| matches!(word.class(), Class::And | Class::Or));
        if forbids && !is_mixed {
            if topic_words(&words).count() <= 1 {
                self.negates = true;
            } else {
                self.scope.extend(topic_words(&words));
            }
        }
        // Every word of a condition ("When releasing") is scope. Before the condition, only the
        // names of parts of the project are.
        let condition = words
            .iter()
            .position(opens_condition)
            .unwrap_or(words.len());
        self.scope
            .extend(words[..condition].iter().filter(|word| names_a_part(word)));
        self.scope.extend(topic_words(&words[condition..]));
    }
}

/// Whether a clause orders or states something, as opposed to being a label or a list of names.
fn is_instruction(clause: &Clause, sentence: &str, is_first: bool) -> bool {
    let is_full_sentence =
        sentence.ends_with(['.', '!']) || clause.terms.iter().any(|term| term.has_article);
    clause.verb_is(Tag::Verb)
        || clause.light_verb.is_some()
        || clause.has_modal
        || clause.is_statement
        || clause.negative
        || is_full_sentence && (is_first || clause.verb().is_some())
}

fn topic_words<'a>(words: &[Word<'a>]) -> impl Iterator<Item = Word<'a>> {
    words
        .iter()
        .copied()
        .filter(|word| word.class() == Class::Content && !word.is(Tag::Vague))
}

fn opens_condition(word: &Word) -> bool {
    use Link::*;
    match word.class() {
        Class::Link(When | If | Unless | In | On | Before | After) => true,
        // "For releases" is a condition, while "Tips for writing" is not.
        Class::Link(For) => word.text.starts_with('F'),
        _ => false,
    }
}

/// Whether a word names a language, a platform, a path or another part of a project.
pub fn names_a_part(word: &Word) -> bool {
    word.value_kind() == Some(ValueKind::Platform)
        || word.is(Tag::ProjectPart)
        || word.text.contains('/')
}
