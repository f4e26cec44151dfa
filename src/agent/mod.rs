//! What ctxsup knows about the three agent CLIs.

mod claude;
pub mod codex;
pub mod codex_files;
mod codex_probe;
pub mod codex_rollout;
pub mod codex_screen;
mod event;
pub mod folders;
mod gemini;
pub mod hooks;
pub mod install;
pub mod instructions;
mod launch;
mod options;
pub mod payload;
pub mod screen;
pub mod settings;
pub mod transcript;

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::paths::Paths;
pub use event::{ContextId, Event, EventKind, StartReason};
pub use launch::{Invocation, Launch, Route};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    #[default]
    Claude,
    Gemini,
    Codex,
}

impl Agent {
    pub const ALL: [Self; 3] = [Self::Claude, Self::Gemini, Self::Codex];

    /// The name on our command line, which is also the program's name on `PATH`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Gemini => "gemini",
            Self::Codex => "codex",
        }
    }

    /// The folder with the user's settings for this CLI.
    pub fn home(self, paths: &Paths) -> PathBuf {
        let folder = |name: &str| paths.var(name).map(|value| paths.cwd.join(value));
        match self {
            Self::Claude => {
                folder("CLAUDE_CONFIG_DIR").unwrap_or_else(|| paths.home.join(".claude"))
            }
            Self::Gemini => folder("GEMINI_CLI_HOME")
                .unwrap_or_else(|| paths.home.clone())
                .join(".gemini"),
            Self::Codex => folder("CODEX_HOME").unwrap_or_else(|| paths.home.join(".codex")),
        }
    }

    /// The program, as found on `PATH`, and the arguments that the user's config puts after it.
    pub fn command(self, paths: &Paths, config: &Config) -> anyhow::Result<Vec<OsString>> {
        let configured = match self {
            Self::Claude => &config.agents.claude.command,
            Self::Gemini => &config.agents.gemini.command,
            Self::Codex => &config.agents.codex.command,
        };
        let name = configured.first().map_or(self.name(), String::as_str);
        let Some(program) = paths.program(name) else {
            let fix = match configured.is_empty() {
                true => format!("install it with `npm install -g {}`", self.package()),
                false => format!(
                    "correct `agents.{self}.command` in {}",
                    paths.user_config().display()
                ),
            };
            anyhow::bail!("{name} is not installed, or not on PATH\nhint: {fix}");
        };
        Ok([program.into()]
            .into_iter()
            .chain(configured.iter().skip(1).map(OsString::from))
            .collect())
    }

    fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Gemini => "@google/gemini-cli",
            Self::Codex => "@openai/codex",
        }
    }

    /// Whether the user has told this CLI not to trust the working directory.
    pub fn distrusts(self, paths: &Paths) -> bool {
        match self {
            // Claude runs no hook until the folder is trusted.
            Self::Claude => false,
            Self::Gemini => gemini::distrusts(paths),
            Self::Codex => codex::distrusts(paths),
        }
    }

    /// Whether the CLI drops context with no event at all, so that only its transcript can vouch for a doc.
    pub fn forgets_silently(self) -> bool {
        self == Self::Gemini
    }
}

impl std::str::FromStr for Agent {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name)
            .ok_or_else(|| anyhow::anyhow!("unknown agent `{name}`"))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}
