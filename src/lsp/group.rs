//! A process group that cannot outlive this process.
//!
//! A process that gets SIGKILL cannot clean up, and only Linux has a signal for a parent's death,
//! which would not reach the children of a wrapper script either. So the group's first member is a
//! shell that waits on a pipe from us. The system closes the pipe however we end, and the shell
//! then kills its group.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};

/// The second between the two signals lets a server remove its temporary files.
const GUARD_SCRIPT: &str =
    "trap '' HUP INT TERM; read -r line; kill -s TERM 0; sleep 1; kill -s KILL 0";

pub struct ProcessGroup {
    guard: Child,
    pub member: Child,
}

impl ProcessGroup {
    pub fn spawn(command: &mut Command) -> Result<Self> {
        let mut guard = Command::new("/bin/sh")
            .args(["-c", GUARD_SCRIPT])
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start /bin/sh")?;
        match command.process_group(guard.id().cast_signed()).spawn() {
            Ok(member) => Ok(Self { guard, member }),
            Err(error) => {
                end(&mut guard);
                let program = command.get_program().display();
                Err(error).with_context(|| format!("cannot start {program}"))
            }
        }
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        end(&mut self.guard);
        // The member may have left the group. These fail only if it has ended already.
        let _ = self.member.kill();
        let _ = self.member.wait();
    }
}

fn end(guard: &mut Child) {
    // These fail only if the whole group has ended already.
    let _ = kill_process_group(Pid::from_child(guard), Signal::KILL);
    let _ = guard.wait();
}
