//! The checks that a project's file passes however it was reached: `docs.exclude`, and what git
//! ignores.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::{IncrementalIgnore, WalkBuilder};
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::candidate::{self, file_name, folders_above, parent};
use super::snapshot::FsSnapshot;
use super::tree::Tree;
use crate::config::Docs;
use crate::stamp;

pub const IGNORED: &str = "git ignores it";
pub const EXCLUDED: &str = "`docs.exclude` names it";

/// Its paths are relative to the project, with links resolved.
pub struct Gate<'a> {
    project: &'a Path,
    /// `None` where git gave no list.
    tree: Option<&'a Tree>,
    /// Answers for the files that git's list does not cover.
    gitignore_files: IncrementalIgnore,
    excluded: Vec<Gitignore>,
    /// The folders that are recorded in the snapshot, each with whether it is another repository.
    recorded: FxHashMap<String, bool>,
    /// A file was taken for ignored that may only be newer than git's list.
    pub met_newer_file: bool,
}

impl<'a> Gate<'a> {
    pub fn new(project: &'a Path, tree: Option<&'a Tree>, docs: &Docs) -> Result<Self> {
        let mut excluded = Vec::new();
        for patterns in docs.project_exclude.iter().chain([&docs.exclude]) {
            excluded.push(compile(project, patterns)?);
        }
        let mut walker = WalkBuilder::new(project);
        walker
            .hidden(false)
            .ignore(false)
            .parents(false)
            .require_git(false);
        let gitignore_files = walker.build_matchers().pop();
        Ok(Self {
            project,
            tree,
            gitignore_files: gitignore_files.context("cannot read the .gitignore files")?,
            excluded,
            recorded: FxHashMap::default(),
            met_newer_file: false,
        })
    }

    /// Whether `docs.exclude` names the path or a folder above it. So it is for anything in `.git`.
    pub fn excludes(&self, path: &str, is_folder: bool) -> bool {
        let is_in_git = path
            .split('/')
            .any(|name| name.eq_ignore_ascii_case(".git"));
        let is_named = || {
            let mut lists = self.excluded.iter();
            lists.any(|list| {
                list.matched_path_or_any_parents(path, is_folder)
                    .is_ignore()
            })
        };
        is_in_git || (!path.is_empty() && is_named())
    }

    /// Whether the repository keeps the file encrypted, with git-crypt or the like.
    pub fn is_encrypted(&self, path: &str) -> bool {
        self.tree.is_some_and(|tree| {
            tree.encrypted
                .binary_search_by(|it| it.as_str().cmp(path))
                .is_ok()
        })
    }

    /// Records the names in `folder` and in those above it, and their files that git reads, so that
    /// the snapshot notices a change. Returns whether the folder lies in another repository.
    pub fn record_folder<T>(&mut self, snapshot: &mut FsSnapshot<T>, folder: &str) -> bool {
        if let Some(&is_nested) = self.recorded.get(folder) {
            return is_nested;
        }
        let is_top = folder.is_empty();
        let mut is_nested = !is_top && self.record_folder(snapshot, parent(folder));
        if let Some((resolved, _)) = snapshot.resolve(self.project, folder) {
            for name in snapshot.list(&resolved).unwrap_or_default() {
                is_nested |= name == ".git" && !is_top;
                if candidate::GIT_SETTINGS.contains(&name.as_str()) {
                    snapshot.resolve(&resolved, name);
                }
            }
        }
        self.recorded.insert(folder.to_owned(), is_nested);
        is_nested
    }

    /// Rule files count even so, because tools generate them and list them in `.gitignore`.
    pub fn git_ignores<T>(
        &mut self,
        snapshot: &mut FsSnapshot<T>,
        path: &str,
        is_folder: bool,
    ) -> bool {
        if path.is_empty() {
            return false;
        }
        if let Some(owner) = candidate::rule_owner(path) {
            return self.git_ignores(snapshot, owner, true);
        }
        let is_nested = self.record_folder(snapshot, parent(path));
        let Some(tree) = self.tree.filter(|_| !is_nested) else {
            return self.gitignore_files.matched(path, is_folder).is_ignore();
        };
        let is_in_ignored_folder = folders_above(path).any(|it| tree.ignores_folder(it));
        if is_folder {
            return is_in_ignored_folder || tree.ignores_folder(path);
        }
        // Git on macOS composes the accents that the file system keeps apart.
        if tree.has(path) || tree.has(&path.nfc().collect::<String>()) {
            return false;
        }
        if is_in_ignored_folder
            || tree
                .ignored
                .binary_search_by(|it| it.as_str().cmp(path))
                .is_ok()
        {
            return true;
        }
        // With `core.ignoreCase`, git lists a file as it was spelled when it was added.
        if tree.files.iter().any(|it| it.eq_ignore_ascii_case(path)) {
            return false;
        }
        self.met_newer_file |= stamp::has_changed_since(&self.project.join(path), tree.started);
        true
    }

    /// The path with each name as its folder has it. On a file system that ignores case, a link may
    /// spell a file otherwise, which would make it a second doc.
    pub fn spelled_as_on_disk<T>(&self, snapshot: &mut FsSnapshot<T>, path: &str) -> String {
        if path.is_empty() {
            return String::new();
        }
        let folder = self.spelled_as_on_disk(snapshot, parent(path));
        let resolved: PathBuf = self.project.join(&folder).components().collect();
        let written = file_name(path);
        let on_disk = snapshot.respelled(&resolved, written);
        candidate::join(&folder, on_disk.as_deref().unwrap_or(written))
    }
}

fn compile(project: &Path, exclude: &[String]) -> Result<Gitignore> {
    let mut excluded = GitignoreBuilder::new(project);
    for pattern in exclude {
        let line = pattern.replace('\\', "/");
        let line = line
            .strip_prefix('.')
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(&line);
        excluded
            .add_line(None, line)
            .with_context(|| format!("invalid pattern `{pattern}` in `docs.exclude`"))?;
    }
    Ok(excluded.build()?)
}
