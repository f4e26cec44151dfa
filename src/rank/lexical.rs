//! Scores docs by their words: BM25 of the whole doc and of its best section, and what the prompt
//! has in common with the doc's labels.

use super::bm25::{Curve, per_length, rarity, saturate};
use super::index::{IndexedDoc, WordIndex};
use super::language::Language;
use super::passages::{Counter, FILE_NAME, LABELS, TAGS, TITLE, term_id};
use super::prompt::{Prompt, Term, length};
use crate::catalog::Body;

const DOC_CURVE: Curve = Curve { k1: 3.0, b: 0.85 };
/// What a mention in each label counts for, against 1 in the text.
const LABEL_WEIGHTS: [f32; LABELS] = [3.0, 3.0, 6.0, 2.0];
const MAX_MENTIONS_IN_LABEL: f32 = 2.0;
/// The share of the score that comes from the whole doc. The rest comes from its best section.
const WHOLE_DOC_SHARE: f32 = 0.7;
/// A word tells of the prompt's subject from this weight on. Those of any request weigh less.
const MIN_TELLING_WEIGHT: f32 = 0.4;

/// Lengths, in terms, are compared with these and not with the project's means, because one mention
/// in a ten-line doc is strong evidence even where every doc is that short.
const TYPICAL_DOC_LENGTH: f32 = 500.0;
const TYPICAL_SECTION_LENGTH: f32 = 80.0;
/// Rarity is computed as if there were this many more docs on other subjects. Otherwise, in a
/// project of three docs, a word that two of them use would count for almost nothing.
const IMAGINED_DOCS: usize = 10;

/// What one doc has in common with some terms.
#[derive(Clone, Copy, Debug, Default)]
pub struct Match {
    /// The BM25 score.
    pub text: f32,
    /// The share of the doc's title or file name that the terms say. One tag counts as all of it.
    pub name: f32,
    /// The weight of the terms in the one label that has most of them.
    pub labels: f32,
    /// Whether the doc has any word that tells of the subject, unlike "write" or "change".
    pub has_telling_word: bool,
    /// Whether the doc has fewer than two of the telling words.
    pub is_passing: bool,
}

/// A match for each doc of the index.
pub fn score_docs(index: &WordIndex, terms: &[Term]) -> Vec<Match> {
    let mut sums = Sums::new(index);
    for term in terms {
        // A word and its synonyms share a number, which is quicker to compare than the word.
        let word = terms.iter().take_while(|it| it.word != term.word).count();
        sums.add(term, word as u32);
    }
    // A long prompt matches more by chance, so its scores are scaled down.
    let length_penalty = length(terms).max(1.0).powf(0.25);
    let mut matches = Vec::with_capacity(index.docs.len());
    for (doc, sum) in index.docs.iter().zip(&sums.docs) {
        let mut found = Match {
            has_telling_word: sum.first_word.is_some(),
            is_passing: !sum.has_second_word,
            ..Match::default()
        };
        if sum.whole > 0.0 {
            let text =
                WHOLE_DOC_SHARE * sum.whole + (1.0 - WHOLE_DOC_SHARE) * sums.best_section(doc);
            found.text = text / length_penalty;
            found.name = sums.share_of_name(doc).min(1.0);
            found.labels = sum.labels.into_iter().fold(0.0, f32::max) / length_penalty;
        }
        matches.push(found);
    }
    matches
}

/// What the prompt's terms add up to in each doc and each passage.
struct Sums<'a> {
    index: &'a WordIndex,
    docs: Vec<DocSum>,
    /// For a section, its BM25 score. For a label, how many of its words the prompt has.
    passages: Vec<f32>,
}

#[derive(Clone, Default)]
struct DocSum {
    /// The BM25 score of the doc as a whole.
    whole: f32,
    /// For each label, the weight of the terms that it has.
    labels: [f32; LABELS],
    /// The number of the first telling word that the doc has, by itself or as a synonym.
    first_word: Option<u32>,
    has_second_word: bool,
}

/// The docs and the sections that have one term, each with its mentions weighted by their label or
/// by the text's length.
#[derive(Default)]
struct Mentions {
    in_docs: Vec<(usize, f32)>,
    in_sections: Vec<(usize, f32)>,
}

impl<'a> Sums<'a> {
    fn new(index: &'a WordIndex) -> Self {
        Self {
            index,
            docs: vec![DocSum::default(); index.docs.len()],
            passages: vec![0.0; index.passages.len()],
        }
    }

