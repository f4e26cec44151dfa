//! Which git repository a folder belongs to.
//!
//! This is asked before every prompt, so it reads the few small files that link a worktree to its
//! repository and does not start git.

use std::path::{Path, PathBuf};

use crate::text;

/// The files that are read here each hold one path.
const MAX_LINK_BYTES: u64 = 4096;

/// One working tree of a repository: its main checkout, a linked worktree or a submodule.
#[derive(Clone, Debug, PartialEq, Hash)]
pub struct Checkout {
    /// The top folder of the working tree.
    pub top: PathBuf,
    /// The folder with this checkout's HEAD and index.
    pub git_dir: PathBuf,
    /// The folder that all worktrees of the repository share. It identifies the repository.
    pub common_dir: PathBuf,
}

impl Checkout {
    /// The innermost checkout that holds `folder`, which must have its symlinks resolved.
    pub fn around(folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let dot_git = top.join(".git");
        let git_dir = if dot_git.is_dir() {
            dot_git.clone()
        } else {
            read_link_file(&dot_git)?
        };
        let common_dir = shared_folder(&git_dir, &dot_git).unwrap_or_else(|| git_dir.clone());
        Some(Self {
            top: top.to_owned(),
            git_dir,
            common_dir,
        })
    }

    /// A name for `project` that is the same in every worktree of its repository.
    pub fn repository_key(project: &Path) -> String {
        let key = match Self::around(project) {
            Some(checkout) if checkout.top == project => checkout.common_dir,
            // One repository may hold several projects, each with a `.ctxsup` folder.
            Some(checkout) => {
                let inside = project.strip_prefix(&checkout.top).unwrap_or(project);
                checkout.common_dir.join(inside)
            }
            None => project.to_owned(),
        };
        key.to_string_lossy().into_owned()
    }

    /// For a folder of a linked worktree, the same folder in the main checkout.
    pub fn counterpart(folder: &Path) -> Option<PathBuf> {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let checkout = top.join(".git").is_file().then(|| Self::around(top))??;
        let inside = folder.strip_prefix(top).ok()?;
        Some(
            checkout
                .main_checkout()?
                .components()
                .chain(inside.components())
                .collect(),
        )
    }

    /// What git has been left in the middle of here, if anything.
    pub fn operation(&self) -> Option<&'static str> {
        const SIGNS: [(&str, &str); 7] = [
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("MERGE_HEAD", "merge"),
            ("MERGE_AUTOSTASH", "merge"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        let found = SIGNS
            .iter()
            .find(|(file, _)| self.git_dir.join(file).exists());
        found.map(|(_, operation)| *operation)
    }

    /// The branch that is being rebased. Git lists the checkout as detached meanwhile.
    pub fn rebased_branch(&self) -> Option<String> {
        let read = |state| text::read(&self.git_dir.join(state), MAX_LINK_BYTES).ok();
        let name = read("rebase-merge/head-name").or_else(|| read("rebase-apply/head-name"))?;
        Some(name.trim().strip_prefix("refs/heads/")?.to_owned())
    }

    /// For a linked worktree, the top folder of the repository's main checkout. A bare repository
    /// has none.
    pub fn main_checkout(&self) -> Option<&Path> {
        let is_linked = self.common_dir != self.git_dir;
        if is_linked && self.common_dir.ends_with(".git") {
            self.common_dir.parent()
        } else {
            None
        }
    }
}

/// The repository that a linked worktree belongs to. The repository must link back to the worktree,
/// or a downloaded folder could claim to belong to any repository on the machine.
fn shared_folder(git_dir: &Path, dot_git: &Path) -> Option<PathBuf> {
    let common_dir = read_link_file(&git_dir.join("commondir"))?;
    let links_back = read_link_file(&git_dir.join("gitdir"))? == dot_git;
    (links_back && git_dir.starts_with(&common_dir)).then_some(common_dir)
}

/// The real path that a file such as `.git` or `commondir` names, relative to its own folder.
fn read_link_file(file: &Path) -> Option<PathBuf> {
    let line = text::read(file, MAX_LINK_BYTES).ok()?;
    let target = line.trim_start_matches("gitdir:").trim();
    file.parent()?.join(target).canonicalize().ok()
}
