//! The parts that a word can play in an instruction.

/// How the parser treats a word. `lexicon::GRAMMAR` lists the words of each class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    /// A noun, verb or adjective. Every word that is not listed as grammar is one.
    Content,
    /// A word that adds nothing to an instruction, such as "please".
    Filler,
    Article,
    /// "all", "every", "any".
    All,
    /// "freely": everywhere, and without asking.
    Freely,
    /// "automatically": without asking.
    Unattended,
    Not(Firmness),
    /// A verb that means not doing something, such as "skip".
    Skip,
    /// "forbidden", "not allowed".
    Banned,
    /// "up to date", which asks for something to be edited.
    UpToDate,
    /// "untouched", which forbids editing something.
    Untouched,
    /// "no need to", which lifts a duty without forbidding anything.
    Waived,
    /// "must", "should", "may".
    Modal(Firmness),
    Be,
    Light(LightVerb),
    /// A preposition or a conjunction such as "before".
    Link(Link),
    /// "over", which means a lower bound, "instead of" or "by way of", depending on its place.
    Over,
    Bound(Bound),
    And,
    Or,
    Comma,
    Colon,
    OpenParenthesis,
    CloseParenthesis,
    /// "stop", which is a negation in "stop logging" and a verb in "stop the server".
    Stop,
    /// "you", which after an object starts a relative clause: "the files *you* changed".
    Person,
    /// "important", which is an adjective before a noun and is ignored elsewhere.
    Emphasis,
    /// "just", which is ignored before the verb and means "only" after it.
    Just,
    /// The end of a clause: a semicolon, a dash, "but".
    Break,
    Then,
    Only,
    Also,
    Pronoun,
}

/// How firmly a clause asks for something.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Firmness {
    /// "You may".
    May,
    /// "Where possible".
    Hedged,
    /// "Try to", "prefer", "avoid".
    Soft,
    #[default]
    Plain,
    /// "Always", "must", "never".
    Strong,
}

/// Which side a number limits: "at least 3" is a lower bound, and "at most 80" an upper one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Lower,
    Upper,
}

/// A verb whose meaning lies mostly in its object. "Use tabs" and "write tests" are about tabs and
/// tests, so such a verb is noted on the clause and is not compared as a term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightVerb {
    Use,
    Prefer,
    Make,
    Need,
    Keep,
}

/// How a word is attached to its clause: as a main part, or by a preposition or conjunction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[rustfmt::skip]
pub enum Link {
    Subject, Verb, #[default] Object, Complement,
    In, On, Under, To, From, For, Of, As, With, By, Near,
    When, If, Before, After, Until, Without, Unless, That, Even, Because, Instead,
}

/// A property of a word. A word can have several. `lexicon::TAGS` lists the words for those that
/// do not follow from the spelling.
#[derive(Clone, Copy)]
pub enum Tag {
    /// A word that is known to be used as a verb.
    Verb,
    /// A word too common to tell two instructions apart, such as "code" or "file".
    Vague,
    /// A verb that adds nothing to the choice of a value: "*set* the timeout to 5".
    NeutralVerb,
    /// A word for getting someone's consent, such as "ask" or "review".
    Approval,
    /// A verb that gives its object one place: "*put* tests in `spec/`".
    Locates,
    /// "delete" and its synonyms.
    Removes,
    /// A verb that can hold for many objects at once: "*supports* JSON" does not exclude XML.
    NonExclusive,
    /// A verb that may well be done both before and after something, such as "run" or "check".
    Repeatable,
    /// A noun whose number is a name and not an amount: "*chapter* 12".
    NumberedItem,
    /// A job that a single tool does, such as "storage".
    Job,
    /// A word with which a heading confines the rules below it, such as "frontend" or "legacy".
    ProjectPart,
    /// A label that says nothing about scope: "*Rule*: no tabs".
    Label,
    /// A verb that has a single result: "*returns* 404".
    Yields,
    /// A word for what a number measures, such as "length". Either of two clauses may omit it.
    Measure,
    /// A word with which one instruction sets others aside, such as "disregard".
    Revokes,
    /// A noun that makes the name before it a choice: "Google *style*".
    Manner,
    /// A verb that is a way of editing, such as "rename".
    Changes,
    /// Capitalised in the middle of a sentence, and therefore a name and not a verb.
    ProperName,
    /// A unit of time or size.
    Unit,
    /// A verb that means "is" before a place: "*lives* in".
    Resides,
    /// A noun that adds nothing to a path: "the `web/` *directory*".
    Folder,
    Adverb,
    /// The first word of a phrase in the lexicon, such as "pull" of "pull request".
    StartsPhrase,
    /// Written in backticks, or spelled like a path or an identifier.
    Code,
    /// Has a capital letter that is not just the start of the sentence.
    Capital,
    Number,
    EndsInIng,
    EndsInEd,
    Plural,
}

impl Link {
    /// Whether this is the subject, verb, object or complement.
    pub fn is_main(self) -> bool {
        matches!(
            self,
            Self::Subject | Self::Verb | Self::Object | Self::Complement
        )
    }

    /// Whether words with this link describe circumstances, and are not themselves asked for.
    /// "Test before you commit" does not ask for a commit.
    pub fn is_circumstance(self) -> bool {
        use Link::*;
        matches!(
            self,
            When | If | Before | After | Until | Without | Unless | That | Even | Because | Instead
        )
    }
}
