//! Reads a checkout's branch and index from its git folder, without starting a process.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::git::Checkout;
use crate::text;

/// About 150,000 files. A larger index takes too long to read before a prompt.
const MAX_INDEX: u64 = 16 << 20;

pub struct Repository(Checkout);

impl Repository {
    pub fn around(project: &Path) -> Option<Self> {
        Checkout::around(project).map(Self)
    }

    /// The top folder of the working tree.
    pub fn top(&self) -> &Path {
        &self.0.top
    }

    pub fn head_file(&self) -> PathBuf {
        self.0.git_dir.join("HEAD")
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.0.common_dir.join("info/exclude")
    }

    /// The content of the index, unless it is too large.
    pub fn index(&self) -> Option<Vec<u8>> {
        let file = self.0.git_dir.join("index");
        file.metadata()
            .ok()
            .filter(|meta| meta.is_file() && meta.len() <= MAX_INDEX)?;
        fs::read(file).ok()
    }

    /// When the last commit, checkout or reset was made, in seconds and nanoseconds.
    pub fn last_move(&self) -> (i64, i64) {
        let meta = self
            .0
            .git_dir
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
