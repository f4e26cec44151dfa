//! The git commands for worktrees and their branches.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::run::{Git, as_path, raw_fields};
use crate::notice::Hinted;

/// The file that lists, as `.gitignore` would, the ignored files that each new worktree needs.
pub const INCLUDE_FILE: &str = ".worktreeinclude";

/// One of a repository's checkouts, as git lists it.
pub struct ListedCheckout {
    pub folder: PathBuf,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    pub is_locked: bool,
}

/// The full name of a branch, which git cannot mistake for a tag, a file or an option.
pub fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

impl Git<'_> {
    /// The main checkout and all linked worktrees.
    pub fn worktrees(&self) -> Result<Vec<ListedCheckout>> {
        // `-z` needs git 2.36. Without it, only a folder with a line end in its name is misread.
        let (output, separator) = match self.output(&["worktree", "list", "--porcelain", "-z"]) {
            Ok(output) => (output, b'\0'),
            Err(_) => (self.output(&["worktree", "list", "--porcelain"])?, b'\n'),
        };
        let mut listed = Vec::new();
        for line in output.split(|&byte| byte == separator) {
            if let Some(folder) = line.strip_prefix(b"worktree ") {
                listed.push(ListedCheckout {
                    folder: as_path(folder).to_owned(),
                    branch: None,
                    is_locked: false,
                });
            } else if let Some(last) = listed.last_mut() {
                last.is_locked |= line.starts_with(b"locked");
                if let Some(branch) = line.strip_prefix(b"branch refs/heads/") {
                    last.branch = Some(String::from_utf8_lossy(branch).into_owned());
                }
            }
        }
        Ok(listed)
    }

    pub fn is_valid_branch(&self, branch: &str) -> bool {
        // These are valid in a reference, but git's commands read them as something else.
        let is_reserved = branch.starts_with('-') || branch == "HEAD" || branch == "@";
        let check = ["check-ref-format", &branch_ref(branch)];
        !is_reserved && self.output(&check).is_ok()
    }

    /// The id of the commit that `revision` names, if there is one.
    pub fn commit(&self, revision: &str) -> Result<Option<String>> {
        let commit = format!("{revision}^{{commit}}");
        self.first_line(&["rev-parse", "--quiet", "--verify", &commit])
    }

    /// The newest commit in the history of `one` that any of the `others` has too.
    pub fn merge_base(&self, one: &str, others: &[String]) -> Result<Option<String>> {
        let others = others.iter().map(String::as_str);
        self.first_line(&Vec::from_iter(
            ["merge-base", one].into_iter().chain(others),
        ))
    }

    /// The full names of a branch and of the remote branches that are called the same.
    pub fn versions_of(&self, branch: &str) -> Result<Vec<String>> {
        let mut found =
            self.references(&[&branch_ref(branch), &format!("refs/remotes/*/{branch}")])?;
        // A pattern also matches the branches below it.
        found.retain(|name| name.ends_with(&format!("/{branch}")));
        Ok(found)
    }

    /// The full name of the remote branch that `git switch` would take `branch` for.
    pub fn remote_branch(&self, branch: &str) -> Result<Option<String>> {
        let mut found = self.references(&[&format!("refs/remotes/*/{branch}")])?;
        if found.len() <= 1 {
            return Ok(found.pop());
        }
        let remote = self.first_line(&["config", "checkout.defaultRemote"])?;
        let preferred = remote.map(|remote| format!("refs/remotes/{remote}/{branch}"));
        preferred
            .filter(|it| found.contains(it))
            .map(Some)
            .with_context(|| {
                Hinted::new(
                    format!("several remotes have a branch {branch}"),
                    format!("choose one with `git branch --track {branch} REMOTE/{branch}`"),
                )
            })
    }

    /// Whether HEAD, a branch or the stash has a commit that no remote branch or tag has.
    pub fn has_unpushed_commits(&self) -> Result<bool> {
        let args = [
            "rev-list",
            "--max-count=1",
            "--all",
            "--not",
            "--remotes",
            "--tags",
        ];
        Ok(!self.output(&args)?.is_empty())
    }

    /// The ignored files and folders. A folder stands for all that is in it.
    pub fn ignored_entries(&self) -> Result<Vec<PathBuf>> {
        let output = self.output(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])?;
        let mut entries: Vec<PathBuf> = raw_fields(&output)
            .map(|entry| as_path(entry).to_owned())
            .collect();
        entries.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(entries)
    }

    pub fn submodules(&self) -> Result<Vec<PathBuf>> {
        let output = self.output(&["ls-files", "-z", "--stage"])?;
        // Each entry is a mode, an id and a stage, a tab, and the path.
        let links = raw_fields(&output).filter(|entry| entry.starts_with(b"160000 "));
        let paths = links.filter_map(|entry| entry.splitn(2, |&byte| byte == b'\t').nth(1));
        Ok(paths.map(|path| as_path(path).to_owned()).collect())
    }

    /// The full names of the branches and tags that have `commit` in their history.
    pub fn references_with(&self, commit: &str) -> Result<Vec<String>> {
        let kinds = ["refs/heads", "refs/remotes", "refs/tags"];
        self.references(&[&["--contains", commit][..], &kinds].concat())
    }

    /// The files that are changed, staged or new, whatever the config says about showing them.
    pub fn uncommitted_files(&self) -> Result<Vec<PathBuf>> {
        let status = self.output(&[
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=normal",
            "--no-renames",
            "--ignore-submodules=none",
        ])?;
        // Each entry is two letters for the kind of change, a space, and the path.
        let files = raw_fields(&status).filter_map(|entry| entry.get(3..));
        Ok(files.map(|file| as_path(file).to_owned()).collect())
    }

    /// The tracked files whose changes git has been told not to look for.
    pub fn unwatched_files(&self) -> Result<Vec<PathBuf>> {
        let output = self.output(&["ls-files", "-z", "-v"])?;
        let mut files = Vec::new();
        for entry in raw_fields(&output) {
            // A small letter marks `assume-unchanged`, and `S` marks `skip-worktree`.
            if let [b'a'..=b'z' | b'S', b' ', file @ ..] = entry {
                files.push(as_path(file).to_owned());
            }
        }
        Ok(files)
    }

    /// The ignored files that [`INCLUDE_FILE`] lists. That file must exist.
    pub fn included_files(&self) -> Result<Vec<PathBuf>> {
        let patterns = format!("--exclude-from={INCLUDE_FILE}");
        let matching = self.output(&["ls-files", "-z", "--others", "--ignored", &patterns])?;
        // An entry that ends with a slash is another repository or worktree.
        let files = raw_fields(&matching).filter(|file| !file.ends_with(b"/"));
        self.ignored_among(
            &files
                .map(|file| as_path(file).to_owned())
                .collect::<Vec<_>>(),
        )
    }

    /// Those of `files` that git ignores, or would if they existed.
    pub fn ignored_among(&self, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut input = Vec::new();
        for file in files {
            // The `./` keeps a name that starts with a colon from being read as an option.
            input.extend([b"./", file.as_os_str().as_encoded_bytes(), b"\0"].concat());
        }
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = self.search(&["check-ignore", "-z", "--stdin"], &input)?;
        let files = raw_fields(&ignored).map(|file| file.strip_prefix(b"./").unwrap_or(file));
        Ok(files.map(|file| as_path(file).to_owned()).collect())
    }

    fn references(&self, filters: &[&str]) -> Result<Vec<String>> {
        let args = [&["for-each-ref", "--format=%(refname)"], filters].concat();
        let output = self.output(&args)?;
        let names = String::from_utf8_lossy(&output);
        Ok(names.lines().map(str::to_owned).collect())
    }

    pub(super) fn first_line(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.search(args, b"")?;
        let output = String::from_utf8_lossy(&output);
        Ok(output.lines().next().map(str::to_owned))
    }
}
