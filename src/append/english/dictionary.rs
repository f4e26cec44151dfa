//! The lexicon's lists as one table, and the words that are looked up in it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::grammar::{Class, Tag};
use super::lexicon::{FAMILIES, GRAMMAR, SYNONYMS, TAGS, ValueKind};
use super::spelling::{self, Key};

/// What is known about a word or phrase.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    /// Equal for all forms of a word and of its synonyms.
    pub concept: Key,
    pub class: Class,
    /// The row of `FAMILIES` in which it is a value.
    pub family: Option<u8>,
    /// One bit for each `Tag`.
    tags: u32,
}

impl Meaning {
    /// The meaning of a word that is in no list.
    pub fn unlisted(key: Key) -> Self {
        Self {
            concept: key,
            class: Class::Content,
            family: None,
            tags: 0,
        }
    }

    pub fn add_tag(&mut self, tag: Tag) {
        self.tags |= bit(tag);
    }
}

fn bit(tag: Tag) -> u32 {
    1 << tag as u32
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    /// As it was written. For a phrase, this is its first word.
    pub text: &'a str,
    pub key: Key,
    pub meaning: Meaning,
}

impl<'a> Word<'a> {
    /// Looks up one word, without regard to its neighbours.
    pub fn new(text: &'a str) -> Self {
        let (key, ending) = spelling::read(text);
        let mut meaning = look_up(key).unwrap_or(Meaning::unlisted(key));
        if let Some(ending) = ending {
            meaning.add_tag(ending);
        }
        Self { text, key, meaning }
    }

    pub fn punctuation(class: Class) -> Self {
        let meaning = Meaning {
            class,
            ..Meaning::unlisted(0)
        };
        Self {
            text: "",
            key: 0,
            meaning,
        }
    }

    pub fn is(&self, tag: Tag) -> bool {
        self.meaning.tags & bit(tag) != 0
    }

    pub fn is_any(&self, tags: &[Tag]) -> bool {
        tags.iter().any(|tag| self.is(*tag))
    }

    /// Whether it is written as one of `spellings`, in any letter case.
    pub fn is_spelled(&self, spellings: &[&str]) -> bool {
        spellings
            .iter()
            .any(|spelling| self.text.eq_ignore_ascii_case(spelling))
    }

    /// Whether it is a form or a synonym of `text`.
    pub fn means(&self, text: &str) -> bool {
        self.meaning.concept == Word::new(text).meaning.concept
    }

    pub fn class(&self) -> Class {
        self.meaning.class
    }

    /// The kind of its family, if it is a value in one.
    pub fn value_kind(&self) -> Option<ValueKind> {
        let (kind, _, _) = FAMILIES[usize::from(self.meaning.family?)];
        Some(kind)
    }

    /// Whether both words are values in one family, as "tabs" and "spaces" are.
    pub fn shares_family(&self, other: &Word) -> bool {
        self.meaning.family.is_some() && self.meaning.family == other.meaning.family
    }

    /// Whether naming this value makes `other` needless, as "tabs" does "indent".
    pub fn implies(&self, other: &Word) -> bool {
        let Some(family) = self.meaning.family else {
            return false;
        };
        let (_, _, implied) = FAMILIES[usize::from(family)];
        implied.split(',').any(|text| other.means(text))
    }
}

/// The meaning of a listed word or phrase.
pub fn look_up(key: Key) -> Option<Meaning> {
    TABLE.meanings.get(&key).copied()
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    // Room for the whole lexicon, so that the table is not copied as it grows.
    table.meanings.reserve(1700);
    for (class, phrases) in GRAMMAR {
        for phrase in phrases.split(',') {
            table.phrase(phrase).class = *class;
        }
    }
    table.add_synonyms(SYNONYMS, None);
    for (family, (_, values, _)) in (0..).zip(FAMILIES) {
        table.add_synonyms(values, Some(family));
    }
    table.add_tags();
    table
});

#[derive(Default)]
struct Table {
    meanings: FxHashMap<Key, Meaning>,
}

impl Table {
    fn entry(&mut self, key: Key) -> &mut Meaning {
        self.meanings.entry(key).or_insert(Meaning::unlisted(key))
    }

    /// The entry of a word or phrase, which is added if it is new.
    fn phrase(&mut self, phrase: &str) -> &mut Meaning {
        let mut keys = phrase.split(' ').map(|text| spelling::read(text).0);
        let first = keys.next().unwrap_or_default();
        let whole = keys.fold(first, spelling::extend_phrase);
        if whole != first {
            self.entry(first).add_tag(Tag::StartsPhrase);
        }
        self.entry(whole)
    }

    /// Gives all the words of each group the concept of the group's first word.
    fn add_synonyms(&mut self, groups: &str, family: Option<u8>) {
        for group in groups.split(',') {
            let mut concept = None;
            for phrase in group.split('|') {
                let meaning = self.phrase(phrase);
                meaning.concept = *concept.get_or_insert(meaning.concept);
                meaning.family = family;
            }
        }
    }

    /// Tags the listed words, and all their synonyms with them.
    fn add_tags(&mut self) {
        let mut by_concept = FxHashMap::<Key, u32>::default();
        for (tag, phrases) in TAGS {
            for phrase in phrases.split(',') {
                *by_concept.entry(self.phrase(phrase).concept).or_default() |= bit(*tag);
            }
        }
        for meaning in self.meanings.values_mut() {
            meaning.tags |= by_concept.get(&meaning.concept).unwrap_or(&0);
        }
    }
}
