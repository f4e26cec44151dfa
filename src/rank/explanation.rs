//! Why each doc was taken or left, for `select --explain`.

use super::focus::Nearness;
use super::prompt::Prompt;
use super::ranking::{Doubt, Ranked, Ranking};
use super::request::Pick;
use crate::catalog::{Doc, Mode, Role};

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
    pub why: String,
}

/// What the selector decided for a prompt.
pub(super) struct Decision<'a> {
    pub docs: &'a [Pick],
    pub pointers: &'a [Pick],
    pub is_eligible: &'a dyn Fn(usize) -> bool,
    /// For each doc, whether its version in another language stood in for it.
    pub in_other_language: &'a [bool],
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
        let mut ranks = vec![None; docs.len()];
        for (place, ranked) in ranking.order.iter().enumerate() {
            ranks[ranked.doc()] = Some((place, ranked));
        }
        let left = |doc: usize| {
            let Some((place, ranked)) = ranks[doc] else {
                return why_not_ranked(
                    &docs[doc],
                    (decision.is_eligible)(doc),
                    decision.in_other_language[doc],
                );
            };
            let mut why = why_not_sent(ranking.doubt(ranked));
            if place < DETAILED && ranked.has_evidence() {
                why += &format!("; {}{}", evidence(doc), circumstances(ranked));
            }
            why
        };
        let taken = decision
            .docs
            .iter()
            .map(|pick| (pick.doc, Some(&pick.reason)));
        let others = decision
            .pointers
            .iter()
            .map(|pick| pick.doc)
            .chain(ranking.order.iter().map(Ranked::doc));
        let mut seen = rustc_hash::FxHashSet::default();
        let all = taken
            .chain(others.chain(0..docs.len()).map(|doc| (doc, None)))
            .filter(|(doc, _)| seen.insert(*doc));
        let verdicts = all.map(|(doc, reason)| {
            let ranked = ranks[doc].map(|(_, ranked)| ranked);
            Verdict {
                doc,
                score: ranked.map(Ranked::chance),
                lexical: ranked.map(|ranked| ranked.evidence.words.text),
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

fn why_not_ranked(doc: &Doc, is_eligible: bool, in_other_language: bool) -> String {
    let successor = doc.retired.as_ref().and_then(|it| it.successor.as_ref());
    if !is_eligible {
        return "the agent loads it by itself, or may not be sent it".into();
    }
    if in_other_language {
        return "its version in another language suits the prompt better".into();
    }
    match (successor, doc.mode) {
        (_, Mode::Always) => "always applies".into(),
        (Some(successor), _) => format!("{successor} is in force in its place"),
        (None, Mode::Globs) => format!("applies only to {}", doc.globs.join(", ")),
        (None, Mode::Manual | Mode::Ranked) => "applies only when the prompt names it".into(),
    }
}

fn why_not_sent(doubt: Option<Doubt>) -> String {
    match doubt {
        Some(Doubt::NoSubject) => "the prompt has no subject".into(),
        Some(Doubt::NothingInCommon) => "nothing in common with the prompt".into(),
        Some(Doubt::UnderBar(bar)) => format!("under {bar:.2}"),
        Some(Doubt::PassingWord) => "a manual or record needs more than one word in common".into(),
        Some(Doubt::Outranked) => "well behind the best doc".into(),
        None => "past `injection.max_docs`".into(),
    }
}

/// What moved a doc's score besides the prompt's words. Each part starts with "; ".
fn circumstances(ranked: &Ranked) -> String {
    let role = match ranked.evidence.role {
        Role::Rule => "; a rule counts for more",
        Role::Record => "; a record counts for less",
        Role::Manual | Role::Guide => "",
    };
    let package = match ranked.evidence.nearness {
        Nearness::InPackage => "; the work is in its package",
        Nearness::InOtherPackage => "; the work is in another package",
        Nearness::Unknown => "",
    };
    format!("{role}{package}")
}
