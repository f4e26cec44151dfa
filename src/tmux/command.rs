//! Finding the tmux program, wording commands for it, and running it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use tmux_interface::TmuxCommand;

use crate::paths::Paths;

pub fn program(paths: &Paths) -> Result<PathBuf> {
    paths.program("tmux").context(
        "tmux is not installed, or not on PATH\n\
         hint: install tmux 3.3a or later (`apt install tmux`, `brew install tmux`)",
    )
}

/// The installed version, such as `tmux 3.3a`, if it is recent enough.
pub fn check_version(paths: &Paths) -> Result<String> {
    let mut command = Command::new(program(paths)?);
    command.arg("-V");
    let version = run_client(command, None)?.trim().to_owned();
    let numbers: Vec<u32> = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect();
    // A build from source may have no number.
    if numbers.len() >= 2 && numbers[..2] < [3, 3][..] {
        bail!("{version} is too old\nhint: install tmux 3.3a or later");
    }
    Ok(version)
}

/// A command in tmux's own words, where tmux_interface's builder cannot say it.
pub(super) fn raw<'a>(words: &[&str]) -> TmuxCommand<'a> {
    let mut command = TmuxCommand::new();
    command.name(words[0].to_owned());
    for word in &words[1..] {
        command.push_param((*word).to_owned());
    }
    command
}

/// Runs a tmux client with `input` on its stdin, and returns what it printed.
pub(super) fn run_client(mut command: Command, input: Option<&[u8]>) -> Result<String> {
    if input.is_some() {
        command.stdin(Stdio::piped());
    }
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot run tmux")?;
    if let (Some(mut stdin), Some(input)) = (child.stdin.take(), input) {
        // The write fails if tmux has exited early, and then its own message says why.
        let _ = stdin.write_all(input);
    }
    let output = child.wait_with_output()?;
    if !output.status.success() {
        bail!("tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Makes text safe for a place where tmux expands formats, in which `#(...)` would run a command.
pub(super) fn escape_format(text: &str) -> String {
    crate::text::one_line(text, 60).replace('#', "##")
}
