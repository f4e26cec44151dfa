//! What a supervisor knows about its session, and what it does with each event.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;

use super::loader::ProjectLoader;
use super::standing::{Standing, Turn};
use super::warm_project::{Check, Settings, Wake};
use crate::agent::{Event, EventKind, Route};
use crate::engine::{Delivery, Engine, LOCK_TIMEOUT, Owner, Timing};
use crate::logfile::log_error;
use crate::place::Place;
use crate::sources::DiagnosticSource;
use crate::store::{Session, Status, Store};
use crate::wire::Handover;

pub struct Supervisor {
    engine: Engine,
    loader: ProjectLoader,
    session: Session,
    route: Route,
    standing: Standing,
    monitor: mpsc::Sender<Standing>,
    /// Which files to check at the next quiet moment, if any check is due.
    upkeep: Option<Check>,
}

impl Supervisor {
    pub fn new(
        place: &Place,
        handover: &Handover,
        monitor: mpsc::Sender<Standing>,
        wake: Wake,
    ) -> Result<Self> {
        let session = handover.session.clone();
        let store = Store::open(&place.env.database(), LOCK_TIMEOUT)?;
        let owner = Owner::Supervisor(Box::new(session.clone()));
        let mut engine = Engine::new(place, handover.agent, store, owner, handover.route);
        engine.deferred_append = handover.deferred_append.clone();
        engine.diagnostics = DiagnosticSource::new(place, handover.agent, &session.id);
        let loader = ProjectLoader::new(Settings {
            place: place.clone(),
            agent: handover.agent,
            index: None,
            watch_folder: place.env.session_files(&session.id).join("watch"),
            wake,
        });
        Ok(Self {
            engine,
            loader,
            session,
            route: handover.route,
            standing: Standing::default(),
            monitor,
            upkeep: None,
        })
    }

    /// Passes an event to the engine. A fault is logged and gives no delivery, so the agent goes
    /// on.
    pub fn handle(
        &mut self,
        event: &Event,
        index: Option<PathBuf>,
        timing: Timing,
    ) -> Option<Delivery> {
        match event.kind {
            // A CLI also sends this event when it merely switches conversation. The supervisor is
            // the agent's parent, and records the end when the process really exits.
            EventKind::Ended => return None,
            // A file watcher reports nothing on some file systems, such as NFS.
            EventKind::Finished | EventKind::Delegated => self.upkeep = Some(Check::EveryFile),
            _ => {}
        }
        self.loader.request_index(index);
        let outcome = log_error(self.engine.handle(event, &mut self.loader, timing, None))?;
        if self.standing.note(event, outcome.status) {
            // The relay reports the end of a turn only once it has seen it.
            if self.route == Route::Tmux && self.standing.turn == Turn::Stopping {
                self.set_status(Status::Idle);
            } else {
                self.announce();
            }
        }
        outcome.delivery
    }

    /// Confirms a delivery that got through, or releases one that did not.
    pub fn settle(&mut self, delivery: &Delivery, got_through: bool) {
        log_error(if got_through {
            self.engine.confirm(delivery)
        } else {
            self.engine.release(delivery)
        });
    }

    /// Sets a status that the lookout found, unless the standing has changed since `serial`.
    pub fn correct_status(&mut self, serial: u64, status: Status) {
        if serial == self.standing.serial {
            self.set_status(status);
        }
    }

    fn set_status(&mut self, status: Status) {
        let ends_turn = self.standing.conclude(status);
        let id = &self.session.id;
        log_error(self.engine.store.write(|tx| {
            if ends_turn {
                tx.set_unread(id, true)?;
            }
            tx.set_status(id, status)
        }));
        self.announce();
    }

    pub fn set_rewound(&mut self, was_rewound: bool) {
        self.engine.was_rewound = was_rewound;
    }

    pub fn is_unread(&mut self) -> bool {
        let session = self.engine.store.read(|tx| tx.find(&self.session.id));
        session.is_ok_and(|session| session.unread)
    }

    pub fn mark_read(&mut self) {
        if self.is_unread() {
            let id = &self.session.id;
            log_error(self.engine.store.write(|tx| tx.set_unread(id, false)));
            self.announce();
        }
    }

    pub fn has_worked(&self) -> bool {
        self.standing.has_worked
    }

    pub fn record_exit(&mut self, code: i32, is_from_outside: bool) {
        log_error(
            self.engine
                .store
                .write(|tx| tx.end(&self.session, Some(code), is_from_outside)),
        );
        self.engine.store.flush();
    }

    /// Wakes the monitor, and tells it where the session stands.
    pub fn announce(&self) {
        // This fails only once the monitor has ended with the pane.
        let _ = self.monitor.send(self.standing.clone());
    }

    pub fn request_upkeep(&mut self) {
        self.upkeep.get_or_insert(Check::ReportedFiles);
    }

    pub fn needs_upkeep(&self) -> bool {
        self.upkeep.is_some()
    }

    pub fn do_upkeep(&mut self) {
        if let Some(check) = self.upkeep.take() {
            log_error(self.loader.do_upkeep(check));
        }
    }
}
