//! How far a conversation has got: what it has changed, and which steps it has run since. Its
//! subagents share this with it, because they work on the same files.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::rules::actions::ActionRules;
use crate::rules::step::Step;
use crate::rules::typed::Typed;
use crate::rules::{self, files};
use crate::sources::Request;
use crate::store::{Store, Tx};

/// The files that were changed longest ago are forgotten.
const MAX_CHANGED: usize = 64;
/// A step that the agent has passed over this often is not asked for again.
const MAX_PASSES: u8 = 2;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// It counts the changes to code.
    clock: u64,
    /// Each changed file, with the time of its last change.
    changed: BTreeMap<String, u64>,
    /// For each step's command, when it last ran, and how often it was passed over.
    ran: BTreeMap<String, u64>,
    passes: BTreeMap<String, u8>,
    /// When a push last went ahead without it.
    waived: BTreeMap<String, u64>,
    /// Whether the user's last prompt asks for a change, and not only for an answer.
    pub wants_change: bool,
    /// The holds whose call has not been repeated yet.
    pub holds: Vec<OpenHold>,
}

/// A kind of call that can be held. One waits for those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Gate {
    NewFile,
    Command,
    Commit,
    Push,
    PullRequest,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenHold {
    pub delivery: String,
    pub subagent: Option<String>,
    pub call: String,
    pub gates: Vec<Gate>,
    pub steps: Vec<String>,
    pub is_of_this_turn: bool,
}

impl Progress {
    pub fn load(tx: &Tx, agent: &str, conversation: &str) -> Result<Self> {
        Ok(serde_json::from_str(&tx.progress(agent, conversation)?).unwrap_or_default())
    }

    /// Changes the stored progress in one transaction, since hooks run in parallel. Most events
    /// change nothing, and then no lock is taken.
    pub fn update(
        store: &mut Store,
        request: &Request,
        change: impl Fn(&mut Self),
    ) -> Result<Self> {
        let (agent, conversation) = (request.agent.name(), &request.event.context.conversation);
        let before = store.read(|tx| Self::load(tx, agent, conversation))?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(after);
        }
        store.write(|tx| {
            let mut progress = Self::load(tx, agent, conversation)?;
            change(&mut progress);
            tx.set_progress(agent, conversation, &serde_json::to_string(&progress)?)?;
            Ok(progress)
        })
    }

    pub fn begin_turn(&mut self, wants_change: bool) {
        self.wants_change = wants_change;
        self.holds
            .iter_mut()
            .for_each(|hold| hold.is_of_this_turn = false);
    }

    /// `path` is from the project's root.
    pub fn note_write(&mut self, path: &str) {
        self.clock += 1;
        self.changed.insert(path.to_owned(), self.clock);
        if self.changed.len() > MAX_CHANGED {
            let oldest = self.changed.values().min().copied();
            self.changed.retain(|_, at| Some(*at) != oldest);
        }
        // The agent has gone on to other work, so its next commit is no repeat.
        self.holds.retain(|hold| hold.is_of_this_turn);
    }

    pub fn note_run(&mut self, words: &[String], rules: &ActionRules) {
        let typed = Typed::of(words);
        for step in rules.steps.iter().filter(|step| step.is_run_by(&typed)) {
            self.ran.insert(step.command.clone(), self.clock);
            self.holds
                .iter_mut()
                .for_each(|hold| hold.steps.retain(|owed| *owed != step.command));
        }
    }

    /// The agent has repeated a call without the step. After a push, the pull request for the same
    /// changes is not held for it again.
    pub fn pass_over(&mut self, command: &str, gates: &[Gate]) {
        *self.passes.entry(command.to_owned()).or_default() += 1;
        if gates != [Gate::Commit] {
            self.waived.insert(command.to_owned(), self.clock);
        }
    }

    pub fn changed_files(&self) -> Vec<String> {
        self.changed.keys().cloned().collect()
    }

    /// Whether the step is lacking, and the agent has not declined it for these changes or for good.
    pub fn owes(&self, step: &Step, rules: &ActionRules) -> bool {
        let is_dropped = self
            .passes
            .get(&step.command)
            .is_some_and(|&passes| passes >= MAX_PASSES);
        let waived_at = self.waived.get(&step.command).copied().unwrap_or(0);
        !is_dropped && self.lacks(step, rules) && self.has_changes_for(step, rules, waived_at)
    }

    /// Whether code that the step is for has changed since it last ran.
    pub fn lacks(&self, step: &Step, rules: &ActionRules) -> bool {
        self.has_changes_for(
            step,
            rules,
            self.ran.get(&step.command).copied().unwrap_or(0),
        )
    }

    fn has_changes_for(&self, step: &Step, rules: &ActionRules, since: u64) -> bool {
        let doc = &rules.docs[step.doc];
        // Globs that are stated outright say which files count.
        let is_checked = |path: &str| {
            files::is_code(path)
                || (step.is_stated && (!doc.when.paths.is_empty() || !doc.when.commands.is_empty()))
        };
        let concerns_it = |path: &str| {
            let has_extension = |extension: &String| path.rsplit('.').next() == Some(extension);
            is_checked(path)
                && (step.extensions.is_empty() || step.extensions.iter().any(has_extension))
                && step
                    .folder
                    .as_ref()
                    .is_none_or(|folder| path.contains(&format!("{folder}/")))
                && rules::covers(doc, path)
        };
        self.changed
            .iter()
            .any(|(path, &at)| at > since && concerns_it(path))
    }
}
