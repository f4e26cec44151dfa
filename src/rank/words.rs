//! Cuts text into words, in any script, and spells each in one way.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Longer runs of letters and digits are hashes, keys and encoded data.
const MAX_WORD: usize = 40;

/// Calls `each` with every word. `parseRemote` gives itself, `parse` and `Remote`; Chinese,
/// Japanese and Thai, which have no spaces, give each pair of neighbouring characters.
pub fn words<'a>(text: &'a str, each: &mut impl FnMut(&'a str)) {
    words_with_shares(text, &mut |word, _| each(word));
}

/// As [`words`], with the share of a written word that each stands for: 1 for `parseRemote`, and a
/// half for `parse`.
pub fn words_with_shares<'a>(text: &'a str, each: &mut impl FnMut(&'a str, f32)) {
    let in_word = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    for mut run in text.split(|c| !in_word(c)) {
        while let Some(first) = run.chars().next() {
            let unspaced = is_unspaced(first);
            let end = if run.is_ascii() {
                None
            } else {
                run.find(|c| is_unspaced(c) != unspaced)
            };
            let (word, rest) = run.split_at(end.unwrap_or(run.len()));
            if unspaced {
                pairs(word, &mut |pair| each(pair, 1.0));
            } else if word.len() <= MAX_WORD {
                each(word, 1.0);
                let parts = humps(word);
                for part in &parts {
                    each(part, 1.0 / parts.len() as f32);
                }
            }
            run = rest;
        }
    }
}

/// Whether a word in this script can stand right next to another, without a space.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn pairs<'a>(run: &'a str, each: &mut impl FnMut(&'a str)) {
    let starts = run.char_indices().map(|(at, _)| at);
    let ends = starts.clone().skip(2).chain([run.len()]);
    starts
        .zip(ends)
        .for_each(|(start, end)| each(&run[start..end]));
}

/// The parts of an identifier such as `parseRemote`. A plain word has none.
fn humps(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let bytes = word.as_bytes();
    let lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
    let mut start = 0;
    for at in (1..bytes.len()).filter(|&at| bytes[at].is_ascii_uppercase()) {
        // Two lower-case letters, so that `HTTPServer` splits and `URLs` does not.
        if lower(at - 1) || (bytes[at - 1].is_ascii_uppercase() && lower(at + 1) && lower(at + 2)) {
            parts.push(&word[start..at]);
            start = at;
        }
    }
    if start > 0 {
        parts.push(&word[start..]);
    }
    parts
}

/// `word` in lower case and without accents, however they are encoded.
pub fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    if word.starts_with(is_unspaced) {
        return word.to_owned();
    }
    let letters = word.nfkd().filter(|&c| !is_combining_mark(c));
    letters.flat_map(char::to_lowercase).collect()
}
