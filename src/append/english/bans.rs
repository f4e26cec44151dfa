//! Decides whether an order does what a ban forbids, as with "never push to main" and "push the fix
//! to main".

use super::clause::{Clause, ClauseTerm, HEADING_PHRASE};
use super::grammar::{Firmness, LightVerb, Link, Tag};
use super::lexicon::ValueKind;

/// Whether doing as `order` says would break `ban`.
pub fn forbids(ban: &Clause, order: &Clause) -> bool {
    // "It is not slow" denies something, but forbids nothing.
    let is_denial = ban.terms.iter().all(|term| term.link == Link::Complement);
    let both_are_optional = ban.firmness == Firmness::May && order.firmness == Firmness::May;
    if is_denial || both_are_optional || may_be_exempt(ban, order) {
        return false;
    }
    let banned = banned_terms(ban, order);
    !banned.is_empty() && Comparison { ban, order, banned }.is_broken()
}

/// Whether a term is in a ban's exemption: "never push without *approval*".
fn is_exemption(term: &ClauseTerm) -> bool {
    matches!(term.link, Link::Without | Link::Unless | Link::Until)
}

/// Whether the ban has an exemption under which the order could be carried out. Only a blanket
/// order that says nothing of the exemption, such as "push automatically", is sure to ignore it.
fn may_be_exempt(ban: &Clause, order: &Clause) -> bool {
    let exemption: Vec<_> = ban.terms.iter().filter(|term| is_exemption(term)).collect();
    if exemption.is_empty() {
        return false;
    }
    let has_condition = order.has(Link::With) || order.has(Link::If);
    let is_blanket = (order.is_universal() || order.unattended) && !has_condition;
    let is_case_by_case = exemption.iter().all(|term| term.link == Link::Unless)
        || exemption.iter().any(|term| term.is(Tag::Approval));
    let is_met = order.terms.iter().any(|other| {
        other.link != Link::Without && exemption.iter().any(|term| term.matches(other))
    });
    !is_blanket || !is_case_by_case || is_met
}

/// The terms of the ban that are looked for in the order.
fn banned_terms<'a, 'b>(ban: &'b Clause<'a>, order: &Clause) -> Vec<&'b ClauseTerm<'a>> {
    let mut banned: Vec<_> = ban
        .distinctive_terms()
        .filter(|term| !is_exemption(term))
        .collect();
    if !banned.iter().any(|term| term.link.is_main()) {
        // "Do not create new files" has only a light verb and vague words. The order must then
        // have the same light verb, and the vague words count too.
        if ban.light_verb.is_none() || ban.light_verb != order.light_verb {
            return Vec::new();
        }
        banned = ban
            .terms
            .iter()
            .filter(|term| !is_exemption(term))
            .collect();
    }
    // "Never put secrets in logs" is broken by "write secrets in logs", which has no "put".
    if ban.has(Link::In) && (order.has(Link::With) || order.light_verb == Some(LightVerb::Make)) {
        banned.retain(|term| !is_verb(term, "put"));
    }
    // "Never run `eval`" is broken by "use `eval`", whichever verb it has.
    if ban
        .linked(Link::Object)
        .next()
        .is_some_and(|object| object.is(Tag::Code))
    {
        banned.retain(|term| !is_verb(term, "run") && !is_verb(term, "call"));
    }
    banned
}

fn is_verb(term: &ClauseTerm, verb: &str) -> bool {
    term.link == Link::Verb && term.word.means(verb)
}

/// Whether a ban's verb is "edit" and the order's verb is a way of editing, such as "rename".
fn is_way_of_editing(banned: &ClauseTerm, done: &ClauseTerm) -> bool {
    done.link == Link::Verb && done.is(Tag::Changes) && is_verb(banned, "edit")
}

struct Comparison<'a, 'b> {
    ban: &'b Clause<'a>,
    order: &'b Clause<'a>,
    banned: Vec<&'b ClauseTerm<'a>>,
}

