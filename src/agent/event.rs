//! What happened in a conversation, described the same way for every CLI.
//!
//! Each CLI's folder turns its own hook payloads into these types. Nothing above the `agent` module
//! ever sees a payload.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub context: ContextId,
    /// The CLI's id for the turn. Every hook that one prompt runs reports the same id, and so do
    /// the later events of that turn, except in Gemini.
    pub turn: String,
    pub transcript: Option<PathBuf>,
    /// The folder that the agent is in now. It moves when the agent changes directory.
    pub cwd: Option<PathBuf>,
    pub kind: EventKind,
}

/// Whose context window an event is about. A subagent shares its parent's conversation id, but it
/// does not see what the parent was sent, so each of them has a ledger of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ContextId {
    /// The CLI's own session id.
    pub conversation: String,
    /// `None` for the agent that the user talks to.
    pub subagent: Option<String>,
}

impl ContextId {
    /// The context of the agent that the user talks to.
    pub fn main(conversation: impl Into<String>) -> Self {
        Self {
            conversation: conversation.into(),
            subagent: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum EventKind {
    Started(StartReason),
    /// What the user typed. It is empty if the CLI wrote the prompt itself.
    Prompt(String),
    /// The history has been replaced by a summary.
    Compacted,
    /// The user asked for a summary, which may keep the newest turns or fail.
    Compacting,
    /// A turn goes on, for example after the user approved a tool call.
    Working,
    /// The agent needs the user's answer.
    Waiting,
    /// A turn ran to its end.
    Finished,
    /// A turn ended early, or the agent says that it has nothing to do.
    Idle,
    /// The CLI is about to exit.
    Ended,
    /// The transcript has grown. This is how a CLI without hooks shows that a delivery arrived.
    TranscriptGrew,
    /// The conversation was reported under a provisional id, and its real id is now known.
    Renamed {
        from: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StartReason {
    /// A new conversation or a resumed one. In both cases the ledger under its id is right.
    Opened,
    Cleared,
    Forked,
}
