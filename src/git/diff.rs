//! Comparing a checkout with a commit, new files included.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::run::{Git, raw_fields};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DiffSize {
    pub files: usize,
    /// Lines; a binary file has none.
    pub added: usize,
    pub removed: usize,
}

impl Git<'_> {
    /// Has git print the diff, with the user's own pager and colours. `index` is the checkout's.
    pub fn show_diff(mut self, index: &Path, base: &str, options: &[&str]) -> Result<()> {
        let _scratch = self.include_new_files(index)?;
        self.show(&[&["diff", "--submodule=diff"], options, &[base, "--"]].concat())
    }

    pub fn diff_size(self, index: &Path, base: &str) -> Result<DiffSize> {
        let mut git = self.without_filters()?;
        let _scratch = git.include_new_files(index)?;
        // Git would look into a submodule with that repository's own filters.
        let output = git.output(&[
            "diff",
            "--numstat",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=all",
            base,
            "--",
        ])?;
        let mut size = DiffSize::default();
        for line in String::from_utf8_lossy(&output).lines() {
            let mut counts = line.split('\t').map(|count| count.parse().unwrap_or(0));
            size.files += 1;
            size.added += counts.next().unwrap_or(0);
            size.removed += counts.next().unwrap_or(0);
        }
        Ok(size)
    }

    /// Git compares only the files that its index names. So this switches to a copy of the index
    /// that also names the new ones, and which lasts as long as the returned folder.
    fn include_new_files(&mut self, index: &Path) -> Result<TempDir> {
        let scratch = TempDir::new()?;
        let copy = scratch.path().join("index");
        // A repository has no index until something is staged.
        if let Ok(meta) = index.metadata() {
            fs::copy(index, &copy).with_context(|| format!("cannot copy {}", index.display()))?;
            // Git tells by the index's own time which of the files' times it can rely on.
            File::open(&copy)?.set_modified(meta.modified()?)?;
        }
        self.use_index(copy);

        let untracked = self.output(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let mut input = Vec::new();
        // An entry that ends with a slash is another repository.
        for file in raw_fields(&untracked).filter(|file| !file.ends_with(b"/")) {
            input.extend([b":(literal)", file, b"\0"].concat());
        }
        if !input.is_empty() {
            let args = [
                "add",
                "--intent-to-add",
                "--sparse",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            self.search(&args, &input)?;
        }
        Ok(scratch)
    }
}
