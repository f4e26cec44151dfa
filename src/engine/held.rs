//! What a conversation holds, folded from its deliveries into something to look up.

use std::collections::HashMap;
use std::ops::Range;

use crate::store::{Item, ItemKind};

#[derive(Debug, Default)]
pub struct Held(HashMap<ItemKind, HashMap<String, Version>>);

#[derive(Debug)]
struct Version {
    hash: u64,
    sections: Option<Vec<Range<usize>>>,
}

/// How much of a doc's present text the conversation holds.
#[derive(Debug, PartialEq)]
pub enum Share<'a> {
    Nothing,
    /// Only text from before an edit.
    Outdated,
    Sections(&'a [Range<usize>]),
    Whole,
}

impl FromIterator<Item> for Held {
    /// Oldest first: the model goes by the last version that it was sent.
    fn from_iter<I: IntoIterator<Item = Item>>(items: I) -> Self {
        let mut held = Self::default();
        for Item {
            kind,
            path,
            hash,
            sections,
            ..
        } in items
        {
            let of_kind = held.0.entry(kind).or_default();
            let sections = match of_kind.remove(&path).filter(|earlier| earlier.hash == hash) {
                Some(earlier) => earlier
                    .sections
                    .zip(sections)
                    .map(|(earlier, later)| [earlier, later].concat()),
                None => sections,
            };
            of_kind.insert(path, Version { hash, sections });
        }
        held
    }
}

impl Held {
    pub fn has(&self, kind: ItemKind, path: &str) -> bool {
        self.share(kind, path, 0) != Share::Nothing
    }

    pub fn share(&self, kind: ItemKind, path: &str, hash: u64) -> Share<'_> {
        match self.0.get(&kind).and_then(|of_kind| of_kind.get(path)) {
            None => Share::Nothing,
            Some(version) if version.hash != hash => Share::Outdated,
            Some(version) => version
                .sections
                .as_deref()
                .map_or(Share::Whole, Share::Sections),
        }
    }
}
