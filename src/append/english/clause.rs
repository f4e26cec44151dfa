//! A clause: what is to be done or not done, to what, where, when and how firmly.

use super::dictionary::Word;
use super::grammar::{Bound, Firmness, LightVerb, Link, Tag};

/// The phrase number of the terms that a sentence takes from the headings above it.
pub const HEADING_PHRASE: u16 = u16::MAX;

/// A content word in its place in a clause.
#[derive(Clone, Copy, Debug)]
pub struct ClauseTerm<'a> {
    pub word: Word<'a>,
    pub link: Link,
    /// The words of one noun phrase, such as "commit messages", share this number.
    pub phrase: u16,
    /// Phrases that are joined by "or" or "and" share this number.
    pub list: Option<u16>,
    /// Whether its phrase follows "a", "the" or the like.
    pub has_article: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Clause<'a> {
    pub terms: Vec<ClauseTerm<'a>>,
    /// It forbids or denies.
    pub negative: bool,
    pub firmness: Firmness,
    pub light_verb: Option<LightVerb>,
    /// It has a subject ("logs are JSON"), as opposed to being an order ("log as JSON").
    pub is_statement: bool,
    /// It has a word such as "must" or "may".
    pub has_modal: bool,
    /// Where "all" or "every" stands, if anywhere.
    pub all: Option<Link>,
    /// It says "freely" or the like.
    pub freely: bool,
    /// It says "automatically" or the like.
    pub unattended: bool,
    /// It says "only".
    pub only: bool,
    /// It says "also".
    pub also: bool,
    /// It says "then", so it is done after the clause before it.
    pub then: bool,
    /// It points at other text, with a word such as "it" or "otherwise".
    pub refers_back: bool,
    /// It is a label or a list of names rather than an instruction.
    pub is_fragment: bool,
    /// It has a list that is joined by "or".
    pub has_alternatives: bool,
    pub bound: Option<Bound>,
    /// It is not written out, but follows from another clause.
    pub is_implied: bool,
    /// It follows from an order to take something away, such as "remove the comments".
    pub is_removal: bool,
}

impl<'a> ClauseTerm<'a> {
    /// A term that is in no list and has no article.
    pub fn new(word: Word<'a>, link: Link, phrase: u16) -> Self {
        Self {
            word,
            link,
            phrase,
            list: None,
            has_article: false,
        }
    }

    pub fn is(&self, tag: Tag) -> bool {
        self.word.is(tag)
    }

    /// Whether the two are the same word or synonyms.
    pub fn matches(&self, other: &ClauseTerm) -> bool {
        self.word.meaning.concept == other.word.meaning.concept
    }

    pub fn is_vague(&self) -> bool {
        self.is(Tag::Vague) && !self.is(Tag::Code)
    }
}

impl<'a> Clause<'a> {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = &ClauseTerm<'a>> + Clone {
        self.terms.iter().filter(move |term| term.link == link)
    }

    /// The terms that can tell one instruction from another. Vague words cannot, and neither can
    /// what follows "even if", because the instruction holds with or without it.
    pub fn distinctive_terms(&self) -> impl Iterator<Item = &ClauseTerm<'a>> + Clone {
        self.terms
            .iter()
            .filter(|term| !term.is_vague() && term.link != Link::Even)
    }

    /// The distinctive terms that `other` does not mention.
    pub fn terms_beyond(&self, other: &Clause) -> impl Iterator<Item = &ClauseTerm<'a>> + Clone {
        self.distinctive_terms()
            .filter(|term| !other.mentions(term))
    }

    pub fn has(&self, link: Link) -> bool {
        self.linked(link).next().is_some()
    }

    /// Its verb, unless that is a light verb.
    pub fn verb(&self) -> Option<&ClauseTerm<'a>> {
        self.linked(Link::Verb).next()
    }

    pub fn verb_is(&self, tag: Tag) -> bool {
        self.verb().is_some_and(|verb| verb.is(tag))
    }

    pub fn mentions(&self, other: &ClauseTerm) -> bool {
        self.terms.iter().any(|term| term.matches(other))
    }

    /// Whether it says that it applies to everything.
    pub fn is_universal(&self) -> bool {
        self.all.is_some() || self.freely
    }

    /// Whether its verb is "use", "prefer" or the like.
    pub fn says_use(&self) -> bool {
        matches!(self.light_verb, Some(LightVerb::Use | LightVerb::Prefer))
    }

    pub fn has_main_part(&self) -> bool {
        self.terms.iter().any(|term| term.link.is_main())
    }

    pub fn has_verb(&self) -> bool {
        self.light_verb.is_some() || self.has(Link::Verb)
    }

    /// Makes the main terms so far the subject. The parser takes a clause for an order until a
    /// word such as "is" or "must" shows that it is a statement.
    pub fn reread_as_subject(&mut self) {
        for at in (0..self.terms.len()).rev() {
            let next = self.terms.get(at + 1).copied();
            let term = &mut self.terms[at];
            if term.link == Link::Verb && !term.is(Tag::EndsInIng) {
                // In "commit messages are short", "commit" was taken for a verb, but it belongs to
                // the noun phrase after it.
                if let Some(next) = next
                    && next.link == Link::Subject
                    && !next.has_article
                {
                    term.phrase = next.phrase;
                }
            } else if term.link != Link::Object {
                continue;
            }
            term.link = Link::Subject;
            self.is_statement = true;
        }
    }

    /// Makes the subject the object, so that "logs are stored" reads as "store logs".
    pub fn reread_as_passive(&mut self) {
        for term in &mut self.terms {
            if term.link == Link::Subject {
                term.link = Link::Object;
            }
        }
    }
}
