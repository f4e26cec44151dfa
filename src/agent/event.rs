//! What happened in a conversation, described the same way for every CLI.
//!
//! Each CLI's folder turns its own hook payloads into these types. Nothing above the `agent` module
//! ever sees a payload.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::tools::Ran;
use crate::text;

/// How the id starts that stands in for a subagent's own.
pub const UNNAMED_SUBAGENT: &str = "call-";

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

impl Event {
    /// The tool calls that have ended, or the one that is about to run.
    pub fn calls(&self) -> Option<&ToolCalls> {
        match &self.kind {
            EventKind::Calling(calls) | EventKind::Tools(calls) => Some(calls),
            _ => None,
        }
    }

    /// Whether it is a step within a turn, or a subagent's. Such an event can come from any folder,
    /// and the session does not follow it there.
    pub fn is_within_turn(&self) -> bool {
        self.calls().is_some() || self.context.subagent.is_some()
    }

    /// A number that is the same in every hook that one prompt runs, and differs between prompts.
    pub fn fingerprint(&self) -> i64 {
        let turn = text::hash([self.context.conversation.as_str(), &self.turn].concat());
        let words = match &self.kind {
            EventKind::Prompt(prompt) => text::hash(prompt),
            EventKind::Briefing(briefing) => text::hash(&briefing.task),
            _ => 0,
        };
        (turn ^ words).cast_signed()
    }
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

    /// Makes this the context of a subagent whose id is not known, such as one that has yet to
    /// start. `call` tells it from the others. Its transcript later shows what it was given.
    pub(super) fn for_unnamed_subagent(self, call: &str) -> Self {
        let subagent = format!("{UNNAMED_SUBAGENT}{:08x}", text::hash(call) >> 32);
        Self {
            subagent: Some(subagent),
            ..self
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
    /// A summary replaces some of the history, and only the transcript can show how much.
    Compacting,
    /// A tool call is about to run, and can still be held.
    Calling(ToolCalls),
    /// One or more tool calls have ended, and the model is about to see their results.
    Tools(ToolCalls),
    /// A subagent is about to make its first request. The event's context is the subagent's.
    Briefing(Briefing),
    /// A turn goes on, for example after the user approved a tool call.
    Working,
    /// The agent needs the user's answer.
    Waiting,
    /// The agent has given its last answer. A Stop hook of the user's may still send it back.
    Finished,
    /// The same, but subagents are at work in the background, and it goes on when they report.
    Delegated,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCalls {
    /// The files that were read, edited or created.
    pub files: Vec<TouchedFile>,
    /// The writes and the commands among them, in order.
    pub deeds: Vec<Deed>,
    /// For a call that is about to run, a text that is the same in each hook that it runs.
    pub id: String,
    /// The text of a plan that the user has just approved.
    pub plan: Option<String>,
    /// The most bytes that a reply can add, where the CLI would cut or drop a longer one.
    pub room: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TouchedFile {
    /// It is absolute unless the payload names no working directory.
    pub path: PathBuf,
    /// Whether a call created, changed or moved it.
    pub is_written: bool,
    /// The hash of the file's text, if it may be a doc and the model was shown all of it.
    pub shown_whole: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    Wrote(PathBuf),
    Ran(Ran),
}

/// A CLI may brief one subagent in two events, of which one has the task.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Briefing {
    /// What the subagent is asked to do. It is empty if this event does not say.
    pub task: String,
    /// Whether the subagent has only been asked for. A reply to this event cannot reach it without
    /// replacing the call's input, which would undo what the user's own hooks do to that.
    pub is_ahead: bool,
    /// Whether the subagent starts with a copy of the main agent's history, and its own transcript
    /// will not show that.
    pub inherits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum StartReason {
    /// A new conversation or a resumed one. In both cases the ledger under its id is right.
    Opened,
    Cleared,
    Forked,
}
