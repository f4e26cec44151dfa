//! Which of a doc's versions is sent: the translation in the prompt's language or else the
//! original, and the successor of a retired doc.

use rustc_hash::{FxHashMap, FxHashSet};

use super::language::Language;
use crate::catalog::Catalog;

pub struct Versions {
    /// For each doc, whether the prompt gets the same page in another language instead.
    pub in_other_language: Vec<bool>,
    /// For a retired doc, the one that is in force in its place.
    pub successors: FxHashMap<usize, usize>,
}

impl Versions {
    pub fn new(catalog: &Catalog, language: Language) -> Self {
        let mut in_other_language = vec![false; catalog.docs().len()];
        let mut successors = FxHashMap::default();
        let mut translated = FxHashSet::default();
        for (number, doc) in catalog.docs().iter().enumerate() {
            let successor = doc.retired.as_ref().and_then(|it| it.successor.as_deref());
            if let Some(successor) = successor.and_then(|path| catalog.find(path)) {
                successors.insert(number, successor);
            }
            let Some(translation) = &doc.translation else {
                continue;
            };
            // A language may have several translations, as Chinese often has. The first is taken.
            if translation.language != language.code() || !translated.insert(&translation.original)
            {
                in_other_language[number] = true;
            } else if let Some(original) = catalog.find(&translation.original) {
                in_other_language[original] = true;
            }
        }
        Self {
            in_other_language,
            successors,
        }
    }

    /// Whether the doc itself may be sent although the prompt does not name it.
    pub fn is_current(&self, doc: usize) -> bool {
        !self.in_other_language[doc] && !self.successors.contains_key(&doc)
    }
}
