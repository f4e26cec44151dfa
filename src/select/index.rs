//! The inverted index: for each term, the passages that hold it. It mirrors one generation of the catalog.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::passages::{self, Counter, LABELS, Passage, TermId};
use crate::catalog::{Body, Catalog, OutOfTime};
use crate::{cache, parallel};

/// Raise it when the layout changes, or the way that a doc becomes passages and terms.
const FORMAT: u64 = 3;

/// A posting is a passage's number in three bytes, and the term's count there in one.
type Posting = [u8; 4];
const MAX_PASSAGES: usize = 1 << 24;

/// Docs counted before their postings are filed, which bounds the memory that a build takes.
const BATCH: usize = 2000;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    generation: Option<u64>,
    /// In the catalog's order.
    pub docs: Vec<Entry>,
    pub passages: Vec<Place>,
    /// Sorted, each with the end of its postings.
    terms: Vec<([u8; 8], u32)>,
    /// Within a term, one doc's postings are side by side.
    #[serde(skip)]
    postings: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct Entry {
    /// `None` for a doc that could not be read as the catalog saw it, so that it is read again.
    key: Option<u64>,
    /// The labels, then the sections.
    pub passages: Range<u32>,
    pub length: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub doc: u32,
    pub length: u32,
}

impl Index {
    /// Brings the index up to date, from `file` where that helps, and reads only the docs that neither knows.
    pub fn sync(
        &mut self,
        file: &Path,
        catalog: &Catalog,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let generation = Some(catalog.generation());
        if self.generation == generation {
            return Ok(());
        }
        if self.generation.is_none()
            && let Some((head, postings)) = cache::load(file, FORMAT)
        {
            *self = Self { postings, ..head };
        }
        if self.generation != generation {
            *self = self.updated(catalog, deadline)?;
            cache::save_or_warn(file, FORMAT, self, &self.postings);
        }
        Ok(())
    }

    /// The passages that hold a term, each with its count.
    pub fn postings(&self, term: TermId) -> impl ExactSizeIterator<Item = (usize, f32)> {
        let found = self
            .terms
            .binary_search_by_key(&term, |(id, _)| TermId::from_le_bytes(*id));
        let list = found.map_or(&[][..], |at| self.list(at));
        list.iter()
            .map(|&posting| (passage_of(posting), f32::from(posting[3])))
    }

    fn list(&self, term: usize) -> &[Posting] {
        let start = term.checked_sub(1).map_or(0, |before| self.terms[before].1);
        &self.postings.as_chunks().0[start as usize..self.terms[term].1 as usize]
    }

    fn updated(&self, catalog: &Catalog, deadline: Option<Instant>) -> Result<Self> {
        let mut known: FxHashMap<u64, &Entry> = self
            .docs
            .iter()
            .filter_map(|doc| Some((doc.key?, doc)))
            .collect();
        let mut next = Self {
            generation: Some(catalog.generation()),
            ..Self::default()
        };
        let mut moved_to = vec![None; self.passages.len()];
        let mut fresh: FxHashMap<TermId, Vec<Posting>> = FxHashMap::default();
        for batch in catalog.docs().chunks(BATCH) {
            let kept: Vec<_> = batch
                .iter()
                .map(|doc| known.remove(&passages::key(doc)))
                .collect();
            let unknown: Vec<_> = batch
                .iter()
                .zip(&kept)
                .filter(|(_, kept)| kept.is_none())
                .collect();
            let counted = parallel::map(&unknown, |counter: &mut Counter, (doc, _)| {
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return Err(OutOfTime);
                }
                let body = Body::read(doc)
                    .inspect_err(|error| log::warn!("{error:#}"))
                    .ok();
                let key = body
                    .as_ref()
                    .filter(|body| body.hash == doc.hash)
                    .map(|_| passages::key(doc));
                Ok((key, counter.doc(doc, body.as_ref())))
            })?;
            let mut counted = counted.into_iter();
            for kept in kept {
                let first = next.passages.len();
                if let Some(entry) = kept {
                    let old = entry.passages.start as usize..entry.passages.end as usize;
                    old.clone()
                        .zip(first..)
                        .for_each(|(old, new)| moved_to[old] = Some(new as u32));
                    next.push_doc(
                        entry.key,
                        self.passages[old].iter().map(|place| place.length),
                    )?;
                } else if let Some((key, passages)) = counted.next() {
                    next.push_doc(key, passages.iter().map(|passage| passage.length))?;
                    for (Passage { counts, .. }, number) in passages.iter().zip(first as u32..) {
                        counts.iter().for_each(|&(id, n)| {
                            fresh.entry(id).or_default().push(posting(number, n))
                        });
                    }
                }
            }
        }
        next.merge_postings(self, &moved_to, fresh);
        Ok(next)
    }

    fn push_doc(&mut self, key: Option<u64>, lengths: impl Iterator<Item = u32>) -> Result<()> {
        let (doc, first) = (self.docs.len() as u32, self.passages.len());
        self.passages
            .extend(lengths.map(|length| Place { doc, length }));
        ensure!(
            self.passages.len() <= MAX_PASSAGES,
            "the docs have too many sections to index: narrow `docs.roots`"
        );
        let length = self.passages[first + LABELS..]
            .iter()
            .map(|place| place.length)
            .sum();
        self.docs.push(Entry {
            key,
            passages: first as u32..self.passages.len() as u32,
            length,
        });
        Ok(())
    }

    fn merge_postings(
        &mut self,
        old: &Self,
        moved_to: &[Option<u32>],
        fresh: FxHashMap<TermId, Vec<Posting>>,
    ) {
        self.postings
            .reserve(old.postings.len() + fresh.values().map(|list| list.len() * 4).sum::<usize>());
        let mut fresh: Vec<_> = fresh.into_iter().collect();
        fresh.sort_unstable_by_key(|(id, _)| *id);
        let mut fresh = fresh.into_iter().peekable();
        let mut kept = old
            .terms
            .iter()
            .map(|(id, _)| TermId::from_le_bytes(*id))
            .enumerate()
            .peekable();
        while let Some(id) = kept
            .peek()
            .map(|kept| kept.1)
            .into_iter()
            .chain(fresh.peek().map(|fresh| fresh.0))
            .min()
        {
            let start = self.postings.len();
            for &was in kept
                .next_if(|kept| kept.1 == id)
                .map_or(&[][..], |(at, _)| old.list(at))
            {
                if let Some(number) = moved_to[passage_of(was)] {
                    self.postings.extend(posting(number, was[3]));
                }
            }
            if let Some((_, list)) = fresh.next_if(|fresh| fresh.0 == id) {
                self.postings.extend(list.as_flattened());
            }
            if self.postings.len() > start {
                self.terms
                    .push((id.to_le_bytes(), (self.postings.len() / 4) as u32));
            }
        }
    }
}

fn posting(passage: u32, count: u8) -> Posting {
    (passage | u32::from(count) << 24).to_le_bytes()
}

fn passage_of(posting: Posting) -> usize {
    u32::from_le_bytes(posting) as usize % MAX_PASSAGES
}
