//! Why each doc was taken or left, for `select --explain`.

use super::prompt::Prompt;
use super::ranking::{Ranked, Ranking};
use super::request::Pick;
use crate::catalog::{Doc, Mode};

/// Matching words are looked up for only this many of the best docs, since that is slow.
const DETAILED: usize = 20;

#[derive(Debug)]
pub struct Explanation {
    /// How the docs were ranked.
    pub method: String,
    /// The words that were searched for.
    pub words: Vec<String>,
    /// One for each doc: those taken, those pointed to, then the rest from the best down.
    pub verdicts: Vec<Verdict>,
}

#[derive(Debug)]
pub struct Verdict {
    pub doc: usize,
    pub score: Option<f32>,
    pub lexical: Option<f32>,
    pub semantic: Option<f32>,
    pub why: String,
}

/// What the selector decided for a prompt.
pub(super) struct Decision<'a> {
    pub docs: &'a [Pick],
    pub pointers: &'a [Pick],
    /// The LLM selector decided, so the scores' thresholds played no part.
    pub by_llm: bool,
    /// The configured selector gave no answer.
    pub failed: bool,
}

impl Explanation {
    /// `evidence` says which words of the prompt a ranked doc matches.
    pub(super) fn new(
        method: String,
        prompt: &Prompt,
        ranking: &Ranking,
        decision: &Decision,
        docs: &[Doc],
        evidence: impl Fn(usize) -> String,
    ) -> Self {
        let by_llm = decision.by_llm;
        let mut ranks = vec![None; docs.len()];
        ranking
            .order
            .iter()
            .enumerate()
            .for_each(|(place, ranked)| ranks[ranked.doc] = Some((place, ranked)));
        let short_of = |ranked: &Ranked| match !ranking.takes(ranked) {
            _ if by_llm && decision.failed => "the LLM selector failed".to_owned(),
            _ if by_llm => "not chosen by the LLM selector".into(),
            _ if !prompt.has_substance() => "the prompt has no subject".into(),
            true => format!("under {:.2}", ranking.take_at),
            false => "past `injection.max_docs`".into(),
        };
        let left = |doc: usize| match (ranks[doc], docs[doc].mode) {
            (Some((_, ranked)), _) if ranked.score <= 0.0 && !by_llm => {
                "nothing in common with the prompt".into()
            }
            (Some((place, ranked)), _) if place < DETAILED => {
                format!("{}; {}", short_of(ranked), evidence(doc))
            }
            (Some((_, ranked)), _) => short_of(ranked),
            (None, Mode::Globs) => format!("applies only to {}", docs[doc].globs.join(", ")),
            (None, Mode::Manual) => "applies only when the prompt names it".into(),
            (None, Mode::Ranked | Mode::Always) => {
                "the agent loads it by itself, or may not be sent it".into()
            }
        };
        let taken = decision
            .docs
            .iter()
            .map(|pick| (pick.doc, Some(&pick.reason)));
        let others = decision
            .pointers
            .iter()
            .map(|pick| pick.doc)
            .chain(ranking.order.iter().map(|ranked| ranked.doc));
        let mut seen = rustc_hash::FxHashSet::default();
        let all = taken
            .chain(others.chain(0..docs.len()).map(|doc| (doc, None)))
            .filter(|(doc, _)| seen.insert(*doc));
        let verdicts = all.map(|(doc, reason)| {
            let ranked = ranks[doc].map(|(_, ranked)| ranked);
            Verdict {
                doc,
                score: ranked.map(|ranked| ranked.score),
                lexical: ranked.map(|ranked| ranked.lexical),
                semantic: ranked.and_then(|ranked| ranked.semantic),
                why: reason.cloned().unwrap_or_else(|| left(doc)),
            }
        });
        let mut words = Vec::new();
        for term in &prompt.terms {
            if !words.contains(&term.word) {
                words.push(term.word.clone());
            }
        }
        Self {
            method,
            words,
            verdicts: verdicts.collect(),
        }
    }
}
