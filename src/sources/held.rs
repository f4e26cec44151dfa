//! What a context holds, folded from its deliveries into a table to look things up in.

use std::collections::HashMap;
use std::ops::Range;

use crate::store::{Item, ItemKind};

/// For each kind of item and each path, the version that was sent last.
#[derive(Debug, Default)]
pub struct Held(HashMap<ItemKind, HashMap<String, Version>>);

#[derive(Debug)]
struct Version {
    hash: u64,
    /// `None` if the whole text is held.
    sections: Option<Vec<Range<usize>>>,
}

/// How much of a doc's present text the context holds.
#[derive(Debug, PartialEq)]
pub enum Share<'a> {
    Nothing,
    /// Only text from before an edit.
    Outdated,
    Sections(&'a [Range<usize>]),
    Whole,
}

impl FromIterator<Item> for Held {
    /// The items must come oldest first, because the model goes by the last version it was sent.
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut held = Self::default();
        for item in items {
            held.add(item);
        }
        held
    }
}

impl Held {
    fn add(&mut self, item: Item) {
        let versions = self.0.entry(item.kind).or_default();
        let sections = match versions.remove(&item.path) {
            // Parts of the same text add up, and once the whole has been sent it stays whole.
            Some(earlier) if earlier.hash == item.hash => match (earlier.sections, item.sections) {
                (Some(earlier), Some(later)) => Some([earlier, later].concat()),
                _ => None,
            },
            _ => item.sections,
        };
        let hash = item.hash;
        versions.insert(item.path, Version { hash, sections });
    }

    /// Whether any version or part of it is held.
    pub fn has(&self, kind: ItemKind, path: &str) -> bool {
        self.version(kind, path).is_some()
    }

    pub fn share(&self, kind: ItemKind, path: &str, hash: u64) -> Share<'_> {
        match self.version(kind, path) {
            None => Share::Nothing,
            Some(version) if version.hash != hash => Share::Outdated,
            Some(version) => match &version.sections {
                Some(ranges) => Share::Sections(ranges),
                None => Share::Whole,
            },
        }
    }

    fn version(&self, kind: ItemKind, path: &str) -> Option<&Version> {
        self.0.get(&kind)?.get(path)
    }
}
