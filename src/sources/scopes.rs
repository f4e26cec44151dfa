//! The docs that apply without being ranked: those whose globs or folder cover a file that the
//! agent touched, and the rules that always apply.
//!
//! This source is asked at every tool call. It keeps its own short list of those docs, so that it
//! can be cached and asked without the catalog.

use serde::{Deserialize, Serialize};

use super::candidate::{Candidate, Stage};
use super::cli_view::CliView;
use super::docs::{ALWAYS_APPLIES, MAX_STANDING_AT_ONCE, pointer_to};
use super::held::Share;
use super::request::{Proposal, Request, Source};
use super::unsent_doc::UnsentDoc;
use crate::catalog::{Catalog, Doc, DocGlobs};
use crate::store::ItemKind;
use crate::text;

/// One delivery has no room for more docs than this, so no more of them are read.
const MAX_SCOPED_AT_ONCE: usize = 32;
/// A long doc arrives in parts, one at each touch, until the model has this many budgets of it.
const MAX_BUDGETS_PER_DOC: usize = 2;
const MAX_REASON_CHARS: usize = 120;

#[derive(Serialize, Deserialize)]
pub struct ScopeSource {
    standing: Vec<Doc>,
    /// The docs with globs, the shortest first, so that a long one cannot crowd out the others.
    scoped: Vec<Doc>,
    /// The path of every doc in the catalog, each between two line ends. One string is much
    /// quicker to load than thousands.
    all_paths: String,
    #[serde(skip)]
    globs: Option<DocGlobs>,
}

impl ScopeSource {
    pub fn new(catalog: &Catalog, cli_view: &CliView) -> Self {
        let docs = catalog.docs();
        let mut scoped = Vec::new();
        let mut all_paths = String::from("\n");
        for doc in docs {
            all_paths.extend([&doc.path, "\n"]);
            if !doc.globs.is_empty() && !cli_view.has_already(doc) && !cli_view.loads_on_touch(doc)
            {
                scoped.push(doc.clone());
            }
        }
        scoped.sort_by_key(|doc| doc.tokens);
        let standing = cli_view.standing().iter().map(|&index| &docs[index]);
        let standing = standing.filter(|doc| !cli_view.has_already(doc));
        Self {
            standing: standing.cloned().collect(),
            scoped,
            all_paths,
            globs: None,
        }
    }

    /// The docs that this source may send.
    pub fn docs(&self) -> impl Iterator<Item = &Doc> {
        self.standing.iter().chain(&self.scoped)
    }

    /// Whether the catalog has a doc with this path.
    pub fn is_doc(&self, path: &str) -> bool {
        self.all_paths.contains(&format!("\n{path}\n"))
    }

    /// The index of each scoped doc that applies, with the first of `files` that it applies to.
    fn applying<'a>(&mut self, files: &'a [String]) -> Vec<(usize, &'a String)> {
        let mut applying = Vec::new();
        for file in files {
            let globs = self
                .globs
                .get_or_insert_with(|| DocGlobs::new(&self.scoped));
            applying.extend(globs.docs_for(file).map(|index| (index, file)));
        }
        applying.sort_by_key(|&(index, _)| index);
        applying.dedup_by_key(|&mut (index, _)| index);
        applying
    }
}

impl Source for ScopeSource {
    fn propose(&mut self, request: &Request) -> Proposal {
        let applying = self.applying(request.files);
        let scoped = applying
            .into_iter()
            // The doc source sends those that a model chose.
            .filter(|&(index, _)| !request.chosen.contains(&self.scoped[index].path))
            .filter_map(|(index, file)| scoped_candidate(&self.scoped[index], file, request));
        let standing = self.standing.iter().filter_map(|doc| {
            unsent(doc, ALWAYS_APPLIES, request)?.in_order(Stage::Leftover, request.budget)
        });
        let mut candidates: Vec<Candidate> = scoped.take(MAX_SCOPED_AT_ONCE).collect();
        candidates.extend(standing.take(MAX_STANDING_AT_ONCE));
        candidates.into()
    }
}

/// The doc whole, or else as much as fits of what the model lacks, or else a pointer to it.
fn scoped_candidate(doc: &Doc, file: &str, request: &Request) -> Option<Candidate> {
    if let Share::Sections(ranges) = request.held.share(ItemKind::Doc, &doc.path, doc.hash) {
        let held_bytes: usize = ranges.iter().map(|range| range.len()).sum();
        if held_bytes >= MAX_BUDGETS_PER_DOC * request.budget {
            return None;
        }
    }
    let reason = text::one_line(&format!("applies to {file}"), MAX_REASON_CHARS);
    let unsent = unsent(doc, &reason, request)?;
    Some(Candidate {
        excerpts: Some(unsent.excerpts_in_order(request.budget)?),
        fallback: Some(Box::new(pointer_to(doc, &reason, usize::MAX))),
        ..unsent.whole(Stage::Texts, request.budget)
    })
}

fn unsent<'a>(doc: &'a Doc, reason: &str, request: &'a Request) -> Option<UnsentDoc<'a>> {
    if request.steering.muted.contains(&doc.path) {
        return None;
    }
    UnsentDoc::read_from_disk(doc, reason, request.held)
}
