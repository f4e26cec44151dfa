//! The supervisor's state, and the one thread that owns it. Everything else sends it work.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use tokio::sync::oneshot;

use super::loader::{ProjectLoader, Source};
use super::monitor::Change;
use crate::agent::{Event, EventKind};
use crate::engine::{Channel, Delivery, Engine, Owner, Timing};
use crate::hook::LOCK_PATIENCE;
use crate::paths::Paths;
use crate::store::{Session, Status, Store};
use crate::wire::Handover;

/// Files are re-read once nothing has happened for this long, unless a prompt comes first.
const QUIET: Duration = Duration::from_millis(400);

pub struct Supervisor {
    pub engine: Engine,
    shelf: ProjectLoader,
    session: Session,
    preamble: Option<String>,
    /// The last change of status, as the monitor was told of it.
    change: Change,
    monitor: mpsc::Sender<Change>,
    /// Set when the shelf needs tidying; true for a thorough one.
    untidy: Option<bool>,
}

type Job = Box<dyn FnOnce(&mut Supervisor) + Send>;

/// A handle on the core's thread.
#[derive(Clone)]
pub struct Handle(mpsc::Sender<Job>);

impl Handle {
    pub fn start(
        paths: &Paths,
        handover: &Handover,
        monitor: mpsc::Sender<Change>,
    ) -> Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let worker = Self(sender);
        let waker = worker.clone();
        let session = handover.session.clone();
        let store = Store::open(&paths.database(), LOCK_PATIENCE)?;
        let shelf = ProjectLoader::new(Source {
            paths: paths.clone(),
            agent: handover.agent,
            index: None,
            exe: handover.exe.clone(),
            scratch: paths.session_files(&session.id).join("watch"),
            wake: Arc::new(move || drop(waker.call(|core| *core.untidy.get_or_insert(false)))),
        });
        let mut core = Supervisor {
            engine: Engine::new(
                paths,
                handover.agent,
                store,
                Owner::Supervisor(Box::new(session.clone())),
            ),
            shelf,
            session,
            preamble: handover.preamble.clone(),
            change: Change::default(),
            monitor,
            untidy: None,
        };
        std::thread::spawn(move || {
            loop {
                let job: Job = match jobs.recv_timeout(if core.untidy.is_some() {
                    QUIET
                } else {
                    Duration::MAX
                }) {
                    Ok(job) => job,
                    Err(RecvTimeoutError::Timeout) => Box::new(Supervisor::tidy),
                    Err(RecvTimeoutError::Disconnected) => return,
                };
                // The panic is logged, and its job's caller sees no answer.
                let _ = catch_unwind(AssertUnwindSafe(|| job(&mut core)));
            }
        });
        Ok(worker)
    }

    /// Queues `work`. The answer may be awaited, waited for, or dropped.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Supervisor) -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let _ = self
            .0
            .send(Box::new(move |core| drop(sender.send(work(core)))));
        receiver
    }
}

impl Supervisor {
    /// Records an event and, for a prompt, claims what it is to be given. A fault is logged, and gives nothing.
    pub fn handle(
        &mut self,
        event: &Event,
        index: Option<PathBuf>,
        terms: Channel,
        moment: Timing,
    ) -> Option<Delivery> {
        self.try_handle(event, index, terms, moment)
            .inspect_err(|error| log::error!("{error:#}"))
            .ok()?
    }

    fn try_handle(
        &mut self,
        event: &Event,
        index: Option<PathBuf>,
        terms: Channel,
        moment: Timing,
    ) -> Result<Option<Delivery>> {
        match event.kind {
            EventKind::Started(_) => self.shelf.enter(event.cwd.as_deref()),
            EventKind::Finished => self.untidy = Some(true),
            // The agent's end is seen, not told.
            EventKind::Ended => return Ok(None),
            _ => {}
        }
        self.shelf.use_index(index);
        let recorded = self.engine.record(event, moment)?;
        if let Some(status) = recorded.status {
            self.announce(status);
        }
        let Some(turn) = recorded.turn else {
            return Ok(None);
        };
        let library = match turn.takes_docs {
            // The rest of the time is for ranking.
            true => self
                .shelf
                .current(moment.deadline - Duration::from_millis(300)),
            false => Ok(None),
        };
        let library = library
            .inspect_err(|error| log::error!("{error:#}"))
            .ok()
            .flatten();
        if library.is_none() && self.preamble.is_none() {
            return Ok(None);
        }
        self.engine.offer(
            library,
            &turn,
            Channel {
                preamble: self.preamble.as_deref(),
                ..terms
            },
            moment,
        )
    }

    /// Confirms an offer that got through, or releases one that did not.
    pub fn settle(&mut self, offer: &Delivery, delivered: bool) {
        let settled = if delivered {
            self.engine.confirm(offer)
        } else {
            self.engine.release(offer)
        };
        settled.unwrap_or_else(|error| log::error!("{error:#}"));
    }

    /// Sets a status that no event announced, unless an event has come since `seen`.
    pub fn correct(&mut self, seen: Change, status: Status) {
        if seen == self.change {
            let written = self
                .engine
                .store()
                .write(|tx| tx.set_status(&self.session.id, status));
            written.unwrap_or_else(|error| log::error!("{error:#}"));
            self.announce(status);
        }
    }

    pub fn has_worked(&self) -> bool {
        self.change.has_worked
    }

    pub fn end(&mut self, code: i32) {
        if let (hits, lookups @ 1..) = self.shelf.cache_hits() {
            log::info!(
                "session {}: {hits} of {lookups} resource lookups came from the cache",
                self.session.id
            );
        }
        let ended = self
            .engine
            .store()
            .write(|tx| tx.end(&self.session, Some(code)));
        ended.unwrap_or_else(|error| log::error!("{error:#}"));
        self.engine.store().flush();
    }

    fn announce(&mut self, status: Status) {
        let has_worked = self.change.has_worked || status == Status::Working;
        self.change = Change {
            serial: self.change.serial + 1,
            status,
            has_worked,
        };
        // The monitor ends with the pane.
        let _ = self.monitor.send(self.change);
    }

    fn tidy(&mut self) {
        let thorough = self.untidy.take() == Some(true);
        self.shelf
            .tidy(thorough)
            .unwrap_or_else(|error| log::error!("{error:#}"));
    }
}
