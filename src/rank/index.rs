//! The word index of the docs: for each term, the passages that contain it.
//!
//! It matches one generation of the catalog. An update reads only the docs that have changed.

use std::ops::Range;
use std::time::Instant;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::inverted::InvertedIndex;
use super::language::Language;
use super::passages::{self, Counter, LABELS, Passage, TermId, term_id};
use super::prompt::Term;
use crate::cache::Cache;
use crate::catalog::{Body, Catalog, Doc, OutOfTime, deadline};
use crate::parallel;

/// A passage's number in three bytes, then the term's count in that passage in one.
type Posting = [u8; 4];
const MAX_PASSAGES: usize = 1 << 24;

/// A [`TermId`] in big-endian bytes, which sort as the number does and are quicker to load.
type TermKey = [u8; 8];

/// Docs are read this many at a time, which limits the memory that a build takes.
const DOCS_PER_BATCH: usize = 2000;

#[derive(Default, Serialize, Deserialize)]
pub struct WordIndex {
    generation: Option<u64>,
    /// In the catalog's order.
    pub docs: Vec<IndexedDoc>,
    pub passages: Vec<IndexedPassage>,
    /// The languages in which the docs' Latin words were stemmed.
    languages: Vec<Language>,
    /// The postings are kept as plain bytes, so that they load without being decoded. Within a
    /// term's list, the postings of one doc are next to each other.
    #[serde(skip)]
    inverted: InvertedIndex<TermKey, u8>,
}

#[derive(Serialize, Deserialize)]
pub struct IndexedDoc {
    /// The doc's [`passages::key`]. It is `None` if the file was unreadable or had changed since
    /// the catalog saw it, so that the next update reads it again.
    key: Option<u64>,
    language: Language,
    /// The numbers of its passages: first the labels, then the sections.
    pub passages: Range<u32>,
    /// The number of terms in its sections.
    pub length: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct IndexedPassage {
    pub doc: u32,
    /// The number of terms in it.
    pub length: u32,
}

/// A doc that was read from disk for this update.
struct CountedDoc {
    key: Option<u64>,
    language: Language,
    passages: Vec<Passage>,
}

impl WordIndex {
    /// Brings the index up to date with `catalog`, starting from the cached one.
    pub fn sync(
        &mut self,
        cache: &Cache,
        catalog: &Catalog,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let generation = Some(catalog.generation());
        if self.generation == generation {
            return Ok(());
        }
        if self.generation.is_none()
            && let Some(cached) = Self::load(cache)
        {
            *self = cached;
        }
        if self.generation != generation {
            *self = self.updated(catalog, deadline)?;
            self.save(cache);
        }
        Ok(())
    }

    fn load(cache: &Cache) -> Option<Self> {
        let ((mut index, terms), postings) = cache.load_with_bulk::<(Self, _)>()?;
        index.inverted = InvertedIndex::from_parts(terms, postings);
        Some(index)
    }

    fn save(&self, cache: &Cache) {
        let head = (self, self.inverted.term_table());
        cache.save_with_bulk(&head, self.inverted.all_postings());
    }

    /// The number of each passage that contains `term`, with how often it does.
    /// The passages of one doc are next to each other.
    pub fn postings(&self, term: &Term) -> impl Iterator<Item = (usize, f32)> + Clone {
        let mut ids = Vec::new();
        for &language in &self.languages {
            if let Some(id) = term.text_in(language).map(|text| term_id(&text))
                && !ids.contains(&id)
            {
                ids.push(id);
            }
        }
        ids.into_iter()
            .flat_map(|id| self.inverted.get(&id.to_be_bytes()).as_chunks().0)
            .map(|&posting| (passage_of(posting), f32::from(count_of(posting))))
    }

    fn updated(&self, catalog: &Catalog, deadline: Option<Instant>) -> Result<Self> {
        let mut old_docs = FxHashMap::default();
        for doc in &self.docs {
            if let Some(key) = doc.key {
                old_docs.insert(key, doc);
            }
        }
        let mut update = Update::new(self, catalog.generation());
        for batch in catalog.docs().chunks(DOCS_PER_BATCH) {
            let mut reusable = Vec::new();
            let mut to_read = Vec::new();
            for doc in batch {
                let old = old_docs.remove(&passages::key(doc));
                if old.is_none() {
                    to_read.push(doc);
                }
                reusable.push(old);
            }
            let counted = parallel::map(&to_read, |counter: &mut Counter, doc| {
                count_terms(doc, counter, deadline)
            })?;
            let mut counted = counted.into_iter();
            for old in reusable {
                if let Some(old) = old {
                    update.keep(old)?;
                } else if let Some(doc) = counted.next() {
                    update.add(&doc)?;
                }
            }
        }
        Ok(update.finish())
    }

