//! The docs that the sources pick for one trigger, and how those picks become candidates.

use anyhow::Result;

use super::candidate::{Candidate, Form, Group, Stage};
use super::explanation::Explanation;
use super::ranked::Ranked;
use super::request::Request;
use super::unsent::Unsent;
use super::{doc_text, stale};
use crate::catalog::{Body, Doc, Scope, secrets};
use crate::project::Project;
use crate::rank::prompt::Prompt;
use crate::rules::Rules;
use crate::store::selector_calls::Choice;
use crate::store::{Item, ItemKind};
use crate::text;

const POINTERS: Group = Group {
    position: 20,
    heading: doc_text::POINTERS_HEADING,
};
/// One delivery has no room for more docs of one stage than this, so no more of them are read.
const MAX_DOCS_AT_ONCE: usize = 32;
/// A long doc arrives in parts, one at each touch, until the model has this many budgets of it.
const MAX_BUDGETS_PER_DOC: usize = 2;
const MAX_REASON_CHARS: usize = 120;

#[derive(Clone, Debug)]
pub struct Pick {
    pub doc: Doc,
    pub cause: Cause,
    pub score: f32,
    /// Why it was picked, in words for the user. It may be empty for a pointer.
    pub reason: String,
}

/// What speaks for a doc, which decides how much of it is sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// All of it, over as many prompts as that takes.
    Pinned,
    /// The sections that bear on the prompt. The prompt names it or a file that it applies to, or a
    /// model chose it.
    Needed,
    /// The same, but only the ranking speaks for it, and a model may choose in its place.
    Ranked,
    /// It applies to a file that the agent touched, and arrives from the front.
    Touched,
    /// It gets only the room that other docs leave, and arrives from the front.
    Always,
}

#[derive(Default)]
pub struct Selection {
    /// The most important first.
    pub docs: Vec<Pick>,
    /// Docs of which only the passages for an action are sent.
    pub passages: Vec<Pick>,
    /// Docs that are only mentioned, so that the agent can read them if it needs to.
    pub pointers: Vec<Pick>,
    /// What a model chose in the background, if that is among the docs.
    pub choice: Option<Choice>,
    /// The model that was waited for, if it has decided in place of the ranking.
    pub decided_by: Option<String>,
    /// Why that model gave no answer.
    pub failure: Option<String>,
    pub explanation: Option<Explanation>,
}

/// A selection in the making.
pub struct Picker<'a> {
    pub request: &'a Request<'a>,
    pub project: &'a Project,
    pub rules: &'a Rules,
    pub selection: Selection,
}

impl Pick {
    pub fn new(doc: &Doc, cause: Cause, reason: &str) -> Self {
        Self {
            doc: doc.clone(),
            cause,
            score: 1.0,
            reason: text::one_line(reason, MAX_REASON_CHARS),
        }
    }

    /// The line that names the doc. It is left out once there are `group_limit` such lines.
    fn pointer(&self, group_limit: usize) -> Candidate {
        let item = Item::new(ItemKind::Pointer, &self.doc.path, &self.reason);
        let line = Form::new(&doc_text::pointer(&self.doc), item);
        Candidate {
            is_global: self.doc.scope == Scope::Global,
            group_limit,
            ..Candidate::new(Stage::Lines, POINTERS, vec![line])
        }
    }
}

impl Selection {
    /// Whether the doc is picked, or pointed to.
    pub fn has(&self, doc: &Doc) -> bool {
        let mut picks = self.docs.iter().chain(&self.passages).chain(&self.pointers);
        picks.any(|pick| pick.doc.path == doc.path)
    }
}

impl<'a> Picker<'a> {
    pub fn new(request: &'a Request<'a>, project: &'a Project) -> Result<Self> {
        Ok(Self {
            request,
            project,
            rules: project.rules(Some(request.open_by))?,
            selection: Selection::default(),
        })
    }

    /// Whether a doc may be sent or named at all, in this session and to this CLI.
    pub fn may_send(&self, doc: &Doc) -> bool {
        !self.request.steering.muted.contains(&doc.path)
            && !self.rules.has_already(doc)
            && self.project.may_tell_of(self.rules, doc)
    }

    pub fn is_held_whole(&self, doc: &Doc) -> bool {
        self.request
            .held
            .has_whole(ItemKind::Doc, &doc.path, doc.hash)
    }

