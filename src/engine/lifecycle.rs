//! Recording an event: whose it is, the status it implies, and what it and the transcript do to the ledger.

use std::collections::HashSet;

use anyhow::Result;

use super::{Engine, Owner, Timing};
use crate::agent::transcript::{Evidence, Trace};
use crate::agent::{Agent, Event, EventKind, StartReason};
use crate::paths::Paths;
use crate::store::{Conversation, Proof, Session, Status, Tx};
use crate::text;

/// The hooks that one prompt runs all start within this time.
pub(super) const SAME_PROMPT_MS: i64 = 5000;

pub struct Recorded {
    pub status: Option<Status>,
    /// For a prompt.
    pub turn: Option<Turn>,
}

pub struct Turn {
    /// False for an empty or machine-written prompt, and for one with `#skip`.
    pub takes_docs: bool,
    pub(super) session: String,
    pub(super) conversation: i64,
    pub(super) id: String,
    pub(super) prompt: String,
    /// Tells this prompt from others, in every hook that it runs.
    pub(super) key: u64,
    pub(super) previous: Vec<String>,
    /// The deliveries that the transcript shows.
    pub(super) live: Vec<String>,
}

impl Engine {
    pub fn record(&mut self, event: &Event, moment: Timing) -> Result<Recorded> {
        let (trace, evidence) = self.read_transcript(event, moment)?;
        let Self {
            paths,
            agent,
            store,
            owner,
            window,
        } = self;
        store.write(|tx| {
            let session = session_for(tx, paths, *agent, owner, event)?;
            if event.kind == EventKind::Started(StartReason::Forked) {
                inherit(tx, &session, *agent, &event.context.conversation)?;
            }
            let conversation = tx.enter(&session, agent.name(), &event.context.conversation)?;
            if let Some(trace) = &trace {
                tx.set_trace(conversation.id, trace)?;
            }
            match event.kind {
                EventKind::Started(StartReason::Cleared) | EventKind::Compacted => {
                    tx.withdraw_all(conversation.id)?
                }
                // With a transcript, the next prompt sees what survived.
                EventKind::Compacting if evidence.is_none() => tx.withdraw_all(conversation.id)?,
                _ if reconciles(&event.kind) => {
                    reconcile(tx, conversation.id, event, evidence.as_ref())?
                }
                _ => {}
            }
            if matches!(
                event.kind,
                EventKind::Started(StartReason::Cleared)
                    | EventKind::Compacted
                    | EventKind::Compacting
            ) {
                window.reset(tx, conversation.id, moment.now)?;
            }
            let status = status_after(&event.kind);
            status
                .map(|status| tx.set_status(&session, status))
                .transpose()?;
            let EventKind::Prompt(prompt) = &event.kind else {
                return Ok(Recorded { status, turn: None });
            };

            let key = count_turn(tx, &conversation, event, prompt, moment.now)?;
            let turn = Some(Turn {
                takes_docs: !prompt.is_empty() && !opts_out(prompt),
                session,
                conversation: conversation.id,
                id: event.turn.clone(),
                prompt: prompt.clone(),
                key,
                previous: conversation.terms,
                live: evidence
                    .as_ref()
                    .map(|evidence| evidence.live.clone())
                    .unwrap_or_default(),
            });
            Ok(Recorded { status, turn })
        })
    }

    /// The trace to store, if it changed, and what the transcript shows. No transaction is open while it is read.
    fn read_transcript(
        &mut self,
        event: &Event,
        moment: Timing,
    ) -> Result<(Option<String>, Option<Evidence>)> {
        let resets = matches!(
            event.kind,
            EventKind::Compacted | EventKind::Started(StartReason::Cleared)
        );
        let wanted = resets || event.kind == EventKind::Compacting || reconciles(&event.kind);
        let Some(file) = event.transcript.as_deref().filter(|_| wanted) else {
            return Ok((None, None));
        };
        let known = self
            .store
            .read(|tx| tx.conversation(self.agent.name(), &event.context.conversation))?;
        let before: Trace = known
            .and_then(|known| serde_json::from_str(&known.trace).ok())
            .unwrap_or_default();
        let mut trace = before.clone();
        // Half of the time at most: a long transcript is caught up with over several events.
        let halfway = moment.deadline
            - moment
                .deadline
                .saturating_duration_since(std::time::Instant::now())
                / 2;
        let evidence = trace.follow(self.agent, file, halfway);
        if resets {
            trace.doubt();
        }
        Ok((
            (trace != before)
                .then(|| serde_json::to_string(&trace))
                .transpose()?,
            evidence,
        ))
    }
}

