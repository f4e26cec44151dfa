//! Ranking by meaning: how near a prompt's embedding is to each doc's card, to its mean, and to its best chunk.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::build::{identify, is_embedded};
use super::embedder::{Embedder, Lane};
use super::model::Files;
use super::vectors::{self, Set, Vector, Vectors};
use crate::cache::{self, Stamp};
use crate::catalog::{Catalog, Doc};

/// Examples of prompts that need no project's docs: replies, small edits, general questions.
pub const ROUTINE: &str = include_str!("routine.txt");
pub const ROUTINE_PATH: u64 = 0;
const ROUTINE_NEIGHBOURS: usize = 3;

const CARD_SHARE: f32 = 0.4;
const MEAN_SHARE: f32 = 0.3;
const CHUNK_SHARE: f32 = 0.3;

/// The model's time grows with the text, so this bounds what a long prompt costs.
const PROMPT_TOKENS: usize = 64;
/// Only so many of the likeliest docs have all their chunks compared.
const SHORTLIST: usize = 100;
/// The share of the docs that must have vectors.
const ENOUGH: f32 = 0.9;
/// The model is not loaded with less than this left.
const LOAD_TIME: Duration = Duration::from_millis(400);

pub struct Semantic {
    model: Files,
    file: PathBuf,
    stamp: Option<Stamp>,
    vectors: Vectors,
    /// The catalog that `sets` was worked out for.
    generation: Option<u64>,
    /// For each doc. An edited doc keeps its old vectors until it has new ones.
    sets: Vec<Option<usize>>,
    routine: Option<usize>,
    ready: bool,
    lacking: bool,
    /// `Some(None)` after a failure to load, which is not tried again for each prompt.
    embedder: Option<Option<(Embedder, Lane)>>,
}

/// What the model makes of a prompt.
pub struct Reading {
    pub vector: Vector,
    /// For each doc that has vectors.
    pub scores: Vec<Option<f32>>,
    /// How much it is like a routine prompt.
    pub routine: f32,
}

impl Semantic {
    pub fn new(folder: &Path, model: Files) -> Self {
        Self {
            file: vectors::file(folder, &model),
            model,
            stamp: None,
            vectors: Vectors::default(),
            generation: None,
            sets: Vec::new(),
            routine: None,
            ready: false,
            lacking: false,
            embedder: None,
        }
    }

    pub fn model(&self) -> &Files {
        &self.model
    }

    pub fn sync(&mut self, catalog: &Catalog) {
        let stamp = cache::stamp(&self.file);
        if (stamp, Some(catalog.generation())) == (self.stamp, self.generation) {
            return;
        }
        if stamp != self.stamp {
            // The old ones go first, so that the two are never in memory together.
            self.vectors = Vectors::default();
            self.vectors = Vectors::load(&self.file);
        }
        (self.stamp, self.generation) = (stamp, Some(catalog.generation()));
        let by_path: FxHashMap<u64, usize> = self
            .vectors
            .sets
            .iter()
            .map(|set| set.path)
            .zip(0..)
            .collect();
        let mut lacking = false;
        let mut find = |source| {
            let (path, key) = identify(source);
            let set = by_path.get(&path).copied();
            lacking |= set.is_none_or(|set| self.vectors.sets[set].key != key);
            set
        };
        self.routine = find(None);
        self.sets = catalog
            .docs()
            .iter()
            .map(|doc| is_embedded(doc).then(|| find(Some(doc)))?)
            .collect();
        let wanted = catalog.docs().iter().filter(|doc| is_embedded(doc)).count();
        self.lacking = lacking && wanted > 0;
        self.ready =
            wanted > 0 && self.sets.iter().flatten().count() as f32 >= ENOUGH * wanted as f32;
    }

    pub fn is_ready(&self) -> bool {
        self.ready
    }

    pub fn lacks_embeddings(&self) -> bool {
        self.lacking && !matches!(self.embedder, Some(None))
    }

    pub fn load(&mut self) {
        self.embedder.get_or_insert_with(|| {
            let loaded = Embedder::load(&self.model).inspect_err(|error| log::error!("{error:#}"));
            loaded.ok().map(|embedder| (embedder, Lane::default()))
        });
    }

    /// `None` if it cannot be had by `deadline`. `lexical` helps to pick the docs that get a close look.
    pub fn read(&mut self, text: &str, lexical: &[f32], deadline: Instant) -> Option<Reading> {
        if !self.ready || (self.embedder.is_none() && Instant::now() + LOAD_TIME > deadline) {
            return None;
        }
        self.load();
        let (embedder, lane) = self.embedder.as_ref()?.as_ref()?;
        let vector = embedder
            .embed(lane, text, PROMPT_TOKENS)
            .inspect_err(|error| log::error!("{error:#}"));
        let vector = Vector::new(&vector.ok()?);
        let cosine = |row: usize| self.vectors.cosine(row, &vector);
        let set = |doc: usize| self.sets[doc].map(|set| &self.vectors.sets[set]);

        // At first a doc's mean stands in for its best chunk.
        let rough = |set: &Set| {
            CARD_SHARE * cosine(set.rows.start)
                + (MEAN_SHARE + CHUNK_SHARE) * cosine(set.rows.end - 1)
        };
        let mut scores: Vec<Option<f32>> = (0..self.sets.len())
            .map(|doc| set(doc).map(rough))
            .collect();
        let mut likely: Vec<(usize, f32)> = scores
            .iter()
            .zip(lexical)
            .enumerate()
            .filter_map(|(doc, (score, words))| Some((doc, (*score)? + words)))
            .collect();
        if likely.len() > SHORTLIST {
            likely.select_nth_unstable_by(SHORTLIST, |a, b| b.1.total_cmp(&a.1));
        }
        for (doc, set) in likely
            .iter()
            .take(SHORTLIST)
            .filter_map(|&(doc, _)| Some((doc, set(doc)?)))
        {
            let mean = cosine(set.rows.end - 1);
            let best = chunk_rows(set).map(cosine).reduce(f32::max).unwrap_or(mean);
            scores[doc] = scores[doc].map(|rough| rough + CHUNK_SHARE * (best - mean));
        }

        let examples = &self.vectors.sets[self.routine?].rows;
        let mut near: Vec<f32> = (examples.start..examples.end - 1).map(cosine).collect();
        near.sort_by(|a, b| b.total_cmp(a));
        let routine = near.iter().take(ROUTINE_NEIGHBOURS).sum::<f32>() / ROUTINE_NEIGHBOURS as f32;
        Some(Reading {
            vector,
            scores,
            routine,
        })
    }

    /// The cosine of each section's best chunk, if the doc's vectors are of its present text.
    pub fn score_sections(&self, doc: &Doc, sections: usize, prompt: &Vector) -> Option<Vec<f32>> {
        let identity = identify(Some(doc));
        let set = self
            .vectors
            .sets
            .iter()
            .find(|set| (set.path, set.key) == identity)?;
        let mut scores = vec![0.0; sections];
        for row in chunk_rows(set) {
            let score = scores.get_mut(self.vectors.rows[row].section as usize)?;
            *score = self.vectors.cosine(row, prompt).max(*score);
        }
        Some(scores)
    }
}

fn chunk_rows(set: &Set) -> std::ops::Range<usize> {
    set.rows.start + 1..set.rows.end - 1
}