    /// Picks a doc for a cause that is surer than the ranking. One that is picked already keeps its
    /// place and its reason.
    pub fn add(&mut self, doc: &Doc, cause: Cause, reason: &str) {
        let is_same = |pick: &Pick| pick.doc.path == doc.path;
        if let Some(known) = self.selection.docs.iter_mut().find(|pick| is_same(pick)) {
            if known.cause == Cause::Ranked {
                known.cause = Cause::Needed;
            }
        } else if self.may_send(doc) {
            self.selection.pointers.retain(|pick| !is_same(pick));
            self.selection.docs.push(Pick::new(doc, cause, reason));
        }
    }

    /// The texts that the model lacks of the picked docs, and the pointers.
    pub fn candidates(&self, ranked: Option<&Ranked>) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        for is_leftover in [false, true] {
            let picks = self.selection.docs.iter();
            let picks = picks.filter(|pick| (pick.cause == Cause::Always) == is_leftover);
            let texts = picks.filter_map(|pick| {
                Some(stale::mark(
                    self.text_of(pick, ranked)?,
                    &pick.doc,
                    self.request,
                ))
            });
            candidates.extend(texts.take(MAX_DOCS_AT_ONCE));
        }
        // The limit is on guesses, and a rule that applies is none.
        let limit = |pick: &Pick| match pick.cause {
            Cause::Touched | Cause::Always => usize::MAX,
            _ => self.project.config.injection.max_pointers,
        };
        candidates.extend(
            self.selection
                .pointers
                .iter()
                .map(|pick| pick.pointer(limit(pick))),
        );
        candidates
    }

    /// The doc whole, or else as much as fits of what the model lacks, or else a pointer to it.
    fn text_of(&self, pick: &Pick, ranked: Option<&Ranked>) -> Option<Candidate> {
        let budget = self.project.config.budget();
        let unsent = self.unsent(pick)?;
        let excerpts = match pick.cause {
            Cause::Always => {
                // Its parts wait until the other rules have had their turn whole.
                let parts = Candidate {
                    excerpts: Some(unsent.excerpts_in_order(budget)?),
                    ..unsent.formless(Stage::Leftover)
                };
                return Some(Candidate {
                    fallback: Some(Box::new(parts)),
                    ..unsent.whole(Stage::Leftover, budget)
                });
            }
            _ if unsent.needs_every_change => unsent.excerpts_in_order(budget)?,
            Cause::Touched
                if unsent.held_bytes >= MAX_BUDGETS_PER_DOC * budget && !unsent.is_edited =>
            {
                return None;
            }
            Cause::Touched => unsent.excerpts_in_order(budget)?,
            Cause::Pinned => unsent.excerpts(0..unsent.body.sections.len(), budget)?,
            Cause::Needed | Cause::Ranked => {
                unsent.excerpts(self.best_sections(&unsent.body, ranked)?, budget)?
            }
        };
        Some(Candidate {
            excerpts: Some(excerpts),
            // A doc that was picked and did not fit is named, whatever the limit on pointers.
            fallback: Some(Box::new(pick.pointer(usize::MAX))),
            ..unsent.whole(Stage::Texts, budget)
        })
    }

    /// `None` if the model has the whole doc, or if it cannot be read, which is logged.
    fn unsent<'p>(&self, pick: &'p Pick) -> Option<Unsent<'p>> {
        if self.is_held_whole(&pick.doc) {
            return None;
        }
        let body = self.project.bodies.get(&pick.doc.file);
        let body = body.inspect_err(|error| log::error!("{error:#}")).ok()?;
        // The catalog has passed an earlier text, and a key may have been pasted in since.
        if body.hash != pick.doc.hash && secrets::find(&pick.doc.file, &body.text).is_some() {
            return None;
        }

        Some(Unsent::new(pick, body, &self.request.held, self.rules))
    }

    fn best_sections(&self, body: &Body, ranked: Option<&Ranked>) -> Option<Vec<usize>> {
        if let Some(ranked) = ranked {
            return Some(
                ranked
                    .library
                    .ranker
                    .sections(body, &ranked.assessment.prompt),
            );
        }
        // A model's choice has come after its prompt is gone, so the stored subject stands in.
        let subject = Prompt::parse(&self.request.context.terms.join(" "), &[]);
        let library = self.project.library(Some(self.request.open_by)).ok()?;
        Some(library.ranker.sections(body, &subject))
    }
}