fn session_for(
    tx: &Tx,
    paths: &Paths,
    agent: Agent,
    owner: &Owner,
    event: &Event,
) -> Result<String> {
    match owner {
        Owner::Supervisor(session) => {
            // The DB may be a new one, in place of one that was damaged or deleted.
            if !tx.exists(&session.id)? {
                tx.save(session)?;
            }
            Ok(session.id.clone())
        }
        Owner::Lone(process) => {
            let id = match tx.conversation(agent.name(), &event.context.conversation)? {
                Some(known) if tx.takes_lone_events(&known.session)? => known.session,
                _ => {
                    let session =
                        Session::new(agent.name(), tx.free_name(agent.name())?, &paths.cwd);
                    tx.save(&session)?;
                    session.id
                }
            };
            process
                .as_ref()
                .map(|process| tx.set_lone_process(&id, process))
                .transpose()?;
            Ok(id)
        }
    }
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
    for holding in tx
        .holdings(parent.id)?
        .iter()
        .filter(|holding| holding.confirmed)
    {
        tx.hold(fork.id, &holding.delivery, holding.proof)?;
    }
    tx.set_terms(fork.id, &parent.terms)?;
    tx.publish(fork.id)
}

/// Not at a plain start: Gemini then names a stub in place of the transcript that it resumes.
fn reconciles(kind: &EventKind) -> bool {
    matches!(
        kind,
        EventKind::Prompt(_)
            | EventKind::Finished
            | EventKind::Idle
            | EventKind::TranscriptGrew
            | EventKind::Started(StartReason::Forked)
    )
}

/// Makes the ledger agree with the transcript. A delivery is withdrawn only on evidence.
fn reconcile(tx: &Tx, conversation: i64, event: &Event, evidence: Option<&Evidence>) -> Result<()> {
    let mut unlisted: HashSet<&str> = evidence
        .iter()
        .flat_map(|evidence| &evidence.live)
        .map(String::as_str)
        .collect();
    let mut shown = Vec::new();
    let mut withdrew = false;
    for holding in tx.holdings(conversation)? {
        if unlisted.remove(holding.delivery.as_str()) {
            shown.extend((holding.proof != Proof::Transcript).then_some(holding.delivery));
            continue;
        }
        let its_turn = holding.turn_id == event.turn;
        let gone = evidence.is_some_and(|evidence| match holding.proof {
            Proof::Transcript => true,
            _ if evidence.lost.contains(&holding.delivery) => true,
            // Its turn left no trace and never ended, and another has begun: it was blocked or cancelled.
            Proof::None => holding.confirmed && !its_turn && !event.turn.is_empty(),
            Proof::Turn => false,
        });
        if gone {
            tx.withdraw(conversation, &holding.delivery)?;
            withdrew = true;
        } else if its_turn && event.kind == EventKind::Finished && holding.proof == Proof::None {
            tx.hold(conversation, &holding.delivery, Proof::Turn)?;
        }
    }
    // Those not in the ledger came with a fork, or survived a compaction.
    shown.extend(unlisted.into_iter().map(str::to_owned));
    for delivery in &shown {
        tx.hold(conversation, delivery, Proof::Transcript)?;
        tx.confirm(delivery)?;
    }
    if withdrew || !shown.is_empty() {
        tx.publish(conversation)
    } else {
        Ok(())
    }
}

/// Counts a prompt once, however many hooks it runs, and returns its key.
fn count_turn(
    tx: &Tx,
    conversation: &Conversation,
    event: &Event,
    prompt: &str,
    now: i64,
) -> Result<u64> {
    let key = text::hash(prompt)
        ^ text::hash([event.context.conversation.as_str(), &event.turn].concat());
    if conversation
        .prompt
        .is_none_or(|(last, at)| last != key.cast_signed() || now - at > SAME_PROMPT_MS)
    {
        tx.count_turn(&conversation.session)?;
        tx.set_prompt(conversation.id, key.cast_signed(), now)?;
    }
    Ok(key)
}

fn status_after(kind: &EventKind) -> Option<Status> {
    match kind {
        EventKind::Started(_) | EventKind::Finished | EventKind::Idle => Some(Status::Idle),
        EventKind::Prompt(_) | EventKind::Working => Some(Status::Working),
        EventKind::Waiting => Some(Status::Waiting),
        EventKind::Ended => Some(Status::Exited),
        EventKind::Compacted | EventKind::Compacting | EventKind::TranscriptGrew => None,
    }
}

/// Whether the prompt holds `#skip` as a word of its own.
pub(super) fn opts_out(prompt: &str) -> bool {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '/');
    memchr::memmem::find_iter(prompt.as_bytes(), "#skip").any(|at| {
        !prompt[..at].ends_with(joins) && !prompt[at + "#skip".len()..].starts_with(joins)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skip_counts_only_as_a_word() {
        assert!(
            ["#skip", "do it #skip.", "(#skip) do it"]
                .into_iter()
                .all(opts_out)
        );
        assert!(
            !["#skipped", "see a.html#skip", "#skip-link", "skip"]
                .into_iter()
                .any(opts_out)
        );
    }
}
