//! Keeping the ledger true: what an event and the CLI's transcript say about what a model holds.

use std::collections::HashSet;

use anyhow::Result;

use super::handle::Timing;
use crate::agent::transcript::{Evidence, Trace};
use crate::agent::{Agent, Event, EventKind, StartReason, UNNAMED_SUBAGENT};
use crate::sources::{Held, Request};
use crate::store::{Conversation, Holding, ItemKind, Proof, Store, Tx};

/// A CLI that drops context without telling anyone is sent a doc again whenever its transcript does
/// not show it. The transcript lags behind, so for this long a delivery counts as held regardless.
const REPEAT_WINDOW_MS: i64 = 10_000;

/// The outcome of reading what a transcript has gained since the last event.
#[derive(Default)]
pub struct TranscriptNews {
    /// The stored reading position that this look started from.
    started_from: String,
    /// The reading position to store, as JSON, if it has moved.
    trace: Option<String>,
    /// `None` if the transcript proves nothing, for example because it is missing.
    evidence: Option<Evidence>,
    /// Whether there has been a rewind that the transcript does not show yet.
    pub is_behind_a_rewind: bool,
}

impl TranscriptNews {
    /// Reads on, for the events that need it. No transaction is open while the file is read.
    pub fn read(store: &mut Store, agent: Agent, event: &Event, timing: Timing) -> Result<Self> {
        let is_needed = loses_history(&event.kind) || reconciles(&event.kind);
        let Some(file) = event.transcript.as_deref().filter(|_| is_needed) else {
            return Ok(Self::default());
        };
        let context = &event.context;
        let known = store.read(|tx| {
            tx.context(
                agent.name(),
                &context.conversation,
                context.subagent.as_deref(),
            )
        })?;
        let started_from = known.map(|known| known.trace).unwrap_or_default();
        let before: Trace = serde_json::from_str(&started_from).unwrap_or_default();

        let mut trace = before.clone();
        // A long transcript gets half of the time at most, and is caught up with over several
        // events.
        let evidence = agent.follow_transcript(&mut trace, file, timing.halfway());
        if loses_everything(&event.kind) {
            trace.doubt();
        }
        let trace = if trace == before {
            None
        } else {
            Some(serde_json::to_string(&trace)?)
        };
        Ok(Self {
            started_from,
            trace,
            evidence,
            is_behind_a_rewind: false,
        })
    }

    pub fn has_lost_instructions(&self) -> bool {
        self.evidence
            .as_ref()
            .is_some_and(|it| it.has_lost_instructions)
    }

    fn shows(&self, delivery: &String) -> bool {
        let evidence = self.evidence.as_ref();
        evidence.is_some_and(|evidence| evidence.live.contains(delivery))
    }
}

/// The DB's row for the event's context, which is created if it is new.
pub fn enter(tx: &Tx, session: &str, agent: Agent, event: &Event) -> Result<Conversation> {
    let conversation = &event.context.conversation;
    match (&event.context.subagent, &event.kind) {
        (Some(subagent), _) => {
            let row = tx.enter_subagent(session, agent.name(), conversation, subagent)?;
            if matches!(&event.kind, EventKind::Briefing(briefing) if briefing.inherits)
                && let Some(parent) = tx.conversation(agent.name(), conversation)?
            {
                // Its own transcript will not show these, so they must not depend on it.
                for holding in tx.holdings(parent.id)? {
                    tx.hold(row.id, &holding.delivery, Proof::Turn)?;
                }
            }
            return Ok(row);
        }
        (None, EventKind::Started(StartReason::Forked)) => {
            inherit(tx, session, agent, conversation)?
        }
        (None, _) => {}
    }
    tx.enter(session, agent.name(), conversation)
}

/// A fork starts with what the session's conversation held when it was forked.
fn inherit(tx: &Tx, session: &str, agent: Agent, fork: &str) -> Result<()> {
    let Some(parent) = tx
        .find(session)?
        .conversation
        .filter(|parent| parent != fork)
    else {
        return Ok(());
    };
    let parent = tx.enter(session, agent.name(), &parent)?;
    let fork = tx.enter(session, agent.name(), fork)?;
    for holding in tx.holdings(parent.id)? {
        if holding.confirmed {
            tx.hold(fork.id, &holding.delivery, holding.proof)?;
        }
    }
    tx.set_terms(fork.id, &parent.terms)?;
    tx.publish(fork.id)
}

/// Brings the ledger of `context` in line with an event and with the transcript.
pub fn update(
    tx: &Tx,
    row: &Conversation,
    event: &Event,
    news: &TranscriptNews,
    now: i64,
) -> Result<()> {
    // A parallel hook has read on in the meantime, and what this one saw may be out of date.
    let is_overtaken = news.evidence.is_some() && row.trace != news.started_from;
    if is_overtaken && event.is_within_turn() && reconciles(&event.kind) {
        return Ok(());
    }
    let context = row.id;
    if let Some(trace) = &news.trace {
        tx.set_trace(context, trace)?;
    }
    if loses_history(&event.kind) {
        // Sending a doc again is then no repeat, however recently it was sent.
        tx.set_reset(context, now)?;
    }
    // After a compaction that may keep the newest turns, the transcript shows at the next prompt
    // what survived. Without a transcript, nothing can be assumed to have.
    let survivors_unknown = event.kind == EventKind::Compacting && news.evidence.is_none();
    if loses_everything(&event.kind) || survivors_unknown {
        tx.withdraw_all(context)
    } else if reconciles(&event.kind) {
        reconcile(tx, context, event, news.evidence.as_ref())
    } else {
        Ok(())
    }
}

