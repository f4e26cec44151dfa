//! Docs that apply by rule and not by rank: because one of their globs matches a file.

use super::focus::Focus;
use super::prompt::Prompt;
use super::request::Pick;
use crate::catalog::{Doc, DocGlobs};
use crate::text;

const MAX_CHANGED_FILES: usize = 500;
const MAX_REASON_CHARS: usize = 120;
/// No glob picks a file by this name, so one that matches it covers the whole of its folder.
const ANY_FILE: &str = "\u{1}";

/// The rules of one catalog. Docs are referred to by their position in it, and may be picked more
/// than once.
pub struct Triggers {
    globs: DocGlobs,
}

impl Triggers {
    pub fn new(docs: &[Doc]) -> Self {
        Self {
            globs: DocGlobs::new(docs),
        }
    }

    /// The docs that apply to a file in the prompt.
    pub fn by_prompt(&self, prompt: &Prompt, focus: &Focus) -> Vec<Pick> {
        let mut picks = Vec::new();
        for file in &focus.files {
            for doc in self.globs.docs_for(file) {
                picks.push(pick(doc, &format!("applies to {file}")));
            }
        }
        let names = prompt.references.names.iter();
        for name in names.filter(|name| name.contains('.') && !name.contains('/')) {
            for doc in self.globs.docs_for_name(name) {
                picks.push(pick(doc, &format!("applies to {name}")));
            }
        }
        picks
    }

    /// The docs that apply to all of the agent's folder, or to a file that has changed.
    pub fn by_surroundings(&self, focus: &Focus, changed_files: &[String]) -> Vec<Pick> {
        let mut picks = Vec::new();
        if !focus.cwd.is_empty() {
            for doc in self.globs.docs_for(&format!("{}{ANY_FILE}", focus.cwd)) {
                let reason = format!("applies to {}, where the agent works", focus.cwd);
                picks.push(pick(doc, &reason));
            }
        }
        for file in changed_files.iter().take(MAX_CHANGED_FILES) {
            for doc in self.globs.docs_for(file) {
                picks.push(pick(doc, &format!("applies to {file}, which has changed")));
            }
        }
        picks
    }
}

pub fn pick(doc: usize, reason: &str) -> Pick {
    Pick {
        doc,
        score: 1.0,
        reason: text::one_line(reason, MAX_REASON_CHARS),
    }
}
