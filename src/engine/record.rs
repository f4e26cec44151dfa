//! Writing an event down: its session's place and status, its turn, and its effect on the ledger.

use std::path::PathBuf;

use anyhow::Result;

use super::ledger::{self, TranscriptNews};
use super::owner::Owner;
use super::skip_tag::has_skip_tag;
use super::window::RepeatWindow;
use crate::agent::{Agent, Event, EventKind};
use crate::place::Place;
use crate::sources::Held;
use crate::store::{Conversation, Status, Tx};
use crate::text;

/// The hooks that one prompt runs all start within this time.
pub const SAME_PROMPT_MS: i64 = 5000;

/// An event, with all that was found out about it before the DB was locked.
pub struct Occurrence<'a> {
    pub agent: Agent,
    pub event: &'a Event,
    pub place: Place,
    pub news: TranscriptNews,
    pub now: i64,
}

pub struct Recorded {
    pub session: String,
    /// The DB's row for the event's context, as it was before the event.
    pub context: Conversation,
    /// The session's new status, if the event implies one.
    pub status: Option<Status>,
    /// Whether the user's last prompt asked to be left alone.
    pub is_skipping: bool,
}

impl Occurrence<'_> {
    pub fn record(&self, tx: &Tx, owner: &Owner, window: &mut RepeatWindow) -> Result<Recorded> {
        let Self { agent, event, .. } = *self;
        let session = owner.session(tx, agent, event, &self.place)?;
        let context = ledger::enter(tx, &session, agent, event)?;
        ledger::update(tx, &context, event, &self.news)?;
        if ledger::loses_history(&event.kind) {
            window.reset(tx, context.id, self.now)?;
        }

        // A subagent neither moves its session nor starts or ends the user's turn.
        if !event.is_within_turn() {
            tx.set_folder(&session, &self.place.cwd)?;
        }
        let mut status = None;
        let mut is_skipping = context.is_skipping;
        if event.context.subagent.is_none() {
            status = status_after(&event.kind, owner);
            match &event.kind {
                EventKind::Prompt(prompt) => {
                    self.count_turn(tx, &context)?;
                    tx.set_unread(&session, false)?;
                    // A prompt that the CLI wrote itself goes on with the user's last one.
                    if !prompt.is_empty() && has_skip_tag(prompt) != is_skipping {
                        is_skipping = !is_skipping;
                        tx.set_skipping(context.id, is_skipping)?;
                    }
                }
                EventKind::Finished if status == Some(Status::Idle) => {
                    tx.set_unread(&session, true)?;
                }
                EventKind::Renamed { from } => self.carry_subject_over(tx, from, &context)?,
                _ => {}
            }
        } else {
            let parent = tx.conversation(agent.name(), &event.context.conversation)?;
            is_skipping = parent.is_some_and(|parent| parent.is_skipping);
        }
        if let Some(status) = status {
            tx.set_status(&session, status)?;
        }
        Ok(Recorded {
            session,
            context,
            status,
            is_skipping,
        })
    }

    /// What the event's context holds now.
    pub fn held(&self, tx: &Tx, recorded: &Recorded, window: &RepeatWindow) -> Result<Held> {
        if self.event.is_within_turn() {
            return ledger::held_by_record(tx, recorded.context.id);
        }
        ledger::held(
            tx,
            self.agent,
            recorded.context.id,
            &self.news,
            window,
            self.now,
        )
    }

    /// The folder that the agent is in at this moment, which may lie anywhere below or beside the
    /// session's.
    pub fn cwd(&self) -> PathBuf {
        let reported = self
            .event
            .cwd
            .as_ref()
            .and_then(|cwd| cwd.canonicalize().ok());
        reported.unwrap_or_else(|| self.place.cwd.clone())
    }

    /// A number that is the same in every hook that one prompt runs, and differs between prompts.
    pub fn key(&self) -> u64 {
        let event = self.event;
        let turn = text::hash([event.context.conversation.as_str(), &event.turn].concat());
        match &event.kind {
            EventKind::Prompt(prompt) => turn ^ text::hash(prompt),
            EventKind::Briefing(briefing) => turn ^ text::hash(&briefing.task),
            _ => turn,
        }
    }

    /// Counts a prompt once, however many hooks it runs.
    fn count_turn(&self, tx: &Tx, conversation: &Conversation) -> Result<()> {
        let key = self.key().cast_signed();
        if let Some((last_key, last_at)) = conversation.prompt
            && last_key == key
            && (self.now - last_at).abs() <= SAME_PROMPT_MS
        {
            return Ok(());
        }
        tx.count_turn(&conversation.session)?;
        tx.set_prompt(conversation.id, key, self.now)
    }

    /// The first prompt was recorded under another id, and the second is ranked with its subject.
    fn carry_subject_over(&self, tx: &Tx, from: &str, to: &Conversation) -> Result<()> {
        match tx.conversation(self.agent.name(), from)? {
            Some(from) if to.terms.is_empty() => tx.set_terms(to.id, &from.terms),
            _ => Ok(()),
        }
    }
}

fn status_after(kind: &EventKind, owner: &Owner) -> Option<Status> {
    match kind {
        // A supervisor ends a turn itself, once it has seen that the agent really has stopped.
        EventKind::Finished | EventKind::Idle if matches!(owner, Owner::Supervisor(_)) => None,
        EventKind::Started(_) | EventKind::Finished | EventKind::Idle => Some(Status::Idle),
        EventKind::Prompt(_) | EventKind::Working | EventKind::Tools(_) | EventKind::Delegated => {
            Some(Status::Working)
        }
        EventKind::Waiting => Some(Status::Waiting),
        EventKind::Ended => Some(Status::Exited),
        EventKind::Compacted
        | EventKind::Compacting
        | EventKind::Briefing(_)
        | EventKind::TranscriptGrew
        | EventKind::Renamed { .. } => None,
    }
}
