//! The project's and the user's docs as a source: the ones that the selector chooses, as texts,
//! and the next likeliest, as pointers.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::candidate::{Candidate, Excerpt, Excerpts, Form, Group, Stage};
use super::cli_view::CliView;
use super::doc_text;
use super::held::Share;
use super::request::{Proposal, Request, Source, Trigger};
use crate::catalog::{Body, Catalog, Doc, Scope, changed_files};
use crate::config::Config;
use crate::paths::Paths;
use crate::select::{self, Pick, Selection, Selector};
use crate::store::{Item, ItemKind};
use crate::text;

const TEXTS: Group = Group {
    position: 10,
    heading: "",
};
const POINTERS: Group = Group {
    position: 20,
    heading: doc_text::POINTERS_HEADING,
};
/// No budget has room for more sections of one doc than this.
const MAX_SECTIONS: usize = 64;
/// A character takes at most three bytes for each UTF-16 unit. A doc with more bytes than that for
/// each unit of the budget cannot fit, so it is not even written out.
const MAX_BYTES_PER_UNIT: usize = 3;

pub struct DocSource {
    paths: Paths,
    config: Config,
    pub catalog: Catalog,
    pub selector: Selector,
    pub cli_view: CliView,
    /// Makes the selector give a reason for every doc, which costs time.
    pub explain: bool,
    /// The choice behind the last proposal, for `ctxsup select` to show.
    pub last_selection: Selection,
}

impl DocSource {
    /// Past `deadline`, this fails with [`crate::catalog::OutOfTime`].
    pub fn open(
        paths: &Paths,
        config: &Config,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let catalog = Catalog::open(paths, config, index, deadline)?;
        let selector = Selector::open(paths, config, &catalog, deadline)?;
        Ok(Self {
            paths: paths.clone(),
            config: config.clone(),
            catalog,
            selector,
            cli_view: CliView::default(),
            explain: false,
            last_selection: Selection::default(),
        })
    }

    /// The docs for a prompt, pinned ones first.
    fn select(&mut self, prompt: &str, request: &Request) -> Selection {
        let is_eligible = |doc: &Doc| {
            (request.project_is_trusted || doc.scope == Scope::Global)
                && !request.steering.muted.contains(&doc.path)
                && !self.cli_view.has_already(doc)
        };
        let is_held =
            |doc: &Doc| request.held.share(ItemKind::Doc, &doc.path, doc.hash) == Share::Whole;
        let question = select::Request {
            prompt,
            cwd: request.cwd,
            previous: request.previous_subject,
            changed_files: &changed_files(&self.paths, &self.config, &self.catalog),
            eligible: &is_eligible,
            held: &is_held,
            deadline: request.deadline,
            explain: self.explain,
        };
        let mut selection = self.selector.select(&self.catalog, &question);

        for path in request.steering.pinned.iter().rev() {
            if let Some(doc) = self.catalog.find(path)
                && is_eligible(&self.catalog.docs()[doc])
            {
                selection.docs.retain(|pick| pick.doc != doc);
                selection.pointers.retain(|pick| pick.doc != doc);
                let pinned = Pick {
                    doc,
                    score: 1.0,
                    reason: "pinned".into(),
                };
                selection.docs.insert(0, pinned);
            }
        }
        selection
    }

    /// A chosen doc in all its shapes, or `None` if the model has all of it that matters here.
    fn text_candidate(
        &self,
        pick: &Pick,
        selection: &Selection,
        request: &Request,
    ) -> Option<Candidate> {
        let doc = &self.catalog.docs()[pick.doc];
        if request.held.share(ItemKind::Doc, &doc.path, doc.hash) == Share::Whole {
            return None;
        }
        let body = self
            .catalog
            .body(doc)
            .inspect_err(|error| log::error!("{error:#}"))
            .ok()?;
        // The file may have changed since the catalog saw it, so its own hash decides.
        let share = request.held.share(ItemKind::Doc, &doc.path, body.hash);
        let ranked_sections = if request.steering.pinned.contains(&doc.path) {
            (0..body.sections.len()).collect()
        } else {
            self.selector.sections(doc, &body, selection)
        };
        let parts = unheld_excerpts(&body, &ranked_sections, &share);
        if parts.is_empty() {
            return None;
        }

        let is_edited = share == Share::Outdated;
        let item = Item {
            hash: body.hash,
            ..Item::new(ItemKind::Doc, &doc.path, &pick.reason)
        };
        let mut forms = Vec::new();
        if body.text.len() <= MAX_BYTES_PER_UNIT * request.budget {
            let text = doc_text::whole(&doc.path, &body, is_edited);
            forms.push(Form::new(&text, item.clone()));
        }
        let heading = text::printable(&doc_text::excerpts_heading(&doc.path, is_edited));
        Some(Candidate {
            is_global: doc.scope == Scope::Global,
            excerpts: Some(Excerpts {
                heading,
                item,
                parts,
            }),
            // A doc that was chosen and did not fit is named, whatever the limit on pointers.
            fallback: Some(Box::new(self.pointer_candidate(pick, usize::MAX))),
            ..Candidate::new(Stage::Texts, TEXTS, forms)
        })
    }

    fn pointer_candidate(&self, pick: &Pick, group_limit: usize) -> Candidate {
        let doc = &self.catalog.docs()[pick.doc];
        let item = Item::new(ItemKind::Pointer, &doc.path, &pick.reason);
        let line = Form::new(&doc_text::pointer(doc), item);
        Candidate {
            is_global: doc.scope == Scope::Global,
            group_limit,
            ..Candidate::new(Stage::Lines, POINTERS, vec![line])
        }
    }
}

impl Source for DocSource {
    fn propose(&mut self, request: &Request) -> Proposal {
        let Trigger::Prompt(prompt) = request.trigger else {
            return Proposal::default();
        };
        let selection = self.select(prompt, request);
        let mut candidates = Vec::new();
        for pick in &selection.docs {
            candidates.extend(self.text_candidate(pick, &selection, request));
        }
        for pick in &selection.pointers {
            candidates.push(self.pointer_candidate(pick, self.config.injection.max_pointers));
        }
        let subject = selection.terms.clone();
        self.last_selection = selection;
        Proposal {
            candidates,
            subject,
        }
    }
}

/// Those of `sections` that have text and that the model lacks, in the same order.
fn unheld_excerpts(body: &Body, sections: &[usize], share: &Share) -> Vec<Excerpt> {
    let held_ranges = match share {
        Share::Whole => return Vec::new(),
        Share::Sections(ranges) => *ranges,
        Share::Nothing | Share::Outdated => &[],
    };
    let mut excerpts = Vec::new();
    for &index in sections {
        let range = body.sections[index].range.clone();
        if held_ranges.contains(&range) || body.text[range.clone()].trim().is_empty() {
            continue;
        }
        let text = text::printable(&doc_text::section(body, index));
        excerpts.push(Excerpt { range, text });
        if excerpts.len() == MAX_SECTIONS {
            break;
        }
    }
    excerpts
}
