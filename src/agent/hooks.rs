//! Declaring our hook to a CLI.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

/// A CLI gives up on our hook after this long. Codex allows no more for some events. The hook has a
/// shorter deadline of its own.
pub const TIMEOUT_SECONDS: u64 = 3;

/// Which events a CLI runs our hook for, and how the hook is declared.
pub struct HookSpec {
    /// The events that both `install` and a supervised launch declare: first the prompt, then
    /// whatever resets a conversation, the end of a turn, tool calls and subagents.
    pub events: &'static [&'static str],
    /// The event for the CLI's exit. Only `install` declares it, because a supervisor sees the
    /// process end.
    pub exit_event: &'static str,
    /// The events that only change a session's status. Only a supervised launch declares them.
    pub status_events: &'static [&'static str],
    /// Builds the entry in an event's list of hooks that runs a shell command.
    pub group: fn(event: &str, command: &str) -> Value,
    /// A second environment variable for the supervisor's socket, if the CLI can remove
    /// `CTXSUP_SOCKET` from a hook's environment.
    pub extra_socket_var: Option<&'static str>,
}

impl HookSpec {
    pub fn installed_events(&self) -> impl Iterator<Item = &'static str> {
        self.events.iter().copied().chain([self.exit_event])
    }

    pub fn supervised_events(&self) -> impl Iterator<Item = &'static str> {
        self.events.iter().chain(self.status_events).copied()
    }

    /// The text of a `hooks.json` for a supervised launch.
    pub fn supervised_file(&self, command: &str) -> String {
        let mut events = Map::new();
        for event in self.supervised_events() {
            events.insert(event.to_owned(), json!([(self.group)(event, command)]));
        }
        format!("{:#}\n", json!({ "hooks": events }))
    }
}

/// The shell command that runs the hook of the ctxsup at `exe` for the CLI called `agent`.
pub fn command(agent: &str, exe: &Path) -> Result<String> {
    Ok(format!("{} hook {agent}", shell_word(exe)?))
}

/// The path of a program, quoted for the shell.
pub fn shell_word(exe: &Path) -> Result<String> {
    let quoted = exe.to_str().and_then(|exe| shlex::try_quote(exe).ok());
    let quoted = quoted.with_context(|| format!("cannot name {} in a hook", exe.display()))?;
    Ok(quoted.into_owned())
}
