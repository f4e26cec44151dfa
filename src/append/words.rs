//! A sentence to words, each with what the lexicon knows about it.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::grammar::{Class, Trait};
use super::lexicon::{FAMILIES, GRAMMAR, Kind, NEAR, SAME, TRAITS};
use super::stem::{Key, chain, stem};

const LONGEST_PHRASE: usize = 5;

#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    /// Equal for synonyms.
    pub same: Key,
    /// Equal for near synonyms too.
    pub near: Key,
    pub class: Class,
    pub family: Option<u8>,
    pub traits: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Word<'a> {
    pub text: &'a str,
    pub meaning: Meaning,
}

impl Word<'_> {
    pub fn is(&self, wanted: Trait) -> bool {
        self.meaning.traits & 1 << wanted as u32 != 0
    }

    pub fn class(&self) -> Class {
        self.meaning.class
    }

    pub fn kind(&self) -> Option<Kind> {
        self.meaning
            .family
            .map(|family| FAMILIES[usize::from(family)].0)
    }

    /// Whether choosing this value goes without saying `other`, as "tabs" does without "indent".
    pub fn implies(&self, other: &Word) -> bool {
        let about = self
            .meaning
            .family
            .map_or("", |family| FAMILIES[usize::from(family)].2);
        about
            .split(',')
            .any(|text| word(text).meaning.near == other.meaning.near)
    }
}

impl Meaning {
    fn plain(key: Key) -> Self {
        Self {
            same: key,
            near: key,
            class: Class::Content,
            family: None,
            traits: 0,
        }
    }

    fn mark(&mut self, with: Trait, holds: bool) {
        self.traits |= u32::from(holds) << with as u32;
    }
}

static LEXICON: LazyLock<FxHashMap<Key, Meaning>> = LazyLock::new(|| {
    fn entry<'a>(table: &'a mut FxHashMap<Key, Meaning>, phrase: &str) -> &'a mut Meaning {
        let mut keys = phrase.split(' ').map(|text| stem(text).0);
        let first = keys.next().unwrap_or_default();
        let key = keys.fold(first, chain);
        table
            .entry(first)
            .or_insert(Meaning::plain(first))
            .mark(Trait::StartsPhrase, key != first);
        table.entry(key).or_insert(Meaning::plain(key))
    }
    let mut table = FxHashMap::with_capacity_and_hasher(1700, Default::default());
    for (class, phrases) in GRAMMAR {
        phrases
            .split(',')
            .for_each(|phrase| entry(&mut table, phrase).class = *class);
    }
    let families = FAMILIES
        .iter()
        .zip(0..)
        .map(|((kind, values, _), index)| (*values, *kind != Kind::Quality, Some(index)));
    for (groups, exact, family) in [(NEAR, false, None), (SAME, true, None)]
        .into_iter()
        .chain(families)
    {
        for group in groups.split(',') {
            let first = *entry(&mut table, group.split('|').next().unwrap_or_default());
            for phrase in group.split('|') {
                let meaning = entry(&mut table, phrase);
                (meaning.near, meaning.family) = (first.near, family);
                meaning.same = if exact { first.same } else { meaning.same };
            }
        }
    }
    // A trait is kept with the first word of its group of near synonyms, and then handed to the others.
    for (with, phrases) in TRAITS {
        for phrase in phrases.split(',') {
            let near = entry(&mut table, phrase).near;
            table
                .entry(near)
                .or_insert(Meaning::plain(near))
                .mark(*with, true);
        }
    }
    let members: Vec<_> = table
        .iter()
        .filter(|(key, meaning)| **key != meaning.near)
        .map(|(k, m)| (*k, m.near))
        .collect();
    for (key, near) in members {
        let traits = table[&near].traits & !(1 << Trait::StartsPhrase as u32);
        table
            .entry(key)
            .and_modify(|meaning| meaning.traits |= traits);
    }
    table
});

/// One word, without regard to its neighbours.
pub fn word(text: &str) -> Word<'_> {
    look_up(text).1
}

