//! Reducing a word to its stem, so that "migrations" and "migrate" count as the same word.

use rust_stemmers::{Algorithm, Stemmer};

/// The Snowball stem of an English word, which must be in lower case.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}
