//! What a context holds, folded from its deliveries into a table to look things up in.

use std::collections::HashMap;
use std::ops::Range;

use crate::store::{Item, ItemKind, SectionVersion};

#[derive(Debug, Default)]
pub struct Held(HashMap<ItemKind, HashMap<String, HeldText>>);

/// What the model has of one doc, or of any other item.
#[derive(Debug, Default)]
pub struct HeldText {
    /// The hash of the whole text, if that is what was sent last.
    whole: Option<u64>,
    /// Whether it was ever given all of the doc, and so takes its copy for complete.
    pub was_whole: bool,
    /// The version of each section that was sent last.
    pub sections: Vec<SectionVersion>,
    /// Rows from before V8 name their sections only as byte ranges of the text with this hash.
    ranges: Vec<(u64, Range<usize>)>,
}

impl FromIterator<Item> for Held {
    /// The items must come oldest first, because the model goes by the last version it was sent.
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut held = Self::default();
        for item in items {
            let texts = held.0.entry(item.kind).or_default();
            texts.entry(item.path.clone()).or_default().add(item);
        }
        held
    }
}

impl HeldText {
    fn add(&mut self, item: Item) {
        let Some(ranges) = item.ranges else {
            *self = Self {
                whole: Some(item.hash),
                was_whole: true,
                sections: item.sections,
                ranges: Vec::new(),
            };
            return;
        };
        self.whole.take_if(|whole| *whole != item.hash);
        if item.sections.is_empty() {
            self.ranges
                .extend(ranges.into_iter().map(|range| (item.hash, range)));
        }
        for new in item.sections {
            let is_removal = new.hash.is_none();
            self.sections.retain(|old| {
                old.heading != new.heading || (old.repeat != new.repeat && !is_removal)
            });
            if !is_removal {
                self.sections.push(new);
            }
        }
    }

    pub fn has_range(&self, hash: u64, range: &Range<usize>) -> bool {
        self.ranges.contains(&(hash, range.clone()))
    }
}

impl Held {
    pub fn get(&self, kind: ItemKind, path: &str) -> Option<&HeldText> {
        self.0.get(&kind)?.get(path)
    }

    /// Whether any version or part of it is held.
    pub fn has(&self, kind: ItemKind, path: &str) -> bool {
        self.get(kind, path).is_some()
    }

    pub fn has_whole(&self, kind: ItemKind, path: &str, hash: u64) -> bool {
        self.get(kind, path)
            .is_some_and(|text| text.whole == Some(hash))
    }

    /// Whether the model has a section's text, wherever in the doc that has moved since. For a
    /// removed section, whether it knows of the removal.
    pub fn has_section(&self, path: &str, section: &SectionVersion) -> bool {
        let held = self
            .get(ItemKind::Doc, path)
            .map_or(&[][..], |text| &text.sections);
        match section.hash {
            Some(_) => held.iter().any(|known| known.hash == section.hash),
            None => held.iter().all(|known| known.heading != section.heading),
        }
    }
}
