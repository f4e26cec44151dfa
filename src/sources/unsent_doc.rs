//! A doc that the model lacks in whole or in part, and the shapes in which it can be sent.

use std::sync::Arc;

use super::candidate::{Candidate, Excerpt, Excerpts, Form, Group, Stage};
use super::doc_text;
use super::held::{Held, Share};
use crate::catalog::{Body, Catalog, Doc, Scope};
use crate::rank::Pick;
use crate::store::{Item, ItemKind};
use crate::text;

const TEXTS: Group = Group {
    position: 10,
    heading: "",
};
/// No budget has room for more sections of one doc than this.
const MAX_SECTIONS: usize = 256;
/// A character takes at most three bytes for each UTF-16 unit. A doc with more bytes than that for
/// each unit of the budget cannot fit, so it is not even written out.
const MAX_BYTES_PER_UNIT: usize = 3;

pub struct UnsentDoc<'a> {
    pub doc: &'a Doc,
    pub body: Arc<Body>,
    /// How much of its start the CLI has given the model by itself.
    pub loaded_bytes: usize,
    share: Share<'a>,
    item: Item,
}

impl<'a> UnsentDoc<'a> {
    /// `None` if the model has the whole doc, or if it cannot be read, which is logged.
    pub fn read(catalog: &'a Catalog, pick: &Pick, held: &'a Held) -> Option<Self> {
        let doc = &catalog.docs()[pick.doc];
        Self::read_with(doc, &pick.reason, held, || catalog.body(doc))
    }

    /// As [`Self::read`], without a catalog and its cache of texts.
    pub fn read_from_disk(doc: &'a Doc, reason: &str, held: &'a Held) -> Option<Self> {
        Self::read_with(doc, reason, held, || Body::read(doc).map(Arc::new))
    }

    fn read_with(
        doc: &'a Doc,
        reason: &str,
        held: &'a Held,
        read_body: impl FnOnce() -> anyhow::Result<Arc<Body>>,
    ) -> Option<Self> {
        if held.share(ItemKind::Doc, &doc.path, doc.hash) == Share::Whole {
            return None;
        }
        let body = read_body()
            .inspect_err(|error| log::error!("{error:#}"))
            .ok()?;
        // The file may have changed since the catalog saw it, so its own hash decides.
        let share = held.share(ItemKind::Doc, &doc.path, body.hash);
        let item = Item {
            hash: body.hash,
            ..Item::new(ItemKind::Doc, &doc.path, reason)
        };
        (share != Share::Whole).then_some(Self {
            doc,
            body,
            loaded_bytes: 0,
            share,
            item,
        })
    }

    /// The doc in one piece. The candidate has no form if the doc is far too long for that.
    pub fn whole(&self, stage: Stage, budget: usize) -> Candidate {
        let mut forms = Vec::new();
        if self.loaded_bytes == 0 && self.body.text.len() <= MAX_BYTES_PER_UNIT * budget {
            let text = doc_text::whole(self.doc, &self.body, self.share == Share::Outdated);
            forms.push(Form::new(&text, self.item.clone()));
        }
        self.candidate(stage, forms)
    }

    /// The doc in one piece or else, once the stage's other candidates have had their turn, as much
    /// of what the model lacks as fits, from the front. It is `None` once all parts have been sent.
    pub fn in_order(&self, stage: Stage, budget: usize) -> Option<Candidate> {
        let parts = Candidate {
            excerpts: Some(self.excerpts_in_order(budget)?),
            ..self.candidate(stage, Vec::new())
        };
        Some(Candidate {
            fallback: Some(Box::new(parts)),
            ..self.whole(stage, budget)
        })
    }

    /// The sections that the model lacks, to be taken from the front.
    pub fn excerpts_in_order(&self, budget: usize) -> Option<Excerpts> {
        let sections: Vec<usize> = (0..self.body.sections.len()).collect();
        Some(Excerpts {
            in_order: true,
            ..self.excerpts(&sections, budget)?
        })
    }

    /// Those of `sections` that have text and that the model lacks, in the same order. It is `None`
    /// if there are none.
    pub fn excerpts(&self, sections: &[usize], budget: usize) -> Option<Excerpts> {
        let held_ranges = match self.share {
            Share::Sections(ranges) => ranges,
            _ => &[],
        };
        let (mut parts, mut bytes) = (Vec::new(), 0);
        for &index in sections {
            let range = self.body.sections[index].range.clone();
            let is_held = held_ranges.contains(&range) || range.end <= self.loaded_bytes;
            if is_held || self.body.text[range.clone()].trim().is_empty() {
                continue;
            }
            bytes += range.len();
            let text = text::printable(&doc_text::section(&self.body, index));
            parts.push(Excerpt { range, text });
            if parts.len() == MAX_SECTIONS || bytes > MAX_BYTES_PER_UNIT * budget {
                break;
            }
        }
        let heading = doc_text::excerpts_heading(self.doc, self.share == Share::Outdated);
        (!parts.is_empty()).then(|| Excerpts {
            heading: text::printable(&heading),
            item: self.item.clone(),
            parts,
            in_order: false,
        })
    }

    fn candidate(&self, stage: Stage, forms: Vec<Form>) -> Candidate {
        Candidate {
            is_global: self.doc.scope == Scope::Global,
            ..Candidate::new(stage, TEXTS, forms)
        }
    }
}
