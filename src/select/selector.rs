//! One project's indexes, kept in step with its catalog, and the choice for each prompt.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::embed::model::ModelFiles;
use super::explanation::{Decision, Explanation};
use super::index::Index;
use super::prompt::Prompt;
use super::ranking::{Ranked, Ranking};
use super::request::{Pick, Request};
use super::selection::Selection;
use super::semantic::Semantic;
use super::triggers::Triggers;
use super::{lexical, llm, passages};
use crate::cache;
use crate::catalog::{Body, Catalog, Doc, Mode};
use crate::config::{Config, OnFailure, SelectorKind};
use crate::paths::Paths;

/// A section is sent if it has this share of the best section's score.
const SECTION_SHARE: f32 = 0.6;
const WORDS_IN_A_REASON: usize = 4;

pub struct Selector {
    paths: Paths,
    config: Config,
    folder: PathBuf,
    generation: Option<u64>,
    index: Index,
    triggers: Triggers,
    semantic: Option<Semantic>,
    /// Counts the terms in the sections of chosen docs. It is kept because it remembers stems.
    counter: RefCell<passages::Counter>,
}

impl Selector {
    /// Loads the caches and brings the lexical one up to date, or fails with `OutOfTime`. It loads
    /// no model.
    pub fn open(
        paths: &Paths,
        config: &Config,
        catalog: &Catalog,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let mut selector = Self {
            paths: paths.clone(),
            config: config.clone(),
            folder: cache::search_folder(paths),
            generation: None,
            index: Index::default(),
            triggers: Triggers::default(),
            semantic: None,
            counter: RefCell::default(),
        };
        selector.sync_until(catalog, deadline)?;
        Ok(selector)
    }

    /// Catches up with the catalog, and with a model or embeddings that another process has
    /// finished.
    pub fn sync(&mut self, catalog: &Catalog) -> Result<()> {
        self.sync_until(catalog, None)
    }

    fn sync_until(&mut self, catalog: &Catalog, deadline: Option<Instant>) -> Result<()> {
        if self.generation != Some(catalog.generation()) {
            self.index.sync(&self.folder, catalog, deadline)?;
            self.triggers = Triggers::new(catalog.docs());
            self.generation = Some(catalog.generation());
        }
        let model = ModelFiles::in_use(&self.paths, &self.config);
        if model.as_ref() != self.semantic.as_ref().map(Semantic::model) {
            self.semantic = model.map(|model| Semantic::new(&self.folder, model));
        }
        self.semantic
            .iter_mut()
            .for_each(|semantic| semantic.sync(catalog));
        Ok(())
    }

    /// Loads the model now, and not on the first prompt that needs it.
    pub fn warm(&mut self) {
        self.semantic.iter_mut().for_each(Semantic::load);
    }

    /// Whether [`build_caches`](super::build_caches) has docs to embed.
    pub fn lacks_embeddings(&self) -> bool {
        self.semantic
            .as_ref()
            .is_some_and(Semantic::lacks_embeddings)
    }

    pub fn select(&mut self, catalog: &Catalog, request: &Request) -> Selection {
        if self.generation != Some(catalog.generation())
            && let Err(error) = self.sync_until(catalog, Some(request.deadline))
        {
            return Selection {
                failure: Some(format!("{error:#}")),
                ..Selection::default()
            };
        }
        let docs = catalog.docs();
        let prompt = Prompt::parse(request.prompt, request.previous);
        let [asked, changed] = self.triggers.fire(&self.paths, catalog, &prompt, request);
        let by_words = lexical::score_docs(&self.index, &prompt);
        let semantic = self.semantic.as_mut().filter(|_| prompt.has_substance());
        let reading = semantic.and_then(|semantic| {
            semantic.score(&prompt.gist(), &by_words.scores, request.deadline)
        });
        let may_rank =
            |doc: usize| docs[doc].mode == Mode::Ranked && (request.eligible)(&docs[doc]);
        let ranking = Ranking::new(
            &prompt,
            &by_words,
            reading.as_ref(),
            may_rank,
            request.explain,
        );

        let mut selection = Selection {
            docs: asked,
            ..Selection::default()
        };
        let mut by_llm = self.config.selector.kind == SelectorKind::OpenAi;
        if by_llm {
            match self.ask_llm(catalog, request, &prompt, &ranking) {
                Ok(chosen) => {
                    self.fill(&mut selection, chosen.into_iter().map(|pick| (pick, true)))
                }
                Err(error) => {
                    log::error!("the LLM selector failed: {error:#}");
                    selection.failure = Some(format!("the LLM selector failed: {error:#}"));
                    by_llm = self.config.selector.on_failure == OnFailure::Skip;
                }
            }
        }
        if !by_llm {
            let likely = ranking
                .order
                .iter()
                .take_while(|ranked| ranked.score >= ranking.point_at);
            let pick = |ranked: &Ranked| Pick {
                doc: ranked.doc,
                score: ranked.score,
                reason: String::new(),
            };
            self.fill(
                &mut selection,
                likely.map(|ranked| (pick(ranked), ranking.takes(ranked))),
            );
        }
        // A file that merely has changed is weaker evidence than the prompt, so its docs get what
        // room is left.
        for pick in changed {
            selection.pointers.retain(|pointer| pointer.doc != pick.doc);
            if !selection.has(pick.doc) {
                selection.docs.push(pick);
            }
        }
        for pick in selection
            .docs
            .iter_mut()
            .filter(|pick| pick.reason.is_empty())
        {
            pick.reason = self.evidence(pick.doc, &prompt);
        }
        if request.explain {
            let method = self.method(by_llm, reading.is_some(), &prompt);
            let evidence = |doc| self.evidence(doc, &prompt);
            let decision = Decision {
                docs: &selection.docs,
                pointers: &selection.pointers,
                by_llm,
                failed: selection.failure.is_some(),
            };
            let explanation =
                Explanation::new(method, &prompt, &ranking, &decision, docs, evidence);
            selection.explanation = Some(explanation);
        }
        selection.has_substance = prompt.has_substance();
        selection.likeliest = ranking.order.iter().map(|ranked| ranked.doc).collect();
        selection.awaits_embeddings =
            self.lacks_embeddings() && !self.semantic.iter().any(Semantic::is_ready);
        selection.terms =
            prompt.words_to_keep(|term| self.index.postings(passages::term_id(term)).len() > 0);
        Selection {
            query: prompt.terms,
            meaning: reading.map(|reading| reading.vector),
            ..selection
        }
    }

