//! Finding the tmux program, wording commands for it, and running it.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tmux_interface::TmuxCommand;

use crate::env::Env;
use crate::notice::Hinted;
use crate::process::{self, TimedOut};

/// tmux answers within milliseconds, unless its server is stopped or hung.
const TIMEOUT: Duration = Duration::from_secs(8);

pub fn program(env: &Env) -> Result<PathBuf> {
    env.installed("tmux").context(Hinted::new(
        "tmux is not installed, or not on PATH",
        "install tmux 3.2a or later (`apt install tmux`, `brew install tmux`)",
    ))
}

/// The installed version, such as `tmux 3.2a`, if it is recent enough.
pub fn check_version(env: &Env) -> Result<String> {
    let mut command = Command::new(program(env)?);
    command.arg("-V");
    let version = run_client(command, None)?.trim().to_owned();
    let numbers: Vec<u32> = version
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|part| part.parse().ok())
        .collect();
    // A build from source may have no number.
    if numbers.len() >= 2 && numbers[..2] < [3, 2][..] {
        bail!(Hinted::new(
            format!("{version} is too old"),
            "install tmux 3.2a or later"
        ));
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
    let deadline = Instant::now() + TIMEOUT;
    let output = match process::output_by(&mut command, input.unwrap_or_default(), deadline) {
        Err(error) if error.is::<TimedOut>() => {
            return Err(error.context("tmux's server is stopped or hung"));
        }
        output => output.context("cannot run tmux")?,
    };
    if !output.status.success() {
        bail!("tmux: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Makes text safe for a place where tmux expands formats, in which `#(...)` would run a command.
pub(super) fn escape_format(text: &str) -> String {
    crate::text::one_line(text, 60).replace('#', "##")
}
