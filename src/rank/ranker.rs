//! One project's word index, kept in step with its catalog, and what it makes of each prompt.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::focus::Focus;
use super::index::WordIndex;
use super::lexical::{self, Match};
use super::names::Named;
use super::passages::Counter;
use super::prompt::{self, Prompt, Term};
use super::ranking::{DocFacts, Ranking};
use super::topic::Topic;
use super::trace;
use super::versions::Versions;
use crate::cache::Cache;
use crate::catalog::{self, Body, Catalog, Doc};
use crate::place::Place;

/// A section is sent if it has this share of the best section's score.
const SECTION_SHARE: f32 = 0.6;
const WORDS_IN_A_REASON: usize = 4;
/// Instruction files at the project's root that each address one CLI. They cover the whole project
/// and so match most prompts, but tell little to a CLI that has loaded its own.
const FILES_OF_ONE_CLI: [&str; 2] = ["CLAUDE.md", "GEMINI.md"];

pub struct Ranker {
    root: PathBuf,
    cache: Cache,
    index: WordIndex,
    /// The folders that docs belong to.
    packages: Vec<String>,
    /// The positions of the README, CONTRIBUTING and instruction files at the project's root. They
    /// are found once, because reading every doc's path for each prompt is slow in a large project.
    front_pages: Vec<usize>,
    trace_file: Option<PathBuf>,
    /// Counts the terms in the sections of chosen docs. It is kept because it remembers stems.
    counter: RefCell<Counter>,
}

pub struct Query<'a> {
    pub prompt: &'a str,
    /// The folder that the agent is in, from which the prompt may spell its paths.
    pub cwd: &'a Path,
    /// The [`Assessment::subject`] of the conversation's last prompt that had one.
    pub previous: &'a [String],
    /// Whether a doc may be sent or pointed to at all.
    pub is_eligible: &'a dyn Fn(&Doc) -> bool,
    /// Whether to rank every doc, and not only the best few.
    pub is_exhaustive: bool,
}

/// How the docs stand to one prompt. It refers to a doc by its position in the catalog.
pub struct Assessment {
    pub prompt: Prompt,
    pub focus: Focus,
    pub versions: Versions,
    pub named: Named,
    pub ranking: Ranking,
    /// The conversation's subject from now on, or nothing if it stays as it was: a few sorted words
    /// of the first request and of this one. They are safe to store, because all occur in the docs.
    pub subject: Vec<String>,
}

impl Ranker {
    /// Loads the cache and brings it up to date, or fails with [`crate::catalog::OutOfTime`].
    pub fn open(place: &Place, catalog: &Catalog, deadline: Option<Instant>) -> Result<Self> {
        let mut ranker = Self {
            root: place.root.clone(),
            cache: Cache::of_project(place, "search", ()),
            index: WordIndex::default(),
            packages: Vec::new(),
            front_pages: Vec::new(),
            trace_file: place.env.var("CTXSUP_SIGNALS").map(PathBuf::from),
            counter: RefCell::default(),
        };
        ranker.sync(catalog, deadline)?;
        Ok(ranker)
    }

    /// Catches up with a catalog that has changed.
    pub fn sync(&mut self, catalog: &Catalog, deadline: Option<Instant>) -> Result<()> {
        self.index.sync(&self.cache, catalog, deadline)?;
        let folders = catalog.docs().iter().filter_map(|doc| doc.folder.clone());
        self.packages = folders.collect();
        self.packages.sort_unstable();
        self.packages.dedup();
        self.front_pages.clear();
        for (number, doc) in catalog.docs().iter().enumerate() {
            if !doc.path.contains('/') && catalog::is_front_page(&doc.path) {
                self.front_pages.push(number);
            }
        }
        Ok(())
    }

