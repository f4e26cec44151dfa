//! The description of one launch. It is plain data: building one starts and records nothing.

use std::ffi::OsString;

use super::notice::Notice;
use crate::agent::{Agent, Route};
use crate::append::Source;
use crate::config::Config;
use crate::paths::Paths;
use crate::store::Session;

pub struct LaunchSpec {
    /// The agent runs in `paths.cwd`, with the environment that `paths` holds.
    pub paths: Paths,
    pub config: Config,
    pub agent: Agent,
    pub session: SessionSpec,
    /// The agent's own arguments, without those that ctxsup adds.
    pub args: Vec<OsString>,
    /// The route that the user asked for. With `None`, the hook is used if the agent runs it.
    pub route: Option<Route>,
    /// The merged text to append to the agent's instructions.
    pub append: Option<String>,
    /// The replacement for the agent's own system prompt.
    pub system_prompt: Option<String>,
    /// What to tell the user before the agent starts.
    pub notices: Vec<Notice>,
    /// Whether the session stays in the background.
    pub detached: bool,
}

/// The session that a launch belongs to.
pub enum SessionSpec {
    New {
        /// With `None`, the session is named after its agent, with a number.
        name: Option<String>,
        /// The appends as they were loaded. They are stored for `resume` and `--session-restore`.
        appends: Vec<Source>,
    },
    /// A session that has ended. It keeps its id, its history and its ledger.
    Stored(Box<Session>),
}