    fn add(&mut self, term: &Term, word: u32) {
        let mentions = self.collect_mentions(term);
        let doc_count = self.index.docs.len() + IMAGINED_DOCS;
        let weight = term.weight * rarity(mentions.in_docs.len(), doc_count);
        for (doc, count) in mentions.in_docs {
            let sum = &mut self.docs[doc];
            sum.whole += weight * DOC_CURVE.saturate(count);
            if term.weight >= MIN_TELLING_WEIGHT && !sum.has_second_word {
                sum.has_second_word = *sum.first_word.get_or_insert(word) != word;
            }
        }
        for (section, count) in mentions.in_sections {
            self.passages[section] += weight * DOC_CURVE.saturate(count);
        }
    }

    /// Reads the term's postings once, since that is most of a prompt's time in a large project.
    /// What counts for a label does not depend on the term's rarity, and is added at once.
    fn collect_mentions(&mut self, term: &Term) -> Mentions {
        let mut mentions = Mentions::default();
        for (number, count) in self.index.postings(term) {
            let passage = self.index.passages[number];
            let (doc, indexed) = (passage.doc as usize, &self.index.docs[passage.doc as usize]);
            let position_in_doc = number - indexed.passages.start as usize;
            let count_in_doc = if let Some(label_weight) = LABEL_WEIGHTS.get(position_in_doc) {
                self.docs[doc].labels[position_in_doc] += term.weight;
                // A word with at least half of the full weight counts as a whole word of a name.
                self.passages[number] += (2.0 * term.weight).min(1.0) * count;
                label_weight * count.min(MAX_MENTIONS_IN_LABEL)
            } else {
                let length = passage.length as f32;
                let in_section = DOC_CURVE.per_length(count, length, TYPICAL_SECTION_LENGTH);
                mentions.in_sections.push((number, in_section));
                DOC_CURVE.per_length(count, indexed.length as f32, TYPICAL_DOC_LENGTH)
            };
            // The postings of one doc are next to each other.
            match mentions.in_docs.last_mut() {
                Some((last, sum)) if *last == doc => *sum += count_in_doc,
                _ => mentions.in_docs.push((doc, count_in_doc)),
            }
        }
        mentions
    }

    fn best_section(&self, doc: &IndexedDoc) -> f32 {
        let sections = doc.passages.start as usize + LABELS..doc.passages.end as usize;
        self.passages[sections].iter().copied().fold(0.0, f32::max)
    }

    /// How much of the doc's title or file name the prompt says. One tag counts as a whole name.
    fn share_of_name(&self, doc: &IndexedDoc) -> f32 {
        let first = doc.passages.start as usize;
        let share_of = |label: usize| {
            let length = self.index.passages[first + label].length.max(1);
            self.passages[first + label] / length as f32
        };
        let tags = self.passages[first + TAGS].min(1.0);
        share_of(TITLE).max(share_of(FILE_NAME)).max(tags)
    }
}

/// Up to `limit` of the prompt's words that a doc has, starting with the one that counts most.
pub fn matched<'a>(
    index: &WordIndex,
    doc: usize,
    prompt: &'a Prompt,
    limit: usize,
) -> Vec<&'a str> {
    let own_passages = &index.docs[doc].passages;
    let mut found = Vec::new();
    for term in &prompt.terms {
        let postings = index.postings(term);
        let weight = term.weight * rarity(postings.clone().count(), index.passages.len());
        let mut mentions = 0.0;
        for (passage, count) in postings {
            if own_passages.contains(&(passage as u32)) {
                mentions += count;
            }
        }
        let worth = weight * saturate(mentions);
        if worth > 0.0 {
            found.push((worth, term.word.as_str()));
        }
    }
    found.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    // A word appears more than once if its synonyms matched too.
    let mut words = Vec::new();
    for (_, word) in found {
        if words.len() < limit && !words.contains(&word) {
            words.push(word);
        }
    }
    words
}

/// A score for each section of one doc. Rarity is judged within the doc, because a term that is in
/// every section says little about which one to send.
pub fn score_sections(body: &Body, terms: &[Term], counter: &mut Counter) -> Vec<f32> {
    let language = Language::of(&body.text).of_latin_words();
    let mut sections = Vec::new();
    for section in &body.sections {
        sections.push(counter.section(body, section, language));
    }
    let total_length: f32 = sections.iter().map(|section| section.length as f32).sum();
    let mean_length = total_length / sections.len().max(1) as f32;
    let mut scores = vec![0.0; sections.len()];
    for term in terms {
        let Some(text) = term.text_in(language) else {
            continue;
        };
        let id = term_id(&text);
        let counts: Vec<u8> = sections.iter().map(|section| section.count(id)).collect();
        let sections_with_term = counts.iter().filter(|&&count| count > 0).count();
        let weight = term.weight * rarity(sections_with_term, sections.len());
        for (number, section) in sections.iter().enumerate() {
            let count = per_length(counts[number].into(), section.length as f32, mean_length);
            scores[number] += weight * saturate(count);
        }
    }
    scores
}
