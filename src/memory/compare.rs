//! Setting a new rule against those that are written down. Nothing here asks a model.

use std::collections::HashSet;

use super::rule;
use crate::agent::Agent;
use crate::append::{self, Quote, Source};
use crate::config::Config;
use crate::place::Place;
use crate::rank::terms;
use crate::rules::prose::wording::Wording;
use crate::rules::written;
use crate::text;

/// Two sentences say the same if this share of the terms of both is in each.
const SAME_SHARE: f32 = 0.7;

/// The instruction files of all three CLIs, and the rules that ctxsup sends.
pub struct Written(Vec<Source>);

impl Written {
    pub fn read(place: &Place, config: &Config) -> Self {
        let mut sources = written::read(Agent::default(), place, config)
            .inspect_err(|error| log::warn!("{error:#}"))
            .unwrap_or_default();
        for (file, text) in Agent::ALL
            .into_iter()
            .flat_map(|agent| agent.instructions(place))
        {
            let origin = file
                .strip_prefix(&place.root)
                .unwrap_or(&file)
                .to_string_lossy();
            if sources.iter().all(|known| known.origin != origin) {
                sources.push(Source::new(origin, text));
            }
        }
        Self(sources)
    }

    /// The first sentence that says otherwise.
    pub fn contradiction_of(&self, rule: &str) -> Option<Quote> {
        const ORIGIN: &str = "the new rule";
        let mut conflicts = append::detect(&self.0, &[Source::new(ORIGIN, rule)]).into_iter();
        conflicts
            .find(|conflict| conflict.base.origin != ORIGIN)
            .map(|conflict| conflict.base)
    }

    /// The first line that has nearly the same words.
    pub fn line_like(&self, rule: &str) -> Option<Quote> {
        self.0.iter().find_map(|source| {
            let (index, line) = source
                .text
                .lines()
                .enumerate()
                .find(|(_, line)| line.split(". ").any(|it| are_alike(it, rule)))?;
            Some(Quote {
                origin: source.origin.clone(),
                line: index + 1,
                text: line.trim().to_owned(),
            })
        })
    }
}

pub fn are_alike(one: &str, other: &str) -> bool {
    let [ours, theirs] = [one, other].map(|text| HashSet::<String>::from_iter(terms::terms(text)));
    let shared = ours.intersection(&theirs).count() as f32;
    let forbids = |text: &str| Wording::of(text).has("no|not|never|dont|avoid");
    rule::words(one) == rule::words(other)
        || (shared > 0.0
            && shared >= SAME_SHARE * ours.len().max(theirs.len()) as f32
            && forbids(one) == forbids(other))
}

/// The warning for a rule that contradicts `written`.
pub fn warning(rule: &str, written: &Quote) -> String {
    format!(
        "\"{}\" contradicts {}:{}, \"{}\"",
        text::one_line(rule, 100),
        written.origin,
        written.line,
        text::one_line(&written.text, 160)
    )
}
