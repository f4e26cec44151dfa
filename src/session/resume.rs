//! Reopening a stored session.

use std::ffi::OsString;

use anyhow::Result;

use super::appends::{self, Comparison};
use super::notice::Notice;
use super::spec::{LaunchSpec, SessionSpec};
use crate::agent::{Agent, Route};
use crate::config::Config;
use crate::paths::Paths;
use crate::relay::PROVISIONAL;
use crate::store::{Session, Store};

/// The running session that has this session's conversation open. It may be another session,
/// because the user can also reopen a conversation with the agent's own flags.
pub fn already_open(store: &mut Store, session: &Session) -> Result<Option<Session>> {
    for live in store.read(|tx| tx.live_sessions())? {
        let same_conversation = live.agent == session.agent
            && live.conversation.is_some()
            && live.conversation == session.conversation;
        if live.id == session.id || same_conversation {
            return Ok(Some(live));
        }
    }
    Ok(None)
}

/// The launch that reopens `session` in its folder, with its options, route and instructions.
pub fn spec(
    paths: &Paths,
    store: &mut Store,
    session: Session,
    detached: bool,
) -> Result<LaunchSpec> {
    let agent: Agent = session.agent.parse()?;
    let paths = paths.at(session.resume_folder())?;
    let config = Config::load(&paths)?;

    // The appends are merged again, because the instruction files may have changed. Conflicts are
    // only logged: at the first launch the user was told of them, or asked not to be.
    let appends = appends::from_stored(store.read(|tx| tx.appends(&session.id))?);
    let mut append = None;
    if !appends.is_empty() {
        let comparison = Comparison::new(&appends, None, agent, &paths);
        comparison.log_conflicts();
        append = comparison.append().map(str::to_owned);
    }

    let mut args: Vec<OsString> = Vec::new();
    let mut notices = Vec::new();
    match saved_conversation(store, &session)? {
        Some(conversation) => args.extend(agent.resume_args(conversation)),
        None => notices.push(Notice::Note(format!(
            "{} has no saved conversation, so it starts a new one",
            session.name
        ))),
    }
    args.extend_from_slice(&session.options);

    Ok(LaunchSpec {
        paths,
        config,
        agent,
        args,
        route: requested_route(&session),
        append,
        system_prompt: session.system_prompt.clone(),
        notices,
        detached,
        session: SessionSpec::Stored(Box::new(session)),
    })
}

/// The id of the session's conversation, if the agent can reopen it. A CLI saves nothing of a
/// conversation that has had no prompt, and refuses its id.
fn saved_conversation<'a>(store: &mut Store, session: &'a Session) -> Result<Option<&'a str>> {
    let Some(id) = session.conversation.as_deref() else {
        return Ok(None);
    };
    // A provisional id was made up by the relay, so the agent does not know it.
    if id.starts_with(PROVISIONAL) {
        return Ok(None);
    }
    let is_saved = store.read(|tx| tx.has_history(&session.agent, id))?;
    Ok(is_saved.then_some(id))
}

fn requested_route(session: &Session) -> Option<Route> {
    let name = session.via.as_deref()?;
    [Route::Hook, Route::Tmux]
        .into_iter()
        .find(|route| route.name() == name)
}