fn look_up(text: &str) -> (Key, Word<'_>) {
    let (key, ending) = stem(text);
    let mut meaning = LEXICON.get(&key).copied().unwrap_or_else(|| {
        let adjective = text.strip_suffix("ly").filter(|rest| rest.len() > 4);
        Meaning {
            near: adjective.map_or(key, |rest| stem(rest).0),
            ..Meaning::plain(key)
        }
    });
    ending
        .into_iter()
        .for_each(|ending| meaning.mark(ending, true));
    (key, Word { text, meaning })
}

pub fn split(sentence: &str) -> Vec<Word<'_>> {
    let mut words: Vec<(Key, Word)> = Vec::with_capacity(sentence.len() / 4);
    for (index, part) in sentence.split('`').enumerate() {
        if index % 2 == 1 {
            part.split_whitespace()
                .for_each(|text| push(&mut words, text, true));
            continue;
        }
        for chunk in chunks(part) {
            if chunk.bytes().all(|byte| byte.is_ascii_alphabetic()) {
                push(&mut words, chunk, false);
                continue;
            }
            let opened = chunk.trim_start_matches(['(', '[', '"', '\'', '“', '‘']);
            let opened = if opened.starts_with("*.") {
                opened
            } else {
                opened.trim_start_matches(['*', '_'])
            };
            let mut bare = opened.trim_end_matches([
                '.', ',', ';', ':', '!', '*', '_', ')', ']', '"', '\'', '”', '’', '—',
            ]);
            if opened[bare.len()..].starts_with(')') && bare.contains('(') {
                bare = &opened[..=bare.len()];
            }
            let marks = opened[bare.len()..].chars().filter_map(|mark| match mark {
                ',' => Some(Class::Comma),
                ')' => Some(Class::Close),
                ':' => Some(Class::Colon),
                ';' | '—' => Some(Class::Break),
                _ => None,
            });
            let mark = |class| {
                (
                    0,
                    Word {
                        text: "",
                        meaning: Meaning {
                            class,
                            ..Meaning::plain(0)
                        },
                    },
                )
            };
            words.extend(chunk.starts_with('(').then(|| mark(Class::Open)));
            push(&mut words, bare, false);
            words.extend(marks.map(mark));
        }
    }
    let mut words = join_phrases(&words);
    let is_title_case = !words
        .iter()
        .any(|word| word.text.starts_with(char::is_lowercase));
    for word in words.iter_mut().filter(|word| {
        !is_title_case && word.is(Trait::Capital) && word.text.contains(char::is_lowercase)
    }) {
        word.meaning.mark(Trait::Proper, true);
        if matches!(word.class(), Class::Light(_)) {
            word.meaning.class = Class::Content;
        }
    }
    words
}

/// The runs between spaces and after dashes.
fn chunks(text: &str) -> impl Iterator<Item = &str> {
    let is_ascii = text.is_ascii();
    let plain = if is_ascii { text } else { "" }.split_ascii_whitespace();
    plain.chain(
        if is_ascii { "" } else { text }
            .split_whitespace()
            .flat_map(|chunk| chunk.split_inclusive('—')),
    )
}

