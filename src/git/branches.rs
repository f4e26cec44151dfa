//! Comparing branches, without touching any checkout.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::run::{Git, as_path, raw_fields};

/// What merging two commits would give.
pub struct TrialMerge {
    pub tree: String,
    pub conflicts: Vec<String>,
}

impl Git<'_> {
    /// How many commits only `tip` has, and how many only `base`.
    pub fn ahead_and_behind(&self, tip: &str, base: &str) -> Result<(u32, u32)> {
        let counts = self
            .first_line(&[
                "rev-list",
                "--left-right",
                "--count",
                &format!("{tip}...{base}"),
                "--",
            ])?
            .unwrap_or_default();
        let (ahead, behind) = counts
            .split_once('\t')
            .context("git rev-list gave no counts")?;
        Ok((ahead.parse()?, behind.parse()?))
    }

    /// The full name and the commit of each branch that one of the patterns matches.
    pub fn tips(&self, patterns: &[String]) -> Result<Vec<(String, String)>> {
        let mut args = vec!["for-each-ref", "--format=%(refname) %(objectname)"];
        args.extend(
            patterns
                .iter()
                .map(String::as_str)
                .filter(|it| !it.ends_with('/')),
        );
        let listed = String::from_utf8_lossy(&self.output(&args)?).into_owned();
        Ok(listed
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(name, tip)| (name.to_owned(), tip.to_owned()))
            .collect())
    }

    /// Whether the branch's reflog shows that a commit was ever made on it.
    pub fn has_own_commit(&self, branch: &str) -> Result<bool> {
        let entries = self.output(&[
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
            &super::branch_ref(branch),
            "--",
        ])?;
        Ok(String::from_utf8_lossy(&entries)
            .lines()
            .any(|it| it.starts_with("commit") || it.starts_with("cherry-pick")))
    }

    pub fn trial_merge(&self, one: &str, other: &str) -> Result<TrialMerge> {
        let output = self.search(
            &[
                "merge-tree",
                "--write-tree",
                "--name-only",
                "--no-messages",
                "-z",
                one,
                other,
            ],
            b"",
        );
        let output = output.context("cannot try the merge, which takes git 2.38 or later")?;
        let mut fields =
            raw_fields(&output).map(|field| String::from_utf8_lossy(field).into_owned());
        Ok(TrialMerge {
            tree: fields.next().context("git merge-tree gave no tree")?,
            conflicts: fields.collect(),
        })
    }

    /// The files that differ between two commits or trees. `kinds` is a filter for `git diff`, such
    /// as "A" for the added ones and "a" for the others.
    pub fn differing_files(&self, old: &str, new: &str, kinds: &str) -> Result<Vec<PathBuf>> {
        let output = self.output(&[
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            &format!("--diff-filter={kinds}"),
            old,
            new,
            "--",
        ])?;
        Ok(raw_fields(&output)
            .map(|file| as_path(file).to_owned())
            .collect())
    }

    /// Whether `base` has all the work of `tip`: by a merge, a rebase or a squash.
    pub fn has_merged(&self, base: &str, tip: &str) -> Result<bool> {
        let Some(fork) = self.merge_base(tip, &[base.to_owned()])? else {
            return Ok(false);
        };
        if fork == tip {
            return Ok(true);
        } else if self.differing_files(&fork, tip, ANY_CHANGE)?.is_empty() {
            // Commits that cancel out are in no base, though a merge would change nothing.
            return Ok(false);
        }
        if let Ok(trial) = self.trial_merge(base, tip) {
            let changes_nothing = self
                .differing_files(base, &trial.tree, ANY_CHANGE)?
                .is_empty();
            if trial.conflicts.is_empty() {
                return Ok(changes_nothing);
            }
        }
        // The base may have changed the same lines again since. Then its commits are compared with
        // those of the branch, and with the branch as one.
        let has_each_of = |tip: &str| -> Result<bool> {
            Ok(self
                .first_line(&[
                    "rev-list",
                    "--cherry-pick",
                    "--right-only",
                    &format!("{base}...{tip}"),
                    "--",
                ])?
                .is_none())
        };
        let identity = [
            "-c",
            "user.name=ctxsup",
            "-c",
            "user.email=ctxsup@localhost",
        ];
        let squash = [
            "commit-tree",
            "--no-gpg-sign",
            "-m",
            "trial",
            "-p",
            &fork,
            &format!("{tip}^{{tree}}"),
        ];
        let squashed = self
            .first_line(&[&identity[..], &squash].concat())?
            .context("git commit-tree gave no commit")?;
        Ok(has_each_of(tip)? || has_each_of(&squashed)?)
    }

    /// The messages of the commits that only `tip` has, oldest first.
    pub fn messages(&self, base: &str, tip: &str) -> Result<Vec<String>> {
        let output = self.output(&[
            "log",
            "-z",
            "--reverse",
            "--no-merges",
            "--no-show-signature",
            "--format=%B",
            &format!("{base}..{tip}"),
            "--",
        ])?;
        Ok(raw_fields(&output)
            .map(|message| String::from_utf8_lossy(message).trim().to_owned())
            .collect())
    }
}

pub const ANY_CHANGE: &str = "ACDMRT";
