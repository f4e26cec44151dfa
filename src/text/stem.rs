//! Reducing a word to its stem, so that "migrations" and "migrate" count as the same word.

use rust_stemmers::{Algorithm, Stemmer};

/// The Snowball stem of an English word, which must be in lower case.
pub fn stem(word: &str) -> String {
    stem_in("en", word)
}

/// The Snowball stem of a lower-case word in the language with this ISO 639-1 code. A word of a
/// language that has no stemmer stays as it is.
pub fn stem_in(language: &str, word: &str) -> String {
    let algorithm = match language {
        "ar" => Algorithm::Arabic,
        "da" => Algorithm::Danish,
        "de" => Algorithm::German,
        "el" => Algorithm::Greek,
        "en" => Algorithm::English,
        "es" => Algorithm::Spanish,
        "fi" => Algorithm::Finnish,
        "fr" => Algorithm::French,
        "hu" => Algorithm::Hungarian,
        "it" => Algorithm::Italian,
        "nl" => Algorithm::Dutch,
        "no" => Algorithm::Norwegian,
        "pt" => Algorithm::Portuguese,
        "ro" => Algorithm::Romanian,
        "ru" => Algorithm::Russian,
        "sv" => Algorithm::Swedish,
        "ta" => Algorithm::Tamil,
        "tr" => Algorithm::Turkish,
        _ => return word.to_owned(),
    };
    Stemmer::create(algorithm).stem(word).into_owned()
}
