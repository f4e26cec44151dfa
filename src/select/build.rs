//! Embeds the docs that have no vectors yet. A text that was embedded before, here or in another checkout, is not.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::chunks::{self, Chunk};
use super::embedder::{Embedder, Lane, unit};
use super::model::Files;
use super::passages;
use super::semantic::{ROUTINE, ROUTINE_PATH};
use super::vectors::{self, Vector, Vectors};
use crate::catalog::{Body, Catalog, Doc, Mode};
use crate::{parallel, text};

const MAX_TOKENS: usize = 192;
/// Texts embedded between two reports of progress.
const BATCH: usize = 48;
const SAVE_EVERY: Duration = Duration::from_secs(10);
/// Vectors of docs that are gone stay for a while, since a switch of branch brings them back.
const MAX_ABSENT: usize = 200;
/// The projects whose vectors are searched for texts in common.
const MAX_OTHER_PROJECTS: usize = 4;

/// What becomes one set of rows. `None` stands for the routine prompts.
type Source<'a> = Option<&'a Doc>;

/// Only these are ever compared with a prompt.
pub fn is_embedded(doc: &Doc) -> bool {
    doc.mode == Mode::Ranked
}

/// The caller holds the folder's lock.
pub fn embed(
    folder: &Path,
    model: &Files,
    catalog: &Catalog,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<()> {
    let file = vectors::file(folder, model);
    let old = Vectors::load(&file);
    let have: FxHashSet<(u64, u64)> = old.sets.iter().map(|set| (set.path, set.key)).collect();
    let docs = catalog.docs().iter().filter(|doc| is_embedded(doc));
    let sources: Vec<Source> = [None].into_iter().chain(docs.map(Some)).collect();
    let missing: Vec<Source> = sources
        .iter()
        .copied()
        .filter(|source| !have.contains(&identify(*source)))
        .collect();
    if missing.is_empty() || sources.len() == 1 {
        return Ok(());
    }
    let others = if old.sets.is_empty() {
        other_projects(&file)
    } else {
        Vec::new()
    };
    let known: FxHashMap<u64, (&Vectors, usize)> = (others.iter().chain([&old]))
        .flat_map(|from| {
            from.rows
                .iter()
                .enumerate()
                .map(move |(at, row)| (row.text, (from, at)))
        })
        .collect();
    let wanted: FxHashSet<u64> = sources.iter().map(|source| identify(*source).0).collect();
    let embedder = Embedder::load(model)?;
    let (mut new, mut saved) = (Vectors::default(), Instant::now());
    let mut batch: Vec<(Source, Vec<Chunk>)> = Vec::new();
    progress(0, missing.len() - usize::from(missing[0].is_none()));
    for (at, &source) in missing.iter().enumerate() {
        batch.push((source, texts(source)));
        let is_last = at + 1 == missing.len();
        if !is_last && batch.iter().map(|(_, chunks)| chunks.len()).sum::<usize>() < BATCH {
            continue;
        }
        let all: Vec<&Chunk> = batch.iter().flat_map(|(_, chunks)| chunks).collect();
        let embedded = parallel::map(&all, |lane: &mut Lane, chunk| -> Result<_> {
            let hash = text::hash(&chunk.text);
            let vector = match known.get(&hash) {
                Some((from, row)) => from.vector(*row),
                None => Vector::new(&embedder.embed(lane, &chunk.text, MAX_TOKENS)?),
            };
            Ok((hash, chunk.section, vector))
        })?;
        let mut embedded = embedded.into_iter();
        for (source, chunks) in batch.drain(..) {
            let rows: Vec<_> = embedded.by_ref().take(chunks.len()).collect();
            let ((path, key), mean) =
                (identify(source), mean(&rows[usize::from(rows.len() > 1)..]));
            new.push(path, key, rows.into_iter().chain([(0, 0, mean)]));
        }
        let routine = usize::from(missing[0].is_none());
        progress(at + 1 - routine, missing.len() - routine);
        if is_last || saved.elapsed() > SAVE_EVERY {
            merge(&new, &old, &wanted).save(&file)?;
            saved = Instant::now();
        }
    }
    Ok(())
}

/// The path and the key of its set.
pub fn identify(source: Source) -> (u64, u64) {
    source.map_or((ROUTINE_PATH, text::hash(ROUTINE)), |doc| {
        (text::hash(&doc.path), passages::key(doc))
    })
}

/// Never empty.
fn texts(source: Source) -> Vec<Chunk> {
    let whole = |text: String| Chunk { section: 0, text };
    let Some(doc) = source else {
        return ROUTINE.lines().map(|line| whole(line.to_owned())).collect();
    };
    let body = Body::read(doc).inspect_err(|error| log::warn!("{error:#}"));
    [whole(chunks::card(doc))]
        .into_iter()
        .chain(body.iter().flat_map(|body| chunks::cut(doc, body)))
        .collect()
}

fn mean(rows: &[(u64, u32, Vector)]) -> Vector {
    let mut sum = Vec::new();
    for (_, _, vector) in rows {
        sum.resize(vector.floats().count(), 0.0);
        sum.iter_mut()
            .zip(vector.floats())
            .for_each(|(sum, value)| *sum += value);
    }
    Vector::new(&unit(sum))
}

/// The new sets, then the old ones that they do not replace.
fn merge(new: &Vectors, old: &Vectors, wanted: &FxHashSet<u64>) -> Vectors {
    let (mut merged, mut seen, mut absent) = (Vectors::default(), FxHashSet::default(), 0);
    for from in [new, old] {
        for set in from.sets.iter().filter(|set| seen.insert(set.path)) {
            absent += usize::from(!wanted.contains(&set.path));
            if absent <= MAX_ABSENT || wanted.contains(&set.path) {
                merged.copy(from, set);
            }
        }
    }
    merged
}

/// The newest vectors by the same model. A new worktree has the docs of the checkout that it came from.
fn other_projects(file: &Path) -> Vec<Vectors> {
    let folders = file
        .ancestors()
        .nth(2)
        .and_then(|all| all.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let files = folders.filter_map(|folder| Some(folder.path().join(file.file_name()?)));
    let mut files: Vec<_> = files
        .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file)))
        .collect();
    files.sort_unstable();
    files
        .iter()
        .rev()
        .take(MAX_OTHER_PROJECTS)
        .map(|(_, file)| Vectors::load(file))
        .collect()
}
