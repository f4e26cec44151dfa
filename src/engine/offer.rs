//! The sources that one trigger is put to, and the terms on which their candidates are sent.

use std::path::PathBuf;

use crate::agent::Agent;
use crate::config::{Config, SelectorKind};
use crate::git::Checkout;
use crate::place::Place;
use crate::sources::Source;
use crate::store::selector_calls::Choice;

#[derive(Default)]
pub struct Offer<'a> {
    /// Within one stage of the packer, an earlier source's candidates get room first.
    pub sources: Vec<&'a mut dyn Source>,
    /// `None` if the project has no part in it.
    pub terms: Option<Terms>,
    /// The files that the agent touched, from the project's root.
    pub files: Vec<String>,
    /// What a model chose in the background, if that is now to be sent.
    pub choice: Option<Choice>,
}

pub struct Terms {
    pub root: PathBuf,
    /// In UTF-16 units.
    pub budget: usize,
    pub wants_receipt: bool,
    pub selector: SelectorKind,
    pub asks_in_background: bool,
    /// False in a folder that the user has told the CLI not to trust.
    pub is_trusted: bool,
    /// The catalog's generation, and what sending all its docs would cost, if it was opened.
    pub catalog: Option<(u64, usize)>,
}

impl Terms {
    pub fn new(place: &Place, config: &Config) -> Self {
        Self {
            root: place.root.clone(),
            budget: config.budget(),
            wants_receipt: config.injection.receipt,
            selector: config.selector.kind,
            asks_in_background: config.selector.runs_in_background(),
            is_trusted: true,
            catalog: None,
        }
    }

    /// The name that calls to the LLM selector are filed under.
    pub fn asked(&self, agent: Agent) -> &'static str {
        match self.selector {
            SelectorKind::OpenAi => "openai",
            _ => agent.name(),
        }
    }

    /// What the history is filed under. It is the same in every worktree.
    pub fn repository(&self) -> String {
        Checkout::repository_key(&self.root)
    }
}
