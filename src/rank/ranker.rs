//! One project's indexes, kept in step with its catalog, and the choice for each prompt.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;

use super::explanation::{Decision, Explanation};
use super::focus::Focus;
use super::index::WordIndex;
use super::names::Named;
use super::prompt::{self, Prompt, Term};
use super::ranking::{Ranked, Ranking};
use super::request::{Pick, Query};
use super::selection::Selection;
use super::situation::Situation;
use super::topic::Topic;
use super::triggers::{self, Triggers};
use super::versions::Versions;
use super::{gather, lexical, passages, trace};
use crate::cache::Cache;
use crate::catalog::{Body, Catalog, Role};
use crate::config::Config;
use crate::place::Place;

/// A section is sent if it has this share of the best section's score.
const SECTION_SHARE: f32 = 0.6;
const WORDS_IN_A_REASON: usize = 4;

pub struct Ranker {
    place: Place,
    config: Config,
    cache: Cache,
    generation: Option<u64>,
    index: WordIndex,
    triggers: Triggers,
    /// The folders that docs belong to.
    packages: Vec<String>,
    trace_file: Option<PathBuf>,
    /// Counts the terms in the sections of chosen docs. It is kept because it remembers stems.
    counter: RefCell<passages::Counter>,
}

impl Ranker {
    /// Loads the caches and brings the lexical one up to date, or fails with `OutOfTime`. It loads
    /// no model.
    pub fn open(
        place: &Place,
        config: &Config,
        catalog: &Catalog,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let mut selector = Self {
            place: place.clone(),
            config: config.clone(),
            cache: Cache::of_project(place, "search", ()),
            generation: None,
            index: WordIndex::default(),
            triggers: Triggers::new(&[]),
            packages: Vec::new(),
            trace_file: trace::file(),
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
            self.index.sync(&self.cache, catalog, deadline)?;
            self.triggers = Triggers::new(catalog.docs());
            self.packages = catalog
                .docs()
                .iter()
                .filter_map(|doc| doc.folder.clone())
                .collect();
            self.packages.sort_unstable();
            self.packages.dedup();
            self.generation = Some(catalog.generation());
        }
        Ok(())
    }

    pub fn select(&mut self, catalog: &Catalog, request: &Query) -> Selection {
        if self.generation != Some(catalog.generation())
            && let Err(error) = self.sync_until(catalog, Some(request.deadline))
        {
            return Selection {
                failure: Some(format!("{error:#}")),
                ..Selection::default()
            };
        }
        let topic = Topic::from_stored(request.previous);
        let prompt = Prompt::parse(request.prompt, topic.last);
        let situation = Situation {
            catalog,
            request,
            focus: Focus::new(&self.place.root, request.cwd, &prompt.references.files),
            versions: Versions::new(catalog, prompt.language),
            prompt,
            topic,
        };
        let ranking = self.rank(&situation);
        let mut selection = Selection {
            has_substance: situation.prompt.has_substance(),
            ..Selection::default()
        };
        self.choose(&situation, &ranking, &mut selection);
        if request.explain {
            selection.explanation = Some(self.explain(&situation, &ranking, &selection));
        }

        for ranked in &ranking.order {
            // Any word in common is a better guess for the map than none.
            let shares_a_word = ranked.evidence.words.text > 0.0;
            if shares_a_word || ranked.has_evidence() || ranked.evidence.role == Role::Rule {
                selection.likeliest.push(ranked.doc());
            }
        }
        if selection.has_substance {
            let in_docs = |term: &Term| self.index.postings(term).next().is_some();
            selection.terms = topic.stored_after(situation.prompt.words_to_keep(in_docs));
        }
        selection.query = situation.prompt.terms;
        selection
    }

    fn rank(&self, situation: &Situation) -> Ranking {
        let Situation {
            prompt,
            request,
            topic,
            ..
        } = situation;
        let words = lexical::score_docs(&self.index, &prompt.terms);
        let subject = lexical::score_docs(&self.index, &prompt::terms_of(&topic.text()));
        let scores = gather::Scores {
            words: &words,
            subject: &subject,
        };
        let evidence = gather::evidence(
            situation.catalog.docs(),
            &scores,
            &situation.versions,
            &situation.focus.packages(&self.packages),
            request.eligible,
        );
        Ranking::new(prompt, topic.is_set(), &evidence, request.explain)
    }

