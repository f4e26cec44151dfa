//! The session's appended instructions, for a CLI that could not be given them at launch.

use super::candidate::{Candidate, Form, Group, Stage};
use super::request::{Proposal, Request, Source};
use crate::store::{Item, ItemKind};
use crate::text;

/// What the history and the receipt call the appends.
const NAME: &str = "session instructions";
const GROUP: Group = Group {
    position: 0,
    heading: "",
};

/// Proposes the appends on every trigger, so that they come back whenever the conversation has
/// lost them.
pub struct AppendSource {
    text: String,
}

impl AppendSource {
    pub fn new(text: &str) -> Self {
        Self {
            text: text::printable(text),
        }
    }
}

impl Source for AppendSource {
    fn propose(&mut self, _request: &Request) -> Proposal {
        let item = Item {
            hash: text::hash(&self.text),
            ..Item::new(ItemKind::Append, NAME, "appended at launch")
        };
        let form = Form::new(&format!("\n\n{}", self.text.trim_end()), item);
        vec![Candidate::new(Stage::Unbudgeted, GROUP, vec![form])].into()
    }
}
