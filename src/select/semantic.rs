//! Scores docs by meaning: the mean of the prompt's cosines to a doc as a whole and to its nearest
//! text, which is its summary or one of its chunks.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::embed::embedder::{Embedder, ModelThread};
use super::embed::model::ModelFiles;
use super::embed::subject::{is_embedded, set_id};
use super::embed::vectors::{self, Set, Vector, Vectors};
use super::lexical::Match;
use crate::cache::{self, Stamp};
use crate::catalog::{Catalog, Doc, Role};

/// The model's time grows with the text, so this limits what a long prompt costs.
const MAX_PROMPT_TOKENS: usize = 64;
/// Only this many of the likeliest docs have all their chunks compared with the prompt.
const SHORTLIST_LENGTH: usize = 100;
/// The model is used once this share of the rules and guides has vectors.
const MIN_EMBEDDED_SHARE: f32 = 0.9;
/// The model is not loaded if less time than this is left before the deadline.
const MODEL_LOAD_TIME: Duration = Duration::from_millis(400);

pub struct Semantic {
    model: ModelFiles,
    state: ModelState,
    file: PathBuf,
    /// The stamp of `file` when `vectors` was loaded from it.
    stamp: Option<Stamp>,
    vectors: Vectors,
    /// The generation of the catalog that the fields below were worked out for.
    generation: Option<u64>,
    /// For each doc, the position of its set. An edited doc uses its old set until it has a new
    /// one.
    doc_sets: Vec<Option<usize>>,
    has_enough_vectors: bool,
    has_outdated_vectors: bool,
}

enum ModelState {
    NotLoaded,
    Loaded(Box<Embedder>, ModelThread),
    /// Loading is not tried again, so that a broken model does not slow every prompt.
    Failed,
}

/// What the model makes of a prompt.
pub struct SemanticScores {
    /// The prompt's embedding.
    pub vector: Vector,
    /// The score of each doc, or `None` for a doc that has no vectors.
    pub scores: Vec<Option<f32>>,
}

impl Semantic {
    pub fn new(folder: &Path, model: ModelFiles) -> Self {
        Self {
            file: vectors::file(folder, &model),
            model,
            state: ModelState::NotLoaded,
            stamp: None,
            vectors: Vectors::default(),
            generation: None,
            doc_sets: Vec::new(),
            has_enough_vectors: false,
            has_outdated_vectors: false,
        }
    }

    pub fn model(&self) -> &ModelFiles {
        &self.model
    }

    /// Catches up with the catalog, and with vectors that another process has saved.
    pub fn sync(&mut self, catalog: &Catalog) {
        let stamp = cache::stamp(&self.file);
        let generation = Some(catalog.generation());
        if stamp == self.stamp && generation == self.generation {
            return;
        }
        if stamp != self.stamp {
            // The old vectors are dropped first, so that the two are never in memory together.
            self.vectors = Vectors::default();
            self.vectors = Vectors::load(&self.file);
        }
        self.stamp = stamp;
        self.generation = generation;
        self.find_sets(catalog.docs());
    }

    fn find_sets(&mut self, docs: &[Doc]) {
        let sets = &self.vectors.sets;
        let by_path: FxHashMap<u64, usize> = sets.iter().map(|set| set.id.path).zip(0..).collect();
        let mut any_outdated = false;
        let mut find = |doc: &Doc| {
            let id = set_id(doc);
            let position = by_path.get(&id.path).copied();
            any_outdated |= position.is_none_or(|position| sets[position].id != id);
            position
        };
        self.doc_sets = docs
            .iter()
            .map(|doc| is_embedded(doc).then(|| find(doc))?)
            .collect();
        self.has_outdated_vectors = any_outdated;

        // Manuals and records are embedded last, and are ranked by their words until then.
        let is_guidance = |doc: &Doc| is_embedded(doc) && doc.role <= Role::Guide;
        let has_guidance = docs.iter().any(is_guidance);
        let (mut wanted, mut found) = (0.0, 0.0);
        for (doc, set) in docs.iter().zip(&self.doc_sets) {
            if is_guidance(doc) || (!has_guidance && is_embedded(doc)) {
                wanted += 1.0;
                found += f32::from(set.is_some());
            }
        }
        self.has_enough_vectors = wanted > 0.0 && found >= MIN_EMBEDDED_SHARE * wanted;
    }