fn loses_everything(kind: &EventKind) -> bool {
    matches!(
        kind,
        EventKind::Compacted | EventKind::Started(StartReason::Cleared)
    )
}

/// Whether the model loses some or all of its history with this event.
fn loses_history(kind: &EventKind) -> bool {
    loses_everything(kind) || *kind == EventKind::Compacting
}

/// Whether the ledger is compared with the transcript at this event. A plain start is left out,
/// because Gemini then names a stub file in place of the transcript that it resumes.
fn reconciles(kind: &EventKind) -> bool {
    matches!(
        kind,
        EventKind::Prompt(_)
            | EventKind::Calling(_)
            | EventKind::Tools(_)
            | EventKind::Briefing(_)
            | EventKind::Finished
            | EventKind::Delegated
            | EventKind::Idle
            | EventKind::TranscriptGrew
            | EventKind::Renamed { .. }
            | EventKind::Started(StartReason::Forked)
    )
}

/// Makes the ledger agree with the transcript. A delivery is withdrawn only on evidence.
fn reconcile(tx: &Tx, context: i64, event: &Event, evidence: Option<&Evidence>) -> Result<()> {
    // What is left of this after the loop came with a fork, or survived a compaction.
    let mut newly_shown: HashSet<&String> = evidence.iter().flat_map(|found| &found.live).collect();
    let mut withdrew_any = false;
    for holding in tx.holdings(context)? {
        if newly_shown.contains(&holding.delivery) {
            if holding.proof == Proof::Transcript {
                newly_shown.remove(&holding.delivery);
            }
        } else if evidence.is_some_and(|evidence| is_gone(&holding, event, evidence)) {
            tx.withdraw(context, &holding.delivery)?;
            withdrew_any = true;
        } else if matches!(event.kind, EventKind::Finished | EventKind::Delegated)
            && holding.turn_id == event.turn
            && holding.proof == Proof::None
        {
            tx.hold(context, &holding.delivery, Proof::Turn)?;
        }
    }
    for delivery in &newly_shown {
        tx.hold(context, delivery, Proof::Transcript)?;
        tx.confirm(delivery)?;
        let subagent = event.context.subagent.as_deref();
        if subagent.is_some_and(|id| !id.starts_with(UNNAMED_SUBAGENT)) {
            tx.readdress(delivery, context, UNNAMED_SUBAGENT)?;
        }
    }
    if withdrew_any || !newly_shown.is_empty() {
        tx.publish(context)?;
    }
    Ok(())
}

/// Whether the model has lost a delivery that a readable transcript does not show as live.
fn is_gone(holding: &Holding, event: &Event, evidence: &Evidence) -> bool {
    if evidence.lost.contains(&holding.delivery) {
        return true;
    }
    match holding.proof {
        Proof::Transcript => true,
        Proof::Turn => false,
        // The transcript gets a tool's result only once the calls beside it have ended too.
        Proof::None if event.is_within_turn() => false,
        // Its turn left no trace and never ended, and another turn has begun. So its prompt was
        // blocked or cancelled.
        Proof::None => holding.confirmed && !event.turn.is_empty() && holding.turn_id != event.turn,
    }
}

/// What the request's model has now, counting claims that are still on their way.
pub fn held(tx: &Tx, request: &Request, news: &TranscriptNews) -> Result<Held> {
    let (context, now) = (request.context.id, request.now);
    let mut items = tx.held_items(context)?;
    // There is no telling how far it went, and a second copy of a doc does less harm than none.
    if news.is_behind_a_rewind {
        items.retain(|(_, item)| item.kind != ItemKind::Doc);
    }
    // Within a turn the ledger is all there is to go by, since the transcript lags behind the
    // calls.
    if !request.agent.forgets_silently() || request.event.is_within_turn() {
        return Ok(items.into_iter().map(|(_, item)| item).collect());
    }
    // This CLI drops context without an event, so a doc counts only while something vouches for it.
    let mut claims = tx.holdings(context)?;
    claims.retain(|holding| !holding.confirmed);
    let mut vouched_for = Vec::new();
    for (delivery, item) in items {
        let is_on_its_way = claims.iter().any(|claim| claim.delivery == delivery);
        if item.kind != ItemKind::Doc || is_on_its_way || news.shows(&delivery) {
            vouched_for.push(item);
        }
    }
    vouched_for.extend(tx.sent_between(context, now - REPEAT_WINDOW_MS, now)?);
    Ok(vouched_for.into_iter().collect())
}