    pub fn assess(&self, catalog: &Catalog, query: &Query) -> Assessment {
        let topic = Topic::from_stored(query.previous);
        let prompt = Prompt::parse(query.prompt, topic.last);
        let focus = Focus::new(&self.root, query.cwd, &prompt.references.files);
        let versions = Versions::new(catalog, prompt.language);
        let is_in_the_running = |doc: usize| !versions.in_other_language[doc];
        let named = Named::find(catalog, &prompt.references, &focus, is_in_the_running);

        let words = lexical::score_docs(&self.index, &prompt.terms);
        let on_subject = lexical::score_docs(&self.index, &prompt::terms_of(&topic.text()));
        let facts = self.facts(
            catalog.docs(),
            query,
            &focus,
            &versions,
            [&words, &on_subject],
        );
        let ranking = Ranking::new(&prompt, topic.is_set(), &facts, query.is_exhaustive);
        if let Some(file) = &self.trace_file {
            trace::append(file, catalog.docs(), &prompt, &ranking);
        }

        let mut subject = Vec::new();
        if prompt.has_substance() {
            let is_in_docs = |term: &Term| self.index.postings(term).next().is_some();
            subject = topic.stored_after(prompt.words_to_keep(is_in_docs));
        }
        Assessment {
            prompt,
            focus,
            versions,
            named,
            ranking,
            subject,
        }
    }

    /// What is known of each doc that may be ranked, from its matches with the prompt's words and
    /// with the conversation's subject.
    fn facts(
        &self,
        docs: &[Doc],
        query: &Query,
        focus: &Focus,
        versions: &Versions,
        [words, on_subject]: [&[Match]; 2],
    ) -> Vec<DocFacts> {
        let packages = focus.packages(&self.packages);
        let is_for_one_cli = |doc: &Doc| FILES_OF_ONE_CLI.contains(&doc.path.as_str());
        let mut front_pages = self.front_pages.iter().map(|&number| &docs[number]);
        let has_own_file = front_pages.any(|doc| is_for_one_cli(doc) && !(query.is_eligible)(doc));
        let mut all = Vec::with_capacity(docs.len());
        for (number, doc) in docs.iter().enumerate() {
            let is_general = self.front_pages.contains(&number);
            if is_general && has_own_file && is_for_one_cli(doc) {
                continue;
            }
            if (doc.when.if_relevant || doc.is_manual_rule())
                && versions.is_current(number)
                && (query.is_eligible)(doc)
            {
                all.push(DocFacts {
                    doc: number,
                    role: doc.role,
                    is_manual_rule: doc.is_manual_rule(),
                    is_general,
                    nearness: packages.nearness(doc),
                    words: words[number],
                    subject: on_subject[number].text,
                });
            }
        }
        // A successor often says only what has changed, so it also answers to the retired doc's
        // words.
        for (&retired, successor) in &versions.successors {
            if let Ok(heir) = all.binary_search_by_key(successor, |facts| facts.doc)
                && words[retired].text > all[heir].words.text
            {
                all[heir].words = words[retired];
            }
        }
        all
    }

    /// Says which of the prompt's words a doc has.
    pub fn reason(&self, doc: usize, prompt: &Prompt) -> String {
        let words = lexical::matched(&self.index, doc, prompt, WORDS_IN_A_REASON);
        if words.is_empty() {
            return "replaces a doc that matches".into();
        }
        format!("matches {}", words.join(", "))
    }

    /// The sections that bear on the prompt, best first. If none does, the first section.
    pub fn sections(&self, body: &Body, prompt: &Prompt) -> Vec<usize> {
        let scores = lexical::score_sections(body, &prompt.terms, &mut self.counter.borrow_mut());
        let least = SECTION_SHARE * scores.iter().copied().fold(f32::EPSILON, f32::max);
        let mut chosen: Vec<usize> = (0..scores.len())
            .filter(|&at| scores[at] >= least)
            .collect();
        chosen.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        if chosen.is_empty() && !scores.is_empty() {
            vec![0]
        } else {
            chosen
        }
    }
}
