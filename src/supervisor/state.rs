//! What a supervisor knows about its session, and what it does with each event.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;

use super::loader::ProjectLoader;
use super::warm_project::{Check, Settings, Wake};
use crate::agent::{Event, EventKind};
use crate::engine::{Delivery, Engine, LOCK_TIMEOUT, Owner, Timing};
use crate::paths::Paths;
use crate::sources::{AppendSource, DiagnosticSource};
use crate::store::{Session, Status, Store};
use crate::wire::Handover;

pub struct Supervisor {
    engine: Engine,
    loader: ProjectLoader,
    session: Session,
    /// The last change of status that the monitor was told of.
    last_change: StatusChange,
    monitor: mpsc::Sender<StatusChange>,
    /// Which files to check at the next quiet moment, if any check is due.
    upkeep: Option<Check>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StatusChange {
    /// Changes are numbered, so that a conclusion drawn from the screen cannot overrule an event
    /// that came after the screen was read.
    pub serial: u64,
    pub status: Status,
    /// Whether the session has had a turn since its launch.
    pub has_worked: bool,
}

impl Supervisor {
    pub fn new(
        paths: &Paths,
        handover: &Handover,
        monitor: mpsc::Sender<StatusChange>,
        wake: Wake,
    ) -> Result<Self> {
        let session = handover.session.clone();
        let store = Store::open(&paths.database(), LOCK_TIMEOUT)?;
        let owner = Owner::Supervisor(Box::new(session.clone()));
        let mut engine = Engine::new(paths, handover.agent, store, owner, handover.route);
        if let Some(append) = &handover.deferred_append {
            engine.add_source(AppendSource::new(append));
        }
        if let Some(diagnostics) = DiagnosticSource::new(paths, handover.agent, &session.id) {
            engine.add_source(diagnostics);
        }
        let loader = ProjectLoader::new(Settings {
            paths: paths.clone(),
            agent: handover.agent,
            index: None,
            exe: handover.exe.clone(),
            watch_folder: paths.session_files(&session.id).join("watch"),
            wake,
        });
        Ok(Self {
            engine,
            loader,
            session,
            last_change: StatusChange::default(),
            monitor,
            upkeep: None,
        })
    }

    /// Passes an event to the engine. A fault is logged and gives no delivery, so the agent goes on.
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
            EventKind::Finished => self.upkeep = Some(Check::EveryFile),
            _ => {}
        }
        self.loader.request_index(index);
        let outcome = log_error(self.engine.handle(event, &mut self.loader, timing))?;
        if let Some(status) = outcome.status {
            self.announce(status);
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

    /// Sets a status that was read off the screen, unless an event has come since `seen`.
    pub fn correct_status(&mut self, seen: StatusChange, status: Status) {
        if seen == self.last_change {
            log_error(
                self.engine
                    .store()
                    .write(|tx| tx.set_status(&self.session.id, status)),
            );
            self.announce(status);
        }
    }

    pub fn has_worked(&self) -> bool {
        self.last_change.has_worked
    }

    pub fn record_exit(&mut self, code: i32) {
        let (hits, lookups) = self.loader.cache_hits();
        if lookups > 0 {
            let id = &self.session.id;
            log::info!("session {id}: {hits} of {lookups} resource lookups came from the cache");
        }
        log_error(
            self.engine
                .store()
                .write(|tx| tx.end(&self.session, Some(code))),
        );
        self.engine.store().flush();
    }

    fn announce(&mut self, status: Status) {
        self.last_change = StatusChange {
            serial: self.last_change.serial + 1,
            status,
            has_worked: self.last_change.has_worked || status == Status::Working,
        };
        // This fails only once the monitor has ended with the pane.
        let _ = self.monitor.send(self.last_change);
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

fn log_error<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| log::error!("{error:#}")).ok()
}
