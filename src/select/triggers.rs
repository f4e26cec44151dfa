//! Docs that apply by rule and not by rank: always, because the prompt names them, or because one
//! of their globs matches a file.

use std::path::{Component, Path, PathBuf};

use rustc_hash::FxHashSet;

use super::prompt::Prompt;
use super::request::{Pick, Request};
use crate::catalog::{Catalog, Doc, DocGlobs, Mode};
use crate::paths::Paths;
use crate::text;

const MAX_CHANGED_FILES: usize = 500;
const MAX_REASON_CHARS: usize = 120;

/// The rules of one catalog. Docs are referred to by their index in it.
#[derive(Default)]
pub struct Triggers {
    always: Vec<usize>,
    manual: Vec<usize>,
    /// Compiled on first need, because most prompts name no file.
    globs: Option<DocGlobs>,
}

impl Triggers {
    pub fn new(docs: &[Doc]) -> Self {
        let mut triggers = Self::default();
        for (index, doc) in docs.iter().enumerate() {
            match doc.mode {
                Mode::Always => triggers.always.push(index),
                Mode::Manual => triggers.manual.push(index),
                Mode::Ranked | Mode::Globs => {}
            }
        }
        triggers
    }

    /// Returns two lists: the docs that the prompt itself calls for, and those that apply only
    /// because a file has changed.
    pub fn fire(
        &mut self,
        paths: &Paths,
        catalog: &Catalog,
        prompt: &Prompt,
        request: &Request,
    ) -> [Vec<Pick>; 2] {
        let docs = catalog.docs();
        let mut files = Vec::new();
        for file in &prompt.files {
            files.extend(project_paths(paths, request.cwd, file));
        }

        // A doc is picked once, for the first reason that is found.
        let mut seen = FxHashSet::default();
        let mut pick = |picks: &mut Vec<Pick>, doc: usize, reason: &str| {
            if seen.insert(doc) && (request.eligible)(&docs[doc]) {
                picks.push(Pick {
                    doc,
                    score: 1.0,
                    reason: text::one_line(reason, MAX_REASON_CHARS),
                });
            }
        };

        let mut by_prompt = Vec::new();
        for &doc in &self.always {
            pick(&mut by_prompt, doc, "always applies");
        }
        for file in prompt.files.iter().chain(&files) {
            if let Some(doc) = catalog.find(file) {
                pick(&mut by_prompt, doc, "named in the prompt");
            }
        }
        for &doc in &self.manual {
            if prompt
                .mentions
                .iter()
                .any(|mention| is_named(&docs[doc], mention))
            {
                pick(&mut by_prompt, doc, "named in the prompt");
            }
        }
        for file in &files {
            for doc in self.globs(docs).docs_for(file) {
                pick(&mut by_prompt, doc, &format!("applies to {file}"));
            }
        }

        let mut by_change = Vec::new();
        if prompt.has_substance() {
            for file in request.changed_files.iter().take(MAX_CHANGED_FILES) {
                for doc in self.globs(docs).docs_for(file) {
                    let reason = format!("applies to {file}, which has changed");
                    pick(&mut by_change, doc, &reason);
                }
            }
        }
        [by_prompt, by_change]
    }

    fn globs(&mut self, docs: &[Doc]) -> &DocGlobs {
        self.globs.get_or_insert_with(|| DocGlobs::new(docs))
    }
}

/// Whether `mention` is the doc's file name, with or without its extensions.
fn is_named(doc: &Doc, mention: &str) -> bool {
    let file_name = doc.path.rsplit('/').next().unwrap_or_default();
    let stem = file_name.split('.').next().unwrap_or_default();
    file_name.eq_ignore_ascii_case(mention) || stem.eq_ignore_ascii_case(mention)
}

/// The paths from the project root that a path in a prompt may mean. It may be written from the
/// root or from the working directory, and the file need not exist yet.
fn project_paths(paths: &Paths, cwd: &Path, file: &str) -> Vec<String> {
    let trailing_slash = if file.ends_with('/') { "/" } else { "" };
    let mut meanings = Vec::new();
    for base in [paths.project.as_path(), cwd] {
        let path = without_parent_steps(&base.join(file));
        if let Ok(inside) = path.strip_prefix(&paths.project)
            && let Some(inside) = inside.to_str()
        {
            meanings.push(format!("{inside}{trailing_slash}"));
        }
    }
    meanings.dedup();
    meanings
}

/// Applies each `..` in a path, without looking at the disk.
fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
