//! Asking the installed Codex whether it runs hooks, and how it identifies ours. That takes about a
//! second, so the answer is cached for as long as the program and the settings that bear on it stay
//! the same.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use super::home;
use super::options::{CONFIG, GRAMMAR};
use crate::agent::options::Argument;
use crate::agent::settings;
use crate::cache::Cache;
use crate::place::Place;
use crate::stamp::Stamp;

/// Trust hashes by hook key.
pub type Hashes = BTreeMap<String, String>;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(8);

/// `None` if this Codex will not run the hooks that `overrides` declare. Otherwise the hashes that
/// it reported, which may be none.
pub fn hooks(
    place: &Place,
    command: &[OsString],
    args: &[OsString],
    overrides: &[String],
) -> Option<Hashes> {
    let mut command = command.to_vec();
    for argument in GRAMMAR.read(args) {
        if switches_hooks(&argument) {
            command.extend_from_slice(&args[argument.words]);
        }
    }
    let answer = cache(place, &command, overrides).load_or(|| {
        if !has_hooks_feature(place, &command)? {
            return Ok(None);
        }
        Ok(list_hooks(place, &command, overrides))
    });
    answer.unwrap_or_else(|error| {
        // A Codex without hooks ignores the overrides, so passing them is the better guess.
        log::warn!("cannot ask codex for its features: {error}");
        Some(Hashes::new())
    })
}

/// Whether an option of the user's may switch hooks on or off.
fn switches_hooks(argument: &Argument) -> bool {
    let value = argument.value().unwrap_or_default();
    let key = value.split('=').next().unwrap_or_default();
    (argument.is(&["--enable", "--disable"]) || argument.is(CONFIG)) && key.contains("hooks")
}

fn has_hooks_feature(place: &Place, command: &[OsString]) -> anyhow::Result<bool> {
    let says_enabled = |line: &str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        matches!(words[..], ["hooks" | "codex_hooks", .., "true"]).then_some(())
    };
    let args = ["features".into(), "list".into()];
    Ok(ask(place, command, &args, "", says_enabled)?.is_some())
}

/// Whether this Codex has a shared background server, and so `--no-daemon`. 0.98 refuses that
/// option.
pub fn has_daemon(place: &Place, command: &[OsString]) -> bool {
    let is_option = |line: &str| (line.trim() == "--no-daemon").then_some(());
    let answer = cache(place, command, &[])
        .derived("daemon")
        .load_or(|| Ok(ask(place, command, &["--help".into()], "", is_option)?.is_some()));
    answer
        .inspect_err(|error| log::warn!("cannot ask codex for its options: {error}"))
        .unwrap_or(false)
}

/// Its key is all that could change Codex's answer: the program, its policy and its settings.
fn cache(place: &Place, command: &[OsString], overrides: &[String]) -> Cache {
    let programs: Vec<_> = command.iter().map(|word| Stamp::at(word).digest).collect();
    let home = home::folder(place);
    let policy = [Path::new("/etc/codex"), &home].map(|folder| {
        ["requirements.toml", "managed_config.toml"].map(|name| Stamp::at(folder.join(name)).digest)
    });
    let features = [home.clone(), place.root.join(".codex"), "/etc/codex".into()]
        .map(|folder| settings::toml(&folder.join("config.toml"))["features"].to_string());
    let key = (command, programs, policy, features, overrides);
    Cache::of_user(&place.env, "codex", key)
}

/// Asks Codex's app server for the hashes of our hooks. The result is as for [`hooks`].
fn list_hooks(place: &Place, command: &[OsString], overrides: &[String]) -> Option<Hashes> {
    let overrides = overrides
        .iter()
        .flat_map(|value| ["-c".into(), value.into()]);
    let args: Vec<OsString> = overrides.chain(["app-server".into()]).collect();
    let client = json!({"name": "ctxsup", "version": env!("CARGO_PKG_VERSION")});
    let requests = [
        json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {"cwds": [place.cwd.to_string_lossy()]}}),
    ];
    let input: String = requests
        .iter()
        .map(|request| format!("{request}\n"))
        .collect();
    let reply = ask(place, command, &args, &input, |line| {
        serde_json::from_str(line)
            .ok()
            .filter(|r: &Value| r["id"] == 2)
    });
    let reply = reply.ok().flatten().unwrap_or_default();
    let Some(hooks) = reply["result"]["data"][0]["hooks"].as_array() else {
        return Some(Hashes::new());
    };
    let ours = hooks
        .iter()
        .filter(|hook| hook["source"] == "sessionFlags" && hook["enabled"] != false);
    let hashes: Hashes = ours
        .filter_map(|hook| {
            Some((
                hook["key"].as_str()?.into(),
                hook["currentHash"].as_str()?.into(),
            ))
        })
        .collect();
    // A policy that allows managed hooks only, or a version without the prompt event, leaves ours
    // out of the list.
    hashes
        .keys()
        .any(|key| key.contains(":user_prompt_submit:"))
        .then_some(hashes)
}

/// Runs Codex until `answer` accepts a line of its output, or the output ends.
fn ask<T>(
    place: &Place,
    command: &[OsString],
    args: &[OsString],
    input: &str,
    answer: impl Fn(&str) -> Option<T>,
) -> anyhow::Result<Option<T>> {
    let mut child = Command::new(&command[0])
        .args(&command[1..])
        .args(args)
        .current_dir(&place.cwd)
        .env_clear()
        .envs(place.env.vars())
        .process_group(0)
        .stdin(if input.is_empty() {
            Stdio::null()
        } else {
            Stdio::piped()
        })
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(stdin) = &mut child.stdin {
        // The write fails if Codex has already ended. That shows below, as the end of its output.
        let _ = stdin.write_all(input.as_bytes());
    }
    let (sender, lines) = mpsc::channel();
    if let Some(stdout) = child.stdout.take() {
        std::thread::spawn(move || {
            BufReader::new(stdout)
                .lines()
                .map_while(Result::ok)
                .try_for_each(|l| sender.send(l))
        });
    }
    let deadline = Instant::now() + ANSWER_TIMEOUT;
    let found = loop {
        match lines
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .map(|line| answer(&line))
        {
            Ok(None) => {}
            Ok(found) => break Ok(found),
            Err(RecvTimeoutError::Disconnected) => break Ok(None),
            Err(RecvTimeoutError::Timeout) => {
                break Err(anyhow::anyhow!("no answer in {ANSWER_TIMEOUT:?}"));
            }
        }
    };
    // The npm package is a wrapper around the real program, so the whole process group is killed.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    child.wait()?;
    found
}
