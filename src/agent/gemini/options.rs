//! Gemini CLI's command line.

use std::ffi::OsString;

use crate::agent::options::Grammar;

pub const GRAMMAR: Grammar = Grammar {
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
