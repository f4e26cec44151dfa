//! Finding the rollout files that a running Codex writes.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The rollouts that the agent has open for writing, oldest first. npm's `codex` is a wrapper, so this looks down to the
/// first process that has any: one further down would be a Codex that the agent itself has started.
pub fn open_rollouts(agent: u32) -> Vec<PathBuf> {
    let mut files = if Path::new("/proc/self/fd").exists() {
        from_proc(agent)
    } else {
        from_lsof(agent)
    };
    files.sort_by_key(|file| file.metadata().and_then(|meta| meta.modified()).ok());
    files.dedup();
    files
}

fn from_proc(agent: u32) -> Vec<PathBuf> {
    let entries = |folder: String| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let mut level = vec![agent.to_string()];
    for _ in 0..6 {
        let links = level
            .iter()
            .flat_map(|process| entries(format!("/proc/{process}/fd")));
        // A link's mode is that of its descriptor. The resume picker opens rollouts just to read them.
        let writes = |link: &Path| {
            link.symlink_metadata()
                .is_ok_and(|meta| meta.mode() & 0o200 != 0)
        };
        let rollouts = links.filter_map(|link| {
            fs::read_link(&link)
                .ok()
                .filter(|file| is_rollout(file) && writes(&link))
        });
        let files: Vec<PathBuf> = rollouts.collect();
        if !files.is_empty() {
            return files;
        }
        let threads = level
            .iter()
            .flat_map(|process| entries(format!("/proc/{process}/task")));
        let children: Vec<String> = threads
            .filter_map(|task| fs::read_to_string(task.join("children")).ok())
            .collect();
        level = children
            .iter()
            .flat_map(|list| list.split_whitespace())
            .map(str::to_owned)
            .collect();
    }
    Vec::new()
}

/// For macOS. The commands that Codex runs are in process groups of their own.
fn from_lsof(agent: u32) -> Vec<PathBuf> {
    let mut lsof = Command::new("lsof");
    let output = lsof
        .args(["-nPw", "-Fan", "-g", &agent.to_string()])
        .stdin(Stdio::null())
        .output();
    output
        .map(|output| written_rollouts(&String::from_utf8_lossy(&output.stdout)))
        .unwrap_or_default()
}

/// lsof gives each file's access mode on an `a` line, and then its name on an `n` line.
fn written_rollouts(listing: &str) -> Vec<PathBuf> {
    let pairs = listing
        .lines()
        .zip(listing.lines().skip(1))
        .filter(|(access, _)| matches!(*access, "aw" | "au"));
    pairs
        .filter_map(|(_, name)| Some(PathBuf::from(name.strip_prefix('n')?)))
        .filter(|file| is_rollout(file))
        .collect()
}

fn is_rollout(file: &Path) -> bool {
    let name = file
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    name.starts_with("rollout-") && name.ends_with(".jsonl")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lsof_names_the_rollouts_that_are_written() {
        let listing = "p7\nf3\nar\nn/s/rollout-1.jsonl\nf4\naw\nn/s/rollout-2.jsonl\nf5\nau\nn/s/history.jsonl\n";
        assert_eq!(written_rollouts(listing), [Path::new("/s/rollout-2.jsonl")]);
    }
}
