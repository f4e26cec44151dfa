//! Where a repository's worktrees lie, and the locks that keep two commands from changing them at
//! once.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::env::Env;
use crate::files::open_private;
use crate::git::{Checkout, Git};

/// Worktrees lie inside the main checkout, because only there do all the CLIs extend the user's
/// trust to them.
const PARENT: &str = ".ctxsup/worktrees";

const MAX_NAME_CHARS: usize = 60;

pub struct Repository {
    /// The top of the main checkout or, if there is none, of the checkout that the user is in.
    pub root: PathBuf,
    common_dir: PathBuf,
}

impl Repository {
    pub fn of(checkout: &Checkout) -> Self {
        let top = &checkout.top;
        let is_ours = top.parent().is_some_and(|parent| parent.ends_with(PARENT));
        let made_from = top.ancestors().nth(3).filter(|_| is_ours);
        let root = checkout.main_checkout().or(made_from).unwrap_or(top);
        Self {
            root: root.to_owned(),
            common_dir: checkout.common_dir.clone(),
        }
    }

    /// The repository of a worktree that ctxsup made.
    pub fn of_worktree(folder: &Path) -> Result<Self> {
        let checkout = folder.parent().and_then(Checkout::around);
        let checkout =
            checkout.with_context(|| format!("{} is in no repository", folder.display()))?;
        Ok(Self::of(&checkout))
    }

    pub fn git<'a>(&'a self, env: &'a Env) -> Result<Git<'a>> {
        Git::for_user(env, &self.root)
    }

    /// Waits for the right to add or remove worktrees. Git fails if it meets one that another git
    /// has half made.
    pub fn lock(&self) -> Result<File> {
        lock_folder(&self.common_dir)
    }

    /// Whether a worktree lies where ctxsup puts them.
    pub fn holds(&self, folder: &Path) -> bool {
        folder.parent() == Some(&self.root.join(PARENT))
    }

    /// A worktree's folder as an argument for [`Self::git`].
    pub fn argument(&self, folder: &Path) -> String {
        let inside = folder.strip_prefix(&self.root).unwrap_or(folder);
        Path::new(".").join(inside).to_string_lossy().into_owned()
    }

    /// A folder for the branch's worktree that is neither on the disk nor among `taken`.
    pub fn free_folder(&self, branch: &str, taken: &[PathBuf]) -> PathBuf {
        let name = folder_name(branch);
        let mut folder = self.root.join(PARENT).join(&name);
        let mut number = 1;
        while folder.symlink_metadata().is_ok() || taken.contains(&folder) {
            number += 1;
            folder.set_file_name(format!("{name}-{number}"));
        }
        folder
    }

    /// After the repository has been moved, git still lists its worktrees at their old paths.
    pub fn repair_after_move(&self, git: &Git) -> Result<()> {
        for listed in git
            .worktrees()?
            .iter()
            .filter(|listed| !listed.folder.exists())
        {
            let moved = self
                .root
                .join(PARENT)
                .join(listed.folder.file_name().unwrap_or_default());
            if listed
                .folder
                .parent()
                .is_some_and(|it| it.ends_with(PARENT))
                && moved.join(".git").is_file()
            {
                git.output(&["worktree", "repair", &self.argument(&moved)])?;
            }
        }
        Ok(())
    }

    /// Whether git's record of a worktree whose folder is gone has changes that no commit has.
    pub fn has_staged_changes(&self, env: &Env, folder: &Path) -> Result<bool> {
        for record in self.common_dir.join("worktrees").read_dir()? {
            let record = record?.path();
            let link = fs::read_to_string(record.join("gitdir")).unwrap_or_default();
            if Path::new(link.trim_end()) == folder.join(".git") {
                let staged = [
                    "--git-dir=.",
                    "diff-index",
                    "--cached",
                    "--name-only",
                    "HEAD",
                ];
                return Ok(!Git::for_user(env, &record)?.output(&staged)?.is_empty());
            }
        }
        Ok(false)
    }

    /// `git clean -x` deletes the parent's own .gitignore, and `git add` would then take each
    /// worktree for a submodule. So git's private list of exclusions names the parent too.
    fn exclude_parent(&self) -> Result<()> {
        let (file, line) = (self.common_dir.join("info/exclude"), format!("/{PARENT}/"));
        if !fs::read(&file)
            .is_ok_and(|old| String::from_utf8_lossy(&old).lines().any(|it| it == line))
        {
            writeln!(open_private(&file)?, "\n{line}")?;
        }
        Ok(())
    }

    /// Creates the worktrees' parent. It ignores itself, so the checkout's status stays clean.
    pub fn create_parent(&self) -> Result<()> {
        let parent = self.root.join(PARENT);
        // A link would lead a worktree out of the trusted folder, or to where git does not ignore
        // it.
        for folder in parent.ancestors().take(2) {
            ensure!(
                !folder.is_symlink(),
                "cannot make a worktree in {}: it is a link",
                folder.display()
            );
        }
        self.exclude_parent()?;
        let created = fs::create_dir_all(&parent)
            .and_then(|()| File::create_new(parent.join(".gitignore")))
            .and_then(|mut file| file.write_all(b"*\n"));
        match created {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && parent.is_dir() => Ok(()),
            other => other.with_context(|| format!("cannot create {}", parent.display())),
        }
    }

    /// Undoes [`Self::create_parent`] once the last worktree is gone.
    pub fn remove_parent_if_unused(&self) {
        let parent = self.root.join(PARENT);
        let ignore_file = parent.join(".gitignore");
        let is_unused = parent.read_dir().is_ok_and(|entries| entries.count() == 1);
        if is_unused && fs::read(&ignore_file).is_ok_and(|text| text == b"*\n") {
            let _ = fs::remove_file(ignore_file);
            for folder in parent.ancestors().take(2) {
                // This fails, as it should, if the folder holds anything else.
                let _ = fs::remove_dir(folder);
            }
        }
    }
}

/// Waits until no other command holds the folder. The lock lasts as long as the returned file.
pub fn lock_folder(folder: &Path) -> Result<File> {
    let locked = File::open(folder).and_then(|file| file.lock().map(|()| file));
    locked.with_context(|| format!("cannot lock {}", folder.display()))
}

/// A name for a branch's folder that needs no quotes in a shell.
fn folder_name(branch: &str) -> String {
    let mut name = String::new();
    for character in branch.chars().take(MAX_NAME_CHARS) {
        let is_plain = character.is_alphanumeric() || matches!(character, '.' | '_');
        name.push(if is_plain { character } else { '-' });
    }
    match name.trim_matches(['-', '.']) {
        "" => "branch".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_named_after_its_branch_in_plain_characters() {
        assert_eq!(folder_name("fix/größe_1.2"), "fix-größe_1.2");
        assert_eq!(folder_name("$(touch,x);"), "touch-x");
        assert_eq!(folder_name("#"), "branch");
        assert_eq!(folder_name(&"a".repeat(200)).len(), MAX_NAME_CHARS);
    }
}
