//! Ranking by words: field-weighted BM25 of a doc as a whole and of its best section, plus how much of the doc's name
//! the prompt says.

use super::bm25::{Curve, per_length, rarity, saturate};
use super::index::Index;
use super::passages::{Counter, FILE_NAME, LABELS, TAGS, TITLE, term_id};
use super::prompt::{Prompt, Term};
use crate::catalog::Body;

const DOCS: Curve = Curve { k1: 3.0, b: 0.85 };
/// What a mention in each label counts for, against 1 in the text.
const LABEL_WEIGHTS: [f32; LABELS] = [3.0, 3.0, 6.0, 2.0];
const WHOLE_SHARE: f32 = 0.7;
const NAME_BONUS: f32 = 0.25;
/// A name needs a word of this weight to count as said: "tools" is no name where half of the docs use the word.
const DISTINCTIVE: f32 = 0.4;

/// Lengths are set against these, in terms, and not against the project's means: one mention in a ten-line convention
/// is strong evidence, even where every doc is that short.
const TYPICAL_DOC: f32 = 500.0;
const TYPICAL_SECTION: f32 = 80.0;
/// Rarity is reckoned as if there were this many more docs on other subjects, or two of three would make a word common.
const UNSEEN_DOCS: usize = 10;

/// For each doc of the index.
pub struct Scores {
    pub scores: Vec<f32>,
    /// Whether the prompt says its whole title or file name, or one of its tags.
    pub named: Vec<bool>,
}

pub fn score_docs(index: &Index, prompt: &Prompt) -> Scores {
    let mut scores = vec![0.0; index.docs.len()];
    // For a section, its score; for a label, how many of its words the prompt has.
    let mut parts = vec![0.0; index.passages.len()];
    let mut named = vec![false; scores.len()];
    let mut holders: Vec<(usize, f32)> = Vec::new();
    for term in &prompt.terms {
        let id = term_id(&term.text);
        holders.clear();
        for (passage, count) in index.postings(id) {
            let doc = index.passages[passage].doc as usize;
            let entry = &index.docs[doc];
            let count = match LABEL_WEIGHTS.get(passage - entry.passages.start as usize) {
                Some(weight) => weight * count.min(2.0),
                None => DOCS.per_length(count, entry.length as f32, TYPICAL_DOC),
            };
            match holders.last_mut() {
                Some(last) if last.0 == doc => last.1 += count,
                _ => holders.push((doc, count)),
            }
        }
        let rarity = rarity(holders.len(), index.docs.len() + UNSEEN_DOCS);
        let weight = term.weight * rarity;
        holders
            .iter()
            .for_each(|&(doc, count)| scores[doc] += weight * DOCS.saturate(count));
        for (passage, count) in index.postings(id) {
            let place = index.passages[passage];
            let nth = passage - index.docs[place.doc as usize].passages.start as usize;
            named[place.doc as usize] |= nth <= TAGS && weight >= DISTINCTIVE;
            parts[passage] += match nth < LABELS {
                true => (2.0 * term.weight).min(1.0) * count,
                false => {
                    weight
                        * DOCS.saturate(DOCS.per_length(
                            count,
                            place.length as f32,
                            TYPICAL_SECTION,
                        ))
                }
            };
        }
    }
    // A long prompt matches more by chance.
    let scale = prompt.length.max(1.0).powf(0.25);
    for ((doc, score), named) in index
        .docs
        .iter()
        .zip(&mut scores)
        .zip(&mut named)
        .filter(|it| *it.0.1 > 0.0)
    {
        let first = doc.passages.start as usize;
        let section = parts[first + LABELS..doc.passages.end as usize]
            .iter()
            .copied()
            .fold(0.0, f32::max);
        let said = |label: usize| {
            parts[first + label] / index.passages[first + label].length.max(1) as f32
        };
        // Each tag is a name of its own.
        let name = said(TITLE)
            .max(said(FILE_NAME))
            .max(parts[first + TAGS].min(1.0));
        *score = (WHOLE_SHARE * *score + (1.0 - WHOLE_SHARE) * section) / scale + NAME_BONUS * name;
        *named &= name >= 1.0;
    }
    Scores { scores, named }
}

/// The prompt's words that count most for a doc.
pub fn matched<'a>(index: &Index, doc: usize, prompt: &'a Prompt, most: usize) -> Vec<&'a str> {
    let passages = &index.docs[doc].passages;
    let worth = |term: &'a Term| {
        let postings = index.postings(term_id(&term.text));
        let weight = term.weight * rarity(postings.len(), index.passages.len());
        let own = postings.filter(|(passage, _)| passages.contains(&(*passage as u32)));
        (
            weight * saturate(own.map(|(_, count)| count).sum()),
            term.word.as_str(),
        )
    };
    let mut found: Vec<_> = prompt
        .terms
        .iter()
        .map(worth)
        .filter(|(worth, _)| *worth > 0.0)
        .collect();
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut seen = rustc_hash::FxHashSet::default();
    found
        .into_iter()
        .map(|(_, word)| word)
        .filter(|word| seen.insert(*word))
        .take(most)
        .collect()
}

/// A score for each section of one doc. A term that is all over the doc says little about where to look.
pub fn score_sections(body: &Body, terms: &[Term], counter: &mut Counter) -> Vec<f32> {
    let sections: Vec<_> = body
        .sections
        .iter()
        .map(|section| counter.section(body, section))
        .collect();
    let mean = sections
        .iter()
        .map(|section| section.length as f32)
        .sum::<f32>()
        / sections.len().max(1) as f32;
    let mut scores = vec![0.0; sections.len()];
    for term in terms {
        let id = term_id(&term.text);
        let counts: Vec<_> = sections
            .iter()
            .map(|section| section.counts.iter().find(|(it, _)| *it == id))
            .collect();
        let weight = term.weight * rarity(counts.iter().flatten().count(), sections.len());
        for ((score, section), count) in scores.iter_mut().zip(&sections).zip(counts) {
            let count = count.map_or(0.0, |(_, count)| f32::from(*count));
            *score += weight * saturate(per_length(count, section.length as f32, mean));
        }
    }
    scores
}
