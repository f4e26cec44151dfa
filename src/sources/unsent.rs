//! What the model lacks of a doc, and the shapes in which that can be sent.

use std::collections::HashSet;
use std::sync::Arc;

use super::candidate::{Candidate, Excerpt, Excerpts, Form, Group, Stage};
use super::doc_text;
use super::held::Held;
use super::selection::Pick;
use crate::catalog::{Body, Doc, Scope};
use crate::rules::Rules;
use crate::store::{Item, ItemKind, SectionVersion};
use crate::text::{self, MAX_BYTES_PER_UNIT};

pub const TEXTS: Group = Group {
    position: 10,
    heading: "",
};
/// No budget has room for more sections of one doc than this.
const MAX_SECTIONS: usize = 256;

pub struct Unsent<'a> {
    doc: &'a Doc,
    pub body: Arc<Body>,
    /// The history's row for the whole doc.
    item: Item,
    /// For each section, its version if the model lacks it.
    missing: Vec<Option<SectionVersion>>,
    /// The sections that the model holds, and that the doc no longer has.
    removed: Vec<SectionVersion>,
    /// How much of the present text the model has.
    pub held_bytes: usize,
    /// Whether the model holds an older version of something that is missing.
    pub is_edited: bool,
    /// Whether it takes its copy for complete, so that it needs every change and not only those
    /// that bear on the prompt.
    pub needs_every_change: bool,
}

/// The history's row for a doc that the model is given whole.
pub fn whole_item(path: &str, body: &Body, reason: &str) -> Item {
    let mut item = Item::new(ItemKind::Doc, path, reason);
    item.hash = body.hash;
    // The ledger is read at every tool call, so a doc with more sections counts as one piece.
    if body.sections.len() <= MAX_SECTIONS {
        item.sections = body.versions().into_iter().flatten().collect();
    }
    item
}

impl<'a> Unsent<'a> {
    pub fn new(pick: &'a Pick, body: Arc<Body>, held: &Held, rules: &Rules) -> Self {
        let loaded_bytes = rules.loaded_bytes(&pick.doc);
        let path = &pick.doc.path;
        let earlier = held.get(ItemKind::Doc, path);
        let earlier_sections = earlier.map_or(&[][..], |text| &text.sections);
        let mut missing = body.versions();

        let headings: HashSet<&String> = missing.iter().flatten().map(|it| &it.heading).collect();
        let mut removed = earlier_sections.to_vec();
        removed.retain(|section| !section.is_passage() && !headings.contains(&section.heading));
        removed.dedup_by(|a, b| a.heading == b.heading);
        removed.iter_mut().for_each(|section| section.hash = None);

        let mut held_bytes = 0;
        for (section, version) in body.sections.iter().zip(&mut missing) {
            let is_held = |version: &mut SectionVersion| {
                section.range.end <= loaded_bytes
                    || held.has_section(path, version)
                    || rules.is_said_elsewhere(&pick.doc, &body.text[section.range.clone()])
                    || earlier.is_some_and(|text| text.has_range(body.hash, &section.range))
            };
            if version.take_if(is_held).is_some() {
                held_bytes += section.range.len();
            }
        }

        let was_whole = earlier.is_some_and(|text| text.was_whole);
        let replaces_one = |new: &SectionVersion| {
            let mut old = earlier_sections.iter();
            old.any(|old| (&old.heading, old.repeat) == (&new.heading, new.repeat))
        };
        Self {
            doc: &pick.doc,
            item: whole_item(path, &body, &pick.reason),
            is_edited: was_whole
                || !removed.is_empty()
                || missing.iter().flatten().any(replaces_one),
            needs_every_change: was_whole && held_bytes > 0,
            body,
            missing,
            removed,
            held_bytes,
        }
    }

    /// The doc in one piece. The candidate has no form if the model has some of it already, or if
    /// it is far too long.
    pub fn whole(&self, stage: Stage, budget: usize) -> Candidate {
        let mut candidate = self.formless(stage);
        if self.held_bytes == 0 && self.body.text.len() <= MAX_BYTES_PER_UNIT * budget {
            let text = doc_text::whole(self.doc, &self.body, self.is_edited);
            candidate.forms.push(Form::new(&text, self.item.clone()));
        }
        candidate
    }

    pub fn formless(&self, stage: Stage) -> Candidate {
        Candidate {
            is_global: self.doc.scope == Scope::Global,
            ..Candidate::new(stage, TEXTS, Vec::new())
        }
    }

    /// All that the model lacks, to be taken from the front.
    pub fn excerpts_in_order(&self, budget: usize) -> Option<Excerpts> {
        self.gather(0..self.body.sections.len(), budget, true)
    }

    /// Those of `sections` that the model lacks, in the same order, after a word on any that were
    /// removed. It is `None` if there is nothing to say.
    pub fn excerpts(
        &self,
        sections: impl IntoIterator<Item = usize>,
        budget: usize,
    ) -> Option<Excerpts> {
        self.gather(sections, budget, false)
    }

    fn gather(
        &self,
        sections: impl IntoIterator<Item = usize>,
        budget: usize,
        in_order: bool,
    ) -> Option<Excerpts> {
        let (mut parts, mut bytes) = (Vec::new(), 0);
        if !self.removed.is_empty() {
            parts.push(Excerpt {
                range: self.body.text.len()..self.body.text.len(),
                text: doc_text::removal(&self.removed),
                sections: self.removed.clone(),
            });
        }
        for index in sections {
            let Some(version) = &self.missing[index] else {
                continue;
            };
            let range = self.body.sections[index].range.clone();
            bytes += range.len();
            let follows_on = in_order
                && parts
                    .last()
                    .is_some_and(|last| last.range.end == range.start);
            parts.push(Excerpt {
                range,
                text: text::printable(&doc_text::section(&self.body, index, follows_on)),
                sections: vec![version.clone()],
            });
            if parts.len() >= MAX_SECTIONS || bytes > MAX_BYTES_PER_UNIT * budget {
                break;
            }
        }
        (!parts.is_empty()).then(|| Excerpts {
            heading: text::printable(&doc_text::excerpts_heading(self.doc, self.is_edited)),
            item: self.item.clone(),
            parts,
            in_order,
        })
    }
}