    /// Takes the picks that come with `true` while there is room, and points to the next ones.
    fn fill(&self, selection: &mut Selection, picks: impl Iterator<Item = (Pick, bool)>) {
        let mut room = self.config.injection.max_docs;
        for (pick, sure) in picks {
            if selection.has(pick.doc) {
                continue;
            }
            if sure && room > 0 {
                room -= 1;
                selection.docs.push(pick);
            } else if selection.pointers.len() < self.config.injection.max_pointers {
                selection.pointers.push(pick);
            }
        }
    }

    fn ask_llm(
        &self,
        catalog: &Catalog,
        request: &Request,
        prompt: &Prompt,
        ranking: &Ranking,
    ) -> Result<Vec<Pick>> {
        let docs = catalog.docs();
        let is_open =
            |doc: &Doc| doc.mode == Mode::Ranked && (request.eligible)(doc) && !(request.held)(doc);
        let likeliest = ranking.order.iter().map(|ranked| &docs[ranked.doc]);
        let candidates: Vec<&Doc> = likeliest
            .filter(|doc| is_open(doc))
            .take(llm::CANDIDATES)
            .collect();
        if candidates.is_empty() || prompt.terms.is_empty() {
            return Ok(Vec::new());
        }
        let question = llm::Question {
            message: request.prompt,
            earlier: &prompt.carried,
            candidates: &candidates,
        };
        let chosen = llm::ask(
            &self.paths,
            &self.config.selector,
            &question,
            request.deadline,
        )?;
        let known = chosen
            .iter()
            .filter_map(|path| catalog.find(path))
            .filter(|&doc| is_open(&docs[doc]));
        Ok(known
            .map(|doc| Pick {
                doc,
                score: 1.0,
                reason: "chosen by the LLM selector".into(),
            })
            .collect())
    }

    fn evidence(&self, doc: usize, prompt: &Prompt) -> String {
        match lexical::matched(&self.index, doc, prompt, WORDS_IN_A_REASON)[..] {
            [] => "no word in common, ranked by meaning".into(),
            ref words => format!("matches {}", words.join(", ")),
        }
    }

    fn method(&self, by_llm: bool, by_meaning: bool, prompt: &Prompt) -> String {
        match &self.semantic {
            _ if by_llm => return format!("the LLM selector ({})", self.config.selector.model),
            _ if by_meaning => "words and meaning",
            _ if !prompt.has_substance() || !self.config.model.enabled => "words",
            None => "words (`ctxsup model pull` adds meaning)",
            Some(semantic) if semantic.is_ready() => {
                "words (the model could not be run: see the log)"
            }
            Some(_) => "words (the docs are not embedded yet)",
        }
        .into()
    }

    /// The sections that bear on the prompt, best first. If none does, the first section.
    pub fn sections(&self, doc: &Doc, body: &Body, selection: &Selection) -> Vec<usize> {
        let best = |scores: &[f32]| scores.iter().copied().fold(f32::EPSILON, f32::max);
        let by_meaning = self
            .semantic
            .as_ref()
            .zip(selection.meaning.as_ref())
            .filter(|_| body.hash == doc.hash);
        let by_meaning = by_meaning
            .and_then(|(model, prompt)| model.score_sections(doc, body.sections.len(), prompt));
        let mut scores = vec![0.0; body.sections.len()];
        let by_words =
            lexical::score_sections(body, &selection.query, &mut self.counter.borrow_mut());
        for signal in by_meaning.into_iter().chain([by_words]) {
            let best = best(&signal);
            scores
                .iter_mut()
                .zip(signal)
                .for_each(|(score, part)| *score += part / best);
        }
        let least = SECTION_SHARE * best(&scores);
        let mut chosen: Vec<usize> = (0..scores.len())
            .filter(|&at| scores[at] >= least)
            .collect();
        chosen.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        if chosen.is_empty() && !scores.is_empty() {
            vec![0]
        } else {
            chosen
        }
    }
}
