//! What a source is asked, and what it answers.

use std::path::Path;
use std::time::Instant;

use super::candidate::Candidate;
use super::held::Held;
use crate::agent::Agent;
use crate::llm::Consultation;
use crate::place::Place;
use crate::store::Steering;
use crate::store::selector_calls::CallFailure;

/// The occasion on which context may be sent.
#[derive(Clone, Debug, PartialEq)]
pub enum Trigger<'a> {
    /// The user submitted this text.
    Prompt(&'a str),
    /// A prompt that must get nothing from the project: it is empty, the CLI wrote it, or the user
    /// put `#skip` in it.
    SkippedPrompt,
    /// Tool calls have ended. [`Request::files`] has what they touched.
    ToolCall,
    /// The user approved a plan with this text.
    Plan(&'a str),
    /// A subagent is given this task. Without `with_rules`, the rules that always apply are left to
    /// the [`Trigger::SubagentStart`] that follows.
    Task { text: &'a str, with_rules: bool },
    /// A subagent starts, and the CLI does not say what for.
    SubagentStart,
}

/// A trigger, together with what its conversation and session bring to it.
pub struct Request<'a> {
    pub trigger: &'a Trigger<'a>,
    pub agent: Agent,
    /// The DB's id of the context that the answer goes to.
    pub context: i64,
    /// The CLI's record of the conversation.
    pub transcript: Option<&'a Path>,
    /// The paths that a model chose in the background, and that are now to be sent.
    pub chosen: &'a [String],
    /// Whether that model is left alone for now, because it refused a call or keeps failing.
    pub selector_is_paused: bool,
    /// The folder that the agent is in at this moment.
    pub cwd: &'a Path,
    /// Where the session or subagent works, with the root of its project.
    pub place: &'a Place,
    /// The files that the agent has just touched, from the project's root.
    pub files: &'a [String],
    /// What the model already has. A source uses it to avoid needless work; the packer checks
    /// again, because a parallel hook may have sent something in the meantime.
    pub held: &'a Held,
    /// The docs that the user has pinned or muted.
    pub steering: &'a Steering,
    /// The [`Proposal::subject`] of the conversation's last prompt that had one.
    pub previous_subject: &'a [String],
    /// False in a folder that the user has told the CLI not to trust. Only the user's own docs and
    /// resources may be sent there.
    pub project_is_trusted: bool,
    /// The most text that one delivery may hold, in UTF-16 units.
    pub budget: usize,
    pub deadline: Instant,
}

#[derive(Default)]
pub struct Proposal {
    /// The most important first.
    pub candidates: Vec<Candidate>,
    /// A few search terms that say what the prompt was about. They are stored with the
    /// conversation, so that a follow-up such as "and for orders too" can be understood.
    pub subject: Vec<String>,
    pub call: Option<Call>,
}

/// A call to the LLM selector.
pub enum Call {
    /// The source has waited for the answer, or for this failure.
    Ended(Option<CallFailure>),
    /// It is to be made in the background. If it fails, the paths in `fallback` count as chosen.
    Due {
        consultation: Consultation,
        fallback: Vec<String>,
    },
}

impl From<Vec<Candidate>> for Proposal {
    fn from(candidates: Vec<Candidate>) -> Self {
        Self {
            candidates,
            ..Self::default()
        }
    }
}

pub trait Source {
    /// This cannot fail: a source logs its own faults and proposes what it still can, so that one
    /// broken source does not cost the others their turn.
    fn propose(&mut self, request: &Request) -> Proposal;
}
