//! Which session an event belongs to, and where that session works.

use std::path::Path;

use anyhow::Result;

use crate::agent::{Agent, Event, EventKind, StartReason};
use crate::git::Checkout;
use crate::place::Place;
use crate::process::Process;
use crate::store::{Session, Store, Tx};

pub enum Owner {
    /// Every event belongs to this session.
    Supervisor(Box<Session>),
    /// A hook without a supervisor. Each conversation is a session, which lasts as long as this
    /// process of the agent's.
    Lone(Option<Process>),
}

impl Owner {
    /// The place that an event is about. `own` is where the session was last seen or, for a lone
    /// hook, where the hook itself runs.
    pub fn locate(
        &self,
        own: &Place,
        agent: Agent,
        event: &Event,
        store: &mut Store,
    ) -> Result<Place> {
        let session_place = match self {
            Self::Supervisor(_) => Some(own.clone()),
            Self::Lone(process) => {
                let folder = lone_folder(process.as_ref(), agent, event, store)?;
                // The folder may have been a worktree that has been removed since.
                folder.and_then(|folder| Place::new(&own.env, Path::new(&folder)).ok())
            }
        };
        Ok(match session_place {
            Some(place) => moved_to(&place, event).unwrap_or(place),
            None => {
                let reported = event
                    .cwd
                    .as_deref()
                    .and_then(|cwd| Place::new(&own.env, cwd).ok());
                reported.unwrap_or_else(|| own.clone())
            }
        })
    }

    /// The id of the event's session. Its row is created if there is none.
    pub fn session(&self, tx: &Tx, agent: Agent, event: &Event, place: &Place) -> Result<String> {
        match self {
            Self::Supervisor(session) => {
                // The DB may be a new one, in place of one that was damaged or deleted.
                if !tx.exists(&session.id)? {
                    tx.save(session)?;
                }
                Ok(session.id.clone())
            }
            Self::Lone(process) => {
                let id = match tx.conversation(agent.name(), &event.context.conversation)? {
                    Some(known) if tx.takes_lone_events(&known.session)? => known.session,
                    _ => {
                        let name = tx.free_name(agent.name())?;
                        let session = Session::new(agent.name(), name, &place.cwd);
                        tx.save(&session)?;
                        session.id
                    }
                };
                if let Some(process) = process {
                    tx.set_lone_process(&id, process)?;
                }
                Ok(id)
            }
        }
    }
}

/// The folder in which the DB last saw the conversation of a lone hook.
fn lone_folder(
    process: Option<&Process>,
    agent: Agent,
    event: &Event,
    store: &mut Store,
) -> Result<Option<String>> {
    // Where ctxsup is switched off, asking must not create a DB.
    if !store.exists() {
        return Ok(None);
    }
    match (&event.kind, process) {
        // The CLI has just loaded the instruction files of the folder that it reports.
        (EventKind::Started(StartReason::Opened), _) => Ok(None),
        // The conversation has a new id, but it goes on where the same process was before.
        (EventKind::Started(StartReason::Cleared | StartReason::Forked), Some(process)) => {
            store.read(|tx| tx.folder_of_process(process))
        }
        _ => store.read(|tx| tx.folder_of_conversation(agent.name(), &event.context.conversation)),
    }
}

/// The session's new place, if `event` shows that the agent now works in another project than
/// `current`.
fn moved_to(current: &Place, event: &Event) -> Option<Place> {
    let cwd = event.cwd.as_deref().filter(|cwd| *cwd != current.cwd)?;
    let there = Place::new(&current.env, cwd).ok()?;
    if there.root == current.root {
        return None;
    }
    // The user chose the folder in which a conversation opens, for example with Codex's `-C`.
    let user_chose_it = event.kind == EventKind::Started(StartReason::Opened);
    let follows =
        user_chose_it || (there.is_marked && takes_the_session_along(&current.root, &there.root));
    follows.then_some(there)
}

/// An agent that changes directory takes its session into another worktree of its repository, or
/// into a different project. It does not when it only looks into a submodule, a vendored clone or
/// a folder such as `/tmp`, because the user's next prompt is still about the project.
fn takes_the_session_along(from: &Path, to: &Path) -> bool {
    let (Some(origin), Some(target)) = (Checkout::around(from), Checkout::around(to)) else {
        return !to.starts_with(from);
    };
    if target.common_dir == origin.common_dir {
        // Worktrees often lie inside the main checkout, so this is asked before nesting.
        return target.top != origin.top || !to.starts_with(from);
    }
    let main_checkout = origin.main_checkout();
    !to.starts_with(from) && !main_checkout.is_some_and(|main| to.starts_with(main))
}
