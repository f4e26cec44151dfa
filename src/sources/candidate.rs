//! Something that a source would like to send, in every shape in which it could be sent.

use std::ops::Range;

use super::held::Held;
use crate::store::{Item, ItemKind, SectionVersion};
use crate::text;

/// When a candidate gets its turn at the budget. The stages run in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    /// It is always sent and does not count against the budget, as befits the user's own words.
    Unbudgeted,
    /// The texts that the trigger calls for.
    Texts,
    /// Single lines, which are cheap enough to go before further excerpts of a long text.
    Lines,
    /// It gets only the room that nothing else wanted.
    Leftover,
}

/// A part of the delivered text in which candidates stand together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    /// Groups appear in the text in the order of this number.
    pub position: u8,
    /// Written once above the group, if anything in the group is sent. It may be empty.
    pub heading: &'static str,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub stage: Stage,
    pub group: Group,
    /// Within a group, what comes from the user's own folders stands before the project's.
    pub is_global: bool,
    /// The candidate is left out once its group has this many members.
    pub group_limit: usize,
    /// Alternatives from the best down. The first that fits is sent.
    pub forms: Vec<Form>,
    /// What to send if no form fits.
    pub excerpts: Option<Excerpts>,
    /// What to send if no excerpt fits either, such as a line that names the doc.
    pub fallback: Option<Box<Candidate>>,
}

/// A text, and the rows that the history gets if it is sent.
#[derive(Clone, Debug)]
pub struct Form {
    pub text: String,
    pub items: Vec<Item>,
}

/// The parts of a long text, any number of which may be sent.
#[derive(Clone, Debug)]
pub struct Excerpts {
    pub heading: String,
    /// The history's row. The packer fills in the parts that it took, and their cost.
    pub item: Item,
    /// The best first.
    pub parts: Vec<Excerpt>,
    /// Whether the whole text is to arrive, over as many deliveries as it takes. The packer then
    /// takes parts from the front for as long as they fit, and skips none.
    pub in_order: bool,
}

#[derive(Clone, Debug)]
pub struct Excerpt {
    /// Where the part lies in the whole text, in bytes.
    pub range: Range<usize>,
    /// What the ledger records for it.
    pub sections: Vec<SectionVersion>,
    pub text: String,
}

impl Form {
    /// A text that stands for one row of history. Control characters are removed, because on the
    /// tmux route a terminal would act on them.
    pub fn new(text: &str, item: Item) -> Self {
        let text = text::printable(text);
        let tokens = text::tokens(&text) as u32;
        Self {
            text,
            items: vec![Item { tokens, ..item }],
        }
    }
}

impl Candidate {
    pub fn new(stage: Stage, group: Group, forms: Vec<Form>) -> Self {
        Self {
            stage,
            group,
            is_global: false,
            group_limit: usize::MAX,
            forms,
            excerpts: None,
            fallback: None,
        }
    }

    /// Removes every shape that would repeat something that the model already has.
    pub fn remove_held(&mut self, held: &Held) {
        self.forms
            .retain(|form| !form.items.iter().any(|item| repeats(item, held)));
        if let Some(Excerpts { item, parts, .. }) = &mut self.excerpts {
            let lacks = |part: &Excerpt| {
                !part
                    .sections
                    .iter()
                    .all(|it| held.has_section(&item.path, it))
            };
            parts.retain(|part| lacks(part) && !held.has_whole(item.kind, &item.path, item.hash));
        }
        if let Some(fallback) = &mut self.fallback {
            fallback.remove_held(held);
        }
    }
}

fn repeats(item: &Item, held: &Held) -> bool {
    held.has_whole(item.kind, &item.path, item.hash)
|| item.sections.iter().any(|section| held.has_section(&item.path, section))
// A model that has been sent a doc needs no pointer to it.
|| (item.kind == ItemKind::Pointer && held.has(ItemKind::Doc, &item.path))
}
