//! The rules for the actions that are coming, and the steps that are owed.

use std::path::Path;

use super::candidate::{Candidate, Excerpt, Excerpts, Form, Group, Stage};
use super::selection::{Cause, Pick, Picker};
use super::unsent::TEXTS;
use super::{doc_text, stale};
use crate::catalog::{Doc, Scope};
use crate::rules;
use crate::rules::prose::passages::Passage;
use crate::store::{Item, ItemKind, SectionVersion};
use crate::text;

const STEPS: Group = Group {
    position: 5,
    heading: "\n\nThe docs require these commands first, and they have not run since the code changed:",
};

const WAITING: Group = Group {
    position: 4,
    heading: "",
};

/// Picks the docs that apply to the action as a whole.
pub fn add_whole_docs(picker: &mut Picker) {
    let outlook = &picker.request.outlook;
    for doc in &picker.rules.actions.docs {
        let action = doc
            .when
            .before
            .iter()
            .find(|action| outlook.actions.contains(action));
        let occasion = action.map(|action| action.phrase()).or(outlook
            .has_command(&doc.when.commands)
            .then_some("this command"));
        if let Some(occasion) = occasion.filter(|_| is_where_the_work_is(doc, picker)) {
            picker.add(doc, Cause::Touched, &format!("{REASON} {occasion}"));
        }
    }
}

/// How the reason starts that the history gives for such a rule.
pub const REASON: &str = "applies before";

fn is_where_the_work_is(doc: &Doc, picker: &Picker) -> bool {
    let request = picker.request;
    let cwd = request
        .cwd
        .strip_prefix(&request.place.root)
        .ok()
        .and_then(Path::to_str);
    let mut files = request.outlook.files.iter().map(String::as_str).chain(cwd);
    (doc.folder.is_none() && doc.when.paths.is_empty())
        || files.any(|file| rules::covers(doc, file))
}

/// The steps, and the passages of each doc. A doc that ranking picked gives way to its passages.
pub fn candidates(picker: &mut Picker) -> Vec<Candidate> {
    let (outlook, rules) = (&picker.request.outlook, &picker.rules.actions);
    let mut candidates = Vec::new();
    for step in &outlook.steps {
        let origin = format!("{}:{}", rules.docs[step.doc].path, step.line);
        let place = step
            .folder
            .as_ref()
            .or(rules.docs[step.doc].folder.as_ref())
            .map_or(String::new(), |folder| format!(" in {folder}/"));
        candidates.push(reminder(
            &format!("\n- `{}`{place} ({origin})", step.command),
            Item::new(
                ItemKind::Step,
                &step.command,
                &format!("required by {origin}"),
            ),
        ));
    }
    if outlook.waits_for_another {
        let text =
            "\n\nThis call waits for the one before it, which was held. Repeat that one first.";
        candidates.push(Candidate::new(
            Stage::Texts,
            WAITING,
            vec![Form {
                text: text.to_owned(),
                items: Vec::new(),
            }],
        ));
    }
    for passages in rules.passages.chunk_by(|one, next| one.doc == next.doc) {
        let doc = &rules.docs[passages[0].doc];
        let due: Vec<&Passage> = passages
            .iter()
            .filter(|it| {
                it.before
                    .iter()
                    .any(|action| outlook.actions.contains(action))
            })
            .collect();
        let is_sent_anyway = |pick: &Pick| {
            pick.doc.path == doc.path
                && pick.cause != Cause::Ranked
                && doc.tokens < picker.project.config.budget() / 4
        };
        if due.is_empty()
            || !picker.may_send(doc)
            || !is_where_the_work_is(doc, picker)
            || picker.selection.docs.iter().any(is_sent_anyway)
        {
            continue;
        }
        picker
            .selection
            .docs
            .retain(|pick| pick.doc.path != doc.path || pick.cause != Cause::Ranked);
        picker
            .selection
            .pointers
            .retain(|pick| pick.doc.path != doc.path);
        let candidate = of_doc(doc, &due, picker);
        let reason = candidate.excerpts.as_ref().map_or("", |it| &it.item.reason);
        picker
            .selection
            .passages
            .push(Pick::new(doc, Cause::Touched, reason));
        candidates.push(stale::mark(candidate, doc, picker.request));
    }
    candidates
}

/// A step is owed anew after each change, so an earlier reminder does not stand for this one.
fn reminder(text: &str, item: Item) -> Candidate {
    let item = Item {
        hash: text::hash(text::random_id(16)),
        ..item
    };
    Candidate::new(Stage::Texts, STEPS, vec![Form::new(text, item)])
}

fn of_doc(doc: &Doc, due: &[&Passage], picker: &Picker) -> Candidate {
    let request = picker.request;
    let mut actions: Vec<_> = due
        .iter()
        .flat_map(|it| &it.before)
        .filter(|action| request.outlook.actions.contains(action))
        .collect();
    actions.sort_unstable();
    actions.dedup();
    let occasions: Vec<&str> = actions.iter().map(|action| action.phrase()).collect();
    let reason = format!("{REASON} {}", occasions.join(", "));
    let is_held = |passage: &Passage| {
        passage
            .section
            .as_ref()
            .is_some_and(|it| request.held.has_section(&doc.path, it))
    };
    let mut parts = Vec::new();
    for passage in due.iter().filter(|passage| !is_held(passage)) {
        let own = SectionVersion::of_passage(text::hash(&passage.text));
        let whole = passage.section.clone().filter(|_| passage.is_whole_section);
        parts.push(Excerpt {
            range: passage.range.clone(),
            sections: vec![whole.unwrap_or(own)],
            text: doc_text::passage(passage),
        });
    }
    Candidate {
        is_global: doc.scope == Scope::Global,
        excerpts: Some(Excerpts {
            heading: text::printable(&format!(
                "\n\n=== {} (excerpts; rule: {reason}) ===",
                doc.path
            )),
            item: Item {
                hash: doc.hash,
                ..Item::new(ItemKind::Doc, &doc.path, &reason)
            },
            parts,
            in_order: true,
        }),
        ..Candidate::new(Stage::Texts, TEXTS, Vec::new())
    }
}