    /// Appends a doc whose passages have these `lengths`, and returns its first passage's number.
    fn push_doc(
        &mut self,
        key: Option<u64>,
        language: Language,
        lengths: impl Iterator<Item = u32>,
    ) -> Result<u32> {
        if !self.languages.contains(&language) {
            self.languages.push(language);
        }
        let doc = self.docs.len() as u32;
        let first = self.passages.len();
        for length in lengths {
            self.passages.push(IndexedPassage { doc, length });
        }
        ensure!(
            self.passages.len() <= MAX_PASSAGES,
            "the docs have too many sections to index: narrow `docs.roots`"
        );
        let sections = &self.passages[first + LABELS..];
        self.docs.push(IndexedDoc {
            key,
            language,
            passages: first as u32..self.passages.len() as u32,
            length: sections.iter().map(|section| section.length).sum(),
        });
        Ok(first as u32)
    }
}

fn count_terms(
    doc: &Doc,
    counter: &mut Counter,
    deadline: Option<Instant>,
) -> Result<CountedDoc, OutOfTime> {
    deadline::check(deadline)?;
    let body = Body::read(&doc.file)
        .inspect_err(|error| log::warn!("{error:#}"))
        .ok();
    let is_as_catalogued = body.as_ref().is_some_and(|body| body.hash == doc.hash);
    let text = body.as_ref().map_or("", |body| &body.text);
    let language = Language::of(text).of_latin_words();
    Ok(CountedDoc {
        language,
        key: is_as_catalogued.then(|| passages::key(doc)),
        passages: counter.doc(doc, body.as_ref(), language),
    })
}

/// A new index while it is put together from the unchanged docs of an old one and newly read docs.
struct Update<'a> {
    old: &'a WordIndex,
    new: WordIndex,
    /// For each passage of the old index, its number in the new one, or `None` if it is dropped.
    new_numbers: Vec<Option<u32>>,
    added_postings: FxHashMap<TermId, Vec<Posting>>,
}

impl<'a> Update<'a> {
    fn new(old: &'a WordIndex, generation: u64) -> Self {
        Self {
            old,
            new: WordIndex {
                generation: Some(generation),
                ..WordIndex::default()
            },
            new_numbers: vec![None; old.passages.len()],
            added_postings: FxHashMap::default(),
        }
    }

    fn keep(&mut self, doc: &IndexedDoc) -> Result<()> {
        let old_numbers = doc.passages.start as usize..doc.passages.end as usize;
        let passages = &self.old.passages[old_numbers.clone()];
        let first = self.new.push_doc(
            doc.key,
            doc.language,
            passages.iter().map(|passage| passage.length),
        )?;
        for (old_number, new_number) in old_numbers.zip(first..) {
            self.new_numbers[old_number] = Some(new_number);
        }
        Ok(())
    }

    fn add(&mut self, doc: &CountedDoc) -> Result<()> {
        let lengths = doc.passages.iter().map(|passage| passage.length);
        let first = self.new.push_doc(doc.key, doc.language, lengths)?;
        for (passage, number) in doc.passages.iter().zip(first..) {
            for &(term, count) in &passage.counts {
                self.added_postings
                    .entry(term)
                    .or_default()
                    .push(posting(number, count));
            }
        }
        Ok(())
    }

    /// Merges the renumbered old postings with the added ones, term by term in sorted order.
    fn finish(mut self) -> WordIndex {
        let mut added: Vec<(TermId, Vec<Posting>)> = self.added_postings.into_iter().collect();
        added.sort_unstable_by_key(|(term, _)| *term);
        let added_count: usize = added.iter().map(|(_, postings)| postings.len()).sum();
        let merged = &mut self.new.inverted;
        merged.reserve(self.old.inverted.all_postings().len() + added_count * size_of::<Posting>());

        let mut added = added.into_iter().peekable();
        let mut list = Vec::new();
        for (key, old_postings) in self.old.inverted.iter() {
            let old_term = TermId::from_be_bytes(*key);
            while let Some((term, postings)) = added.next_if(|(term, _)| *term < old_term) {
                merged.push(term.to_be_bytes(), postings.as_flattened());
            }
            list.clear();
            for &old in old_postings.as_chunks().0 {
                if let Some(number) = self.new_numbers[passage_of(old)] {
                    list.push(posting(number, count_of(old)));
                }
            }
            if let Some((_, postings)) = added.next_if(|(term, _)| *term == old_term) {
                list.extend(postings);
            }
            merged.push(*key, list.as_flattened());
        }
        for (term, postings) in added {
            merged.push(term.to_be_bytes(), postings.as_flattened());
        }
        self.new
    }
}

fn posting(passage: u32, count: u8) -> Posting {
    (passage | u32::from(count) << 24).to_le_bytes()
}

fn passage_of(posting: Posting) -> usize {
    u32::from_le_bytes(posting) as usize % MAX_PASSAGES
}

fn count_of(posting: Posting) -> u8 {
    posting[3]
}
