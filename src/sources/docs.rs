//! The project's and the user's docs as a source, in three tiers: the texts of the chosen docs and
//! of the rules that always apply, pointers to the next likeliest docs, and the map.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::candidate::{Candidate, Form, Group, Stage};
use super::cli_view::CliView;
use super::doc_text;
use super::held::Share;
use super::map;
use super::model_choice::ModelChoice;
use super::request::{Call, Proposal, Request, Source, Trigger};
use super::unsent_doc::UnsentDoc;
use crate::catalog::{Catalog, Doc, Scope, changes::changed_files};
use crate::config::{Config, OnFailure};
use crate::place::Place;
use crate::rank::{self, Pick, Ranker, Selection};
use crate::store::{Item, ItemKind};

const POINTERS: Group = Group {
    position: 20,
    heading: doc_text::POINTERS_HEADING,
};
/// One delivery has no room for more standing rules than this, so no more of them are read.
pub const MAX_STANDING_AT_ONCE: usize = 32;
/// The reason that the history gives for a standing rule.
pub const ALWAYS_APPLIES: &str = "always applies";

pub struct DocSource {
    place: Place,
    config: Config,
    pub catalog: Catalog,
    pub selector: Ranker,
    pub cli_view: CliView,
    /// Makes the selector give a reason for every doc, which costs time.
    pub explain: bool,
    /// The choice behind the last proposal, for `ctxsup select` to show.
    pub last_selection: Selection,
    /// In a preview, the conversation's earlier prompts.
    pub previewed: Option<Vec<String>>,
}

impl DocSource {
    /// Past `deadline`, this fails with [`crate::catalog::OutOfTime`].
    pub fn open(
        place: &Place,
        config: &Config,
        index: Option<&Path>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let catalog = Catalog::open(place, config, index, deadline)?;
        let selector = Ranker::open(place, config, &catalog, deadline)?;
        Ok(Self {
            place: place.clone(),
            config: config.clone(),
            catalog,
            selector,
            cli_view: CliView::default(),
            explain: false,
            last_selection: Selection::default(),
            previewed: None,
        })
    }

