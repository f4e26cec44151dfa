//! Event in, injection out. The engine knows no tmux and no sockets, so a supervisor and a lone hook share it.
//!
//! A doc enters the ledger in three steps. [`Engine::offer`] claims it in one transaction, so that parallel hooks
//! agree; the caller hands the text over; [`Engine::confirm`] makes it history. A claim left unconfirmed expires.

mod budget;
mod compose;
mod held;
mod library;
mod lifecycle;
#[cfg(test)]
mod model_test;
mod offer;
mod preview;
mod render;
mod suggestions;
mod window;

use std::time::Instant;

use anyhow::Result;

use self::window::Window;
use crate::agent::Agent;
use crate::paths::Paths;
use crate::store::{self, Session, Store};
pub use library::Project;
pub use lifecycle::Turn;
pub use offer::{Channel, Delivery};
pub use preview::{Shown, preview};

pub struct Engine {
    paths: Paths,
    agent: Agent,
    store: Store,
    owner: Owner,
    window: Window,
}

pub enum Owner {
    /// Every event belongs to this session.
    Supervisor(Box<Session>),
    /// Each conversation is a session, which lasts as long as this process of the agent's.
    Lone(Option<(u32, String)>),
}

/// When an event came, and by when it must be answered.
#[derive(Clone, Copy)]
pub struct Timing {
    pub now: i64,
    pub deadline: Instant,
}

impl Timing {
    pub fn until(deadline: Instant) -> Self {
        Self {
            now: store::now(),
            deadline,
        }
    }
}

impl Engine {
    pub fn new(paths: &Paths, agent: Agent, store: Store, owner: Owner) -> Self {
        let window = if matches!(owner, Owner::Lone(_)) {
            Window::History
        } else {
            Window::Memory(Vec::new())
        };
        Self {
            paths: paths.clone(),
            agent,
            store,
            owner,
            window,
        }
    }

    /// The offer's text has been handed over.
    pub fn confirm(&mut self, offer: &Delivery) -> Result<()> {
        if self.agent.forgets_silently() {
            self.window.note(offer);
        }
        self.store.write(|tx| tx.confirm(&offer.id))
    }

    /// The offer's text did not get through.
    pub fn release(&mut self, offer: &Delivery) -> Result<()> {
        self.store.write(|tx| tx.release(&offer.id))
    }

    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    pub fn into_store(self) -> Store {
        self.store
    }
}
