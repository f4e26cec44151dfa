//! The sources that one trigger is put to, and the terms on which their candidates are sent.

use std::path::PathBuf;

use crate::config::Config;
use crate::git::Checkout;
use crate::paths::Paths;
use crate::sources::Source;

#[derive(Default)]
pub struct Offer<'a> {
    /// Within one stage of the packer, an earlier source's candidates get room first.
    pub sources: Vec<&'a mut dyn Source>,
    /// `None` if the project has no part in it.
    pub terms: Option<Terms>,
    /// The files that the agent touched, from the project's root.
    pub files: Vec<String>,
}

pub struct Terms {
    pub root: PathBuf,
    /// In UTF-16 units.
    pub budget: usize,
    pub wants_receipt: bool,
    /// False in a folder that the user has told the CLI not to trust.
    pub is_trusted: bool,
    /// The catalog's generation, and what sending all its docs would cost, if it was opened.
    pub catalog: Option<(u64, usize)>,
}

impl Terms {
    pub fn new(paths: &Paths, config: &Config) -> Self {
        Self {
            root: paths.project.clone(),
            budget: config.budget(),
            wants_receipt: config.injection.receipt,
            is_trusted: true,
            catalog: None,
        }
    }

    /// What the history is filed under. It is the same in every worktree.
    pub fn repository(&self) -> String {
        Checkout::repository_key(&self.root)
    }
}
