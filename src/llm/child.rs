//! Running a CLI for as long as its answer is wanted.

use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};

use crate::agent::one_shot::Printed;

pub const POLL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_OUTPUT_BYTES: u64 = 8 << 20;

/// When to give up on a call.
pub struct Limit<'a> {
    pub timeout: Duration,
    started: Instant,
    is_wanted: &'a dyn Fn() -> bool,
}

impl<'a> Limit<'a> {
    pub fn new(timeout: Duration, is_wanted: &'a dyn Fn() -> bool) -> Self {
        Self {
            timeout,
            started: Instant::now(),
            is_wanted,
        }
    }

    /// Fails once the call is to be given up.
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.started.elapsed() < self.timeout,
            "it did not answer within {} ms",
            self.timeout.as_millis()
        );
        ensure!((self.is_wanted)(), "a newer prompt has superseded the call");
        Ok(())
    }
}

/// Runs `command` with `input` on its standard input. None of its process group outlives this call.
pub fn run(command: &mut Command, input: &str, limit: &Limit) -> Result<Printed> {
    limit.check()?;
    // A pipe would stay open for as long as any child of the CLI lives. The file has no name.
    let mut output = tempfile::tempfile()?;
    let mut child = command
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(output.try_clone()?)
        .stderr(Stdio::null())
        .spawn()?;
    let status = feed_and_wait(&mut child, input, limit);
    // This fails only if all of them have ended.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait()?;

    let mut stdout = Vec::new();
    output.rewind()?;
    output.take(MAX_OUTPUT_BYTES).read_to_end(&mut stdout)?;
    Ok(Printed {
        code: status?.code(),
        stdout: String::from_utf8_lossy(&stdout).into_owned(),
    })
}

fn feed_and_wait(child: &mut Child, input: &str, limit: &Limit) -> Result<ExitStatus> {
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_owned();
        // Writing blocks if the CLI hangs. If it fails, the CLI's exit status says more.
        thread::Builder::new().spawn(move || stdin.write_all(input.as_bytes()))?;
    }
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        limit.check()?;
        thread::sleep(POLL_INTERVAL);
    }
}
