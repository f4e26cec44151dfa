//! The rules as a person or a script reads them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Rules;
use crate::agent::Agent;
use crate::agent::tools::Action;
use crate::catalog::{self, Body, Catalog, Doc, Role, When};
use crate::place::Place;
use crate::text;

#[derive(Serialize)]
pub struct Listed {
    pub id: String,
    pub path: String,
    pub line: usize,
    pub text: String,
    pub always: bool,
    pub paths: Vec<String>,
    pub before: Vec<Action>,
    pub commands: Vec<String>,
    pub run: Vec<String>,
    /// The package to which it is confined.
    pub folder: Option<String>,
    pub remembered: bool,
}

/// Of a doc that applies as a whole, this much is quoted.
const MAX_TEXT_CHARS: usize = 400;

impl Listed {
    fn new(doc: &Doc, line: usize, text: &str, when: &When) -> Self {
        let remembered = catalog::is_remembered(&doc.path);
        Self {
            id: if remembered {
                Path::new(&doc.path)
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned()
            } else {
                format!("{:08x}", text::hash(format!("{}\n{text}", doc.path)) >> 32)
            },
            path: doc.path.clone(),
            line,
            text: text.to_owned(),
            always: when.always,
            paths: when.paths.clone(),
            before: when.before.clone(),
            commands: when.commands.clone(),
            run: when.run.clone(),
            folder: doc.folder.clone(),
            remembered,
        }
    }

    fn of_doc(doc: &Doc, when: &When) -> Self {
        let body = Body::read(&doc.file).ok();
        let (line, text) = body
            .as_ref()
            .map_or((1, ""), |body| (body.first_line, &body.text));
        Self::new(doc, line, &text::one_line(text, MAX_TEXT_CHARS), when)
    }

    /// When it applies, in a few words.
    pub fn occasion(&self) -> String {
        let when = When {
            always: self.always,
            paths: self.paths.clone(),
            before: self.before.clone(),
            commands: self.commands.clone(),
            ..When::NAMED
        };
        let place = self.folder.as_ref().map(|folder| format!(" in {folder}/"));
        when.describe() + &place.unwrap_or_default()
    }
}

/// Every rule that applies without being ranked, and every step, in the order of their places.
pub fn all(rules: &Rules, catalog: &Catalog) -> Vec<Listed> {
    let mut listed = Vec::new();
    let actions = &rules.actions;
    for doc in catalog.docs() {
        let doc = actions
            .docs
            .iter()
            .find(|known| known.path == doc.path)
            .unwrap_or(doc);
        if catalog::is_remembered(&doc.path)
            || doc.when.is_for_action()
            || !doc.when.paths.is_empty()
            || doc.when.always
        {
            listed.push(Listed::of_doc(doc, &doc.when));
        } else if rules.always_applies(doc) {
            listed.push(Listed::of_doc(doc, &When::ALWAYS));
        }
    }
    for passage in &actions.passages {
        let when = When {
            before: passage.before.clone(),
            ..When::NAMED
        };
        listed.push(Listed::new(
            &actions.docs[passage.doc],
            passage.lines.0,
            &passage.text,
            &when,
        ));
    }
    for step in actions.steps.iter().filter(|step| !step.is_stated) {
        let doc = &actions.docs[step.doc];
        let paths = step
            .extensions
            .iter()
            .map(|extension| format!("*.{extension}"))
            .collect();
        let when = When {
            before: step.before.clone(),
            run: vec![step.command.clone()],
            paths,
            ..When::NAMED
        };
        let rule = Listed::new(doc, step.line, &step.command, &when);
        listed.push(Listed {
            folder: step.folder.clone().or(rule.folder.clone()),
            ..rule
        });
    }
    listed.sort_by(|one, other| (&one.path, one.line).cmp(&(&other.path, other.line)));
    listed
}

/// For each rule by its path, when the model gets it, in a few words.
pub type Occasions = HashMap<String, String>;

pub fn occasions(rules: &Rules, catalog: &Catalog, place: &Place) -> Occasions {
    let loaded: Vec<PathBuf> = Agent::ALL
        .into_iter()
        .flat_map(|agent| agent.instruction_files(place))
        .collect();
    let mut occasions = Occasions::new();
    for doc in catalog.docs().iter().filter(|doc| doc.role == Role::Rule) {
        let read = rules
            .actions
            .docs
            .iter()
            .position(|known| known.path == doc.path);
        let mut when = read
            .map_or(&doc.when, |index| &rules.actions.docs[index].when)
            .clone();
        for passage in rules
            .actions
            .passages
            .iter()
            .filter(|it| Some(it.doc) == read)
        {
            when.before.extend(&passage.before);
        }
        when.before.sort_unstable();
        when.before.dedup();
        if rules.always_applies(doc) || loaded.contains(&doc.file) {
            when = When::ALWAYS;
        }
        occasions.insert(doc.path.clone(), when.describe());
    }
    occasions
}
