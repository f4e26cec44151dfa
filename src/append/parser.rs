//! Words to clauses, in one pass from left to right. It expects orders and plain statements, and never fails.

use super::clause::{Clause, Term};
use super::grammar::{Class, Force, Light, Link, Trait};
use super::stem::Key;
use super::words::{self, Word};

#[derive(Default)]
struct Parser<'a> {
    done: Vec<Clause<'a>>,
    clause: Clause<'a>,
    link: Link,
    run: u16,
    article: bool,
    /// The next content word carries on a list.
    listing: bool,
    /// The negation came from "skip", and so does not reach past "and".
    skipping: bool,
    /// A form of "be" has been read.
    copula: bool,
    has_number: bool,
    /// The negation is "no" or "avoid" rather than "never" or "do not".
    noun_follows: bool,
    /// The link to go back to when a parenthesis closes.
    outer: Option<Link>,
}

pub fn parse<'a>(words: &[Word<'a>]) -> Vec<Clause<'a>> {
    let mut parser = Parser {
        has_number: words.iter().any(|word| word.is(Trait::Number)),
        ..Parser::default()
    };
    for (at, word) in words.iter().enumerate() {
        parser.step(*word, &words[at + 1..]);
    }
    parser.finish();
    parser.done
}

/// Whether these words start with an order of their own.
fn opens_clause(words: &[Word]) -> bool {
    let is_urged = words
        .first()
        .is_some_and(|word| matches!(word.class(), Class::Filler | Class::Just));
    let mut words = words.iter().skip_while(|word| {
        matches!(
            word.class(),
            Class::Filler | Class::Just | Class::Person | Class::Also
        )
    });
    words.next().is_some_and(|word| match word.class() {
        Class::Not(_) | Class::Modal(Force::Strong) | Class::Skip | Class::Waived | Class::Then => {
            true
        }
        Class::Light(_) => is_bare(word),
        Class::Content => {
            is_bare(word)
                && match words.next().map(Word::class) {
                    Some(Class::Article | Class::All | Class::Then | Class::Pronoun) => true,
                    Some(Class::Comma) => false,
                    next => word.is(Trait::Verb) && (next.is_some() || is_urged),
                }
        }
        _ => false,
    })
}

fn is_bare(word: &Word) -> bool {
    ![
        Trait::Plural,
        Trait::Ing,
        Trait::Ed,
        Trait::Code,
        Trait::Proper,
    ]
    .iter()
    .any(|form| word.is(*form))
}

impl<'a> Parser<'a> {
    fn finish(&mut self) {
        let Self {
            mut done,
            clause,
            run,
            has_number,
            ..
        } = std::mem::take(self);
        if !clause.terms.is_empty() || clause.negative {
            done.push(clause);
        }
        (self.done, self.run, self.has_number) = (done, run + 1, has_number);
    }

    fn open(&mut self, link: Link) {
        (self.link, self.article, self.listing) = (link, false, false);
        self.run += 1;
    }

    /// Leaves a trace of a word that becomes no term, so that a sentence without it is no duplicate.
    fn note(&mut self, word: Word) {
        self.clause.residue = self.clause.residue.rotate_left(5) ^ word.meaning.same;
    }

    fn pass_over(&mut self, word: Word) {
        self.note(word);
        self.run += 1;
    }

