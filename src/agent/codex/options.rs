//! Codex's command line.

use std::ffi::OsString;

use anyhow::Result;

use crate::agent::launch::Fork;
use crate::agent::options::Grammar;

pub(super) const GRAMMAR: Grammar = Grammar {
    switches: &[
        "--all",
        "--approve-for-me",
        "--cloud",
        "--dangerously-bypass-approvals-and-sandbox",
        "--dangerously-bypass-hook-trust",
        "--ephemeral",
        "--full-auto",
        "--json",
        "--last",
        "--no-alt-screen",
        "--no-daemon",
        "--oss",
        "--search",
        "--skip-git-repo-check",
        "--strict-config",
        "--worktree",
        "--yolo",
    ],
    commands: &["e", "exec", "fork", "resume"],
    one: &[
        "-c",
        "--config",
        "--enable",
        "--disable",
        "--remote",
        "--remote-auth-token-env",
        "--env",
        "-m",
        "--model",
        "--local-provider",
        "-p",
        "--profile",
        "-s",
        "--sandbox",
        "-C",
        "--cd",
        "--add-dir",
        "-a",
        "--ask-for-approval",
        "--color",
        "-o",
        "--output-last-message",
        "--output-schema",
    ],
    optional: &[],
    many: &["-i", "--image"],
};

/// Options that belong to a prompt, pick a conversation, or exist only for `codex exec`.
pub(super) const ONE_LAUNCH: &[&str] = &[
    "-i",
    "--image",
    "--last",
    "--all",
    "--worktree",
    "--json",
    "--color",
    "-o",
    "--output-last-message",
    "--output-schema",
    "--skip-git-repo-check",
];

/// The subcommands that take no prompt of ours, in 0.98 and 0.177.
const OTHER_COMMANDS: &str = "a agents app app-server apply archive cloud completion debug delete \
    doctor exec-server features help login logout mcp mcp-server migrate-nfs-db migrate-rollouts \
    plugin queue remote-control review sandbox unarchive update";

pub(super) const CONFIG: &[&str] = &["-c", "--config"];

/// The subcommand and its operands, or the prompt.
fn standing_alone(args: &[OsString]) -> Vec<String> {
    GRAMMAR
        .read(args)
        .into_iter()
        .filter(|argument| argument.name.is_none())
        .flat_map(|a| a.values)
        .collect()
}

fn is_other_command(word: &str) -> bool {
    OTHER_COMMANDS.split(' ').any(|name| name == word)
}

/// Whether these arguments open the input box.
pub fn is_interactive(args: &[OsString]) -> bool {
    match standing_alone(args).first().map(String::as_str) {
        Some("exec" | "e") => false,
        Some(word) => !is_other_command(word),
        None => true,
    }
}

/// The conversation that these arguments reopen or fork, where they name one.
pub fn named_conversation(args: &[OsString]) -> Option<String> {
    match standing_alone(args).as_slice() {
        [command, name, ..] if command == "resume" || command == "fork" => Some(name.clone()),
        _ => None,
    }
}

/// Without `-C`, Codex asks which folder to work in, and suggests the old one.
pub(super) fn fork_args(fork: &Fork) -> Result<Vec<OsString>> {
    let mut args: Vec<OsString> = vec!["fork".into(), fork.conversation.into()];
    args.extend(["-C".into(), fork.folder.into()]);
    args.extend(GRAMMAR.options_only(fork.options, &["-C", "--cd"]));
    Ok(args)
}

/// The conversation that these arguments reopen, if they give its id and not a name.
pub fn resumed(args: &[OsString]) -> Option<String> {
    let is_id = |word: &str| {
        word.len() == 36
            && word
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    standing_alone(args)
        .windows(2)
        .find(|words| words[0] == "resume" && is_id(&words[1]))
        .map(|words| words[1].clone())
}

/// Which argument is the first prompt.
pub fn prompt_position(args: &[OsString]) -> Option<usize> {
    let mut alone = GRAMMAR.read(args);
    alone.retain(|argument| argument.name.is_none());
    let words: Vec<&str> = alone.iter().filter_map(|word| word.value()).collect();
    let after_exec = match words.as_slice() {
        ["exec" | "e", rest @ ..] => rest,
        all => all,
    };
    let prompt = match *after_exec {
        ["resume" | "fork", _conversation, prompt] => prompt,
        ["resume" | "fork", prompt] if GRAMMAR.has(args, &["--last"]) => prompt,
        ["resume" | "fork"] => return None,
        [prompt] if !is_other_command(prompt) => prompt,
        _ => return None,
    };
    // A dash stands for standard input.
    if matches!(prompt.trim(), "" | "-") {
        return None;
    }
    Some(alone.last()?.words.start)
}

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn a_prompt_is_told_from_a_subcommand_and_a_conversation() {
        let position =
            |line: &[&str]| prompt_position(&line.iter().map(OsString::from).collect::<Vec<_>>());
        assert_eq!(position(&["-m", "x", "fix it", "--search"]), Some(2));
        assert_eq!(position(&["exec", "fix it"]), Some(1));
        assert_eq!(position(&["resume", "id", "fix it"]), Some(2));
        assert_eq!(position(&["resume", "--last", "fix it"]), Some(2));
        for line in [
            &["resume", "id"][..],
            &["resume"],
            &["login"],
            &["mcp", "list"],
            &["exec", "-"],
            &["exec"],
            &[],
        ] {
            assert_eq!(position(line), None, "{line:?}");
        }
    }
}
