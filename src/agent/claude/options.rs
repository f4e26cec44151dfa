//! Claude Code's command line.

use std::ffi::OsString;

use anyhow::Result;

use crate::agent::launch::Fork;
use crate::agent::options::Grammar;

pub const GRAMMAR: Grammar = Grammar {
    switches: &[
        "--allow-account-switch",
        "--allow-dangerously-skip-permissions",
        "--ax-screen-reader",
        "--background",
        "--bare",
        "--bg",
        "--brief",
        "-c",
        "--chrome",
        "--continue",
        "--dangerously-skip-permissions",
        "--desktop",
        "--disable-slash-commands",
        "--exclude-dynamic-system-prompt-sections",
        "--fork-session",
        "--forward-subagent-text",
        "--ide",
        "--include-hook-events",
        "--include-partial-messages",
        "--no-chrome",
        "--no-session-persistence",
        "-p",
        "--print",
        "--replay-user-messages",
        "--restricted",
        "--safe-mode",
        "--strict-mcp-config",
        "--tmux",
        "--verbose",
    ],
    commands: &[],
    one: &[
        "--advisor",
        "--agent",
        "--agents",
        "--append-system-prompt",
        "--append-system-prompt-file",
        "--autocompact",
        "--debug-file",
        "--effort",
        "--environment",
        "--fallback-model",
        "--input-format",
        "--json-schema",
        "--max-budget-usd",
        "--max-thinking-tokens",
        "--max-turns",
        "--model",
        "-n",
        "--name",
        "--output-format",
        "--permission-mode",
        "--permission-prompt-tool",
        "--permission-prompts",
        "--plugin-dir",
        "--plugin-url",
        "--remote-control-session-name-prefix",
        "--session-id",
        "--setting-sources",
        "--settings",
        "--system-prompt",
        "--system-prompt-file",
        "--system-prompt-snapshot",
        "--teammate-mode",
    ],
    optional: &[
        "--cloud",
        "-d",
        "--debug",
        "--from-pr",
        "--prompt-suggestions",
        "--remote-control",
        "-r",
        "--resume",
        "--teleport",
        "-w",
        "--worktree",
    ],
    many: &[
        "--add-dir",
        "--allowedTools",
        "--allowed-tools",
        "--betas",
        "--channels",
        "--disallowedTools",
        "--disallowed-tools",
        "--file",
        "--mcp-config",
        "--tools",
    ],
};

/// Options that pick a conversation, or make the launch one without a terminal.
pub const ONE_LAUNCH: &[&str] = &[
    "-c",
    "--continue",
    "-r",
    "--resume",
    "--fork-session",
    "--session-id",
    "--from-pr",
    "--teleport",
    "--cloud",
    "-w",
    "--worktree",
    "--file",
    "-p",
    "--print",
    "--input-format",
    "--output-format",
    "--json-schema",
    "--max-turns",
    "--max-budget-usd",
];

/// The conversation that these arguments reopen, where they name one.
pub fn named_conversation(args: &[OsString]) -> Option<String> {
    GRAMMAR.first_value(args, &["-r", "--resume"])
}

pub fn fork_args(fork: &Fork) -> Result<Vec<OsString>> {
    let ours = ["--resume", fork.conversation, "--fork-session"].map(OsString::from);
    Ok([&ours, fork.options].concat())
}
