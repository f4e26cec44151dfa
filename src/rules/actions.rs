//! All that applies before an action or a command: whole docs, passages of docs, and steps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::prose::passages::{self, Passage, Reading};
use super::prose::sources::{Reach, Source};
use super::prose::{blocks, read_first, required};
use super::step::Step;
use super::tasks::Tasks;
use crate::agent::tools::{Action, shell};
use crate::catalog::markup::Format;
use crate::catalog::{self, Body, Catalog, Doc, Role};
use crate::place::Place;

/// No more prose than this is read, the docs nearest to the top first.
const MAX_SOURCES: usize = 48;
const MIN_GUIDE_TOKENS: usize = 200;
const MAX_SOURCE_TOKENS: usize = 40_000;
/// A doc that seems to require more than this before one action is listing what there is.
const MAX_STEPS_PER_DOC: usize = 6;

#[derive(Default, Serialize, Deserialize)]
pub struct ActionRules {
    /// The docs that the passages and the steps come from, and those that apply as a whole.
    pub docs: Vec<Doc>,
    pub passages: Vec<Passage>,
    pub steps: Vec<Step>,
}

/// What the caller knows of how the model gets a doc's text anyway.
pub trait Known {
    fn is_forbidden(&self, doc: &Doc) -> bool;
    /// Whether the model gets this piece of the doc without any action.
    fn arrives_anyway(&self, doc: &Doc, text: &str) -> bool;
}

impl ActionRules {
    /// Also returns the files, besides the docs, that they depend on.
    pub fn read(place: &Place, catalog: &Catalog, known: &impl Known) -> (Self, Vec<PathBuf>) {
        let allowed = || catalog.docs().iter().filter(|doc| !known.is_forbidden(doc));
        let mut sources: Vec<Source> = allowed()
            .filter(|doc| doc.tokens <= MAX_SOURCE_TOKENS)
            .filter_map(Source::of)
            .collect();
        // Beside a guide for contributors, the README's few words on it only lead there.
        let is_guide = |doc: &Doc| {
            doc.folder.is_none()
                && doc.tokens > MIN_GUIDE_TOKENS
                && catalog::file_name(&doc.path)
                    .to_lowercase()
                    .starts_with("contributing")
        };
        if sources.iter().any(|source| is_guide(source.doc)) {
            sources.retain(|source| source.reach != Reach::ContributingSection);
        }
        sources.sort_by_key(|source| {
            (
                source.doc.folder.is_some(),
                source.doc.role,
                !is_for_agents(source.doc),
                source.doc.path.matches('/').count(),
            )
        });
        let readings: Vec<Reading> = sources
            .into_iter()
            .take(MAX_SOURCES)
            .filter_map(read)
            .collect();

        let mut rules = Self {
            docs: readings.iter().map(|it| it.source.doc.clone()).collect(),
            ..Self::default()
        };
        for doc in allowed().filter(|doc| doc.when.is_for_action()) {
            rules.index_of(doc);
        }
        // Such a doc is sent whole at its own time.
        let is_sent_whole = |doc: &Doc| doc.when.is_for_action() || !doc.when.paths.is_empty();
        rules.passages = passages::find(&readings, |doc, text| {
            is_sent_whole(&rules.docs[doc]) || known.arrives_anyway(&rules.docs[doc], text)
        });
        for reading in readings
            .iter()
            .filter(|it| it.source.doc.role == Role::Rule)
        {
            for (path, before) in read_first::find(reading) {
                if let Some(named) = locate(&path, reading.source.doc, catalog)
                    .filter(|doc| !known.is_forbidden(doc))
                {
                    rules.add_named(named, reading.source.doc, &before);
                }
            }
        }
        let files = rules.add_steps(place, &readings);
        rules.drop_steps_of_other_tools();
        (rules, files)
    }

    fn index_of(&mut self, doc: &Doc) -> usize {
        self.docs
            .iter()
            .position(|known| known.path == doc.path)
            .unwrap_or_else(|| {
                self.docs.push(doc.clone());
                self.docs.len() - 1
            })
    }

