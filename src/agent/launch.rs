//! What goes into a launch and what comes out. Each CLI turns the user's command line into one that
//! has our hook and their one-off instructions in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::options::Grammar;
use crate::files::write_private;
use crate::notice::Notice;
use crate::place::Place;

/// How a CLI is started, and how its command line is read.
pub struct LaunchSpec {
    pub grammar: Grammar,
    /// The options that are not passed again on resume, because they hold a prompt, pick a
    /// conversation, or start the CLI without a terminal.
    pub one_launch_options: &'static [&'static str],
    /// The argument that reopens a conversation when the conversation's id follows it.
    pub resume_word: &'static str,
    /// The conversation that a command line reopens or forks, where it names one.
    pub named_conversation: fn(args: &[OsString]) -> Option<String>,
    /// The whole command line that starts a new conversation from a copy of another.
    pub fork_args: fn(&Fork) -> Result<Vec<OsString>>,
    /// Adds a prompt to a command line, for the CLI to submit once it has started.
    pub add_prompt: fn(args: &mut Vec<OsString>, prompt: &str),
    /// Whether docs can be pasted through tmux when hooks do not work.
    pub has_tmux_route: bool,
    pub prepare: fn(&Launch) -> Result<Invocation>,
    /// Finds out whether the CLI would run our hook, without launching it.
    pub hook_support: fn(&Place, command: &[OsString], exe: &Path) -> Result<HookSupport>,
    /// The folder outside ctxsup's own in which `prepare` leaves files for one session.
    pub extra_session_folder: Option<fn(&Place, session: &str) -> PathBuf>,
}

/// A conversation to fork.
pub struct Fork<'a> {
    pub conversation: &'a str,
    pub transcript: Option<&'a Path>,
    /// The folder that the fork works in.
    pub folder: &'a Path,
    /// The options that the forked session was started with.
    pub options: &'a [OsString],
}

/// Whether a CLI would run our hook. Where it would not, the text gives the cause.
pub enum HookSupport {
    Works,
    /// Docs go through tmux instead.
    FallsBackToTmux(String),
    /// The CLI gets no docs.
    Blocked(String),
}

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
    pub place: &'a Place,
    pub session: &'a str,
    /// This program, for the hook to run.
    pub exe: &'a Path,
    /// The agent's program and the arguments that belong to it.
    pub command: &'a [OsString],
    pub args: &'a [OsString],
    /// The route that the user asked for.
    pub route: Option<Route>,
    /// The appended instructions.
    pub append: Option<&'a str>,
    pub system_prompt: Option<&'a str>,
}

pub struct Invocation {
    /// The arguments that follow [`Launch::command`].
    pub args: Vec<OsString>,
    pub env: Vec<(OsString, OsString)>,
    pub route: Route,
    /// The appended instructions, if the CLI could not be given them at launch. They then go with
    /// the first prompt.
    pub deferred_append: Option<String>,
    /// Notes and warnings to print, each a whole line.
    pub notices: Vec<Notice>,
}

impl Launch<'_> {
    /// Writes an owner-only file that lasts as long as the session runs.
    pub(super) fn hand_over(&self, name: &str, text: &str) -> Result<PathBuf> {
        let file = self.place.env.session_files(self.session).join(name);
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
            deferred_append: None,
            notices: Vec::new(),
        }
    }

    /// Warns that `cause` keeps the CLI from running our hook. `lost` says what it will not get.
    pub(super) fn warn_of_blocked_hook(&mut self, agent: &str, cause: &str, lost: &str) {
        self.notices.push(Notice::Warning(format!(
            "{agent} cannot run ctxsup's hook ({cause}), so it will get no {lost}"
        )));
    }
}
