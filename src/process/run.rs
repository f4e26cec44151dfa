//! Running a program that may hang.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::mpsc;
use std::time::Instant;
use std::{fmt, thread};

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process_group};

#[derive(Debug)]
pub struct TimedOut;

impl fmt::Display for TimedOut {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("it did not answer in time")
    }
}

impl std::error::Error for TimedOut {}

/// Runs `command` with `input` on its standard input, and collects what it prints. At `deadline` it
/// is killed together with its children, and the error is [`TimedOut`].
pub fn output_by(command: &mut Command, input: &[u8], deadline: Instant) -> Result<Output> {
    let stdin = if input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    let mut child = command
        .process_group(0)
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let group = Pid::from_child(&child);
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        // Writing can block until the program's output has been read, so it has its own thread. It
        // fails if the program exits early, and then the program's own message says why.
        thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    }
    // Reading is left to a thread too, because even killing the program may not end it. A tmux
    // client, for one, hands its pipes to the server.
    let (sender, finished) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(child.wait_with_output()))?;
    match finished.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
        Ok(output) => Ok(output?),
        Err(_) => {
            // This fails only if all of them have just ended.
            let _ = kill_process_group(group, Signal::KILL);
            Err(TimedOut.into())
        }
    }
}
