//! What the system says about other processes. Without `/proc`, as on macOS, the answers are the cautious ones.

use std::fs;

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

pub fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(i32::try_from(number).ok()?)
}

/// The fields of a `stat` file after the program's name, which may itself hold spaces.
fn stat(path: &str) -> Option<Vec<String>> {
    let stat = fs::read(format!("{path}/stat")).ok()?;
    let fields = &stat[memchr::memrchr(b')', &stat)? + 1..];
    Some(
        String::from_utf8_lossy(fields)
            .split_whitespace()
            .take(20)
            .map(str::to_owned)
            .collect(),
    )
}

pub fn parent(process: u32) -> Option<u32> {
    stat(&format!("/proc/{process}"))?
        .get(1)?
        .parse()
        .ok()
        .filter(|&parent| parent > 0)
}

/// A process's id with the boot and the tick at which it started, which no later process shares.
pub fn identify(process: u32) -> (u32, String) {
    let start = || {
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
        let fields = stat(&format!("/proc/{process}"))
            .filter(|fields| fields.first().is_some_and(|state| state != "Z"))?;
        Some(format!("{}/{}", boot.trim(), fields.get(19)?))
    };
    (process, start().unwrap_or_default())
}

pub fn is_alive(process: &(u32, String)) -> bool {
    pid(process.0).is_some_and(|pid| test_kill_process(pid).is_ok())
        && identify(process.0) == *process
}

pub fn signal(process: u32, signal: Signal) {
    // One that has ended needs no signal.
    let _ = pid(process).map(|pid| kill_process(pid, signal));
}

/// The program that ran a hook: its nearest ancestor that is neither a `sh -c` around it nor a subshell.
pub fn caller(hook: u32) -> Option<u32> {
    let words = |process: u32| fs::read(format!("/proc/{process}/cmdline")).ok();
    let mut process = parent(hook)?;
    loop {
        let line = words(process)?;
        let mut parts = line.split(|&byte| byte == 0);
        if !parts.next()?.ends_with(b"sh") {
            return Some(process);
        }
        let wraps = parts
            .next()
            .is_some_and(|flag| flag.starts_with(b"-") && flag.ends_with(b"c"));
        match parent(process) {
            Some(above) if wraps || words(above).as_ref() == Some(&line) => process = above,
            _ => return Some(process),
        }
    }
}

pub fn descends_from(process: u32, ancestor: u32) -> bool {
    std::iter::successors(parent(process), |&process| parent(process))
        .take(64)
        .any(|above| above == ancestor)
}

/// Whether any thread of a process or its descendants is running, or waiting for the disk.
pub fn is_busy(process: u32) -> bool {
    let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else {
        return !cfg!(target_os = "linux");
    };
    threads
        .flatten()
        .map(|thread| thread.path().display().to_string())
        .any(|thread| {
            let children = fs::read_to_string(format!("{thread}/children")).unwrap_or_default();
            stat(&thread).is_some_and(|fields| fields.first().is_some_and(|state| state != "S"))
                || children
                    .split_whitespace()
                    .filter_map(|child| child.parse().ok())
                    .any(is_busy)
        })
}
