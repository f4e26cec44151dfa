//! Facts about a process, as Linux gives them in `/proc`. Each is `None` once the process has
//! ended.

use std::fs;
use std::path::PathBuf;

/// The positions of fields in a `stat` file, counted from the first after the program's name.
const STATE_FIELD: usize = 0;
const PARENT_FIELD: usize = 1;
const START_TIME_FIELD: usize = 19;

/// The boot and the clock tick at which a process started.
pub fn start_time(process: u32) -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let fields = stat(&format!("/proc/{process}"))?;
    let is_zombie = fields.get(STATE_FIELD)? == "Z";
    let tick = fields.get(START_TIME_FIELD).filter(|_| !is_zombie)?;
    Some(format!("{}/{tick}", boot.trim()))
}

pub fn parent(process: u32) -> Option<u32> {
    let fields = stat(&format!("/proc/{process}"))?;
    let parent: u32 = fields.get(PARENT_FIELD)?.parse().ok()?;
    (parent > 0).then_some(parent)
}

/// A process's arguments, each ending in a NUL.
pub fn command_line(process: u32) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{process}/cmdline")).ok()
}

/// A path that starts the same program as a process runs. It works even after an upgrade has
/// replaced or deleted that program's file, for as long as the process lives.
pub fn executable(process: u32) -> Option<PathBuf> {
    let link = PathBuf::from(format!("/proc/{process}/exe"));
    link.exists().then_some(link)
}

/// Whether any thread of a process or of its descendants is running, or waiting for the disk.
pub fn is_busy(process: u32) -> bool {
    let Ok(threads) = fs::read_dir(format!("/proc/{process}/task")) else {
        return false;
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

/// The fields of a `stat` file after the program's name, which may itself hold spaces.
fn stat(folder: &str) -> Option<Vec<String>> {
    let stat = fs::read(format!("{folder}/stat")).ok()?;
    let after_name = String::from_utf8_lossy(&stat[memchr::memrchr(b')', &stat)? + 1..]);
    let fields = after_name.split_whitespace().take(START_TIME_FIELD + 1);
    Some(fields.map(str::to_owned).collect())
}