    /// The docs for a prompt, pinned ones first.
    fn select(&mut self, prompt: &str, request: &Request) -> Selection {
        let is_eligible = |doc: &Doc| may_send(doc, &self.cli_view, request);
        // A subagent has a task of its own, and gets a file's docs when it touches that file.
        let changed_files = match request.trigger {
            Trigger::Task { .. } => Vec::new(),
            _ => changed_files(&self.place, &self.config, &self.catalog),
        };
        let question = rank::Query {
            prompt,
            cwd: request.cwd,
            previous: request.previous_subject,
            changed_files: &changed_files,
            eligible: &is_eligible,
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
                selection.ranked.retain(|&ranked| ranked != doc);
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

    /// Adds the docs that a model chose in the background, and puts `prompt` to the model, if the
    /// user has set one.
    fn consult(
        &self,
        selection: &mut Selection,
        prompt: Option<&str>,
        request: &Request,
    ) -> Option<Call> {
        let is_open = |index: usize| {
            let doc = &self.catalog.docs()[index];
            may_send(doc, &self.cli_view, request)
                && !self.cli_view.standing().contains(&index)
                && request.held.share(ItemKind::Doc, &doc.path, doc.hash) != Share::Whole
        };
        let choice = ModelChoice {
            place: &self.place,
            config: &self.config,
            catalog: &self.catalog,
            request,
            is_open: &is_open,
            previewed: self.previewed.as_deref(),
        };
        choice.add_chosen(selection, request.chosen);
        choice.revise(selection, prompt?)
    }

    /// What a tool call gets of this source: the docs that a model chose in the background.
    fn late_candidates(&mut self, request: &Request) -> Vec<Candidate> {
        // The prompt is gone by now, so its stored terms decide which sections of a long doc go.
        let mut selection = self.select(&request.previous_subject.join(" "), request);
        selection.docs.clear();
        selection.pointers.clear();
        self.consult(&mut selection, None, request);
        self.leave_rules_to_the_cli(&mut selection, request);
        self.picked_candidates(&selection, request)
    }

    /// The texts of the selected docs, and the pointers.
    fn picked_candidates(&self, selection: &Selection, request: &Request) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for pick in &selection.docs {
            candidates.extend(self.chosen_candidate(pick, selection, request));
        }
        for pick in &selection.pointers {
            candidates.push(self.pointer_candidate(pick, self.config.injection.max_pointers));
        }
        candidates
    }

    /// Drops each chosen doc that the CLI will load by itself as soon as the agent
    /// touches a file that it applies to. The model would otherwise get it twice.
    fn leave_rules_to_the_cli(&self, selection: &mut Selection, request: &Request) {
        let is_left_to_the_cli = |pick: &Pick| {
            let doc = &self.catalog.docs()[pick.doc];
            !doc.globs.is_empty()
                && !request.steering.pinned.contains(&doc.path)
                && self.cli_view.loads_on_touch(doc)
        };
        selection.docs.retain(|pick| !is_left_to_the_cli(pick));
    }

    /// The doc's text, unless the model has all of it or it cannot be read.
    fn unsent<'a>(&'a self, pick: &'a Pick, request: &'a Request) -> Option<UnsentDoc<'a>> {
        let mut unsent = UnsentDoc::read(&self.catalog, pick, request.held)?;
        unsent.loaded_bytes = self.cli_view.loaded_bytes(unsent.doc);
        Some(unsent)
    }

    /// A doc that the prompt calls for: whole, or else its best sections, or else as a pointer.
    fn chosen_candidate(
        &self,
        pick: &Pick,
        selection: &Selection,
        request: &Request,
    ) -> Option<Candidate> {
        let unsent = self.unsent(pick, request)?;
        let sections = if request.steering.pinned.contains(&unsent.doc.path) {
            (0..unsent.body.sections.len()).collect()
        } else {
            self.selector.sections(&unsent.body, selection)
        };
        let excerpts = unsent.excerpts(&sections, request.budget)?;
        Some(Candidate {
            excerpts: Some(excerpts),
            // A doc that was chosen and did not fit is named, whatever the limit on pointers.
            fallback: Some(Box::new(self.pointer_candidate(pick, usize::MAX))),
            ..unsent.whole(Stage::Texts, request.budget)
        })
    }

    /// The rules that always apply and that the model lacks, without those in `chosen`. They get
    /// only the room that the prompt's own docs leave. What does not fit is proposed again next
    /// time, so a long rule arrives part by part.
    fn standing_candidates(&self, chosen: &[Pick], request: &Request) -> Vec<(Pick, Candidate)> {
        let mut candidates = Vec::new();
        for &index in self.cli_view.standing() {
            if candidates.len() == MAX_STANDING_AT_ONCE {
                break;
            }
            let is_chosen = chosen.iter().any(|pick| pick.doc == index);
            if is_chosen || !may_send(&self.catalog.docs()[index], &self.cli_view, request) {
                continue;
            }
            let pick = Pick {
                doc: index,
                score: 1.0,
                reason: ALWAYS_APPLIES.into(),
            };
            if let Some(unsent) = self.unsent(&pick, request)
                && let Some(candidate) = unsent.in_order(Stage::Leftover, request.budget)
            {
                candidates.push((pick.clone(), candidate));
            }
        }
        candidates
    }

    fn pointer_candidate(&self, pick: &Pick, group_limit: usize) -> Candidate {
        pointer_to(&self.catalog.docs()[pick.doc], &pick.reason, group_limit)
    }

    /// The map, if the prompt asks for something and the model does not have one.
    fn map_candidate(&self, selection: &Selection, request: &Request) -> Option<Candidate> {
        let max_tokens = self.config.injection.map_tokens;
        if max_tokens == 0 || !selection.has_substance || request.held.has(ItemKind::Map, map::NAME)
        {
            return None;
        }
        // The user has asked for nothing to be guessed when their selector fails.
        let settings = &self.config.selector;
        if selection.failure.is_some()
            && settings.on_failure == OnFailure::Skip
            && !settings.runs_in_background()
        {
            return None;
        }
        let docs = self.catalog.docs();
        // A doc that the model has, or is about to get or be pointed to, needs no line.
        let picks = selection.docs.iter().chain(&selection.pointers);
        let mut known: HashSet<usize> = picks.map(|pick| pick.doc).collect();
        known.extend(self.cli_view.standing());
        let mut listed = Vec::new();
        for (index, doc) in docs.iter().enumerate() {
            if map::lists(doc)
                && !known.contains(&index)
                && !request.held.has(ItemKind::Doc, &doc.path)
                && may_send(doc, &self.cli_view, request)
            {
                listed.push(index);
            }
        }
        map::sort(&mut listed, docs, &selection.likeliest);
        let listed: Vec<&Doc> = listed.into_iter().map(|index| &docs[index]).collect();
        Some(map::candidate(&listed, max_tokens))
    }
}

impl Source for DocSource {
    fn propose(&mut self, request: &Request) -> Proposal {
        let (text, with_rules, with_map) = match *request.trigger {
            Trigger::Prompt(text) | Trigger::Plan(text) => (text, true, true),
            Trigger::Task { text, with_rules } => (text, with_rules, false),
            Trigger::ToolCall if !request.chosen.is_empty() => {
                return self.late_candidates(request).into();
            }
            _ => return Proposal::default(),
        };
        let mut selection = self.select(text, request);
        let call = self.consult(&mut selection, Some(text), request);
        if !with_rules {
            let standing = self.cli_view.standing();
            selection.docs.retain(|pick| !standing.contains(&pick.doc));
        }
        self.leave_rules_to_the_cli(&mut selection, request);
        let mut candidates = self.picked_candidates(&selection, request);
        if with_map {
            candidates.extend(self.map_candidate(&selection, request));
        }
        if with_rules {
            for (pick, candidate) in self.standing_candidates(&selection.docs, request) {
                selection.docs.push(pick);
                candidates.push(candidate);
            }
        }
        let subject = selection.terms.clone();
        self.last_selection = selection;
        Proposal {
            candidates,
            subject,
            call,
        }
    }
}

/// The line that names a doc. It is left out once there are `group_limit` such lines.
pub fn pointer_to(doc: &Doc, reason: &str, group_limit: usize) -> Candidate {
    let item = Item::new(ItemKind::Pointer, &doc.path, reason);
    let line = Form::new(&doc_text::pointer(doc), item);
    Candidate {
        is_global: doc.scope == Scope::Global,
        group_limit,
        ..Candidate::new(Stage::Lines, POINTERS, vec![line])
    }
}

/// Whether a doc may be sent or named at all, in this session and to this CLI.
fn may_send(doc: &Doc, cli_view: &CliView, request: &Request) -> bool {
    (request.project_is_trusted || doc.scope == Scope::Global)
        && !request.steering.muted.contains(&doc.path)
        && !cli_view.has_already(doc)
}
