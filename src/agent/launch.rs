//! Turning the user's command line into one that has our hook and their one-off instructions in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Agent, claude, codex, gemini};
use crate::paths::{Paths, write_private};

/// How context reaches the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    Hook,
    Tmux,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hook => "hook",
            Self::Tmux => "tmux",
        }
    }
}

pub struct Launch<'a> {
    pub paths: &'a Paths,
    pub session: &'a str,
    /// This program, for the hook to run.
    pub exe: &'a Path,
    /// The agent's program and the arguments that belong to it.
    pub command: &'a [OsString],
    pub args: &'a [OsString],
    /// The route that the user asked for.
    pub via: Option<Route>,
    /// The appended instructions.
    pub block: Option<&'a str>,
    pub system_prompt: Option<&'a str>,
}

pub struct Invocation {
    /// All that follows [`Launch::command`].
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub route: Route,
    /// The block, if the CLI could not be given it at launch: it then goes with the first prompt.
    pub preamble: Option<String>,
    /// Whole lines for the user.
    pub notices: Vec<String>,
}

impl Launch<'_> {
    /// Writes an owner-only file that lasts as long as the session runs.
    pub(super) fn hand_over(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.paths.session_files(self.session).join(name);
        write_private(&file, text.as_bytes())?;
        Ok(file)
    }
}

impl Invocation {
    pub(super) fn new(route: Route) -> Self {
        Self {
            args: Vec::new(),
            env: Vec::new(),
            route,
            preamble: None,
            notices: Vec::new(),
        }
    }
}

impl Agent {
    pub fn check_route(self, via: Option<Route>) -> Result<()> {
        if via == Some(Route::Tmux) && self != Self::Codex {
            bail!(
                "`--via tmux` works with codex only\nhint: {self} gets its docs through its hook; leave the flag out"
            );
        }
        Ok(())
    }

    pub fn invocation(self, launch: &Launch) -> Result<Invocation> {
        let mut invocation = match self {
            Self::Codex => return codex::invocation(launch),
            Self::Claude => claude::invocation(launch)?,
            Self::Gemini => gemini::invocation(launch)?,
        };
        if let Some(cause) = self.hook_obstacle(launch.paths, launch.args) {
            let lost = if self == Self::Gemini && launch.block.is_some() {
                "docs or appended text"
            } else {
                "docs"
            };
            invocation.notices.push(format!(
                "warning: {self} cannot run ctxsup's hook ({cause}), so it will get no {lost}"
            ));
        }
        invocation.args.extend_from_slice(launch.args);
        Ok(invocation)
    }

    /// What keeps Claude or Gemini from running our hook, if anything does.
    pub fn hook_obstacle(self, paths: &Paths, args: &[OsString]) -> Option<String> {
        match self {
            Self::Claude => claude::obstacle(paths, args),
            Self::Gemini => gemini::obstacle(paths, args),
            // Codex has a second route.
            Self::Codex => None,
        }
    }

    /// Removes what [`Agent::invocation`] wrote for one session.
    pub fn clean_up(self, paths: &Paths, session: &str) {
        // Most sessions have no such files.
        let _ = std::fs::remove_dir_all(paths.session_files(session));
        if self == Self::Gemini {
            let _ = std::fs::remove_dir_all(gemini::context_folder(paths, session));
        }
    }

    /// The options worth passing again on resume: no prompt, and nothing that picks a conversation.
    pub fn lasting_options(self, args: &[OsString]) -> Vec<OsString> {
        match self {
            Self::Claude => claude::GRAMMAR.options_only(args, claude::ONE_LAUNCH),
            Self::Gemini => gemini::GRAMMAR.options_only(args, gemini::ONE_LAUNCH),
            Self::Codex => codex::GRAMMAR.options_only(args, codex::ONE_LAUNCH),
        }
    }

    /// The arguments that reopen a conversation.
    pub fn resume_args(self, conversation: &str) -> [OsString; 2] {
        [
            if self == Self::Codex {
                "resume"
            } else {
                "--resume"
            }
            .into(),
            conversation.into(),
        ]
    }

    /// The conversation that these arguments reopen or fork, where they name one.
    pub fn named_conversation(self, args: &[OsString]) -> Option<String> {
        let grammar = match self {
            Self::Claude => claude::GRAMMAR,
            Self::Gemini => gemini::GRAMMAR,
            Self::Codex => {
                let words = codex::standing_alone(args);
                return words
                    .get(1)
                    .filter(|_| matches!(words[0].as_str(), "resume" | "fork"))
                    .cloned();
            }
        };
        Some(
            grammar
                .read(args)
                .iter()
                .find(|argument| argument.is(&["-r", "--resume"]))?
                .value()?
                .to_owned(),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lasting(agent: Agent, line: &[&str]) -> Vec<OsString> {
        agent.lasting_options(&line.iter().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn resume_keeps_the_options_and_never_a_prompt() {
        assert_eq!(
            lasting(Agent::Claude, &["--model", "opus", "-c", "--verbose", "go"]),
            ["--model", "opus", "--verbose"]
        );
        assert_eq!(
            lasting(
                Agent::Gemini,
                &["-i", "go", "-y", "--resume", "3", "--prompt=go"]
            ),
            ["-y"]
        );
        assert_eq!(
            lasting(
                Agent::Codex,
                &["resume", "--last", "-c", "a=1", "go", "-i", "x.png"]
            ),
            ["-c", "a=1"]
        );
    }
}
