//! The parts that a word can play in an instruction.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Content,
    Filler,
    Article,
    All,
    /// "freely": everywhere, and without asking.
    Free,
    /// "automatically": without asking.
    Unattended,
    Not(Force),
    /// A verb that means not doing something.
    Skip,
    Banned,
    /// "up to date" (true) or "untouched".
    Edited(bool),
    Waived,
    Modal(Force),
    Be,
    Light(Light),
    Link(Link),
    Over,
    /// A lower (true) or upper bound on a number.
    Bound(bool),
    And,
    Or,
    Comma,
    Colon,
    Open,
    Close,
    /// "stop": a negation before a gerund, and otherwise a verb.
    Stop,
    /// "you", which after an object starts a relative clause.
    Person,
    /// "important": noise before a colon, and otherwise an adjective.
    Emphasis,
    /// "just": noise before a verb, and otherwise "only".
    Just,
    Break,
    Then,
    Only,
    Also,
    Pronoun,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub enum Force {
    May,
    Hedged,
    Soft,
    #[default]
    Plain,
    Strong,
}

/// A verb that says little beyond "let there be".
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Light {
    Use,
    Prefer,
    Make,
    Need,
    Keep,
}

/// How a word hangs in its clause: as one of its main parts, or by a preposition or conjunction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[rustfmt::skip]
pub enum Link {
    Subject, Verb, #[default] Object, Complement,
    In, On, Under, To, From, For, Of, As, With, By, Near,
    When, If, Before, After, Until, Without, Unless, That, Even, Because, Instead,
}

#[derive(Clone, Copy)]
pub enum Trait {
    Verb,
    /// Says too little to tell two instructions apart.
    Weak,
    /// A verb that adds nothing to the choice of a value: "*set* the timeout to 5".
    Neutral,
    Approval,
    /// A verb that gives its object one place.
    Locates,
    Removes,
    /// A verb that holds for many objects at once: "*supports* JSON".
    Lists,
    /// A verb that may well be done both before and after something.
    Repeats,
    /// A noun whose number names it: "*issue* 12".
    Counts,
    /// A job that one tool does.
    Role,
    /// A part of a project, to which a heading may confine the rules below it.
    Part,
    /// A label that says nothing about scope: "*Rule*: no tabs".
    Label,
    /// A verb whose object or manner is one result: "*returns* 404".
    Yields,
    /// A word for what a number measures, which either of two clauses may leave out.
    Measure,
    /// A word with which one instruction sets others aside.
    Revokes,
    /// A topic that, as a heading, may or may not confine the rules below it.
    Area,
    /// A noun that makes the name before it a choice: "Google *style*".
    Manner,
    /// A verb that cannot be done to something while leaving it untouched.
    Changes,
    /// Capitalised in the middle of a sentence, and so no verb.
    Proper,
    Unit,
    /// A verb that means "is" before a place: "*lives* in".
    Dwells,
    /// A noun that adds nothing to a path: "the `web/` *directory*".
    Holds,
    Adverb,
    StartsPhrase,
    Code,
    Capital,
    Number,
    Ing,
    Ed,
    Plural,
}

impl Link {
    pub fn is_main(self) -> bool {
        matches!(
            self,
            Self::Subject | Self::Verb | Self::Object | Self::Complement
        )
    }

    /// Whether words under it tell of circumstances, and are not themselves asked for.
    pub fn is_circumstance(self) -> bool {
        use Link::*;
        matches!(
            self,
            When | If | Before | After | Until | Without | Unless | That | Even | Because | Instead
        )
    }
}
