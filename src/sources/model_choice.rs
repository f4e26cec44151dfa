//! Letting a language model choose the docs, in place of the ranking's own thresholds.

use anyhow::Result;

use super::request::{Call, Request, Trigger};
use crate::catalog::{Catalog, Doc, Mode};
use crate::config::{Config, OnFailure, SelectorKind};
use crate::llm::{CANDIDATES, Consultation, Earlier, Model, Offered, failure_of};
use crate::place::Place;
use crate::rank::{Pick, Selection};

/// The reason that the history gives for such a doc.
const CHOSEN: &str = "chosen by the LLM selector";

pub struct ModelChoice<'a> {
    pub place: &'a Place,
    pub config: &'a Config,
    pub catalog: &'a Catalog,
    pub request: &'a Request<'a>,
    /// Whether a doc may be sent, and the conversation does not have it whole.
    pub is_open: &'a dyn Fn(usize) -> bool,
    /// In a preview, the conversation's earlier prompts. A preview waits for every answer.
    pub previewed: Option<&'a [String]>,
}

impl ModelChoice<'_> {
    /// Replaces the ranked docs by the model's choice or, if that is to follow later, by pointers.
    pub fn revise(&self, selection: &mut Selection, prompt: &str) -> Option<Call> {
        let settings = &self.config.selector;
        let in_background = settings.runs_in_background();
        // A plan or a subagent's task has no use for an answer that comes later.
        let is_prompt = matches!(self.request.trigger, Trigger::Prompt(_));
        if settings.kind == SelectorKind::Local
            || in_background && (!is_prompt || self.request.selector_is_paused)
            || !selection.has_substance
        {
            return None;
        }
        let candidates = self.candidates(selection);
        if candidates.is_empty() {
            return None;
        }
        let consultation = Consultation::new(prompt, self.earlier(), candidates);
        let falls_back = settings.on_failure == OnFailure::Local;
        if in_background && self.previewed.is_none() {
            let ranked = self.set_ranking_aside(selection);
            let mut fallback = Vec::new();
            if falls_back {
                fallback.extend(
                    ranked
                        .iter()
                        .map(|pick| self.catalog.docs()[pick.doc].path.clone()),
                );
            }
            return Some(Call::Due {
                consultation,
                fallback,
            });
        }

        let mut model = Model::new(self.place, self.config, self.request.agent);
        if !in_background {
            model = model.hurried(self.request.deadline);
        }
        let answer = consultation.ask(&model);
        if answer.is_ok() || !falls_back {
            self.set_ranking_aside(selection);
            self.explain(selection, &model, &answer);
        }
        let failure = match answer {
            Ok(chosen) => {
                self.add_chosen(selection, &chosen);
                None
            }
            Err(error) => {
                selection.failure = Some(format!("the LLM selector failed: {error:#}"));
                Some(failure_of(&error))
            }
        };
        Some(Call::Ended(failure))
    }

    /// Selects the first `injection.max_docs` of a model's choice, and points to the rest.
    pub fn add_chosen(&self, selection: &mut Selection, chosen: &[String]) {
        let docs = chosen.iter().filter_map(|path| self.catalog.find(path));
        for (place, doc) in docs.filter(|&doc| (self.is_open)(doc)).enumerate() {
            let pick = Pick {
                doc,
                score: 1.0,
                reason: CHOSEN.into(),
            };
            selection.pointers.retain(|pointer| pointer.doc != doc);
            if place < self.config.injection.max_docs {
                selection.ranked.retain(|&ranked| ranked != doc);
                if selection.docs.iter().all(|pick| pick.doc != doc) {
                    selection.docs.push(pick);
                }
            } else {
                selection.pointers.insert(0, pick);
            }
            let verdicts = selection
                .explanation
                .iter_mut()
                .flat_map(|it| &mut it.verdicts);
            for verdict in verdicts.filter(|verdict| verdict.doc == doc) {
                verdict.why = CHOSEN.into();
            }
        }
    }

    /// The likeliest docs that are not sent anyway. Where few have anything in common with the
    /// prompt, the others fill the list, since seeing past the words is what a model is for.
    fn candidates(&self, selection: &Selection) -> Vec<Offered> {
        let docs = self.catalog.docs();
        let is_current = |doc: &Doc| doc.translation.is_none() && doc.retired.is_none();
        let mut others: Vec<usize> = (0..docs.len())
            .filter(|&doc| is_current(&docs[doc]))
            .collect();
        others.sort_by_key(|&doc| docs[doc].role);

        let mut candidates = Vec::new();
        for &doc in selection.likeliest.iter().chain(&others) {
            if candidates.len() == CANDIDATES {
                break;
            }
            let is_sent_anyway = selection.docs.iter().any(|pick| pick.doc == doc)
                && !selection.ranked.contains(&doc);
            if docs[doc].mode == Mode::Ranked
                && !is_sent_anyway
                && !candidates.contains(&doc)
                && (self.is_open)(doc)
            {
                candidates.push(doc);
            }
        }
        candidates
            .into_iter()
            .map(|doc| Offered::new(&docs[doc]))
            .collect()
    }

    fn earlier(&self) -> Earlier {
        match (self.previewed, self.request.transcript) {
            (None, Some(file)) => Earlier::Transcript(file.to_owned()),
            (prompts, _) => Earlier::Prompts(prompts.unwrap_or_default().to_vec()),
        }
    }

    /// Takes the ranked docs out of the selection, and returns them. A prompt that does not wait
    /// for the model is pointed to them meanwhile, and one that waits gets no guess at all.
    fn set_ranking_aside(&self, selection: &mut Selection) -> Vec<Pick> {
        let ranked = std::mem::take(&mut selection.ranked);
        let picks: Vec<Pick> = selection
            .docs
            .extract_if(.., |pick| ranked.contains(&pick.doc))
            .collect();
        if self.config.selector.runs_in_background() {
            selection.pointers.splice(..0, picks.iter().cloned());
        } else {
            selection.pointers.clear();
        }
        picks
    }

    /// Corrects the ranking's account of the docs that it left, since it no longer decides.
    fn explain(&self, selection: &mut Selection, model: &Model, answer: &Result<Vec<String>>) {
        let Some(explanation) = &mut selection.explanation else {
            return;
        };
        explanation.method = format!("the LLM selector ({})", model.name());
        let why = match answer {
            Ok(_) => "not chosen by the LLM selector",
            Err(_) => "the LLM selector failed",
        };
        for verdict in &mut explanation.verdicts {
            if verdict.score.is_some() && selection.docs.iter().all(|pick| pick.doc != verdict.doc)
            {
                verdict.why = why.into();
            }
        }
    }
}
