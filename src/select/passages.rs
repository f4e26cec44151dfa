//! A doc as counted terms: first its labels (what it is called and said to be about), then each section.

use rustc_hash::FxHashMap;

use super::terms;
use crate::catalog::{Body, Doc, Scope, Section};
use crate::text;

/// The places of the labels among a doc's passages.
pub const TITLE: usize = 0;
pub const FILE_NAME: usize = 1;
pub const TAGS: usize = 2;
/// With the description, the folders and what other docs call it.
pub const LABELS: usize = 4;

/// A term as the index knows it.
pub type TermId = u64;

pub fn term_id(term: &str) -> TermId {
    text::hash(term)
}

pub struct Passage {
    pub counts: Vec<(TermId, u8)>,
    pub length: u32,
}

/// Covers everything that is indexed or embedded, so a doc with the same key need not be read again.
pub fn key(doc: &Doc) -> u64 {
    text::hash(format!("{}\0{}", labels(doc).join("\0"), doc.hash))
}

/// The folders and the name in a doc's path that may say what it is about.
pub fn place(doc: &Doc) -> (&str, &str) {
    let (folders, file) = doc.path.rsplit_once('/').unwrap_or(("", &doc.path));
    let name = file
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or(file);
    // The first folder is `docs` or the like, and a rule folder has two such.
    let skipped = if folders.starts_with('.') { 2 } else { 1 };
    let folders = folders
        .splitn(skipped + 1, '/')
        .nth(skipped)
        .filter(|_| doc.scope == Scope::Project)
        .unwrap_or("");
    match !folders.is_empty()
        && ["readme", "index"]
            .iter()
            .any(|it| name.eq_ignore_ascii_case(it))
    {
        true => folders.rsplit_once('/').unwrap_or(("", folders)),
        false => (folders, name),
    }
}

fn labels(doc: &Doc) -> [String; LABELS] {
    let (folders, name) = place(doc);
    let tags = if doc.tags_declared {
        doc.tags.join(" ")
    } else {
        String::new()
    };
    // A number that orders the files is no part of what they are called.
    let name = name.trim_start_matches(|c: char| c.is_ascii_digit());
    [
        doc.title.clone(),
        name.into(),
        tags,
        format!("{} {folders} {}", doc.description, doc.link_texts.join(" ")),
    ]
}

const MAX_KNOWN_WORDS: usize = 50_000;

/// Remembers each word's term, because stemming is most of the cost of indexing.
#[derive(Default)]
pub struct Counter {
    known: FxHashMap<Box<str>, Option<TermId>>,
    counts: FxHashMap<TermId, u32>,
}

impl Counter {
    pub fn doc(&mut self, doc: &Doc, body: Option<&Body>) -> Vec<Passage> {
        let mut passages: Vec<Passage> = labels(doc)
            .iter()
            .map(|label| self.passage(&[label]))
            .collect();
        if let Some(body) = body {
            passages.extend(
                body.sections
                    .iter()
                    .map(|section| self.section(body, section)),
            );
        }
        passages
    }

    pub fn section(&mut self, body: &Body, section: &Section) -> Passage {
        self.passage(&[&section.trail, &body.text[section.range.clone()]])
    }

    fn passage(&mut self, texts: &[&str]) -> Passage {
        if self.known.len() > MAX_KNOWN_WORDS {
            self.known.clear();
        }
        for text in texts {
            terms::words(text, &mut |word| {
                let id = self.known.get(word).copied().unwrap_or_else(|| {
                    let id = terms::term(word).map(|term| term_id(&term));
                    self.known.insert(word.into(), id);
                    id
                });
                if let Some(id) = id {
                    *self.counts.entry(id).or_default() += 1;
                }
            });
        }
        let length = self.counts.values().sum();
        let counts = self
            .counts
            .drain()
            .map(|(id, count)| (id, u8::try_from(count).unwrap_or(u8::MAX)))
            .collect();
        Passage { counts, length }
    }
}
