//! Word-for-word repeats, which are the only text that is ever left out of an append.

use std::ops::Range;

use super::source::Quote;

/// An appended sentence that repeats an earlier one word for word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Duplicate {
    /// The earlier sentence, from the base or from another append.
    pub base: Quote,
    pub append: Quote,
}

/// A duplicate, and where to cut it out.
pub struct Repeat {
    /// The index of its append.
    pub append: usize,
    /// Its bytes in that append.
    pub range: Range<usize>,
    pub duplicate: Duplicate,
}

/// Whether two sentences differ at most in white space, in the letter case of the first word and in
/// a final full stop. A sentence does not include its list marker.
pub fn is_word_for_word(one: &str, other: &str) -> bool {
    let mut words = without_full_stop(one).split_whitespace();
    let mut other_words = without_full_stop(other).split_whitespace();
    let (Some(first), Some(other_first)) = (words.next(), other_words.next()) else {
        return false;
    };
    is_same_first_word(first, other_first)
        && words.eq(other_words)
        && quoted_parts(one).eq(quoted_parts(other))
}

/// The dots at the end of "git add ." and "cd .." are not full stops.
fn without_full_stop(sentence: &str) -> &str {
    match sentence.strip_suffix('.') {
        Some(rest) if !rest.ends_with(|c: char| c == '.' || c.is_whitespace()) => rest,
        _ => sentence,
    }
}

/// Letter case is ignored in an ordinary word only, because it matters in a path or an identifier.
fn is_same_first_word(one: &str, other: &str) -> bool {
    let lower_case = |word| str::chars(word).flat_map(char::to_lowercase);
    let is_ordinary = |c: char| c.is_alphabetic() || "'’*,:".contains(c);
    one == other || lower_case(one).eq(lower_case(other)) && one.chars().all(is_ordinary)
}

/// The text in backticks or double quotes, in which white space counts too.
fn quoted_parts(sentence: &str) -> impl Iterator<Item = &str> {
    sentence.split(['`', '"', '“', '”']).skip(1).step_by(2)
}
