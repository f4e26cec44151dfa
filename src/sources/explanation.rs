//! Why each doc was taken or left, for `select --explain`.

use std::collections::HashSet;

use super::ranked::Ranked;
use super::selection::Picker;
use crate::catalog::{Doc, Role};
use crate::rank::{Doubt, Nearness, Scored};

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
    pub path: String,
    pub score: Option<f32>,
    pub lexical: Option<f32>,
    pub why: String,
}

impl Explanation {
    pub(super) fn new(picker: &Picker, ranked: &Ranked) -> Self {
        let (docs, selection) = (ranked.docs(), &picker.selection);
        let (prompt, ranking) = (&ranked.assessment.prompt, &ranked.assessment.ranking);
        let mut positions = vec![None; docs.len()];
        for (position, scored) in ranking.order.iter().enumerate() {
            positions[scored.doc()] = Some(position);
        }
        let why_left = |index: usize| {
            let Some(position) = positions[index] else {
                let in_other_language = ranked.assessment.versions.in_other_language[index];
                return why_not_ranked(
                    &docs[index],
                    picker.may_send(&docs[index]),
                    in_other_language,
                );
            };
            match (&selection.decided_by, &selection.failure) {
                (Some(_), None) => return "not chosen by the LLM selector".into(),
                (Some(_), Some(_)) => return "the LLM selector failed".into(),
                (None, _) => {}
            }
            let scored = &ranking.order[position];
            let mut why = why_not_sent(ranking.doubt(scored));
            if position < DETAILED && scored.has_evidence() {
                let words = ranked.library.ranker.reason(index, prompt);
                why += &format!("; {words}{}", circumstances(scored));
            }
            why
        };

        let picks = selection.docs.iter().chain(&selection.pointers);
        let picked = picks
            .filter_map(|pick| Some((ranked.library.catalog.find(&pick.doc.path)?, &*pick.reason)));
        let others = ranking.order.iter().map(Scored::doc).chain(0..docs.len());
        let (mut seen, mut verdicts) = (HashSet::new(), Vec::new());
        for (index, reason) in picked.chain(others.map(|index| (index, ""))) {
            if seen.insert(index) {
                let scored = positions[index].map(|position| &ranking.order[position]);
                verdicts.push(Verdict {
                    path: docs[index].path.clone(),
                    score: scored.map(Scored::chance),
                    lexical: scored.map(|scored| scored.facts.words.text),
                    why: if reason.is_empty() {
                        why_left(index)
                    } else {
                        reason.to_owned()
                    },
                });
            }
        }
        let mut words = Vec::new();
        for term in &prompt.terms {
            if !words.contains(&term.word) {
                words.push(term.word.clone());
            }
        }
        let method = match &selection.decided_by {
            Some(model) => format!("the LLM selector ({model})"),
            None => "words".into(),
        };
        Self {
            method,
            words,
            verdicts,
        }
    }
}

fn why_not_ranked(doc: &Doc, is_eligible: bool, in_other_language: bool) -> String {
    let successor = doc.retired.as_ref().and_then(|it| it.successor.as_ref());
    if !is_eligible {
        return "the agent loads it by itself, or may not be sent it; see `ctxsup docs`".into();
    }
    if in_other_language {
        return "its version in another language suits the prompt better".into();
    }
    match (successor, &doc.when.paths[..]) {
        _ if doc.when.always => "always applies".into(),
        (Some(successor), _) => format!("{successor} is in force in its place"),
        (None, []) => "applies only when the prompt names it".into(),
        (None, paths) => format!("applies only to {}", paths.join(", ")),
    }
}

fn why_not_sent(doubt: Option<Doubt>) -> String {
    match doubt {
        Some(Doubt::NoSubject) => "the prompt has no subject".into(),
        Some(Doubt::NothingInCommon) => "nothing in common with the prompt".into(),
        Some(Doubt::ByChance) => "a long prompt must say much of its title".into(),
        Some(Doubt::OnlyByName) => "applies only when the prompt names it".into(),
        Some(Doubt::UnderBar(bar)) => format!("under {bar:.2}"),
        Some(Doubt::PassingWord) => "a manual or record needs more than one word in common".into(),
        Some(Doubt::Outranked) => "well behind the best doc".into(),
        None => "past `injection.max_docs`".into(),
    }
}

/// What moved a doc's score besides the prompt's words. Each part starts with "; ".
fn circumstances(scored: &Scored) -> String {
    let role = match scored.facts.role {
        Role::Rule => "; a rule counts for more",
        Role::Record => "; a record counts for less",
        Role::Manual | Role::Guide => "",
    };
    let package = match scored.facts.nearness {
        Nearness::InPackage => "; the work is in its package",
        Nearness::InOtherPackage => "; the work is in another package",
        Nearness::Unknown => "",
    };
    format!("{role}{package}")
}
