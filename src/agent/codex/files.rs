//! Finding the rollout files that a running Codex writes.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The rollouts that the agent has open for writing, oldest first. npm's `codex` is a wrapper, so
/// this looks down to the first process that has any: one further down would be a Codex that the
/// agent itself has started.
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

/// How many generations of processes are searched, from the agent down.
const MAX_GENERATIONS: usize = 6;

fn from_proc(agent: u32) -> Vec<PathBuf> {
    let mut generation = vec![agent.to_string()];
    for _ in 0..MAX_GENERATIONS {
        let files: Vec<PathBuf> = generation.iter().flat_map(|pid| written_by(pid)).collect();
        if !files.is_empty() {
            return files;
        }
        generation = generation.iter().flat_map(|pid| children(pid)).collect();
    }
    Vec::new()
}

/// The rollouts that a process has open for writing. The resume picker opens others to read them.
fn written_by(pid: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for link in entries(format!("/proc/{pid}/fd")) {
        // The mode of the link tells how the file was opened.
        if let Ok(file) = fs::read_link(&link)
            && is_rollout(&file)
            && let Ok(meta) = link.symlink_metadata()
            && meta.mode() & 0o200 != 0
        {
            files.push(file);
        }
    }
    files
}

fn children(pid: &str) -> Vec<String> {
    let mut pids = Vec::new();
    for thread in entries(format!("/proc/{pid}/task")) {
        let list = fs::read_to_string(thread.join("children")).unwrap_or_default();
        pids.extend(list.split_whitespace().map(str::to_owned));
    }
    pids
}

fn entries(folder: String) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}

/// For macOS, which has no /proc. This lists the agent's process group, which leaves out the
/// commands that Codex runs, because they get groups of their own.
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
