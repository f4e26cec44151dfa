//! Telling processes apart, and finding out who started whom.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};
use serde::{Deserialize, Serialize};

use super::system::{command_line, parent, start_time};

/// No real chain of parents is longer. The bound guards against a loop made by reused ids.
const MAX_ANCESTORS: usize = 64;

/// One process, told apart from any later one that gets the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub id: u32,
    /// When it started, in a form that depends on the system. It is empty if the process had
    /// already ended.
    pub start: String,
}

impl Process {
    pub fn identify(id: u32) -> Self {
        let start = start_time(id).unwrap_or_default();
        Self { id, start }
    }

    /// The id of the process that started this one, while this one lives.
    pub fn parent(&self) -> Option<u32> {
        parent(self.id).filter(|_| self.is_alive())
    }

    pub fn is_alive(&self) -> bool {
        let exists = pid(self.id).is_some_and(|pid| test_kill_process(pid).is_ok());
        exists && start_time(self.id).as_ref() == Some(&self.start)
    }
}

pub fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(number).ok()?)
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

/// The words after a process's program. There are none if it has ended.
pub fn arguments(process: u32) -> Vec<OsString> {
    let line = command_line(process).unwrap_or_default();
    let words = line
        .split(|&byte| byte == 0)
        .skip(1)
        .filter(|word| !word.is_empty());
    words
        .map(|word| OsString::from_vec(word.to_vec()))
        .collect()
}
