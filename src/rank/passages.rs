//! Counts the terms in the passages of a doc. Its first passages are its labels, which say what it
//! is called and what it is about. Each section is a further passage.

use rustc_hash::FxHashMap;

use super::language::Language;
use super::terms;
use crate::catalog::{Body, Doc, Scope, Section};
use crate::text;

/// The positions of the labels among a doc's passages.
pub const TITLE: usize = 0;
pub const FILE_NAME: usize = 1;
pub const TAGS: usize = 2;
/// The number of labels. The last holds the description, the folders and the text of links to the
/// doc.
pub const LABELS: usize = 4;

/// The hash of a term, which the index stores in place of its text.
pub type TermId = u64;

pub fn term_id(term: &str) -> TermId {
    text::hash(term)
}

pub struct Passage {
    pub counts: Vec<(TermId, u8)>,
    pub length: u32,
}

impl Passage {
    /// How often the passage has `term`.
    pub fn count(&self, term: TermId) -> u8 {
        let found = self.counts.iter().find(|(id, _)| *id == term);
        found.map_or(0, |&(_, count)| count)
    }
}

/// A hash of everything that is indexed. A doc whose key is unchanged need not be read
/// again.
pub fn key(doc: &Doc) -> u64 {
    text::hash(format!("{}\0{}", labels(doc).join("\0"), doc.hash))
}

/// The folders and the file name in a doc's path, without the parts that say nothing of its
/// subject.
pub fn folders_and_name(doc: &Doc) -> (&str, &str) {
    let (folders, file) = doc.path.rsplit_once('/').unwrap_or(("", &doc.path));
    let name = file
        .trim_start_matches('.')
        .split('.')
        .next()
        .unwrap_or(file);
    if doc.scope != Scope::Project {
        return ("", name);
    }
    // The path starts with one generic folder such as `docs`, or two such as `.cursor/rules`.
    let generic = if folders.starts_with('.') { 2 } else { 1 };
    let folders = folders.splitn(generic + 1, '/').nth(generic).unwrap_or("");
    // A README or an index is named after the folder that it describes.
    let describes_folder =
        name.eq_ignore_ascii_case("readme") || name.eq_ignore_ascii_case("index");
    if describes_folder && !folders.is_empty() {
        return folders.rsplit_once('/').unwrap_or(("", folders));
    }
    (folders, name)
}

fn labels(doc: &Doc) -> [String; LABELS] {
    let (folders, name) = folders_and_name(doc);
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

/// Counts terms. It remembers each word's term, because stemming is most of the cost of indexing.
#[derive(Default)]
pub struct Counter {
    known: FxHashMap<Language, FxHashMap<Box<str>, Option<TermId>>>,
    counts: FxHashMap<TermId, u32>,
}

impl Counter {
    pub fn doc(&mut self, doc: &Doc, body: Option<&Body>, language: Language) -> Vec<Passage> {
        let mut passages: Vec<Passage> = labels(doc)
            .iter()
            .map(|label| self.passage(&[label], language))
            .collect();
        if let Some(body) = body {
            passages.extend(
                body.sections
                    .iter()
                    .map(|section| self.section(body, section, language)),
            );
        }
        passages
    }

    pub fn section(&mut self, body: &Body, section: &Section, language: Language) -> Passage {
        self.passage(
            &[&section.trail, &body.text[section.range.clone()]],
            language,
        )
    }

    fn passage(&mut self, texts: &[&str], language: Language) -> Passage {
        let known = self.known.entry(language).or_default();
        if known.len() > MAX_KNOWN_WORDS {
            known.clear();
        }
        for text in texts {
            terms::words(text, &mut |word| {
                let id = known.get(word).copied().unwrap_or_else(|| {
                    let id = terms::term_in(language, word).map(|term| term_id(&term));
                    known.insert(word.into(), id);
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