    /// Fills in the docs and the pointers.
    fn choose(&self, situation: &Situation, ranking: &Ranking, selection: &mut Selection) {
        let Situation {
            catalog,
            request,
            prompt,
            focus,
            versions,
            ..
        } = situation;
        let named = Named::find(catalog, &prompt.references, focus, |doc| {
            !versions.in_other_language[doc]
        });
        for &doc in &named.sure {
            situation.add(selection, triggers::pick(doc, "named in the prompt"));
        }
        situation.add_in_force(selection, self.triggers.by_prompt(prompt, focus));
        if let Some(file) = &self.trace_file {
            trace::append(file, catalog.docs(), selection, ranking);
        }

        let sure = ranking
            .likely()
            .filter(|ranked| ranking.doubt(ranked).is_none());
        self.fill(selection, sure.map(|ranked| (ranked_pick(ranked), true)));
        self.point_to_namesakes(named.maybe, situation, ranking, selection);
        self.fill(
            selection,
            ranking.likely().map(|ranked| (ranked_pick(ranked), false)),
        );

        // Where the agent is and what has changed are weaker evidence than the prompt, so their
        // docs get what room is left.
        if selection.has_substance {
            situation.add_in_force(
                selection,
                self.triggers.by_surroundings(focus, request.changed_files),
            );
        }
        for pick in &mut selection.docs {
            if pick.reason.is_empty() {
                pick.reason = self.evidence(pick.doc, prompt);
            }
        }
    }

    /// Points to the docs that the prompt may have named, the likeliest first.
    fn point_to_namesakes(
        &self,
        mut docs: Vec<usize>,
        situation: &Situation,
        ranking: &Ranking,
        selection: &mut Selection,
    ) {
        docs.retain(|&doc| situation.is_eligible(doc));
        docs.sort_by_cached_key(|&doc| {
            let position = ranking.order.iter().position(|ranked| ranked.doc() == doc);
            position.unwrap_or(usize::MAX)
        });
        let picks = docs
            .into_iter()
            .map(|doc| triggers::pick(doc, "the prompt may name it"));
        self.fill(selection, picks.map(|pick| (pick, false)));
    }

    fn explain(
        &self,
        situation: &Situation,
        ranking: &Ranking,
        selection: &Selection,
    ) -> Explanation {
        let prompt = &situation.prompt;
        let method = "words".to_owned();
        let decision = Decision {
            docs: &selection.docs,
            pointers: &selection.pointers,
            is_eligible: &|doc| situation.is_eligible(doc),
            in_other_language: &situation.versions.in_other_language,
        };
        let evidence = |doc| self.evidence(doc, prompt);
        Explanation::new(
            method,
            prompt,
            ranking,
            &decision,
            situation.catalog.docs(),
            evidence,
        )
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
                selection.ranked.push(pick.doc);
                selection.docs.push(pick);
            } else if selection.pointers.len() < self.config.injection.max_pointers {
                selection.pointers.push(pick);
            }
        }
    }

    fn evidence(&self, doc: usize, prompt: &Prompt) -> String {
        let words = lexical::matched(&self.index, doc, prompt, WORDS_IN_A_REASON);
        format!("matches {}", words.join(", "))
    }

    /// The sections that bear on the prompt, best first. If none does, the first section.
    pub fn sections(&self, body: &Body, selection: &Selection) -> Vec<usize> {
        let best = |scores: &[f32]| scores.iter().copied().fold(f32::EPSILON, f32::max);
        let scores =
            lexical::score_sections(body, &selection.query, &mut self.counter.borrow_mut());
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

/// Its reason is filled in only if it is sent, because finding the matching words is slow.
fn ranked_pick(ranked: &Ranked) -> Pick {
    Pick {
        doc: ranked.doc(),
        score: ranked.chance(),
        reason: String::new(),
    }
}
