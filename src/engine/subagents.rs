//! Getting a task's docs to its subagent, without changing the call that starts it.
//!
//! Claude tells of the task before the subagent has an id, so the picked docs wait in the DB for
//! the subagent's start. Where that is ambiguous, and always in Gemini, the task is read from the
//! subagent's own transcript at its first tool call.

use anyhow::Result;

use crate::agent::{Agent, Event, EventKind};
use crate::logfile::log_error;
use crate::sources::{Proposal, Request, Trigger};
use crate::store::{Conversation, Store};

/// Keeps what was picked for a subagent that has only been asked for.
pub fn keep_for_start(request: &Request, proposal: &Proposal, store: &mut Store) -> Result<()> {
    let context = &request.event.context;
    let call = context.subagent.as_deref().unwrap_or_default();
    let picks = proposal
        .selection
        .docs
        .iter()
        .filter(|pick| !pick.doc.when.always);
    let paths: Vec<String> = picks.map(|pick| pick.doc.path.clone()).collect();
    store.write(|tx| {
        tx.save_briefing(
            &context.conversation,
            call,
            request.now,
            &paths,
            &proposal.subject,
        )
    })
}

/// Adds to the request for a subagent's start what [`keep_for_start`] kept.
pub fn take_at_start(request: &mut Request, store: &mut Store) -> Result<()> {
    if request.trigger == Trigger::SubagentStart {
        let conversation = &request.event.context.conversation;
        (request.briefed, request.context.terms) =
            store.write(|tx| tx.take_briefing(conversation, request.now))?;
    }
    Ok(())
}

/// The subagent's task, if the event is its first tool call.
pub fn task_at_first_call(
    agent: Agent,
    event: &Event,
    context: &Conversation,
    store: &mut Store,
    now: i64,
) -> Option<String> {
    let is_first_call = event.context.subagent.is_some()
        && matches!(event.kind, EventKind::Tools(_))
        && context.prompt.is_none();
    let transcript = event.transcript.as_deref().filter(|_| is_first_call)?;
    let task = agent.spec().turn.task(transcript)?;
    log_error(store.write(|tx| tx.set_prompt(context.id, 0, now)))?;
    Some(task)
}
