//! Which docs speak to someone who changes this repository. A product's manual may talk of commits
//! too, but it means its users' own.

use super::topics::{self, Topic};
use super::wording::Wording;
use crate::agent::tools::Action;
use crate::catalog::{self, Doc, Role, Scope, When};

/// What lies in such a folder is for another project, or is the product's own data.
const FOREIGN_FOLDERS: &str =
    "template*|example*|sample*|starter*|demo|demos|assets|prompts|references|workflows";
const FOR_CONTRIBUTORS: &str = "constitution|contribut*|hacking|develop|development|developing|developer*|devguide|dev guide|conventions|guidelines|standards|style*|workflow|testing|tests|commit|committing|pull request*|code review";

pub struct Source<'a> {
    pub doc: &'a Doc,
    pub(super) topic: Topic,
    pub reach: Reach,
}

/// How much of a doc is for every contributor.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Whole,
    /// A page on one task among the contributors' docs: only its sections on an action.
    ActionSections,
    /// The project's README: only its section on contributing.
    ContributingSection,
}

impl<'a> Source<'a> {
    pub fn of(doc: &'a Doc) -> Option<Self> {
        let inside = doc
            .folder
            .as_deref()
            .and_then(|folder| doc.path.strip_prefix(folder))
            .unwrap_or(&doc.path);
        let (folder, name) = (catalog::parent(inside), catalog::file_name(inside));
        let is_read = doc.translation.is_none() && doc.retired.is_none() && doc.when != When::NAMED;
        if !is_read || doc.role > Role::Guide || folder.matches('/').count() > 3 {
            return None;
        }
        let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
        let is_front_page = ["readme", "index"]
            .iter()
            .any(|it| stem.eq_ignore_ascii_case(it));
        let subject = if is_front_page {
            catalog::file_name(folder)
        } else {
            stem
        };
        let is_rule_file = catalog::is_instruction_file(name)
            || catalog::rule_owner(&doc.path).is_some()
            || doc.when != When::RELEVANT;
        let is_top_readme =
            is_front_page && (folder.is_empty() || folder == ".github") && doc.folder.is_none();
        let topic = match topics::of_heading(subject) {
            _ if catalog::is_pull_request_template(&doc.path) => Topic::Workflow,
            _ if Wording::of(subject).has("changes|news|newsfragments") => {
                Topic::Actions(vec![Action::Pr])
            }
            Topic::Closed => return None,
            // The name of the whole guide says nothing of its parts.
            Topic::Workflow if Wording::of(subject).has("contribut*") => Topic::Open,
            Topic::Actions(_)
                if Wording::of(subject).has("doc|docs|documentation|ai|llm|format*")
                    && doc.role != Role::Rule =>
            {
                return None;
            }
            topic => topic,
        };
        let is_among_their_docs =
            Wording::of(&catalog::file_name(folder).replace("test", "")).has(FOR_CONTRIBUTORS);
        let reach = if is_rule_file
            || Wording::of(subject).has(FOR_CONTRIBUTORS)
            || ["test", "commits"].contains(&subject.to_lowercase().as_str())
            || (is_front_page && topic == Topic::Actions(vec![Action::Pr]))
            || (is_among_their_docs
                && (matches!(topic, Topic::Actions(_))
                    || Wording::of(subject).has("submit*|patch*|pr|prs")))
        {
            Reach::Whole
        } else if is_among_their_docs || doc.role == Role::Rule {
            Reach::ActionSections
        } else {
            is_top_readme.then_some(Reach::ContributingSection)?
        };
        let is_foreign = doc.scope == Scope::Project
            && Wording::of(catalog::parent(&doc.path)).has(FOREIGN_FOLDERS)
            && !is_rule_file;
        (!is_foreign).then_some(Self { doc, topic, reach })
    }

    /// The topic of the text under `headings`, and whether the nearest of them gives it.
    pub(super) fn topic_under(&self, headings: &[String]) -> (Topic, bool) {
        if self.reach == Reach::Whole {
            return topics::of_headings(headings, &self.topic);
        }
        let is_for_them = |heading: &String| {
            let words = Wording::of(heading);
            if self.reach == Reach::ActionSections {
                return words.has("commit message*|commit guideline*|commit convention*|pull requests|prs|changelog|style|conventions|writing tests|adding tests");
            }
            words.word_count() <= 4 && words.has("contributing|contribute|contributions|contribution|development|developing|hacking|pull requests")
        };
        match headings.iter().position(is_for_them) {
            Some(at) => topics::of_headings(&headings[at..], &Topic::Open),
            None => (Topic::Closed, false),
        }
    }
}
