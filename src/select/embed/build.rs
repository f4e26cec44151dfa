//! Embeds the docs that have no vectors yet.
//!
//! A text that was embedded before, in this project or in another checkout, reuses that vector.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunks::Chunk;
use super::embedder::{Embedder, ModelThread, normalize};
use super::model::ModelFiles;
use super::subject::{is_embedded, set_id, texts};
use super::vectors::{self, Embedding, SetId, Vector, Vectors};
use crate::catalog::{Catalog, Doc, Role};
use crate::{parallel, text};

const MAX_TOKENS_PER_CHUNK: usize = 192;
/// About this many texts are embedded between two reports of progress.
const CHUNKS_PER_BATCH: usize = 48;
/// A long build saves this often, so that little is lost if it is interrupted.
const SAVE_INTERVAL: Duration = Duration::from_secs(10);
/// The vectors of this many deleted docs are kept, since switching branches may bring them back.
const MAX_DELETED_DOCS: usize = 200;
/// A project's first build looks for reusable vectors in this many other projects.
const MAX_OTHER_PROJECTS: usize = 4;

/// Adds the missing vectors to the cache in `folder`, whose lock the caller must hold.
pub fn embed_missing(
    folder: &Path,
    model: &ModelFiles,
    catalog: &Catalog,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    let mut docs = most_useful_first(catalog);
    let current_paths: FxHashSet<u64> = docs.iter().map(|doc| set_id(doc).path).collect();

    let file = vectors::file(folder, model);
    let old = Vectors::load(&file);
    let cached: FxHashSet<SetId> = old.sets.iter().map(|set| set.id).collect();
    docs.retain(|doc| !cached.contains(&set_id(doc)));
    if docs.is_empty() {
        return Ok(());
    }

    let others = if old.sets.is_empty() {
        vectors_of_other_projects(folder, model)
    } else {
        Vec::new()
    };
    let embedder = ReusingEmbedder::new(model, others.iter().chain([&old]))?;
    let total_docs = docs.len();
    progress(0, total_docs);

    let mut new = Vectors::default();
    let mut last_saved = Instant::now();
    let mut remaining = &docs[..];
    while !remaining.is_empty() {
        let was_on_guides = is_rule_or_guide(remaining[0]);
        let done = embedder.embed_batch(remaining, &mut new)?;
        remaining = &remaining[done..];
        progress(total_docs - remaining.len(), total_docs);
        // Prompts can use the model as soon as the rules and guides are saved.
        let must_save = match remaining.first() {
            Some(&next) => was_on_guides && !is_rule_or_guide(next),
            None => true,
        };
        if must_save || last_saved.elapsed() > SAVE_INTERVAL {
            merge(&new, &old, &current_paths).save(&file)?;
            last_saved = Instant::now();
        }
    }
    Ok(())
}

/// The docs to embed: rules, guides, manuals and records, and the shorter ones of each first. A
/// large project takes minutes, most of them for docs that are seldom sent.
fn most_useful_first(catalog: &Catalog) -> Vec<&Doc> {
    let mut docs: Vec<&Doc> = catalog.docs().iter().collect();
    docs.retain(|doc| is_embedded(doc));
    docs.sort_by_key(|doc| (doc.role, doc.tokens));
    docs
}

fn is_rule_or_guide(doc: &Doc) -> bool {
    doc.role <= Role::Guide
}

/// Runs the model only for the texts that have no vector in the given caches.
struct ReusingEmbedder<'a> {
    embedder: Embedder,
    /// For the hash of a text, the cache and the row that hold its vector.
    known: FxHashMap<u64, (&'a Vectors, usize)>,
}

impl<'a> ReusingEmbedder<'a> {
    fn new(model: &ModelFiles, caches: impl Iterator<Item = &'a Vectors>) -> Result<Self> {
        let mut known = FxHashMap::default();
        for vectors in caches {
            for (number, row) in vectors.rows.iter().enumerate() {
                known.insert(row.text_hash, (vectors, number));
            }
        }
        Ok(Self {
            embedder: Embedder::load(model)?,
            known,
        })
    }

    /// Embeds as many of the first `docs` as fill a batch, and returns how many those were.
    fn embed_batch(&self, docs: &[&Doc], into: &mut Vectors) -> Result<usize> {
        let mut chunks = Vec::new();
        let mut chunk_counts = Vec::new();
        for doc in docs {
            let own_chunks = texts(doc);
            chunk_counts.push(own_chunks.len());
            chunks.extend(own_chunks);
            if chunks.len() >= CHUNKS_PER_BATCH {
                break;
            }
        }
        let embeddings = parallel::map(&chunks, |thread: &mut ModelThread, chunk| {
            self.embed(thread, chunk)
        })?;
        let mut embeddings = embeddings.into_iter();
        for (doc, &count) in docs.iter().zip(&chunk_counts) {
            let mut rows: Vec<Embedding> = embeddings.by_ref().take(count).collect();
            // The first row is the summary. It is left out of the mean unless it is all there is.
            let body = if rows.len() > 1 {
                &rows[1..]
            } else {
                &rows[..]
            };
            rows.push(mean(body));
            into.push_set(set_id(doc), rows);
        }
        Ok(chunk_counts.len())
    }

    fn embed(&self, thread: &ModelThread, chunk: &Chunk) -> Result<Embedding> {
        let text_hash = text::hash(&chunk.text);
        let vector = match self.known.get(&text_hash) {
            Some((vectors, row)) => vectors.vector(*row),
            None => Vector::new(
                &self
                    .embedder
                    .embed(thread, &chunk.text, MAX_TOKENS_PER_CHUNK)?,
            ),
        };
        Ok(Embedding {
            text_hash,
            section: chunk.section,
            vector,
        })
    }
}

fn mean(embeddings: &[Embedding]) -> Embedding {
    let mut sums = Vec::new();
    for embedding in embeddings {
        let values = embedding.vector.floats();
        sums.resize(values.len(), 0.0);
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += value;
        }
    }
    Embedding {
        text_hash: 0,
        section: 0,
        vector: Vector::new(&normalize(sums)),
    }
}

/// The new sets, then the old ones that they do not replace.
fn merge(new: &Vectors, old: &Vectors, current_paths: &FxHashSet<u64>) -> Vectors {
    let mut merged = Vectors::default();
    let mut seen_paths = FxHashSet::default();
    let mut deleted_docs = 0;
    for vectors in [new, old] {
        for set in &vectors.sets {
            if !seen_paths.insert(set.id.path) {
                continue;
            }
            if !current_paths.contains(&set.id.path) {
                deleted_docs += 1;
                if deleted_docs > MAX_DELETED_DOCS {
                    continue;
                }
            }
            merged.copy_set(vectors, set);
        }
    }
    merged
}

/// The vectors that `model` made most recently for any project. They are worth a look because a new
/// worktree has the same docs as the checkout that it came from.
fn vectors_of_other_projects(folder: &Path, model: &ModelFiles) -> Vec<Vectors> {
    let Some(Ok(projects)) = folder.parent().map(Path::read_dir) else {
        return Vec::new();
    };
    let mut files = Vec::new();
    for project in projects.flatten() {
        let file = vectors::file(&project.path(), model);
        if let Ok(modified) = file.metadata().and_then(|metadata| metadata.modified()) {
            files.push((modified, file));
        }
    }
    files.sort_unstable();
    let newest = files.iter().rev().take(MAX_OTHER_PROJECTS);
    newest.map(|(_, file)| Vectors::load(file)).collect()
}
