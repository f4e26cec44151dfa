//! Splits a sentence into words, punctuation and the phrases that the lexicon lists.

use super::dictionary::{self, Meaning, Word};
use super::grammar::{Class, Tag};
use super::spelling::{extend_phrase, is_plain};

/// The most words that a phrase in the lexicon has.
const LONGEST_PHRASE: usize = 5;

const OPENING_MARKS: [char; 6] = ['(', '[', '"', '\'', '“', '‘'];
const CLOSING_MARKS: [char; 14] = [
    '.', ',', ';', ':', '!', '*', '_', ')', ']', '"', '\'', '”', '’', '—',
];

pub fn split(sentence: &str) -> Vec<Word<'_>> {
    let mut words = Vec::with_capacity(sentence.len() / 4);
    for (index, part) in sentence.split('`').enumerate() {
        let in_backticks = index % 2 == 1;
        for chunk in part.split_whitespace() {
            if in_backticks {
                push_word(&mut words, chunk, true);
            } else if is_plain(chunk) {
                push_word(&mut words, chunk, false);
            } else {
                for piece in chunk.split_inclusive('—') {
                    push_with_punctuation(&mut words, piece);
                }
            }
        }
    }
    let mut words = join_phrases(&words);
    tag_proper_names(&mut words);
    words
}

/// Adds a word and the punctuation around it. Quotes and Markdown emphasis are dropped.
fn push_with_punctuation<'a>(words: &mut Vec<Word<'a>>, chunk: &'a str) {
    let mut opened = chunk.trim_start_matches(OPENING_MARKS);
    // The star of `*.rs` is not emphasis.
    if !opened.starts_with("*.") {
        opened = opened.trim_start_matches(['*', '_']);
    }
    let mut bare = opened.trim_end_matches(CLOSING_MARKS);
    // The closing parenthesis of `parse()` belongs to the word.
    if opened[bare.len()..].starts_with(')') && bare.contains('(') {
        bare = &opened[..=bare.len()];
    }
    if chunk.starts_with('(') {
        words.push(Word::punctuation(Class::OpenParenthesis));
    }
    push_word(words, bare, false);
    for mark in opened[bare.len()..].chars() {
        words.push(Word::punctuation(match mark {
            ',' => Class::Comma,
            ')' => Class::CloseParenthesis,
            ':' => Class::Colon,
            ';' | '—' => Class::Break,
            _ => continue,
        }));
    }
}

fn push_word<'a>(words: &mut Vec<Word<'a>>, text: &'a str, in_backticks: bool) {
    if text.is_empty() {
        return;
    }
    if !in_backticks && let Some((head, tail)) = text.split_once(['\'', '’']) {
        return push_contraction(words, head, tail);
    }
    if let Some(parts) = separate_words(text, in_backticks) {
        return push_all(words, &parts);
    }
    let is_mid_sentence = words.last().is_some_and(|last| {
        !matches!(
            last.class(),
            Class::Colon | Class::Break | Class::OpenParenthesis
        )
    });
    let is_the_go_language = text == "Go" && is_mid_sentence;
    let mut word = Word::new(if is_the_go_language { "golang" } else { text });

    let is_number = word.is(Tag::Number)
        || text
            .trim_start_matches(['v', '$'])
            .starts_with(|c: char| c.is_ascii_digit());
    let looks_like_code = text.len() > 2
        && text.contains(['/', '.', '_', '(', '=', '@', '-'])
        && word.class() == Class::Content;
    if in_backticks {
        // Inverting the key keeps the word out of the lexicon's phrases.
        word.key = !word.key;
        // `any` and `if` are names here, not grammar.
        if word.class() != Class::Content {
            word.meaning = Meaning::unlisted(word.key);
        }
    }
    if is_number {
        word.meaning.add_tag(Tag::Number);
    } else if in_backticks || looks_like_code {
        word.meaning.add_tag(Tag::Code);
    }
    // The first letter of a sentence is a capital whatever the word is.
    let skipped = if is_mid_sentence { 0 } else { 1 };
    if text
        .bytes()
        .skip(skipped)
        .any(|byte| byte.is_ascii_uppercase())
    {
        word.meaning.add_tag(Tag::Capital);
    }
    words.push(word);
}

