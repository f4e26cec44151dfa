//! The branch and the changed files, read from `.git` without starting a process.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use super::changes::changed_files;
use crate::text;

/// About 150,000 files. A larger index takes too long to read before a prompt.
const MAX_INDEX: u64 = 16 << 20;

pub(super) struct Repository {
    /// The work tree.
    pub top: PathBuf,
    /// `.git`, or the folder that it names in a linked worktree or a submodule.
    folder: PathBuf,
}

impl Repository {
    pub fn around(project: &Path) -> Option<Self> {
        let top = project
            .ancestors()
            .find(|folder| folder.join(".git").exists())?
            .to_owned();
        let mut folder = top.join(".git");
        if !folder.is_dir() {
            folder = top.join(line(&folder)?.strip_prefix("gitdir:")?.trim());
        }
        Some(Self { top, folder })
    }

    pub fn head_file(&self) -> PathBuf {
        self.folder.join("HEAD")
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.folder
            .join(line(&self.folder.join("commondir")).unwrap_or_default())
            .join("info/exclude")
    }

    /// The content of the index, unless it is too large.
    pub fn index(&self) -> Option<Vec<u8>> {
        let file = self.folder.join("index");
        file.metadata()
            .ok()
            .filter(|meta| meta.is_file() && meta.len() <= MAX_INDEX)?;
        fs::read(file).ok()
    }

    /// When the last commit, checkout or reset was made, in seconds and nanoseconds.
    pub fn last_move(&self) -> (i64, i64) {
        let meta = self
            .folder
            .join("logs/HEAD")
            .metadata()
            .or_else(|_| self.head_file().metadata());
        meta.map_or((0, 0), |meta| (meta.mtime(), meta.mtime_nsec()))
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Option<String> {
        line(&self.head_file())?
            .strip_prefix("ref:")?
            .trim()
            .strip_prefix("refs/heads/")
            .map(str::to_owned)
    }
}

fn line(file: &Path) -> Option<String> {
    Some(text::read(file, 4096).ok()?.trim().to_owned())
}