    /// Whether enough docs have vectors for the model to be used.
    pub fn is_ready(&self) -> bool {
        self.has_enough_vectors
    }

    /// Whether some vectors are missing or outdated, and the model is not known to be broken.
    pub fn lacks_embeddings(&self) -> bool {
        self.has_outdated_vectors && !matches!(self.state, ModelState::Failed)
    }

    /// Loads the model, unless that was tried before.
    pub fn load(&mut self) {
        if matches!(self.state, ModelState::NotLoaded) {
            self.state = match Embedder::load(&self.model) {
                Ok(embedder) => ModelState::Loaded(Box::new(embedder), ModelThread::default()),
                Err(error) => {
                    log::error!("{error:#}");
                    ModelState::Failed
                }
            };
        }
    }

    /// Scores every doc against `text`. Returns `None` if too few docs have vectors, or the model
    /// fails or cannot be loaded by `deadline`. The scores `by_words` help to make the shortlist.
    pub fn score(
        &mut self,
        text: &str,
        by_words: &[Match],
        deadline: Instant,
    ) -> Option<SemanticScores> {
        if !self.has_enough_vectors {
            return None;
        }
        let vector = self.embed_prompt(text, deadline)?;
        Some(SemanticScores {
            scores: self.score_docs(&vector, by_words),
            vector,
        })
    }

    fn embed_prompt(&mut self, text: &str, deadline: Instant) -> Option<Vector> {
        if Instant::now() + MODEL_LOAD_TIME <= deadline {
            self.load();
        }
        let ModelState::Loaded(embedder, thread) = &self.state else {
            return None;
        };
        match embedder.embed(thread, text, MAX_PROMPT_TOKENS) {
            Ok(floats) => Some(Vector::new(&floats)),
            Err(error) => {
                log::error!("{error:#}");
                None
            }
        }
    }

    fn score_docs(&self, prompt: &Vector, by_words: &[Match]) -> Vec<Option<f32>> {
        struct Estimate<'a> {
            doc: usize,
            set: &'a Set,
            score: f32,
            with_lexical: f32,
        }
        let cosine = |row: usize| self.vectors.cosine(row, prompt);

        // The first pass is cheap: it lets each doc's mean stand in for its best chunk.
        let mut scores = vec![None; self.doc_sets.len()];
        let mut shortlist = Vec::new();
        for (doc, position) in self.doc_sets.iter().enumerate() {
            let Some(position) = position else { continue };
            let set = &self.vectors.sets[*position];
            let score = cosine(set.mean_row());
            scores[doc] = Some(score);
            let with_lexical = score + by_words[doc].text;
            shortlist.push(Estimate {
                doc,
                set,
                score,
                with_lexical,
            });
        }
        if shortlist.len() > SHORTLIST_LENGTH {
            shortlist.select_nth_unstable_by(SHORTLIST_LENGTH, |a, b| {
                b.with_lexical.total_cmp(&a.with_lexical)
            });
            shortlist.truncate(SHORTLIST_LENGTH);
        }

        // The second pass puts the real best chunk in the mean's place.
        for Estimate {
            doc, set, score, ..
        } in shortlist
        {
            let best = set.text_rows().map(cosine).fold(f32::MIN, f32::max);
            scores[doc] = Some(score.midpoint(best));
        }
        scores
    }

    /// The cosine of each section's best chunk, or `None` if the doc's vectors are outdated.
    pub fn score_sections(&self, doc: &Doc, sections: usize, prompt: &Vector) -> Option<Vec<f32>> {
        let id = set_id(doc);
        let set = self.vectors.sets.iter().find(|set| set.id == id)?;
        let mut scores = vec![0.0; sections];
        for row in set.chunk_rows() {
            let score = scores.get_mut(self.vectors.rows[row].section as usize)?;
            *score = self.vectors.cosine(row, prompt).max(*score);
        }
        Some(scores)
    }
}