fn push_all<'a>(words: &mut Vec<Word<'a>>, parts: &[&'a str]) {
    for part in parts {
        push_word(words, part, false);
    }
}

/// Adds the words that a contraction stands for, given its parts around the apostrophe.
fn push_contraction<'a>(words: &mut Vec<Word<'a>>, head: &'a str, tail: &'a str) {
    match (
        head.to_ascii_lowercase().as_str(),
        tail.to_ascii_lowercase().as_str(),
    ) {
        ("can", "t") => push_all(words, &["must", "not"]),
        ("won", "t") => push_all(words, &["not"]),
        (_, "t") => push_all(words, &[head.trim_end_matches(['n', 'N']), "not"]),
        ("it" | "that" | "there", "s") | (_, "re" | "m") => push_all(words, &[head, "is"]),
        ("let", "s") => {}
        (_, "s" | "ll" | "ve" | "d") => {
            push_all(words, &[head]);
            // "This service's" says no more than "our" does.
            if let [.., before, owner] = &mut words[..]
                && before.is_spelled(&["this"])
            {
                owner.meaning.add_tag(Tag::Vague);
            }
        }
        _ => push_all(words, &[head, tail]),
    }
}

/// The words that `text` stands for if it is more than one, as "auto-commit" and "10MB" are.
fn separate_words(text: &str, in_backticks: bool) -> Option<Vec<&str>> {
    if text.eq_ignore_ascii_case("cannot") {
        return Some(vec!["must", "not"]);
    }
    if text.eq_ignore_ascii_case("dont") {
        return Some(vec!["do", "not"]);
    }
    // This is git's flag for skipping its hooks.
    if text == "--no-verify" {
        return Some(vec!["without", "hooks"]);
    }
    let is_word = |part: &str| !part.is_empty() && part.chars().all(char::is_alphanumeric);
    let is_hyphenated =
        text.contains('-') && text.contains(char::is_alphabetic) && text.split('-').all(is_word);
    if is_hyphenated && !in_backticks {
        return Some(text.split('-').collect());
    }
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let amount = &text[..text.len() - unit.len()];
    // The "x" of a version such as "3.x" is not a unit.
    let has_unit =
        !unit.is_empty() && unit != "x" && unit.chars().all(|c| c.is_alphabetic() || c == '%');
    (!amount.is_empty() && has_unit).then(|| vec![amount, unit])
}

/// Makes one word of each listed phrase, such as "pull request". The longest phrase wins.
fn join_phrases<'a>(mut words: &[Word<'a>]) -> Vec<Word<'a>> {
    let mut joined = Vec::with_capacity(words.len());
    while let Some(&first) = words.first() {
        let mut word = first;
        let mut length = 1;
        if first.is(Tag::StartsPhrase) {
            let mut key = first.key;
            for (index, next) in words.iter().enumerate().take(LONGEST_PHRASE).skip(1) {
                key = extend_phrase(key, next.key);
                if let Some(meaning) = dictionary::look_up(key) {
                    word.meaning = meaning;
                    length = index + 1;
                }
            }
            if words[..length].iter().any(|part| part.is(Tag::EndsInIng)) {
                word.meaning.add_tag(Tag::EndsInIng);
            }
        }
        joined.push(word);
        words = &words[length..];
    }
    joined
}

/// Tags capitalised words as names, unless the whole text is in title case or in capitals.
fn tag_proper_names(words: &mut [Word]) {
    if !words
        .iter()
        .any(|word| word.text.starts_with(char::is_lowercase))
    {
        return;
    }
    for word in words {
        if word.is(Tag::Capital) && word.text.contains(char::is_lowercase) {
            word.meaning.add_tag(Tag::ProperName);
            // In "build with Make", the name is not the verb "make".
            if matches!(word.class(), Class::Light(_)) {
                word.meaning.class = Class::Content;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::grammar::{Firmness, LightVerb, Link};
    use super::*;

    #[test]
    fn contractions_phrases_and_code_are_read_as_such() {
        let words = split("**Don't** use `any`, prior to v2");
        assert_eq!(
            words.iter().map(Word::class).collect::<Vec<_>>(),
            [
                Class::Filler,
                Class::Not(Firmness::Plain),
                Class::Light(LightVerb::Use),
                Class::Content,
                Class::Comma,
                Class::Link(Link::Before),
                Class::Content
            ]
        );
    }
}
