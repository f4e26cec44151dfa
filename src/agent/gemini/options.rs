//! Gemini CLI's command line.

use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::agent::launch::Fork;
use crate::agent::options::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    switches: &[
        "--accept-raw-output-risk",
        "--acp",
        "-d",
        "--debug",
        "--raw-output",
        "-s",
        "--sandbox",
        "--screen-reader",
        "--skip-trust",
        "-y",
        "--yolo",
    ],
    commands: &[],
    one: &[
        "-m",
        "--model",
        "-p",
        "--prompt",
        "-i",
        "--prompt-interactive",
        "--approval-mode",
        "--session-file",
        "--session-id",
        "-o",
        "--output-format",
        "-e",
        "--extensions",
        "--policy",
        "--admin-policy",
        "--allowed-mcp-server-names",
        "--allowed-tools",
        "--include-directories",
    ],
    optional: &["-r", "--resume", "-w", "--worktree"],
    many: &[],
};

/// Options that hold a prompt, pick a conversation, or make the launch one without a terminal.
pub const ONE_LAUNCH: &[&str] = &[
    "-p",
    "--prompt",
    "-i",
    "--prompt-interactive",
    "-r",
    "--resume",
    "--session-file",
    "--session-id",
    "-w",
    "--worktree",
    "-o",
    "--output-format",
];

/// The conversation that these arguments reopen, where they name one.
pub fn named_conversation(args: &[OsString]) -> Option<String> {
    GRAMMAR.first_value(args, &["-r", "--resume"])
}

/// Gemini has no fork, but it imports a transcript under a new id.
pub fn fork_args(fork: &Fork) -> Result<Vec<OsString>> {
    let transcript = fork.transcript.filter(|file| file.is_file());
    let transcript = transcript.context("gemini has no saved transcript of this conversation")?;
    Ok([&["--session-file".into(), transcript.into()], fork.options].concat())
}

/// The prompt is joined to its option, so that it may start with a dash.
pub fn add_prompt(args: &mut Vec<OsString>, prompt: &str) {
    args.insert(0, format!("--prompt-interactive={prompt}").into());
}