    fn step(&mut self, word: Word<'a>, rest: &[Word<'a>]) {
        let next = rest.first().map(Word::class);
        // Inside "when the tests are not green", verbs and negations belong to the condition.
        let aside = self.link.is_circumstance() && !self.resumes(word);
        let contrasts = matches!(word.class(), Class::Not(_)) && self.contrasts(rest);
        let clause = &mut self.clause;
        match word.class() {
            Class::Content
                if word.is(Trait::Dwells) && matches!(next, Some(Class::Link(_))) && !aside =>
            {
                self.step(words::word("is"), rest)
            }
            Class::Content => self.content(word, rest),
            Class::Stop if rest.first().is_some_and(|next| next.is(Trait::Ing)) && !aside => {
                self.negate(Force::Plain)
            }
            Class::Stop => self.content(
                Word {
                    meaning: words::Meaning {
                        class: Class::Content,
                        ..word.meaning
                    },
                    ..word
                },
                rest,
            ),
            Class::Person
                if !aside
                    && !self.listing
                    && clause.has_verb()
                    && clause.has(Link::Object)
                    && !self.copula =>
            {
                self.open(Link::That)
            }
            Class::Person if word.text.eq_ignore_ascii_case("i") => self.note(word),
            Class::Emphasis if next == Some(Class::Content) => self.content(word, rest),
            Class::Just if clause.has_verb() => self.step(words::word("only"), rest),
            Class::Filler | Class::Person | Class::Emphasis | Class::Just => {}
            // "Do not run all tests" forbids less than "do not run any".
            Class::All
                if clause.negative && !aside && !word.text.to_lowercase().starts_with("any") =>
            {
                self.push(word)
            }
            Class::Open => {
                self.outer = Some(self.link);
                self.open(Link::Because);
            }
            Class::Close => {
                let link = self.outer.take().unwrap_or(self.link);
                self.open(link);
            }
            Class::And | Class::Or | Class::Comma | Class::Break | Class::Colon
                if self.outer.is_some() =>
            {
                self.pass_over(word)
            }
            Class::Article | Class::All => {
                if word.class() == Class::All {
                    clause.all = Some(if clause.has_verb() || !self.link.is_main() {
                        self.link
                    } else {
                        Link::Subject
                    });
                }
                let points = ["this", "these", "those"]
                    .iter()
                    .any(|this| word.text.eq_ignore_ascii_case(this));
                clause.refers |= points && (next != Some(Class::Content) || clause.has_verb());
                (self.run, self.article) = (self.run + 1, true);
                if ["my", "their"]
                    .iter()
                    .any(|owner| word.text.eq_ignore_ascii_case(owner))
                {
                    self.note(word);
                }
            }
            Class::Free => {
                clause.free = true;
                if clause.has_main() && word.text.eq_ignore_ascii_case("wherever") {
                    self.open(Link::Even);
                }
            }
            Class::Unattended => clause.unattended = true,
            Class::Not(_) | Class::Skip | Class::Banned | Class::Waived | Class::Edited(_)
                if aside =>
            {
                self.push(word)
            }
            Class::Not(_) if contrasts => self.open(Link::Instead),
            Class::Not(force) => {
                self.negate(force);
                self.noun_follows = force == Force::Soft
                    || word.text.eq_ignore_ascii_case("no")
                    || !word.text.is_ascii();
            }
            Class::Skip if clause.has_verb() && !self.copula => self.push(word),
            Class::Skip => {
                (self.skipping, self.clause.light) = (true, Some(Light::Use));
                self.negate(Force::Plain);
                self.pass_over(word);
            }
            Class::Banned => {
                self.negate(Force::Plain);
                self.clause.modal = true;
            }
            Class::Waived => self.negate(Force::May),
            Class::Edited(_) if clause.verb().is_some() => self.push(word),
            Class::Edited(edited) => {
                (clause.negative, clause.light, clause.modal) =
                    (clause.negative == edited, None, true);
                self.open(Link::Verb);
                self.push(words::word("edit"));
                self.open(Link::Object);
            }
            Class::Modal(Force::Hedged) => clause.force = Force::Hedged,
            Class::Modal(_) | Class::Be | Class::Light(_) if aside => self.pass_over(word),
            Class::Modal(Force::Strong) if clause.negative && clause.terms.is_empty() => {
                self.push(word)
            }
            Class::Modal(force) => {
                if rest.iter().any(|word| word.class() == Class::Content)
                    && !self.copula
                    && clause.light.is_none()
                {
                    clause.take_subject();
                    self.open(Link::Object);
                }
                self.clause.modal = true;
                if force != Force::Plain && self.clause.force != Force::May {
                    self.clause.force = force;
                }
            }
            Class::Be => {
                clause.take_subject();
                self.copula = true;
                // "`main` is the default branch" is about the default branch.
                let is_definite = rest
                    .first()
                    .is_some_and(|next| next.class() == Class::Article && next.text.len() > 2);
                match &mut clause.terms[..] {
                    [name]
                        if is_definite
                            && (name.is(Trait::Code)
                                || name.is(Trait::Capital)
                                || name.word.kind().is_some()) =>
                    {
                        name.link = Link::Complement;
                        self.open(Link::Subject);
                    }
                    _ => self.open(Link::Complement),
                }
                if word.text.starts_with(['w', 'W']) {
                    self.note(word);
                }
            }
            Class::Light(light) => self.light(light, word),
            Class::Link(link) => self.preposition(link, word, rest),
            Class::Over if rest.first().is_some_and(|next| next.is(Trait::Number)) => {
                clause.bound = Some(true)
            }
            Class::Over
                if !clause.verb().is_some_and(|verb| verb.is(Trait::Verb)) && clause.has_main() =>
            {
                self.open(Link::Instead)
            }
            Class::Over => self.open(Link::With),
            Class::Bound(_) if !self.has_number => self.content(word, rest),
            Class::Bound(lower) => (clause.bound, self.run) = (Some(lower), self.run + 1),
            Class::And | Class::Or | Class::Comma => self.conjunction(word.class(), rest),
            Class::Colon if clause.terms.is_empty() => {}
            Class::Colon
                if clause.light.is_some() || clause.negative || opens_clause(rest) && !aside =>
            {
                // "Tests: never mock" names a scope; "Use one tool: pnpm" goes on.
                if clause.light.is_none() && !clause.negative {
                    clause
                        .terms
                        .iter_mut()
                        .for_each(|term| term.link = Link::When);
                    clause.terms.retain(|term| !term.is(Trait::Label));
                }
                self.open(Link::Object);
            }
            Class::Colon => {
                clause.take_subject();
                self.copula = !aside;
                self.open(if aside {
                    Link::Object
                } else {
                    Link::Complement
                });
            }
            Class::Break => self.finish(),
            Class::Then if next.is_none() || !clause.has_main() => clause.then = true,
            Class::Then => {
                self.finish();
                self.clause.then = true;
            }
            Class::Only => {
                clause.only = true;
                clause.residue ^= clause.terms.len() as Key * 2 + Key::from(clause.has_verb());
            }
            Class::Also => clause.also = true,
            Class::Pronoun => {
                clause.refers |= !(word.text.eq_ignore_ascii_case("it") && next == Some(Class::Be))
            }
        }
    }

    /// Whether `word` starts the main clause after a leading condition that has no comma.
    fn resumes(&mut self, word: Word) -> bool {
        let is_order = matches!(
            word.class(),
            Class::Not(Force::Strong) | Class::Modal(Force::Strong) | Class::Light(Light::Use)
        );
        let resumes = match word.class() {
            Class::Banned => true,
            _ => {
                is_order
                    && is_bare(&word)
                    && !self.clause.has_main()
                    && !self.clause.terms.is_empty()
            }
        };
        if resumes {
            self.open(Link::Object);
        }
        resumes
    }

    /// Whether a negation here only turns down an alternative, as in "use tabs, not spaces".
    fn contrasts(&self, rest: &[Word]) -> bool {
        let has_object = self
            .clause
            .terms
            .last()
            .is_some_and(|term| !matches!(term.link, Link::Subject | Link::Verb));
        has_object && (self.clause.has_verb() || self.copula) && self.listing && !opens_clause(rest)
    }

    fn negate(&mut self, force: Force) {
        let clause = &mut self.clause;
        if !self.copula && clause.light.is_none() {
            clause.take_subject();
        }
        clause.negative = !clause.negative;
        // "May not" forbids.
        if force != Force::Plain || clause.force == Force::May {
            clause.force = force;
        }
        self.open(if self.copula {
            Link::Complement
        } else {
            Link::Object
        });
    }

    fn light(&mut self, light: Light, word: Word<'a>) {
        let clause = &mut self.clause;
        let has_object = clause.terms.iter().any(|term| term.link != Link::Subject)
            && (clause.has_verb() || self.copula);
        if light == Light::Use && word.is(Trait::Ing) && has_object {
            return self.open(Link::With);
        }
        let is_noun = self.article && clause.terms.last().is_none_or(|last| last.run != self.run);
        let is_finite = !is_noun
            && clause.light.is_none()
            && (clause.verb().is_none() || self.link.is_main() && !self.article);
        if !is_finite && !self.copula && clause.has_main() {
            // "to add a test", "the use of"
            return if self.link.is_main() && is_noun && light != Light::Use {
                self.push(word)
            } else {
                self.pass_over(word)
            };
        }
        if self.copula && light != Light::Need {
            // "Redis is used" is "use Redis".
            clause
                .terms
                .iter_mut()
                .filter(|term| term.link == Link::Subject)
                .for_each(|term| term.link = Link::Object);
        } else if !self.copula {
            clause.take_subject();
        }
        clause.light = Some(light);
        if light == Light::Prefer && clause.force == Force::Plain {
            clause.force = Force::Soft;
        }
        self.open(Link::Object);
    }

    fn preposition(&mut self, link: Link, word: Word, rest: &[Word<'a>]) {
        if matches!(link, Link::That | Link::Even | Link::Because | Link::Unless) {
            self.note(word);
        }
        let next = rest.first();
        let before_number = next.is_some_and(|next| next.is(Trait::Number));
        let before_verb = next
            .is_some_and(|next| matches!(next.class(), Class::Light(_)) || next.is(Trait::Verb));
        match link {
            // "it is fine to", "you are not to"
            Link::To | Link::Of
                if self.clause.terms.is_empty()
                    && self.link.is_main()
                    && (link == Link::Of || self.clause.light.is_none() || before_verb) =>
            {
                self.copula = false;
                self.open(Link::Object);
            }
            Link::From
                if word.text == "off"
                    && self
                        .clause
                        .verb()
                        .is_some_and(|verb| verb.word.text.eq_ignore_ascii_case("turn")) =>
            {
                self.clause.terms.retain(|term| term.link != Link::Verb);
                self.step(words::word("disable"), rest);
            }
            Link::From if word.text != "from" && self.clause.light == Some(Light::Keep) => {
                (self.clause.negative, self.clause.light) =
                    (!self.clause.negative, Some(Light::Make));
                self.open(Link::In);
            }
            Link::Under | Link::In
                if before_number && word.text != "in" && rest.get(1).is_some() =>
            {
                self.clause.bound = Some(false)
            }
            Link::By if before_verb && next.is_some_and(|next| next.is(Trait::Ing)) => {
                self.finish()
            }
            Link::Without
            | Link::Unless
            | Link::Before
            | Link::After
            | Link::Instead
            | Link::Even => self.open(link),
            _ if self.link == Link::Instead && self.clause.has(Link::Instead) => self.open(link),
            _ if self.link.is_circumstance() && !link.is_circumstance() => self.pass_over(word),
            Link::To if before_verb && next.is_some_and(is_bare) && self.clause.uses() => {
                self.open(Link::For)
            }
            Link::To
                if self.clause.light == Some(Light::Prefer) && self.clause.has(Link::Object) =>
            {
                self.open(Link::Instead)
            }
            _ => self.open(link),
        }
    }

    fn conjunction(&mut self, class: Class, rest: &[Word<'a>]) {
        let clause = &self.clause;
        if !clause.has_main() && class == Class::Comma {
            return self.open(Link::Object);
        }
        let after_verb = clause
            .terms
            .last()
            .is_some_and(|term| term.link == Link::Verb);
        let turns_down = matches!(rest, [not, next @ ..] if matches!(not.class(), Class::Not(_)) && !opens_clause(next))
            && !clause.negative;
        let shares_negation = clause.negative
            && !self.skipping
            && rest.first().is_some_and(|next| {
                matches!(next.class(), Class::Content | Class::Light(_))
                    && (class != Class::Comma || after_verb)
            });
        if after_verb
            && rest
                .first()
                .is_some_and(|next| next.class() == Class::Content)
            && class != Class::And
        {
            self.open(Link::Verb);
        } else if opens_clause(rest) && !turns_down && (class != Class::Or || shares_negation) {
            let force = clause.force;
            self.finish();
            self.clause.either = class == Class::Or;
            if shares_negation {
                (self.clause.negative, self.clause.force) = (true, force);
            }
            return;
        }
        self.clause.either |= class == Class::Or;
        (self.run, self.listing) = (self.run + 1, true);
    }

    fn content(&mut self, word: Word<'a>, rest: &[Word<'a>]) {
        let clause = &mut self.clause;
        let may_be_verb = word.class() == Class::Content
            && ![Trait::Code, Trait::Number, Trait::Proper]
                .iter()
                .any(|name| word.is(*name));
        let is_known = may_be_verb && word.is(Trait::Verb);
        let is_free_slot = self.link.is_main() && !clause.has_verb() && !self.article;
        let last = clause.terms.last().filter(|last| last.run == self.run);
        if last.is_some_and(|last| last.is(Trait::Code) && last.word.text.contains('/'))
            && word.is(Trait::Holds)
        {
            // "the `web/` directory" is `web/`.
            return;
        }
        let is_adverb =
            word.is(Trait::Adverb) || word.text.len() > 6 && word.text.ends_with("ly") && !is_known;
        if is_adverb
            && !self.link.is_circumstance()
            && (self.link != Link::Complement || clause.has_verb())
        {
            return clause.terms.push(Term {
                word,
                link: Link::By,
                run: 0,
                list: 0,
                article: false,
            });
        }
        let is_verb = match self.link {
            Link::Complement => {
                let is_irregular = is_known
                    && self.copula
                    && matches!(rest.first().map(Word::class), Some(Class::Link(_)));
                is_free_slot
                    && last.is_none()
                    && (word.is(Trait::Ed) || is_irregular)
                    && word.kind().is_none()
            }
            // "The server listens", "timestamps expire"
            Link::Object if let Some(last) = last => {
                let agrees = word.is(Trait::Plural) != last.is(Trait::Plural)
                    && !word.is(Trait::Ing)
                    && !word.is(Trait::Ed);
                let has_later_verb = rest
                    .iter()
                    .any(|word| matches!(word.class(), Class::Be | Class::Modal(_)));
                is_known
                    && agrees
                    && !clause.has_verb()
                    && !rest.is_empty()
                    && !has_later_verb
                    && !clause.negative
            }
            Link::Object => {
                let is_noun = word.is(Trait::Plural) && !clause.statement
                    || word.kind().is_some()
                    || word.is(Trait::Ed);
                let has_object = rest.first().is_some_and(|next| {
                    matches!(next.class(), Class::Article | Class::All | Class::Link(_))
                });
                is_free_slot
                    && may_be_verb
                    && !is_noun
                    && if self.noun_follows {
                        word.is(Trait::Ing) && (is_known || has_object)
                    } else {
                        is_known || has_object || !word.is(Trait::Weak)
                    }
            }
            _ => false,
        };
        if is_verb {
            if self.link == Link::Complement {
                // "Logs are stored" is "store logs".
                clause
                    .terms
                    .iter_mut()
                    .filter(|term| term.link == Link::Subject)
                    .for_each(|term| term.link = Link::Object);
            } else {
                clause.take_subject();
            }
            self.open(Link::Verb);
        }
        self.push(word);
        if self.link == Link::Verb {
            self.open(if self.copula {
                Link::Complement
            } else {
                Link::Object
            });
        }
    }

    fn push(&mut self, word: Word<'a>) {
        let terms = &mut self.clause.terms;
        let mut list = terms
            .last()
            .filter(|last| last.run == self.run)
            .map_or(0, |last| last.list);
        if let Some(&last) = terms
            .last()
            .filter(|last| self.listing && last.link == self.link)
        {
            list = if last.list == 0 { self.run } else { last.list };
            terms
                .iter_mut()
                .filter(|term| term.run == last.run)
                .for_each(|term| term.list = list);
        }
        self.listing = false;
        terms.push(Term {
            word,
            link: self.link,
            run: self.run,
            list,
            article: self.article,
        });
    }
}
