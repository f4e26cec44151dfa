//! A term that may be a chosen value, and what its place in the clause says about it.

use super::clause::{Clause, ClauseTerm};
use super::grammar::{LightVerb, Link, Tag};
use super::lexicon::ValueKind;

/// A value in its clause, such as "tabs" in "indent with tabs".
#[derive(Clone, Copy)]
pub struct Slot<'a, 'b> {
    pub clause: &'b Clause<'a>,
    pub value: &'b ClauseTerm<'a>,
}

impl Slot<'_, '_> {
    /// The terms of the noun phrase that the value is in.
    pub fn phrase(&self) -> impl Iterator<Item = &ClauseTerm<'_>> {
        self.clause
            .terms
            .iter()
            .filter(|term| term.phrase == self.value.phrase)
    }

    /// Whether the value is the name of something, as opposed to an ordinary word.
    pub fn is_name(&self) -> bool {
        let word = self.value.word;
        word.is_any(&[Tag::Code, Tag::Capital])
            || matches!(
                word.value_kind(),
                Some(ValueKind::Convention | ValueKind::Platform)
            )
    }

    /// Whether the value names a style or format: "*Google* style".
    pub fn names_a_manner(&self) -> bool {
        self.is_name()
            && !self.value.link.is_circumstance()
            && self.phrase().any(|term| term.is(Tag::Manner))
    }

    /// Whether the value is where something is or goes: "tests live in `spec/`".
    pub fn is_location(&self) -> bool {
        let clause = self.clause;
        let is_place = matches!(
            self.value.link,
            Link::In | Link::On | Link::Under | Link::To | Link::Near
        );
        let states_a_fact =
            clause.is_statement && !clause.says_use() && clause.light_verb != Some(LightVerb::Need);
        is_place
            && (clause.verb_is(Tag::Locates)
                || clause.light_verb == Some(LightVerb::Keep)
                || states_a_fact
                || clause.only)
    }

    /// Whether the value is what something is done with: "test with Jest", "use Jest".
    pub fn is_tool(&self) -> bool {
        self.value.link == Link::With || self.value.link == Link::Object && self.clause.says_use()
    }

    /// Whether a value of a family is being chosen ("write it in Python"), as opposed to saying
    /// where the clause applies ("use tabs in Python").
    pub fn is_chosen(&self, kind: ValueKind) -> bool {
        let Self { clause, value } = *self;
        // The phrase is about the value in "use Python", but not in "Python scripts".
        let is_head = self.phrase().last().is_some_and(|last| {
            last.word.shares_family(&value.word)
                || last.is_vague() && clause.says_use()
                || value.word.implies(&last.word)
        });
        let is_adjective = kind == ValueKind::Adjective;
        let has_one_result = clause.verb_is(Tag::Yields);
        match value.link {
            link if link.is_circumstance() => false,
            Link::For | Link::Of | Link::From => false,
            // "Postgres is the database."
            Link::Subject => {
                is_head
                    && clause
                        .linked(Link::Complement)
                        .any(|term| value.word.implies(&term.word))
            }
            _ if kind == ValueKind::Convention => true,
            Link::Complement | Link::With | Link::As | Link::By => is_adjective || is_head,
            Link::Object | Link::Verb if is_adjective => {
                // In "keep public functions short", "public" only picks out the functions meant.
                let picks_out =
                    clause.light_verb == Some(LightVerb::Keep) || clause.has(Link::With);
                is_head || clause.verb().is_none() && !picks_out
            }
            Link::Object => {
                let has_plain_verb = clause.verb().is_none() || clause.verb_is(Tag::NeutralVerb);
                is_head && (has_plain_verb || clause.is_statement || has_one_result)
            }
            _ if is_adjective => !clause.says_use(),
            _ => {
                let says_make = clause.light_verb == Some(LightVerb::Make);
                is_head && (self.is_location() || says_make || has_one_result)
            }
        }
    }

    /// Whether the value's place in the clause has room for one value only. "Use Sentry for error
    /// tracking" excludes another tool for that job, while "use Sentry" excludes nothing.
    pub fn is_exclusive(&self) -> bool {
        let Self { clause, value } = *self;
        let is_name = self.is_name();
        let is_lone_noun =
            self.phrase().count() == 1 && !value.has_article && !value.is(Tag::Plural);
        match value.link {
            _ if self.names_a_manner() => true,
            Link::Object if clause.says_use() => {
                names_a_job(clause)
                    || clause.only
                    || clause.has(Link::For) && (is_name || is_lone_noun)
            }
            Link::Object => {
                let states_a_setting = clause.is_statement && clause.verb_is(Tag::NeutralVerb);
                is_name && (states_a_setting || clause.verb_is(Tag::Yields))
            }
            Link::Complement | Link::As => is_name,
            Link::With | Link::By => is_name || is_lone_noun && clause.verb().is_some(),
            Link::From => {
                is_name && (clause.light_verb == Some(LightVerb::Make) || clause.is_statement)
            }
            _ => {
                let is_kept_there =
                    clause.light_verb == Some(LightVerb::Keep) && clause.is_statement;
                self.is_location() && (is_name || clause.verb_is(Tag::Locates) || is_kept_there)
            }
        }
    }

    /// The value as a number that the clause sets, in parts: "v1.2" is `[1, 2]`. A number that says
    /// where the clause applies ("chapter 12", "if there are 3") is not set by it.
    pub fn number(&self) -> Option<Vec<u64>> {
        const SPELLED: [&str; 11] = [
            "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
        ];
        let link = self.value.link;
        // "Expire after 30 minutes" does set its number.
        let is_scope = link.is_circumstance() && link != Link::After || link == Link::Subject;
        let is_label = self
            .phrase()
            .next()
            .is_some_and(|first| first.is(Tag::NumberedItem));
        if !self.value.is(Tag::Number) || is_scope || is_label {
            return None;
        }
        let text = self.value.word.text;
        if let Some(number) = SPELLED
            .iter()
            .position(|name| text.eq_ignore_ascii_case(name))
        {
            return Some(vec![number as u64]);
        }
        let digits = text
            .trim_start_matches(['v', '$'])
            .trim_end_matches(".x")
            .replace(',', "");
        digits
            .split(['.', ':', '-'])
            .map(|part| part.parse().ok())
            .collect()
    }
}

/// Whether a clause says what a tool is used for: "as the queue", "for logging", "storage uses".
fn names_a_job(clause: &Clause) -> bool {
    let is_job = |term: &ClauseTerm| term.word.is_any(&[Tag::EndsInIng, Tag::Job]);
    let is_activity =
        |term: &ClauseTerm| is_job(term) || term.is(Tag::Verb) && !term.is(Tag::Plural);
    clause.has(Link::As)
        || clause.linked(Link::For).any(is_activity)
        || clause.linked(Link::Subject).last().is_some_and(is_job)
}
