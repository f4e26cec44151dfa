//! The parser's state: the finished clauses, the open one, and where the next word goes in it.

use super::clause::{Clause, ClauseTerm};
use super::dictionary::Word;
use super::grammar::{Firmness, LightVerb, Link};

#[derive(Default)]
pub struct Builder<'a> {
    pub finished: Vec<Clause<'a>>,
    pub clause: Clause<'a>,
    /// The link that the next term gets.
    pub link: Link,
    /// The phrase number that the next term gets.
    pub phrase: u16,
    /// The current phrase began with an article.
    pub after_article: bool,
    /// The next term continues a list.
    pub in_list: bool,
    /// The negation came from a verb such as "skip", which does not reach past "and".
    pub negated_by_skip: bool,
    /// A form of "be" has been read.
    pub after_be: bool,
    /// The negation is "no" or "avoid", after which a noun is likelier than a verb.
    pub expects_noun: bool,
    /// Inside parentheses, the link to go back to when they close.
    pub outer_link: Option<Link>,
}

impl<'a> Builder<'a> {
    /// Ends the open clause and starts an empty one.
    pub fn finish_clause(&mut self) {
        let old = std::mem::take(self);
        self.finished = old.finished;
        self.phrase = old.phrase + 1;
        if !old.clause.terms.is_empty() || old.clause.negative {
            self.finished.push(old.clause);
        }
    }

    /// Starts a phrase whose terms get `link`.
    pub fn open(&mut self, link: Link) {
        self.link = link;
        self.after_article = false;
        self.in_list = false;
        self.end_phrase();
    }

    /// Starts what follows a verb: a complement after "be", and otherwise an object.
    pub fn open_after_verb(&mut self) {
        self.open(if self.after_be {
            Link::Complement
        } else {
            Link::Object
        });
    }

    /// Makes the next term start a new phrase, with the same link.
    pub fn end_phrase(&mut self) {
        self.phrase += 1;
    }

    /// The latest term, if it is in the current phrase.
    pub fn last_in_phrase(&self) -> Option<ClauseTerm<'a>> {
        self.clause
            .terms
            .last()
            .copied()
            .filter(|last| last.phrase == self.phrase)
    }

    /// Adds `word` to the clause as a term.
    pub fn push(&mut self, word: Word<'a>) {
        let mut list = self.last_in_phrase().and_then(|last| last.list);
        if let Some(&last) = self.clause.terms.last()
            && self.in_list
            && last.link == self.link
        {
            list = last.list.or(Some(self.phrase));
            for term in &mut self.clause.terms {
                if term.phrase == last.phrase {
                    term.list = list;
                }
            }
        }
        self.in_list = false;
        self.clause.terms.push(ClauseTerm {
            word,
            link: self.link,
            phrase: self.phrase,
            list,
            has_article: self.after_article,
        });
    }

    pub fn negate(&mut self, firmness: Firmness) {
        let clause = &mut self.clause;
        if !self.after_be && clause.light_verb.is_none() {
            clause.reread_as_subject();
        }
        clause.negative = !clause.negative;
        // A plain "not" leaves the firmness as it is, except that "may not" is a ban and no longer
        // a permission.
        if firmness != Firmness::Plain || clause.firmness == Firmness::May {
            clause.firmness = firmness;
        }
        self.open_after_verb();
    }

    /// Reads "skip X" as "do not use X", unless the word is not the verb of the clause.
    pub fn skip(&mut self, word: Word<'a>) {
        if self.link.is_circumstance() || self.clause.has_verb() && !self.after_be {
            return self.push(word);
        }
        self.negated_by_skip = true;
        self.clause.light_verb = Some(LightVerb::Use);
        self.negate(Firmness::Plain);
        self.end_phrase();
    }
}