fn push<'a>(words: &mut Vec<(Key, Word<'a>)>, text: &'a str, quoted: bool) {
    if text.is_empty() {
        return;
    }
    let mut spell = |parts: &[&'a str]| parts.iter().for_each(|part| push(words, part, false));
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphabetic());
    if !is_plain {
        if let Some((head, tail)) = text.split_once(['\'', '’']).filter(|_| !quoted) {
            return match (
                head.to_ascii_lowercase().as_str(),
                tail.to_ascii_lowercase().as_str(),
            ) {
                ("can", "t") => spell(&["must", "not"]),
                ("won", "t") => spell(&["not"]),
                (_, "t") => spell(&[head.trim_end_matches(['n', 'N']), "not"]),
                ("it" | "that" | "there", "s") | (_, "re" | "m") => spell(&[head, "is"]),
                ("let", "s") => {}
                (_, "s" | "ll" | "ve" | "d") => {
                    spell(&[head]);
                    // "this service's" is as good as "our".
                    if let [.., (_, this), (_, owner)] = &mut words[..] {
                        owner
                            .meaning
                            .mark(Trait::Weak, this.text.eq_ignore_ascii_case("this"));
                    }
                }
                _ => spell(&[head, tail]),
            };
        }
        // Git's flag for skipping its hooks.
        if text == "--no-verify" {
            return spell(&["without", "hooks"]);
        }
        let is_compound = |part: &str| !part.is_empty() && part.chars().all(char::is_alphanumeric);
        if !quoted
            && text.contains('-')
            && text.contains(char::is_alphabetic)
            && text.split('-').all(is_compound)
        {
            return text.split('-').for_each(|part| spell(&[part]));
        }
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        if unit.len() < text.len()
            && !unit.is_empty()
            && unit != "x"
            && unit.chars().all(|c| c.is_alphabetic() || c == '%')
        {
            return spell(&[&text[..text.len() - unit.len()], unit]);
        }
    } else if text.eq_ignore_ascii_case("cannot") {
        return spell(&["must", "not"]);
    } else if text.eq_ignore_ascii_case("dont") {
        return spell(&["do", "not"]);
    }
    let follows = words.last().is_some_and(|(_, last)| {
        !matches!(last.class(), Class::Colon | Class::Break | Class::Open)
    });
    let (key, mut word) = look_up(if text == "Go" && follows {
        "golang"
    } else {
        text
    });
    let is_number = word.is(Trait::Number)
        || !is_plain
            && text
                .trim_start_matches(['v', '$'])
                .starts_with(|c: char| c.is_ascii_digit());
    let has_marks = !is_plain
        && text.len() > 2
        && text.contains(['/', '.', '_', '(', '=', '@', '-'])
        && word.class() == Class::Content;
    if quoted && word.class() != Class::Content {
        // `any` and `if` are names here, not grammar.
        word.meaning = Meaning::plain(!key);
    }
    word.meaning
        .mark(Trait::Code, (quoted || has_marks) && !is_number);
    word.meaning.mark(Trait::Number, is_number);
    word.meaning.mark(
        Trait::Capital,
        text.as_bytes()[usize::from(!follows)..]
            .iter()
            .any(u8::is_ascii_uppercase),
    );
    words.push((if quoted { !key } else { key }, word));
}

fn join_phrases<'a>(words: &[(Key, Word<'a>)]) -> Vec<Word<'a>> {
    let (mut joined, mut at) = (Vec::with_capacity(words.len()), 0);
    while let Some(&(mut key, mut word)) = words.get(at) {
        let mut length = 1;
        let reach = if word.is(Trait::StartsPhrase) {
            LONGEST_PHRASE
        } else {
            0
        };
        for (index, (next, _)) in words[at..].iter().enumerate().take(reach).skip(1) {
            key = chain(key, *next);
            if let Some(meaning) = LEXICON.get(&key) {
                (word.meaning, length) = (*meaning, index + 1);
                word.meaning.mark(
                    Trait::Ing,
                    words[at..at + length]
                        .iter()
                        .any(|(_, part)| part.is(Trait::Ing)),
                );
            }
        }
        joined.push(word);
        at += length;
    }
    joined
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::append::grammar::{Force, Light, Link};

    #[test]
    fn contractions_phrases_and_code_are_read_as_such() {
        let classes: Vec<_> = split("**Don't** use `any`, prior to v2")
            .iter()
            .map(Word::class)
            .collect();
        let (not, before) = (Class::Not(Force::Plain), Class::Link(Link::Before));
        assert_eq!(
            classes,
            [
                Class::Filler,
                not,
                Class::Light(Light::Use),
                Class::Content,
                Class::Comma,
                before,
                Class::Content
            ]
        );
    }
}