impl<'a> Comparison<'a, '_> {
    fn is_broken(&self) -> bool {
        let Self { ban, order, .. } = *self;
        // In "never edit generated files in CI", the action is "edit files", and the scope is
        // "generated" and "in CI".
        let (action, scope): (Vec<&ClauseTerm>, Vec<&ClauseTerm>) = self
            .banned
            .iter()
            .partition(|term| term.link.is_main() && !self.is_adjective(term));
        if !action.iter().all(|term| self.is_in_order(term)) {
            return false;
        }
        let mut missed_scope = scope.clone();
        missed_scope.retain(|term| !self.is_in_order(term));
        let order_excepts_it = order.linked(Link::Unless).any(|term| ban.mentions(term));
        if order_excepts_it || action.is_empty() && !missed_scope.is_empty() {
            return false;
        }
        // Only an order to keep or add the very same thing contradicts an order to remove it.
        if ban.is_removal {
            return matches!(order.light_verb, Some(LightVerb::Keep | LightVerb::Make))
                && self.extra_terms().next().is_none()
                && missed_scope.is_empty();
        }
        if scope.is_empty() && self.has_another_object()
            || self.describes_something_else()
            || self.has_too_little_in_common()
            || self.precedes_another_action()
        {
            return false;
        }
        if !missed_scope.is_empty() {
            return self.reaches_into(&missed_scope);
        }
        // A mild ban leaves room for a special case: "avoid mocks", "use mocks for the clock".
        let is_mild = matches!(ban.firmness, Firmness::Soft | Firmness::Hedged);
        let is_general = scope.iter().all(|term| term.link.is_main());
        let is_special_case =
            self.extra_terms().any(|term| !term.link.is_main()) && !order.is_universal();
        !(is_mild && is_general && is_special_case)
    }

    /// The distinctive terms of the order that the ban does not mention.
    fn extra_terms(&self) -> impl Iterator<Item = &ClauseTerm<'a>> {
        self.order.terms_beyond(self.ban)
    }

    /// Whether a banned term is in the object, before the noun that ends its phrase.
    fn is_adjective(&self, term: &ClauseTerm) -> bool {
        let noun = self.banned.iter().rfind(|last| last.phrase == term.phrase);
        term.link == Link::Object
            && term.list.is_none()
            && noun.is_some_and(|noun| !noun.matches(term))
    }

    /// Whether the order has a banned term. For a term in a list, any whole item of the list will
    /// do: "never edit tests or docs" is broken by editing either.
    fn is_in_order(&self, term: &ClauseTerm) -> bool {
        if term.list.is_none() {
            return self.has_counterpart(term);
        }
        let mut items = self.banned.iter().filter(|item| item.list == term.list);
        items.any(|item| {
            let mut words = self.banned.iter().filter(|word| word.phrase == item.phrase);
            words.all(|word| self.has_counterpart(word))
        })
    }

    fn has_counterpart(&self, banned: &ClauseTerm) -> bool {
        (0..self.order.terms.len()).any(|at| self.is_counterpart(banned, at))
    }

    /// Whether the order's term at index `at` is the very thing that `banned` names.
    fn is_counterpart(&self, banned: &ClauseTerm, at: usize) -> bool {
        let done = &self.order.terms[at];
        if !banned.matches(done) && !is_way_of_editing(banned, done) {
            return false;
        }
        // A name is not the verb that is spelled like it: "never use `print`", "print the result".
        if done.link == Link::Verb && banned.word.is_any(&[Tag::ProperName, Tag::Code]) {
            return false;
        }
        if !banned.link.is_main() {
            return links_agree(banned.link, done.link);
        }
        // In "write commit messages", "commit" only describes another noun, and nothing is
        // committed.
        let describes_another_noun = self.order.terms[at + 1..]
            .iter()
            .take_while(|next| next.phrase == done.phrase)
            .any(|next| self.is_new(next) && !done.word.implies(&next.word));
        if done.link.is_circumstance() || describes_another_noun && !banned.is(Tag::Code) {
            return false;
        }
        self.plays_the_banned_part(banned, done)
    }

    /// Whether a term of the order is neither vague nor in the ban.
    fn is_new(&self, term: &ClauseTerm) -> bool {
        !term.is_vague() && !self.ban.mentions(term)
    }

    /// Whether the order does with a thing what the ban is about. "Never use mocks" is broken by
    /// "test with mocks", but not by "delete the mocks".
    fn plays_the_banned_part(&self, banned: &ClauseTerm, done: &ClauseTerm) -> bool {
        let Self { ban, order, .. } = *self;
        let has_banned_verb = ban.verb().is_some_and(|verb| {
            order.mentions(verb) || order.verb().is_some_and(|own| is_way_of_editing(verb, own))
        });
        if has_banned_verb && banned.link != Link::Verb {
            return true;
        }
        let does_something_else = order
            .verb()
            .is_some_and(|verb| self.is_new(verb) && !verb.is(Tag::NeutralVerb));
        let is_convention = done.word.value_kind() == Some(ValueKind::Convention);
        match done.link {
            Link::Verb | Link::With | Link::By => true,
            Link::Object | Link::Complement | Link::As => !does_something_else,
            Link::Subject => {
                banned.link == Link::Subject || !self.extra_terms().any(|term| term.link.is_main())
            }
            Link::In if is_convention && !does_something_else => true,
            Link::In | Link::Of if order.verb_is(Tag::NeutralVerb) => true,
            _ => ban.has(Link::With) || ban.has(Link::Subject),
        }
    }

    /// Whether the ban's object is a vague word that the order lacks. Vague words are otherwise
    /// ignored, but "never delete files" must not forbid "delete old branches".
    fn has_another_object(&self) -> bool {
        let objects = self.ban.linked(Link::Object);
        let Some(noun) = objects.clone().last() else {
            return false;
        };
        if objects.clone().any(|term| !term.is_vague()) {
            return false;
        }
        let is_path = |term: &ClauseTerm| term.is(Tag::Code) && term.word.text.contains(['.', '/']);
        let names_a_file =
            noun.word.text.starts_with("file") && self.order.linked(Link::Object).any(is_path);
        self.ban.refers_back || !(self.order.mentions(noun) || names_a_file)
    }

    /// Whether the "order" only states what something else does: "the bot pushes to main".
    fn describes_something_else(&self) -> bool {
        let order = self.order;
        order.is_statement
            && (!order.has_modal || order.only)
            && order.all != Some(Link::Subject)
            && self.extra_terms().any(|term| term.link == Link::Subject)
    }

    /// Whether the two share just one ordinary word. That is too little, unless the order is firm
    /// or has little else to say.
    fn has_too_little_in_common(&self) -> bool {
        let Self { ban, order, .. } = *self;
        let is_one_word = matches!(self.banned[..], [term] if !term.is(Tag::Code));
        let is_firm =
            order.has_modal || order.is_universal() || order.unattended || order.is_implied;
        let extra = self
            .extra_terms()
            .filter(|term| !term.link.is_circumstance());
        let is_mainly_about_it = (ban.is_statement || !order.is_statement) && extra.count() <= 2;
        is_one_word && !is_firm && !is_mainly_about_it
    }

    /// Whether the two say what to do before different actions. "Create tables without asking" does
    /// not contradict "ask before dropping tables", though both are about asking and tables.
    fn precedes_another_action(&self) -> bool {
        self.ban.has(Link::Before)
            && self.extra_terms().any(|term| {
                term.link == Link::Before && term.is(Tag::Verb) && !term.is(Tag::NeutralVerb)
            })
    }

    /// Whether the order is so broad that it covers a scope of the ban that it does not name, as
    /// "use mocks everywhere" covers "never use mocks in integration tests".
    fn reaches_into(&self, missed_scope: &[&ClauseTerm]) -> bool {
        let Self { ban, order, .. } = *self;
        if missed_scope.iter().all(|term| term.link == Link::Before) && order.has(Link::Before) {
            let names_another_action = self
                .extra_terms()
                .any(|term| term.link == Link::Before && !term.is(Tag::NeutralVerb));
            return !names_another_action
                && order.linked(Link::Before).any(|term| ban.mentions(term));
        }
        if self.extra_terms().next().is_some() {
            return false;
        }
        let is_blanket = order.is_universal() || order.firmness == Firmness::Strong;
        let ban_is_waiver = ban.is_implied && ban.firmness == Firmness::May;
        let narrows_object = missed_scope
            .iter()
            .all(|term| matches!(term.link, Link::That | Link::Object));
        let narrows_place = missed_scope.iter().all(|term| {
            matches!(term.link, Link::In | Link::For | Link::On | Link::To)
                || term.phrase == HEADING_PHRASE
        });
        let covers_every_object = order.freely || order.all == Some(Link::Object);
        let covers_every_place = order.freely || is_blanket && order.verb().is_none();
        ban_is_waiver && is_blanket
            || narrows_object && covers_every_object
            || narrows_place && covers_every_place
    }
}

/// Whether a word in a ban's scope is meant the same way in the order. "To main" is not "from
/// main".
fn links_agree(in_ban: Link, in_order: Link) -> bool {
    match (in_ban, in_order) {
        (_, Link::Without | Link::Unless | Link::Until) => false,
        (Link::Before, Link::After) | (Link::After, Link::Before) => false,
        (Link::To, Link::From) | (Link::From, Link::To) => false,
        (_, Link::Before | Link::After) => in_ban.is_circumstance() || in_ban == Link::For,
        _ => true,
    }
}
