//! The lines that the model has from its instruction files and from the rules that always apply.

use serde::{Deserialize, Serialize};

use crate::text;

/// The hash of each line, with the place among those docs of the first that has it. The CLI's own
/// instruction files all have the place 0. It is sorted.
#[derive(Default, Serialize, Deserialize)]
pub struct Said(Vec<(u64, usize)>);

impl Said {
    pub fn new<'a>(texts: impl Iterator<Item = (usize, &'a str)>) -> Self {
        let mut lines: Vec<(u64, usize)> = texts
            .flat_map(|(place, text)| hashes(text).map(move |hash| (hash, place)))
            .collect();
        lines.sort_unstable();
        lines.dedup_by_key(|(hash, _)| *hash);
        Self(lines)
    }

    /// Whether docs before the place `before` have all lines of `text`, headings aside.
    pub fn has(&self, text: &str, before: usize) -> bool {
        let is_said = |hash: u64| {
            self.0
                .binary_search_by_key(&hash, |line| line.0)
                .is_ok_and(|at| self.0[at].1 < before)
        };
        hashes(text).next().is_some() && hashes(text).all(is_said)
    }
}

fn hashes(text: &str) -> impl Iterator<Item = u64> {
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric));
    lines.map(|line| text::hash(line.trim_start_matches(['-', '*', '+', ' '])))
}
