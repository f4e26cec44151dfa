//! Writing an event down: its session's place and status, its turn, and its effect on the ledger.

use anyhow::Result;

use super::handle::Engine;
use super::ledger::{self, TranscriptNews};
use super::owner::Owner;
use crate::agent::{Agent, Event, EventKind};
use crate::place::Place;
use crate::sources::{SAME_PROMPT_MS, has_skip_tag};
use crate::store::{Conversation, Session, Status, Tx};

impl Engine {
    /// Returns the DB's row for the event's context, and the session's new status if the event
    /// implies one.
    pub(super) fn record(
        &mut self,
        event: &Event,
        place: &Place,
        news: &TranscriptNews,
        now: i64,
    ) -> Result<(Conversation, Option<Status>)> {
        let (agent, owner) = (self.agent, &self.owner);
        self.store.confirm_handed_over()?;
        self.store.write(|tx| {
            let session = owner.session(tx, agent, event, place)?;
            let mut context = ledger::enter(tx, &session, agent, event)?;
            ledger::update(tx, &context, event, news, now)?;
            tx.release_expired(now)?;

            // A subagent neither moves its session nor starts or ends the user's turn.
            if event.context.subagent.is_some() {
                let parent = tx.conversation(agent.name(), &event.context.conversation)?;
                context.is_skipping = parent.is_some_and(|parent| parent.is_skipping);
                return Ok((context, None));
            }
            if !event.is_within_turn() {
                tx.set_folder(&session, &place.cwd)?;
            }
            let status = status_after(&event.kind, owner);
            match &event.kind {
                EventKind::Prompt(prompt) => begin_turn(tx, &mut context, event, prompt, now)?,

                EventKind::Renamed { from } => take_over(tx, agent, from, &context)?,
                _ => {}
            }
            if let Some(status) = status {
                tx.set_status(&session, status)?;
            }
            if let (Owner::Lone(_), Some(status)) = (owner, status) {
                let turn = match event.kind {
                    EventKind::Finished => Some(Session::STOPPING),
                    _ => (status == Status::Working).then_some(Session::RUNNING),
                };
                tx.set_lone_turn(&session, turn)?;
            }
            Ok((context, status))
        })
    }
}

fn begin_turn(
    tx: &Tx,
    context: &mut Conversation,
    event: &Event,
    prompt: &str,
    now: i64,
) -> Result<()> {
    // A prompt counts once, however many hooks it runs.
    let key = event.fingerprint();
    let is_same = |(last_key, last_at): (i64, i64)| {
        last_key == key && (now - last_at).abs() <= SAME_PROMPT_MS
    };
    if !context.prompt.is_some_and(is_same) {
        tx.count_turn(&context.session)?;
        tx.set_prompt(context.id, key, now)?;
    }
    // A prompt that the CLI wrote itself goes on with the user's last one.
    if !prompt.is_empty() && has_skip_tag(prompt) != context.is_skipping {
        context.is_skipping = !context.is_skipping;
        tx.set_skipping(context.id, context.is_skipping)?;
    }
    tx.set_unread(&context.session, false)
}

/// The first prompt was recorded under a provisional id. Its subject and its calls to a model pass
/// to the real one.
fn take_over(tx: &Tx, agent: Agent, provisional: &str, real: &Conversation) -> Result<()> {
    let Some(provisional) = tx.conversation(agent.name(), provisional)? else {
        return Ok(());
    };
    if real.terms.is_empty() {
        tx.set_terms(real.id, &provisional.terms)?;
    }
    tx.move_calls(provisional.id, real.id)
}

fn status_after(kind: &EventKind, owner: &Owner) -> Option<Status> {
    match kind {
        // A supervisor ends a turn itself, once it has seen that the agent really has stopped.
        EventKind::Finished | EventKind::Idle if matches!(owner, Owner::Supervisor(_)) => None,
        // One of the user's Stop hooks may send it back, which only its transcript will show.
        EventKind::Finished => Some(Status::Working),
        EventKind::Started(_) | EventKind::Idle => Some(Status::Idle),
        EventKind::Prompt(_) | EventKind::Working | EventKind::Tools(_) | EventKind::Delegated => {
            Some(Status::Working)
        }
        EventKind::Waiting => Some(Status::Waiting),
        EventKind::Ended => Some(Status::Exited),
        EventKind::Compacted
        | EventKind::Compacting
        | EventKind::Calling(_)
        | EventKind::Briefing(_)
        | EventKind::TranscriptGrew
        | EventKind::Renamed { .. } => None,
    }
}
