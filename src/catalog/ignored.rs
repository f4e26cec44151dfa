//! What git ignores, and what `docs.exclude` leaves out.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;

use super::repository::Repository;
use super::snapshot::FsSnapshot;
use super::{candidate, tracked};
use crate::text;

/// The ignore files that apply to a folder's entries. A later one overrides an earlier one. `None`
/// means that the folder itself is ignored.
type Rules = Option<Vec<Rc<Gitignore>>>;

pub struct Ignored {
    project: PathBuf,
    excluded: Gitignore,
    folders: FxHashMap<PathBuf, Rules>,
    tracked: OnceCell<Vec<PathBuf>>,
}

impl Ignored {
    pub fn new<T>(
        snapshot: &mut FsSnapshot<T>,
        project: &Path,
        exclude: &[String],
    ) -> Result<Self> {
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
        let mut ignored = Self {
            project: project.to_owned(),
            excluded: excluded.build()?,
            folders: <_>::default(),
            tracked: OnceCell::new(),
        };
        let mut rules = None;
        if let Some(repository) = Repository::around(project) {
            let top = repository.top();
            let outer = ignore::gitignore::gitconfig_excludes_path()
                .into_iter()
                .chain([repository.exclude_file()]);
            let mut at_top: Vec<_> = outer
                .filter_map(|file| load(snapshot, top, &file))
                .collect();
            at_top.extend(load(snapshot, top, Path::new(".gitignore")));
            ignored.folders.insert(top.to_owned(), Some(at_top));
            rules = ignored.rules(snapshot, project).clone();
        }
        // If the enclosing repository ignores the whole project, the project is not part of it, and
        // only the project's own .gitignore applies.
        let rules = rules.unwrap_or_else(|| {
            load(snapshot, project, Path::new(".gitignore"))
                .into_iter()
                .collect()
        });
        ignored.folders.insert(project.to_owned(), Some(rules));
        Ok(ignored)
    }

    /// Whether a resolved path inside the project is left out.
    pub fn covers<T>(
        &mut self,
        snapshot: &mut FsSnapshot<T>,
        path: &Path,
        is_folder: bool,
    ) -> bool {
        path != self.project
            && ((self.by_pattern(snapshot, path, is_folder) && !self.is_tracked(path))
                || self
                    .excluded
                    .matched_path_or_any_parents(path, is_folder)
                    .is_ignore())
    }

    /// Whether this is, or holds, a tracked document. Git ignores no tracked file, whatever the
    /// patterns say.
    fn is_tracked(&self, path: &Path) -> bool {
        let documents = self.tracked.get_or_init(|| {
            let mut documents = Vec::new();
            let Some(repository) = Repository::around(&self.project) else {
                return documents;
            };
            tracked::parse(&repository.index().unwrap_or_default(), |entry| {
                let path = String::from_utf8_lossy(entry.path);
                if path.rsplit('/').next().is_some_and(candidate::is_document) {
                    documents.push(repository.top().join(&*path));
                }
            });
            documents.sort_unstable();
            documents
        });
        documents
            .get(documents.partition_point(|file| file.as_path() < path))
            .is_some_and(|it| it.starts_with(path))
    }

    /// Whether a resolved path is in `.git`, or matches git's ignore patterns.
    pub fn by_pattern<T>(
        &mut self,
        snapshot: &mut FsSnapshot<T>,
        path: &Path,
        is_folder: bool,
    ) -> bool {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return false;
        };
        let Some(rules) = self.rules(snapshot, folder) else {
            return true;
        };
        let verdict = rules
            .iter()
            .rev()
            .map(|rules| rules.matched(path, is_folder))
            .find(|it| !it.is_none());
        name.eq_ignore_ascii_case(".git") || verdict.is_some_and(|verdict| verdict.is_ignore())
    }

    fn rules<T>(&mut self, snapshot: &mut FsSnapshot<T>, folder: &Path) -> &Rules {
        if !self.folders.contains_key(folder) {
            let above = folder
                .parent()
                .filter(|_| !self.by_pattern(snapshot, folder, true));
            let mut rules = above.and_then(|above| self.rules(snapshot, above).clone());
            if let Some(rules) = &mut rules {
                rules.extend(load(snapshot, folder, Path::new(".gitignore")));
            }
            self.folders.insert(folder.to_owned(), rules);
        }
        &self.folders[folder]
    }
}

fn load<T>(snapshot: &mut FsSnapshot<T>, folder: &Path, file: &Path) -> Option<Rc<Gitignore>> {
    let content = snapshot
        .text(folder, file, text::MAX_FILE)?
        .inspect_err(|error| log::warn!("{error:#}"))
        .ok()?;
    let mut builder = GitignoreBuilder::new(folder);
    for line in content.lines() {
        // Git passes over a pattern that it cannot read, too.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok().map(Rc::new)
}