    /// Makes `named` a rule for the actions that `naming` says to read it before.
    fn add_named(&mut self, named: &Doc, naming: &Doc, before: &[Action]) {
        let index = self.index_of(named);
        let passages = || self.passages.iter().filter(|passage| passage.doc == index);
        // A guide to several actions is better sent piece by piece.
        let is_general =
            passages().any(|passage| passage.before.iter().all(|action| !before.contains(action)));
        if named.when.if_relevant && named.when.paths.is_empty() && !is_general {
            self.passages.retain(|passage| passage.doc != index);
            let doc = &mut self.docs[index];
            (doc.role, doc.folder) = (Role::Rule, naming.folder.clone());
            doc.when.state(before, &[], &[]);
        }
    }

    fn add_steps(&mut self, place: &Place, readings: &[Reading]) -> Vec<PathBuf> {
        let mut tasks_by_folder: HashMap<PathBuf, Tasks> = HashMap::new();
        for (index, doc) in self.docs.iter().enumerate() {
            let required = readings.get(index).map(required::find).unwrap_or_default();
            if required.is_empty() && doc.when.run.is_empty() {
                continue;
            }
            let folder = place.root.join(doc.folder.as_deref().unwrap_or_default());
            let tasks = tasks_by_folder
                .entry(folder.clone())
                .or_insert_with(|| Tasks::read(&folder));
            let stated = doc
                .when
                .run
                .iter()
                .map(|command| Step::stated(command, index, &doc.when.before, tasks));
            let mut steps: Vec<Step> = stated.collect();
            for step in required
                .into_iter()
                .filter_map(|it| Step::required(it, index, &folder, tasks))
            {
                if !steps.iter().any(|known| {
                    (known.forms.first(), &known.before, &known.folder)
                        == (step.forms.first(), &step.before, &step.folder)
                }) {
                    steps.push(step);
                }
            }
            let is_plausible = |step: &&Step| {
                step.is_stated
                    || steps
                        .iter()
                        .filter(|it| it.before == step.before && it.folder == step.folder)
                        .count()
                        <= MAX_STEPS_PER_DOC
            };
            self.steps
                .extend(steps.iter().filter(is_plausible).cloned());
        }
        tasks_by_folder
            .into_values()
            .flat_map(|tasks| tasks.files)
            .collect()
    }

    /// Where the instruction file lists an action's steps, a list that was written for another tool
    /// is as a rule an older copy of it.
    fn drop_steps_of_other_tools(&mut self) {
        let listed: Vec<(&Option<String>, Vec<Action>)> = self
            .steps
            .iter()
            .filter(|step| catalog::is_instruction_file(&self.docs[step.doc].path))
            .map(|step| (&self.docs[step.doc].folder, step.before.clone()))
            .collect();
        self.steps.retain(|step| {
            let doc = &self.docs[step.doc];
            let is_for_other_tool = catalog::rule_owner(&doc.path).is_some()
                && !doc.path.contains(".claude/")
                && doc.when.paths.is_empty();
            step.is_stated
                || !is_for_other_tool
                || !listed.contains(&(&doc.folder, step.before.clone()))
        });
    }

    /// Whether anything comes before this action.
    pub fn govern(&self, action: Action) -> bool {
        let whole = self.docs.iter().map(|doc| &doc.when.before);
        let parts = self
            .passages
            .iter()
            .map(|it| &it.before)
            .chain(self.steps.iter().map(|it| &it.before));
        whole.chain(parts).any(|before| before.contains(&action))
    }
}

fn is_for_agents(doc: &Doc) -> bool {
    catalog::is_instruction_file(&doc.path) || catalog::rule_owner(&doc.path).is_some()
}

fn read(source: Source) -> Option<Reading> {
    let body = Body::read(&source.doc.file)
        .inspect_err(|error| log::warn!("{error:#}"))
        .ok()?;
    let parts = blocks::parts(&body.text, Format::of(&source.doc.file));
    // The catalog has passed the text that it saw, and no other.
    (body.hash == source.doc.hash).then_some(Reading {
        source,
        body,
        parts,
    })
}

/// The doc that `naming` means by `path`, from its own folder or from the project's root.
pub fn locate<'a>(path: &str, naming: &Doc, catalog: &'a Catalog) -> Option<&'a Doc> {
    let bases = [catalog::parent(&naming.path), ""];
    let mut meanings = bases.iter().map(|base| {
        shell::join(
            Path::new(base),
            Path::new(path.trim_start_matches("./").trim_start_matches('/')),
        )
    });
    let index = meanings.find_map(|meaning| catalog.find(meaning.to_str()?))?;
    Some(&catalog.docs()[index]).filter(|doc| doc.path != naming.path)
}
