//! From a word's spelling to the key under which it is looked up and compared.
//!
//! The stemmer gives "commits" and "committed" one stem, but also "import" and "important", which
//! play different parts in an instruction. So a word that the lexicon lists keeps a key of its own,
//! and the stem serves to find the listed word that any other word is a form of.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::grammar::Tag;
use super::lexicon::{FAMILIES, GRAMMAR, SYNONYMS, TAGS};
use crate::text;

/// A hash that stands for a word with all its forms, or for a phrase.
pub type Key = u32;

/// The list that a word is in.
#[derive(Clone, Copy, PartialEq)]
enum Listing {
    /// `GRAMMAR`.
    Grammar,
    /// `FAMILIES`.
    Value,
    /// `SYNONYMS` or `TAGS`.
    Other,
}

/// The single words of the lexicon.
#[derive(Default)]
struct ListedWords {
    by_spelling: FxHashMap<Key, Listing>,
    /// Each word with the hash of its stem, sorted. Several words can have one stem.
    by_stem: Vec<(Key, &'static str)>,
}

static LISTED: LazyLock<ListedWords> = LazyLock::new(|| {
    let mut listed = ListedWords::default();
    for (_, words) in GRAMMAR {
        listed.add(words, Listing::Grammar);
    }
    for (_, values, _) in FAMILIES {
        listed.add(values, Listing::Value);
    }
    listed.add(SYNONYMS, Listing::Other);
    for (_, words) in TAGS {
        listed.add(words, Listing::Other);
    }
    listed.by_stem.sort_unstable();
    listed
});

impl ListedWords {
    fn add(&mut self, list: &'static str, listing: Listing) {
        for word in list.split([',', '|']) {
            if is_plain(word) && self.listing(word).is_none() {
                self.by_spelling.insert(hash(word), listing);
                self.by_stem.push((hash(&text::stem(word)), word));
            }
        }
    }

    fn listing(&self, word: &str) -> Option<Listing> {
        self.by_spelling.get(&hash(word)).copied()
    }

    /// The listed word with this stem that is spelled most like `word`: "import" for "imports".
    fn closest(&self, word: &str, stem: Key) -> Option<&'static str> {
        // A grammar word or a value stands only for its own inflected forms. "Acceptance" is not a
        // form of "acceptable", nor "products" of "production".
        let is_inflected = ending(word).is_some();
        let can_stand_for = |listed: &&str| {
            self.listing(listed) == Some(Listing::Other)
                || is_inflected && listed.len() <= word.len()
        };
        let likeness = |listed: &&str| {
            let shared = word.bytes().zip(listed.bytes()).take_while(|(a, b)| a == b);
            (shared.count(), std::cmp::Reverse(listed.len()))
        };
        let start = self.by_stem.partition_point(|(key, _)| *key < stem);
        let end = self.by_stem.partition_point(|(key, _)| *key <= stem);
        let candidates = self.by_stem[start..end].iter().map(|(_, listed)| *listed);
        candidates.filter(can_stand_for).max_by_key(likeness)
    }
}

/// The key of a word, and the tag for its ending if it has one.
pub fn read(text: &str) -> (Key, Option<Tag>) {
    let word = text.to_lowercase();
    if !is_plain(&word) {
        // `parse()` is `parse`, and `web/` is `web`.
        let name = word.strip_suffix("()").or(word.strip_suffix('/'));
        return (hash(name.unwrap_or(&word)), None);
    }
    let ending = ending(&word);
    let tag = ending.map(|(_, tag)| tag);
    match LISTED.listing(&word) {
        // The ending of a value such as "staging" or "rails" is part of its name.
        Some(Listing::Value) => return (hash(&word), None),
        Some(_) => return (hash(&word), tag),
        None => {}
    }
    let stem = hash(&text::stem(&word));
    if let Some(listed) = LISTED.closest(&word, stem) {
        return (hash(listed), tag);
    }
    // The stemmer mishandles very short words: it makes "ad" of "added", and leaves "PRs" whole.
    match ending {
        Some((bare, _)) if LISTED.listing(bare).is_some() => (hash(bare), tag),
        _ => (stem, tag),
    }
}

/// The key of a phrase, from the key of its first words and that of the next word.
pub fn extend_phrase(key: Key, next: Key) -> Key {
    (key.rotate_left(7) ^ next).wrapping_mul(0x9e37_79b1)
}

/// Whether `text` has ASCII letters only.
pub fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn hash(word: &str) -> Key {
    text::hash(word) as Key
}

/// The word before its ending, and the tag for that ending. The parser tells nouns from verbs by
/// it.
fn ending(word: &str) -> Option<(&str, Tag)> {
    let is_singular = ["ss", "us", "sis", "this", "https"]
        .iter()
        .any(|end| word.ends_with(end));
    let singular = word
        .strip_suffix('s')
        .filter(|rest| rest.len() > 1 && !is_singular);
    let word = singular.unwrap_or(word);
    for (suffix, tag) in [("ing", Tag::EndsInIng), ("ed", Tag::EndsInEd)] {
        // "String", "red" and "need" only look as if they had an ending.
        if let Some(rest) = word.strip_suffix(suffix)
            && rest.len() > 1
            && rest.contains(['a', 'e', 'i', 'o', 'u', 'y'])
            && !word.ends_with("eed")
        {
            return Some((rest, tag));
        }
    }
    singular.map(|rest| (rest, Tag::Plural))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_a_word_share_a_key() {
        for group in [
            "use uses used using",
            "commit commits committed",
            "copy copies copied",
            "fix fixes fixing",
            "add added",
            "migrate migrations",
        ] {
            let keys: Vec<_> = group.split(' ').map(|text| read(text).0).collect();
            assert!(keys.iter().all(|key| *key == keys[0]), "{group}");
        }
    }

    #[test]
    fn words_that_play_different_parts_have_different_keys() {
        for (one, other) in [
            ("not", "note"),
            ("on", "one"),
            ("ever", "every"),
            ("product", "production"),
            ("http", "https"),
            ("imports", "important"),
            ("names", "named"),
            ("acceptance", "acceptable"),
        ] {
            assert_ne!(read(one).0, read(other).0, "{one}");
        }
    }
}
