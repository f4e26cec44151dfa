//! Finds which of the user's resources (agents, commands, skills, output styles) suit a prompt.
//!
//! It shares its terms, synonyms and BM25 with the doc ranker, but weighs them differently, because
//! a resource has only a name and a sentence or two to match.

mod index;
mod matcher;
mod words;

pub use matcher::{Bar, Matcher};
pub use words::keywords;
