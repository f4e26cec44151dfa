//! What the system says about other processes.
//!
//! It is read from `/proc`. Where there is none, as on macOS, the answers are the cautious ones.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde::{Deserialize, Serialize};

/// The positions of fields in a `stat` file, counted from the first after the program's name.
const STATE_FIELD: usize = 0;
const PARENT_FIELD: usize = 1;
const START_TIME_FIELD: usize = 19;
/// No real chain of parents is longer. The bound guards against a loop made by reused ids.
const MAX_ANCESTORS: usize = 64;

/// One process, told apart from any later one that gets the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    /// The boot and the clock tick at which it started. It is empty if the process had already
    /// ended, or if the system does not say.
    pub start: String,
}

impl Process {
    pub fn identify(id: u32) -> Self {
        let start = start_time(id).unwrap_or_default();
        Self { id, start }
    }

    pub fn is_alive(&self) -> bool {
        let exists = pid(self.id).is_some_and(|pid| test_kill_process(pid).is_ok());
        exists && Self::identify(self.id) == *self
    }
}

fn start_time(process: u32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let fields = stat(&format!("/proc/{process}"))?;
    let is_zombie = fields.get(STATE_FIELD)? == "Z";
    let tick = fields.get(START_TIME_FIELD).filter(|_| !is_zombie)?;
    Some(format!("{}/{tick}", boot.trim()))
}

pub fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(number).ok()?)
}

/// The fields of a `stat` file after the program's name, which may itself hold spaces.
fn stat(folder: &str) -> Option<Vec<String>> {
    let stat = fs::read(format!("{folder}/stat")).ok()?;
    let after_name = String::from_utf8_lossy(&stat[memchr::memrchr(b')', &stat)? + 1..]);
    let fields = after_name.split_whitespace().take(START_TIME_FIELD + 1);
    Some(fields.map(str::to_owned).collect())
}

fn parent(process: u32) -> Option<u32> {
    let fields = stat(&format!("/proc/{process}"))?;
    let parent: u32 = fields.get(PARENT_FIELD)?.parse().ok()?;
    (parent > 0).then_some(parent)
}

/// A process's arguments, each ending in a NUL.
fn command_line(process: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{process}/cmdline")).ok()
}

pub fn signal(process: u32, signal: Signal) {
    if let Some(pid) = pid(process) {
        // This fails if the process has ended, and then it needs no signal.
        let _ = kill_process(pid, signal);
    }
}

/// The program that ran a hook. That is the hook's nearest ancestor which is neither a `sh -c`
/// around it nor a subshell.
pub fn caller(hook: u32) -> Option<u32> {
    let mut process = parent(hook)?;
    loop {
        let line = command_line(process)?;
        let mut words = line.split(|&byte| byte == 0);
        let is_shell = words.next()?.ends_with(b"sh");
        let Some(above) = is_shell.then(|| parent(process)).flatten() else {
            return Some(process);
        };
        let runs_a_command = words
            .next()
            .is_some_and(|flag| flag.starts_with(b"-") && flag.ends_with(b"c"));
        // A subshell has the same command line as its parent.
        if !runs_a_command && command_line(above).as_ref() != Some(&line) {
            return Some(process);
        }
        process = above;
    }
}

pub fn descends_from(process: u32, ancestor: u32) -> bool {
    let ancestors = std::iter::successors(parent(process), |&process| parent(process));
    ancestors.take(MAX_ANCESTORS).any(|above| above == ancestor)
}

/// Whether any thread of a process or of its descendants is running, or waiting for the disk.
pub fn is_busy(process: u32) -> bool {
    let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else {
        // On Linux the process has ended. Elsewhere we cannot tell.
        return !cfg!(target_os = "linux");
    };
    for thread in threads.flatten() {
        let folder = thread.path().display().to_string();
        let state = stat(&folder).and_then(|fields| fields.get(STATE_FIELD).cloned());
        if state.is_some_and(|state| state != "S") {
            return true;
        }
        let children = fs::read_to_string(format!("{folder}/children")).unwrap_or_default();
        if children
            .split_whitespace()
            .flat_map(str::parse)
            .any(is_busy)
        {
            return true;
        }
    }
    false
}
