//! The description of one launch. Building one starts and records no session.

use std::ffi::OsString;

use anyhow::Result;

use super::worktree::Prepared;
use crate::agent::{Agent, Route};
use crate::append::Source;
use crate::config::Config;
use crate::notice::Notice;
use crate::place::Place;
use crate::store::Session;

pub struct LaunchPlan {
    /// The agent runs in `place.cwd`, with the environment `place.env`.
    pub place: Place,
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
    /// The worktree that was prepared for this launch. A new one is removed if the launch fails.
    pub worktree: Option<Prepared>,
}

impl LaunchPlan {
    /// Has the agent run in a worktree, with that worktree's config.
    pub fn move_into(&mut self, mut worktree: Prepared) -> Result<()> {
        self.place = worktree.place.clone();
        self.config = Config::load(&self.place)?;
        self.notices.append(&mut worktree.notices);
        let kind = if worktree.is_new() { "new" } else { "existing" };
        let folder = self.place.cwd.display();
        self.notices.push(Notice::Note(format!(
            "working in the {kind} worktree {folder}"
        )));
        self.worktree = Some(worktree);
        Ok(())
    }
}

/// What a fork is made from.
pub struct Parent {
    /// The id of the session whose pins and mutes the fork starts with.
    pub session: String,
    /// The CLI's id of the conversation.
    pub conversation: String,
}

/// The session that a launch belongs to.
pub enum SessionSpec {
    New {
        /// With `None`, the session is named after its worktree's branch, or its agent.
        name: Option<String>,
        /// The appends as they were loaded. They are stored for `resume` and `--session-restore`.
        appends: Vec<Source>,
        /// `None` unless the session is a fork.
        parent: Option<Parent>,
    },
    /// A session that has ended. It keeps its id, its history and its ledger.
    Stored(Box<Session>),
}
