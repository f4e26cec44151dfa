//! One prompt as the selector has read it, with all that surrounds it.

use super::focus::Focus;
use super::prompt::Prompt;
use super::request::{Pick, Query};
use super::selection::Selection;
use super::topic::Topic;
use super::versions::Versions;
use crate::catalog::Catalog;

pub struct Situation<'a> {
    pub catalog: &'a Catalog,
    pub request: &'a Query<'a>,
    pub prompt: Prompt,
    pub topic: Topic<'a>,
    pub focus: Focus,
    pub versions: Versions,
}

impl Situation<'_> {
    pub fn is_eligible(&self, doc: usize) -> bool {
        (self.request.eligible)(&self.catalog.docs()[doc])
    }

    /// Selects a doc that applies by rule. It keeps the first reason that it was selected for.
    pub fn add(&self, selection: &mut Selection, pick: Pick) {
        selection.pointers.retain(|pointer| pointer.doc != pick.doc);
        selection.ranked.retain(|&ranked| ranked != pick.doc);
        if !selection.has(pick.doc) && self.is_eligible(pick.doc) {
            selection.docs.push(pick);
        }
    }

    /// As [`Self::add`], for the version of each doc that is in force.
    pub fn add_in_force(&self, selection: &mut Selection, picks: Vec<Pick>) {
        for pick in picks {
            if let Some(doc) = self.versions.stand_in(pick.doc) {
                self.add(selection, Pick { doc, ..pick });
            }
        }
    }
}
