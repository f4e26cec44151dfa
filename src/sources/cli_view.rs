//! How the catalog looks from one CLI, which loads some of the docs by itself.

use std::path::PathBuf;

use crate::agent::Agent;
use crate::catalog::{Catalog, Doc, Mode};
use crate::paths::Paths;

#[derive(Default)]
pub struct CliView {
    loaded: Vec<PathBuf>,
    standing: Vec<usize>,
}

impl CliView {
    pub fn new(agent: Agent, paths: &Paths, catalog: &Catalog) -> Self {
        let docs = catalog.docs();
        let standing = (0..docs.len()).filter(|&doc| docs[doc].mode == Mode::Always);
        Self {
            loaded: agent.instruction_files(paths),
            standing: standing.collect(),
        }
    }

    /// Whether the CLI gives the model this doc's text by itself, so that we never do.
    pub fn has_already(&self, doc: &Doc) -> bool {
        // Comparing the bytes is much faster than comparing paths part by part.
        let is_this_doc = |file: &PathBuf| file.as_os_str() == doc.file.as_os_str();
        self.loaded.iter().any(is_this_doc)
    }

    /// The docs that apply to every conversation of this CLI, by their index in the catalog.
    pub fn standing(&self) -> &[usize] {
        &self.standing
    }
}
