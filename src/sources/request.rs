//! What the sources are asked.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::held::Held;
use super::skip_tag::has_skip_tag;
use crate::agent::tools::{Action, Ran};
use crate::agent::{Agent, Event, EventKind};
use crate::place::Place;
use crate::rules::step::Step;
use crate::rules::watchlist;
use crate::store::{Conversation, Steering};
use crate::text::MAX_BYTES_PER_UNIT;

/// The hooks that one prompt runs all start within this time.
pub const SAME_PROMPT_MS: i64 = 5000;
/// Opening a project must leave this much of an event's time for ranking.
const RANKING_RESERVE: Duration = Duration::from_millis(400);
/// A trigger without a text waits no longer than this for the rules to be found.
const RULES_TIMEOUT: Duration = Duration::from_secs(1);

/// The occasion on which context may be sent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger<'a> {
    /// The user submitted this text.
    Prompt(&'a str),
    /// A prompt that must get nothing from the project: it is empty, the CLI wrote it, or the user
    /// put `#skip` in it.
    SkippedPrompt,
    /// Tool calls have ended. [`Request::files`] has what they touched.
    ToolCall,
    /// A call is about to run. Whatever is sent holds it.
    Hold,
    /// The user approved a plan with this text.
    Plan(&'a str),
    /// A subagent is given this task.
    Task(&'a str),
    /// A subagent starts, and the CLI does not say what for.
    SubagentStart,
}

impl<'a> Trigger<'a> {
    /// `None` for most events.
    pub fn of(event: &'a Event) -> Option<Self> {
        match &event.kind {
            EventKind::Prompt(prompt) if prompt.trim().is_empty() || has_skip_tag(prompt) => {
                Some(Self::SkippedPrompt)
            }
            EventKind::Prompt(prompt) => Some(Self::Prompt(prompt)),
            EventKind::Calling(_) => Some(Self::Hold),
            EventKind::Tools(calls) => {
                Some(calls.plan.as_deref().map_or(Self::ToolCall, Self::Plan))
            }
            EventKind::Briefing(briefing) if !briefing.task.trim().is_empty() => {
                Some(Self::Task(&briefing.task))
            }
            EventKind::Briefing(briefing) if !briefing.is_ahead => Some(Self::SubagentStart),
            _ => None,
        }
    }

    /// The words that docs are ranked by.
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Prompt(text) | Self::Plan(text) | Self::Task(text) => Some(text),
            Self::SkippedPrompt | Self::ToolCall | Self::Hold | Self::SubagentStart => None,
        }
    }

    /// By when the project must be open, if the answer is due at `deadline`.
    pub fn open_by(self, deadline: Instant) -> Instant {
        match self.text() {
            Some(_) => deadline - RANKING_RESERVE,
            None => deadline.min(Instant::now() + RULES_TIMEOUT),
        }
    }
}

/// An event that has been recorded and now waits for its answer.
pub struct Request<'a> {
    pub event: &'a Event,
    pub trigger: Trigger<'a>,
    pub agent: Agent,
    /// Where the session or subagent works.
    pub place: Place,
    /// The folder that the agent is in at this moment, which may lie anywhere below or beside that.
    pub cwd: PathBuf,
    /// The DB's row for the context that the answer goes to.
    pub context: Conversation,
    /// The files that the agent has just touched, from the project's root.
    pub files: Vec<String>,
    pub outlook: Outlook,
    /// For a subagent's start, the docs that were picked for its task beforehand.
    pub briefed: Vec<String>,
    /// What the model already has. A source uses it to avoid needless work; the packer checks
    /// again, because a parallel hook may have sent something in the meantime.
    pub held: Held,
    /// The docs that the user has pinned or muted.
    pub steering: Steering,
    /// When the event came, in the DB's unit.
    pub now: i64,
    pub open_by: Instant,
    pub deadline: Instant,
    /// Set for `ctxsup select` and `ctxsup eval`, which wait for every answer.
    pub rehearsal: Option<&'a Rehearsal>,
}

/// What the agent is about to do.
#[derive(Default)]
pub struct Outlook {
    pub actions: Vec<Action>,
    pub commands: Vec<Ran>,
    /// The files and folders that its work is in, from the project's root.
    pub files: Vec<String>,
    /// Whether it does more than read.
    pub is_at_work: bool,
    /// For a hold: the steps that are owed, and whether the call must wait for one that was held.
    pub steps: Vec<Step>,
    pub waits_for_another: bool,
}

impl Outlook {
    pub fn has_command(&self, starts: &[String]) -> bool {
        starts.iter().any(|start| {
            self.commands
                .iter()
                .any(|ran| watchlist::starts_with(ran, start))
        })
    }
}

pub struct Rehearsal {
    /// Whether to give a reason for every doc, which costs time.
    pub explains: bool,
    /// The conversation's earlier prompts, since it has no transcript.
    pub earlier_prompts: Vec<String>,
}

impl Request<'_> {
    /// The most UTF-16 units that are sure to get through with the result of the event's tool
    /// calls.
    pub fn room_in_result(&self) -> usize {
        match &self.event.kind {
            EventKind::Tools(calls) => calls
                .room
                .map_or(usize::MAX, |bytes| bytes / MAX_BYTES_PER_UNIT),
            _ => usize::MAX,
        }
    }
}
