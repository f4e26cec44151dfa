//! How the words of a resource and of a prompt are cut and spelled before they are compared.

use crate::catalog::Resource;
use crate::rank::{synonyms, terms};

/// An ending is removed from a term only if at least this many bytes remain.
const MIN_TRIMMED_LENGTH: usize = 5;

/// The words by which a resource is found, unstemmed, for showing to the user.
pub fn keywords(resource: &Resource) -> Vec<String> {
    let mut keywords = resource.keywords.clone();
    for text in [resource.keyword_text(), &resource.name] {
        for word in whole_words(text) {
            let word = word.to_lowercase();
            if terms::term(&word).is_some() && !keywords.contains(&word) {
                keywords.push(word);
            }
        }
    }
    keywords
}

/// As [`terms::words`], but without the parts of a proper name such as `TypeScript`.
pub fn whole_words(text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = Vec::new();
    terms::words(text, &mut |word| {
        if !words.last().is_some_and(|last| is_part_of_name(word, last)) {
            words.push(word);
        }
    });
    words
}

/// Whether `whole` is capitalised and `part` lies inside it. Both are slices of the same text.
fn is_part_of_name(part: &str, whole: &str) -> bool {
    whole.starts_with(|c: char| c.is_ascii_uppercase())
        && whole.as_bytes().as_ptr_range().contains(&part.as_ptr())
}

/// Whether `word` occurs in `text` other than inside a longer word or as a file's extension. The
/// `Java` in `JavaScript` is not about Java, and the `ts` in `date.ts` is not about TypeScript.
pub fn stands_alone(word: &str, text: &str) -> bool {
    if !word.is_ascii() {
        return true;
    }
    let is_alphanumeric = |c: char| c.is_ascii_alphanumeric();
    for (start, _) in text.match_indices(word) {
        let before = &text[..start];
        let before = before.strip_suffix('.').unwrap_or(before);
        let after = &text[start + word.len()..];
        if !before.ends_with(is_alphanumeric) && !after.starts_with(is_alphanumeric) {
            return true;
        }
    }
    false
}

/// Gives one spelling to the variants of a term: `k8s` and `Kubernetes`, `OAuth2` and `OAuth`, and
/// also `optimise` and `optimize`, which the stemmer cuts to `optimis` and `optim`.
pub fn canonical(term: &str) -> &str {
    if let Some(standard) = synonyms::standard_form(term) {
        return standard;
    }
    let trimmed = match term.strip_suffix("is") {
        Some(trimmed) => trimmed,
        None => term.trim_end_matches(|c: char| c.is_ascii_digit()),
    };
    if trimmed.len() >= MIN_TRIMMED_LENGTH {
        trimmed
    } else {
        term
    }
}
