//! The instruction files that a CLI loads by itself.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::catalog::{Doc, Role, Texts};
use crate::place::Place;
use crate::text;

/// The instruction file that is meant for every CLI.
const SHARED_INSTRUCTIONS: &str = "AGENTS.md";

pub struct Loaded {
    files: FxHashSet<OsString>,
    texts: Texts,
}

impl Loaded {
    pub fn new(instructions: &[(PathBuf, String)]) -> Self {
        let mut files = FxHashSet::default();
        let mut texts = Texts::default();
        for (file, text) in instructions {
            files.insert(file.into());
            texts.add(text);
        }
        Self { files, texts }
    }

    /// Whether the doc is one of the files, or a rule whose text they contain.
    pub fn says(&self, doc: &Doc) -> bool {
        let rule_wording = doc.signs.wording.filter(|_| doc.role == Role::Rule);
        self.files.contains(doc.file.as_os_str())
            || rule_wording.is_some_and(|wording| self.texts.contain(wording))
    }
}

/// The instruction files whose loaded text is shorter than the doc, each with that text's length.
pub fn cut_short(instructions: &[(PathBuf, String)], docs: &[Doc]) -> Vec<(PathBuf, usize)> {
    let mut cut_short = Vec::new();
    for (file, loaded) in instructions {
        let doc = docs
            .iter()
            .find(|doc| doc.file.as_os_str() == file.as_os_str());
        if doc.is_some_and(|doc| doc.tokens > text::tokens(loaded)) {
            cut_short.push((file.clone(), loaded.len()));
        }
    }
    cut_short
}

/// The index of the project's AGENTS.md, if the CLI has loaded no instruction file of the project's
/// and would otherwise never see the team's main rules.
pub fn shared_instructions(place: &Place, loaded: &Loaded, docs: &[Doc]) -> Option<usize> {
    let is_the_projects = |file: &OsString| Path::new(file).starts_with(&place.root);
    if loaded.files.iter().any(is_the_projects) {
        return None;
    }
    // It may be a link, and the catalog lists a doc under its real path.
    let file = place.root.join(SHARED_INSTRUCTIONS).canonicalize().ok()?;
    docs.iter().position(|doc| {
        doc.file.as_os_str() == file.as_os_str() && doc.role == Role::Rule && doc.when.if_relevant
    })
}
