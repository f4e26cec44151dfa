//! Leaving work to a process that nobody waits for.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// A command that runs `program` in `cwd`, apart from the caller. It holds none of the caller's
/// streams, so an agent does not wait for it, and a signal to the caller's group does not reach it.
pub fn in_background(program: &Path, cwd: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(cwd)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    command
}
