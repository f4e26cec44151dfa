//! The questions that ctxsup asks git. Paths are relative to the folder that git runs in, and only
//! those below it are reported.

use std::path::PathBuf;

use anyhow::Result;

use super::run::Git;

impl Git<'_> {
    /// The tracked files, and the untracked ones that git does not ignore. An untracked repository
    /// is one entry, which ends with `/`.
    pub fn files(&self) -> Result<Vec<String>> {
        let args = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        Ok(fields(&self.output(&args)?))
    }

    pub fn tracked_files(&self) -> Result<Vec<String>> {
        Ok(fields(&self.output(&["ls-files", "-z", "--cached"])?))
    }

    /// The ignored files and folders. A folder ends with `/`, and stands for all that is in it.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let args = [
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ];
        let (folders, mut ignored): (Vec<_>, Vec<_>) = fields(&self.output(&args)?)
            .into_iter()
            .partition(|path| path.ends_with('/'));
        // That list also has each folder that merely holds nothing but ignored files so far. The
        // `./` keeps a name that starts with a colon from being read as an option.
        if !folders.is_empty() {
            let input: String = folders
                .iter()
                .map(|it| format!("./{}\0", it.trim_end_matches('/')))
                .collect();
            let args = ["check-ignore", "-z", "--stdin", "--no-index"];
            for folder in fields(&self.search(&args, input.as_bytes())?) {
                ignored.push(format!("{}/", folder.strip_prefix("./").unwrap_or(&folder)));
            }
        }
        Ok(ignored)
    }

    /// Each of `attributes` for each of `files`, as the file, the attribute and its value.
    pub fn attributes(&self, files: &[&str], attributes: &[&str]) -> Result<Vec<[String; 3]>> {
        let args = [&["check-attr", "-z", "--stdin"], attributes].concat();
        let answers = fields(&self.search(&args, files.join("\0").as_bytes())?);
        let answers = answers.as_chunks::<3>().0.iter();
        Ok(answers
            .filter(|[.., value]| value != "unspecified")
            .cloned()
            .collect())
    }

    /// The files at or below `paths` that a commit has deleted, and that git does not ignore.
    pub fn deleted_files(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let specs: Vec<String> = paths
            .iter()
            .map(|path| format!(":(literal){}", path.display()))
            .collect();
        let specs: Vec<&str> = specs.iter().map(String::as_str).collect();
        let log = [
            "log",
            "-z",
            "--format=",
            "--name-only",
            "--relative",
            "--no-renames",
            "--no-show-signature",
            "--diff-filter=D",
            "--",
        ];
        let mut files = fields(&self.output(&[&log, &specs[..]].concat())?);
        if !files.is_empty() {
            // What was taken out of git and is ignored since is as a rule made by a build.
            let ignored = fields(&self.search(
                &["check-ignore", "-z", "--stdin"],
                files.join("\0").as_bytes(),
            )?);
            files.retain(|file| !ignored.contains(file));
        }
        Ok(files.into_iter().map(PathBuf::from).collect())
    }

    /// `None` on a detached HEAD.
    pub fn branch(&self) -> Result<Option<String>> {
        let head = self.search(&["symbolic-ref", "--quiet", "HEAD"], b"")?;
        let head = String::from_utf8_lossy(&head);
        Ok(head
            .trim_end()
            .strip_prefix("refs/heads/")
            .map(str::to_owned))
    }

    /// The config files that git reads, and the file that `core.excludesFile` names. A relative
    /// path starts at the top of the checkout, and one may start with `~/`.
    pub fn settings_files(&self) -> Result<Vec<PathBuf>> {
        let settings = fields(&self.output(&["config", "-z", "--list", "--show-origin"])?);
        let mut files = Vec::new();
        for [origin, setting] in settings.as_chunks().0 {
            files.extend(origin.strip_prefix("file:").map(PathBuf::from));
            files.extend(
                setting
                    .strip_prefix("core.excludesfile\n")
                    .map(PathBuf::from),
            );
        }
        files.sort_unstable();
        files.dedup();
        Ok(files)
    }

    /// The edited, staged, deleted and new files, with both names of a renamed one. Unlike the
    /// other answers, these are relative to the top of the checkout.
    pub fn changed_files(self) -> Result<Vec<String>> {
        // Git would look into a submodule with that repository's own filters.
        let status = self.without_filters()?.output(&[
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules=all",
            "--",
            ".",
        ])?;
        // Each entry is two letters for the kind of change, a space, and the path.
        let entries = fields(&status);
        Ok(entries
            .iter()
            .filter_map(|entry| entry.get(3..))
            .map(str::to_owned)
            .collect())
    }
}

/// The parts of what git prints with `-z`.
fn fields(output: &[u8]) -> Vec<String> {
    let output = String::from_utf8_lossy(output);
    output.split_terminator('\0').map(str::to_owned).collect()
}
