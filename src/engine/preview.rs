//! What a new conversation would get, for `ctxsup select` and `ctxsup eval`.
//!
//! The prompt takes the same path as a real one. Only the DB differs: it lives in memory, so
//! nothing is recorded. A selector that would answer in the background is waited for.

use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::handle::{Engine, Timing};
use super::owner::Owner;
use crate::agent::transcript::ID_DIGITS;
use crate::agent::{Agent, ContextId, Event, EventKind, Route};
use crate::catalog::Catalog;
use crate::config::Config;
use crate::place::Place;
use crate::project::Project;
use crate::sources::{Pick, Rehearsal, Selection};
use crate::store::{Item, ItemKind, Store};
use crate::text;

/// No prompt is waiting, so in effect only the selector's own timeout applies.
const TIME_LIMIT: Duration = Duration::from_secs(600);

pub struct Preview {
    engine: Engine,
    project: Project,
    /// The prompts so far of each conversation, which the LLM selector is shown.
    prompts: HashMap<String, Vec<String>>,
}

#[derive(Default)]
pub struct Shown {
    pub selection: Selection,
    /// The selected docs that fit the budget, in the order of the text.
    pub docs: Vec<Pick>,
    pub pointers: Vec<Pick>,
    pub context: String,
    /// The rows that the history would get.
    pub items: Vec<Item>,
}

impl Preview {
    pub fn open(
        place: &Place,
        config: &Config,
        agent: Agent,
        index: Option<&Path>,
    ) -> Result<Self> {
        let project = Project::new(place, config.clone(), agent, index.map(Path::to_owned));
        project.library(None)?;
        Ok(Self {
            engine: Engine::new(
                place,
                agent,
                Store::in_memory()?,
                Owner::Lone(None),
                Route::Hook,
            ),
            project,
            prompts: HashMap::new(),
        })
    }

    /// What `prompt` gets as the first of a new conversation.
    pub fn run(&mut self, prompt: &str, explain: bool) -> Result<Shown> {
        self.run_in(&text::random_id(ID_DIGITS), prompt, explain)
    }

    /// What `prompt` gets after the earlier prompts that were run in `conversation`.
    pub fn run_in(&mut self, conversation: &str, prompt: &str, explain: bool) -> Result<Shown> {
        let event = Event {
            context: ContextId::main(conversation),
            turn: text::random_id(ID_DIGITS),
            transcript: None,
            cwd: None,
            kind: EventKind::Prompt(prompt.to_owned()),
        };
        let prompts = self.prompts.entry(conversation.to_owned()).or_default();
        let rehearsal = Rehearsal {
            explains: explain,
            earlier_prompts: prompts.clone(),
        };
        prompts.push(prompt.to_owned());
        let timing = Timing::until(Instant::now() + TIME_LIMIT);
        let outcome = self
            .engine
            .handle(&event, &mut self.project, timing, Some(&rehearsal))?;
        let mut shown = Shown {
            selection: outcome.selection,
            ..Shown::default()
        };
        let Some(delivery) = outcome.delivery else {
            return Ok(shown);
        };
        self.engine.confirm(&delivery)?;

        // With a fixed id, the same prompt always prints the same text.
        shown.context = delivery
            .text
            .replacen(&delivery.id, &"0".repeat(ID_DIGITS), 1);
        for item in &delivery.items {
            let mut picks = shown
                .selection
                .docs
                .iter()
                .chain(&shown.selection.passages)
                .chain(&shown.selection.pointers);
            let pick = picks.find(|pick| pick.doc.path == item.path).cloned();
            match item.kind {
                ItemKind::Doc => shown.docs.extend(pick),
                ItemKind::Pointer => shown.pointers.extend(pick),
                _ => {}
            }
        }
        shown.items = delivery.items;
        Ok(shown)
    }

    pub fn catalog(&self) -> &Catalog {
        self.project
            .open_catalog()
            .expect("it was opened with the preview")
    }
}
