//! The instruction files that a CLI loads by itself.

use std::ffi::OsString;
use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::actions;
use crate::agent::Agent;
use crate::catalog::{Catalog, Doc, Role, Texts};
use crate::place::Place;
use crate::text;

const MAX_ADOPTED: usize = 32;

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

/// The indexes of the docs that hold the team's main rules, and that this CLI may not have loaded:
/// the instruction files at the project's root, and all that they import with `@path`.
pub fn adopted(place: &Place, loaded: &Loaded, catalog: &Catalog) -> Vec<usize> {
    let docs = catalog.docs();
    // It may be a link, and the catalog lists a doc under its real path.
    let find = |name: &&str| {
        let file = place.root.join(name).canonicalize().ok()?;
        let index = catalog.find(file.strip_prefix(&place.root).ok()?.to_str()?)?;
        (docs[index].role == Role::Rule && docs[index].when.if_relevant).then_some(index)
    };
    // To Codex, an override stands in place of the AGENTS.md beside it.
    let is_overridden = loaded
        .files
        .contains(place.root.join("AGENTS.override.md").as_os_str());
    let names = &["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"][usize::from(is_overridden)..];
    let mut adopted: Vec<usize> = names.iter().filter_map(find).collect();
    // Beside another, a GEMINI.md is as a rule an older copy of it.
    if adopted.is_empty() {
        adopted.extend(find(&"GEMINI.md"));
    }
    let mut next = 0;
    while let Some(&index) = adopted.get(next).filter(|_| next < MAX_ADOPTED) {
        let text = text::read(&docs[index].file, text::MAX_FILE).unwrap_or_default();
        for target in (Agent::Claude.spec().instructions.imports)(&text) {
            let imported = actions::locate(&target, &docs[index], catalog)
                .and_then(|doc| catalog.find(&doc.path));
            adopted.extend(imported.filter(|it| !adopted.contains(it)));
        }
        next += 1;
    }
    adopted
}
