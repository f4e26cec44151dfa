//! A clause: what is to be done or not done, to what, where, when and how firmly.

use super::grammar::{Class, Force, Light, Link, Trait};
use super::lexicon::Kind;
use super::outline::Sentence;
use super::parser::parse;
use super::stem::Key;
use super::words::{self, Word};

/// Past this many words a sentence is prose, and its parse would be a guess.
const LONGEST: usize = 60;

/// The run of the terms that a sentence takes from the headings above it.
pub const INHERITED: u16 = u16::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Term<'a> {
    pub word: Word<'a>,
    pub link: Link,
    /// Neighbouring words that make up one noun phrase share a run.
    pub run: u16,
    /// Runs joined by "or" or "and" share a list; 0 is none.
    pub list: u16,
    /// Whether its run follows "a", "the" or the like.
    pub article: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Clause<'a> {
    pub terms: Vec<Term<'a>>,
    pub negative: bool,
    pub force: Force,
    pub light: Option<Light>,
    /// It has a subject, as opposed to being an order.
    pub statement: bool,
    pub modal: bool,
    /// Where "all" or "every" stands, if anywhere.
    pub all: Option<Link>,
    pub free: bool,
    pub unattended: bool,
    pub only: bool,
    pub also: bool,
    /// It comes after the clause before it.
    pub then: bool,
    /// It leans on other text: "it", "otherwise".
    pub refers: bool,
    /// It is a label or a list of names rather than an instruction.
    pub fragment: bool,
    /// It has a list joined by "or".
    pub either: bool,
    /// A hash of the words that the parse passed over, though they carry some meaning.
    pub residue: Key,
    /// Its number is a lower (true) or upper bound.
    pub bound: Option<bool>,
    /// It was read between the lines of another clause.
    pub implied: bool,
    /// It says to take something away, which only an order to keep or add just that contradicts.
    pub removal: bool,
}

impl Term<'_> {
    pub fn is(&self, wanted: Trait) -> bool {
        self.word.is(wanted)
    }

    pub fn is_near(&self, other: &Term) -> bool {
        self.word.meaning.near == other.word.meaning.near
    }

    pub fn is_near_to(&self, text: &str) -> bool {
        self.word.meaning.near == words::word(text).meaning.near
    }

    pub fn is_weak(&self) -> bool {
        self.is(Trait::Weak) && !self.is(Trait::Code)
    }
}

impl<'a> Clause<'a> {
    pub fn linked(&self, link: Link) -> impl Iterator<Item = &Term<'a>> + Clone {
        self.terms.iter().filter(move |term| term.link == link)
    }

    pub fn has(&self, link: Link) -> bool {
        self.linked(link).next().is_some()
    }

    pub fn verb(&self) -> Option<&Term<'a>> {
        self.linked(Link::Verb).next()
    }

    pub fn mentions(&self, other: &Term) -> bool {
        self.terms.iter().any(|term| term.is_near(other))
    }

    pub fn is_universal(&self) -> bool {
        self.all.is_some() || self.free
    }

    pub fn uses(&self) -> bool {
        matches!(self.light, Some(Light::Use | Light::Prefer))
    }

    pub fn has_main(&self) -> bool {
        self.terms.iter().any(|term| term.link.is_main())
    }

    pub fn has_verb(&self) -> bool {
        self.light.is_some() || self.has(Link::Verb)
    }

    /// Makes what has been read so far the subject.
    pub fn take_subject(&mut self) {
        for at in (0..self.terms.len()).rev() {
            let next = self
                .terms
                .get(at + 1)
                .filter(|next| next.link == Link::Subject && !next.article)
                .map(|next| next.run);
            let term = &mut self.terms[at];
            if term.link == Link::Verb && !term.is(Trait::Ing) {
                // "Commit" in "commit messages are" was no verb after all.
                term.run = next.unwrap_or(term.run);
            } else if term.link != Link::Object {
                continue;
            }
            (term.link, self.statement) = (Link::Subject, true);
        }
    }
}

/// What the headings and lead-ins above the last sentence mean for it, kept because the next one mostly shares them.
#[derive(Default)]
pub struct Context<'a> {
    above: Vec<(usize, &'a str)>,
    negated: bool,
    scope: Vec<Word<'a>>,
}

impl<'a> Context<'a> {
    /// The clauses of a sentence, with the polarity and scope that its headings and lead-in give them.
    pub fn read(&mut self, sentence: &Sentence<'a, '_>) -> Vec<Clause<'a>> {
        let words = words::split(sentence.text);
        if words.len() > LONGEST || sentence.text.ends_with('?') {
            return Vec::new();
        }
        let mut clauses = parse(&words);
        let above = || sentence.headings.iter().chain(sentence.leads);
        if !self.above.iter().eq(above()) {
            self.above = above().copied().collect();
            (self.negated, self.scope) = context(sentence);
        }
        for (index, clause) in clauses.iter_mut().enumerate() {
            clause.negative |= self.negated && index == 0;
            let is_sentence =
                sentence.text.ends_with(['.', '!']) || clause.terms.iter().any(|term| term.article);
            let has_verb = clause
                .verb()
                .is_some_and(|verb| is_sentence || verb.is(Trait::Verb));
            clause.fragment = !(has_verb
                || clause.light.is_some()
                || clause.modal
                || clause.statement
                || clause.negative
                || index == 0 && is_sentence);
            clause.terms.extend(self.scope.iter().map(|&word| Term {
                word,
                link: Link::When,
                run: INHERITED,
                list: 0,
                article: false,
            }));
        }
        clauses
    }
}

/// Whether the text above a sentence forbids it ("Never:"), and the words that narrow it ("## Python").
fn context<'a>(sentence: &Sentence<'a, '_>) -> (bool, Vec<Word<'a>>) {
    let (mut negated, mut scope) = (false, Vec::new());
    // A file's title names the project, not a part of it.
    let headings = sentence
        .headings
        .iter()
        .filter(|(level, title)| *level > 1 || title.split(' ').nth(1).is_none());
    for (_, text) in headings.chain(sentence.leads) {
        let words = words::split(text);
        let is_content = |word: &&Word| word.class() == Class::Content && !word.is(Trait::Weak);
        let forbids = words
            .iter()
            .any(|word| matches!(word.class(), Class::Not(_) | Class::Banned));
        let is_mixed = words
            .iter()
            .any(|word| matches!(word.class(), Class::And | Class::Or));
        let is_plain_ban = forbids && !is_mixed && words.iter().filter(is_content).count() <= 1;
        negated |= is_plain_ban;
        if forbids && !is_mixed && !is_plain_ban {
            scope.extend(words.iter().filter(is_content));
        }
        let narrows = |word: &Word| {
            matches!(
                word.class(),
                Class::Link(
                    Link::When
                        | Link::If
                        | Link::Unless
                        | Link::In
                        | Link::On
                        | Link::Before
                        | Link::After
                )
            ) || (word.class() == Class::Link(Link::For) && word.text.starts_with('F'))
        };
        let condition = words.iter().position(narrows).unwrap_or(words.len());
        let names_a_part = |word: &&Word| {
            word.kind() == Some(Kind::Setting) || word.is(Trait::Part) || word.text.contains('/')
        };
        scope.extend(
            words[..condition]
                .iter()
                .filter(names_a_part)
                .chain(words[condition..].iter().filter(is_content)),
        );
    }
    (negated, scope)
}
