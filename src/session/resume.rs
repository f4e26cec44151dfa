//! Reopening a stored session.

use std::ffi::OsString;

use anyhow::Result;

use super::appends::{self, Comparison};
use super::origin;
use super::plan::{LaunchPlan, SessionSpec};
use crate::agent::launch::Fork;
use crate::agent::{Agent, Route};
use crate::append::Source;
use crate::config::Config;
use crate::notice::Notice;
use crate::place::Place;
use crate::relay::PROVISIONAL;
use crate::store::{Session, Store};

/// The running session that has this session's conversation open. It may be another session,
/// because the user can also reopen a conversation with the agent's own flags.
pub fn already_open(store: &mut Store, session: &Session) -> Result<Option<Session>> {
    for live in store.read(|tx| tx.live_sessions())? {
        let same_conversation = live.agent == session.agent
            && live.conversation.is_some()
            && live.conversation == session.conversation
            && !is_in_parents_conversation(store, &live)?
            && !is_in_parents_conversation(store, session)?;
        if live.id == session.id || same_conversation {
            return Ok(Some(live));
        }
    }
    Ok(None)
}

/// The launch that reopens `session` in its folder, with its options, route and instructions.
pub fn spec(
    place: &Place,
    store: &mut Store,
    session: Session,
    detached: bool,
) -> Result<LaunchPlan> {
    let agent: Agent = session.agent.parse()?;
    let place = origin::place(place, store, &session)?;
    let config = Config::load(&place)?;

    let append = merged_append(store, &session, agent, &place)?;

    let mut notices = Vec::new();
    let args = if let Some(conversation) = saved_conversation(store, &session)? {
        [&agent.resume_args(conversation)[..], &session.options].concat()
    } else if let Some(parent) = forked_from(store, &session)? {
        fork_args(store, &session, &parent, &place)?
    } else {
        notices.push(Notice::Note(format!(
            "{} has no saved conversation, so it starts a new one",
            session.name
        )));
        session.options.clone()
    };

    Ok(LaunchPlan {
        place,
        config,
        agent,
        args,
        route: requested_route(&session),
        append,
        system_prompt: session.system_prompt.clone(),
        notices,
        detached,
        worktree: None,
        session: SessionSpec::Stored(Box::new(session)),
    })
}

/// The id of the session's conversation, if the agent can reopen it. A CLI saves nothing of a
/// conversation that has had no prompt, and refuses its id.
pub(super) fn saved_conversation<'a>(
    store: &mut Store,
    session: &'a Session,
) -> Result<Option<&'a str>> {
    let Some(id) = session.conversation.as_deref() else {
        return Ok(None);
    };
    // A provisional id was made up by the relay, so the agent does not know it.
    if id.starts_with(PROVISIONAL) || is_in_parents_conversation(store, session)? {
        return Ok(None);
    }
    let is_saved = store.read(|tx| tx.has_history(&session.agent, id))?;
    Ok(is_saved.then_some(id))
}

pub(super) fn requested_route(session: &Session) -> Option<Route> {
    let name = session.via.as_deref()?;
    [Route::Hook, Route::Tmux]
        .into_iter()
        .find(|route| route.name() == name)
}

/// The session's appends, merged again because the instruction files may have changed. Conflicts
/// are only logged: at the first launch the user was told of them, or asked not to be.
pub(super) fn merged_append(
    store: &mut Store,
    session: &Session,
    agent: Agent,
    place: &Place,
) -> Result<Option<String>> {
    let appends = appends::from_stored(store.read(|tx| tx.appends(&session.id))?);
    Ok(merged(&appends, agent, place))
}

pub(super) fn merged(all: &[Source], agent: Agent, place: &Place) -> Option<String> {
    let (moves, own): (Vec<Source>, Vec<Source>) = all
        .iter()
        .cloned()
        .partition(|it| it.origin == appends::MOVE_NOTICE);
    let mut parts = Vec::new();
    if !own.is_empty() {
        let comparison = Comparison::new(&own, None, agent, place);
        comparison.log_conflicts();
        parts.extend(comparison.append().map(str::to_owned));
    }
    parts.extend(moves.into_iter().map(|notice| notice.text));
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// The conversation that a fork was made from, as long as the fork has had no prompt. Until then
/// the CLI may have saved nothing of it, so it is reopened by forking again.
pub(super) fn forked_from(store: &mut Store, session: &Session) -> Result<Option<String>> {
    let launch = store.read(|tx| tx.first_launch(&session.id))?;
    Ok(launch
        .and_then(|launch| launch.forked_from)
        .filter(|_| session.turns == 0))
}

/// A fork is listed in its parent's conversation until the CLI reports the new one, which Codex
/// does only with the first prompt.
fn is_in_parents_conversation(store: &mut Store, session: &Session) -> Result<bool> {
    Ok(forked_from(store, session)?.is_some_and(|parent| Some(parent) == session.conversation))
}

/// The arguments that fork `conversation` into `place.cwd`, with the options of `session`.
pub(super) fn fork_args(
    store: &mut Store,
    session: &Session,
    conversation: &str,
    place: &Place,
) -> Result<Vec<OsString>> {
    let transcript = store.read(|tx| tx.transcript_to_fork(&session.agent, conversation))?;
    (session.agent.parse::<Agent>()?.spec().launch.fork_args)(&Fork {
        conversation,
        transcript: transcript.as_deref(),
        folder: &place.cwd,
        options: &session.options,
    })
}
